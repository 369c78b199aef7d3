"""Parses a telemetry log in blocks of lines, in parallel and in constant memory."""

import hashlib
import re
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow
from pyarrow import csv

from trainrank.arrays import Flags
from trainrank.decoding import Decoder, read_blocks
from trainrank.errors import BadFileError
from trainrank.sources.telemetry.columns import TIMES, Block, read_columns
from trainrank.sources.telemetry.layout import DMON, Layout
from trainrank.sources.telemetry.text_layout import (
    ALIGNED,
    PREFIX,
    TextLayout,
    cells_of,
    is_header,
)

_BLOCK_BYTES = 8 * 2**20
_WORKERS = 3
_MOST_BAD_LINES = 10_000
INVISIBLE = {"\u00a0": " ", "\u202f": " ", "\ufeff": ""}
_COMMENT = re.compile(rb"^ *(?:#|(?i:id)\b).*", re.M)
_PREFIX = re.compile(f"^(?:{PREFIX})?(.*\n)".encode(), re.M)
_INSTANCE = re.compile(rb"(GPU-C?I) +")
# amd-smi monitor writes "137 W" and "2.9/ 15.9 GB" in one column each.
_MONITOR_UNIT = re.compile(r"(?<=\d) (?:W|°C|C|%|MHz|[KMG]i?B|[MG]b/s)(?=\s)|(?<=/) +".encode())


