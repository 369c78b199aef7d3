"""Completes and validates the rows of parsed sheets, those of many small sheets in one frame.

pandas and pandera cost as much for one row as for thousands. Sheets can share that cost because
every step on the frame treats each row by itself. Whatever is said of a sheet as a whole, such as
its refusal, is worked out from its own rows.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow

from trainrank.arrays import Codes, Flags
from trainrank.errors import BadFileError
from trainrank.files import hash_json
from trainrank.parsing.derived_fields import complete
from trainrank.parsing.fields import AUXILIARY_FIELDS, SPEEDS
from trainrank.rows import grouped
from trainrank.schemas.columns import borrow, table
from trainrank.schemas.connected import PULLED_RUNS
from trainrank.schemas.inhouse import STATED_RUNS
from trainrank.sources.runs import advice, failures
from trainrank.sources.runs.advice import NEEDED, SPEED
from trainrank.sources.runs.batching import in_batches
from trainrank.sources.runs.sheet_runs import ParsedSheet
from trainrank.validation import Problem, screen, to_frame

_NONE_COUNTED = "accelerator_count is 0; expected 1 or more, unless the accelerator is CPU"


@dataclass(frozen=True)
class SheetRuns:
    """A sheet's runs, the row of each, and its problems by row; one of the whole sheet has None."""

    runs: pyarrow.Table
    rows: Codes
    problems: list[tuple[int | None, str]]


@dataclass
class PendingRuns:
    """A parsed sheet that waits for validation, and afterwards its runs or why it has none."""

    state: ParsedSheet | SheetRuns | Exception

    def result(self) -> SheetRuns:
        """The runs, which are validated now if they still wait. A refusal is raised."""
        validate_together([self])
        if isinstance(self.state, Exception):
            raise self.state
        assert isinstance(self.state, SheetRuns)
        return self.state


def validate_together(pending: Iterable[PendingRuns]) -> None:
    """Gives each sheet that still waits the outcome that it would have alone."""
    waiting = [(one, one.state) for one in pending if isinstance(one.state, ParsedSheet)]
    groups = grouped(waiting, lambda pair: (hash_json(pair[1].environments), pair[1].needs))
    for alike in groups.values():
        for batch in in_batches(alike, lambda pair: pair[1].row_count):
            outcomes = _outcomes([sheet for _, sheet in batch])
            for (one, _), outcome in zip(batch, outcomes, strict=True):
                one.state = outcome


def _outcomes(sheets: list[ParsedSheet]) -> list[SheetRuns | Exception]:
    try:
        return _Joined(sheets).outcomes()
    except Exception as error:
        if len(sheets) == 1:
            return [error]
    # A fault of the reader must cost only the sheet that brings it out.
    half = len(sheets) // 2
    return _outcomes(sheets[:half]) + _outcomes(sheets[half:])


