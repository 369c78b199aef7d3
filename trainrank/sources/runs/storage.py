"""Saves in-house runs in the store. Only a whole new version of a file replaces its runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from trainrank.database import Connection, execute_on, records_of, rows_of, transaction
from trainrank.sources.declaration import StoredItem
from trainrank.text import counted

if TYPE_CHECKING:
    from trainrank.sources.runs.entry_reader import EntryContents, FileState

TABLES = (
    "inhouse_entries",
    "inhouse_sources",
    "stated_runs",
    "telemetry_gpus",
    "inhouse_rejections",
)
IN_INBOX = "inbox"
_STORED_ENTRIES = f"""
    select entry as name, stamp, if(is_in_inbox, '{IN_INBOX}', 'store') as origin, '' as location,
        revision, read_at::varchar as read_at
    from inhouse_entries order by entry
"""
_AMONG = "entry = ? and file in (select unnest(?::varchar[]))"
_STORED_FILES = """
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
class _StoredFile:
    file: str
    size_bytes: int
    ends_cleanly: bool
    run_count: int


def stored_entries(store: Connection) -> list[StoredItem]:
    return rows_of(store, StoredItem, _STORED_ENTRIES)


def replace_entry(store: Connection, contents: "EntryContents", read_at: datetime) -> list[str]:
    """Saves all of an entry or none of it. Returns a note for each file whose runs were kept."""
    with transaction(store), _arriving(store, contents):
        notes = _set_aside_namesake(store, contents, read_at)
        counts = dict(store.execute("select file, count(*) from arriving group by file").fetchall())
        counts |= {file: len(log.gpus) for file, log in contents.logs.items()}
        kept = _kept_sources(store, contents, counts)
        fresh = {file: contents.sources[file] for file in counts if file not in kept}
        for name in ("inhouse_entries", "inhouse_rejections"):
            store.execute(f"delete from {name} where entry = ?", [contents.entry])
        for name in ("inhouse_sources", "stated_runs", "telemetry_gpus"):
            store.execute(f"delete from {name} where {_AMONG}", [contents.entry, list(fresh)])
        store.execute(
            f"insert into stated_runs by name from arriving where {_AMONG}",
            [contents.entry, list(fresh)],
        )
        _insert_telemetry(store, contents, fresh)
        _insert_sources(store, contents.entry, fresh)
        _insert_rejections(store, contents, kept)
        store.execute(
            "insert into inhouse_entries values (?, ?, ?, true, ?)",
            [contents.entry, contents.stamp, contents.revision, read_at.replace(tzinfo=None)],
        )
    return notes + [f"{file} {reason}." for file, reason in kept.items()]


def mark_absent(store: Connection, entry: str) -> None:
    """Notes that an entry has left the inbox. Its runs stay; one without any is forgotten."""
    with transaction(store):
        if not records_of(store, _STORED_FILES, entry=entry):
            _delete(store, entry)
        store.execute(
            "update inhouse_entries set is_in_inbox = false, stamp = '' where entry = ?", [entry]
        )
        store.execute("delete from inhouse_rejections where entry = ? and line is null", [entry])


def remove_entry(store: Connection, entry: str) -> None:
    with transaction(store):
        _delete(store, entry)


def _delete(store: Connection, entry: str) -> None:
    for name in TABLES:
        store.execute(f"delete from {name} where entry = ?", [entry])


@contextmanager
def _arriving(store: Connection, contents: "EntryContents") -> Iterator[None]:
    """Shows the new runs as the view `arriving`: a table of a million would take a gigabyte."""
    import pyarrow

    # What reading left in Arrow's pool is of no use to DuckDB, which has its own.
    pyarrow.default_memory_pool().release_unused()
    parts = [
        pyarrow.table({"entry": pyarrow.array([], "large_string")}),
        *(
            pyarrow.Table.from_pandas(frame.assign(entry=contents.entry), preserve_index=False)
            for frame in contents.frames
        ),
    ]
    store.register("as_read", pyarrow.concat_tables(parts, promote_options="permissive"))
    store.execute(
        "create or replace temp view arriving as"
        " (from stated_runs limit 0) union all by name from as_read"
    )
    yield
    store.unregister("as_read")


