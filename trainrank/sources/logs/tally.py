"""Tally: the median of any number of values, with its interval, in bounded memory.

NumPy and SciPy would need all the values at once.
"""

from bisect import bisect_left
from collections import Counter
from itertools import accumulate
from math import comb, floor, sqrt

MOST_VALUES = 20_000
_TAIL, _Z = 0.025, 1.959964
# Past this many values, the normal approximation gives the binomial's rank to within one.
_EXACT_UP_TO = 500


class Tally:
    """How often each value came. Values are exact until too many differ, and then rounded."""

    def __init__(self) -> None:
        self.counts: Counter[float] = Counter()
        self.size = 0
        self._digits: int | None = None

    def add(self, value: float, count: int = 1) -> None:
        self.counts[self._rounded(value)] += count
        self.size += count
        while len(self.counts) > MOST_VALUES and self._digits != 1:
            self._digits = self._digits - 1 if self._digits else 5
            finer, self.counts = self.counts, Counter()
            for known, times in finer.items():
                self.counts[self._rounded(known)] += times

    def update(self, other: "Tally") -> None:
        for value, count in other.counts.items():
            self.add(value, count)

    def median(self) -> float | None:
        if not self.size:
            return None
        return sum(self._ranked((self.size + 1) // 2, self.size // 2 + 1)) / 2

    def interval(self) -> list[float] | None:
        """Two order statistics that hold the median with 95%; None for fewer than six values."""
        rank = _lower_rank(self.size)
        return self._ranked(rank, self.size + 1 - rank) if rank else None

    def _ranked(self, *ranks: int) -> list[float]:
        values = sorted(self.counts)
        reached = list(accumulate(self.counts[value] for value in values))
        return [values[bisect_left(reached, rank)] for rank in ranks]

    def _rounded(self, value: float) -> float:
        return float(f"{value:.{self._digits}g}") if self._digits else value


def _lower_rank(size: int) -> int:
    """The highest rank, from 1, whose value exceeds the true median with a chance within 2.5%."""
    if size > _EXACT_UP_TO:
        return floor((size + 1 - _Z * sqrt(size)) / 2)
    below = accumulate(comb(size, k) for k in range(size // 2))
    return sum(ways <= _TAIL * 2**size for ways in below)
