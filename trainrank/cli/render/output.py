"""Prints answers to standard output in one of three formats, and all else to standard error."""

import csv
import json
import sys
import textwrap
from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from typing import Any, TypeVar

from trainrank.answers.answer import Answer, as_json
from trainrank.cli.render.screen import in_brief, in_detail
from trainrank.cli.render.table import Part
from trainrank.text import printable, spreadsheet_text

Tuples = Iterable[Sequence[Any]]
Cells = dict[str, str]
Shown = TypeVar("Shown", bound=Answer)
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


def show(
    answer: Shown,
    output: Format,
    draw: Callable[[Shown], Sequence[Part]],
    *,
    details: bool = False,
    every_row: bool = False,
) -> None:
    """Prints an answer: for people with the tables that `draw` makes of it, or as CSV or JSON."""
    if output != Format.TABLE:
        write_data(answer, output)
        for warning in (*answer.warnings, *answer.doubts):
            tell(warning)
    elif details:
        print(*in_detail(answer, draw(answer) or []), sep="\n")
    else:
        print(*in_brief(answer, draw(answer) or [], every_row=every_row), sep="\n")


def write_data(answer: Answer, output: Format) -> None:
    """Prints the rows as CSV or JSON, one by one, so that a large answer needs little memory."""
    if output == Format.CSV:
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(map(_csv_cell, answer.columns))
        writer.writerows(map(_csv_cell, row) for row in answer.values())
        return
    separator = "\n"
    sys.stdout.write("[")
    for row in answer.values():
        sys.stdout.write(
            separator + json.dumps(as_json(dict(zip(answer.columns, row, strict=True))))
        )
        separator = ",\n"
    sys.stdout.write("\n]\n")


def write_notes(*notes: str) -> None:
    if notes:
        print()
    for note in notes:
        paragraph(note)


def write_table(
    columns: Sequence[str], rows: Tuples, *, numeric: Iterable[str] = (), clip: Sequence[str] = ()
) -> None:
    """Prints a table. The columns in `clip` are cut, in turn, until it fits 80 characters.

    Otherwise long cells fold on a terminal, and stay whole in a pipe.
    """
    # Here and below, so that CSV and JSON need not wait for it.
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    right = set(numeric)
    if clip:
        rows = _clipped(columns, rows, [columns.index(name) for name in clip if name in columns])
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=0)
    for name in columns:
        table.add_column(
            Text(printable(name)), justify="right" if name in right else "left", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(_table_cell(cell)) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else _PIPE_WIDTH)
    with console.capture() as captured:
        console.print(table)
    print("", *(line.rstrip() for line in captured.get().splitlines()), sep="\n")


def write_cells(
    rows: Iterable[Cells], *, text: set[str], clip: Sequence[str] = (), title: str = ""
) -> None:
    """Prints a table without its empty columns, if it has rows. All but `text` align right."""
    if rows := list(rows):
        write_notes(*filter(None, [title]))
        columns = [name for name in rows[0] if any(row[name] for row in rows)]
        cells = ([row[name] for name in columns] for row in rows)
        write_table(columns, cells, numeric=set(columns) - text, clip=clip)


def _clipped(columns: Sequence[str], rows: Tuples, places: list[int]) -> Tuples:
    from rich.cells import cell_len, set_cell_size

    cells = [[printable("" if cell is None else str(cell)) for cell in row] for row in rows]
    for place in places:
        widths = [max(map(cell_len, column)) for column in zip(columns, *cells, strict=True)]
        excess = sum(widths) + len(widths) - 1 - WIDTH
        room = max(widths[place] - excess, len(columns[place]), _LEAST_CLIPPED)
        for row in cells:
            if cell_len(row[place]) > room:
                row[place] = set_cell_size(row[place], room - 1) + "…"
    return cells


def _table_cell(value: object) -> str:
    lines = [] if value is None else str(value).split("\n")
    return "\n".join(map(printable, lines))


def _csv_cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        return json.dumps(as_json(value))
    if isinstance(value, str):
        return spreadsheet_text(printable(value) if sys.stdout.isatty() else value)
    return value
