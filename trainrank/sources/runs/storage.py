"""Saves in-house runs in the store. Only a whole new version of a file replaces any runs."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from trainrank.database import Connection, execute_on, records_of, rows_of, transaction
from trainrank.parsing.folder import Rejection
from trainrank.sources.declaration import StoredItem
from trainrank.sources.runs.versions import GPUS, RUNS, NewVersion, part_with_earlier
from trainrank.text import counted

if TYPE_CHECKING:
    from trainrank.sources.runs.contents import EntryContents, FileState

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
    select file, size_bytes, ends_cleanly, sha256, revision, count(*) as run_count
    from inhouse_sources
    inner join held_rows using (entry, file)
    inner join inhouse_entries using (entry)
    where entry = $entry
    group by all
"""
# A row that was there before keeps its time, and so does any row of a file that is unchanged.
_INSERT_RUNS = f"""
    insert into stated_runs by name
    with new as (select *, {RUNS.values} as fingerprint from arriving_stated_runs where {_AMONG}),
    files as (select file, max(first_seen_at) as seen_at from seen group by file)
    select new.* exclude (fingerprint) replace (
        coalesce(
            seen.first_seen_at,
            if(new.file in (select unnest(?::varchar[])), files.seen_at, null),
            ?
        ) as first_seen_at
    )
    from new left join seen using (file, fingerprint) left join files on new.file = files.file
"""
_SEEN = f"""
    create or replace temp table seen as
    select file, {RUNS.values} as fingerprint, min(first_seen_at) as first_seen_at
    from stated_runs where {_AMONG} group by file, fingerprint
"""
_IS_STORED = f"""
    select {RUNS.values} from arriving_stated_runs where file = $file and line = $line
    intersect select {RUNS.values} from stated_runs where entry = $entry and file = $file
"""
_WAITS = "may still be being written, and waits; if it is whole, end the line"


@dataclass(frozen=True)
class _StoredFile:
    file: str
    size_bytes: int
    ends_cleanly: bool
    sha256: str | None
    revision: str
    run_count: int


def stored_entries(store: Connection) -> list[StoredItem]:
    return rows_of(store, StoredItem, _STORED_ENTRIES)


def replace_entry(
    store: Connection, contents: "EntryContents", now: datetime, copies: Path
) -> list[str]:
    """Saves all of an entry or none of it. Returns a warning for whatever became of earlier runs.

    `copies` is the folder for the runs that it replaces.
    """
    entry, now = contents.entry, now.replace(tzinfo=None)
    with transaction(store):
        stored = {f.file: f for f in rows_of(store, _StoredFile, _STORED_FILES, entry=entry)}
        kept = _kept_sources(contents, stored, _run_counts(contents))
        always_ended = [f for f, held in stored.items() if held.ends_cleanly and f not in kept]
        contents = _without_growing_rows(store, contents, always_ended)
        fresh = [file for file in _run_counts(contents) if file not in kept]
        unchanged = [file for file in fresh if _is_unchanged(contents, stored.get(file))]
        warnings = _replace_rows(store, contents, NewVersion(entry, fresh, unchanged, now, copies))
        for name in ("inhouse_entries", "inhouse_rejections"):
            store.execute(f"delete from {name} where entry = ?", [entry])
        store.execute(f"delete from inhouse_sources where {_AMONG}", [entry, fresh])
        _insert_sources(store, entry, {file: contents.sources[file] for file in fresh})
        _insert_rejections(store, contents, kept)
        store.execute(
            "insert into inhouse_entries values (?, ?, ?, true, ?)",
            [entry, contents.stamp, contents.revision, now],
        )
    return warnings + [f"{file} {reason}." for file, reason in kept.items()]


def _replace_rows(store: Connection, contents: "EntryContents", version: NewVersion) -> list[str]:
    among, warnings = [version.entry, version.files], []
    with _arriving(store, contents):
        store.execute(_SEEN, among)
        for kind in (RUNS, GPUS):
            if store.execute(f"from {kind.table} where {_AMONG} limit 1", among).fetchall():
                warnings += part_with_earlier(store, kind, version)
                store.execute(f"delete from {kind.table} where {_AMONG}", among)
        store.execute(_INSERT_RUNS, [*among, version.unchanged, version.now])
        store.execute(
            f"insert into telemetry_gpus by name from arriving_telemetry_gpus where {_AMONG}", among
        )
    return warnings


