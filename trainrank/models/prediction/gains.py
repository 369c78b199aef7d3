"""Measures how much faster the same hardware becomes from one round to the next, by its age."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import log, sqrt
from statistics import median

import numpy as np
from scipy.optimize import brentq
from scipy.special import stdtrit

from trainrank.models.intervals import as_fraction
from trainrank.models.prediction.cells import Cell
from trainrank.models.prediction.software import OLDEST_AGE, Gain, SoftwareTrend, rounds_between
from trainrank.rows import grouped

# These are from the tuning rounds. Pairs of one accelerator and round share their software,
# so no number of them counts for more than twice as much as this many do.
_PAIRS_FOR_HALF_WEIGHT = 3
# How far one accelerator's gain in one round lay from the typical, in logs.
_USUAL_SPREAD = 0.1
# Beyond about this distance from the typical gain, in logs, a gain pulls on it no harder.
_OUTLIER_DISTANCE = 0.05


@dataclass(frozen=True)
class Pair:
    """One submitter's times in two rounds, on the same workload, accelerator and count."""

    accelerator: str
    round: str
    job_minutes: float
    earlier_round: str
    earlier_job_minutes: float


@dataclass(frozen=True)
class _AcceleratorRound:
    """What one accelerator gained in one round: the median of its pairs, in logs."""

    round: str
    age: int
    log_gain: float
    pair_count: int

    @property
    def weight(self) -> float:
        return self.pair_count / (self.pair_count + _PAIRS_FOR_HALF_WEIGHT)


def fit_trend(pairs: list[Pair], cells: list[Cell]) -> SoftwareTrend:
    """The gain at each age that has pairs. The cells tell when each accelerator first came."""
    first_rounds = SoftwareTrend.of([], cells).first_rounds
    by_age = grouped(_accelerator_rounds(pairs, first_rounds), lambda row: min(row.age, OLDEST_AGE))
    return SoftwareTrend.of([_gain(age, rows) for age, rows in sorted(by_age.items())], cells)


def _accelerator_rounds(
    pairs: list[Pair], first_rounds: dict[str, str]
) -> Iterator[_AcceleratorRound]:
    # A pair that skips a round does not tell at which age the gain came.
    successive = (pair for pair in pairs if rounds_between(pair.earlier_round, pair.round) == 1)
    for (accelerator, name), alike in grouped(
        successive, lambda p: (p.accelerator, p.round)
    ).items():
        # The cells of a very large workload leave out its oldest results.
        first = first_rounds.get(accelerator, alike[0].earlier_round)
        log_gain = median(log(pair.earlier_job_minutes / pair.job_minutes) for pair in alike)
        yield _AcceleratorRound(name, max(rounds_between(first, name), 1), log_gain, len(alike))


def _gain(age: int, rows: list[_AcceleratorRound]) -> Gain:
    typical, margin = _typical(rows), _margin(rows)
    return Gain(
        age_rounds=age,
        gain=as_fraction(typical),
        gain_low=None if margin is None else as_fraction(typical - margin),
        gain_high=None if margin is None else as_fraction(typical + margin),
        gain_spread=_spread(rows),
        pair_count=sum(row.pair_count for row in rows),
        accelerator_round_count=len(rows),
        round_count=len({row.round for row in rows}),
    )


def _typical(rows: list[_AcceleratorRound]) -> float:
    """A weighted mean in which an outlier counts only as in a median (a smooth Huber estimate).

    A few leaps would lift a plain mean above most rounds, and a jackknife fails on a median.
    """
    gains, weights = np.array([(row.log_gain, row.weight) for row in rows]).T

    def pull(centre: float) -> float:
        return float(weights @ np.tanh((gains - centre) / _OUTLIER_DISTANCE))

    return float(brentq(pull, gains.min() - 1, gains.max() + 1))


def _margin(rows: list[_AcceleratorRound]) -> float | None:
    """Half the estimate's 95% interval, by a jackknife, or None if all rows are of one round.

    It leaves out whole rounds, because a vendor's accelerators get a round's software together.
    """
    names = sorted({row.round for row in rows})
    if len(names) < 2:
        return None
    estimates = [_typical([row for row in rows if row.round != name]) for name in names]
    degrees = len(names) - 1
    return float(stdtrit(degrees, 0.975) * sqrt(degrees * np.var(estimates)))


def _spread(rows: list[_AcceleratorRound]) -> float:
    """The rows' standard deviation. The usual one counts as a further row, as few tell little."""
    typical, weights = _typical(rows), [row.weight for row in rows]
    variance = np.average([(row.log_gain - typical) ** 2 for row in rows], weights=weights)
    return sqrt(variance + _USUAL_SPREAD**2 / len(rows))
