"""Checks rows against their pandera schema: bad input is set aside, and bad output raises."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from math import isfinite
from typing import Any

import pandas as pd
import pyarrow
from pandera.errors import SchemaErrors
from pandera.pandas import Column, DataFrameSchema

from trainrank.rows import Row, Values, field_names
from trainrank.schemas.columns import (
    FLAG,
    MOMENT,
    NAMES,
    NUMBER,
    NUMBERS,
    TEXT,
    WHOLE,
    Kind,
    arrow_schema,
    kind_of,
    to_arrow,
)
from trainrank.text import storable

_LONGEST_QUOTE = 60
LARGEST_EXACT_WHOLE = 2**53
_DTYPES = {
    kind.arrow: pd.api.types.pandas_dtype(kind.dtype) for kind in (TEXT, NUMBER, WHOLE, FLAG)
}
_DTYPES[pyarrow.large_string()] = _DTYPES[TEXT.arrow]


@dataclass(frozen=True)
class Problem:
    """Why a row, or one optional value of it, cannot be used."""

    row: Hashable
    column: str | None
    reason: str
    rejects_row: bool


def screen(
    schema: DataFrameSchema, raw: pd.DataFrame, *, keep_index: bool = False
) -> tuple[pd.DataFrame, list[Problem]]:
    """The usable rows of `raw`, typed, and what is wrong with the rest.

    A bad value in an optional column becomes null and the row stays.
    """
    rows, problems = _coerce(schema, raw.reindex(columns=list(schema.columns)))
    # Nulling a value can break a rule between columns, so look again until all is well.
    found = problems.copy()
    while True:
        rows = _without(rows, found)
        found = list(_failures(schema, rows))
        if not found:
            return rows if keep_index else rows.reset_index(drop=True), problems
        problems += found


def as_table(schema: DataFrameSchema, computed: pd.DataFrame | Sequence[Values]) -> pd.DataFrame:
    """Computed rows with the schema's columns, types and order. A row may omit what is unknown."""
    dtypes = {name: kind_of(declared).dtype for name, declared in schema.columns.items()}
    if not isinstance(computed, pd.DataFrame):
        computed = pd.DataFrame(computed, columns=list(dtypes))
    rows = computed[list(dtypes)]
    # `astype` takes the frame apart and joins it again, which is most of the time for a small one.
    if others := {n: dtypes[n] for n, dtype in rows.dtypes.items() if dtype != dtypes[str(n)]}:
        rows = rows.astype(others)
    order = sort_columns(schema)
    return rows.reset_index(drop=True) if rows.empty else rows.sort_values(order, ignore_index=True)


def sort_columns(schema: DataFrameSchema) -> list[str]:
    """The columns that order a published table: its key, or else all that are not lists."""
    plain = (name for name, own in schema.columns.items() if kind_of(own).dtype != "object")
    return list(schema.unique or plain)


def conform(schema: DataFrameSchema, computed: pd.DataFrame | Sequence[Values]) -> pd.DataFrame:
    """Computed rows as a table of the schema, validated: any fault raises."""
    rows = as_table(schema, computed)
    _validate(schema, rows)
    return rows


def conform_to_arrow(
    schema: DataFrameSchema, computed: pd.DataFrame | Sequence[Values]
) -> pyarrow.Table:
    """As `conform`, in Arrow. Many tables are empty, and need no frame."""
    if len(computed) == 0:
        return arrow_schema(schema).empty_table()
    return to_arrow(schema, conform(schema, computed))


def conform_slices(
    schema: DataFrameSchema, batches: Iterable[pyarrow.RecordBatch]
) -> Iterator[pyarrow.Table]:
    """Sorted rows, validated a batch at a time so that no table need fit in memory twice."""
    # Each batch is judged with the row before it, or a key could repeat across their border.
    last: list[pyarrow.RecordBatch] = []
    for batch in filter(len, batches):
        rows = conform_to_arrow(schema, to_frame(pyarrow.Table.from_batches([*last, batch])))
        yield rows[len(last) :]
        last = [batch[-1:]]
    if not last:
        yield conform_to_arrow(schema, [])


def to_frame(rows: pyarrow.Table) -> pd.DataFrame:
    """An Arrow table as a frame, with the types that the schemas declare."""
    frame: pd.DataFrame = rows.to_pandas(types_mapper=_DTYPES.get, use_threads=False)
    for field in rows.schema:
        if pyarrow.types.is_list(field.type):
            frame[field.name] = pd.Series(rows[field.name].to_pylist(), frame.index, object)
    return frame


def records(frame: pd.DataFrame) -> list[Values]:
    """The frame's rows as plain values, with None for unknown."""
    names, plain = list(frame.columns), frame.to_numpy(object, copy=True)
    plain[frame.isna().to_numpy(bool)] = None
    return [dict(zip(names, row, strict=True)) for row in plain.tolist()]


def typed_rows(kind: type[Row], frame: pd.DataFrame) -> list[Row]:
    """The frame's rows as a dataclass, whose fields say which columns are wanted."""
    return [kind(**row) for row in records(frame[frame.columns.intersection(field_names(kind))])]


