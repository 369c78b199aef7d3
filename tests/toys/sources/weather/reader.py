"""Reads one file of thermometer readings."""

from pathlib import Path

import pandas as pd

from trainrank.errors import BadFileError
from trainrank.files import hash_file
from trainrank.parsing.dates import parse_date
from trainrank.parsing.folder import Rejection
from trainrank.parsing.quantities import Amount, parse_amount
from trainrank.parsing.tables import read_tables
from trainrank.schemas.weather import ROOM_READINGS
from trainrank.sources.batch import Batch
from trainrank.sources.declaration import Item


def read_readings(item: Item) -> Batch:
    path, rows = Path(item.location), []
    try:
        contents = read_tables(path, lambda cell: cell.lower() in ROOM_READINGS.columns)
        if not contents.sheets:
            raise BadFileError("has no table with rows in it")
    except BadFileError as error:
        return Batch(hash_file(path), {}, [Rejection(item.name, error.line, str(error))])
    for sheet in contents.sheets:
        names = [heading.lower() for heading in sheet.header]
        for line, *cells in zip(sheet.lines, *(c.to_pylist() for c in sheet.columns), strict=True):
            # An empty cell is "", which would count as a value.
            row = {name: _value(name, c) for name, c in zip(names, cells, strict=True) if c}
            rows.append(row | {"file": item.name, "line": line})
    rejections = [Rejection(item.name, line, reason) for line, reason in contents.rejected]
    return Batch(hash_file(path), {"room_readings": pd.DataFrame(rows, dtype=object)}, rejections)


def _value(name: str, cell: str) -> object:
    """What cannot be read, or could be read in two ways, stays text for the schema to judge."""
    if name == "measured_at" and (date := parse_date(cell)):
        return date.value(order=None) or cell
    if name == "temp_c" and isinstance(amount := parse_amount(cell, units={}), Amount):
        return cell if amount.is_ambiguous else amount.value(mark=None)
    return cell
