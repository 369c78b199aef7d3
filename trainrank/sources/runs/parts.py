"""Splits an inbox entry into the files that Dask's workers go through, each by itself.

A worker only fills `Folder.scans`. The entry is then read as without Dask, and finds those calls
done. So whatever a worker leaves out, such as a file that it had to refuse, changes no result.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from os import stat_result
from pathlib import Path, PurePosixPath
from typing import Any

from trainrank import recorder
from trainrank.errors import SourceError, UserError
from trainrank.parsing.entry import Entry
from trainrank.parsing.folder import Folder
from trainrank.parsing.options import Options, stored_options
from trainrank.sources.declaration import Part
from trainrank.sources.hosts.evidence import read_log
from trainrank.sources.hosts.records import read_launches, record_folders
from trainrank.sources.runs import recorded
from trainrank.sources.runs.entry_reader import StartedEntry
from trainrank.sources.runs.inventory import Inventory, take_inventory
from trainrank.sources.runs.producers import read_produced
from trainrank.sources.runs.tracker_folders import run_folders
from trainrank.sources.telemetry.summary import read_telemetry
from trainrank.text import storable

# Sending a smaller file would cost about as much as reading it.
LEAST_BYTES = 2**15

Scan = Callable[[Entry, str], None]


def parts_of(entry: Entry) -> list[Part]:
    large = {path: stat for path, stat in entry.files.items() if stat.st_size >= LEAST_BYTES}
    scans: dict[str, Scan] = {}
    # The entry's reader says what is wrong with its options.
    with suppress(UserError):
        scans = dict([*_loose_scans(entry), *_record_scans(entry)]) if large else {}
    return [
        Part(path, entry.locate(path), stat, partial(_scan, scans[path], entry.path, path, stat))
        for path, stat in large.items()
        if path in scans
    ]


def start_entry(entry: Entry, parts: Mapping[str, Any]) -> StartedEntry:
    """Starts an entry with what the workers found. A file that killed them is not tried here."""
    lost = {path: outcome for path, outcome in parts.items() if isinstance(outcome, SourceError)}
    for path, outcome in parts.items():
        if path in lost:
            del entry.files[path]
        else:
            entry.scans |= outcome
    started = StartedEntry(entry)
    entry.scans.clear()
    for path, error in lost.items():
        entry.reject(path, f"not read: {error}; touch it to have it tried again")
    return started


def _loose_scans(entry: Entry) -> Iterator[tuple[str, Scan]]:
    """The files outside trackers' folders and records."""
    scan = partial(_scan_loose, stored_options(entry))
    processes = {part for parts in record_folders(entry.files).values() for part in parts}
    tracked = run_folders(entry).keys()
    for path in entry.files.keys() - entry.companions.keys():
        above = list(map(str, PurePosixPath(path).parents))
        if above[0] not in processes and tracked.isdisjoint(above):
            yield path, scan


def _record_scans(entry: Entry) -> Iterator[tuple[str, Scan]]:
    # A folder of its own, so that the entry's hash and rejections stay as they are.
    folder = Folder(entry.path.parent)
    folder.files = entry.files
    for path, parts in record_folders(entry.files).items():
        with folder.guarding(path):
            for launch in read_launches(folder, path, parts):
                with_steps = recorded.logs_with_steps(launch)
                for process in launch.processes:
                    log = f"{process.path}/{recorder.OUTPUT}"
                    yield log, partial(_scan_output, log in with_steps)
                    options = Options(launch.labels(process))
                    yield f"{process.path}/{recorder.TELEMETRY}", partial(_scan_table, options)


class _OneFile(Entry):
    """An entry as if it had only this file, so that no worker lists its folder."""

    def __init__(self, entry: Path, path: str, stat: stat_result) -> None:
        super().__init__(entry)
        self.files[path] = stat

    def _add(self, name: str, depth: int) -> None:
        pass


def _scan(scan: Scan, entry_path: Path, path: str, stat: stat_result) -> dict[str, Any]:
    entry = _OneFile(entry_path, path, stat)
    with entry.guarding(path):
        scan(entry, path)
    return entry.scans


def _scan_loose(options: Options, entry: Entry, path: str) -> None:
    inventory = take_inventory(entry)
    list(read_produced(entry, Inventory({}, {}, training_logs=inventory.training_logs)))
    if inventory.tables:
        _scan_table(options, entry, path)


def _scan_table(options: Options, entry: Entry, path: str) -> None:
    entry.scan(read_telemetry, path, storable(path), options)


def _scan_output(may_have_steps: bool, entry: Entry, path: str) -> None:
    entry.scan(read_log, path, path)
    if may_have_steps:
        entry.scan(recorded.read_output, path)
