"""Parses a telemetry log in blocks of lines, in parallel and in constant memory."""

import hashlib
import re
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow
from numpy.typing import NDArray
from pyarrow import csv

from trainrank.arrays import Flags, Floats
from trainrank.decoding import Decoder, read_blocks
from trainrank.errors import BadFileError
from trainrank.sources.telemetry import values
from trainrank.sources.telemetry.layout import Layout, cells_of, is_header

LABELS = ("run_id", "host", "gpu", "device_id", "accelerator")
_TIMES = ("timestamp", "date")
_BLOCK_BYTES = 8 * 2**20
_WORKERS = 3
_MOST_BAD_LINES = 10_000
_INVISIBLE = {"\u00a0": b" ", "\u202f": b" ", "\ufeff": b""}
_COMMENT = re.compile(rb"^ *(?:#|(?i:id)\b).*", re.M)


@dataclass
class Block:
    """A block of parsed lines, as arrays with an element for each that is not blank or a header."""

    lines: NDArray[np.int64]
    is_usable: Flags
    numbers: dict[str, Floats] = field(default_factory=dict)
    labels: dict[str, tuple[NDArray[np.int32], list[str]]] = field(default_factory=dict)
    problems: list[tuple[int, str]] = field(default_factory=list)


@dataclass
class LogFile:
    path: Path
    layout: Layout
    date_order: str | None
    digest: "hashlib._Hash" = field(default_factory=hashlib.sha256)
    cut_line: int | None = None

    def blocks(self) -> Iterator[Block]:
        waiting: deque[Future[Block]] = deque()
        with ThreadPoolExecutor(_WORKERS) as pool:
            for data, first_line in self._line_blocks():
                waiting.append(pool.submit(self._parse, data, first_line))
                if len(waiting) > _WORKERS:
                    yield waiting.popleft().result()
            yield from (future.result() for future in waiting)

    def _line_blocks(self) -> Iterator[tuple[bytes, int]]:
        """Blocks of whole lines below the header, in UTF-8, each with its first line's number."""
        rest, before, line, skip, decoder = b"", b"", 1, self.layout.header_line, Decoder()
        for raw in read_blocks(self.path, _BLOCK_BYTES):
            self.digest.update(raw)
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
        if rest.strip(b" \r\x1a") and self._ends_like(rest, before):
            yield rest.rstrip(b"\r") + b"\n", line
        elif rest.strip(b" \r\x1a"):
            self.cut_line = line

    def _ends_like(self, last: bytes, before: bytes) -> bool:
        """Whether a last line without a line break looks whole: 38 may be the start of 387.26."""
        shapes = {
            re.sub(rb"\d", b"0", re.sub(rb"^\d+(?=\D)", b"", cell.strip()))
            for line in (last, before or last)
            for cell in line.rstrip().split(self.layout.separator.encode())[-1:]
        }
        return len(shapes) == 1 or last.endswith(b"\r")

    def _parse(self, data: bytes, first_line: int) -> Block:
        for character, plain in () if data.isascii() else _INVISIBLE.items():
            data = data.replace(character.encode(), plain)
        data = self._without_comments(data, first_line)
        table, bad_rows = self._table(data)
        count = data.count(b"\n")
        if table.num_rows + len(bad_rows) != count:
            raise BadFileError("a stray quote joins lines, from about here on", first_line)
        fits = np.ones(count, dtype=bool)
        fits[bad_rows] = False
        if bad_rows:
            table = table.take(pyarrow.array(fits.cumsum() - 1, mask=~fits))
        block = Block(first_line + np.arange(count), fits)
        width = len(self.layout.header)
        faults = dict.fromkeys(bad_rows, f"does not have the header's {width} cells")
        is_filled = ~fits
        for name in self.layout.places:
            texts = table[name].combine_chunks()
            is_filled = is_filled | texts.is_valid().to_numpy(zero_copy_only=False)
            faults = self._read_column(block, name, texts) | faults
        faults = {row: reason for row, reason in faults.items() if is_filled[row]}
        self._note_faults(block, faults, data, is_filled)
        return block if is_filled.all() else _only(block, is_filled)

    def _without_comments(self, data: bytes, first_line: int) -> bytes:
        """The data without dmon's padding, and with comments blanked to keep the line numbers."""
        if self.layout.is_dmon or b"#" in data:
            for comment in dict.fromkeys(_COMMENT.findall(data)):
                if comment.startswith(b"#"):
                    line = first_line + data.count(b"\n", 0, data.index(comment))
                    self._is_the_header(comment, line)
            data = _COMMENT.sub(b"", data)
        if not self.layout.is_dmon:
            return data
        # dcgmi writes "GPU 0" in one column.
        text = np.frombuffer(b"\n" + data.replace(b"GPU ", b" ").replace(b"\t", b" "), np.uint8)
        is_padding = (text[1:] == ord(" ")) & np.isin(text[:-1], list(b" \n"))
        return bytes(text[1:][~is_padding]).replace(b" \n", b"\n")

    def _is_the_header(self, line: bytes, number: int) -> bool:
        cells = cells_of(line.decode(), self.layout.separator)
        if cells != self.layout.header and is_header(cells):
            raise BadFileError("the columns change here; split the file at this line", number)
        return cells == self.layout.header

    def _table(self, data: bytes) -> tuple[pyarrow.Table, list[int]]:
        names = [str(place) for place in range(len(self.layout.header))]
        for name, place in self.layout.places.items():
            names[place] = name
        bad_rows: list[int] = []

        def skip(row: csv.InvalidRow) -> str:
            bad_rows.append(row.number - 1)
            return "skip" if len(bad_rows) <= _MOST_BAD_LINES else "error"

        coded = pyarrow.dictionary(pyarrow.int32(), pyarrow.string())
        kinds = {name: pyarrow.string() if name in _TIMES else coded for name in self.layout.places}
        read = csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names)
        parse = csv.ParseOptions(
            delimiter=self.layout.separator, ignore_empty_lines=False, invalid_row_handler=skip
        )
        convert = csv.ConvertOptions(check_utf8=False, null_values=[""], strings_can_be_null=True)
        convert.column_types, convert.include_columns = kinds, list(kinds)
        try:
            return csv.read_csv(pyarrow.BufferReader(data), read, parse, convert), bad_rows
        except pyarrow.ArrowInvalid as error:
            raise BadFileError("most of its lines do not have the header's cells") from error

    def _read_column(self, block: Block, name: str, texts: pyarrow.Array) -> dict[int, str]:
        """Adds a column to the block. Returns the reason for each bad cell, by its row."""
        heading = self.layout.header[self.layout.places[name]]
        conversion = self.layout.conversion(name)
        if name in _TIMES:
            block.numbers[name] = values.read_seconds(texts, conversion[0], self.date_order)
            is_bad = np.isnan(block.numbers[name])
            block.is_usable &= ~is_bad
            return dict.fromkeys(np.flatnonzero(is_bad).tolist(), f"{heading} is not a time")
        distinct = pyarrow.concat_arrays([texts.dictionary, pyarrow.array([""])])
        codes = texts.indices.fill_null(len(distinct) - 1).to_numpy()
        is_unknown = values.says_unknown(distinct)
        if name in LABELS:
            labels = zip(distinct.to_pylist(), is_unknown, strict=True)
            block.labels[name] = codes, ["" if unknown else t.strip() for t, unknown in labels]
            if name != "gpu":
                return {}
            is_missing = is_unknown[codes]
            block.is_usable &= ~is_missing
            return dict.fromkeys(np.flatnonzero(is_missing).tolist(), f"{heading} is missing")
        if name in values.THROTTLES:
            numbers, expected = values.read_throttle_states(name, distinct), "a throttle state"
        else:
            numbers = values.read_numbers(name, distinct, conversion)
            expected = "{:,} to {:,}".format(*values.RANGES[name])
        block.numbers[name], is_bad = numbers[codes], np.isnan(numbers) & ~is_unknown
        return {
            place: f'{heading} is "{distinct[codes[place]].as_py().strip()[:40]}"; expected'
            f" {expected}; left unknown"
            for place in (np.flatnonzero(is_bad[codes]).tolist() if is_bad.any() else [])
        }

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


def _only(block: Block, kept: Flags) -> Block:
    return Block(
        block.lines[kept],
        block.is_usable[kept],
        {name: numbers[kept] for name, numbers in block.numbers.items()},
        {name: (codes[kept], texts) for name, (codes, texts) in block.labels.items()},
        block.problems,
    )
