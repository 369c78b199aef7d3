"""Finds the scores that are tied within run-to-run noise."""

from collections.abc import Iterable
from math import hypot, log

from trainrank.models.intervals import Z_95


def is_tied(ratio: float, *errors: float) -> bool:
    """Whether the ratio of a worse score to a better is within their relative errors."""
    return log(ratio) <= Z_95 * hypot(*errors)


def tie_groups(scores: Iterable[float], errors: Iterable[float | None]) -> list[int]:
    """Numbers the ties among scores in rising order. A score ties with the first of its group.

    Comparing neighbours instead would chain a whole ranking into one tie.
    """
    groups, number = [], 0
    first: tuple[float, float] | None = None
    for score, error in zip(scores, errors, strict=True):
        if first is None or not is_tied(score / first[0], error or 0, first[1]):
            first = score, error or 0
            number += 1
        groups.append(number)
    return groups
