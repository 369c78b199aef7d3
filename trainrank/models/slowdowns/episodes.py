"""Describes each slowdown of a history: its size, its dates, what changed, and its end."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import expm1

import numpy as np
from scipy.special import stdtrit

from trainrank.arrays import Codes
from trainrank.models.slowdowns.dating import Change, Facts, date_step, likelihoods
from trainrank.models.slowdowns.histories import History
from trainrank.models.slowdowns.steps import MOST_NIGHTS, Levels, Step, compare, find_steps

# Nights on either side of a step that date it, and in which facts are compared.
_NEARBY = 12
# A slowdown is over once more than half is won back, and less than this is left, in logs.
_RECOVERED_WITHIN = 0.04

# Gives the facts about these rows of the table.
FactsOf = Callable[[Codes], Facts]


@dataclass(frozen=True)
class Episode:
    """A slowdown. Its runs are places in the history, and `before` and `after` are log speeds."""

    first_slow: int
    found: int
    recovered: int | None
    changes: list[Change]
    before: float
    after: float
    # Half of the 95% interval of their difference.
    margin: float
    # The nights that they rest on.
    nights_before: range
    nights_after: range

    def loss(self, margins: int = 0) -> float:
        """The share of the speed that was lost; with -1 or 1 margin, an end of its interval."""
        return -expm1(self.after - self.before - margins * self.margin)


def episodes(history: History, facts_of: FactsOf) -> Iterator[Episode]:
    steps = find_steps(history.nights)
    if not any(step.is_slowdown for step in steps):
        return
    # The first run and the first night of each level. The nights since a step date it better.
    firsts, bounds, changes = [0], [0], []
    for step, end in zip(steps, [*(s.start for s in steps[1:]), len(history.nights)], strict=True):
        first, changed = _date(history, step, range(bounds[-1], end), facts_of)
        night = int(history.night_of_run[first])
        # A night with runs of both levels goes to the level of most of them.
        night += 2 * first > history.night_starts[night : night + 2].sum()
        firsts.append(first)
        bounds.append(int(np.clip(night, bounds[-1] + 2, end - 1)))
        changes.append(changed)
    bounds.append(len(history.nights))
    sides = [_sides(*bounds[n : n + 3]) for n in range(len(steps))]
    levels = [_compare(history, *pair) for pair in sides]
    for n, step in enumerate(steps):
        if step.is_slowdown:
            before, after = levels[n].before.item(), levels[n].after.item()
            normal = before - min((before - after) / 2, _RECOVERED_WITHIN)
            back = (firsts[m + 1] for m in range(n + 1, len(steps)) if levels[m].after > normal)
            margin = (stdtrit(levels[n].degrees_of_freedom, 0.975) * levels[n].error).item()
            found = int(history.night_starts[step.found + 1]) - 1
            dates = firsts[n + 1], found, next(back, None)
            yield Episode(*dates, changes[n], before, after, margin, *sides[n])


def _sides(since: int, start: int, end: int) -> tuple[range, range]:
    return range(max(since, start - MOST_NIGHTS), start), range(
        start, min(end, start + MOST_NIGHTS)
    )


def _compare(history: History, before: range, after: range) -> Levels:
    return compare(*(history.nights[None, side.start : side.stop] for side in (before, after)))


def _date(history: History, step: Step, span: range, facts_of: FactsOf) -> tuple[int, list[Change]]:
    """The first run after a step, and for a slowdown what changed with it."""
    start = max(step.start, span.start + 1)
    levels = _compare(history, *_sides(span.start, start, span.stop))
    first, last = max(span.start, start - _NEARBY), min(span.stop, start + _NEARBY)
    runs = slice(*history.night_starts[[first, last]])
    weights = (
        1 / np.diff(history.night_starts[first : last + 1])[history.night_of_run[runs] - first]
    )
    both = levels.before.item(), levels.after.item()
    likelihood = likelihoods(history.log_speeds[runs], weights, both, levels.noise.item())
    # It cannot have begun after it was found.
    likelihood[history.night_starts[step.found + 1] - runs.start :] = -np.inf
    facts = facts_of(history.rows[runs]) if step.is_slowdown else Facts()
    place, changes = date_step(likelihood, facts, last - first)
    return int(runs.start) + place, changes
