"""Reads an inbox entry into validated runs and telemetry, and records how it was read."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import pandas as pd

from trainrank.errors import BadFileError, UserError
from trainrank.files import hash_file, hash_json
from trainrank.parsing.entry import Entry
from trainrank.parsing.folder import Rejection, describe_fault
from trainrank.parsing.headings import heading_test
from trainrank.parsing.options import Options, stored_options
from trainrank.parsing.sheet import Contents, Record, Sheet, sheet_of_records
from trainrank.parsing.tables import read_tables
from trainrank.sources.runs import codecarbon, wandb
from trainrank.sources.runs import tracker_folders as trackers
from trainrank.sources.runs.inventory import Inventory, take_inventory
from trainrank.sources.runs.mlperf_logs import LOG, log_records, share_settings, side_files
from trainrank.sources.runs.sheet_runs import ColumnUse, read_runs
from trainrank.sources.runs.unrecognised import look_of, shape_of
from trainrank.sources.runs.workload_columns import stack_workloads
from trainrank.sources.telemetry.summary import Telemetry, read_telemetry
from trainrank.text import counted, storable


@dataclass
class FileState:
    """A file's or run folder's format and size, and the signs that it is half written."""

    format: str
    size_bytes: int = 0
    ends_cleanly: bool = True
    sha256: str | None = None
    has_lost_part: bool = False
    # A last row without a line break, which its writer may not have finished.
    open_line: int | None = None


@dataclass
class RunTable:
    """Runs that were read in one way: a table, or run folders of one shape."""

    title: str
    format: str
    usage: ColumnUse
    run_count: int = 0


@dataclass
class EntryContents:
    """All that was read from one inbox entry: its runs, telemetry, rejections and notes."""

    entry: str
    stamp: str
    revision: str = ""
    frames: list[pd.DataFrame] = field(default_factory=list)
    logs: dict[str, Telemetry] = field(default_factory=dict)
    rejections: list[Rejection] = field(default_factory=list)
    sources: dict[str, FileState] = field(default_factory=dict)
    parts: list[RunTable] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # What to file in the inbox: a file as it is (None), or this text in its place.
    needed: dict[str, str | None] = field(default_factory=dict)

    @property
    def run_count(self) -> int:
        return sum(map(len, self.frames))

    @property
    def gpu_count(self) -> int:
        return sum(len(log.gpus) for log in self.logs.values())

    @property
    def row_count(self) -> int:
        return self.run_count + self.gpu_count


def read_entry(entry: Entry, options: Options | None = None) -> EntryContents:
    """Reads an entry, by default with its stored options. Nothing in a file makes this raise."""
    contents = EntryContents(entry.name, entry.stamp())
    try:
        options = options or stored_options(entry)
    except UserError as error:
        entry.reject(entry.name, str(error).replace(f"{entry.path.parent}/", "").rstrip("."))
    else:
        _Reader(entry, options, take_inventory(entry), contents).read()
    contents.rejections = [
        Rejection(storable(r.path), r.line, storable(r.reason)) for r in entry.rejections
    ]
    return contents


@dataclass
class _Reader:
    entry: Entry
    options: Options
    inventory: Inventory
    contents: EntryContents
    hashes: dict[str, str] = field(default_factory=dict)

    def read(self) -> None:
        entry, inventory = self.entry, self.inventory
        for path in inventory.tables:
            with self._guarding(path):
                self._table(path)
        self._records()
        self.contents.needed |= dict.fromkeys(inventory.environment_files)
        if not (inventory.tables or inventory.logs or inventory.run_folders):
            self._without_runs()
        if inventory.unread:
            count, example = counted(len(inventory.unread), "file"), storable(inventory.unread[0])
            self.contents.notes.append(f"Not opened: {count} of other kinds, such as {example}.")
        settings = [self.options.values, self.options.columns]
        self.contents.revision = hash_json([self.hashes, entry.content_hash(), settings])

    @contextmanager
    def _guarding(self, path: str) -> Iterator[None]:
        try:
            with self.entry.rejecting(path):
                yield
        # No file that somebody drops into the inbox may stop the nightly run.
        except Exception as error:
            self.entry.reject(path, describe_fault(error))

    def _table(self, path: str) -> None:
        file = self.entry.locate(path)
        self.contents.needed[path] = None
        if log := read_telemetry(file, storable(path), self.options):
            self._telemetry(path, log)
            return
        is_heading = heading_test(self.options.columns.values())
        before = len(self.entry.rejections), len(self.contents.parts), len(self.contents.notes)
        shape = None
        with self.entry.rejecting(path):
            tables = read_tables(file, is_heading)
            shape = shape_of(tables, is_heading)
            self._sheets(path, tables)
        has_runs = any(part.run_count for part in self.contents.parts[before[1] :])
        if not (has_runs or self.options.run_columns) and (look := look_of(file, shape)):
            # What is wrong with it as a table of runs would only mislead.
            del self.entry.rejections[before[0] :], self.contents.parts[before[1] :]
            del self.contents.notes[before[2] :]
            raise BadFileError(look)

    def _sheets(self, path: str, tables: Contents) -> None:
        self.hashes[path] = hash_file(self.entry.locate(path))
        self._note(path, tables.notes)
        before = len(self.entry.rejections)
        for line, reason in tables.rejected:
            self.entry.reject(path, reason, line)
        if not tables.sheets:
            raise BadFileError("has no table with rows in it")
        size = self.entry.files[path].st_size
        source = FileState(tables.format, size, tables.ends_cleanly, self.hashes[path])
        last_line = max(line or 0 for sheet in tables.sheets for line in sheet.lines)
        while tables.sheets:
            sheet, kind = wandb.expand_export(tables.sheets.pop(0)), tables.format
            if codecarbon.is_emissions(sheet):
                sheet, notes = codecarbon.read_emissions(sheet, self.options)
                kind = codecarbon.FORMAT
                self._note(path, notes)
            source.has_lost_part |= not self._sheet(sheet, kind, [path], path)
        if not source.ends_cleanly:
            lines = (rejection.line or 0 for rejection in self.entry.rejections[before:])
            source.has_lost_part |= max(lines, default=0) >= last_line
            # A line of JSON shows by itself whether it is whole.
            source.open_line = None if "JSON" in tables.format else last_line
        self.contents.sources[storable(path)] = source

    def _note(self, path: str, notes: list[str]) -> None:
        self.contents.notes += [f"{storable(path)}: {note}" for note in notes]

    def _telemetry(self, path: str, log: Telemetry) -> None:
        name = storable(path)
        self.hashes[path], self.contents.logs[name] = log.sha256, log
        size = self.entry.files[path].st_size
        self.contents.sources[name] = FileState(log.layout.format, size, sha256=log.sha256)
        self._note(path, log.notes)
        for line, reason in log.problems:
            self.entry.reject(path, reason, line)

    def _records(self) -> None:
        """Reads logs and run folders; those of one shape share a sheet, which is validated once."""
        alike: dict[str, list[tuple[str, int | None, Record]]] = defaultdict(list)
        kinds = self.inventory.run_folders | dict.fromkeys(self.inventory.logs, LOG)
        for path, kind in kinds.items():
            with self._guarding(path):
                found = self._log(path) if kind == LOG else [(None, self._run_folder(path, kind))]
                shape = [] if kind == LOG else sorted(found[0][1])
                key = hash_json([kind, shape, self.inventory.environments_for(path)])
                alike[key] += [(path, line, record) for line, record in found]
        for runs in alike.values():
            first = runs[0][0]
            with self._guarding(first):
                if kinds[first] == LOG:
                    share_settings((path, record) for path, _, record in runs)
                sheet = sheet_of_records((line, record) for _, line, record in runs)
                sheet.names_fields = kinds[first] == LOG
                self._sheet(sheet, kinds[first], [path for path, _, _ in runs], first)

    def _log(self, path: str) -> list[tuple[int | None, Record]]:
        power_logs = self.inventory.power_logs.get(path.rpartition(".")[0], {})
        self.contents.needed |= dict.fromkeys([path, *power_logs, *side_files(self.entry, path)])
        attempts = log_records(self.entry, path, power_logs)
        size, has_stop = self.entry.files[path].st_size, attempts[-1][1].get("minutes") is not None
        self.contents.sources[storable(path)] = FileState(LOG, size, ends_cleanly=has_stop)
        if attempts[1:]:
            self._note(path, [f"It holds {len(attempts):,} attempts, and each is a run."])
        return attempts

    def _run_folder(self, path: str, kind: str) -> Record:
        documents = trackers.read_documents(self.entry, path, kind)
        self.contents.needed |= {file: trackers.document_text(d) for file, d in documents.items()}
        self.contents.sources[storable(path)] = FileState(kind)
        record, notes = trackers.record_of(path, kind, documents)
        self._note(path, notes)
        return record

    def _without_runs(self) -> None:
        """Reads an entry with no table or log: an environment is a run if --set gives the rest."""
        name, kinds = self.entry.path.name, self.inventory.environment_files
        if not kinds:
            if not self.entry.rejections:
                self.entry.reject(name, "has no table, log or run folder in it")
            return
        first = next(iter(kinds))
        self.contents.sources[self.entry.name] = FileState(kinds[first])
        sheet = Sheet([], [], [None])
        if not self._sheet(sheet, kinds[first], [name], first):
            self.entry.rejections[-1] = Rejection(
                name,
                None,
                "describes a machine, not a run. Give it with its runs, as in"
                f" trainrank add runs.csv {name}, or put both in one folder",
            )

    def _sheet(self, sheet: Sheet, kind: str, paths: list[str], near: str) -> bool:
        """Adds a sheet's runs, and returns whether it could be read.

        `paths` has each row's file, or one for all. The environments nearest to `near` apply.
        """
        distinct = list(dict.fromkeys(paths))
        others = f" and {len(distinct) - 1:,} more" if distinct[1:] else ""
        title = ", ".join(filter(None, [storable(paths[0]) + others, sheet.title]))
        part = RunTable(title, kind, ColumnUse())
        self.contents.parts.append(part)
        where = f"{sheet.title}: " if sheet.title else ""
        environments = self.inventory.environments_for(near)
        try:
            sheet, options, notes = stack_workloads(sheet, self.options)
            found = read_runs(sheet, options, environments, part.usage)
        except BadFileError as error:
            for path in distinct:
                self.entry.reject(path, f"{where}{error}", error.line)
            return False
        self._note(paths[0], [*notes, *part.usage.notes])
        for row, reason in found.problems:
            line = None if row is None else sheet.lines[row]
            self.entry.reject(paths[(row or 0) % len(paths)], where + reason, line)
        files = pd.array([storable(path) for path in paths], dtype="string")
        rows = found.runs.index.to_numpy()
        lines = pd.array(sheet.lines, dtype="Int64").take(rows)
        runs = found.runs.assign(file=files.take(rows % len(files)), line=lines)
        self.contents.frames.append(runs)
        part.run_count = len(rows)
        return True
