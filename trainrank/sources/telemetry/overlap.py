"""Finds samples that overlap in time, as those of several machines do under one GPU's index."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from trainrank.arrays import Flags, Floats
from trainrank.sources.telemetry.gpu_statistics import usual_step

WINDOW = 256
_MOST_MACHINES = 64
_LEAST_SAMPLES = 8
_REGULAR_SHARE = 0.75
# Of two machines' samples, every other one is beside the one before.
_BUNCHED_SHARE = 0.4
_BUNCHED_S, _TIMER_JITTER_S = 0.1, 0.02
# Less overlap than this share of a log changes its figures too little to refuse it.
_SLIGHT_SHARE = 0.1
# No GPU's temperature goes to and fro by this much within these seconds, sample after sample.
_JUMP_C, _JUMP_WITHIN_S = 3, 2.5
_TIED_JUMP_C, _TIED_JUMP_W = 2, 10


class Evidence(IntEnum):
    """What shows that samples overlap, from the weakest sign to the strongest."""

    # Samples share a whole second, or slowly alternate, as those of one GPU also may.
    POSSIBLE = 1
    # A small part of the time is covered twice.
    SLIGHT = 2
    # The times are those of several logs.
    TIMES = 3
    # The readings are those of several GPUs.
    READINGS = 4


@dataclass(frozen=True)
class Overlap:
    evidence: Evidence
    line: int


def find_overlap(points: Floats, span_s: float, *, has_fine_times: bool) -> Overlap | None:
    """Looks at rows of time, line, temperature and power, whose columns are in the file's order."""
    if points.shape[1] < 2:
        return None
    seconds, lines = points[:2]
    steps = np.diff(seconds)
    found = []
    if steps.min() < 0:
        if repeated_s := _repeated_s(seconds):
            evidence = Evidence.TIMES if repeated_s > _SLIGHT_SHARE * span_s else Evidence.SLIGHT
            found.append(Overlap(evidence, int(lines[1:][steps < 0][0])))
        points = points[:, np.argsort(seconds, kind="stable")]
    seconds, lines, temperatures, watts = _densest(points)
    if mixed := _interleaving(seconds, temperatures, watts, has_fine_times):
        found.append(Overlap(mixed, found[0].line if found else int(lines[1])))
    return max(found, key=lambda overlap: overlap.evidence, default=None)


def is_mostly_regular(steps: Floats) -> bool:
    """Whether most steps go forward by one interval, which those of shuffled rows do not."""
    moving = steps[steps != 0]
    return bool(len(moving)) and _is_regular(moving).mean() >= _REGULAR_SHARE


def _is_regular(steps: Floats) -> Flags:
    interval = usual_step(steps)
    return np.abs(steps - interval) <= interval / 2


def _repeated_s(seconds: Floats) -> float:
    """The time that stretches of a regular log cover for a second time."""
    steps = np.diff(seconds)
    if len(seconds) < _LEAST_SAMPLES or not is_mostly_regular(steps):
        return 0
    regular = np.flatnonzero(_is_regular(steps))
    regular = regular[np.argsort(seconds[regular], kind="stable")]
    starts, ends = seconds[regular], seconds[regular + 1]
    covered_to = np.maximum.accumulate(ends)[:-1]
    return float(np.maximum(np.minimum(covered_to, ends[1:]) - starts[1:], 0).sum())


def _densest(points: Floats) -> Floats:
    """The window with the most samples a second, which is where logs overlap if they do."""
    seconds = points[0]
    start = np.argmin(seconds[WINDOW:] - seconds[:-WINDOW]) if len(seconds) > WINDOW else 0
    return points[:, start : start + WINDOW]


def _interleaving(
    seconds: Floats, temperatures: Floats, watts: Floats, has_fine_times: bool
) -> Evidence | None:
    """What shows that samples in the order of time take turns between machines."""
    steps = np.diff(seconds)
    # The third longest, since one or two may be gaps.
    pause = np.sort(steps)[-3 if len(steps) >= _LEAST_SAMPLES else -1]
    if np.mean(steps <= min(pause / 20, _BUNCHED_S)) >= _BUNCHED_SHARE:
        # Lines of one moment arrive in any order.
        by_heat = temperatures[np.lexsort((temperatures, seconds))]
        signs = ((temperatures, _TIED_JUMP_C), (by_heat, _TIED_JUMP_C), (watts, _TIED_JUMP_W))
        if any(_alternates(readings, jump) for readings, jump in signs):
            return Evidence.READINGS
        # A clock of whole seconds or minutes also bunches one GPU's samples, at its every tick.
        is_every_tick = usual_step(steps) <= 1 or not (seconds % 60).any()
        return Evidence.POSSIBLE if is_every_tick and not has_fine_times else Evidence.TIMES
    is_hopping = _alternates(temperatures, _JUMP_C)
    if is_hopping and steps.mean() <= _JUMP_WITHIN_S:
        return Evidence.READINGS
    # Rounding to whole seconds makes even steps differ by one.
    rounding = max(_TIMER_JITTER_S, steps.mean() / 10, 0 if has_fine_times else 1.5)
    if _alternates(steps, rounding):
        return Evidence.READINGS if is_hopping else Evidence.TIMES
    return Evidence.POSSIBLE if is_hopping else None


def _alternates(series: Floats, least_jump: float) -> bool:
    """Whether most values are far from the one before, yet near the one a fixed number before."""
    series = series[np.isfinite(series)]
    if len(series) < _LEAST_SAMPLES:
        return False
    jumps = np.abs(np.diff(series))
    if np.mean(jumps >= least_jump) < 0.5:
        return False
    windows = sliding_window_view(series, min(_MOST_MACHINES, len(series) // 3) + 1)
    by_lag = np.abs(windows[:, 2:] - windows[:, :1]).mean(axis=0)
    return bool(by_lag.min() < min(jumps.mean(), np.median(jumps)) / 3)
