"""Answers go to standard output in one of three formats; everything else to standard error."""

import csv
import json
import sys
import textwrap
from collections.abc import Iterable, Sequence
from decimal import Decimal
from enum import StrEnum
from math import isfinite
from typing import Any

from rich import box
from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.table import Table
from rich.text import Text

from trainrank.rows import Row
from trainrank.text import printable, spreadsheet_text

Tuples = Iterable[Sequence[Any]]
WIDTH = 80
_LEAST_CLIPPED = 6
_PIPE_WIDTH = 10_000


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def tell(message: str) -> None:
    # So that both streams keep their order in one file.
    sys.stdout.flush()
    for line in message.split("\n"):
        print(printable(line), file=sys.stderr, flush=True)


def paragraph(text: str) -> None:
    print(textwrap.fill(printable(text), WIDTH, break_on_hyphens=False))


def write_data(output: Format, columns: Sequence[str], rows: Tuples) -> None:
    """As CSV or JSON, row by row, so that a large answer needs little memory."""
    if output == Format.CSV:
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(map(_csv_cell, columns))
        writer.writerows(map(_csv_cell, row) for row in rows)
        return
    separator = "\n"
    sys.stdout.write("[")
    for row in rows:
        sys.stdout.write(separator + json.dumps(_plain(dict(zip(columns, row, strict=True)))))
        separator = ",\n"
    sys.stdout.write("\n]\n")


def write_records(output: Format, columns: Sequence[str], rows: Iterable[Row]) -> None:
    write_data(output, columns, ([row[name] for name in columns] for row in rows))


def write_table(
    columns: Sequence[str], rows: Tuples, *, numeric: Iterable[str] = (), clip: Sequence[str] = ()
) -> None:
    """The columns in `clip` are cut, in turn, until the table fits 80 characters.

    Otherwise long cells fold on a terminal, and stay whole in a pipe.
    """
    right = set(numeric)
    if clip:
        rows = _clipped(columns, rows, [columns.index(name) for name in clip if name in columns])
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=0)
    for name in columns:
        table.add_column(
            Text(printable(name)), justify="right" if name in right else "left", overflow="fold"
        )
    for row in rows:
        table.add_row(*(_table_cell(cell) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else _PIPE_WIDTH)
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def write_filled(rows: list[dict[str, str]], *, text: set[str], clip: Sequence[str]) -> None:
    """A table of the columns that have some cell. All but those in `text` are numbers."""
    columns = [name for name in rows[0] if any(row[name] for row in rows)]
    cells = ([row[name] for name in columns] for row in rows)
    write_table(columns, cells, numeric=set(columns) - text, clip=clip)


def _clipped(columns: Sequence[str], rows: Tuples, places: list[int]) -> Tuples:
    cells = [[printable("" if cell is None else str(cell)) for cell in row] for row in rows]
    for place in places:
        widths = [max(map(cell_len, column)) for column in zip(columns, *cells, strict=True)]
        excess = sum(widths) + len(widths) - 1 - WIDTH
        room = max(widths[place] - excess, len(columns[place]), _LEAST_CLIPPED)
        for row in cells:
            if cell_len(row[place]) > room:
                row[place] = set_cell_size(row[place], room - 1) + "…"
    return cells


def _table_cell(value: object) -> Text:
    lines = [] if value is None else str(value).split("\n")
    return Text("\n".join(map(printable, lines)))


def _csv_cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        return json.dumps(_plain(value))
    if isinstance(value, str):
        return spreadsheet_text(printable(value) if sys.stdout.isatty() else value)
    return value


def _plain(value: Any) -> Any:
    """The value in JSON's types, which have no NaN and no date."""
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float | Decimal):
        return float(value) if isfinite(value) else None
    return value if value is None or isinstance(value, str | int) else str(value)
