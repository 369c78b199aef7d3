"""Finds gross outliers: rows that a regression would otherwise bend to reach."""

from dataclasses import dataclass
from math import log

import numpy as np
import pandas as pd
from scipy.linalg import orth
from scipy.special import stdtr

from trainrank.arrays import Codes, Floats
from trainrank.models.regression.design import Design, why_too_few, with_compute
from trainrank.models.regression.jackknife import absorb, stratum_leverages
from trainrank.models.regression.terms import ALPHA, GROSS_FACTOR

_MIN_SPARE_ROWS = 5
# Two rows that alone share a level have a leverage of ½ each, and nothing tells which is wrong.
_MAX_LEVERAGE = 0.499
# An outlier drags the fit away from its neighbours, so a pass takes only those near the worst.
_NEAR_WORST = 0.75
_ZERO = 1e-9


@dataclass(frozen=True)
class Outlier:
    """A row that is set aside. `miss` is the log of its outcome over what the others predict."""

    place: int
    miss: float
    p_corrected: float


def find_outliers(design: Design, *, is_experiment: bool) -> list[Outlier]:
    """The rows that the others miss grossly and beyond chance: the worst first, then refitting."""
    if len(design.outcome) <= _MIN_SPARE_ROWS:
        return []
    values = np.vstack([_predictors(design, is_experiment).T, design.outcome]).T
    workloads, kept = design.rows.codes("workload"), np.arange(len(design.outcome))
    found: list[Outlier] = []
    while True:
        strata = pd.factorize(workloads[kept])[0]
        misses, p_values = _outlier_test(values.T.take(kept, axis=1).T, strata, design.scale[kept])
        sizes = np.where(p_values < ALPHA, np.abs(misses), 0)
        is_gross = sizes > _NEAR_WORST * sizes.max()
        if not is_gross.any():
            return found
        found += map(Outlier, kept[is_gross], misses[is_gross], p_values[is_gross])
        kept = kept[~is_gross]


def _predictors(design: Design, is_experiment: bool) -> Floats:
    """What a row is predicted from. A newer accelerator is no outlier, so compute is among it."""
    whole = with_compute(design) or design
    terms, accelerators = whole.matrix(whole.regressors), design.rows.codes("chip")
    count = int(accelerators.max()) + 1
    if is_experiment or why_too_few(len(whole.regressors), count):
        # Traits cannot be trusted to give each accelerator's level, so it gets one of its own.
        return np.column_stack([terms, np.eye(count)[accelerators]])
    return terms


def _outlier_test(values: Floats, strata: Codes, scale: Floats) -> tuple[Floats, Floats]:
    """Each row's residual in the fit without it, and Bonferroni's p of that once studentized.

    The outcome is the last column. statsmodels' `outlier_test` gives the same, by a refit per row.
    A miss that is not gross is not tested, and its p is 1.
    """
    absorbed = absorb(values, strata, scale)
    terms, outcome = absorbed[:, :-1], absorbed[:, -1]
    basis = orth(terms, _ZERO) if terms.any() else terms
    residuals = outcome - basis @ (basis.T @ outcome)
    leverages = stratum_leverages(strata, scale) + (basis**2).sum(axis=1)
    spare = len(outcome) - round(leverages.sum())
    misses = residuals / np.where(leverages < _MAX_LEVERAGE, 1 - leverages, np.inf)
    p_values, tested = np.ones(len(outcome)), np.abs(misses) > log(GROSS_FACTOR)
    if spare >= _MIN_SPARE_ROWS:
        squares = (residuals * misses)[tested]
        variances = np.maximum(residuals @ residuals - squares, _ZERO) / (spare - 1)
        chances = 2 * stdtr(spare - 1, -np.sqrt(squares / variances))
        p_values[tested] = np.minimum(chances * len(outcome), 1)
    return misses, p_values
