"""Leaves a run's artifacts in Prefect, and marks the run before it as crashed if it was killed."""

from uuid import UUID

from prefect import get_client, task
from prefect.artifacts import create_markdown_artifact
from prefect.cache_policies import NO_CACHE
from prefect.exceptions import ObjectNotFound
from prefect.states import Crashed

from trainrank.answers.overview import overview
from trainrank.report.artifacts import artifacts
from trainrank.warehouse.publications import Publication


@task(name="leave artifacts", task_run_name="leave artifacts", cache_policy=NO_CACHE)
def leave_artifacts(publication: Publication, notes: list[str], *, is_new: bool) -> None:
    for key, markdown in artifacts(overview(publication), notes, is_new=is_new).items():
        create_markdown_artifact(markdown, key=key)


def mark_crashed(flow_run_id: str) -> None:
    """Nothing supervises a run from the command line, so a killed one would stay Running."""
    with get_client(sync_client=True) as client:
        try:
            state = client.read_flow_run(UUID(flow_run_id)).state
        except ObjectNotFound:
            return
        if state and state.is_running():
            client.set_flow_run_state(flow_run_id, Crashed(message="Its process was killed."))
