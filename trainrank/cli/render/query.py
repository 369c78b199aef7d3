"""Prints the rows of a user's query. They are not fitted to a screen: the user chose them."""

import shutil
import sys
from decimal import Decimal

from trainrank.answers.query import QueryResult
from trainrank.cli.render.table import grid_lines
from trainrank.text import printable

_PIPE_WIDTH = 10_000


def print_query(answer: QueryResult) -> None:
    """Long cells fold on a terminal, and stay whole in a pipe."""
    rows = list(answer.cells)
    is_number = [
        any(isinstance(row[place], int | float | Decimal) for row in rows)
        for place in range(len(answer.columns))
    ]
    headings, cells = list(map(printable, answer.columns)), [list(map(_cell, row)) for row in rows]
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else _PIPE_WIDTH
    print(answer.summary, "", *grid_lines(headings, cells, is_number, width), sep="\n")


def _cell(value: object) -> str:
    if isinstance(value, float) and abs(value) < 1e7:
        return f"{value:.7g}"
    return "" if value is None else "\n".join(map(printable, str(value).split("\n")))
