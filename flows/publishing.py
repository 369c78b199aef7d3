"""The second half of the flow, which runs only if some input has changed."""

from collections.abc import Mapping
from typing import Any

from prefect.client.schemas import State

from trainrank.answers.changes import changes_of
from trainrank.catalog.entries import load_catalog
from trainrank.errors import GateError
from trainrank.models.declaration import registered_models
from trainrank.sources.declaration import Request, registered_sources
from trainrank.tasks.artifacts import leave_artifacts
from trainrank.tasks.build import run_steps
from trainrank.tasks.publish import judge_draft, publish, write_draft
from trainrank.warehouse.build import Build
from trainrank.warehouse.publications import Publication
from trainrank.warehouse.store import open_store


def build_and_publish(
    request: Request,
    source_tasks: Mapping[str, State[Any]],
    inputs: dict[str, Any],
    previous: Publication | None,
    *,
    accept: bool,
) -> str:
    """Returns the outcome in a sentence."""
    home, problems = request.home, inputs["source_problems"]
    with open_store(home) as store:
        declared = load_catalog(home.catalog), registered_sources(), registered_models()
        build = Build(store, *declared, request.settings, previous)
        last: list[Any] = run_steps(build, source_tasks)
        draft = write_draft(home, inputs, build, wait_for=last)
    draft = judge_draft(draft, previous, accept=accept)
    try:
        publication = publish(home, draft, previous)
    except GateError:
        refusal = "Not published: this is the draft that the gate stopped."
        leave_artifacts(draft, [refusal, *problems], is_new=True)
        raise
    outcome = f"Published {publication.folder.name}: {changes_of(publication).in_brief}."
    leave_artifacts(publication, [outcome, *problems], is_new=True)
    return outcome
