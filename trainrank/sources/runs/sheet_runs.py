"""Turns a sheet into validated runs, and records which column became which field."""

import json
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
from trainrank.parsing.fields import AUXILIARY_FIELDS, PRICE_COLUMNS, SPEEDS, Environment
from trainrank.parsing.headings import recognise
from trainrank.parsing.options import Options
from trainrank.parsing.privacy import scrub_sheet
from trainrank.parsing.sheet import EXACT, Sheet
from trainrank.parsing.words import failure_in
from trainrank.schemas.inhouse import STATED_RUNS
from trainrank.validation import Problem, screen

_NEEDED = {"workload": "NAME", "accelerator": "H100", "accelerator_count": "8"}
_SPEED = "a measure of speed"
_NO_SPEED = (
    f"{_SPEED} is missing: add --map seconds=COLUMN, or likewise minutes, hours, step_seconds,"
    " samples_per_second or tokens_per_second"
)
_NO_BATCH = "the time of a step needs its batch: add --set global_batch_size=N or --map it"
_MOST_NAMED = 20
_quoted = json.JSONEncoder(ensure_ascii=False).encode


@dataclass
class ColumnUse:
    """What became of a sheet's columns. `fields` has each field, its source and its unit."""

    fields: list[tuple[str, str, str | None]] = field(default_factory=list)
    other: list[str] = field(default_factory=list)
    private: list[str] = field(default_factory=list)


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
    sheet = tidy(sheet)
    usage.other = sheet.header
    columns = parse_columns(sheet, match_columns(sheet, options), options)
    doubts = {name: column.doubt for name, column in columns.items() if column.doubt}
    columns = {name: column for name, column in columns.items() if not column.doubt}
    used = {p for name, c in columns.items() if name != "error_message" for p in c.match.places}
    usage.fields = [(name, c.match.source, c.unit) for name, c in columns.items()]
    usage.other = [name for place, name in enumerate(sheet.header) if place not in used]

    rows = pd.DataFrame({n: c.values for n, c in columns.items()}, range(len(sheet.lines)))
    _mark_failures(rows, columns)
    usage.fields += [(name, source, None) for name, source in complete(rows, environments)]
    _refuse_if_lacking(rows, columns, doubts, usage.other)
    rows["other"] = _other_columns(sheet, used)
    problems = [
        Problem(row, name, reason, rejects_row=name in {*_NEEDED, "status"})
        for name, column in columns.items()
        for row, reason in column.faults.items()
    ]
    runs, problems = _validated(
        rows.drop(columns=list(AUXILIARY_FIELDS), errors="ignore"), problems
    )
    _refuse_if_set_wrong(columns, problems)
    return SheetRuns(runs, [*((None, doubt) for doubt in doubts.values()), *_one_per_row(problems)])


def _mark_failures(rows: pd.DataFrame, columns: dict[str, Column]) -> None:
    failure = pd.Series(pd.NA, rows.index, dtype="string")
    # The status comes last: OOM in a number column says more than its "failed".
    for name in sorted(columns, key=lambda name: name == "status"):
        if found := columns[name].failures:
            failure = failure.fillna(pd.Series(found, dtype="string"))
    if "error_message" in rows:
        failure = failure.fillna(rows.error_message.map(failure_in, na_action="ignore"))
    if "exit_code" in rows:
        is_error = ~rows.exit_code.str.fullmatch(r"[0.:]+").fillna(True)
        failure = failure.fillna("exit code " + rows.exit_code.where(is_error))
    if "succeeded" in rows:
        failure = failure.mask(failure.isna() & ~rows.succeeded.fillna(True), "failed")
    status = rows.get("status", pd.Series(pd.NA, rows.index, dtype="string"))
    rows["status"] = status.fillna("success").mask(failure.notna(), "failed")
    rows["failure"] = failure.mask(failure == "failed")
    for name in rows.columns.intersection(list(SPEEDS)):
        rows[name] = rows[name].mask((rows.status != "success") & (rows[name] == 0))


def _refuse_if_lacking(
    rows: pd.DataFrame, columns: dict[str, Column], doubts: dict[str, str], other: list[str]
) -> None:
    """Refuses a sheet that lacks a needed field, in one message that names the options for it."""
    known = {*columns, *(name for name in rows if rows[name].notna().any())}
    any_succeeded = (rows.status == "success").any()
    advice = [
        doubts.get(name, f"{name} is missing: add --set {name}={example} or --map {name}=COLUMN")
        for name, example in _NEEDED.items()
        if name not in known and (any_succeeded or name == "workload")
    ]
    if any_succeeded and known.isdisjoint(SPEEDS):
        advice += [doubts[name] for name in (*SPEEDS, "step_minutes") if name in doubts] or [
            _NO_BATCH if "step_minutes" in columns else _NO_SPEED
        ]
    if advice and any((h := recognise(name)) and h.field.name in PRICE_COLUMNS for name in other):
        advice.append("If these are prices, they belong in the home's prices/ folder")
    if advice:
        unused = ", ".join(other[:_MOST_NAMED]) + (", …" if len(other) > _MOST_NAMED else "")
        raise BadFileError(". ".join([*advice, *([f"Other columns: {unused}"] if other else [])]))


def _refuse_if_set_wrong(columns: dict[str, Column], problems: list[Problem]) -> None:
    constants = {name for name in _NEEDED if name in columns and not columns[name].match.places}
    if wrong := next((problem for problem in problems if problem.column in constants), None):
        raise BadFileError(f"--set {wrong.reason}")


def _other_columns(sheet: Sheet, used: set[int]) -> "pd.Series[Any]":
    members = []
    for place, (name, cells) in enumerate(zip(sheet.header, sheet.columns, strict=True)):
        if place not in used:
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


def _validated(rows: pd.DataFrame, problems: list[Problem]) -> tuple[pd.DataFrame, list[Problem]]:
    rows = rows.drop(index=list({problem.row for problem in problems if problem.rejects_row}))
    # Only the columns that are there: a million rows of all of them would take a gigabyte.
    rows, more = screen(STATED_RUNS.select_columns(list(rows.columns)), rows, keep_index=True)
    problems = [*problems, *more]
    lacking = {name: _lacks(rows, [name]) for name in _NEEDED} | {_SPEED: _lacks(rows, SPEEDS)}
    for name, lacks in lacking.items():
        problems += [Problem(row, name, f"{name} is missing", True) for row in rows.index[lacks]]
    return rows[~np.logical_or.reduce(list(lacking.values()))], problems


def _lacks(rows: pd.DataFrame, names: "list[str] | tuple[str, ...]") -> "np.ndarray[Any, Any]":
    is_known = rows[rows.columns.intersection(list(names))].notna().any(axis=1)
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
    explained = {_SPEED if problem.column in SPEEDS else problem.column for problem in bad}
    missing = [problem for problem in problems if problem.column not in explained]
    return ". ".join(dict.fromkeys(problem.reason for problem in (*bad, *missing)))
