"""Finds the steps in a series of nightly log speeds, by replaying it night after night.

Each night is judged only by the nights up to it, so a later night never takes a finding back.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from trainrank.arrays import Codes, Flags, Floats

# Each night, the last 3, 4, ... nights are held against up to MOST_NIGHTS before them.
_SPANS = np.array([3, 4, 5, 6, 8, 12, 20])
MOST_NIGHTS = 30
_LEAST_BEFORE = 5
LEAST_NIGHTS = _LEAST_BEFORE + int(_SPANS[0])
# In logs. A smaller step is no news, and equal values do not show that there is no noise.
_LEAST_STEP, _LEAST_NOISE = 0.04, 0.005
# The chance that noise passes one test. It is this small because every configuration is tested
# every night. A history is short for few nights only, so one of half the length is allowed twice
# the chance. The end of a slowdown alerts nobody, and so needs less proof.
_CHANCE, _CHANCE_OF_RECOVERY = 2e-5, 1e-3
# A night counts as no further from its side's median than this many standard deviations.
_CLIP = 2.5
# The share of the nights that set the first, rough noise, and how far that share of normal noise
# reaches. The median would be 0 for figures that are rounded and mostly equal.
_BULK, _BULK_REACH = 0.75, 1.15
# The share of the last nights that must lie beyond half the step.
_MOSTLY = 0.8
# The highest chance that they all do so as mere bad nights, as often as there were such before.
_CHANCE_OF_BAD_NIGHTS = 2e-4
# The correlation of successive nights is held toward 0, as if this many more showed none.
_CORRELATION_NIGHTS, _MOST_CORRELATION = 5, 0.8
# Nights that are judged at once. Those after a step are judged anew.
_BLOCK = 64


@dataclass(frozen=True)
class Step:
    """A change of level: its first night, and the night on which there was enough proof of it."""

    start: int
    found: int
    is_slowdown: bool


@dataclass(frozen=True)
class Levels:
    """The mean log speeds before and after a step, and the noise of a night, for many steps."""

    before: Floats
    after: Floats
    noise: Floats
    # Of one night's noise with the next one's, if it is positive.
    correlation: Floats
    before_count: Codes
    after_count: Codes

    @property
    def size(self) -> Floats:
        return self.after - self.before

    @property
    def error(self) -> Floats:
        """The standard error of the size. Nights that resemble their neighbours tell less."""
        rho = self.correlation
        variances = (
            ((1 + rho) / (1 - rho) - 2 * rho * (1 - rho**count) / (count * (1 - rho) ** 2)) / count
            for count in (self.before_count, self.after_count)
        )
        return self.noise * np.sqrt(sum(variances))

    @property
    def degrees_of_freedom(self) -> Codes:
        return self.before_count + self.after_count - 2


def find_steps(nights: Floats) -> list[Step]:
    steps: list[Step] = []
    first = LEAST_NIGHTS - 1
    while first < len(nights):
        judged = np.arange(first, min(first + _BLOCK, len(nights)))
        step = _first_step(nights, judged, steps[-1] if steps else None)
        steps += [step] if step else []
        first = (step.found if step else int(judged[-1])) + 1
    return steps


def compare(before: Floats, after: Floats) -> Levels:
    """Robust means of each row's two sides, with their pooled noise. NaN stands for no night."""
    counts = [np.isfinite(side).sum(axis=1) for side in (before, after)]
    medians = [_quantile(side, 0.5) for side in (before, after)]
    offsets = [before - medians[0][:, None], after - medians[1][:, None]]
    rough = _quantile(np.abs(np.hstack(offsets)), _BULK) / _BULK_REACH
    reach = _CLIP * np.maximum(rough, _LEAST_NOISE)[:, None]
    clipped = [np.clip(side, -reach, reach) for side in offsets]
    means = [np.nansum(side, axis=1) / count for side, count in zip(clipped, counts, strict=True)]
    left = [side - mean[:, None] for side, mean in zip(clipped, means, strict=True)]
    freedom = counts[0] + counts[1] - 2
    squares = np.maximum(np.nansum(np.hstack(left) ** 2, axis=1), freedom * _LEAST_NOISE**2)
    products = np.nansum(np.hstack([side[:, 1:] * side[:, :-1] for side in left]), axis=1)
    # Taking out two means makes neighbours look less alike than they are. Few nights tell little.
    seen = (products / squares + 2 / freedom) * freedom / (freedom + _CORRELATION_NIGHTS)
    correlation = np.clip(seen, 0, _MOST_CORRELATION)
    before, after = (median + mean for median, mean in zip(medians, means, strict=True))
    return Levels(before, after, np.sqrt(squares / freedom), correlation, *counts)


def _first_step(nights: Floats, judged: Codes, last: Step | None) -> Step | None:
    """The step that the earliest of the judged nights proves, since the last step."""
    since, may_recover = (last.start, last.is_slowdown) if last else (0, False)
    ends, spans = np.repeat(judged + 1, len(_SPANS)), np.tile(_SPANS, len(judged))
    has_enough = ends - spans - since >= (_SPANS[0] if may_recover else _LEAST_BEFORE)
    ends, starts = ends[has_enough], (ends - spans)[has_enough]
    before = _windows(nights, np.maximum(starts - MOST_NIGHTS, since), starts, MOST_NIGHTS)
    after = _windows(nights, starts, ends, int(_SPANS[-1]))
    levels = compare(before, after)
    score, earlier = np.abs(levels.size) / levels.error, levels.before_count
    chance = stdtr(levels.degrees_of_freedom, -score)
    is_proved = np.where(
        may_recover & (levels.size > 0),
        chance < _CHANCE_OF_RECOVERY,
        (chance < _CHANCE * MOST_NIGHTS / earlier) & (earlier >= _LEAST_BEFORE),
    )
    is_proved &= (np.abs(levels.size) >= _LEAST_STEP) & _is_lasting(before, after, levels)
    if not is_proved.any():
        return None
    best = np.argmax(score * (is_proved & (ends == ends[is_proved][0])))
    return Step(int(starts[best]), int(ends[best]) - 1, bool(levels.size[best] < 0))


def _is_lasting(before: Floats, after: Floats, levels: Levels) -> Flags:
    """Whether the last nights are mostly at the new level, and more so than bad nights would be."""
    middle, sign = ((levels.before + levels.after) / 2)[:, None], np.sign(levels.size)[:, None]
    earlier, lately = (((side - middle) * sign > 0).sum(axis=1) for side in (before, after))
    is_unusual: Flags = (earlier / levels.before_count) ** lately < _CHANCE_OF_BAD_NIGHTS
    is_mostly: Flags = lately >= _MOSTLY * levels.after_count
    return is_unusual & is_mostly


def _windows(nights: Floats, starts: Codes, ends: Codes, width: int) -> Floats:
    """A row with the nights from each start to its end, filled up with NaN."""
    places = starts[:, None] + np.arange(width)
    return np.where(places < ends[:, None], nights.take(places, mode="clip"), np.nan)


def _quantile(rows: Floats, share: float) -> Floats:
    """Each row's quantile, without its NaNs. NumPy's nanquantile takes the rows one by one."""
    ordered, each = np.sort(rows, axis=1), np.arange(len(rows))
    place = share * (np.isfinite(rows).sum(axis=1) - 1)
    low, high = (ordered[each, end(place).astype(int)] for end in (np.floor, np.ceil))
    between: Floats = low + (high - low) * (place % 1)
    return between
