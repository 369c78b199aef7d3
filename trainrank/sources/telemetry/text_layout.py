"""Finds the header of a sensor log among the first lines of a text file."""

import csv
import re
from dataclasses import dataclass

from trainrank.errors import BadFileError
from trainrank.sources.telemetry import headings, values
from trainrank.sources.telemetry.layout import (
    CLOCK_TIME,
    DMON,
    Layout,
    Rows,
    is_telemetry,
    is_value_heading,
    layout_of,
    missing_column,
)

ALIGNED = " "
SEPARATORS = (",", ";", "\t", "|")
# What srun -l, pdsh and mpirun --tag-output put before each line: a task's number or a host.
PREFIX = r" *(?:([\w.-]+):(?: |$)|\[\d+,(\d+)\]<stdout>: ?)"
HEADER_WITHIN_LINES = 50
_SAMPLE_ROWS = 200
_MONITOR_HEADER = re.compile(r" *(?:TIMESTAMP +)?GPU +(?:XCP|POWER|GPU_T|GPU_TEMP|GFX\S+)(?: |$)")


@dataclass(frozen=True)
class TextLayout:
    """How a log's lines are cut into cells, and what those hold."""

    layout: Layout
    separator: str
    # The last line of the header, which may be a row of units.
    header_line: int
    units_row: list[str] | None
    is_prefixed: bool


def cells_of(line: str, separator: str) -> list[str]:
    if separator == ALIGNED:
        return line.removeprefix("#").split()
    line = line[: csv.field_size_limit()]
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=separator != "\t"), [])
    return [cell.strip().removeprefix("#").strip() for cell in cells]


def without_prefixes(lines: list[str]) -> list[str] | None:
    """The lines without the labels that a launcher put before them; None if most have none."""
    prefix = re.compile(PREFIX)
    filled = [line for line in lines[:HEADER_WITHIN_LINES] if line.strip()]
    if 2 * sum(bool(prefix.match(line)) for line in filled) <= len(filled):
        return None
    return [line[found.end() :] if (found := prefix.match(line)) else line for line in lines]


def find_text_layout(lines: list[str], mapped: dict[str, str]) -> TextLayout | None:
    """Finds a log's header and columns; None for other files."""
    bare = without_prefixes(lines)
    lines = bare or lines
    for number, line in enumerate(lines[:HEADER_WITHIN_LINES], start=1):
        for separator, container in _forms(line):
            header = cells_of(line, separator)
            if not _may_be_header(header, mapped):
                continue
            below = lines[number : number + _SAMPLE_ROWS]
            units = _units_row(header, below, separator)
            rows = rows_under(header, below[bool(units) :], separator)
            layout = layout_of(container, header, rows, mapped)
            if is_telemetry(layout, rows):
                _take_units(layout, units)
                return TextLayout(layout, separator, number + bool(units), units, bool(bare))
    return None


def rows_under(header: list[str], lines: list[str], separator: str) -> Rows:
    """The cells of those lines that fit the header, and do not repeat it."""
    rows = (cells_of(line, separator) for line in lines)
    return [row for row in rows if len(row) == len(header) and row != header and any(row)]


def is_header(cells: list[str]) -> bool:
    return not _is_data(cells) and bool(headings.SENSORS & headings.candidates(cells).keys())


def unmapped(lines: list[str], mapped: dict[str, str]) -> BadFileError:
    """The error for a text file in which --map names a column that no line has."""
    return missing_column(re.split(r"\s*[,;\t|]\s*", next(filter(None, lines), "")), mapped)


def _forms(line: str) -> list[tuple[str, str]]:
    """Each separator that a header line may have, with the name of that kind of file."""
    if _MONITOR_HEADER.match(line):
        return [(ALIGNED, "text")]
    found = [(separator, "CSV") for separator in SEPARATORS if separator in line]
    if line.startswith("#"):
        return [*found, (ALIGNED, DMON)]
    # nvidia-smi can be asked for one column, which has no separator.
    is_lone = not found and re.fullmatch(r"[\w.]+(?: \[.*\])? *", line)
    return [(",", "CSV")] if is_lone and headings.producer_of([line]) else found


def _may_be_header(cells: list[str], mapped: dict[str, str]) -> bool:
    """A quick test, which spares most lines of most files the work of a layout."""
    if _is_data(cells):
        return False
    return bool(mapped or any(map(is_value_heading, cells))) or is_header(cells)


def _is_data(cells: list[str]) -> bool:
    """Whether a line holds a sample. One of a long log has a sensor's name, as a header does."""
    if any(cell[:1].isdigit() and CLOCK_TIME.search(cell) for cell in cells):
        return True
    has_number = any(re.fullmatch(r"-?\d[\d.,]*", cell) for cell in cells)
    return has_number and len(headings.SENSORS & headings.candidates(cells).keys()) < 2


def _units_row(header: list[str], below: list[str], separator: str) -> list[str] | None:
    """The line under the header, if it gives the units. dmon's own is a comment."""
    cells = cells_of(below[0], separator) if below and separator != ALIGNED else []
    others = [c for c in cells if not (values.is_unit(values.unit_key(c)) or set(c) == {"-"})]
    is_units = len(others) < len(cells) == len(header)
    return cells if is_units and not any(cell[:1].isdigit() for cell in others) else None


def _take_units(layout: Layout, units: list[str] | None) -> None:
    for name, place in layout.places.items():
        if units and (unit := values.unit_key(units[place])):
            if not values.unit_fits(name, unit):
                raise BadFileError(f'{layout.heading(name)} cannot be in "{units[place]}"')
            layout.units[name] = unit if values.is_unit(unit) else layout.units[name]