def mark_absent(store: Connection, entry: str) -> None:
    """Notes that an entry has left the inbox. Its runs stay; one without any is forgotten."""
    with transaction(store):
        if not records_of(store, _STORED_FILES, entry=entry):
            _delete(store, entry)
        store.execute(
            "update inhouse_entries set is_in_inbox = false, stamp = '' where entry = ?", [entry]
        )
        store.execute("delete from inhouse_rejections where entry = ? and line is null", [entry])


def remove_entry(store: Connection, entry: str, now: datetime) -> None:
    with transaction(store):
        store.execute(
            "insert into inhouse_departures select ?, file, 'withdrawn', count(*), null"
            " from held_rows where entry = ? group by file",
            [now.replace(tzinfo=None), entry],
        )
        _delete(store, entry)


def _delete(store: Connection, entry: str) -> None:
    for name in TABLES:
        store.execute(f"delete from {name} where entry = ?", [entry])


@contextmanager
def _arriving(store: Connection, contents: "EntryContents") -> Iterator[None]:
    """Shows the new rows as views arriving_TABLE: a table of a million would take a gigabyte."""
    import pyarrow

    from trainrank.schemas.columns import to_arrow
    from trainrank.schemas.telemetry import TELEMETRY_GPUS

    # What reading left in Arrow's pool is of no use to DuckDB, which has its own.
    pyarrow.default_memory_pool().release_unused()
    parts = {
        RUNS.table: [pyarrow.Table.from_pandas(f, preserve_index=False) for f in contents.frames],
        GPUS.table: [to_arrow(TELEMETRY_GPUS, log.gpus) for log in contents.logs.values()],
    }
    for table, some in parts.items():
        nothing = pyarrow.table({"started_at": pyarrow.array([], "timestamp[us]")})
        rows = pyarrow.concat_tables([nothing, *some], promote_options="permissive")
        rows = rows.append_column("entry", pyarrow.repeat(contents.entry, len(rows)))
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
    for frame in contents.frames:
        counts.update({str(file): count for file, count in frame.file.value_counts().items()})
    return counts


def _is_unchanged(contents: "EntryContents", stored: _StoredFile | None) -> bool:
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
    with _arriving(store, contents):
        waiting = {
            file: line
            for file, line in open_lines.items()
            if not records_of(store, _IS_STORED, entry=contents.entry, file=file, line=line)
        }
    # What the store holds of such a file does end cleanly.
    whole = {file: replace(contents.sources[file], ends_cleanly=True) for file in waiting}
    return replace(
        contents,
        frames=[f[(f.line != f.file.map(waiting)).fillna(True)] for f in contents.frames],
        rejections=[*contents.rejections, *(Rejection(f, n, _WAITS) for f, n in waiting.items())],
        sources=contents.sources | whole,
    )


def _kept_sources(
    contents: "EntryContents", stored: dict[str, _StoredFile], counts: Counter[str]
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


def _looks_cut(source: "FileState", run_count: int, stored: _StoredFile) -> bool:
    lost_its_end = stored.ends_cleanly and not source.ends_cleanly
    return bool(
        (source.has_lost_part and run_count < stored.run_count)
        or (lost_its_end and source.size_bytes < stored.size_bytes)
    )


def _insert_sources(store: Connection, entry: str, sources: dict[str, "FileState"]) -> None:
    import pyarrow

    if rows := [{"entry": entry, "file": file, **asdict(s)} for file, s in sources.items()]:
        incoming = pyarrow.Table.from_pylist(rows).drop_columns(["has_lost_part", "open_line"])
        execute_on(store, "insert into inhouse_sources by name from incoming", incoming)


def _insert_rejections(store: Connection, contents: "EntryContents", kept: dict[str, str]) -> None:
    import pyarrow

    rows = [(r.path, r.line, r.reason) for r in contents.rejections]
    rows += [(file, None, reason) for file, reason in kept.items()]
    if rows:
        columns = [[contents.entry] * len(rows), *zip(*rows, strict=True)]
        incoming = pyarrow.table(columns, names=["entry", "file", "line", "reason"])
        execute_on(store, "insert into inhouse_rejections by name from incoming", incoming)
