"""In-house runs in the store. A file's runs give way only to a whole new version of that file."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any

from trainrank.text import counted
from trainrank.warehouse.connections import Connection, execute_on, rows_of
from trainrank.warehouse.store import transaction

if TYPE_CHECKING:
    from trainrank.sources.runs.entry_reader import EntryContents, FileState

_TABLES = (
    "inhouse_entries",
    "inhouse_sources",
    "stated_runs",
    "telemetry_gpus",
    "inhouse_rejections",
)
_AMONG = "entry = ? and file in (select unnest(?::varchar[]))"
_HELD_SOURCES = """
    select file, size_bytes, ends_cleanly, count(*) as run_count
    from inhouse_sources inner join held_rows using (entry, file)
    where entry = $entry
    group by all
"""
_SHARED_RUNS = """
    select columns('^(workload|accelerator|minutes|.*_per_second)$') from stated_runs
    where entry = $entry
    intersect
    select columns('^(workload|accelerator|minutes|.*_per_second)$') from arriving
    limit 1
"""


@dataclass(frozen=True)
class HeldEntry:
    entry: str
    stamp: str
    revision: str
    is_in_inbox: bool


HeldEntries = dict[str, HeldEntry]


def held_entries(store: Connection) -> HeldEntries:
    query = "select entry, stamp, revision, is_in_inbox from inhouse_entries order by entry"
    return {row[0]: HeldEntry(*row) for row in store.execute(query).fetchall()}


def replace_entry(store: Connection, reading: "EntryContents", read_at: datetime) -> list[str]:
    """All of it or none of it. Returns what became of earlier runs, where they were kept."""
    with transaction(store), _arriving(store, reading):
        notes = _set_aside_namesake(store, reading, read_at)
        counts = dict(store.execute("select file, count(*) from arriving group by file").fetchall())
        counts |= {file: len(log.gpus) for file, log in reading.logs.items()}
        kept = _kept_sources(store, reading, counts)
        fresh = {file: reading.sources[file] for file in counts if file not in kept}
        for name in ("inhouse_entries", "inhouse_rejections"):
            store.execute(f"delete from {name} where entry = ?", [reading.entry])
        for name in ("inhouse_sources", "stated_runs", "telemetry_gpus"):
            store.execute(f"delete from {name} where {_AMONG}", [reading.entry, list(fresh)])
        store.execute(
            f"insert into stated_runs by name from arriving where {_AMONG}",
            [reading.entry, list(fresh)],
        )
        _insert_telemetry(store, reading, fresh)
        _insert_sources(store, reading.entry, fresh)
        _insert_rejections(store, reading, kept)
        store.execute(
            "insert into inhouse_entries values (?, ?, ?, true, ?)",
            [reading.entry, reading.stamp, reading.revision, read_at.replace(tzinfo=None)],
        )
    return notes + [f"{file} {reason}." for file, reason in kept.items()]


def mark_absent(store: Connection, entry: str) -> None:
    """Its runs stay, and so do the rows that were refused. An entry without runs is forgotten."""
    with transaction(store):
        if not rows_of(store, _HELD_SOURCES, {"entry": entry}):
            _delete(store, entry)
        store.execute(
            "update inhouse_entries set is_in_inbox = false, stamp = '' where entry = ?", [entry]
        )
        store.execute("delete from inhouse_rejections where entry = ? and line is null", [entry])


def remove_entry(store: Connection, entry: str) -> None:
    with transaction(store):
        _delete(store, entry)


def _delete(store: Connection, entry: str) -> None:
    for name in _TABLES:
        store.execute(f"delete from {name} where entry = ?", [entry])


@contextmanager
def _arriving(store: Connection, reading: "EntryContents") -> Iterator[None]:
    """A view, because a table of a million runs with all their columns takes a gigabyte."""
    import pyarrow

    # What reading left in Arrow's pool is of no use to DuckDB, which has its own.
    pyarrow.default_memory_pool().release_unused()
    parts = [
        pyarrow.table({"entry": pyarrow.array([], "large_string")}),
        *(
            pyarrow.Table.from_pandas(frame.assign(entry=reading.entry), preserve_index=False)
            for frame in reading.frames
        ),
    ]
    store.register("as_read", pyarrow.concat_tables(parts, promote_options="permissive"))
    store.execute(
        "create or replace temp view arriving as"
        " (from stated_runs limit 0) union all by name from as_read"
    )
    yield
    store.unregister("as_read")


def _set_aside_namesake(store: Connection, reading: "EntryContents", now: datetime) -> list[str]:
    """A file that was taken out loses nothing to another one that later takes its name."""
    held = held_entries(store).get(reading.entry)
    if held is None or held.is_in_inbox or rows_of(store, _SHARED_RUNS, {"entry": held.entry}):
        return []
    logged = store.execute(
        "select run_id, started_at from telemetry_gpus where entry = ?", [held.entry]
    )
    if any(
        ((log.gpus.run_id == run) & (log.gpus.started_at == start if start else True)).any()
        for run, start in set(logged.fetchall())
        for log in reading.logs.values()
    ):
        return []
    names = {"old": held.entry, "new": f"{held.entry}@{now:%Y%m%dT%H%M%S}"}
    for name in _TABLES:
        files = "" if name == "inhouse_entries" else ", file = $new || file[length($old) + 1:]"
        store.execute(f"update {name} set entry = $new{files} where entry = $old", names)
    return [f"An earlier {held.entry} had other runs; they are kept as {names['new']}."]


def _kept_sources(
    store: Connection, reading: "EntryContents", counts: dict[str, int]
) -> dict[str, str]:
    """Why each file keeps the runs that it had."""
    faulty = {rejection.path for rejection in reading.rejections}
    kept = {}
    for held in rows_of(store, _HELD_SOURCES, {"entry": reading.entry}):
        file, earlier = held["file"], counted(held["run_count"], "earlier run")
        if file not in counts and file in faulty:
            kept[file] = f"gives no run now, and keeps its {earlier}"
        elif file in counts and _looks_cut(reading.sources[file], counts[file], held):
            kept[file] = (
                f"looks half written, and keeps its {earlier};"
                " if it is whole, mend its faults and end its last line"
            )
    return kept


def _looks_cut(source: "FileState", run_count: int, held: dict[str, Any]) -> bool:
    lost_its_end = held["ends_cleanly"] and not source.ends_cleanly
    return bool(
        (source.has_lost_part and run_count < held["run_count"])
        or (lost_its_end and source.size_bytes < held["size_bytes"])
    )


def _insert_telemetry(
    store: Connection, reading: "EntryContents", fresh: dict[str, "FileState"]
) -> None:
    from trainrank.schemas.columns import to_arrow
    from trainrank.schemas.telemetry import TELEMETRY_GPUS

    for file in [file for file in reading.logs if file in fresh]:
        rows = to_arrow(TELEMETRY_GPUS, reading.logs[file].gpus)
        rows = rows.append_column("entry", [[reading.entry] * len(rows)])
        execute_on(store, "insert into telemetry_gpus by name from incoming", rows)


def _insert_sources(store: Connection, entry: str, sources: dict[str, "FileState"]) -> None:
    import pyarrow

    if rows := [{"entry": entry, "file": file, **asdict(s)} for file, s in sources.items()]:
        incoming = pyarrow.Table.from_pylist(rows).drop_columns("has_lost_part")
        execute_on(store, "insert into inhouse_sources by name from incoming", incoming)


def _insert_rejections(store: Connection, reading: "EntryContents", kept: dict[str, str]) -> None:
    import pyarrow

    rows = [(r.path, r.line, r.reason) for r in reading.rejections]
    rows += [(file, None, reason) for file, reason in kept.items()]
    if rows:
        columns = [[reading.entry] * len(rows), *zip(*rows, strict=True)]
        incoming = pyarrow.table(columns, names=["entry", "file", "line", "reason"])
        execute_on(store, "insert into inhouse_rejections by name from incoming", incoming)
