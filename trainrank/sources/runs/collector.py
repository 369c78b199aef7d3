"""Adds the runs of sheets and of records to what has been read, with their files and lines."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from trainrank.errors import BadFileError
from trainrank.parsing.fields import Environment
from trainrank.parsing.options import Options
from trainrank.parsing.sheet import Sheet, sheet_of_records
from trainrank.sources.runs.contents import EntryContents, RunTable
from trainrank.sources.runs.run_record import RunRecord
from trainrank.sources.runs.sheet_runs import ColumnUse, read_runs
from trainrank.sources.runs.workload_columns import stack_workloads
from trainrank.text import storable


@dataclass(frozen=True)
class RunCollector:
    """Validates runs into `contents`. `reject` is told the path, reason and line of each fault."""

    contents: EntryContents
    options: Options
    reject: Callable[[str, str, int | None], None]

    def add_records(self, records: list[RunRecord]) -> None:
        """Adds records of one format and environment as one sheet."""
        first = records[0]
        sheet = sheet_of_records((record.line, record.cells) for record in records)
        sheet.names_fields = first.names_fields
        self.add_sheet(sheet, first.format, [record.path for record in records], first.environments)

    def add_sheet(
        self, sheet: Sheet, kind: str, paths: list[str], environments: list[Environment]
    ) -> bool:
        """Returns whether the sheet could be read. `paths` has each row's file, or one for all."""
        distinct = list(dict.fromkeys(paths))
        others = f" and {len(distinct) - 1:,} more" if distinct[1:] else ""
        title = ", ".join(filter(None, [storable(paths[0]) + others, sheet.title]))
        part = RunTable(title, kind, ColumnUse())
        self.contents.parts.append(part)
        where = f"{sheet.title}: " if sheet.title else ""
        try:
            sheet, options, notes = stack_workloads(sheet, self.options)
            found = read_runs(sheet, options, environments, part.usage)
        except BadFileError as error:
            for path in distinct:
                self.reject(path, f"{where}{error}", error.line)
            return False
        self.contents.note(paths[0], [*notes, *part.usage.notes])
        for row, reason in found.problems:
            line = None if row is None else sheet.lines[row]
            self.reject(paths[(row or 0) % len(paths)], where + reason, line)
        files = pd.array([storable(path) for path in paths], dtype="string")
        rows = found.runs.index.to_numpy()
        lines = pd.array(sheet.lines, dtype="Int64").take(rows)
        runs = found.runs.assign(file=files.take(rows % len(files)), line=lines)
        self.contents.frames.append(runs)
        part.run_count = len(rows)
        return True
