"""Decides where `add` puts a team's file, in the inbox or among prices, and with which options."""

from dataclasses import dataclass, replace
from pathlib import Path

from trainrank.errors import UserError
from trainrank.exchange_rates import parse_rates
from trainrank.files import hash_file
from trainrank.home import Home
from trainrank.parsing.entry import Entry, is_transient, options_file
from trainrank.parsing.fields import PRICE_LIST_FIELDS
from trainrank.parsing.options import Options, load_options, stored_options
from trainrank.settings import load_settings
from trainrank.sources.prices.currency import in_one_currency
from trainrank.sources.prices.lists import SKYPILOT_FILE, named_provider
from trainrank.sources.prices.price_files import read_prices
from trainrank.sources.prices.stated import Prices
from trainrank.sources.runs.contents import EntryContents
from trainrank.sources.runs.entry_reader import read_entry
from trainrank.sources.runs.inbox import companions_of, namesakes, origin_of


@dataclass(frozen=True)
class Filing:
    """A file or folder to add: where it goes, its options, and what was read from it."""

    entry: Entry
    target: Path
    options: Options
    found: EntryContents | Prices

    @property
    def is_empty(self) -> bool:
        return not (self.found.every if isinstance(self.found, Prices) else self.found.row_count)


def prepare_filing(home: Home, entry: Entry, given: Options) -> Filing:
    """Reads the entry as the next run would, once it is filed. Changes nothing."""
    target = _target(home.inbox, entry, given, told_apart_by=("run_id", "host"))
    if not entry.companions and target.exists():
        entry = Entry(entry.path, companions_of(target))
    options = _options(entry, target, given)
    runs = Filing(entry, target, options, read_entry(entry, options))
    if runs.is_empty and entry.path.is_file():
        if prices := _price_filing(home, entry, given):
            return prices
    elif for_prices := sorted(PRICE_LIST_FIELDS.keys() & {*given.values, *given.columns}):
        raise UserError(f"{for_prices[0]} is a field of price lists, and {entry.name} has runs.")
    return runs


def _price_filing(home: Home, entry: Entry, given: Options) -> Filing | None:
    # The copy leaves the folder that names its cloud behind.
    is_named = "provider" in (*given.values, *given.columns)
    if entry.path.name.lower() == SKYPILOT_FILE and not (is_named or lies_in(home.prices, entry)):
        given = replace(given, values=given.values | {"provider": named_provider(entry.path)})
    target = _target(home.prices, entry, given, told_apart_by=("provider",))
    options = _options(entry, target, given)
    prices = read_prices(entry, target.name, options)
    if not prices.is_price_table:
        return None
    rates = parse_rates(load_settings(home).exchange_rates)
    return Filing(entry, target, options, in_one_currency(prices, rates))


def lies_in(folder: Path, entry: Entry) -> bool:
    return entry.path.parent.resolve() == folder.resolve()


def _target(folder: Path, entry: Entry, given: Options, told_apart_by: tuple[str, ...]) -> Path:
    """An entry's place in the folder: the same for a file edited or moved, new for a namesake.

    A logger or a download writes one path again and again, so a file with another --set value for
    one of `told_apart_by` is no edit of the last.
    """
    if lies_in(folder, entry):
        return folder / entry.path.name
    name = entry.path.name
    places = namesakes(folder / (name.strip(".~$") + ".added" if is_transient(name) else name))
    return next(place for place in places if _is_free_for(entry, place, given, told_apart_by))


def _is_free_for(entry: Entry, place: Path, given: Options, told_apart_by: tuple[str, ...]) -> bool:
    # The options stay when a file is taken out, as its runs do.
    options = options_file(place)
    earlier = load_options(options) if options.exists() else Options()
    stated = ({earlier.values.get(name), given.values.get(name)} for name in told_apart_by)
    is_alike = all(len(values - {None}) < 2 for values in stated)
    if earlier.origin == origin_of(entry.path) and is_alike:
        return True
    if place.is_file() and entry.path.is_file():
        return hash_file(place) == hash_file(entry.path)
    return not place.exists() and not options.exists()


def _options(entry: Entry, target: Path, given: Options) -> Options:
    """The options to read a file with: those it was added with, unless new ones replace them."""
    earlier = options_file(target)
    kept = load_options(earlier) if earlier.exists() else stored_options(entry)
    return replace(given.over(kept), origin=origin_of(entry.path))
