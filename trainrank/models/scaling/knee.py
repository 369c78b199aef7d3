"""Finds the knee of a scaling curve: the count after which efficiency falls below a threshold."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import exp, hypot

from trainrank.models.intervals import Z_95


@dataclass(frozen=True)
class Efficiency:
    """The scaling efficiency at one count, with its 95% interval if the noise is known."""

    accelerator_count: int
    efficiency: float
    efficiency_low: float | None = None
    efficiency_high: float | None = None


@dataclass(frozen=True)
class Knee:
    """The two measured counts around a knee. `before` is None if efficiency never fell."""

    after: int
    before: int | None
    is_within_noise: bool | None


def with_interval(
    count: int, efficiency: float, error: float | None, base_error: float | None
) -> Efficiency:
    """Adds the 95% interval, from the relative errors of the result and of its base."""
    if error is None or base_error is None:
        return Efficiency(count, efficiency)
    margin = exp(Z_95 * hypot(error, base_error))
    return Efficiency(count, efficiency, efficiency / margin, efficiency * margin)


def find_knee(points: Sequence[Efficiency], threshold: float) -> Knee:
    """Finds the knee after the last count that keeps the threshold, ignoring earlier dips."""
    # An earlier dip is just a slow system.
    last = max(place for place, point in enumerate(points) if point.efficiency >= threshold)
    bracket = points[last : last + 2]
    straddles = [
        point.efficiency_low < threshold < point.efficiency_high
        for point in bracket
        if point.efficiency_low and point.efficiency_high
    ]
    before = bracket[1].accelerator_count if len(bracket) > 1 else None
    return Knee(bracket[0].accelerator_count, before, any(straddles) if straddles else None)
