"""Reads an inbox entry into validated runs and telemetry, and records how it was read."""

from collections import defaultdict
from dataclasses import dataclass, field

from trainrank.errors import BadFileError, UserError
from trainrank.files import hash_file, hash_json
from trainrank.parsing.entry import Entry
from trainrank.parsing.folder import Rejection
from trainrank.parsing.headings import heading_test
from trainrank.parsing.options import Options, stored_options
from trainrank.parsing.sheet import Contents, Sheet
from trainrank.parsing.tables import read_tables
from trainrank.sources.runs import codecarbon, wandb
from trainrank.sources.runs.collector import RunCollector
from trainrank.sources.runs.contents import EntryContents, FileState
from trainrank.sources.runs.inventory import Inventory, take_inventory
from trainrank.sources.runs.producers import read_produced
from trainrank.sources.runs.run_record import RunRecord
from trainrank.sources.runs.unrecognised import look_of, shape_of
from trainrank.sources.telemetry.summary import Telemetry, read_telemetry
from trainrank.text import counted, storable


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
            with entry.guarding(path):
                self._table(path)
        self._records()
        self.contents.needed |= dict.fromkeys(inventory.environment_files)
        if not (inventory.tables or inventory.produced):
            self._without_runs()
        if inventory.unread:
            count, example = counted(len(inventory.unread), "file"), storable(inventory.unread[0])
            self.contents.notes.append(f"Not opened: {count} of other kinds, such as {example}.")
        settings = [self.options.values, self.options.columns]
        self.contents.revision = hash_json([self.hashes, entry.content_hash(), settings])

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
        self.contents.note(path, tables.notes)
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
                self.contents.note(path, notes)
            source.has_lost_part |= not self._sheet(sheet, kind, path, path)
        if not source.ends_cleanly:
            lines = (rejection.line or 0 for rejection in self.entry.rejections[before:])
            source.has_lost_part |= max(lines, default=0) >= last_line
            # A line of JSON shows by itself whether it is whole.
            source.open_line = None if "JSON" in tables.format else last_line
        self.contents.sources[storable(path)] = source

    def _telemetry(self, path: str, log: Telemetry) -> None:
        name = storable(path)
        self.hashes[path], self.contents.logs[name] = log.sha256, log
        size = self.entry.files[path].st_size
        self.contents.sources[name] = FileState(log.layout.format, size, sha256=log.sha256)
        self.contents.note(path, log.notes)
        for line, reason in log.problems:
            self.entry.reject(path, reason, line)

    def _records(self) -> None:
        """Reads logs and run folders; those of one shape share a sheet, which is validated once."""
        alike: dict[str, list[RunRecord]] = defaultdict(list)
        for found in read_produced(self.entry, self.inventory, self.options.columns.values()):
            self.contents.needed |= found.needed
            self.contents.sources[storable(found.path)] = found.state
            self.contents.note(found.path, found.notes)
            for record in found.records:
                shape = [] if record.names_fields else sorted(record.cells)
                alike[hash_json([record.format, shape, record.environments])].append(record)
        for records in alike.values():
            with self.entry.guarding(records[0].path):
                self._runs.add_records(records)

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
        if not self._sheet(sheet, kinds[first], name, first):
            self.entry.rejections[-1] = Rejection(
                name,
                None,
                "describes a machine, not a run. Give it with its runs, as in"
                f" trainrank add runs.csv {name}, or put both in one folder",
            )

    def _sheet(self, sheet: Sheet, kind: str, path: str, near: str) -> bool:
        """Adds a file's sheet, with the environments that are nearest to `near`."""
        return self._runs.add_sheet(sheet, kind, [path], self.inventory.environments_for(near))

    @property
    def _runs(self) -> RunCollector:
        return RunCollector(self.contents, self.options, self.entry.reject)
