"""Works out which files of an arriving entry replace their stored runs, and which must wait."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from trainrank.database import Connection, records_of
from trainrank.parsing.folder import Rejection
from trainrank.sources.runs.batching import MOST_ROWS
from trainrank.sources.runs.versions import GPUS, RUNS, NewVersion
from trainrank.text import counted

if TYPE_CHECKING:
    import pyarrow

    from trainrank.sources.runs.contents import EntryContents, FileState

_IS_STORED = f"""
    select {RUNS.values} from arriving_stated_runs where file = $file and line = $line
    intersect select {RUNS.values} from stated_runs where entry = $entry and file = $file
"""
_WAITS = "may still be being written, and waits; if it is whole, end the line"


@dataclass(frozen=True)
class StoredFile:
    """A file that the store holds runs or telemetry of."""

    entry: str
    file: str
    size_bytes: int
    ends_cleanly: bool
    sha256: str | None
    revision: str
    run_count: int


@dataclass(frozen=True)
class Arrival:
    """An entry to save: its files that replace their rows, and why each other one keeps them."""

    contents: "EntryContents"
    version: NewVersion
    kept: dict[str, str]


def arrival_of(
    store: Connection,
    contents: "EntryContents",
    files: list[StoredFile],
    now: datetime,
    copies: Path,
) -> Arrival:
    stored = {held.file: held for held in files}
    kept = _kept_sources(contents, stored, _run_counts(contents)) if stored else {}
    always_ended = [f for f, held in stored.items() if held.ends_cleanly and f not in kept]
    contents = _without_growing_rows(store, contents, always_ended)
    fresh = [file for file in _run_counts(contents) if file not in kept]
    unchanged = [file for file in fresh if _is_unchanged(contents, stored.get(file))]
    return Arrival(contents, NewVersion(contents.entry, fresh, unchanged, now, copies), kept)


@contextmanager
def arriving(store: Connection, entries: list["EntryContents"]) -> Iterator[None]:
    """Shows the new rows as views arriving_TABLE: a table of a million would take a gigabyte."""
    import pyarrow

    from trainrank.schemas.columns import to_arrow
    from trainrank.schemas.telemetry import TELEMETRY_GPUS

    # What reading left in Arrow's pool is of no use to DuckDB, which has its own.
    pyarrow.default_memory_pool().release_unused()
    parts = {
        RUNS.table: [(c.entry, runs) for c in entries for runs in c.runs],
        GPUS.table: [
            (c.entry, to_arrow(TELEMETRY_GPUS, log.gpus))
            for c in entries
            for log in c.logs.values()
        ],
    }
    for table, some in parts.items():
        nothing = pyarrow.table({"started_at": pyarrow.array([], "timestamp[us]")})
        rows = pyarrow.concat_tables([nothing, *(t for _, t in some)], promote_options="permissive")
        names = [pyarrow.repeat(entry, len(own)) for entry, own in some]
        rows = rows.append_column("entry", pyarrow.chunked_array(names, "string"))
        # DuckDB pays for each chunk, but joining large ones would copy them.
        rows = rows.combine_chunks() if len(rows) <= MOST_ROWS else rows
        store.register(f"as_read_{table}", rows)
        store.execute(
            f"create or replace temp view arriving_{table} as"
            f" (from {table} limit 0) union all by name from as_read_{table}"
        )
    yield
    for table in parts:
        store.unregister(f"as_read_{table}")


def _run_counts(contents: "EntryContents") -> Counter[str]:
    counts = Counter({file: len(log.gpus) for file, log in contents.logs.items()})
    for runs in contents.runs:
        counts.update(
            {one["values"]: one["counts"] for one in runs["file"].value_counts().tolist()}
        )
    return counts


def _is_unchanged(contents: "EntryContents", stored: StoredFile | None) -> bool:
    if stored is None:
        return False
    digest = contents.sources[stored.file].sha256
    return stored.revision == contents.revision or bool(digest and digest == stored.sha256)


def _without_growing_rows(
    store: Connection, contents: "EntryContents", always_ended: list[str]
) -> "EntryContents":
    """Holds back a new last row without a line break, in files whose lines always had one."""
    sources = ((file, contents.sources.get(file)) for file in always_ended)
    open_lines = {file: s.open_line for file, s in sources if s and s.open_line}
    if not open_lines:
        return contents
    with arriving(store, [contents]):
        waiting = {
            file: line
            for file, line in open_lines.items()
            if not records_of(store, _IS_STORED, entry=contents.entry, file=file, line=line)
        }
    # What the store holds of such a file does end cleanly.
    whole = {file: replace(contents.sources[file], ends_cleanly=True) for file in waiting}
    return replace(
        contents,
        runs=[_without_lines(runs, waiting) for runs in contents.runs],
        rejections=[*contents.rejections, *(Rejection(f, n, _WAITS) for f, n in waiting.items())],
        sources=contents.sources | whole,
    )


def _without_lines(runs: "pyarrow.Table", lines: dict[str, int]) -> "pyarrow.Table":
    import pyarrow
    import pyarrow.compute as pc

    places = pc.index_in(runs["file"], pyarrow.array(list(lines), "large_string"))
    dropped = pyarrow.array(list(lines.values()), "int64").take(places)
    return runs.filter(pc.not_equal(runs["line"], dropped).fill_null(True))


def _kept_sources(
    contents: "EntryContents", stored: dict[str, StoredFile], counts: Counter[str]
) -> dict[str, str]:
    """Why each file keeps the runs that it had."""
    faulty = {rejection.path for rejection in contents.rejections}
    kept = {}
    for file, held in stored.items():
        earlier = counted(held.run_count, "earlier run")
        if file not in counts and file in faulty:
            kept[file] = f"gives no run now, and keeps its {earlier}"
        elif file in counts and _looks_cut(contents.sources[file], counts[file], held):
            kept[file] = (
                f"looks half written, and keeps its {earlier};"
                " if it is whole, mend its faults and end its last line"
            )
    return kept


def _looks_cut(source: "FileState", run_count: int, stored: StoredFile) -> bool:
    lost_its_end = stored.ends_cleanly and not source.ends_cleanly
    return bool(
        (source.has_lost_part and run_count < stored.run_count)
        or (lost_its_end and source.size_bytes < stored.size_bytes)
    )
