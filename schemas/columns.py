"""Column types, checks and helpers for declaring a table's pandera and Arrow schemas.

A check's `error` completes the sentence "expected ...", which is what users read in quarantine.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
import pyarrow
from pandera.pandas import Check, Column, DataFrameSchema


@dataclass(frozen=True)
class Kind:
    """A column type: its pandas dtype, its Arrow type and its name in error messages."""

    dtype: str
    arrow: pyarrow.DataType
    expected: str


TEXT = Kind("string", pyarrow.string(), "text")
NUMBER = Kind("Float64", pyarrow.float64(), "a number")
WHOLE = Kind("Int64", pyarrow.int64(), "a whole number")
FLAG = Kind("boolean", pyarrow.bool_(), "true or false")
MOMENT = Kind("datetime64[us]", pyarrow.timestamp("us"), "a date and time")
NAMES = Kind("object", pyarrow.list_(pyarrow.string()), "a list of names")
NUMBERS = Kind("object", pyarrow.list_(pyarrow.float64()), "a list of numbers")

POSITIVE = Check.gt(0, error="more than 0")
NOT_NEGATIVE = Check.ge(0, error="0 or more")
# Infinity passes `gt(0)`, so every column of numbers has this check too.
_FINITE = Check(lambda values: values.abs() < float("inf"), error="a finite number")


def between(low: float, high: float) -> Check:
    return Check.in_range(low, high, error=f"{low:,} to {high:,}")


SHARE = between(0, 1)


def one_of(*choices: str) -> Check:
    return Check.isin(choices, error=" or ".join(choices))


def column(
    kind: Kind, description: str, *checks: Check, unit: str | None = None, required: bool = False
) -> Column:
    return Column(
        kind.dtype,
        checks=[*checks, _FINITE] if kind == NUMBER else list(checks),
        nullable=not required,
        description=description,
        metadata={"kind": kind, "unit": unit},
    )


def table(
    name: str,
    description: str,
    columns: Mapping[str, Column],
    *,
    key: Sequence[str] = (),
    checks: Sequence[Check] = (),
) -> DataFrameSchema:
    return DataFrameSchema(
        dict(columns),
        checks=list(checks),
        name=name,
        description=description,
        unique=list(key) or None,
        report_duplicates="exclude_first",
    )


def borrow(schema: DataFrameSchema, *names: str) -> dict[str, Column]:
    """Columns of another table, so that one name is declared once and means one thing."""
    return {name: schema.columns[name] for name in names}


def optional(columns: Mapping[str, Column]) -> dict[str, Column]:
    return {
        name: Column(**{**declared.properties, "nullable": True})
        for name, declared in columns.items()
    }


def kind_of(declared: Column) -> Kind:
    kind: Kind = _metadata(declared)["kind"]
    return kind


def unit_of(declared: Column) -> str | None:
    unit: str | None = _metadata(declared)["unit"]
    return unit


def _metadata(declared: Column) -> dict[str, Any]:
    return declared.metadata or {}


def arrow_schema(schema: DataFrameSchema) -> pyarrow.Schema:
    """The table's Arrow schema, with descriptions and units in its metadata."""
    fields = [
        pyarrow.field(name, kind_of(declared).arrow, declared.nullable, _field_metadata(declared))
        for name, declared in schema.columns.items()
    ]
    return pyarrow.schema(fields, metadata={"description": schema.description})


def _field_metadata(declared: Column) -> dict[str, str]:
    entries = {"description": declared.description, "unit": unit_of(declared)}
    return {key: value for key, value in entries.items() if value}


def to_arrow(schema: DataFrameSchema, rows: pd.DataFrame) -> pyarrow.Table:
    """The frame as an Arrow table whose bytes depend on its values alone."""
    declared = arrow_schema(schema)
    if rows.empty:
        return declared.empty_table()
    columns = [_to_array(rows[field.name], field.type) for field in declared]
    # The cast changes no type, and refuses a null in a required column.
    return pyarrow.Table.from_arrays(columns, schema=declared).cast(declared).combine_chunks()


def _to_array(values: "pd.Series[Any]", kind: pyarrow.DataType) -> pyarrow.Array:
    array = pyarrow.array(values, kind)
    if not (array.null_count and kind in (NUMBER.arrow, WHOLE.arrow, FLAG.arrow)):
        return array
    # Behind a null lies whatever the memory held, and it would be written to the file.
    zeroed = array.fill_null(pyarrow.scalar(0).cast(kind)).to_numpy(zero_copy_only=False)
    return pyarrow.array(zeroed, kind, mask=values.isna().to_numpy())
