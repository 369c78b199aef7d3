"""Sheet, the table of text cells that every file format is read into, and its size limits."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, NamedTuple, TypeAlias, TypeVar

import pyarrow

from trainrank.errors import BadFileError

MAX_FILE_BYTES = 512 * 2**20
MAX_ROWS = 2_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 60_000_000
MAX_NESTING = 20
# Prefix of a cell that the file stores as a number, whose dot is therefore a decimal mark.
EXACT = "\x02"
BATCH_ROWS = 20_000

T = TypeVar("T")
Cells: TypeAlias = pyarrow.ChunkedArray
Record = dict[str, str | None]


class Meaning(NamedTuple):
    """The field that a column holds, or None for none, and the unit of its numbers."""

    field: str | None
    unit: str | None = None


@dataclass
class Sheet:
    header: list[str]
    columns: list[Cells]
    lines: list[int | None]
    # Which of the file's tables this is, where it has several.
    title: str = ""
    # Written with decimal dots as a rule, so that 1.234 needs no further evidence.
    has_decimal_dots: bool = False
    # Made by a reader of ours, whose headings are the fields' own names.
    names_fields: bool = False
    # What the file's known producer means by a heading, in place of what the heading suggests.
    meanings: Mapping[str, Meaning] = field(default_factory=dict)


@dataclass
class Contents:
    """What one file holds. `rejected` has a line and a reason for each row that fits no sheet."""

    format: str
    sheets: list[Sheet] = field(default_factory=list)
    rejected: list[tuple[int | None, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # False for lines of text of which the last has no line break.
    ends_cleanly: bool = True


def take_rows(sheet: Sheet, rows: list[int]) -> Sheet:
    places = pyarrow.array(rows, "int64")
    columns = [cells.take(places) for cells in sheet.columns]
    return replace(sheet, columns=columns, lines=[sheet.lines[row] for row in rows])


def with_columns(sheet: Sheet, **added: Iterable[object]) -> Sheet:
    columns = [pyarrow.chunked_array([as_cells(list(map(cell_of, c)))]) for c in added.values()]
    return replace(sheet, header=[*sheet.header, *added], columns=[*sheet.columns, *columns])


def map_cells(change: Callable[[Cells], Cells], columns: list[Cells]) -> list[Cells]:
    """Each column after a change that treats every cell by itself.

    A call to Arrow costs more than its work on a short column, so short ones go through as one.
    """
    if not columns or (size := len(columns[0])) * len(columns) > BATCH_ROWS:
        return list(map(change, columns))
    stacked = pyarrow.chunked_array([chunk for c in columns for chunk in c.chunks], "string")
    changed = change(pyarrow.chunked_array([stacked.combine_chunks()]))
    return [changed.slice(place * size, size) for place in range(len(columns))]


def check_size(rows: int, columns: int) -> None:
    for count, limit, noun in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise BadFileError(f"has more than the limit of {limit:,} {noun}; split it")


def batches(items: Iterable[T]) -> Iterator[list[T]]:
    """Splits items into lists of BATCH_ROWS, as Python's strings take ten times Arrow's room."""
    remaining = iter(items)
    while batch := list(islice(remaining, BATCH_ROWS)):
        yield batch


def as_cells(texts: Iterable[str | None]) -> pyarrow.Array:
    try:
        return pyarrow.array(texts, "string")
    except UnicodeEncodeError:
        return pyarrow.array([t and t.encode(errors="replace").decode() for t in texts], "string")


def sheet_of_records(records: Iterable[tuple[int | None, Record]]) -> Sheet:
    chunks: dict[str, list[pyarrow.Array]] = {}
    lines: list[int | None] = []
    for batch in batches(records):
        names = dict.fromkeys([*chunks, *(name for _, record in batch for name in record)])
        check_size(len(lines) + len(batch), len(names))
        for name in names:
            if name not in chunks:
                chunks[name] = [pyarrow.nulls(len(lines), "string")]
            chunks[name].append(as_cells([record.get(name) for _, record in batch]))
        lines += [line for line, _ in batch]
    columns = [pyarrow.chunked_array(parts) for parts in chunks.values()]
    return Sheet(list(chunks), columns, lines, has_decimal_dots=True)


def flatten(nested: dict[Any, Any]) -> Record:
    """A nested object as one flat record, its names joined by dots."""
    record: Record = {}
    _flatten_into(record, nested, "", depth=0)
    return record


def _flatten_into(record: Record, nested: dict[Any, Any], prefix: str, depth: int) -> None:
    if depth > MAX_NESTING:
        raise BadFileError(f"nested deeper than the limit of {MAX_NESTING} levels")
    for key, value in nested.items():
        if isinstance(value, list) and _are_named_values(value):
            value = {item["key"]: item["value"] for item in value}
        if isinstance(value, dict):
            _flatten_into(record, value, f"{prefix}{key}.", depth + 1)
        else:
            record[f"{prefix}{key}"] = cell_of(value)
    check_size(1, len(record))


def _are_named_values(items: list[Any]) -> bool:
    """Whether these are pairs of key and value, as MLflow's API lists parameters and metrics."""
    return bool(items) and all(
        isinstance(item, dict) and isinstance(item.get("key"), str) and "value" in item
        for item in items
    )


def number_in(value: object) -> float | None:
    """A document's value as a number, which may be NaN; None if it is none."""
    try:
        return float(str(value).removeprefix(EXACT))
    except ValueError:
        return None


def cell_of(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return f"{EXACT}{value}"
    if isinstance(value, list | tuple):
        return json.dumps(value, ensure_ascii=False, default=str).replace("\\u0002", "")
    return str(value)
