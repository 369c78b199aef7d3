"""Finds the Pareto front: the points that no other beats in both figures."""

from collections.abc import Iterable
from math import inf

Point = tuple[float, float]


def pareto_front(points: Iterable[Point]) -> set[Point]:
    """The points on the front, where lower is better in both figures."""
    front, least = set(), inf
    for point in sorted(points):
        if point[1] < least:
            front.add(point)
            least = point[1]
    return front
