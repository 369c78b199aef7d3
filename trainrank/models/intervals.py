"""What the models' intervals share."""

from collections.abc import Sequence
from math import ceil, expm1

Z_95 = 1.96
# Of intervals for a new result; those of an estimate hold 95%.
COVERAGE = 0.9
# Keeps an interval that says nothing from overflowing.
WIDEST_LOG = 30


def as_fraction(log_ratio: float) -> float:
    return expm1(min(log_ratio, WIDEST_LOG))


def conformal_bound(errors: Sequence[float]) -> float | None:
    """The size that 90% of new errors stay within; None from too few."""
    place = ceil((len(errors) + 1) * COVERAGE)
    return sorted(errors)[place - 1] if place <= len(errors) else None