class _Joined:
    """Sheets with the same environments and needs, and their rows in one frame, in their order."""

    def __init__(self, sheets: list[ParsedSheet]) -> None:
        self.sheets = sheets
        self.needs = sheets[0].needs
        self.auxiliary = [name for name in AUXILIARY_FIELDS if name not in self.needs.speeds]
        sizes = [sheet.row_count for sheet in sheets]
        self.starts: list[int] = np.cumsum([0, *sizes]).tolist()
        self.sheet_of_row = np.repeat(np.arange(len(sheets), dtype=np.int32), sizes)
        tables = [sheet.as_table() for sheet in sheets]
        self.rows = to_frame(pyarrow.concat_tables(tables, promote_options="default"))
        # The columns that each sheet's frame would have alone, in their order.
        self.names = [dict.fromkeys([*sheet.columns, "status", "failure"]) for sheet in sheets]
        # Its derived fields and their sources, each once, as ColumnUse lists them.
        self.sources: dict[int, dict[tuple[str, str, None], None]] = defaultdict(dict)
        self.refusals: dict[int, BadFileError] = {}
        self.remarks: dict[int, dict[int, str]] = defaultdict(dict)
        self.problems: dict[int, list[Problem]] = defaultdict(list)

    def outcomes(self) -> list[SheetRuns | Exception]:
        failures.mark_failures(self.rows)
        self._mark_diverged()
        self._complete()
        self._refuse_those_lacking()
        self._drop_unusable()
        self._validate()
        runs = pyarrow.Table.from_pandas(self.rows, preserve_index=False, nthreads=1)
        runs, kept = runs.replace_schema_metadata(), self.rows.index.to_numpy()
        return [self._outcome(number, runs, kept) for number in range(len(self.sheets))]

    def _place(self, row: Any) -> tuple[int, int]:
        """The number of a row's sheet, and the row's own number there."""
        number = int(self.sheet_of_row[row])
        return number, int(row) - self.starts[number]

    def _sheets_with(self, is_found: "pd.Series[bool]") -> set[int]:
        return set(np.unique(self.sheet_of_row[is_found.to_numpy(dtype=bool)]).tolist())

    def _mark_diverged(self) -> None:
        for is_unclear in (False, True):
            places = [
                self.starts[number] + row
                for number, sheet in enumerate(self.sheets)
                if sheet.is_nan_unclear == is_unclear
                for row in sheet.without_loss
            ]
            remarks = failures.mark_diverged(self.rows, places, is_unclear=is_unclear)
            for place, remark in remarks.items():
                number, row = self._place(place)
                self.remarks[number][row] = remark

    def _complete(self) -> None:
        rows = self.rows
        for filled in complete(rows, self.sheets[0].environments):
            for number in self._sheets_with(filled.rows):
                self.sources[number][filled.name, filled.source, None] = None
                self.names[number][filled.name] = None
        for names in self.names:
            names["other"] = None
        if "mfu" in rows and (is_excess := (rows.mfu > 1).fillna(False)).any():
            rows["excess_mfu"] = rows.mfu.where(is_excess)
            for number in self._sheets_with(is_excess):
                self.names[number]["excess_mfu"] = None

    def _refuse_those_lacking(self) -> None:
        with_success = self._sheets_with(self.rows.status == "success")
        for number, sheet in enumerate(self.sheets):
            known, succeeded = set(self.names[number]), number in with_success
            try:
                advice.refuse_if_lacking(
                    known,
                    sheet.columns,
                    sheet.doubts,
                    sheet.unused,
                    self.needs,
                    any_succeeded=succeeded,
                )
            except BadFileError as error:
                self.refusals[number] = error.with_traceback(None)
            else:
                sheet.usage.notes = advice.speeds_not_taken(known, sheet.unused)

    def _drop_unusable(self) -> None:
        """Drops refused sheets, and rows with a bad cell that no run can do without."""
        is_usable = ~np.isin(self.sheet_of_row, list(self.refusals))
        for number, sheet in enumerate(self.sheets):
            self.problems[number] = _faults(sheet, self.remarks[number])
            rejected: list[Any] = [p.row for p in self.problems[number] if p.rejects_row]
            is_usable[[self.starts[number] + row for row in rejected]] = False
        self.rows = self.rows.drop(columns=self.auxiliary, errors="ignore")[is_usable]

    def _validate(self) -> None:
        # Only the columns that are there: a million rows of all of them would take a gigabyte.
        schema = table(str(STATED_RUNS.name), "", borrow(PULLED_RUNS, *self.rows.columns))
        rows, problems = screen(schema, self.rows, keep_index=True)
        problems.sort(key=self._column_number)
        lacking = {name: _lacks(rows, [name]) for name in self.needs.fields}
        lacking[SPEED] = _lacks(rows, [*self.needs.speeds, "excess_mfu"])
        for name, lacks in lacking.items():
            problems += [
                Problem(row, name, f"{name} is missing", True) for row in rows.index[lacks]
            ]
        is_miscounted = _counts_none(rows)
        problems += [
            Problem(row, "accelerator_count", _NONE_COUNTED, True)
            for row in rows.index[is_miscounted]
        ]
        for problem in problems:
            number, row = self._place(problem.row)
            self.problems[number].append(replace(problem, row=row))
        self.rows = rows[~np.logical_or.reduce([*lacking.values(), is_miscounted])]

    def _column_number(self, problem: Problem) -> int:
        """Orders a row's problems as its own sheet has the columns, and not as the frame has."""
        return list(self.names[self._place(problem.row)[0]]).index(str(problem.column))

    def _outcome(self, number: int, runs: pyarrow.Table, kept: Codes) -> SheetRuns | Exception:
        sheet, problems = self.sheets[number], self.problems[number]
        sheet.usage.fields += self.sources[number]
        if refusal := self.refusals.get(number) or _refusal_of_constants(sheet, problems):
            return refusal
        first, end = kept.searchsorted(self.starts[number : number + 2])
        own = [name for name in self.names[number] if name not in self.auxiliary]
        of_sheet = [(None, doubt) for doubt in sheet.doubts.values()]
        return SheetRuns(
            runs.select(own).slice(first, end - first),
            kept[first:end] - self.starts[number],
            [*of_sheet, *_one_per_row(problems), *self.remarks[number].items()],
        )


def _faults(sheet: ParsedSheet, remarks: dict[int, str]) -> list[Problem]:
    return [
        Problem(row, name, reason, rejects_row=name in {*NEEDED, "status"})
        for name, column in sheet.columns.items()
        for row, reason in column.faults.items()
        if not (name == "final_loss" and row in remarks)
    ]


def _refusal_of_constants(sheet: ParsedSheet, problems: list[Problem]) -> BadFileError | None:
    columns = sheet.columns
    constants = {name for name in NEEDED if name in columns and not columns[name].match.places}
    wrong = next((problem for problem in problems if problem.column in constants), None)
    return BadFileError(f"--set {wrong.reason}") if wrong else None


def _lacks(rows: pd.DataFrame, names: list[str]) -> Flags:
    is_known = rows[rows.columns.intersection(names)].notna().any(axis=1)
    return ((rows.status == "success") & ~is_known).to_numpy(dtype=bool)


def _counts_none(rows: pd.DataFrame) -> Flags:
    """The rows that count no accelerator, and yet do not say that they ran on the CPU."""
    named = rows.reindex(columns=["accelerator", "accelerator_count"])
    is_cpu = named.accelerator.astype("string").str.upper().eq("CPU").fillna(False)
    return (named.accelerator_count.eq(0).fillna(False) & ~is_cpu).to_numpy(dtype=bool)


def _one_per_row(problems: list[Problem]) -> list[tuple[int | None, str]]:
    by_row: dict[Any, list[Problem]] = {}
    for problem in problems:
        by_row.setdefault(problem.row, []).append(problem)
    return [(int(row), _reason(by_row[row])) for row in sorted(by_row)]


def _reason(problems: list[Problem]) -> str:
    if not any(problem.rejects_row for problem in problems):
        return ". ".join(f"{problem.reason}; left unknown" for problem in problems)
    # A value that is there but bad is not also missing.
    bad = [problem for problem in problems if not problem.reason.endswith(" is missing")]
    explained = {SPEED if problem.column in SPEEDS else problem.column for problem in bad}
    missing = [problem for problem in problems if problem.column not in explained]
    return ". ".join(dict.fromkeys(problem.reason for problem in (*bad, *missing)))
