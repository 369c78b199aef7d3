"""Finds the Pareto front: the points that no other beats in both figures."""

from collections.abc import Collection, Iterable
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


def front_by_standing(points: Collection[tuple[Point, bool]]) -> set[tuple[Point, bool]]:
    """The front of points that are verified or not. No unverified point beats a verified one."""
    verified = pareto_front(point for point, is_verified in points if is_verified)
    overall = pareto_front(point for point, _ in points)
    return {(point, True) for point in verified} | {(point, False) for point in overall}
