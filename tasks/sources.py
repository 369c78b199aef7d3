"""The tasks that bring the store up to date with one source."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from prefect import Task, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas import State, TaskRun
from prefect.task_runners import TaskRunner, ThreadPoolTaskRunner

from trainrank.database import Connection
from trainrank.errors import SourceError, SourceRefusedError, SourceTimeoutError, UserError
from trainrank.sources.declaration import Item, Request, Source
from trainrank.urls import without_credentials
from trainrank.warehouse.ingest import SourceState, sync_source, try_in_turn

RETRY_DELAYS_S = [0.5, 1.0, 2.0]


@task(name="source", task_run_name="source: {source.name}", cache_policy=NO_CACHE)
def read_source(source: Source, request: Request, store: Connection) -> SourceState:
    """Saves each item in a transaction. The caller clears the markers, once it has a backup."""
    read_each = partial(_read_each, source, request) if source.is_remote else try_in_turn
    # A cursor has temporary tables of its own, which go with it.
    with store.cursor() as cursor:
        return sync_source(cursor, source, request, partial(_look_up, source), read_each)


def _is_worth_retrying(_: Task[..., Any], run: TaskRun, state: State[Any]) -> bool:
    error = state.result(raise_on_failure=False)
    # A hang is tried once more, and no more, to keep an outage down to seconds.
    if isinstance(error, SourceTimeoutError):
        return run.run_count < 2
    return isinstance(error, SourceError) and not isinstance(error, SourceRefusedError)


@task(
    name="contact source",
    task_run_name="{action} {argument}",
    cache_policy=NO_CACHE,
    retries=len(RETRY_DELAYS_S),
    retry_delay_seconds=RETRY_DELAYS_S,
    retry_condition_fn=_is_worth_retrying,
)
def contact(action: str, function: Callable[[Any], Any], argument: Any) -> Any:
    return function(argument)


def _look_up(source: Source, function: Callable[[Any], Any], names: Sequence[Any]) -> Iterator[Any]:
    futures = [contact.submit(f"look for {source.noun}", function, name) for name in names]
    return try_in_turn(lambda future: future.result(), futures)


def _read_each(
    source: Source, request: Request, read: Callable[[Item], Any], items: Sequence[Item]
) -> Iterator[Any]:
    call = {"action": f"read {source.noun}", "function": read}
    with _readers(request.settings.dask_address) as runner:
        futures = [runner.submit(contact, call | {"argument": item}) for item in items]
        yield from try_in_turn(lambda future: future.result(), futures)


@contextmanager
def _readers(dask_address: str) -> Iterator[TaskRunner[Any]]:
    """Where items are read: on a Dask cluster, or one at a time beside the writer."""
    if not dask_address:
        with ThreadPoolTaskRunner[Any](max_workers=1) as local:
            yield local
        return
    try:
        from prefect_dask.task_runners import DaskTaskRunner
    except ImportError as error:
        raise UserError('dask_address is set, but trainrank lacks its "dask" extra.') from error
    with DaskTaskRunner(address=dask_address) as cluster:
        try:
            _ = cluster.client
        except OSError as error:
            shown = without_credentials(dask_address)
            raise UserError(f"No Dask scheduler answers at dask_address {shown}.") from error
        yield cluster
