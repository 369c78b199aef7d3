"""Compares a file's new version with what the store holds of it, and sees that no run is lost.

An earlier row that the new version lacks is one of two things. It was edited or deleted: then it
is replaced, and a copy is written. Or it belongs to an earlier export under the same name: then it
is kept, as an entry of its own. The tables `stated_runs` and `telemetry_gpus` are treated alike.
"""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from trainrank.database import Connection
from trainrank.files import flush, hash_json
from trainrank.text import counted


@dataclass(frozen=True)
class Kind:
    """A table of rows from files, and the SQL by which two versions of one row are recognised."""

    table: str
    noun: str
    # What is unchanged in an unchanged row.
    values: str
    # An edit leaves one of these two as it was: what the row is, or what was measured.
    identity: str
    measurement: str
    # Whether a row was bound to change, so that its edit is no news.
    is_open: str = "false"


RUNS = Kind(
    "stated_runs",
    "run",
    "hash(*columns(* exclude (entry, file, line, first_seen_at, confirmed, excess_mfu)))",
    "if(run_id is null, hash(workload, accelerator, accelerator_count, started_at),"
    " hash(run_id, started_at))",
    "if(coalesce(minutes, samples_per_second, tokens_per_second) is not null,"
    " hash(minutes, samples_per_second, tokens_per_second), null)",
    "status = 'unfinished'",
)
GPUS = Kind(
    "telemetry_gpus",
    "GPU log",
    # A log that has only grown replaces nothing.
    "hash(run_id, host, gpu, started_at, if(started_at is null, mean_power_w, null))",
    "hash(run_id, host, gpu, started_at)",
    "hash(sample_count, mean_power_w, mean_temp_c)",
)

# One row per stored row that the new version does not have as it is. One that was not edited is
# taken for deleted only if it is among few, and nothing shows that the file is a later export:
# neither rows that are new, nor a start before all of the new version's.
_LEAVING = """
    create or replace temp table leaving as
    with earlier as (
        select rowid as place, file, started_at, {values} as fingerprint, {identity} as identity,
            {measurement} as measurement, {is_open} as is_open,
            row_number() over (partition by file, fingerprint order by place) as occurrence
        from {table} where entry = $entry and file in (select unnest($files::varchar[]))
    ),
    later as (
        select file, started_at, {values} as fingerprint, {identity} as identity,
            {measurement} as measurement,
            row_number() over (partition by file, fingerprint) as occurrence
        from arriving_{table} where entry = $entry and file in (select file from earlier)
    ),
    dated as (
        select file from earlier where started_at is not null
        intersect select file from later where started_at is not null
    ),
    gone as (
        select * replace ({measured} as measurement)
        from earlier anti join later using (file, fingerprint, occurrence)
    ),
    come as (
        select * replace ({measured} as measurement)
        from later anti join earlier using (file, fingerprint, occurrence)
    ),
    marked as (
        select *,
            (file, identity) in (select (file, identity) from come)
            or measurement is not null
            and (file, measurement) in (select (file, measurement) from come) as is_edited
        from gone
    ),
    brought as (
        from come anti join gone using (file, identity) anti join gone using (file, measurement)
    ),
    files as (
        select file, count(*) as row_count from earlier group by file
    ),
    starts as (
        select file, min(started_at) as first_start, count(*) as later_count
        from later group by file
    )
    select marked.place, marked.file,
        not is_edited and file not in (select unnest($unchanged::varchar[])) and (
            file in (select file from brought)
            or coalesce(started_at < first_start, false)
            or count_if(not is_edited) over (partition by file) > greatest(row_count // 10, 2)
        ) as is_kept
    from marked inner join files using (file) left join starts using (file)
    where not (is_edited and is_open and later_count >= row_count)
"""
# Equal figures from another day are another run's.
_MEASURED = "xor(measurement, hash(if(file in (from dated), started_at, null)))"
_LONGEST_NAME_BYTES = 200
_KEPT = "rowid in (select place from leaving where is_kept)"
_REPLACED = "rowid in (select place from leaving where not is_kept)"


