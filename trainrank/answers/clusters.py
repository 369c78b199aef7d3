"""Which groups of similar results are best for a workload, and which variables matter there."""

from collections.abc import Iterator
from dataclasses import dataclass

from trainrank.answers.answer import TypedAnswer
from trainrank.answers.options import objective
from trainrank.answers.reader import Reader, question
from trainrank.answers.workloads import Workloads, find_workload, list_workloads
from trainrank.errors import UserError
from trainrank.models.regression.terms import label
from trainrank.text import counted


@dataclass(frozen=True)
class RankedCluster:
    """A cluster of similar results, with its rank by one objective."""

    workload: str
    objective: str
    rank: int
    cluster: str
    score: float
    score_low: float | None
    score_high: float | None
    result_count: int
    accelerators: str
    fewest_accelerators: int
    most_accelerators: int
    median_accelerators: float
    median_job_minutes: float
    median_job_accelerator_minutes: float
    stability: float | None
    agreement: float | None
    silhouette: float | None
    preferred_count: int | None
    preferred_silhouette: float | None
    reason: str | None


@dataclass(frozen=True)
class Importance:
    """A permutation importance: how much worse an outcome is predicted with variables shuffled."""

    workload: str
    outcome: str
    family: str
    variables: str
    importance: float
    importance_low: float
    importance_high: float
    share: float
    share_low: float
    share_high: float
    held_out_r_squared: float | None
    observations: int
    configurations: int

    @property
    def name(self) -> str:
        first, *others = self.variables.split(", ")
        return (
            f"{self.family}, {len(others) + 1} variables"
            if others
            else label(first).replace("_", " ")
        )


@dataclass(frozen=True)
class ImportanceObstacle:
    """Why a workload's importance could not be measured, if it could not."""

    workload: str
    reason: str | None


@dataclass(frozen=True, kw_only=True, repr=False)
class Clusters(TypedAnswer[RankedCluster]):
    """The answer of `clusters`: a workload's ranked clusters, and which variables matter."""

    importance: list[Importance]


@question
def clusters(
    data: Reader, workload: str | None = None, *, by: str = "balanced"
) -> Clusters | Workloads:
    """Ranks a workload's clusters of similar results, and tells which variables matter."""
    by = objective(by)
    if workload is None:
        return list_workloads(data)
    found = find_workload(data, workload)
    name = found.workload
    ranked = data.rows(RankedCluster, "ranked_clusters", workload=name, objective=by)
    if not ranked:
        raise UserError(f"{name} has no cluster to rank by {by}; see trainrank rank --by {by}.")
    importance = data.rows(Importance, "importance", workloads=[name])
    job = f"; times are for a {found.job}" if found.job else ""
    return Clusters(
        summary=f"The best cluster of {name} by {by} score is {ranked[0].cluster}{job}.",
        records=ranked,
        findings=[*_stability(ranked[0]), *_fit(data, name, importance)],
        importance=importance,
    )


def _stability(first: RankedCluster) -> Iterator[str]:
    if first.reason:
        yield f"There are fewer clusters than asked for: {first.reason}."
    if first.silhouette is not None:
        yield (
            f"Agreement of all clusters with their resamples: {first.agreement:.2f}. Silhouette:"
            f" {first.silhouette:.2f}; the best is {first.preferred_silhouette:.2f}, with"
            f" {first.preferred_count} clusters."
        )


def _fit(data: Reader, workload: str, rows: list[Importance]) -> Iterator[str]:
    if not rows:
        obstacles = data.table(ImportanceObstacle, "feature_importance", workload=workload)
        reason = obstacles[0].reason if obstacles else "no variable differs between its results"
        yield f"What matters for {workload} cannot be told: {reason}."
        return
    fits = {r.outcome: r.held_out_r_squared for r in rows if r.held_out_r_squared is not None}
    explained = " and ".join(f"{fit:.2f} for {name}" for name, fit in fits.items())
    yield (
        f"Importance is from {rows[0].observations:,} results in"
        f" {counted(rows[0].configurations, 'configuration')}. Held-out R²: {explained}."
    )
    for outcome in (name for name, fit in fits.items() if fit < 0.5):
        yield f"The model explains little of {outcome}, so its shares mean little."
