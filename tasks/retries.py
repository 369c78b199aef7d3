"""The task for a call to a source, which is tried again if the source may yet answer."""

from collections.abc import Callable
from typing import Any

from prefect import Task, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas import State, TaskRun

from trainrank.errors import SourceError, SourceRefusedError, SourceTimeoutError

RETRY_DELAYS_S = [0.5, 1.0, 2.0]


def _is_worth_retrying(_: Task[..., Any], run: TaskRun, state: State[Any]) -> bool:
    error = state.result(raise_on_failure=False)
    # A hang is tried once more, and no more, to keep an outage down to seconds.
    if isinstance(error, SourceTimeoutError):
        return run.run_count < 2
    return isinstance(error, SourceError) and not isinstance(error, SourceRefusedError)


@task(
    name="contact source",
    task_run_name="{title}",
    cache_policy=NO_CACHE,
    retries=len(RETRY_DELAYS_S),
    retry_delay_seconds=RETRY_DELAYS_S,
    retry_condition_fn=_is_worth_retrying,
)
def contact(title: str, call: Callable[[], Any]) -> Any:
    return call()
