"""Reads one file of an entry that may be a table of runs or a telemetry log."""

from trainrank.errors import BadFileError
from trainrank.files import hash_file
from trainrank.host import Environment
from trainrank.parsing.entry import Entry
from trainrank.parsing.folder import Folder
from trainrank.parsing.headings import heading_test
from trainrank.parsing.options import Options
from trainrank.parsing.sheet import Contents
from trainrank.parsing.tables import read_tables
from trainrank.sources.runs import codecarbon, wandb
from trainrank.sources.runs.batching import BYTES_PER_ROW
from trainrank.sources.runs.collector import RunCollector, StartedSheet
from trainrank.sources.runs.contents import EntryContents, FileState
from trainrank.sources.runs.unrecognised import Shape, look_of, shape_of
from trainrank.sources.telemetry.summary import Telemetry, read_telemetry
from trainrank.text import storable


class TableFile:
    """A file that is parsed when this is made, and whose `sheets` then wait for `finish`.

    Its findings are kept apart from its entry's, since other files are parsed in the meantime.
    """

    def __init__(
        self, entry: Entry, path: str, options: Options, environments: list[Environment]
    ) -> None:
        self.path, self.sha256 = path, ""
        self.found = EntryContents(entry.name, "", needed={path: None})
        self.faults = Folder(entry.path.parent)
        self.sheets: list[StartedSheet] = []
        self._file, self._size = entry.locate(path), entry.files[path].st_size
        self._options, self._environments = options, environments
        self._runs = RunCollector(self.found, options, self.faults.reject)
        self._shape: Shape | None = None
        self._may_be_table, self._sheet_count, self._last_line = False, 0, 0
        with self.faults.guarding(path):
            self._open(entry)

    @property
    def weight(self) -> int:
        """The room that it takes, in rows."""
        return sum(len(sheet.lines) for sheet in self.sheets) + self._size // BYTES_PER_ROW

    def finish(self) -> None:
        with self.faults.guarding(self.path):
            if self.sheets:
                self._finish_sheets(self.found.sources[storable(self.path)])
            may_be_other = not (self.found.run_count or self._options.run_columns)
            if self._may_be_table and may_be_other and (look := look_of(self._file, self._shape)):
                # What is wrong with it as a table of runs would only mislead.
                del self.faults.rejections[:], self.found.parts[:], self.found.notes[:]
                raise BadFileError(look)

    def _open(self, entry: Entry) -> None:
        if log := entry.scan(read_telemetry, self.path, storable(self.path), self._options):
            self._add_telemetry(log)
            return
        is_heading = heading_test(self._options.columns.values())
        with self.faults.rejecting(self.path):
            tables = read_tables(self._file, is_heading)
            self._shape = shape_of(tables, is_heading)
            self._start_sheets(tables)
        self._may_be_table = True

    def _add_telemetry(self, log: Telemetry) -> None:
        name = storable(self.path)
        self.sha256, self.found.logs[name] = log.sha256, log
        self.found.sources[name] = FileState(log.layout.format, self._size, sha256=log.sha256)
        self.found.note(self.path, log.notes)
        for line, reason in log.problems:
            self.faults.reject(self.path, reason, line)

    def _start_sheets(self, tables: Contents) -> None:
        path, self.sha256 = self.path, hash_file(self._file)
        self.found.note(path, tables.notes)
        for line, reason in tables.rejected:
            self.faults.reject(path, reason, line)
        if not tables.sheets:
            raise BadFileError("has no table with rows in it")
        # A part counts as lost until every sheet has been read.
        source = FileState(tables.format, self._size, tables.ends_cleanly, self.sha256, True)
        self.found.sources[storable(path)] = source
        self._last_line = max(line or 0 for sheet in tables.sheets for line in sheet.lines)
        self._sheet_count = len(tables.sheets)
        while tables.sheets:
            sheet, kind = wandb.expand_export(tables.sheets.pop(0)), tables.format
            if codecarbon.is_emissions(sheet):
                sheet, notes = codecarbon.read_emissions(sheet, self._options)
                kind = codecarbon.FORMAT
                self.found.note(path, notes)
            self.sheets.append(self._runs.start_sheet(sheet, kind, [path], self._environments))

    def _finish_sheets(self, source: FileState) -> None:
        read_count = sum(map(self._runs.finish, self.sheets))
        source.has_lost_part = read_count < self._sheet_count
        if not source.ends_cleanly:
            lines = (rejection.line or 0 for rejection in self.faults.rejections)
            source.has_lost_part |= max(lines, default=0) >= self._last_line
            # A line of JSON shows by itself whether it is whole.
            source.open_line = None if "JSON" in source.format else self._last_line
