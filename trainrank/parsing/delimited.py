"""Reads CSV and other text tables, and finds out which separator they use."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from trainrank.decoding import NOT_TEXT, read_blocks
from trainrank.errors import BadFileError
from trainrank.parsing.grid import HEADER_WITHIN_ROWS, IsHeading, Line, heading_count, read_grid
from trainrank.parsing.sheet import Contents, check_size

MAX_LINE_CHARACTERS = 4 * 2**20
_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
_ALIGNED = "  "
_GAP = re.compile(r"\s{2,}")


def text_lines(path: Path, encoding: str) -> Iterator[str]:
    with path.open(encoding=encoding, errors="replace") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS), ""), 1):
            if len(line) == MAX_LINE_CHARACTERS:
                raise BadFileError(f"a line has over {MAX_LINE_CHARACTERS:,} characters", number)
            if "\0" in line:
                raise BadFileError(NOT_TEXT, number)
            # Files that were joined have a byte order mark at the start of each part.
            yield line.lstrip("\ufeff").replace("\x1a", "")


def check_line_count(path: Path) -> None:
    """Refuses a file of too many rows before any of them is parsed."""
    count = sum(block.count(b"\n") for block in read_blocks(path, 2**20))
    check_size(count - HEADER_WITHIN_ROWS, 1)


def read_delimited(path: Path, encoding: str, is_heading: IsHeading) -> Contents:
    check_line_count(path)
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    filled = (line for line in text_lines(path, encoding) if line.strip())
    opening = list(islice(filled, HEADER_WITHIN_ROWS))
    separator = max(
        [*_SEPARATORS, _ALIGNED], key=lambda s: _separator_score(opening, s, is_heading)
    )
    contents = Contents(f"text separated by {_SEPARATORS[separator[0]]}")
    rows = _rows(text_lines(path, encoding), separator, contents)
    read_grid(contents, rows, is_heading, is_separated=True)
    for sheet in contents.sheets:
        sheet.has_decimal_dots = separator == ","
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 4, 0))
        contents.ends_cleanly = file.read().rstrip(b"\0").endswith((b"\n", b"\r"))
    return contents


def _separator_score(
    opening: list[str], separator: str, is_heading: IsHeading
) -> tuple[bool, int, int]:
    """Scores a separator: rows as wide as a header, known headings, and rows of equal width."""
    rows = [
        cells
        for line in opening
        for _, cells in _rows([line], separator, Contents(""), strict=False)
        if len(cells) > 1
    ]
    widths = Counter(map(len, rows))
    headers = [(widths[len(cells)] > 1, heading_count(cells, is_heading)) for cells in rows]
    has_rows, known = max((header for header in headers if header[1] > 1), default=(False, 0))
    # Any sentence splits at spaces, so they separate only where nothing else does.
    if separator == " ":
        return False, min(known, 1), 0
    return has_rows, known, max(widths.values(), default=0)


def _rows(
    lines: Iterable[str], separator: str, contents: Contents, *, strict: bool = True
) -> Iterator[Line]:
    if separator == _ALIGNED:
        yield from ((number, _GAP.split(line.strip())) for number, line in enumerate(lines, 1))
        return
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    while True:
        line = reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            # An open quote swallows the rows after it, so none of the file can be trusted.
            if reader.line_num > line:
                raise BadFileError("a quote is opened and not closed", line) from error
            contents.rejected.append((line, "has a stray quote"))
        else:
            if reader.line_num > line and _holds_rows(cells, separator):
                raise BadFileError("a stray quote puts the next rows into one cell", line)
            yield line, cells


def _holds_rows(cells: list[str], separator: str) -> bool:
    inner = (line for cell in cells for line in cell.split("\n")[1:])
    return len(cells) > 3 and any(
        line.count(separator) == len(cells) - 1 and re.search(r"\d", line) for line in inner
    )
