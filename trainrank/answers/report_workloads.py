"""Reads what the report shows of each workload: its ranking, scaling, importance and gaps."""

from dataclasses import dataclass
from operator import attrgetter

from trainrank.answers.clusters import Importance, ImportanceObstacle
from trainrank.answers.column_names import in_words
from trainrank.answers.overview import Origin, Overview, PlacedResult
from trainrank.answers.reader import Reader
from trainrank.answers.workloads import Workload
from trainrank.rows import Row, grouped

_MOST_WORKLOADS = 150


@dataclass(frozen=True)
class ScalingPoint(Origin):
    """A measured accelerator count on a scaling curve."""

    curve_id: str
    setup: str | None
    result_count: int
    speedup: float
    efficiency: float
    efficiency_low: float | None
    efficiency_high: float | None
    knee_after: int
    knee_before: int | None
    # The workload's curves, shown or not.
    total: int


@dataclass(frozen=True)
class NotableGap(Origin):
    """A result's gap to its peers, or to its submitter's previous round."""

    kind: str
    result_id: str
    reference_round: str | None
    gap: float
    gap_low: float | None
    gap_high: float | None
    exceeds_noise: bool | None
    differences: str | None
    # The workload's gaps, shown or not.
    total: int

    @property
    def differences_in_words(self) -> str:
        """Each difference is published as a column's name and its two values."""
        parts = (one.partition(" ") for one in (self.differences or "").split("; "))
        return "; ".join(f"{in_words(column)} {values}" for column, _, values in parts)

    @property
    def verdict(self) -> str:
        return "within noise" if not self.exceeds_noise else "slower" if self.gap > 0 else "faster"


@dataclass(frozen=True)
class WorkloadContents:
    """What the report shows of one workload.

    `leaders` are by objective. Without `importance`, `obstacle` says why.
    """

    workload: Workload
    leaders: dict[str, PlacedResult]
    points: list[PlacedResult]
    curves: list[list[ScalingPoint]]
    importance: list[Importance]
    obstacle: str
    gaps: list[NotableGap]


def workload_contents(data: Reader, brief: Overview) -> list[WorkloadContents]:
    """The newest round's main benchmark, the team's most measured workloads, and then the rest."""
    named = [*data.column("headline_workload"), *data.column("own_workloads")]
    first = {name: named.index(name) for name in named}
    every = sorted(brief.workloads.values(), key=lambda row: first.get(row.workload, len(named)))
    names = [row.workload for row in every[:_MOST_WORKLOADS]]
    best = _by_workload(brief.leaders)
    points = _by_workload(data.rows(PlacedResult, "front_points", workloads=names))
    curves = _by_workload(data.rows(ScalingPoint, "longest_curves", workloads=names))
    importance = _by_workload(data.rows(Importance, "importance", workloads=names))
    obstacles = {r.workload: r.reason for r in data.table(ImportanceObstacle, "feature_importance")}
    gaps = _by_workload(data.rows(NotableGap, "notable_gaps", workloads=names))
    return [
        WorkloadContents(
            workload,
            {row.objective: row for row in best.get(name, [])},
            points.get(name, []),
            list(grouped(curves.get(name, []), lambda point: point.curve_id).values()),
            [row for row in importance.get(name, []) if row.outcome == "efficiency"],
            obstacles.get(name) or "needs results",
            gaps.get(name, []),
        )
        for name, workload in zip(names, every, strict=False)
    ]


def _by_workload(rows: list[Row]) -> dict[str, list[Row]]:
    return grouped(rows, attrgetter("workload"))