def _set_aside_namesake(store: Connection, contents: "EntryContents", now: datetime) -> list[str]:
    """Renames a removed file's stored runs, if an unrelated file now takes its name."""
    entry, absent = contents.entry, "from inhouse_entries where entry = $entry and not is_in_inbox"
    if not records_of(store, absent, entry=entry) or records_of(store, _SHARED_RUNS, entry=entry):
        return []
    logged = store.execute("select run_id, started_at from telemetry_gpus where entry = ?", [entry])
    if any(
        ((log.gpus.run_id == run) & (log.gpus.started_at == start if start else True)).any()
        for run, start in set(logged.fetchall())
        for log in contents.logs.values()
    ):
        return []
    names = {"old": entry, "new": f"{entry}@{now:%Y%m%dT%H%M%S}"}
    for name in TABLES:
        files = "" if name == "inhouse_entries" else ", file = $new || file[length($old) + 1:]"
        store.execute(f"update {name} set entry = $new{files} where entry = $old", names)
    return [f"An earlier {entry} had other runs; they are kept as {names['new']}."]


def _kept_sources(
    store: Connection, contents: "EntryContents", counts: dict[str, int]
) -> dict[str, str]:
    """Why each file keeps the runs that it had."""
    faulty = {rejection.path for rejection in contents.rejections}
    kept = {}
    for stored in rows_of(store, _StoredFile, _STORED_FILES, entry=contents.entry):
        file, earlier = stored.file, counted(stored.run_count, "earlier run")
        if file not in counts and file in faulty:
            kept[file] = f"gives no run now, and keeps its {earlier}"
        elif file in counts and _looks_cut(contents.sources[file], counts[file], stored):
            kept[file] = (
                f"looks half written, and keeps its {earlier};"
                " if it is whole, mend its faults and end its last line"
            )
    return kept


def _looks_cut(source: "FileState", run_count: int, stored: _StoredFile) -> bool:
    lost_its_end = stored.ends_cleanly and not source.ends_cleanly
    return bool(
        (source.has_lost_part and run_count < stored.run_count)
        or (lost_its_end and source.size_bytes < stored.size_bytes)
    )


def _insert_telemetry(
    store: Connection, contents: "EntryContents", fresh: dict[str, "FileState"]
) -> None:
    from trainrank.schemas.columns import to_arrow
    from trainrank.schemas.telemetry import TELEMETRY_GPUS

    for file in [file for file in contents.logs if file in fresh]:
        rows = to_arrow(TELEMETRY_GPUS, contents.logs[file].gpus)
        rows = rows.append_column("entry", [[contents.entry] * len(rows)])
        execute_on(store, "insert into telemetry_gpus by name from incoming", rows)


def _insert_sources(store: Connection, entry: str, sources: dict[str, "FileState"]) -> None:
    import pyarrow

    if rows := [{"entry": entry, "file": file, **asdict(s)} for file, s in sources.items()]:
        incoming = pyarrow.Table.from_pylist(rows).drop_columns("has_lost_part")
        execute_on(store, "insert into inhouse_sources by name from incoming", incoming)


def _insert_rejections(store: Connection, contents: "EntryContents", kept: dict[str, str]) -> None:
    import pyarrow

    rows = [(r.path, r.line, r.reason) for r in contents.rejections]
    rows += [(file, None, reason) for file, reason in kept.items()]
    if rows:
        columns = [[contents.entry] * len(rows), *zip(*rows, strict=True)]
        incoming = pyarrow.table(columns, names=["entry", "file", "line", "reason"])
        execute_on(store, "insert into inhouse_rejections by name from incoming", incoming)
