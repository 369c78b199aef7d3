"""Finds the first slow run of a slowdown, and the facts about the runs that changed with it."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from trainrank.arrays import Floats

_NOT_STATED = "not stated"
# Student's t with few degrees of freedom, so that one very slow run says little of the date.
_DEGREES_OF_FREEDOM = 4
# A date whose log likelihood is within this of the best lies in its 95% confidence set.
_PLAUSIBLE = 3.7
# A fact that changes more often than once in this many nights would go with any date.
_NIGHTS_PER_CHANGE = 4
_LONGEST_VALUE = 60

# A fact's values, each with the place of its run.
Stated = list[tuple[int, str]]


class Facts(NamedTuple):
    """For each run, a JSON object of its software and hosts, and one of its other columns."""

    fields: Iterable[str] = ()
    other: Iterable[str] = ()


@dataclass(frozen=True)
class Change:
    """A fact that has one value up to a run, and another from a later run on."""

    name: str
    old: str
    new: str
    last_old: int
    first_new: int
    # How often the fact changes in all, around the slowdown.
    change_count: int

    def __str__(self) -> str:
        return "{} {} → {}".format(*map(_shortened, (self.name, self.old, self.new)))


def likelihoods(speeds: Floats, weights: Floats, levels: Iterable[float], noise: float) -> Floats:
    """For each run, the log likelihood that it is the first at the second of the two levels."""
    old, new = (np.log1p(((speeds - at) / noise) ** 2 / _DEGREES_OF_FREEDOM) for at in levels)
    for_new = weights * (old - new) * (_DEGREES_OF_FREEDOM + 1) / 2
    totals: Floats = np.cumsum(for_new[::-1])[::-1]
    # The first run is normal, or there would be nothing to compare with.
    totals[0] = -np.inf
    return totals


def date_step(likelihood: Floats, facts: Facts, night_count: int) -> tuple[int, list[Change]]:
    """The place of the first slow run, and what changed there.

    Among the dates that the speeds allow, one on which something changed is the likelier.
    A fact that merely appears or goes counts only if nothing else changed.
    """
    fields, other = map(_by_name, facts)
    # Two at least, so that a change that is rolled back again still counts.
    most = max(night_count // _NIGHTS_PER_CHANGE, 2)
    named = list(_changes(fields, most))
    # A column that was read as a field may be among the others too.
    same = {(change.old, change.new) for change in named}
    named += [c for c in _changes(other, most) if (c.old, c.new) not in same]
    for changes in (named, list(_appearances(fields | other, len(likelihood)))):
        places = {change: _likeliest(likelihood, change) for change in changes}
        scores = {
            change: likelihood[place] - 2 * np.log(change.change_count)
            for change, place in places.items()
            if likelihood[place] >= likelihood.max() - _PLAUSIBLE
        }
        if scores:
            place = places[max(scores, key=scores.__getitem__)]
            return place, [c for c in changes if c.last_old < place <= c.first_new]
    return int(np.argmax(likelihood)), []


def _by_name(documents: Iterable[str]) -> dict[str, Stated]:
    stated = defaultdict(list)
    for place, document in enumerate(documents):
        for name, value in json.loads(document).items():
            stated[name].append((place, f"{value:g}" if isinstance(value, float) else str(value)))
    return stated


def _changes(stated: dict[str, Stated], most: int) -> Iterator[Change]:
    for name, values in stated.items():
        switches = [(old, new) for old, new in pairwise(values) if old[1] != new[1]]
        # A fact that few runs state has few switches, even if it differs in each of them.
        if len(switches) <= most and 2 * len(switches) < len(values):
            for (last_old, old), (first_new, new) in switches:
                yield Change(name, old, new, last_old, first_new, len(switches))


def _appearances(stated: dict[str, Stated], run_count: int) -> Iterator[Change]:
    """The facts with one value, in three or more runs in a row and in no other."""
    for name, values in stated.items():
        (first, value), (last, _) = values[0], values[-1]
        if 3 <= len(values) == last - first + 1 and all(one == value for _, one in values):
            if first > 0:
                yield Change(name, _NOT_STATED, value, first - 1, first, 1)
            if last + 1 < run_count:
                yield Change(name, value, _NOT_STATED, last, last + 1, 1)


def _likeliest(likelihood: Floats, change: Change) -> int:
    first = change.last_old + 1
    return first + int(np.argmax(likelihood[first : change.first_new + 1]))


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 1] + "…"