def _coerce(schema: DataFrameSchema, raw: pd.DataFrame) -> tuple[pd.DataFrame, list[Problem]]:
    # pandera's own coercion hides a column's other failures behind its first bad cell.
    columns, problems = {}, []
    for name, declared in schema.columns.items():
        kind, values = kind_of(declared), raw[name]
        if values.dtype == kind.dtype != "object":
            columns[name] = values
            continue
        typed = _convert(values, kind)
        for row, value in values[typed.isna() & values.notna()].items():
            problems.append(_bad_value(schema, row, name, value, kind.expected))
        columns[name] = typed
    return pd.DataFrame(columns), problems


def _convert(values: "pd.Series[Any]", kind: Kind) -> "pd.Series[Any]":
    convert = _CONVERTERS[kind]
    cells = [
        None if is_null else convert(value)
        for value, is_null in zip(values.tolist(), values.isna().tolist(), strict=True)
    ]
    return pd.Series(cells, index=values.index, dtype=kind.dtype)


def _as_text(value: object) -> str | None:
    return storable(value) if isinstance(value, str) else None


def _as_number(value: object) -> float | None:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return number if isfinite(number) else None


def _as_whole(value: object) -> int | None:
    number = _as_number(value)
    if number is None or not number.is_integer() or abs(number) > LARGEST_EXACT_WHOLE:
        return None
    return int(number)


def _as_flag(value: object) -> bool | None:
    return value if isinstance(value, bool) else None


def _as_moment(value: object) -> datetime | None:
    return value if isinstance(value, datetime) else None


def _as_names(value: object) -> list[str] | None:
    names: list[Any] = value if isinstance(value, list) else [value]
    return names if all(isinstance(name, str) for name in names) else None


def _as_numbers(value: object) -> list[float] | None:
    return value if isinstance(value, list) else None


_CONVERTERS: dict[Kind, Callable[[object], object]] = {
    TEXT: _as_text,
    NUMBER: _as_number,
    WHOLE: _as_whole,
    FLAG: _as_flag,
    NAMES: _as_names,
    NUMBERS: _as_numbers,
    MOMENT: _as_moment,
}


def _validate(schema: DataFrameSchema, typed: pd.DataFrame) -> None:
    """pandera takes a millisecond or two for a column, so it gets only those that can fail."""
    if typed.empty:
        return
    columns = {n: c for n, c in schema.columns.items() if _can_fail(c, typed[n].array.isna())}
    DataFrameSchema(
        columns,
        checks=schema.checks,
        name=schema.name,
        unique=schema.unique,
        report_duplicates=schema.report_duplicates,
    ).validate(typed, lazy=True, inplace=True)


def _can_fail(declared: Column, is_null: Any) -> bool:
    has_values_to_check = bool(declared.checks) and not is_null.all()
    return has_values_to_check or (not declared.nullable and bool(is_null.any()))


def _failures(schema: DataFrameSchema, rows: pd.DataFrame) -> Iterator[Problem]:
    try:
        _validate(schema, rows)
    except SchemaErrors as errors:
        cases = errors.failure_cases.to_dict("records")
        # A rule on whole rows is reported once per column.
        yield from dict.fromkeys(_problem(schema, case) for case in cases)


def _problem(schema: DataFrameSchema, case: dict[Hashable, Any]) -> Problem:
    row, name, check = case["index"], case["column"], case["check"]
    if pd.isna(row):
        raise RuntimeError(f"{schema.name}: {check} failed on {name}: {case['failure_case']}")
    if check == "multiple_fields_uniqueness":
        return Problem(row, None, f"repeats an earlier {', '.join(schema.unique or ())}", True)
    if case["schema_context"] == "DataFrameSchema":
        return Problem(row, None, check, True)
    if check == "not_nullable":
        return Problem(row, name, f"{name} is missing", True)
    # pandera lists all bad values in one column, where another row's float would make 0 into 0.0.
    is_whole = kind_of(schema.columns[name]) == WHOLE
    value = int(case["failure_case"]) if is_whole else case["failure_case"]
    return _bad_value(schema, row, name, value, check)


def _bad_value(
    schema: DataFrameSchema, row: Hashable, name: str, value: object, expected: str
) -> Problem:
    shown = str(value)[:_LONGEST_QUOTE]
    shown = f'"{shown}"' if isinstance(value, str) else shown
    reason = f"{name} is {shown}; expected {expected}"
    return Problem(row, name, reason, rejects_row=not schema.columns[name].nullable)


def _without(rows: pd.DataFrame, problems: list[Problem]) -> pd.DataFrame:
    nulled = defaultdict(list)
    for problem in problems:
        if not problem.rejects_row:
            nulled[problem.column].append(problem.row)
    for name, places in nulled.items():
        rows.loc[rows.index.isin(places), name] = None
    return rows.drop(index=list({problem.row for problem in problems if problem.rejects_row}))
