"""Declares a toy source, which reads the CSV files in a home's weather folder."""

from pathlib import Path

import pandas as pd

from trainrank.files import hash_file
from trainrank.schemas.columns import NUMBER, TEXT, between, column, table
from trainrank.sources.batch import Batch
from trainrank.sources.declaration import Item, Listing, Source

READINGS = table(
    "room_readings",
    "One row per reading of a room's thermometer.",
    {
        "room": column(TEXT, "The room's name.", required=True),
        "temp_c": column(NUMBER, "Its temperature.", between(0, 60), unit="°C", required=True),
    },
)


def find(search):
    files = sorted((search.request.home.root / "weather").glob("*.csv"))
    return Listing([Item(file.name, hash_file(file), location=str(file)) for file in files])


def read(item):
    rows = pd.read_csv(item.location, dtype=object)
    placed = rows.assign(file=item.name, line=rows.index + 2)
    return Batch(hash_file(Path(item.location)), {"room_readings": placed})


WEATHER = Source(
    "weather", find, read, stored_tables=lambda: [READINGS], published_tables=lambda: [READINGS]
)
