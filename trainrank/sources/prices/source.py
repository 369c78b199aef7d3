"""Declares the sources of prices: today's lists, and the history that is kept of them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from trainrank.errors import SourceError
from trainrank.exchange_rates import parse_rates
from trainrank.files import hash_file, hash_files, hash_json
from trainrank.home import Home
from trainrank.parsing.entry import options_file
from trainrank.settings import load_settings
from trainrank.sources.declaration import Item, Listing, Search, Source
from trainrank.sources.prices.history import day_files, read_day, save_day
from trainrank.sources.prices.lists import PriceList, price_lists
from trainrank.sources.prices.pulls import Pull, describe_failure, refresh
from trainrank.urls import is_remote

if TYPE_CHECKING:
    from pandera.pandas import DataFrameSchema

    from trainrank.sources.batch import Batch


def find_prices(search: Search) -> Listing:
    """Pulls the connected lists. All lists are then one item, as they must share a currency."""
    home, settings = search.request.home, search.request.settings
    pulls = [Pull(*one, home, settings) for one in settings.connections_of("prices").items()]
    pulls = [pull for pull in pulls if not (search.request.offline and is_remote(pull.address))]
    problems = [
        describe_failure(pull, outcome)
        for pull, outcome in zip(pulls, search.try_each(refresh, pulls), strict=True)
        if isinstance(outcome, SourceError)
    ]
    if not (lists := price_lists(home, settings)):
        return Listing([], withdrawn=search.stored, problems=problems)
    pulled = [repr((one.connection, one.pulled_at)) for one in lists]
    revision = hash_json([_hashes(home, lists), pulled, settings.exchange_rates])
    item = Item("prices", revision, detail=(lists, parse_rates(settings.exchange_rates), revision))
    return Listing([item], problems=problems)


def _hashes(home: Home, lists: list[PriceList]) -> dict[str, str]:
    files = (file for one in lists for file in (one.path, options_file(one.path)))
    return hash_files(home.root, (file for file in files if file.is_file()))


def _read_prices(item: Item) -> "Batch":
    from trainrank.sources.prices.price_files import load_prices

    lists, rates, revision = item.detail
    return load_prices(lists, rates).as_batch(revision)


def _price_tables() -> "Sequence[DataFrameSchema]":
    from trainrank.schemas.prices import STATED_PRICES, STATED_PURCHASES

    return [STATED_PRICES, STATED_PURCHASES]


def find_days(search: Search) -> Listing:
    """Adds the prices just read to the history, and lists its days."""
    save_day(search.store, search.request.home)
    hashes = {file: hash_file(file) for file in day_files(search.request.home)}
    return Listing([Item(f.stem, digest, detail=(f, digest)) for f, digest in hashes.items()])


def _history_tables() -> "Sequence[DataFrameSchema]":
    from trainrank.schemas.prices import STATED_PRICE_HISTORY

    return [STATED_PRICE_HISTORY]


PRICES = Source(
    "prices",
    find_prices,
    _read_prices,
    stored_tables=_price_tables,
    noun="folder",
    describe=lambda home, _: {"prices": _hashes(home, price_lists(home, load_settings(home)))},
)
# After PRICES, because sources are read in the order of their declarations.
PRICE_DAYS = Source(
    "price_days",
    find_days,
    lambda item: read_day(*item.detail),
    stored_tables=_history_tables,
    version="1",
    noun="prices of",
    describe=lambda _, days: {"price_days": [day.name for day in days]},
)
