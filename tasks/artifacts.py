"""Tells Prefect how a run ended: leaves its artifacts, and closes earlier runs that could not."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

import httpx
from prefect import get_client, task
from prefect.artifacts import create_markdown_artifact
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas import State
from prefect.exceptions import ObjectNotFound
from prefect.states import Completed, Crashed

from trainrank.answers.overview import overview
from trainrank.journal import LastRun
from trainrank.progress import warn
from trainrank.report.artifacts import artifacts
from trainrank.warehouse.publications import Publication


@dataclass(frozen=True)
class Outcome:
    """How a run ended, in a sentence; the publication that it is about; and the sources' faults."""

    publication: Publication
    message: str
    problems: list[str]
    is_new: bool = False


@task(name="leave artifacts", task_run_name="leave artifacts", cache_policy=NO_CACHE)
def leave_artifacts(outcome: Outcome) -> None:
    brief, notes = overview(outcome.publication), [outcome.message, *outcome.problems]
    for key, markdown in artifacts(brief, notes, is_new=outcome.is_new).items():
        create_markdown_artifact(markdown, key=key)


def try_leaving_artifacts(outcome: Outcome) -> None:
    try:
        leave_artifacts(outcome)
    except httpx.HTTPError as error:
        warn(f"Prefect's server did not take the run's artifacts: {error}")


def close_earlier_runs(before: LastRun) -> None:
    """Nothing supervises a run from the command line: killed or cut off, it would stay Running."""
    if before.flow_run_id:
        _close(before.flow_run_id, Crashed(message="Its process was killed."))
    if before.succeeded_flow_run_id:
        _close(before.succeeded_flow_run_id, Completed(message=before.message))


def _close(flow_run_id: str, ending: State[Any]) -> None:
    with get_client(sync_client=True) as client:
        try:
            state = client.read_flow_run(UUID(flow_run_id)).state
        except ObjectNotFound:
            return
        if state and state.is_running():
            client.set_flow_run_state(flow_run_id, ending)
