"""Tells which of the settings that differ a gap goes with, from the runs that vary them.

Each setting, and each pair, is tried as the whole explanation of the runs' times. Those that fit
much worse than the best are ruled out. With few runs and few causes, that tells what a regression
on all settings at once cannot.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import expm1, sqrt

import numpy as np

from trainrank.arrays import Floats
from trainrank.models.diagnosis.suspects import CLEARED, CONFIRMED, OPEN, Effect, Trial, Weighing
from trainrank.models.student import student_factor

# A setting that makes less than this share of the gap explains nothing.
_LEAST_SHARE = 0.2
# Of a pair's, this much is needed in all.
_WHOLE_SHARE = 0.5
# Two or three runs can agree by luck, so no job counts as steadier than this.
_LEAST_NOISE = 0.005
_MOST_PAIRED = 24
# Among so many explanations, one would often pass a test at 5% by luck.
_STRICT, _USUAL = 0.99, 0.95


@dataclass(frozen=True)
class _Fit:
    names: tuple[str, ...]
    slopes: list[float]
    variances: list[float]
    squares: float


def weigh_suspects(suspects: Sequence[str], trials: Sequence[Trial], gap: float) -> Weighing:
    """`gap` is the slow side's log time less the fast side's. `suspects` are likeliest first."""
    undecided = Weighing(dict.fromkeys(suspects, OPEN), {})
    strata = {key: n for n, key in enumerate(dict.fromkeys(trial.stratum for trial in trials))}
    # Runs beyond one in each stratum: the degrees of freedom.
    if (free := len(trials) - len(strata)) < 2 or gap <= 0:
        return undecided
    groups = np.array([strata[trial.stratum] for trial in trials])
    times = _centred(np.array([trial.log_time for trial in trials]), groups)
    columns = {
        name: _centred(np.array([name in trial.slow_in for trial in trials], float), groups)
        for name in suspects
    }
    untested = [n for n in suspects if not columns[n].any()]
    singles = _fits([(name,) for name in suspects], columns, times, gap)
    pairs = _fits(list(combinations(suspects[:_MOST_PAIRED], 2)), columns, times, gap)
    if not (singles or pairs):
        return undecided
    standing = _standing(singles, pairs if free > 2 or not singles else [], free)
    verdicts = {
        name: OPEN if name in untested or any(name in fit.names for fit in standing) else CLEARED
        for name in suspects
    }
    effects = _effects(standing[0], free, int((np.bincount(groups)[groups] > 1).sum()))
    sure = {n: e for n, e in effects.items() if all(n in fit.names for fit in standing)}
    return Weighing(verdicts | dict.fromkeys(sure, CONFIRMED), sure)


def _centred(values: Floats, groups: "np.ndarray[tuple[int], np.dtype[np.int64]]") -> Floats:
    means: Floats = (np.bincount(groups, values) / np.bincount(groups))[groups]
    return values - means


def _fits(
    sets: list[tuple[str, ...]], columns: Mapping[str, Floats], times: Floats, gap: float
) -> list[_Fit]:
    """The explanations in which each setting makes a real part of the gap, the best first."""
    fits = []
    for names in sets:
        design = np.column_stack([columns[name] for name in names])
        slopes, _, rank, _ = np.linalg.lstsq(design, times, rcond=1e-9)
        is_large = slopes.min() >= _LEAST_SHARE * gap and slopes.sum() >= _WHOLE_SHARE * gap
        if rank == len(names) and is_large:
            squares = float(((times - design @ slopes) ** 2).sum())
            variances = np.linalg.inv(design.T @ design).diagonal()
            fits.append(_Fit(names, slopes.tolist(), variances.tolist(), squares))
    return sorted(fits, key=lambda fit: fit.squares)


def _standing(singles: list[_Fit], pairs: list[_Fit], free: int) -> list[_Fit]:
    """Those that an F test cannot tell from the best. A pair must beat every single one."""

    def limit(best: _Fit, level: float) -> float:
        return best.squares + _margin(best, free, level) ** 2

    is_two = pairs and (not singles or singles[0].squares > limit(pairs[0], _USUAL))
    fits, level = ([*pairs, *singles], _STRICT) if is_two else (singles, _USUAL)
    return [fit for fit in fits if fit.squares <= limit(fits[0], level)]


def _margin(fit: _Fit, free: int, level: float) -> float:
    """Student's factor, times the noise that the fit leaves."""
    degrees = free - len(fit.names)
    if degrees < 1:
        return float("inf")
    return student_factor(degrees, level) * max(sqrt(fit.squares / degrees), _LEAST_NOISE)


def _effects(fit: _Fit, free: int, run_count: int) -> dict[str, Effect]:
    """Those of the fit's effects that are surely above zero."""
    margins = _margin(fit, free, _USUAL) * np.sqrt(fit.variances)
    strictly = _margin(fit, free, _STRICT) / _margin(fit, free, _USUAL)
    return {
        name: Effect(expm1(slope), expm1(slope - margin), expm1(slope + margin), run_count)
        for name, slope, margin in zip(fit.names, fit.slopes, margins, strict=True)
        if slope > strictly * margin
    }
