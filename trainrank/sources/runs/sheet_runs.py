"""Turns a sheet into validated runs, and records which column became which field."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.compute as pc

from trainrank.errors import BadFileError
from trainrank.parsing.column_matching import match_columns, tidy
from trainrank.parsing.column_values import Column, parse_columns
from trainrank.parsing.derived_fields import complete
from trainrank.parsing.fields import AUXILIARY_FIELDS, SPEEDS, Environment
from trainrank.parsing.options import Options
from trainrank.parsing.privacy import scrub_sheet
from trainrank.parsing.sheet import EXACT, Sheet
from trainrank.schemas.catalog import HOST_LINK
from trainrank.schemas.connected import PULLED_RUNS
from trainrank.schemas.inhouse import OWN_MODEL, RATES_OF_EACH, SCHEDULED
from trainrank.sources.runs import advice, failures
from trainrank.sources.runs.advice import NEEDED, SPEED
from trainrank.validation import Problem, screen

_quoted = json.JSONEncoder(ensure_ascii=False).encode
_ADDED = (*OWN_MODEL, *HOST_LINK, *SCHEDULED)
# Their columns stay among the others too, since the ids of released runs are hashed from those.
_ALSO_OTHER = {"error_message", *_ADDED}


@dataclass
class ColumnUse:
    """What became of a sheet's columns. `fields` has each field, its source and its unit."""

    fields: list[tuple[str, str, str | None]] = field(default_factory=list)
    other: list[str] = field(default_factory=list)
    private: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class SheetRuns:
    """A sheet's runs and problems, by row number; a problem of the whole sheet has None."""

    runs: pd.DataFrame
    problems: list[tuple[int | None, str]]


def read_runs(
    sheet: Sheet, options: Options, environments: list[Environment], usage: ColumnUse
) -> SheetRuns:
    """Reads a sheet's runs. `usage` is filled on the way, to be shown even if this raises."""
    sheet, usage.private = scrub_sheet(sheet)
    # Before `tidy`, to which NaN is an empty cell.
    without_loss, is_unclear = failures.rows_without_finite_loss(sheet, options)
    sheet = tidy(sheet)
    usage.other = sheet.header
    columns = parse_columns(sheet, match_columns(sheet, options), options)
    doubts = {name: column.doubt for name, column in columns.items() if column.doubt}
    columns = {name: column for name, column in columns.items() if not column.doubt}
    used = {p for name, c in columns.items() if name not in _ALSO_OTHER for p in c.match.places}
    usage.fields = [(name, c.match.source, c.unit) for name, c in columns.items()]
    unused = _without(sheet, used)
    named = {sheet.header[p] for n in _ADDED if n in columns for p in columns[n].match.places}
    usage.other = [heading for heading in unused.header if heading not in named]

    rows = pd.DataFrame({n: c.values for n, c in columns.items()}, range(len(sheet.lines)))
    failures.mark_failures(rows, columns)
    remarks = failures.mark_diverged(rows, without_loss, is_unclear=is_unclear)
    usage.fields += [(name, source, None) for name, source in complete(rows, environments)]
    needed, speeds = _requirements(options)
    advice.refuse_if_lacking(rows, columns, doubts, unused, needed, speeds)
    usage.notes = advice.speeds_not_taken(rows, unused)
    rows["other"] = _other_columns(unused)
    if "mfu" in rows and (rows.mfu > 1).any():
        rows["excess_mfu"] = rows.mfu.where(rows.mfu > 1)
    problems = [
        Problem(row, name, reason, rejects_row=name in {*NEEDED, "status"})
        for name, column in columns.items()
        for row, reason in column.faults.items()
        if not (name == "final_loss" and row in remarks)
    ]
    auxiliary = [name for name in AUXILIARY_FIELDS if name not in speeds]
    rows = rows.drop(columns=auxiliary, errors="ignore")
    runs, problems = _validated(rows, problems, needed, speeds)
    _refuse_if_set_wrong(columns, problems)
    of_sheet = [(None, doubt) for doubt in doubts.values()]
    return SheetRuns(runs, [*of_sheet, *_one_per_row(problems), *remarks.items()])


def _requirements(options: Options) -> tuple[Sequence[str], Sequence[str]]:
    """The fields that a successful run needs all of, and the speeds that it needs one of."""
    if options.may_lack_hardware:
        return ["workload"], [*SPEEDS, *RATES_OF_EACH]
    return list(NEEDED), SPEEDS


def _without(sheet: Sheet, places: set[int]) -> Sheet:
    kept = [place for place in range(len(sheet.header)) if place not in places]
    return Sheet([sheet.header[p] for p in kept], [sheet.columns[p] for p in kept], sheet.lines)


def _refuse_if_set_wrong(columns: dict[str, Column], problems: list[Problem]) -> None:
    constants = {name for name in NEEDED if name in columns and not columns[name].match.places}
    if wrong := next((problem for problem in problems if problem.column in constants), None):
        raise BadFileError(f"--set {wrong.reason}")


def _other_columns(sheet: Sheet) -> "pd.Series[Any]":
    members = []
    for name, cells in zip(sheet.header, sheet.columns, strict=True):
        encoded = cells.combine_chunks().dictionary_encode()
        texts = (text.removeprefix(EXACT) for text in encoded.dictionary.to_pylist())
        pairs = [f"{_quoted(name)}:{_quoted(text)}," for text in texts]
        members.append(pyarrow.array(pairs, "large_string").take(encoded.indices).fill_null(""))
    if not members:
        return pd.Series(pd.NA, range(len(sheet.lines)), dtype="string")
    nothing, start, end = (pyarrow.scalar(text, "large_string") for text in ("", "{", "}"))
    joined = pc.utf8_rtrim(pc.binary_join_element_wise(*members, nothing), ",")
    objects = pd.Series(pc.binary_join_element_wise(start, joined, end, nothing), dtype="string")
    return objects.mask(objects == "{}")


def _validated(
    rows: pd.DataFrame, problems: list[Problem], needed: Sequence[str], speeds: Sequence[str]
) -> tuple[pd.DataFrame, list[Problem]]:
    rows = rows.drop(index=list({problem.row for problem in problems if problem.rejects_row}))
    # Only the columns that are there: a million rows of all of them would take a gigabyte.
    rows, more = screen(PULLED_RUNS.select_columns(list(rows.columns)), rows, keep_index=True)
    problems = [*problems, *more]
    lacking = {name: _lacks(rows, [name]) for name in needed} | {
        SPEED: _lacks(rows, [*speeds, "excess_mfu"])
    }
    for name, lacks in lacking.items():
        problems += [Problem(row, name, f"{name} is missing", True) for row in rows.index[lacks]]
    return rows[~np.logical_or.reduce(list(lacking.values()))], problems


def _lacks(rows: pd.DataFrame, names: list[str]) -> "np.ndarray[Any, Any]":
    is_known = rows[rows.columns.intersection(names)].notna().any(axis=1)
    return ((rows.status == "success") & ~is_known).to_numpy(dtype=bool)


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
