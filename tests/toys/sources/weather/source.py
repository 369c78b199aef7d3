"""Declares a toy source, which reads the files in a home's folder `weather`."""

from typing import TYPE_CHECKING

from trainrank.files import hash_file
from trainrank.sources.declaration import Item, Listing, Search, Source

if TYPE_CHECKING:
    from pandera.pandas import DataFrameSchema

    from trainrank.sources.batch import Batch


def _find(search: Search) -> Listing:
    files = sorted((search.request.home.root / "weather").glob("*.csv"))
    items = [Item(file.name, stamp=hash_file(file), location=str(file)) for file in files]
    return Listing(items, withdrawn=search.stored.keys() - {item.name for item in items})


def _read(item: Item) -> "Batch":
    from trainrank.sources.weather.reader import read_readings

    return read_readings(item)


def _tables() -> "list[DataFrameSchema]":
    from trainrank.schemas.weather import ROOM_READINGS

    return [ROOM_READINGS]


WEATHER = Source(
    "weather", _find, _read, stored_tables=_tables, published_tables=_tables, noun="weather file"
)
