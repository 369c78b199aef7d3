"""Ties from run-to-run noise. Free of pandas, because `rank` applies it again after filtering."""

from collections.abc import Iterable
from math import hypot, log

from trainrank.models.intervals import Z_95


def is_tied(ratio: float, *errors: float) -> bool:
    """Whether a worse score over a better is within the noise of their relative errors."""
    return log(ratio) <= Z_95 * hypot(*errors)


def tie_groups(scores: Iterable[float], errors: Iterable[float | None]) -> list[int]:
    """For scores in rising order with their relative errors: a row ties with its group's first.

    Comparing neighbours instead would chain a whole ranking into one tie.
    """
    groups: list[int] = []
    first: tuple[float, float] | None = None
    for score, error in zip(scores, errors, strict=True):
        if first is None or not is_tied(score / first[0], error or 0, first[1]):
            first = score, error or 0
            groups.append(groups[-1] + 1 if groups else 1)
        else:
            groups.append(groups[-1])
    return groups
