"""Reads inbox entries into validated runs and telemetry, and records how they were read."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from trainrank.errors import UserError
from trainrank.files import hash_json
from trainrank.parsing.entry import Entry
from trainrank.parsing.fields import SPEEDS, field_named
from trainrank.parsing.folder import Rejection
from trainrank.parsing.options import Options, stored_options
from trainrank.parsing.sheet import Sheet
from trainrank.sources.hosts.rows import host_row
from trainrank.sources.load_tests.rows import read_load_tests
from trainrank.sources.logs.cells import NAMES_NO_MODEL
from trainrank.sources.runs.batching import BYTES_PER_ROW, in_batches, is_full
from trainrank.sources.runs.collector import RunCollector, StartedSheet
from trainrank.sources.runs.contents import EntryContents, FileState
from trainrank.sources.runs.inventory import Inventory, take_inventory
from trainrank.sources.runs.pending_runs import validate_together
from trainrank.sources.runs.producers import Produced, read_produced
from trainrank.sources.runs.run_record import RunRecord
from trainrank.sources.runs.table_file import TableFile
from trainrank.text import counted, storable

_OF_A_RUN = {"workload", *SPEEDS}


def read_entry(entry: Entry, options: Options | None = None) -> EntryContents:
    """Reads an entry, by default with its stored options. Nothing in a file makes this raise."""
    [[contents]] = finish_in_batches([StartedEntry(entry, options)])
    return contents


def finish_in_batches(entries: Iterable["StartedEntry"]) -> Iterator[list[EntryContents]]:
    """What each entry holds, exactly as it does alone. Small ones are validated together."""
    for batch in in_batches(entries, lambda entry: entry.weight):
        validate_together(sheet.pending for entry in batch for sheet in entry.sheets)
        yield [entry.finish() for entry in batch]


class StartedEntry:
    """An entry whose files are parsed when this is made, and whose `sheets` wait for `finish`."""

    def __init__(self, entry: Entry, options: Options | None = None) -> None:
        self._entry = entry
        self.contents = EntryContents(entry.name, entry.stamp())
        self._inventory: Inventory | None = None
        self._hashes: dict[str, str] = {}
        self._files: list[TableFile] = []
        self._produced: list[Produced] = []
        self._records: list[StartedSheet] = []
        try:
            self._options = options or stored_options(entry)
        except UserError as error:
            entry.reject(entry.name, str(error).replace(f"{entry.path.parent}/", "").rstrip("."))
        else:
            self._inventory = take_inventory(entry)
            self._start_tables(self._inventory)
            self._start_records(self._inventory)

    @property
    def sheets(self) -> list[StartedSheet]:
        return [*(sheet for file in self._files for sheet in file.sheets), *self._records]

    @property
    def weight(self) -> int:
        """The room that it takes, in rows."""
        rows = self.contents.row_count + sum(len(sheet.lines) for sheet in self.sheets)
        return rows + sum(stat.st_size for stat in self._entry.files.values()) // BYTES_PER_ROW

    def finish(self) -> EntryContents:
        entry, contents, inventory = self._entry, self.contents, self._inventory
        if inventory:
            self._finish_tables()
            self._finish_records()
            self._add_load_tests(inventory)
            self._finish_the_rest(inventory)
            settings = [self._options.values, self._options.columns]
            contents.revision = hash_json([self._hashes, entry.content_hash(), settings])
        contents.rejections = [
            Rejection(storable(r.path), r.line, storable(r.reason)) for r in entry.rejections
        ]
        return contents

    def _start_tables(self, inventory: Inventory) -> None:
        weight = 0
        for path in (*inventory.tables, *inventory.recorded_telemetry):
            labels = inventory.recorded_telemetry.get(path)
            options = Options(labels) if labels else self._options
            file = TableFile(self._entry, path, options, inventory.environments_for(path))
            self._files.append(file)
            weight += file.weight
            # So that a large folder never has more than a batch of parsed files.
            if is_full(len(self._files), weight):
                self._finish_tables()
                weight = 0

    def _finish_tables(self) -> None:
        validate_together(sheet.pending for file in self._files for sheet in file.sheets)
        for file in self._files:
            file.finish()
            self.contents.include(file.found)
            self._entry.rejections += file.faults.rejections
            self._hashes |= {file.path: file.sha256} if file.sha256 else {}
        self._files = []

    def _start_records(self, inventory: Inventory) -> None:
        """Reads logs and run folders; those of one shape share a sheet."""
        self._produced = list(read_produced(self._entry, inventory, self._options.columns.values()))
        alike: dict[str, list[RunRecord]] = defaultdict(list)
        for record in (record for found in self._produced for record in found.records):
            shape = [] if record.names_fields else sorted(record.cells)
            alike[hash_json([record.format, shape, record.environments])].append(record)
        for records in alike.values():
            with self._entry.guarding(records[0].path):
                self._records.append(self._runs.start_records(records))

    def _finish_records(self) -> None:
        for found in self._produced:
            self.contents.needed |= found.needed
            self.contents.sources[storable(found.path)] = found.state
            is_named = "workload" in self._options.values
            notes = [one for one in found.notes if not (is_named and one.endswith(NAMES_NO_MODEL))]
            self.contents.note(found.path, notes)
        for sheet in self._records:
            with self._entry.guarding(sheet.paths[0]):
                self._runs.finish(sheet)
        refused = {rejection.path for rejection in self._entry.rejections}
        read = {path for sheet in self._records if sheet.part.run_count for path in sheet.paths}
        records = (record for found in self._produced for record in found.records)
        self.contents.hosts += [row for r in records if r.path in read for row in r.hosts]
        for found in (found for found in self._produced if found.path in refused):
            self.contents.note(found.path, found.figures)

    def _add_load_tests(self, inventory: Inventory) -> None:
        found = read_load_tests(self._entry, inventory.load_tests, self._options)
        self.contents.load_tests = found.rows
        self.contents.needed |= dict.fromkeys(inventory.load_tests)
        self.contents.note(self._entry.path.name, found.notes)

    def _finish_the_rest(self, inventory: Inventory) -> None:
        self.contents.needed |= dict.fromkeys(inventory.environment_files)
        if is_bare := not (inventory.tables or inventory.produced or inventory.load_tests):
            self._without_runs(inventory)
        # Runs that are refused are to be added again, and their hosts with them.
        if self.contents.row_count or (is_bare and not self._states_a_run):
            self._add_hosts(inventory, [self._entry.path.name] * is_bare)
        if inventory.unread:
            count, example = counted(len(inventory.unread), "file"), storable(inventory.unread[0])
            self.contents.notes.append(f"Not opened: {count} of other kinds, such as {example}.")

    def _without_runs(self, inventory: Inventory) -> None:
        """Reads an entry with no table or log: an environment is a run if --set gives the rest."""
        entry, kinds = self._entry, inventory.environment_files
        name = entry.path.name
        if not kinds:
            if not entry.rejections:
                entry.reject(name, "has no table, log or run folder in it")
            return
        if self._states_a_run:
            first = next(iter(kinds))
            self.contents.sources[entry.name] = FileState(kinds[first])
            sheet, environments = Sheet([], [], [None]), inventory.environments_for(first)
            self._runs.finish(self._runs.start_sheet(sheet, kinds[first], [name], environments))

    def _add_hosts(self, inventory: Inventory, own_runs: list[str]) -> None:
        described = list(inventory.hosts())
        name = self._options.values.get("host") if len(described) == 1 else None
        self.contents.hosts += [
            host_row(replace(host, name=name or host.name), [*files, *own_runs])
            for host, files in described
        ]

    @property
    def _states_a_run(self) -> bool:
        """Whether --set gives a run of the machine that an entry describes."""
        return any(field_named(name)[0].name in _OF_A_RUN for name in self._options.constants)

    @property
    def _runs(self) -> RunCollector:
        return RunCollector(self.contents, self._options, self._entry.reject)
