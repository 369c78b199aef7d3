"""The task that brings the store up to date with one source."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.task_runners import ThreadPoolTaskRunner

from trainrank.database import Connection
from trainrank.sources.declaration import Item, Request, Source, TryEach
from trainrank.tasks import on_dask
from trainrank.tasks.retries import contact
from trainrank.warehouse.ingest import SourceState, sync_source, try_in_turn


@task(name="source", task_run_name="source: {source.name}", cache_policy=NO_CACHE)
def read_source(source: Source, request: Request, store: Connection) -> SourceState:
    """Saves each item in a transaction. The caller clears the markers, once it has a backup."""
    read_each = _reader(source, request.settings.dask_address)
    # A cursor has temporary tables of its own, which go with it.
    with store.cursor() as cursor:
        return sync_source(cursor, source, request, partial(_look_up, source), read_each)


def _reader(source: Source, dask_address: str) -> TryEach:
    if not dask_address:
        return partial(_read_beside_writer, source) if source.is_remote else try_in_turn
    read_each = on_dask.read_whole if source.is_remote else on_dask.read_in_parts
    return partial(read_each, dask_address, source)


def _look_up(source: Source, function: Callable[[Any], Any], names: Sequence[Any]) -> Iterator[Any]:
    futures = [
        contact.submit(f"look for {source.noun} {name}", partial(function, name)) for name in names
    ]
    return try_in_turn(lambda future: future.result(), futures)


def _read_beside_writer(
    source: Source, read: Callable[[Item], Any], items: Sequence[Item]
) -> Iterator[Any]:
    calls = ({"title": f"read {source.noun} {i}", "call": partial(read, i)} for i in items)
    with ThreadPoolTaskRunner[Any](max_workers=1) as runner:
        futures = [runner.submit(contact, call) for call in calls]
        yield from try_in_turn(lambda future: future.result(), futures)
