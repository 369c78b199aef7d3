"""Decides where `add` puts a team's file, in the inbox or among prices, and with which options."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from trainrank.errors import UserError
from trainrank.exchange_rates import parse_rates
from trainrank.home import Home
from trainrank.parsing.entry import Entry, options_file
from trainrank.parsing.fields import PRICE_LIST_FIELDS
from trainrank.parsing.options import Options, load_options, stored_options
from trainrank.settings import load_settings
from trainrank.sources.prices.currency import in_one_currency
from trainrank.sources.prices.lists import SKYPILOT_FILE, named_provider
from trainrank.sources.prices.price_files import read_prices
from trainrank.sources.prices.stated import Prices
from trainrank.sources.runs.contents import EntryContents
from trainrank.sources.runs.entry_reader import StartedEntry, finish_in_batches, read_entry
from trainrank.sources.runs.inbox import Companions, origin_of
from trainrank.sources.runs.places import Places, lies_in


@dataclass(frozen=True)
class Filing:
    """A file or folder to add: where it goes, its options, and what was read from it."""

    entry: Entry
    target: Path
    options: Options
    found: EntryContents | Prices
    # The environment files that lie beside the target now.
    beside_target: list[Path] = field(default_factory=list)

    @property
    def is_empty(self) -> bool:
        return not (self.found.every if isinstance(self.found, Prices) else self.found.row_count)


@dataclass(frozen=True)
class _Plan:
    """Where an entry of runs would go as the inbox is now, and what it would be read with."""

    target: Path
    beside_target: list[Path]
    options: Options
    # The entry's path and then its environment files, each with the time of its last change.
    files: list[tuple[Path, int]]

    def listed(self) -> Entry:
        path, *environments = (path for path, _ in self.files)
        return Entry(path, environments)


def prepare_filings(home: Home, entries: list[Entry], given: Options) -> Iterator[Filing]:
    """Reads each entry as the next run would, once it is filed. Changes nothing.

    The caller may file each before it takes the next. That can take the name that a later one
    would have had, so each is planned again in its turn, and read again if it would read otherwise.
    """
    inbox, companions = Places(home.inbox, ("run_id", "host")), Companions()
    prices = Places(home.prices, ("provider",))
    plans = [_plan(entry, given, inbox, companions) for entry in entries]
    pairs = list(zip(entries, plans, strict=True))
    listed = [e if e.companions or not plan.files[1:] else plan.listed() for e, plan in pairs]
    started = map(StartedEntry, listed, (plan.options for plan in plans))
    read = chain.from_iterable(finish_in_batches(started))
    for (named, first), as_listed, contents in zip(pairs, listed, read, strict=True):
        plan, entry, found = _plan(named, given, inbox, companions), as_listed, contents
        if (plan.options, plan.files) != (first.options, first.files):
            found = read_entry(entry := plan.listed(), plan.options)
        names = (path.removeprefix(entry.path.name) for path in entry.companions)
        companions.expect(home.inbox, [plan.target.name + name for name in ("", *names)])
        runs = Filing(entry, plan.target, plan.options, found, plan.beside_target)
        yield _runs_or_prices(home, runs, given, prices)


def _plan(entry: Entry, given: Options, inbox: Places, companions: Companions) -> _Plan:
    target = inbox.choose(entry, given)
    beside = companions.of(target)
    environments = list(entry.companions.values()) or (beside if target.exists() else [])
    files = [(p, p.stat().st_ctime_ns if p.exists() else 0) for p in (entry.path, *environments)]
    return _Plan(target, beside, _options(entry, target, given), files)


def _runs_or_prices(home: Home, runs: Filing, given: Options, places: Places) -> Filing:
    entry = runs.entry
    if runs.is_empty and entry.path.is_file():
        return _price_filing(home, entry, given, places) or runs
    if for_prices := sorted(PRICE_LIST_FIELDS.keys() & {*given.values, *given.columns}):
        raise UserError(f"{for_prices[0]} is a field of price lists, and {entry.name} has runs.")
    return runs


def _price_filing(home: Home, entry: Entry, given: Options, places: Places) -> Filing | None:
    # The copy leaves the folder that names its cloud behind.
    is_named = "provider" in (*given.values, *given.columns)
    if entry.path.name.lower() == SKYPILOT_FILE and not (is_named or lies_in(home.prices, entry)):
        given = replace(given, values=given.values | {"provider": named_provider(entry.path)})
    target = places.choose(entry, given)
    options = _options(entry, target, given)
    prices = read_prices(entry, target.name, options)
    if not prices.is_price_table:
        return None
    rates = parse_rates(load_settings(home).exchange_rates)
    return Filing(entry, target, options, in_one_currency(prices, rates))


def _options(entry: Entry, target: Path, given: Options) -> Options:
    """The options to read a file with: those it was added with, unless new ones replace them."""
    earlier = options_file(target)
    kept = load_options(earlier) if earlier.exists() else stored_options(entry)
    return replace(given.over(kept), origin=origin_of(entry.path))
