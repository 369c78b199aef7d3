"""Estimates an effect from matched comparisons: rows that are alike in all but one thing."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import lru_cache
from math import log
from operator import itemgetter
from statistics import median

import numpy as np
from scipy.special import stdtrit

from trainrank.arrays import Codes
from trainrank.models.columns import Columns
from trainrank.rows import grouped

# The values that matched rows share. The first is the workload.
Stratum = tuple[Hashable, ...]

_DRAWS = 1000
_MIN_MATCHES = 5
_MIN_WORKLOADS = 5


@dataclass(frozen=True)
class Matched:
    """An effect and its 95% interval, as fractions, estimated from `matches` strata."""

    effect: float
    effect_low: float | None
    effect_high: float | None
    matches: int

    def covers(self, effect: float) -> bool:
        low, high = self.effect_low, self.effect_high
        return low is None or high is None or low <= effect <= high


def log_medians(rows: Columns, keys: list[str], measure: str) -> dict[Stratum, float]:
    """The median log of a column in each stratum of rows that are alike in the keys."""
    known = rows.take(rows[measure] > 0)
    # As texts, since NaN equals nothing, not even itself.
    columns = (map(str, known[name].tolist()) for name in keys)
    strata = grouped(zip(zip(*columns, strict=True), known[measure], strict=True), itemgetter(0))
    return {key: median(log(value) for _, value in pairs) for key, pairs in strata.items()}


def matched_effect(
    base: dict[Stratum, float], other: dict[Stratum, float], least: int = _MIN_MATCHES
) -> Matched | None:
    """The median difference over the strata that both sides have, or None if they are too few.

    A workload's strata err alike, so whole workloads are resampled where there are enough.
    """
    shared = sorted(base.keys() & other.keys(), key=lambda s: (other[s] - base[s], str(s)))
    if len(shared) < least:
        return None
    gaps = np.array([other[stratum] - base[stratum] for stratum in shared])
    if len(gaps) == 1:
        return Matched(np.expm1(gaps[0]), None, None, 1)
    clusters = np.unique([str(stratum[0]) for stratum in shared], return_inverse=True)[1]
    if clusters.max() + 1 < _MIN_WORKLOADS:
        clusters = np.arange(len(shared))
    count = int(clusters.max()) + 1
    running = _bootstrap_counts(count)[:, clusters].cumsum(axis=1)
    half = running[:, -1:] / 2
    medians = (gaps[(running >= half).argmax(axis=1)] + gaps[(running > half).argmax(axis=1)]) / 2
    margin = stdtrit(count - 1, 0.975) * medians.std() * np.sqrt(count / (count - 1))
    effect, low, high = np.expm1(np.median(gaps) + np.array([0, -margin, margin]))
    return Matched(effect, low, high, len(shared))


@lru_cache(32)
def _bootstrap_counts(clusters: int) -> Codes:
    """How often each cluster is drawn, with one row per bootstrap sample."""
    return np.random.default_rng(0).multinomial(clusters, np.full(clusters, 1 / clusters), _DRAWS)
