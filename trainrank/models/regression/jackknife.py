"""Least squares within strata, with errors from leaving out one cluster at a time (CRV3).

statsmodels has this estimator, but refuses the whole fit when any column rests on one cluster, as
the intercept of a workload with a single accelerator does. It also refits from the rows, once per
cluster, where subtracting the cluster's cross products gives the same.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
from scipy.special import fdtrc, stdtr, stdtrit

from trainrank.arrays import Codes, Floats

# An eigenvalue below this counts as zero, with every column scaled to length 1.
_ZERO = 1e-10
_TOLERANCE = 1e-5
# The columns that every stratum has to itself: a constant, and the scale.
_OWN = 2
_MAX_BLOCKS = 2000


@dataclass(frozen=True)
class Estimate:
    """An estimate with its standard error and 95% interval."""

    value: float
    error: float
    low: float
    high: float
    p_value: float


def run_clusters(runs: int) -> Codes:
    """Makes each run a cluster, or very many runs into blocks, which estimates the same error."""
    return np.arange(runs) % _MAX_BLOCKS


def absorb(values: Floats, strata: Codes, scale: Floats) -> Floats:
    """The residuals of each column once every stratum has its own level and slope on `scale`."""
    sizes, left = np.bincount(strata), np.empty(values.shape, order="F")
    slope = _centre(scale, strata, sizes)
    spread = np.bincount(strata, slope**2)
    spread[spread <= _ZERO] = np.inf
    for place, column in enumerate(values.T):
        rest = _centre(column, strata, sizes)
        rest -= slope * (np.bincount(strata, slope * rest) / spread)[strata]
        left[:, place] = 0 if np.abs(rest).max() <= _ZERO * np.abs(column).max() else rest
    return left


def stratum_leverages(strata: Codes, scale: Floats) -> Floats:
    """The leverage that each row has from its stratum's own level and slope."""
    sizes = np.bincount(strata)
    squares = _centre(scale, strata, sizes) ** 2
    spread = np.bincount(strata, squares)[strata]
    on_slope = squares / np.where(spread > _ZERO, spread, np.inf)
    leverages: Floats = 1 / sizes[strata] + on_slope
    return leverages


