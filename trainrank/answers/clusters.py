"""Which groups of similar results are best for a workload, and which variables matter there."""

from collections.abc import Iterator
from dataclasses import dataclass

from trainrank.answers.answer import TypedAnswer, next_step
from trainrank.answers.column_names import in_words
from trainrank.answers.options import objective
from trainrank.answers.rank_notes import balance
from trainrank.answers.reader import Reader, question
from trainrank.answers.workloads import Workload, Workloads, find_workload, list_workloads
from trainrank.errors import UserError
from trainrank.text import counted, figure, first_few, listed

_MOST_NAMED = 3
_STABLE, _LEAST_FIT = 0.6, 0.5
_OUTCOMES = {"time": "time", "efficiency": "GPU time"}
_BEST = {
    "balanced": "with the best balance of speed and size",
    "time": "that is fastest",
    "efficiency": "that gets the most from each accelerator",
    "cost": "that is cheapest",
    "energy": "that uses the least energy",
}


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

    @property
    def is_stable(self) -> bool | None:
        """Whether much the same group forms when the results are resampled."""
        return None if self.stability is None else self.stability >= _STABLE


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
        """The variables in words; they share one figure because they change together."""
        return first_few(self.variable_names, _MOST_NAMED)

    @property
    def variable_names(self) -> list[str]:
        return [in_words(name) for name in self.variables.split(", ")]


@dataclass(frozen=True)
class ImportanceObstacle:
    """Why a workload's importance could not be measured, if it could not."""

    workload: str
    reason: str | None


@dataclass(frozen=True, kw_only=True, repr=False)
class Clusters(TypedAnswer[RankedCluster]):
    """The answer of `clusters`: a workload's ranked clusters, and which variables matter."""

    workload: Workload
    importance: list[Importance]


@question
def clusters(
    data: Reader, workload: str | None = None, *, by: str = "balanced"
) -> Clusters | Workloads:
    """Ranks a workload's clusters of similar results, and tells which variables matter."""
    by = objective(by)
    if workload is None:
        return list_workloads(data, "clusters")
    found = find_workload(data, workload)
    name = found.workload
    ranked = data.rows(RankedCluster, "ranked_clusters", workload=name, objective=by)
    if not ranked:
        raise UserError(
            f"{name} has no cluster to rank by {by}; see trainrank rank {name} --by {by}."
        )
    importance = data.rows(Importance, "importance", workloads=[name])
    return Clusters(
        summary=" ".join(_summary(found, ranked, importance)),
        records=ranked,
        findings=[_evidence(ranked), *_findings(data, found, ranked, importance)],
        diagnostics=list(_methods(ranked[0], importance)),
        notices=data.notices if found.is_benchmark else (),
        next_steps=[
            next_step(
                "To rank single configurations", "rank", name, *("--by", by) * (by != "balanced")
            ),
            next_step("To see what each hardware trait is worth", "explain", name),
        ],
        workload=found,
        importance=importance,
    )


def _summary(
    workload: Workload, ranked: list[RankedCluster], importance: list[Importance]
) -> Iterator[str]:
    best = ranked[0]
    median = f"a median of {figure(best.median_job_minutes)} minutes {workload.per_job}"
    if len(ranked) == 1:
        yield f"The results of {workload.workload} form just one group, {best.cluster}: {median}."
    else:
        yield (
            f"For {workload.workload}, the group of similar results {_BEST[best.objective]} is"
            f" {best.cluster}: {median}."
        )
    yield from _most_important(importance, "time")


def _most_important(importance: list[Importance], outcome: str) -> Iterator[str]:
    rows = [row for row in importance if row.outcome == outcome]
    if not rows:
        return
    first, name = rows[0], _OUTCOMES[outcome]
    if first.held_out_r_squared is not None and first.held_out_r_squared < _LEAST_FIT:
        yield f"What was recorded explains little of the differences in {name}."
    elif first.share > 0:
        yield (
            f"Differences in {name} are most associated with {first.name} ({first.share:.0%} of"
            f" what can be explained; 95% range {first.share_low:.0%}–{first.share_high:.0%})."
        )


def _evidence(ranked: list[RankedCluster]) -> str:
    best, basis = ranked[0], f"Based on {counted(sum(r.result_count for r in ranked), 'result')}."
    if len(ranked) == 1:
        return basis
    if best.score_high is None or ranked[1].score_low is None:
        lead = "The first two groups have too few results to tell whether the lead is chance."
    elif best.score_high < ranked[1].score_low:
        lead = "The first group is clearly ahead of the second."
    else:
        lead = "The 95% ranges of the first two groups overlap, so either may be the better."
    shaky = " The first may not be a real group: it breaks up when results are resampled."
    return f"{basis} {lead}{shaky * (best.is_stable is False)}"


def _findings(
    data: Reader, workload: Workload, ranked: list[RankedCluster], importance: list[Importance]
) -> Iterator[str]:
    if ranked[0].objective == "balanced" and len(ranked) > 1:
        yield f"The score weighs time against size. {balance(data)}"
    yield from _most_important(importance, "efficiency")
    if not importance:
        obstacles = data.table(ImportanceObstacle, "feature_importance", workload=workload.workload)
        reason = f"that {obstacles[0].reason}" if obstacles else "its results differ in nothing"
        yield f"Which variables matter cannot be told: {reason.replace('; has', ', and it has')}."


def _methods(first: RankedCluster, importance: list[Importance]) -> Iterator[str]:
    yield "Results are grouped by their accelerator count, time and GPU time."
    if first.reason:
        yield f"There are fewer groups than asked for: {first.reason}."
    if first.silhouette is not None:
        yield (
            f"The groups agree with those of resampled results by {first.agreement:.2f} of 1. They"
            f" are apart by a silhouette of {first.silhouette:.2f}; the best is"
            f" {first.preferred_silhouette:.2f}, with {first.preferred_count} groups."
        )
    if importance:
        fits = {
            row.outcome: f"{row.held_out_r_squared:.2f} for {_OUTCOMES[row.outcome]}"
            for row in importance
            if row.held_out_r_squared is not None
        }
        yield (
            f"The shares are permutation importance, from {importance[0].observations:,} results"
            f" in {counted(importance[0].configurations, 'configuration')}. R² on results left"
            f" out is {listed(list(fits.values())) or 'unknown'}."
        )
