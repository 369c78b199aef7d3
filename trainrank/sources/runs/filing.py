"""Decides where `add` puts a team's file, in the inbox or among prices, and with which options."""

from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from trainrank.files import hash_file
from trainrank.home import Home
from trainrank.parsing.entry import Entry, is_transient, options_file
from trainrank.parsing.options import Options, load_options, stored_options
from trainrank.sources.prices.price_files import Prices, read_prices
from trainrank.sources.runs.entry_reader import EntryContents, read_entry
from trainrank.sources.runs.inbox import companions_of, origin_of


@dataclass(frozen=True)
class Filing:
    """A file or folder to add: where it goes, its options, and what was read from it."""

    entry: Entry
    target: Path
    options: Options
    found: EntryContents | Prices

    @property
    def is_empty(self) -> bool:
        return not (self.found.rows if isinstance(self.found, Prices) else self.found.row_count)


def prepare_filing(home: Home, entry: Entry, given: Options) -> Filing:
    """Reads the entry as the next run would, once it is filed. Changes nothing."""
    target = _target(home, entry, given)
    if not entry.companions and target.exists():
        entry = Entry(entry.path, companions_of(target))
    options = _options(entry, target, given)
    runs = Filing(entry, target, options, read_entry(entry, options))
    if runs.is_empty and entry.path.is_file():
        target = home.prices / entry.path.name
        options = _options(entry, target, given)
        if (prices := read_prices(entry, entry.name, options)).is_price_table:
            return Filing(entry, target, options, prices)
    return runs


def is_in_inbox(home: Home, entry: Entry) -> bool:
    return entry.path.parent.resolve() == home.inbox.resolve()


def _target(home: Home, entry: Entry, given: Options) -> Path:
    """An entry's inbox path: the same for a file edited or moved, a new one for a namesake."""
    if is_in_inbox(home, entry):
        return home.inbox / entry.path.name
    name = Path(entry.path.name)
    if is_transient(name.name):
        name = Path(name.name.strip(".~$") + ".added")
    names = (name if n == 1 else name.with_stem(f"{name.stem}-{n}") for n in count(1))
    places = (home.inbox / candidate for candidate in names)
    return next(place for place in places if _is_free_for(entry, place, given))


def _is_free_for(entry: Entry, place: Path, given: Options) -> bool:
    # The options stay when a file is taken out, as its runs do.
    options = options_file(place)
    earlier = load_options(options) if options.exists() else Options()
    # A logger writes every run to one path, so a new run or host is no edit of the last.
    is_same_run = all(
        len({earlier.values.get(name), given.values.get(name)} - {None}) < 2
        for name in ("run_id", "host")
    )
    if earlier.origin == origin_of(entry.path) and is_same_run:
        return True
    if place.is_file() and entry.path.is_file():
        return hash_file(place) == hash_file(entry.path)
    return not place.exists() and not options.exists()


def _options(entry: Entry, target: Path, given: Options) -> Options:
    """The options to read a file with: those it was added with, unless new ones replace them."""
    earlier = options_file(target)
    kept = load_options(earlier) if earlier.exists() else stored_options(entry)
    return replace(given.over(kept), origin=origin_of(entry.path))
