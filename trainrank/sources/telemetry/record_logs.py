"""Opens telemetry that is stored as Parquet, JSON or Prometheus's text, and reads it in blocks."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow
import pyarrow.parquet
from numpy.typing import NDArray

from trainrank.errors import BadFileError
from trainrank.files import hash_file
from trainrank.sources.telemetry import headings
from trainrank.sources.telemetry.columns import Block, Problem, read_columns
from trainrank.sources.telemetry.layout import (
    RUN_RESULT,
    Layout,
    Rows,
    is_telemetry,
    layout_of,
    missing_column,
)
from trainrank.sources.telemetry.records import (
    GROUPS,
    PROMETHEUS_LINE,
    Item,
    Record,
    json_items,
    prometheus_items,
)

_SAMPLE_ROWS = 200
_BLOCK_RECORDS = 2**15
_BLOCK_ROWS = 2**18
_MOST_HEADINGS = 5000
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*)"')


@dataclass
class RecordLog:
    """A log that is read record by record."""

    path: Path
    layout: Layout
    date_order: str | None
    read_items: Callable[[Path], Iterator[Item]]
    sha256: str = ""

    def blocks(self) -> Iterator[Block]:
        self.sha256, items = hash_file(self.path), self.read_items(self.path)
        while batch := list(islice(items, _BLOCK_RECORDS)):
            if problems := [(line, item) for line, item in batch if isinstance(item, str)]:
                yield Block.without_rows(list[Problem](problems))
            if records := [item for _, item in batch if isinstance(item, dict)]:
                lines = np.array([line for line, item in batch if isinstance(item, dict)])
                yield _block(self._columns(records), lines, self.layout, self.date_order)

    def _columns(self, records: list[Record]) -> dict[str, pyarrow.Array]:
        layout, known = self.layout, set(self.layout.header)
        more = [name for name in _names(records) if name not in known]
        layout.extend(more[: max(_MOST_HEADINGS - len(known), 0)])
        wanted = {name: layout.heading(name) for name in layout.places}
        return {
            name: pyarrow.array([record.get(heading) for record in records], pyarrow.string())
            for name, heading in wanted.items()
        }


@dataclass
class ParquetLog:
    """A log in Parquet. Rows stand in for lines."""

    path: Path
    layout: Layout
    date_order: str | None
    sha256: str = ""

    def blocks(self) -> Iterator[Block]:
        self.sha256, first = hash_file(self.path), 1
        wanted = {name: self.layout.heading(name) for name in self.layout.places}
        try:
            for table in _parquet_tables(self.path, _BLOCK_ROWS, list(wanted.values())):
                columns = {name: table[text].combine_chunks() for name, text in wanted.items()}
                lines = first + np.arange(table.num_rows)
                yield _block(columns, lines, self.layout, self.date_order)
                first += table.num_rows
        except (pyarrow.ArrowException, OSError) as error:
            raise BadFileError("a damaged or half-written Parquet file") from error


def open_parquet(path: Path, mapped: dict[str, str], order: str | None) -> ParquetLog | None:
    try:
        table = next(_parquet_tables(path, _SAMPLE_ROWS, None), None)
        if table is None:
            return None
        plain = [f.name for f in table.schema if not pyarrow.types.is_nested(f.type)]
        columns = [table[name].cast("string").fill_null("").to_pylist() for name in plain]
    # The readers of runs name the damage.
    except (pyarrow.ArrowException, OSError):
        return None
    layout = _layout("Parquet", plain, [list(row) for row in zip(*columns, strict=True)], mapped)
    if layout and "timestamp" in layout.places:
        # A column of timestamps prints its decimals whatever the clock was that filled it.
        times = columns[layout.places["timestamp"]]
        layout.has_fine_times &= not all(re.search(r":\d\d\.0+(?!\d)", time) for time in times)
    return ParquetLog(path, layout, order) if layout else None


def open_json(path: Path, head: str, mapped: dict[str, str], order: str | None) -> RecordLog | None:
    if not mapped and not _may_hold_sensors(head):
        return None
    is_lines = re.match(r"\s*\{.*\}\s*\n\s*\{", head)
    return _open_records(path, "JSON Lines" if is_lines else "JSON", json_items, mapped, order)


def open_scrape(path: Path, mapped: dict[str, str], order: str | None) -> RecordLog | None:
    return _open_records(path, "Prometheus text", prometheus_items, mapped, order)


def is_scrape(lines: list[str]) -> bool:
    """Whether these are the first lines of what a Prometheus exporter serves."""
    first = next((line for line in lines if line.strip() and not line.startswith("#")), "")
    is_declared = "{" in first or any(line.startswith("# TYPE ") for line in lines[:5])
    return is_declared and bool(PROMETHEUS_LINE.fullmatch(first))


def _open_records(
    path: Path,
    container: str,
    read_items: Callable[[Path], Iterator[Item]],
    mapped: dict[str, str],
    order: str | None,
) -> RecordLog | None:
    items = islice(read_items(path), _SAMPLE_ROWS)
    records = [item for _, item in items if isinstance(item, dict)]
    header = _names(records)[:_MOST_HEADINGS]
    rows = [[record.get(name, "") for name in header] for record in records]
    layout = _layout(container, header, rows, mapped) if rows else None
    return RecordLog(path, layout, order, read_items) if layout else None


def _may_hold_sensors(head: str) -> bool:
    """A look at the quoted names, which spares a file of runs from being parsed twice."""
    names = {name for name in _QUOTED.findall(head) if name[:1].isalpha()}
    if headings.producer_of(names) or "resultType" in names:
        return True
    has_sensor = "value" in names or any(headings.metric_meaning(name, {}) for name in names)
    return has_sensor and not any(map(RUN_RESULT.match, names))


def _names(records: list[Record]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(records)))


def _layout(container: str, header: list[str], rows: Rows, mapped: dict[str, str]) -> Layout | None:
    layout = layout_of(container, header, rows, mapped)
    if is_telemetry(layout, rows):
        return layout
    if mapped:
        raise missing_column(header, mapped)
    return None


def _parquet_tables(path: Path, rows: int, wanted: list[str] | None) -> Iterator[pyarrow.Table]:
    with path.open("rb") as file:
        parquet = pyarrow.parquet.ParquetFile(file)
        columns = wanted and [n for n in parquet.schema_arrow.names if n in wanted or n in GROUPS]
        for batch in parquet.iter_batches(rows, columns=columns):
            # Arrow trusts a file's offsets, so a damaged one would lead outside its buffers.
            batch.validate(full=True)
            yield _ungrouped(batch)


def _ungrouped(batch: pyarrow.RecordBatch) -> pyarrow.Table:
    """The batch with the fields of a struct such as `labels` as columns of their own."""
    columns: dict[str, pyarrow.Array] = {}
    for name, column in zip(batch.column_names, batch.columns, strict=True):
        if name in GROUPS and pyarrow.types.is_struct(column.type):
            columns |= dict(zip(column.type.names, column.flatten(), strict=True))
        else:
            columns[name] = column
    return pyarrow.table(columns)


def _block(
    columns: dict[str, pyarrow.Array], lines: NDArray[np.int64], layout: Layout, order: str | None
) -> Block:
    block = Block(lines, np.ones(len(lines), dtype=bool))
    faults = read_columns(block, columns, layout, order)
    block.problems = [(int(lines[row]), reason) for row, reason in sorted(faults.items())]
    return block
