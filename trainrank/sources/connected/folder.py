"""Pulls the runs of the logs and run folders under a path or glob, and leaves the files there."""

import glob
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path, PurePosixPath

from trainrank.clock import from_epoch
from trainrank.errors import SourceError
from trainrank.files import before_glob, hash_json
from trainrank.parsing.entry import Entry
from trainrank.parsing.folder import Rejection
from trainrank.parsing.privacy import people_in, scrub_document
from trainrank.sources.connected.query import Pulled, Query
from trainrank.sources.hosts.records import record_folders
from trainrank.sources.runs.inventory import take_inventory
from trainrank.sources.runs.producers import Produced, read_produced
from trainrank.sources.runs.tracker_folders import may_be_tracker_link, run_folders
from trainrank.text import counted, storable
from trainrank.version import code_hash

# Marks the stamp of a file that describes the runs near it, and is needed again for new ones.
_SHARED = " shared"
_PACKED_LOG = re.compile(r"\.(?:log|out|err)(?:\.\d+)?\.(?:gz|xz|bz2|zst)$")
_SIDE_FILE = re.compile(r"(?:^|/)(?:scaling|systems/[^/]+)\.json$")


class _Matches(Entry):
    """The files that a glob finds, as one entry that is named after the folder above them."""

    def __init__(self, folder: Path, matches: list[Path]) -> None:
        self._matches = [match.relative_to(folder.parent).as_posix() for match in matches]
        super().__init__(folder)

    def _add(self, name: str, depth: int) -> None:
        for path in [name] if depth else self._matches:
            with self.rejecting(path):
                super()._add(path, depth or 1)


def pull(query: Query) -> Iterator[Pulled]:
    entry = _entry(Path(query.where))
    units = _units(entry)
    stamps = {unit: _stamp(entry, files) for unit, files in units.items()}
    kept = {unit: query.stamps.get(storable(unit), "") for unit in units}
    shared = {unit for unit, stamp in kept.items() if stamp.endswith(_SHARED)}
    stale = {
        unit
        for unit, files in units.items()
        if kept[unit].removesuffix(_SHARED) != stamps[unit] and _is_asked(entry, files, query)
    }
    yield Pulled("", "", [], rejections=_listing_faults(entry))
    # What was wrong with a file goes with the file. Its runs have keys of their own, and stay.
    present = set(map(storable, units))
    yield from (
        Pulled(k, "", []) for k, stamp in query.stamps.items() if stamp and k not in present
    )
    if stale:
        # A backfill has no stamps to tell the shared files by, so it looks at all.
        needed = units if query.since or query.until else stale | shared
        entry.files = {path: entry.files[path] for unit in sorted(needed) for path in units[unit]}
        entry.rejections = []
        yield from _read(entry, {unit: stamps[unit] for unit in sorted(stale)}, query)


def _entry(where: Path) -> Entry:
    if where.exists():
        return Entry(where.resolve())
    fixed = before_glob(where)
    if fixed == where or not fixed.is_dir():
        raise SourceError(f"there is no folder {fixed}")
    return _Matches(fixed, sorted(map(Path, glob.glob(str(where), recursive=True))))  # noqa: PTH207


def _units(entry: Entry) -> dict[str, list[str]]:
    """The files of each thing that is read as a whole: a run's folder, or else one file."""
    folders, units = run_folders(entry), defaultdict(list)
    recorded = {part: run for run, parts in record_folders(entry.files).items() for part in parts}
    for path in entry.files:
        above = (name for parent in PurePosixPath(path).parents if (name := str(parent)) in folders)
        units[recorded.get(path.rpartition("/")[0]) or next(above, path)].append(path)
    return units


def _stamp(entry: Entry, files: list[str]) -> str:
    stats = [(path, entry.files[path].st_size, entry.files[path].st_mtime_ns) for path in files]
    return hash_json([stats, code_hash()])[:16]


def _is_asked(entry: Entry, files: list[str], query: Query) -> bool:
    moment = from_epoch(max(entry.files[path].st_mtime for path in files))
    return (query.since or moment) <= moment and not (query.until and moment >= query.until)


def _listing_faults(entry: Entry) -> list[Rejection]:
    """What could not be listed."""
    return [fault for fault in entry.rejections if not may_be_tracker_link(fault.path)]


def _read(entry: Entry, stamps: dict[str, str], query: Query) -> Iterator[Pulled]:
    """Reads the units that `stamps` names. Each one's stamp comes after its runs."""
    inventory, faults = take_inventory(entry), defaultdict[str, list[Rejection]](list)
    power_logs = (path for logs in inventory.power_logs.values() for path in logs)
    shared = {*inventory.environment_files, *power_logs, *filter(_SIDE_FILE.search, stamps)}

    def stamped(unit: str, notes: Sequence[str] = ()) -> Pulled:
        for rejection in entry.rejections:
            faults[rejection.path].append(rejection)
        entry.rejections = []
        stamp = stamps.pop(unit) + _SHARED * (unit in shared)
        # A file can become readable without a change of its stamp.
        if any("cannot be read" in fault.reason for fault in faults[unit]):
            stamp = "unread"
        return Pulled(unit, stamp, [], rejections=faults.pop(unit), notes=notes)

    others = [*inventory.tables, *inventory.load_tests, *inventory.unread]
    for path in filter(_PACKED_LOG.search, others):
        entry.reject(path, "is compressed; unpack it if it is a training log")
    if others and query.is_trial:
        count = counted(len(others), "file")
        yield Pulled(
            "others", "", [], notes=[f"No log or run: {count}, such as {storable(others[0])}."]
        )
    for found in read_produced(entry, inventory, query.mapped):
        if found.path in stamps:
            yield from _runs(found)
            yield stamped(found.path, [f"{storable(found.path)}: {n}" for n in found.notes])
    yield from map(stamped, list(stamps))


def _runs(found: Produced) -> Iterator[Pulled]:
    """Each run under a key with its start, so that it stays when a later job takes its path."""
    for record in found.records:
        if record.cells.get("status") != "unfinished":
            start = record.cells.get("started_at") or record.cells.get("startedAt")
            row = asdict(record) | {"cells": scrub_document(record.cells, people_in(record.cells))}
            yield Pulled(hash_json([found.path, record.line, start]), "", [row])