class Jackknife:
    """A fit and its refits without each cluster. Strata and clusters are numbered 0, 1, 2, …."""

    def __init__(
        self, design: Floats, outcome: Floats, strata: Codes, scale: Floats, clusters: Codes
    ) -> None:
        absorbed = absorb(np.vstack([design.T, outcome]).T, strata, scale)
        self.design, self.outcome = absorbed[:, :-1], absorbed[:, -1]
        self.cluster_count = int(clusters.max()) + 1
        self.strata, self._clusters, self._scale = strata, clusters, scale
        slope = _centre(scale, strata, np.bincount(strata))
        rows = np.vstack([np.ones(len(scale)), slope, absorbed.T]).T
        lengths = np.linalg.norm(rows, axis=0)
        lengths[lengths < _TOLERANCE] = 1
        lengths[-1] = 1
        rows /= lengths
        self._rows, self._lengths = rows, lengths[_OWN:-1]
        self._fit_without_each_cluster()

    def _fit_without_each_cluster(self) -> None:
        self._cells, keys = pd.factorize(
            self.strata * self.cluster_count + self._clusters, sort=True
        )
        stratum, cluster = np.divmod(keys, self.cluster_count)
        products = _cross_products(self._rows, self._cells)
        whole = _sums(products, stratum)
        rest = whole[stratum] - products
        inverse, self._own_null_spaces = _invert(rest[:, :_OWN, :_OWN])
        self._own_slopes = inverse @ rest[:, :_OWN, _OWN:]
        remaining = rest[:, _OWN:, _OWN:] - rest[:, _OWN:, :_OWN] @ self._own_slopes
        total = whole[:, _OWN:, _OWN:].sum(axis=0)
        without = total - _sums(whole[stratum, _OWN:, _OWN:] - remaining, cluster)
        # The fit to all rows comes first.
        fits = np.concatenate([total[None], without])
        inverse, self._null_spaces = _invert(fits[:, :-1, :-1])
        self._slopes = (inverse @ fits[:, :-1, -1:])[..., 0]
        own_rank = np.trace(_invert(whole[:, :_OWN, :_OWN])[1], axis1=1, axis2=2)
        rank = (_OWN - own_rank).sum() + len(self._lengths) - np.trace(self._null_spaces[0])
        self.residual_df = len(self._rows) - round(rank)

    @property
    def degrees_of_freedom(self) -> int:
        return min(self.cluster_count - 1, self.residual_df)

    def _is_estimable(self, contrast: Floats) -> bool:
        scaled = contrast / self._lengths
        return bool(np.abs(self._null_spaces @ scaled).max() <= _TOLERANCE * np.linalg.norm(scaled))

    def estimate(self, contrast: Floats) -> Estimate | None:
        """Estimates a weighted sum of the coefficients; None if some refit does not identify it."""
        if self.degrees_of_freedom < 1 or not self._is_estimable(contrast):
            return None
        value = float(self._slopes[0] @ (contrast / self._lengths))
        # An exact fit leaves rounding noise in both, and their ratio would be any number.
        error = max(float(np.sqrt(contrast @ self._covariance @ contrast)), _ZERO)
        margin = self._quantile * error
        p_value = 2 * stdtr(self.degrees_of_freedom, -abs(value) / error)
        return Estimate(value, error, value - margin, value + margin, float(p_value))

    def joint_p_value(self, columns: list[int]) -> float | None:
        """Wald's test that these coefficients are zero, in the directions all refits identify."""
        undetermined = self._null_spaces.sum(axis=0)[np.ix_(columns, columns)]
        sizes, directions = np.linalg.eigh(undetermined)
        contrasts = np.zeros((len(self._lengths), int((sizes < _TOLERANCE).sum())))
        contrasts[columns] = directions[:, sizes < _TOLERANCE]
        count = contrasts.shape[1]
        if not 0 < count <= self.degrees_of_freedom:
            return None
        values, shifts = self._slopes[0] @ contrasts, self._shifts @ contrasts
        wald = values @ np.linalg.solve(shifts.T @ shifts + _ZERO**2 * np.eye(count), values)
        # Hotelling's scaling, since the covariance comes from few clusters.
        spare = self.degrees_of_freedom - count + 1
        return float(fdtrc(count, spare, wald * spare / (count * self.degrees_of_freedom)))

    @cached_property
    def held_out_residuals(self) -> Floats:
        """Each row's residual in the fit without its cluster; NaN if that cannot predict it."""
        residuals = np.full(len(self._rows), np.nan)
        order = np.argsort(self._clusters, kind="stable")
        ends = np.cumsum(np.bincount(self._clusters))[:-1]
        for refit, places in enumerate(np.split(order, ends), start=1):
            own, cells = self._rows[places, None, :_OWN], self._cells[places]
            left = self._rows[places, _OWN:] - (own @ self._own_slopes[cells])[:, 0]
            in_stratum = (own @ self._own_null_spaces[cells])[:, 0]
            undetermined = np.hstack([in_stratum, left[:, :-1] @ self._null_spaces[refit]])
            missed = left[:, -1] - left[:, :-1] @ self._slopes[refit]
            is_predictable = np.abs(undetermined).max(axis=1) < _TOLERANCE
            residuals[places] = np.where(is_predictable, missed, np.nan)
        return residuals

    @cached_property
    def leverages(self) -> Floats:
        """Each row's leverage, counting the terms and its stratum's level and slope."""
        of_terms = (self._pulls * self._rows[:, _OWN:-1]).sum(axis=1)
        leverages: Floats = stratum_leverages(self.strata, self._scale) + of_terms
        return leverages

    def shifts_without(self, places: Codes) -> Floats:
        """How the coefficients move if one of these rows is left out, with a row for each."""
        residuals = self.outcome[places] - self._rows[places, _OWN:-1] @ self._slopes[0]
        free = 1 - self.leverages[places]
        misses = residuals / np.where(free > _TOLERANCE, free, np.inf)
        shifts: Floats = -misses[:, None] * self._pulls[places] / self._lengths
        return shifts

    @cached_property
    def _pulls(self) -> Floats:
        """How far a unit of each row's outcome moves the coefficients."""
        terms = self._rows[:, _OWN:-1]
        pulls: Floats = terms @ _invert(terms.T @ terms)[0]
        return pulls

    @cached_property
    def _quantile(self) -> float:
        return float(stdtrit(self.degrees_of_freedom, 0.975))

    @cached_property
    def _shifts(self) -> Floats:
        shifts: Floats = (self._slopes[1:] - self._slopes[0]) * np.sqrt(1 - 1 / self.cluster_count)
        return shifts

    @cached_property
    def _covariance(self) -> Floats:
        shifts: Floats = self._shifts / self._lengths
        return shifts.T @ shifts


def _cross_products(rows: Floats, groups: Codes) -> Floats:
    """Each group's sums of the products of every two columns."""
    width = rows.shape[1]
    products = np.empty((groups.max() + 1, width, width))
    for a, b in combinations_with_replacement(range(width), 2):
        products[:, a, b] = products[:, b, a] = np.bincount(groups, rows[:, a] * rows[:, b])
    return products


def _sums(matrices: Floats, groups: Codes) -> Floats:
    size = matrices[0].size
    places = groups[:, None] * size + np.arange(size)
    sums: Floats = np.bincount(places.ravel(), matrices.ravel()).astype(float)
    return sums.reshape(-1, *matrices.shape[1:])


def _centre(values: Floats, groups: Codes, sizes: Codes) -> Floats:
    centred: Floats = values - (np.bincount(groups, values) / sizes)[groups]
    return centred


def _invert(matrices: Floats) -> tuple[Floats, Floats]:
    """The pseudo-inverses of cross products, and the projections on their null spaces."""
    sizes, vectors = np.linalg.eigh(matrices)
    is_zero, across = (sizes < _ZERO)[..., None, :], np.swapaxes(vectors, -1, -2)
    inverse = (vectors / np.where(is_zero, np.inf, sizes[..., None, :])) @ across
    return inverse, (vectors * is_zero) @ across
