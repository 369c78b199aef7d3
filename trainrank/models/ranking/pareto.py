"""The Pareto front. Free of pandas, because `rank` finds it again after filtering."""

from collections.abc import Iterable
from math import inf

Point = tuple[float, float]


def pareto_front(points: Iterable[Point]) -> set[Point]:
    """Those than which no other is as low in both figures, and lower in one."""
    front, least = set(), inf
    for point in sorted(points):
        if point[1] < least:
            front.add(point)
            least = point[1]
    return front
