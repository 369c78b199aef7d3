"""Estimates a step that no chain of pairs measures, by regressing pairs' gaps on specifications."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import hypot, log, sqrt
from statistics import median

import numpy as np

from trainrank.arrays import Floats
from trainrank.models.intervals import Z_95
from trainrank.models.upgrades.gains import REGRESSION, Gain
from trainrank.models.upgrades.public_pairs import Gaps, Pair
from trainrank.models.upgrades.steps import Machine, Step

# With fewer, the errors on those left out in turn say too little to size an interval by.
_LEAST_ACCELERATORS = 8


@dataclass(frozen=True)
class Regression:
    """The gap in log speed per gap in log peak, log memory bandwidth, and having a link."""

    slopes: Floats
    # The slopes without each accelerator in turn.
    refits: Floats
    # 95% of the errors on an accelerator that was left out are smaller.
    held_out_margin: float
    comparison_count: int

    def gain(self, step: Step) -> Gain | None:
        """None where a term is unknown, or where the step changes none of them."""
        rise = _rise(step.present, step.other)
        if rise is None or np.abs(rise).max() < 0.01:
            return None
        # The jackknife's error, which grows for steps longer than any that was measured.
        error = float((self.refits @ rise).std()) * sqrt(len(self.refits) - 1)
        margin = hypot(self.held_out_margin, Z_95 * error)
        return Gain(float(self.slopes @ rise), margin, REGRESSION, self.comparison_count)


def fit_regression(gaps: Mapping[Pair, Gaps], catalog: Mapping[str, Machine]) -> Regression | None:
    cells = [
        (pair, rise, some)
        for pair, by_workload in gaps.items()
        if pair[0] < pair[1] and (rise := _rise(catalog[pair[0]], catalog[pair[1]])) is not None
        for some in by_workload.values()
    ]
    names = sorted({name for pair, _, _ in cells for name in pair})
    if len(names) < _LEAST_ACCELERATORS:
        return None
    rises = np.array([rise for _, rise, _ in cells])
    outcomes = np.array([median(some) for _, _, some in cells])
    ends = np.searchsorted(names, [pair for pair, _, _ in cells]).T
    has = np.array([(ends == place).any(axis=0) for place in range(len(names))])
    refits = np.array([np.linalg.lstsq(rises[~own], outcomes[~own], rcond=None)[0] for own in has])
    errors = (outcomes - refits @ rises.T)[has]
    slopes = np.linalg.lstsq(rises, outcomes, rcond=None)[0]
    margin, count = float(np.quantile(np.abs(errors), 0.95)), sum(len(c[2]) for c in cells)
    return Regression(slopes, refits, margin, count)


def _rise(old: Machine, new: Machine) -> Floats | None:
    before, after = _terms(old), _terms(new)
    return np.subtract(after, before) if before and after else None


def _terms(machine: Machine) -> tuple[float, ...]:
    peak, bandwidth = machine.peak_tflops, machine.memory_bandwidth_gb_s
    return (log(peak), log(bandwidth), machine.has_link) if peak and bandwidth else ()
