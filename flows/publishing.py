"""The second half of the flow, which runs only if some input has changed."""

from collections.abc import Mapping
from typing import Any

from prefect.client.schemas import State
from prefect.task_runners import ThreadPoolTaskRunner

from trainrank.answers.changes import changes_of
from trainrank.catalog.entries import load_catalog
from trainrank.errors import GateError
from trainrank.models.declaration import registered_models
from trainrank.sources.declaration import Request, registered_sources
from trainrank.tasks.artifacts import Outcome, try_leaving_artifacts
from trainrank.tasks.build import MODELS_AT_ONCE, run_steps
from trainrank.tasks.events import announce_slowdowns
from trainrank.tasks.publish import add_database, bundle_vega, judge_draft, publish, write_draft
from trainrank.text import listed
from trainrank.warehouse.build import Build
from trainrank.warehouse.fitters import fitters
from trainrank.warehouse.publications import Publication, note_on_hold
from trainrank.warehouse.store import open_store


def build_and_publish(
    request: Request,
    source_tasks: Mapping[str, State[Any]],
    inputs: dict[str, Any],
    previous: Publication | None,
    *,
    accept: bool,
) -> Outcome:
    home, problems = request.home, inputs["source_problems"]
    # What keeps another core busy runs beside the rest.
    with ThreadPoolTaskRunner[Any](max_workers=2) as beside:
        vega = beside.submit(bundle_vega, {"previous": previous})
        with fitters(MODELS_AT_ONCE) as fitter, open_store(home) as store:
            declared = load_catalog(home.catalog), registered_sources(), registered_models()
            build = Build(store, *declared, request.settings, previous, home.scratch, fitter)
            draft = write_draft(home, inputs, build, wait_for=run_steps(build, source_tasks))
        database = beside.submit(add_database, {"draft": draft, "build": build})
        judged = judge_draft(draft, previous, accept=accept)
        draft = judged.amended(files=judged.manifest["files"] | database.result())
        script, last = vega.result(), list[Any]([judged, database])
    try:
        publication = publish(home, draft, script, wait_for=last)
    except GateError:
        refusal = "Not published: this is the draft that the gate stopped."
        try_leaving_artifacts(Outcome(draft, refusal, problems, is_new=True))
        raise
    announce_slowdowns(home, publication)
    message = f"Published {publication.folder.name}: {changes_of(publication).in_brief}."
    if failed := sorted({str(row["workload"]) for row in build.failures}):
        message += f" A model failed on {listed(failed)}; see the table warnings."
    return Outcome(publication, message + note_on_hold(home), problems, is_new=True)