@dataclass(frozen=True)
class NewVersion:
    """An entry's files that are about to replace their stored rows.

    `unchanged` are those with the same bytes as before, which only other options or a newer reader
    can make read differently. `copies` is the folder for the rows that are replaced.
    """

    entry: str
    files: list[str]
    unchanged: list[str]
    now: datetime
    copies: Path

    @property
    def earlier_name(self) -> str:
        return dated_name(self.entry, self.now)


def dated_name(entry: str, now: datetime) -> str:
    # Short enough for a file name, and to the millisecond, since two runs may share a second.
    if len(entry.encode()) > _LONGEST_NAME_BYTES:
        # Entries that are saved together share their millisecond, so the name must differ.
        entry = (
            entry.encode()[: _LONGEST_NAME_BYTES - 8].decode(errors="ignore") + hash_json(entry)[:8]
        )
    return f"{entry}@{now:%Y%m%dT%H%M%S.%f}"[:-3]


def part_with_earlier(store: Connection, kind: Kind, version: NewVersion) -> list[str]:
    """Moves or copies the stored rows that the new version lacks. Returns a warning for each kind.

    The new rows are in the view arriving_TABLE.
    """
    names = {"entry": version.entry, "files": version.files, "unchanged": version.unchanged}
    store.execute(_LEAVING.format(**vars(kind), measured=_MEASURED), names)
    counts = dict(store.execute("select is_kept, count(*) from leaving group by all").fetchall())
    warnings = []
    if replaced := counts.get(False):
        copy = _write_copy(store, kind, version)
        _record(store, version, "replaced", f"withdrawn/replaced/{copy.name}")
        warnings.append(
            f"The new reading of {version.entry} changes or drops {counted(replaced, kind.noun)};"
            f" the earlier version is in {copy}."
        )
    if kept := counts.get(True):
        _keep(store, kind, version)
        _record(store, version, "kept", version.earlier_name)
        warnings.append(
            f"{version.entry} no longer has {counted(kept, kind.noun)} that it had. To drop what"
            f" is kept: trainrank withdraw {version.earlier_name}"
        )
    return warnings


def _write_copy(store: Connection, kind: Kind, version: NewVersion) -> Path:
    """As JSON Lines without unknown fields, which `add` reads again."""
    version.copies.mkdir(parents=True, exist_ok=True)
    copy = version.copies / f"{version.earlier_name}.{kind.table}.jsonl"
    rows = f"select * exclude (entry) from {kind.table} where {_REPLACED}"
    store.execute(f"select json_merge_patch('{{}}', to_json(earlier)) from ({rows}) as earlier")
    with copy.open("w", encoding="utf-8") as file:
        while batch := store.fetchmany(2048):
            file.writelines(f"{line}\n" for (line,) in batch)
    flush(copy)
    return copy


def _keep(store: Connection, kind: Kind, version: NewVersion) -> None:
    names = {"old": version.entry, "new": version.earlier_name}
    renamed = "$new || file[length($old) + 1:]"
    # A log without a run's name bears that of its file, which now holds another run.
    run_id = f", run_id = if(run_id = file, {renamed}, run_id)" if kind == GPUS else ""
    store.execute(
        f"update {kind.table} set entry = $new, file = {renamed}{run_id} where {_KEPT}", names
    )
    store.execute(
        f"insert into inhouse_sources select * replace ($new as entry, {renamed} as file)"
        " from inhouse_sources"
        " where entry = $old and file in (select file from leaving where is_kept)",
        names,
    )
    store.execute(
        "insert into inhouse_entries select $new, '', revision, false, read_at from inhouse_entries"
        " where entry = $old and $new not in (select entry from inhouse_entries)",
        names,
    )


def _record(store: Connection, version: NewVersion, change: str, kept_as: str) -> None:
    store.execute(
        "insert into inhouse_departures select $now, file, $change, count(*), $kept_as from leaving"
        " where is_kept = ($change = 'kept') group by file",
        {"now": version.now, "change": change, "kept_as": kept_as},
    )
