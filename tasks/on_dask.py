"""What Dask's workers read: the items of a remote source whole, and the parts of any other's."""

import os
import socket
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from trainrank.errors import UserError
from trainrank.sources.declaration import Item, Part, Source
from trainrank.text import storable
from trainrank.warehouse.ingest import try_in_turn

if TYPE_CHECKING:
    from trainrank.tasks.cluster import Calls

# A task costs as much as reading a few megabytes does, so smaller files share one.
TASK_BYTES, TASK_FILES = 16 * 2**20, 32


@dataclass(frozen=True)
class _Unseen:
    """The outcome of a part whose file a worker could not open, or saw in an earlier state."""

    host: str


def read_whole(
    address: str, source: Source, read: Callable[[Item], Any], items: Sequence[Item]
) -> Iterator[Any]:
    return _outcomes(address, ([(f"{source.noun} {i}", partial(read, i))] for i in items))


def read_in_parts(
    address: str, source: Source, read: Callable[[Item], Any], items: Sequence[Item]
) -> Iterator[Any]:
    """Reads each item in this process, once the workers have gone through its parts."""
    parts = [source.parts(item) for item in items]
    with closing(_outcomes(address, _in_tasks(p for own in parts for p in own))) as outcomes:
        for item, own in zip(items, parts, strict=True):
            done = ((part, next(outcomes)) for part in own)
            found = {part.name: outcome for part, outcome in done if _was_seen(part, outcome)}
            yield from try_in_turn(read, [replace(item, parts=found)])


def _outcomes(address: str, tasks: Iterable["Calls"]) -> Generator[Any, None, None]:
    """A generator, so that Dask is neither imported nor contacted until an outcome is needed."""
    try:
        from trainrank.tasks.cluster import outcomes
    except ImportError as error:
        raise UserError('dask_address is set, but trainrank lacks its "dask" extra.') from error
    yield from outcomes(address, tasks)


def _in_tasks(parts: Iterable[Part]) -> Iterator["Calls"]:
    calls: list[tuple[str, Callable[[], Any]]] = []
    size_bytes = 0
    for part in parts:
        if calls and (size_bytes + part.stat.st_size > TASK_BYTES or len(calls) == TASK_FILES):
            yield calls
            calls, size_bytes = [], 0
        calls.append((storable(part.name), partial(_read_part, part)))
        size_bytes += part.stat.st_size
    if calls:
        yield calls


def _read_part(part: Part) -> Any:
    return part.read() if _is_visible(part) else _Unseen(socket.gethostname())


def _is_visible(part: Part) -> bool:
    """Whether this machine has the file as it was listed, or as it has grown since."""
    try:
        # Opened, because NFS may answer a mere `stat` from its cache.
        with part.file.open("rb") as file:
            seen = os.fstat(file.fileno())
    except OSError:
        return False
    return seen.st_size >= part.stat.st_size and int(seen.st_mtime) >= int(part.stat.st_mtime)


def _was_seen(part: Part, outcome: Any) -> bool:
    """Raises if the worker is at fault. A file that nobody can open is left to its reader."""
    if isinstance(outcome, _Unseen) and _is_visible(part):
        raise UserError(
            f"The Dask worker on {outcome.host} cannot read {storable(str(part.file))}, or has an"
            " older copy. Give every worker the home folder at the same path, on a shared file"
            " system, or unset dask_address."
        )
    return not isinstance(outcome, _Unseen)
