"""Reads the visible sheets of an Excel workbook, with their cells as Excel shows them."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime, time, timedelta
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.utils.datetime import to_excel

from trainrank.errors import BadFileError
from trainrank.parsing.grid import IsHeading, Line, heading_count, read_grid
from trainrank.parsing.sheet import EXACT, MAX_FILE_BYTES, Contents, cell_of, check_size

_FIXED_DECIMALS = re.compile(r"0\.(0{1,9})")
_LITERAL = re.compile(r'"[^"]*"|\\.')


def read_workbook(path: Path, is_heading: IsHeading) -> Contents:
    contents = Contents("Excel workbook")
    try:
        _check_archive(path)
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            for worksheet in book.worksheets:
                _add_worksheet(contents, worksheet, is_heading, is_alone=len(book.worksheets) == 1)
    except (BadFileError, OSError):
        raise
    # openpyxl lets through whatever its zip and XML parsers raise.
    except Exception as error:
        raise BadFileError(f"a damaged or half-written workbook ({error})") from error
    return contents


def _check_archive(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise BadFileError("a zip archive, not an xlsx workbook; unpack it, or save as xlsx")
        if sum(member.file_size for member in archive.infolist()) > MAX_FILE_BYTES:
            raise BadFileError(f"unpacks to more than the limit of {MAX_FILE_BYTES // 2**20} MB")


def _add_worksheet(
    contents: Contents, worksheet: Any, is_heading: IsHeading, *, is_alone: bool
) -> None:
    name = f'sheet "{worksheet.title}"'
    if worksheet.sheet_state != "visible":
        contents.notes.append(f"The hidden {name} is not read.")
        return
    found = Contents("")
    read_grid(found, _rows(worksheet), is_heading, is_separated=False)
    if not is_alone and all(heading_count(s.header, is_heading) < 2 for s in found.sheets):
        contents.notes.append(f"The {name} has no table with known headings, and is not read.")
        return
    for sheet in found.sheets:
        sheet.title = "" if is_alone else name
    where = "" if is_alone else f"{name}: "
    contents.sheets += found.sheets
    contents.notes += [where + note for note in found.notes]
    contents.rejected += [(line, where + reason) for line, reason in found.rejected]


def _rows(worksheet: Any) -> Iterator[Line]:
    # The stated size is often wrong, and would cut rows off or pad them without end.
    worksheet.reset_dimensions()
    for line, row in enumerate(worksheet.iter_rows(), start=1):
        check_size(line, 1)
        cells = [_shown(cell) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        yield line, cells


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, time):
        return f"{value:%H:%M:%S.%f}"
    if isinstance(value, timedelta):
        return f"{EXACT}{value.total_seconds()} s"
    if isinstance(value, datetime) and value.year < 1905:
        # Over a day, in a format that shows only hours. Workbooks count from 1900 or 1904.
        days = to_excel(value, cell.parent.parent.epoch)  # type: ignore[no-untyped-call]
        return f"{EXACT}{round(days * 86400, 3)} s"
    if type(value) in (int, float):
        return EXACT + _number(value, cell.number_format or "")
    return cell_of(value) or ""


def _number(value: float, style: str) -> str:
    # A format can show a unit, as 0.0 "h" does.
    unit = "".join(part.strip('"\\') for part in _LITERAL.findall(style.partition(";")[0]))
    if "%" in _LITERAL.sub("", style):
        return f"{value * 100:.15g}%"
    # Version 2.10 is kept as 2.1 with two decimals.
    if decimals := _FIXED_DECIMALS.fullmatch(style):
        padded = f"{value:.{len(decimals[1])}f}"
        return padded if float(padded) == value else str(value)
    return f"{value} {unit.strip()}".strip()
