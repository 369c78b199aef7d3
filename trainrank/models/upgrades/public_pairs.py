"""Measures steps on MLPerf results that match in workload, accelerator count and round."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from heapq import heappop, heappush
from itertools import pairwise, permutations
from math import hypot, inf, pi, sqrt
from statistics import median, stdev, variance

from scipy.special import stdtrit

from trainrank.models.upgrades.gains import CHAINED, MATCHED, Gain
from trainrank.rows import grouped

# Two accelerators' differences in log speed, by workload.
Gaps = dict[str, list[float]]
Pair = tuple[str, str]

# A pair's own spread is pulled toward that of all pairs, as if by this many more comparisons.
_BORROWED = 4
# The spread in logs that is assumed where there are too few results to show one.
_ASSUMED_SPREAD = 0.2
# With fewer, and none of the workload itself, a chain of well-measured pairs may be surer.
_FEW_COMPARISONS = 5
# So many show that a workload is truly unlike the others, as one that is bound by its link is.
_CONVINCING = 3
# A workload counts as at most so many usual spreads from the others. A recommender that gains
# fiftyfold from NVLink would otherwise suggest that another workload may lose as much.
_FARTHEST = 3


@dataclass(frozen=True)
class PublicResult:
    """A closed MLPerf result, with the log of its speed in training to the target."""

    workload: str
    round: str
    accelerator: str
    accelerator_count: int
    log_speed: float


def matched_gaps(results: Iterable[PublicResult]) -> dict[Pair, Gaps]:
    """For every two accelerators, the gaps between their median results wherever both have any."""
    gaps: dict[Pair, Gaps] = {}
    strata = grouped(results, lambda one: (one.workload, one.round, one.accelerator_count))
    for (workload, _, _), alike in strata.items():
        by_name = grouped(alike, lambda one: one.accelerator)
        speeds = {name: median(one.log_speed for one in own) for name, own in by_name.items()}
        for old, new in permutations(speeds, 2):
            gaps.setdefault((old, new), {}).setdefault(workload, []).append(
                speeds[new] - speeds[old]
            )
    return gaps


class PublicPairs:
    """The gains between accelerators on a workload; with None, on one that was never measured."""

    def __init__(self, gaps: Mapping[Pair, Gaps]) -> None:
        self._gaps = gaps
        self._distances: dict[str, dict[str, float]] = {}
        for (old, new), by_workload in gaps.items():
            self._distances.setdefault(old, {})[new] = 1 / sum(map(len, by_workload.values()))
        self._known = cache(self._direct)
        self._paths = cache(self._best_paths)

    def gain(self, workload: str | None, old: str, new: str) -> Gain | None:
        direct = self.direct(workload, old, new) if (old, new) in self._gaps else None
        if direct and (
            direct.workload_comparison_count or direct.comparison_count >= _FEW_COMPARISONS
        ):
            return direct
        path = self._paths(old).get(new)
        return self._along(workload, path) if path else None

    def workloads(self, old: str, new: str) -> set[str]:
        """Those with own comparisons of the two, or of a link in the chain between them."""
        pairs = [(old, new), *pairwise(self._paths(old).get(new, ()))]
        return {workload for pair in pairs for workload in self._gaps.get(pair, {})}

    def direct(self, workload: str | None, old: str, new: str) -> Gain:
        # A pair is the same for all the workloads that it has no comparison of.
        return self._known(workload if workload in self._gaps[old, new] else None, old, new)

    def _direct(self, workload: str | None, old: str, new: str) -> Gain:
        """The workload's own comparisons and the others', each weighted by its certainty."""
        gaps = self._gaps[old, new]
        own = gaps.get(workload or "", [])
        others = [median(some) for name, some in gaps.items() if name != workload]
        count = sum(map(len, gaps.values()))
        if not (own and others):
            return Gain(
                *(self._here(own) if own else self._elsewhere(others)), MATCHED, count, len(own)
            )
        (value, margin), (usual, usual_margin) = self._here(own), self._elsewhere(others)
        if abs(value - usual) <= hypot(margin, usual_margin):
            share = margin**2 / (margin**2 + usual_margin**2)
            value, margin = value + share * (usual - value), margin * sqrt(1 - share)
            return Gain(value, margin, MATCHED, count, len(own))
        if len(own) >= _CONVINCING:
            return Gain(value, margin, MATCHED, len(own), len(own))
        # Either the workload is unlike the others or a submission was badly tuned, so span both.
        low = min(value - margin, usual - usual_margin)
        high = max(value + margin, usual + usual_margin)
        return Gain((low + high) / 2, (high - low) / 2, MATCHED, count, len(own))

    def _here(self, gaps: list[float]) -> tuple[float, float]:
        """The median of one workload's gaps, and its margin."""
        own = variance(gaps) if len(gaps) > 1 else 0
        # A median of three or more is that much less certain than their mean.
        share = (pi / 2 if len(gaps) > 2 else 1) / len(gaps)
        return median(gaps), _margin(own, len(gaps) - 1, self._usual_within) * sqrt(share)

    def _elsewhere(self, medians: list[float]) -> tuple[float, float]:
        """The median of other workloads' gaps, and the margin within which one more would fall."""
        middle, count = median(medians), len(medians)
        reach = _FARTHEST * self._usual_between
        near = [min(max(one, middle - reach), middle + reach) for one in medians]
        own = variance(near) if count > 1 else 0
        return middle, _margin(own, count - 1, self._usual_between) * sqrt(1 + pi / 2 / count)

    @cached_property
    def _usual_within(self) -> float:
        return _usual([some for gaps in self._gaps.values() for some in gaps.values()])

    @cached_property
    def _usual_between(self) -> float:
        return _usual([list(map(median, gaps.values())) for gaps in self._gaps.values()])

    def _best_paths(self, start: str) -> dict[str, tuple[str, ...]]:
        """The chain of the most compared pairs to each accelerator, by Dijkstra.

        The chain with the narrowest interval would detour around every result that disagrees.
        Equal chains are common, and unlike in SciPy's search the first by name is taken.
        """
        found: dict[str, tuple[str, ...]] = {}
        shortest: dict[str, float] = {}
        queue: list[tuple[float, tuple[str, ...]]] = [(0, (start,))]
        while queue:
            length, path = heappop(queue)
            if path[-1] in found:
                continue
            found[path[-1]] = path
            for name, distance in self._distances.get(path[-1], {}).items():
                if length + distance <= shortest.get(name, inf):
                    shortest[name] = length + distance
                    heappush(queue, (length + distance, (*path, name)))
        return found

    def _along(self, workload: str | None, path: tuple[str, ...]) -> Gain:
        links = [self.direct(workload, *pair) for pair in pairwise(path)]
        return Gain(
            sum(link.value for link in links),
            hypot(*(link.margin for link in links)),
            CHAINED if len(links) > 1 else MATCHED,
            sum(link.comparison_count for link in links),
            sum(link.workload_comparison_count for link in links),
            through=path[1:-1],
        )


def _usual(samples: list[list[float]]) -> float:
    """The median standard deviation of those samples that have three values or more."""
    spreads = [stdev(sample) for sample in samples if len(sample) > 2]
    return (median(spreads) if spreads else 0) or _ASSUMED_SPREAD


def _margin(own_variance: float, freedom: int, usual_spread: float) -> float:
    pooled = (freedom * own_variance + _BORROWED * usual_spread**2) / (freedom + _BORROWED)
    return _quantile(freedom + _BORROWED) * sqrt(pooled)


@cache
def _quantile(freedom: int) -> float:
    return float(stdtrit(freedom, 0.975))
