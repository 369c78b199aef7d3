"""Lays a table out as lines of text. A cell that is too long is folded, and never cut."""

import textwrap
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from trainrank.text import printable

WIDTH = 100
_GAP = 2

# One row: the text of each cell, by its heading.
Cells = dict[str, str]


@dataclass(frozen=True)
class Table:
    """A table for people. Columns in `text` align left, and empty columns are left out."""

    rows: Sequence[Cells]
    text: Collection[str] = ()
    title: str = ""
    # How many rows there are in all, if `rows` has only the first of them.
    total: int = 0
    # What the table adds, in a word or two, for the line that offers --details.
    topic: str = "further figures"

    @property
    def row_count(self) -> int:
        return max(self.total, len(self.rows))


# What an answer is drawn as: tables, and lines that are to be copied and so are never folded.
Part = Table | str


def with_unit(heading: str, *units: str | None) -> str:
    """The heading with the units that are known, as in "Cost (USD)"."""
    known = ", ".join(filter(None, units))
    return f"{heading} ({known})" if known else heading


def table_lines(table: Table, most_rows: int) -> list[str]:
    """The headings, a rule, and the first rows."""
    rows = table.rows[:most_rows]
    names = [name for name in rows[0] if any(row[name] for row in rows)]
    cells = [[printable(row[name]) for name in names] for row in rows]
    headings = _fitted_headings(list(map(printable, names)), cells)
    return grid_lines(headings, cells, [name not in table.text for name in names], WIDTH)


def grid_lines(
    headings: Sequence[str], rows: Sequence[Sequence[str]], is_number: Sequence[bool], width: int
) -> list[str]:
    # Here, so that CSV and JSON need not wait for it.
    from rich import box
    from rich.console import Console
    from rich.table import Table as Grid
    from rich.text import Text

    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    limits = _column_widths([*zip(headings, *rows, strict=True)], is_number, width)
    for heading, right, limit in zip(headings, is_number, limits, strict=True):
        grid.add_column(
            Text(heading), justify="right" if right else "left", max_width=limit, overflow="fold"
        )
    for row in rows:
        grid.add_row(*map(Text, row))
    console = Console(width=width, color_system=None)
    with console.capture() as captured:
        console.print(grid)
    return [line.rstrip() for line in captured.get().splitlines()]


def _column_widths(
    columns: Sequence[Sequence[str]], is_number: Sequence[bool], width: int
) -> list[int]:
    """Narrows the widest text at its spaces. Left alone, rich would break names and numbers."""
    from rich.cells import cell_len

    def widest(column: Sequence[str], separator: str | None) -> int:
        return max((cell_len(part) for cell in column for part in cell.split(separator)), default=1)

    widths = [min(widest(column, "\n"), width) or 1 for column in columns]
    least = {n: widest(column, None) for n, column in enumerate(columns) if not is_number[n]}
    for _ in range(sum(widths) + _GAP * (len(widths) - 1) - width):
        if not (roomy := [n for n in least if widths[n] > least[n]]):
            break
        widths[max(roomy, key=widths.__getitem__)] -= 1
    return widths


def _fitted_headings(headings: list[str], rows: list[list[str]]) -> list[str]:
    """The headings, on two lines where they would make the table too wide."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    needed = sum(max(len(name), width) + _GAP for name, width in zip(headings, widths, strict=True))
    if needed - _GAP <= WIDTH:
        return headings
    return [_on_two_lines(name, width) for name, width in zip(headings, widths, strict=True)]


def _on_two_lines(heading: str, least: int) -> str:
    """The heading, broken before its unit or else in the middle, if it is wider than its cells."""
    if len(heading) > least and " (" in heading:
        return heading.replace(" (", "\n(", 1)
    folds = (
        textwrap.wrap(heading, width, break_long_words=False, break_on_hyphens=False)
        for width in range(least, len(heading))
    )
    return "\n".join(next((lines for lines in folds if len(lines) <= 2), [heading]))
