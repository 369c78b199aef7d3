"""Reads one file of thermometer readings."""

from pathlib import Path

import pandas as pd

from trainrank.errors import BadFileError
from trainrank.files import hash_file
from trainrank.parsing.folder import Rejection
from trainrank.parsing.tables import read_tables
from trainrank.schemas.weather import ROOM_READINGS
from trainrank.sources.batch import Batch
from trainrank.sources.declaration import Item


def read_readings(item: Item) -> Batch:
    path = Path(item.location)
    try:
        contents = read_tables(path, lambda cell: cell.lower() in ROOM_READINGS.columns)
    except BadFileError as error:
        return Batch(hash_file(path), {}, [Rejection(item.name, error.line, str(error))])
    rows = [
        dict(zip(map(str.lower, sheet.header), cells, strict=True), file=item.name, line=line)
        for sheet in contents.sheets
        for line, *cells in zip(sheet.lines, *(c.to_pylist() for c in sheet.columns), strict=True)
    ]
    rejections = [Rejection(item.name, line, reason) for line, reason in contents.rejected]
    return Batch(hash_file(path), {"room_readings": pd.DataFrame(rows, dtype=object)}, rejections)
