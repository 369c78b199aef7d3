"""Finds the first slow run of a slowdown, and the facts about the runs that changed with it."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from trainrank.arrays import Floats

NOT_STATED = "not stated"
# Student's t with few degrees of freedom, so that one very slow run says little of the date.
_DEGREES_OF_FREEDOM = 4
# A date whose log likelihood is within this of the best lies in its 95% confidence set.
_PLAUSIBLE = 3.7
# A fact that changes more often than once in this many nights would go with any date.
_NIGHTS_PER_CHANGE = 4
_LONGEST_VALUE = 60

# A fact's values, each with the place of its run.
Stated = list[tuple[int, str]]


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
        old, new = (_shortened(value) for value in (self.old, self.new))
        return f"{_shortened(self.name)} {old} → {new}"

    def can_be_at(self, place: int) -> bool:
        return self.last_old < place <= self.first_new


def likelihoods(
    speeds: Floats, weights: Floats, before: float, after: float, noise: float
) -> Floats:
    """For each run, the log likelihood that it is the first at the new level, less the best."""
    misfits = [
        np.log1p(((speeds - level) / noise) ** 2 / _DEGREES_OF_FREEDOM) for level in (before, after)
    ]
    for_after = weights * (misfits[0] - misfits[1]) * (_DEGREES_OF_FREEDOM + 1) / 2
    totals: Floats = np.cumsum(for_after[::-1])[::-1]
    # The first run is normal, or there would be nothing to compare with.
    totals[0] = -np.inf
    return totals - float(totals.max())


def date_step(
    likelihood: Floats, facts: Sequence[Iterable[str]], night_count: int
) -> tuple[int, list[Change]]:
    """The place of the first slow run, and what changed there.

    `facts` has JSON objects for each run. Among the dates that the speeds allow, one on which
    something changed is the likelier. A fact that merely appears counts only if nothing changed.
    """
    stated = _by_name(facts)
    with_unknown = ((name, _filled(values, len(facts))) for name, values in stated.items())
    # Two, so that a change that is rolled back again still counts.
    most = max(night_count // _NIGHTS_PER_CHANGE, 2)
    for series in (stated.items(), (pair for pair in with_unknown if len(stated[pair[0]]) > 2)):
        changes = [change for name, values in series for change in _changes(name, values, most)]
        places = {change: _likeliest(likelihood, change) for change in changes}
        if plausible := [c for c in changes if likelihood[places[c]] >= -_PLAUSIBLE]:
            best = max(plausible, key=lambda c: likelihood[places[c]] - 2 * np.log(c.change_count))
            return places[best], [c for c in changes if c.can_be_at(places[best])]
    return int(np.argmax(likelihood)), []


def _by_name(facts: Sequence[Iterable[str]]) -> dict[str, Stated]:
    """The facts of trainrank's own fields come first."""
    stated = defaultdict(list)
    for documents in zip(*facts, strict=True):
        for place, document in enumerate(documents):
            for name, value in json.loads(document).items():
                stated[name].append(
                    (place, f"{value:g}" if isinstance(value, float) else str(value))
                )
    return stated


def _filled(values: Stated, run_count: int) -> Stated:
    """The values with one for unknown before the first and after the last, if the fact is steady."""
    if len({value for _, value in values}) > 1:
        return []
    first, last = values[0][0], values[-1][0]
    if len(values) <= last - first:
        return []
    before = [(first - 1, NOT_STATED)] * (first > 0)
    return [*before, *values, *[(last + 1, NOT_STATED)] * (last + 1 < run_count)]


def _changes(name: str, values: Stated, most: int) -> Iterator[Change]:
    switches = [(old, new) for old, new in pairwise(values) if old[1] != new[1]]
    # A fact that few runs state has few switches, even if it differs in each of them.
    if len(switches) <= most and 2 * len(switches) < len(values):
        for (last_old, old), (first_new, new) in switches:
            yield Change(name, old, new, last_old, first_new, len(switches))


def _likeliest(likelihood: Floats, change: Change) -> int:
    first = change.last_old + 1
    return first + int(np.argmax(likelihood[first : change.first_new + 1]))


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 1] + "…"
