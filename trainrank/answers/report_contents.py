"""Chooses and reads all that the report shows."""

from dataclasses import dataclass
from datetime import datetime
from operator import attrgetter

from trainrank.answers.clusters import Importance, ImportanceObstacle
from trainrank.answers.gpus import GpuHealth
from trainrank.answers.layouts import Layout, LayoutGroup
from trainrank.answers.overview import Origin, Overview, PlacedResult, read_overview
from trainrank.answers.power import PowerEffect, Setting, Sweep
from trainrank.answers.quality import Round, WorkloadWarning
from trainrank.answers.reader import Reader, reading
from trainrank.answers.regressions import MatchedPair, Term
from trainrank.answers.slowdowns import Nights, Slowdown
from trainrank.answers.workloads import Workload
from trainrank.rows import grouped
from trainrank.warehouse.publications import Publication

_MOST_WORKLOADS, _MOST_QUESTIONS, _MOST_PAIRS = 150, 60, 6
_MOST_CHARTED = 20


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

    @property
    def verdict(self) -> str:
        return "may be none" if not self.exceeds_noise else "slower" if self.gap > 0 else "faster"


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


@dataclass(frozen=True)
class TraitModels:
    """The terms of each regression of one outcome and scope, and the first one's matched pairs."""

    regressions: list[list[Term]]
    pairs: list[MatchedPair]


@dataclass(frozen=True)
class BacktestResult(Origin):
    """A result of the backtest: its measured time beside the predicted one."""

    situation: str
    actual_minutes: float
    predicted_minutes: float
    minutes_low: float
    minutes_high: float


@dataclass(frozen=True)
class BacktestError:
    """The backtest's errors in one situation, beside those of the baseline."""

    situation: str
    predictions: int
    median_error: float
    p90_error: float
    baseline_median_error: float
    baseline_p90_error: float
    coverage: float


@dataclass(frozen=True)
class AheadError:
    """The errors of what `predict` would have said some rounds before a result."""

    situation: str
    rounds_ahead: int
    is_gain_applied: bool
    predictions: int
    median_error: float
    p90_error: float
    coverage: float


@dataclass(frozen=True)
class Freshness:
    """How many public results and in-house runs there are, and when the last run began."""

    public_count: int
    own_count: int
    last_own_start: datetime | None


@dataclass(frozen=True)
class ReportContents:
    """Everything that the report shows of a publication."""

    publication_id: str
    created_at: str
    source_problems: list[str]
    doubling_efficiency: float
    knee_efficiency: float
    overview: Overview
    freshness: Freshness
    rounds: list[Round]
    workloads: list[WorkloadContents]
    workload_count: int
    traits: list[TraitModels]
    sweeps: list[Sweep]
    power_effects: list[PowerEffect]
    layout_groups: list[LayoutGroup]
    gpus_by_run: dict[str, list[GpuHealth]]
    trials: list[BacktestResult]
    backtest: list[BacktestError]
    backtest_ahead: list[AheadError]
    warnings: list[WorkloadWarning]
    warning_count: int
    past_slowdowns: list[Slowdown]
    slowdown_nights: dict[str, Nights]


def report_contents(publication: Publication) -> ReportContents:
    with reading(publication) as data:
        brief = read_overview(data)
        sweeps = grouped(data.rows(Setting, "notable_sweeps"), lambda r: (r.workload, r.sweep_id))
        layouts = grouped(data.rows(Layout, "notable_layouts"), lambda row: row.group_id)
        current = [row.slowdown_id for row in brief.slowdowns]
        nights = data.table(Nights, "slowdowns", slowdown_id=current[:_MOST_CHARTED])
        return ReportContents(
            publication_id=publication.manifest["id"],
            created_at=publication.manifest["created_at"],
            source_problems=publication.manifest["source_problems"],
            doubling_efficiency=data.setting("doubling_efficiency"),
            knee_efficiency=data.setting("knee_efficiency"),
            overview=brief,
            freshness=data.rows(Freshness, "freshness")[0],
            rounds=data.rows(Round, "rounds"),
            workloads=_workloads(data, brief.leaders),
            workload_count=publication.row_count("workloads"),
            traits=_traits(data),
            sweeps=list(map(Sweep, sweeps.values())),
            power_effects=data.table(PowerEffect, "power_effects"),
            layout_groups=list(map(LayoutGroup, layouts.values())),
            gpus_by_run={
                run: sorted(gpus, key=lambda gpu: not gpu.faults)
                for run, gpus in grouped(
                    data.rows(GpuHealth, "notable_gpus"), attrgetter("run_id")
                ).items()
            },
            trials=data.rows(BacktestResult, "backtest_sample"),
            backtest=data.rows(BacktestError, "backtest_errors"),
            backtest_ahead=data.rows(AheadError, "backtest_ahead_errors"),
            warnings=data.first(100, WorkloadWarning, "warnings"),
            warning_count=publication.row_count("warnings"),
            past_slowdowns=data.rows(Slowdown, "past_slowdowns", ids=current),
            slowdown_nights={row.slowdown_id: row for row in nights if row.night_days},
        )


def _workloads(data: Reader, leaders: list[PlacedResult]) -> list[WorkloadContents]:
    headline = data.column("headline_workload")
    every = sorted(data.rows(Workload, "workloads"), key=lambda row: row.workload not in headline)
    names = [row.workload for row in every[:_MOST_WORKLOADS]]
    best = grouped(leaders, lambda row: row.workload)
    points = grouped(
        data.rows(PlacedResult, "front_points", workloads=names), lambda row: row.workload
    )
    curves = grouped(
        data.rows(ScalingPoint, "longest_curves", workloads=names), lambda r: r.curve_id
    )
    importance = data.rows(Importance, "importance", workloads=names)
    obstacles = {r.workload: r.reason for r in data.table(ImportanceObstacle, "feature_importance")}
    gaps = data.rows(NotableGap, "notable_gaps", workloads=names)
    return [
        WorkloadContents(
            workload,
            {row.objective: row for row in best.get(name, [])},
            points.get(name, []),
            [curve for curve in curves.values() if curve[0].workload == name],
            [row for row in importance if (row.workload, row.outcome) == (name, "efficiency")],
            obstacles.get(name) or "needs results",
            [row for row in gaps if row.workload == name],
        )
        for name, workload in zip(names, every, strict=False)
    ]


def _traits(data: Reader) -> list[TraitModels]:
    terms = data.rows(Term, "notable_terms")
    questions = grouped(terms, lambda t: (t.source, t.workload, t.is_pooled, t.outcome)).values()
    pairs = sorted(
        data.table(MatchedPair, "matched_pairs"), key=lambda p: (-p.matches, p.accelerator)
    )
    return [
        TraitModels(
            list(grouped(own, lambda term: term.model_id).values()),
            [pair for pair in pairs if pair.model_id == own[0].model_id][:_MOST_PAIRS],
        )
        for own in list(questions)[:_MOST_QUESTIONS]
    ]
