"""Declares the source of prices. All price files are one item, as they must share a currency."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from trainrank.files import hash_files, hash_json
from trainrank.home import Home
from trainrank.sources.declaration import Item, Listing, Search, Source
from trainrank.sources.runs.inbox import price_files

if TYPE_CHECKING:
    from pandera.pandas import DataFrameSchema

    from trainrank.sources.batch import Batch


def find_prices(search: Search) -> Listing:
    home = search.request.home
    if not price_files(home):
        return Listing([], withdrawn=search.stored)
    return Listing([Item("prices", hash_json(_hashes(home)), detail=home)])


def _hashes(home: Home) -> dict[str, str]:
    return hash_files(home.root, [*home.prices.glob("*.toml"), *price_files(home)])


def _read(item: Item) -> "Batch":
    from trainrank.sources.prices.price_files import load_prices

    return load_prices(item.detail).as_batch(hash_json(_hashes(item.detail)))


def _tables() -> "Sequence[DataFrameSchema]":
    from trainrank.schemas.prices import STATED_PRICES

    return [STATED_PRICES]


PRICES = Source(
    "prices",
    find_prices,
    _read,
    stored_tables=_tables,
    noun="folder",
    describe=lambda home, _: {"prices": _hashes(home)},
)
