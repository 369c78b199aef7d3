"""Finds the tables in rows of cells as people lay them out: titles, gaps, repeated headers."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain, islice, zip_longest

import pyarrow

from trainrank.parsing.sheet import BATCH_ROWS, EXACT, Contents, Sheet, as_cells, check_size
from trainrank.text import counted

# A row's line number in the file, and its cells.
Line = tuple[int, list[str]]
IsHeading = Callable[[str], bool]

HEADER_WITHIN_ROWS = 100
_NUMBER = re.compile(rf"(?:^|\0)\s*{EXACT}?[\d.,]+\s*(?:\0|$)")
_BLANK_OR_RULE = re.compile(r"[\s\-=:+|─]*")
_SUMMARY = re.compile(
    r"\0*\s*(?:grand |sub)?(?:totals?|sum|average|avg|mean|median|summe|gesamt)\s*:?\s*(?:\0|$)",
    re.I,
)


def heading_count(cells: list[str], is_heading: IsHeading) -> int:
    return 0 if _NUMBER.search("\0".join(cells)) else sum(map(is_heading, set(cells)))


class _Table:
    def __init__(self, header: list[str], usual_width: int | None) -> None:
        self.header = [cell.removeprefix(EXACT).strip() for cell in header]
        named = max(place for place, name in enumerate(self.header, start=1) if name)
        # Any other width means a lost or a stray separator, which shifts the cells after it.
        self.widths = {named, len(header), max(named, usual_width or 0)} if usual_width else None
        self.lines: list[int | None] = []
        # Row after row in one list, from which a column is one slice.
        self._waiting: list[str] = []
        self._chunks: list[list[pyarrow.Array]] = [[] for _ in header]

    def fits(self, cells: list[str]) -> bool:
        has_width = self.widths is None or len(cells) in self.widths
        return has_width and not "".join(cells[len(self.header) :]).strip()

    def add(self, line: int, cells: list[str]) -> None:
        width = len(self.header)
        self.lines.append(line)
        self._waiting += cells if len(cells) == width else (cells + [""] * width)[:width]
        if len(self.lines) % BATCH_ROWS == 0:
            self._flush()

    def sheet(self) -> Sheet:
        self._flush()
        return Sheet(self.header, [pyarrow.chunked_array(c) for c in self._chunks], self.lines)

    def _flush(self) -> None:
        check_size(len(self.lines), len(self.header))
        for place, chunks in enumerate(self._chunks if self._waiting else ()):
            chunks.append(as_cells(self._waiting[place :: len(self.header)]))
        self._waiting = []


def read_grid(
    contents: Contents, rows: Iterator[Line], is_heading: IsHeading, *, is_separated: bool
) -> None:
    """Adds the tables to `contents`. In a separated file a row must have its header's width."""
    filled = (row for row in rows if not _BLANK_OR_RULE.fullmatch("".join(row[1])))
    opening = list(islice(filled, HEADER_WITHIN_ROWS))
    if not opening:
        return
    check_size(1, max(len(cells) for _, cells in opening))
    start = _header_place(opening, is_heading)
    for line, cells in opening[:start]:
        if sum(map(bool, cells)) > 2 and _NUMBER.search("\0".join(cells)):
            contents.rejected.append((line, "stands above the header"))
    if start:
        contents.notes.append(f"The header is on line {opening[start][0]}, below a title.")
    usual = Counter(len(cells) for _, cells in opening[start:]).most_common(1)[0][0]
    header = opening[start][1]
    if joined := _with_units(header, opening[start + 1 : start + 2], is_heading):
        header, start = joined, start + 1
    table = _Table(header, usual if is_separated else None)
    tables = {tuple(table.header): table}
    for line, cells in chain(opening[start + 1 :], filled):
        text = "\0".join(cells)
        # What the next two tests would find for the usual row, at a third of their cost.
        if len(cells) == len(table.header) and _NUMBER.search(text) and not _SUMMARY.match(text):
            table.add(line, cells)
        elif heading_count(cells, is_heading) >= 2:
            check_size(1, len(cells))
            table = _Table(cells, len(cells) if is_separated else None)
            table = tables.setdefault(tuple(table.header), table)
        elif fault := _fault(table, cells):
            contents.rejected.append((line, fault))
        else:
            table.add(line, cells)
    contents.sheets += [table.sheet() for table in tables.values() if table.lines]


def _header_place(opening: list[Line], is_heading: IsHeading) -> int:
    """The header's index: the first row with two known headings, else the first fullest row."""
    for place, (_, cells) in enumerate(opening):
        if heading_count(cells, is_heading) >= 2:
            return place
    return max(range(len(opening)), key=lambda place: sum(map(bool, opening[place][1])))


def _with_units(header: list[str], below: list[Line], is_heading: IsHeading) -> list[str] | None:
    """The header joined with the row below it, if that row holds its units."""
    units = [cell.strip(" ()[]") for _, cells in below for cell in cells]
    if len(units) > len(header) or re.search(r"\d", "".join(units)):
        return None
    pairs = list(zip_longest(header, units, fillvalue=""))
    joined = [f"{name} ({unit})" if unit.strip("-") else name for name, unit in pairs]
    changed = [(old, new) for old, new in zip(header, joined, strict=True) if old != new]
    keeps_meaning = all(is_heading(new) or not is_heading(old) for old, new in changed)
    return joined if keeps_meaning and any(is_heading(new) for _, new in changed) else None


def _fault(table: _Table, cells: list[str]) -> str | None:
    if not table.fits(cells):
        return f"has {counted(len(cells), 'cell')}; the header has {len(table.header)}"
    if _SUMMARY.match("\0".join(cells)):
        return "sums up other rows; not a row of its own"
    return None
