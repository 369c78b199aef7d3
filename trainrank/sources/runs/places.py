"""Chooses the name under which `add` files a file: its own, or NAME-2 if a namesake has that."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from trainrank.files import hash_file
from trainrank.parsing.entry import Entry, is_transient, options_file
from trainrank.parsing.options import Options, load_options
from trainrank.sources.runs.inbox import namesakes, origin_of

_HEAD_BYTES = 2**16


def lies_in(folder: Path, entry: Entry) -> bool:
    return entry.path.parent.resolve() == folder.resolve()


class Places:
    """The places in one folder, for the files of one call.

    A logger or a download writes one path again and again, so a file with another --set value for
    one of `told_apart_by` is no edit of the last.
    """

    def __init__(self, folder: Path, told_apart_by: tuple[str, ...]) -> None:
        self._folder, self._told_apart_by = folder, told_apart_by
        # Thousands of jobs each write a results.json. So that each need not be held against all
        # before it, the places that were found taken are kept: by name, and by what they hold.
        self._taken: dict[Path, dict[Path, int]] = defaultdict(dict)
        self._by_fingerprint: dict[str, set[Path]] = defaultdict(set)

    def choose(self, entry: Entry, given: Options) -> Path:
        """An entry's place: the same for a file edited or moved, and a new one for a namesake."""
        name = entry.path.name
        if lies_in(self._folder, entry):
            place = self._folder / name
        else:
            first = self._folder / (name.strip(".~$") + ".added" if is_transient(name) else name)
            place = self._first_free(
                first, entry, lambda place: _is_free_for(entry, place, given, self._told_apart_by)
            )
        # It may be filed there, and change what a taken place holds.
        self._note(place, _fingerprints(entry.path, origin_of(entry.path)))
        return place

    def _first_free(self, first: Path, entry: Entry, is_free: Callable[[Path], bool]) -> Path:
        taken = self._taken[first]
        fingerprints = _fingerprints(entry.path, origin_of(entry.path)) if taken else []
        alike = {
            place for mark in fingerprints for place in taken.keys() & self._by_fingerprint[mark]
        }
        if own := next(filter(is_free, sorted(alike, key=taken.__getitem__)), None):
            return own
        places = namesakes(first, start=len(taken) + 1)
        while not is_free(place := next(places)):
            taken[place] = len(taken)
            self._note(place, _fingerprints(place, _earlier_options(place).origin))
        return place

    def _note(self, place: Path, fingerprints: list[str]) -> None:
        for mark in fingerprints:
            self._by_fingerprint[mark].add(place)


def _fingerprints(path: Path, origin: str) -> list[str]:
    """A file's origin, and a hash of its start. A taken place is its own only if one is shared."""
    if not os.access(path, os.R_OK) or not path.is_file():
        return [origin]
    with path.open("rb") as file:
        return [origin, hashlib.sha256(file.read(_HEAD_BYTES)).hexdigest()]


def _earlier_options(place: Path) -> Options:
    # The options stay when a file is taken out, as its runs do.
    options = options_file(place)
    return load_options(options) if options.exists() else Options()


def _is_free_for(entry: Entry, place: Path, given: Options, told_apart_by: tuple[str, ...]) -> bool:
    """Whether the place is empty, or holds this file or an earlier version of it."""
    earlier = _earlier_options(place)
    stated = ({earlier.values.get(name), given.values.get(name)} for name in told_apart_by)
    is_alike = all(len(values - {None}) < 2 for values in stated)
    if earlier.origin == origin_of(entry.path) and is_alike:
        return True
    if place.is_file() and entry.path.is_file():
        return hash_file(place) == hash_file(entry.path)
    return not place.exists() and not options_file(place).exists()
