"""Reads Parquet and Arrow files into sheets of text."""

from collections.abc import Iterable
from pathlib import Path

import pyarrow
import pyarrow.compute as pc
import pyarrow.ipc
import pyarrow.parquet
from pyarrow import types

from trainrank.errors import BadFileError
from trainrank.parsing import sheet
from trainrank.parsing.sheet import EXACT, MAX_FILE_BYTES, Cells, Contents, Sheet, check_size

FORMATS = {b"PAR1": "Parquet", b"ARRO": "Arrow", b"\xff\xff\xff\xff": "Arrow stream"}


def read_columnar(path: Path, kind: str) -> Contents:
    try:
        with path.open("rb") as file:
            table = _gather(_batches(file, kind))
        while any(types.is_struct(column.type) for column in table.columns):
            table = table.flatten()
        check_size(table.num_rows, table.num_columns)
        columns = [_as_text(column) for column in table.columns]
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise BadFileError(f"a damaged or half-written {kind} file") from error
    # Rows stand in for lines.
    lines: list[int | None] = list(range(1, table.num_rows + 1))
    only = Sheet(table.column_names, columns, lines, has_decimal_dots=True)
    return Contents(kind, [only] if lines else [])


def _batches(file: object, kind: str) -> Iterable[pyarrow.RecordBatch]:
    if kind == "Parquet":
        parquet = pyarrow.parquet.ParquetFile(file)
        check_size(parquet.metadata.num_rows, parquet.metadata.num_columns)
        yield from parquet.iter_batches(sheet.BATCH_ROWS)
    elif kind == "Arrow":
        reader = pyarrow.ipc.open_file(file)
        yield from map(reader.get_batch, range(reader.num_record_batches))
    else:
        yield from pyarrow.ipc.open_stream(file)


def _gather(batches: Iterable[pyarrow.RecordBatch]) -> pyarrow.Table:
    kept, rows, size = [], 0, 0
    for batch in batches:
        # Arrow's reader trusts a file's offsets, so a damaged one would lead outside its buffers.
        batch.validate(full=True)
        rows, size = rows + batch.num_rows, size + batch.nbytes
        check_size(rows, batch.num_columns)
        if size > MAX_FILE_BYTES:
            raise BadFileError(f"unpacks to more than the limit of {MAX_FILE_BYTES // 2**20} MB")
        kept.append(batch)
    return pyarrow.Table.from_batches(kept) if kept else pyarrow.table({})


def _as_text(column: pyarrow.ChunkedArray) -> Cells:
    if types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    kind = column.type
    if types.is_duration(kind):
        counts = column.cast("int64").cast("string")
        return pc.binary_join_element_wise(EXACT, counts, kind.unit, "")
    if types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind):
        return pc.binary_join_element_wise(EXACT, column.cast("string"), "")
    if types.is_timestamp(kind):
        # Dropping the zone leaves the time in UTC.
        return column.cast(pyarrow.timestamp(kind.unit)).cast("string")
    try:
        return column.cast("string")
    except pyarrow.ArrowException:
        cells = [sheet.cell_of(value) for value in column.to_pylist()]
        return pyarrow.chunked_array([sheet.as_cells(cells)])
