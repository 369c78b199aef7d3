"""Fits the constants of a physical formula to measurements, robustly and from their priors."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from trainrank.arrays import Codes, Floats
from trainrank.models.intervals import Z_95
from trainrank.rows import Values

# In logs: how far one publisher's software is from the usual, and a run from its publisher's.
_PUBLISHER_SPREAD, _RUN_SPREAD = 0.12, 0.08
# A publisher's runs share their faults, so however many there are, they weigh as this many.
_MOST_WEIGHT = 20
# Student's t with few degrees of freedom, so that a pathological run has little say.
_DEGREES_OF_FREEDOM = 3
_STEPS, _LONGEST_STEP, _NUDGE = 12, 0.5, 1e-4
# Related constants are listed together, so most of a formula is the same for a dozen nudges.
_NUDGED_AT_ONCE = 12

# By name. The fit passes columns of values, to try many at once.
Constants = Mapping[str, float | Floats]


class Prior(NamedTuple):
    """A first guess, the standard deviation of its log, and what the constant means."""

    value: float
    spread: float
    meaning: str


@dataclass(frozen=True)
class Fit:
    """A constant, with the standard deviation of its log and the number of runs behind it."""

    value: float
    spread: float
    run_count: int

    @property
    def row(self) -> Values:
        factor = np.exp(Z_95 * self.spread)
        interval = {"value_low": self.value / factor, "value_high": self.value * factor}
        return {"value": self.value, "run_count": self.run_count, **interval}


def unfitted(priors: Mapping[str, Prior]) -> dict[str, Fit]:
    return {name: Fit(prior.value, prior.spread, 0) for name, prior in priors.items()}


def constant_rows(priors: Mapping[str, Prior], fits: Mapping[str, Fit]) -> Iterator[Values]:
    for name, prior in priors.items():
        yield {"constant": name, "prior": prior.value, "meaning": prior.meaning} | fits[name].row


def fit_to_ratios(
    priors: Mapping[str, Prior], ratios: Callable[[Constants], Floats], publishers: Sequence[str]
) -> dict[str, Fit]:
    """Brings the `ratios` of measured to estimated figures near 1. Each has a publisher."""
    codes = np.unique(publishers, return_inverse=True)[1]
    linearised = partial(_linearised, ratios, list(priors))
    logs, spreads = _most_probable(linearised, list(priors.values()), codes)
    return {
        name: Fit(float(np.exp(log)), float(spread), len(publishers))
        for name, log, spread in zip(priors, logs, spreads, strict=True)
    }


def _linearised(
    ratios: Callable[[Constants], Floats], names: list[str], logs: Floats
) -> tuple[Floats, Floats]:
    """The log ratios under these constants, and how fast each falls with each constant's log."""
    constants, slopes = dict(zip(names, np.exp(logs), strict=True)), []
    for start in range(0, len(names), _NUDGED_AT_ONCE):
        some = slice(start, start + _NUDGED_AT_ONCE)
        count = len(names[some])
        nudged = np.exp(logs[some, None] + _NUDGE * np.eye(count, count + 1, 1))[..., None]
        errors = np.log(ratios(constants | dict(zip(names[some], nudged, strict=True))))
        slopes.append((errors[0] - errors[1:]) / _NUDGE)
    return errors[0], np.vstack(slopes).T


def _most_probable(
    linearised: Callable[[Floats], tuple[Floats, Floats]], priors: list[Prior], publishers: Codes
) -> tuple[Floats, Floats]:
    """The constants' logs and their standard deviations, by reweighted Gauss-Newton steps.

    Each publisher has an offset of its own, so that its software is not taken for physics.
    SciPy's solvers would call the formula once per constant, where one call can nudge many.
    """
    size, counts = len(priors), np.bincount(publishers)
    offsets = np.eye(len(counts))[publishers]
    start = np.r_[np.log([prior.value for prior in priors]), np.zeros(len(counts))]
    stiffness = np.r_[[prior.spread for prior in priors], [_PUBLISHER_SPREAD] * len(counts)] ** -2
    shares = np.minimum(_MOST_WEIGHT / counts, 1)[publishers]
    now = start.copy()
    for _ in range(_STEPS):
        errors, of_constants = linearised(now[:size])
        slopes, left = np.hstack([of_constants, offsets]), errors - offsets @ now[size:]
        weights = (
            shares * (_DEGREES_OF_FREEDOM + 1) / (_DEGREES_OF_FREEDOM * _RUN_SPREAD**2 + left**2)
        )
        curvature = slopes.T * weights @ slopes + np.diag(stiffness)
        step = np.linalg.solve(curvature, slopes.T @ (weights * left) - stiffness * (now - start))
        now += np.clip(step, -_LONGEST_STEP, _LONGEST_STEP)
    return now[:size], np.sqrt(np.diag(np.linalg.inv(curvature)))[:size]