@dataclass
class TextLog:
    """A log of separated or aligned text. `sha256` is known once its blocks have been read."""

    path: Path
    text: TextLayout
    date_order: str | None
    sha256: str = ""

    @property
    def layout(self) -> Layout:
        return self.text.layout

    def blocks(self) -> Iterator[Block]:
        waiting: deque[Future[Block]] = deque()
        with ThreadPoolExecutor(_WORKERS) as pool:
            for data, first_line in self._line_blocks():
                waiting.append(pool.submit(self._parse, data, first_line))
                if len(waiting) > _WORKERS:
                    yield waiting.popleft().result()
            yield from (future.result() for future in waiting)

    def _line_blocks(self) -> Iterator[tuple[bytes, int]]:
        """Blocks of whole lines below the header, in UTF-8, each with its first line's number.

        Only a last line that looks cut off has no line break.
        """
        digest = hashlib.sha256()
        rest, before, line, skip, decoder = b"", b"", 1, self.text.header_line, Decoder()
        for raw in read_blocks(self.path, _BLOCK_BYTES):
            digest.update(raw)
            # A crash leaves the rest of a file's last page as zeros.
            data = rest + decoder.decode(raw, line).encode().replace(b"\0", b"")
            if b"\r" in data:
                data = re.sub(rb"\r(?!\Z)", b"\n", data.replace(b"\r\n", b"\n"))
            end = data.rfind(b"\n") + 1
            data, rest = data[:end], data[end:]
            if len(rest) > _BLOCK_BYTES:
                raise BadFileError(f"a line is longer than {_BLOCK_BYTES // 2**20} MB", line)
            if skip:
                data, line, skip = b"".join(data.split(b"\n", skip)[skip:]), line + skip, 0
            if data:
                yield data, line
                before, line = data[-200:], line + data.count(b"\n")
        self.sha256 = digest.hexdigest()
        if rest.strip(b" \r\x1a") and self._ends_like(rest, before):
            yield rest.rstrip(b"\r") + b"\n", line
        elif rest.strip(b" \r\x1a"):
            yield rest, line

    def _ends_like(self, last: bytes, before: bytes) -> bool:
        """Whether a last line without a line break looks whole: 38 may be the start of 387.26."""
        shapes = {
            re.sub(rb"\d", b"0", re.sub(rb"^\d+(?=\D)", b"", cell.strip()))
            for line in (last, before or last)
            for cell in line.rstrip().split(self.text.separator.encode())[-1:]
        }
        return len(shapes) == 1 or last.endswith(b"\r")

    def _parse(self, data: bytes, first_line: int) -> Block:
        if not data.endswith(b"\n"):
            return Block.without_rows([(first_line, "the last line looks cut off")])
        for character, plain in () if data.isascii() else INVISIBLE.items():
            data = data.replace(character.encode(), plain.encode())
        data, prefixes = _split_prefixes(data) if self.text.is_prefixed else (data, None)
        data = self._without_padding(self._without_comments(data, first_line))
        table, bad_rows = self._table(data)
        count = data.count(b"\n")
        if table.num_rows + len(bad_rows) != count:
            raise BadFileError("a stray quote joins lines, from about here on", first_line)
        fits = np.ones(count, dtype=bool)
        fits[bad_rows] = False
        if bad_rows:
            table = table.take(pyarrow.array(fits.cumsum() - 1, mask=~fits))
        columns = {name: table[name].combine_chunks() for name in self.layout.places}
        block = Block(first_line + np.arange(count), fits.copy())
        faults = read_columns(block, columns, self.layout, self.date_order)
        faults |= dict.fromkeys(
            bad_rows, f"does not have the header's {len(self.layout.header)} cells"
        )
        if prefixes is not None and "host" not in columns:
            block.add_label("launcher", prefixes)
        is_filled = ~fits
        for texts in columns.values():
            is_filled |= texts.is_valid().to_numpy(zero_copy_only=False)
        faults = {row: reason for row, reason in faults.items() if is_filled[row]}
        self._note_faults(block, faults, data, is_filled)
        return block if is_filled.all() else block.only(is_filled)

    def _without_comments(self, data: bytes, first_line: int) -> bytes:
        """The data with comments blanked, which keeps the line numbers."""
        if self.layout.container != DMON and b"#" not in data:
            return data
        for comment in dict.fromkeys(_COMMENT.findall(data)):
            if comment.startswith(b"#"):
                line = first_line + data.count(b"\n", 0, data.index(comment))
                self._is_the_header(comment, line)
        return _COMMENT.sub(b"", data)

    def _without_padding(self, data: bytes) -> bytes:
        """Aligned text with one space between its cells, and none within them."""
        if self.text.separator != ALIGNED:
            return data
        if self.layout.container == DMON:
            # dcgmi writes "GPU 0", and for MIG "GPU-I 0" and "GPU-CI 0", in one column.
            data = _INSTANCE.sub(rb"\1:", data.replace(b"GPU ", b" "))
        else:
            data = _MONITOR_UNIT.sub(b"", data)
        text = np.frombuffer(b"\n" + data.replace(b"\t", b" "), np.uint8)
        is_padding = (text[1:] == ord(" ")) & np.isin(text[:-1], list(b" \n"))
        return bytes(text[1:][~is_padding]).replace(b" \n", b"\n")

    def _is_the_header(self, line: bytes, number: int) -> bool:
        cells = cells_of(line.decode(), self.text.separator)
        if cells in (self.layout.header, self.text.units_row):
            return True
        if self.layout.is_long:
            is_other = sorted(cells) == sorted(self.layout.header)
        else:
            is_other = is_header(cells)
        if is_other:
            raise BadFileError("the columns change here; split the file at this line", number)
        return False

    def _table(self, data: bytes) -> tuple[pyarrow.Table, list[int]]:
        names = [str(place) for place in range(len(self.layout.header))]
        for name, place in self.layout.places.items():
            names[place] = name
        bad_rows: list[int] = []

        def skip(row: csv.InvalidRow) -> str:
            bad_rows.append(row.number - 1)
            return "skip" if len(bad_rows) <= _MOST_BAD_LINES else "error"

        coded = pyarrow.dictionary(pyarrow.int32(), pyarrow.string())
        kinds = {name: pyarrow.string() if name in TIMES else coded for name in self.layout.places}
        read = csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names)
        parse = csv.ParseOptions(
            delimiter=self.text.separator, ignore_empty_lines=False, invalid_row_handler=skip
        )
        convert = csv.ConvertOptions(check_utf8=False, null_values=[""], strings_can_be_null=True)
        convert.column_types, convert.include_columns = kinds, list(kinds)
        try:
            return csv.read_csv(pyarrow.BufferReader(data), read, parse, convert), bad_rows
        except pyarrow.ArrowInvalid as error:
            raise BadFileError("most of its lines do not have the header's cells") from error

    def _note_faults(
        self, block: Block, faults: dict[int, str], data: bytes, is_filled: Flags
    ) -> None:
        """Adds the faults to the block. A repeated header is none, and leaves `is_filled`."""
        lines, headers = data.split(b"\n") if faults else [], {}
        for place, reason in sorted(faults.items()):
            line, number = lines[place], int(block.lines[place])
            if line not in headers and not re.match(rb"\W*\d", line):
                headers[line] = not line.strip() or self._is_the_header(line, number)
            if headers.get(line):
                is_filled[place] = False
            else:
                block.problems.append((number, reason))


def _split_prefixes(data: bytes) -> tuple[bytes, pyarrow.Array]:
    """The lines without a launcher's labels, and each line's label."""
    parts = _PREFIX.findall(data)
    labels = pyarrow.array([name or rank for name, rank, _ in parts], pyarrow.string())
    return b"".join(line for _, _, line in parts), labels
