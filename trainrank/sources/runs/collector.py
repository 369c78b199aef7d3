"""Adds the runs of sheets and of records to what has been read, with their files and lines."""

from collections.abc import Callable
from dataclasses import dataclass

import pyarrow

from trainrank.errors import BadFileError
from trainrank.host import Environment
from trainrank.parsing.options import Options
from trainrank.parsing.sheet import Sheet, sheet_of_records
from trainrank.sources.runs.contents import EntryContents, RunTable
from trainrank.sources.runs.pending_runs import PendingRuns
from trainrank.sources.runs.run_record import RunRecord
from trainrank.sources.runs.sheet_runs import ColumnUse, parse_sheet
from trainrank.sources.runs.workload_columns import stack_workloads
from trainrank.text import storable


@dataclass(frozen=True)
class StartedSheet:
    """A sheet that is parsed and not yet added. `paths` has each row's file, or one for all."""

    pending: PendingRuns
    part: RunTable
    title: str
    paths: list[str]
    lines: list[int | None]
    notes: list[str]


@dataclass(frozen=True)
class RunCollector:
    """Validates runs into `contents`. `reject` is told the path, reason and line of each fault.

    A sheet is started and then finished. In between, `validate_together` may take many at once.
    """

    contents: EntryContents
    options: Options
    reject: Callable[[str, str, int | None], None]

    def start_records(self, records: list[RunRecord]) -> StartedSheet:
        """Starts records of one format and environment as one sheet."""
        first = records[0]
        sheet = sheet_of_records((record.line, record.cells) for record in records)
        sheet.names_fields = first.names_fields
        return self.start_sheet(sheet, first.format, [r.path for r in records], first.environments)

    def start_sheet(
        self, sheet: Sheet, kind: str, paths: list[str], environments: list[Environment]
    ) -> StartedSheet:
        others = f" and {more:,} more" if (more := len(set(paths)) - 1) else ""
        title = ", ".join(filter(None, [storable(paths[0]) + others, sheet.title]))
        part = RunTable(title, kind, ColumnUse())
        notes: list[str] = []
        try:
            sheet, options, notes = stack_workloads(sheet, self.options)
            pending = PendingRuns(parse_sheet(sheet, options, environments, part.usage))
        except BadFileError as error:
            pending = PendingRuns(error.with_traceback(None))
        return StartedSheet(pending, part, sheet.title, paths, sheet.lines, notes)

    def finish(self, sheet: StartedSheet) -> bool:
        """Adds a sheet's runs and faults. Returns whether the sheet could be read."""
        paths, where = sheet.paths, f"{sheet.title}: " if sheet.title else ""
        self.contents.parts.append(sheet.part)
        try:
            found = sheet.pending.result()
        except BadFileError as error:
            for path in dict.fromkeys(paths):
                self.reject(path, f"{where}{error}", error.line)
            return False
        self.contents.note(paths[0], [*sheet.notes, *sheet.part.usage.notes])
        for row, reason in found.problems:
            line = None if row is None else sheet.lines[row]
            self.reject(paths[(row or 0) % len(paths)], where + reason, line)
        files = pyarrow.array(map(storable, paths), "large_string").take(found.rows % len(paths))
        lines = pyarrow.array(sheet.lines, "int64").take(found.rows)
        runs = found.runs.append_column("file", files).append_column("line", lines)
        self.contents.runs.append(runs)
        sheet.part.run_count = len(runs)
        return True
