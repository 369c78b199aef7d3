"""Chooses and reads all that the report shows."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from trainrank.answers import report_decisions
from trainrank.answers.contents import Holding, holdings
from trainrank.answers.cost import Cost
from trainrank.answers.diagnose import Finding
from trainrank.answers.gpus import GpuHealth
from trainrank.answers.layouts import Layout, LayoutGroup, with_ties
from trainrank.answers.open_home import OpenHome
from trainrank.answers.overview import Origin, Overview, read_overview, regressions_by_outcome
from trainrank.answers.power import Power, power
from trainrank.answers.quality import Round, WorkloadWarning
from trainrank.answers.reader import Reader, reading
from trainrank.answers.regressions import MatchedPair, Regression
from trainrank.answers.report_decisions import Rent, Some
from trainrank.answers.report_plans import PlanGrid, plan_grid
from trainrank.answers.report_workloads import WorkloadContents, workload_contents
from trainrank.answers.size import Sizes
from trainrank.answers.slowdowns import Nights, Slowdown
from trainrank.answers.upgrade import Upgrades
from trainrank.rows import Row, grouped

_MOST_CHARTED, _MOST_WARNINGS = 20, 200


@dataclass(frozen=True)
class TraitModels:
    """The regressions of one outcome and scope, and the first one's matched pairs."""

    regressions: list[Regression]
    pairs: list[MatchedPair]


@dataclass(frozen=True)
class BacktestResult(Origin):
    """A result of the backtest: its measured time beside the predicted one."""

    situation: str
    actual_minutes: float
    predicted_minutes: float
    minutes_low: float
    minutes_high: float
    total: int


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
class CheckedHost:
    """A described host with the outcomes of its checks. The totals count hosts, shown or not."""

    host: str
    accelerator: str | None
    gpu_count: int | None
    driver_version: str | None
    fault_count: int
    passed_count: int
    unknown_count: int
    total: int
    faulty_total: int


@dataclass(frozen=True, kw_only=True)
class _CountedLayout(Layout):
    total: int


@dataclass(frozen=True, kw_only=True)
class _CountedGpu(GpuHealth):
    total: int


@dataclass(frozen=True)
class ReportContents:
    """Everything that the report shows of a publication. A `_count` includes what is not shown."""

    publication_id: str
    created_at: str
    source_problems: list[str]
    doubling_efficiency: float
    knee_efficiency: float
    overview: Overview
    freshness: Freshness
    rounds: list[Round]
    holdings: list[Holding]
    grid: PlanGrid
    fleets: Some[Sizes]
    purchases: Some[Cost]
    rents: list[Rent]
    upgrades: Some[Upgrades]
    hosts: list[CheckedHost]
    host_faults: list[Finding]
    workloads: list[WorkloadContents]
    traits: list[TraitModels]
    power: Power
    layout_groups: list[LayoutGroup]
    layout_group_count: int
    gpus_by_run: dict[str, list[GpuHealth]]
    logged_run_count: int
    trials: list[BacktestResult]
    backtest: list[BacktestError]
    backtest_ahead: list[AheadError]
    warnings: list[WorkloadWarning]
    warning_count: int
    past_slowdowns: list[Slowdown]
    slowdown_count: int
    slowdown_nights: dict[str, Nights]


@dataclass(frozen=True)
class _RememberingReader(Reader):
    """A reader that asks each query once. The report's many questions mostly read the same rows."""

    known: dict[tuple[object, ...], list[Any]] = field(default_factory=dict)

    def rows(self, kind: type[Row], query: str, /, **parameters: object) -> list[Row]:
        if (key := ("query", kind, query, repr(parameters))) not in self.known:
            self.known[key] = super().rows(kind, query, **parameters)
        return list(self.known[key])

    def table(self, kind: type[Row], table: str, /, **wanted: object) -> list[Row]:
        if (key := ("table", kind, table, repr(wanted))) not in self.known:
            self.known[key] = super().table(kind, table, **wanted)
        return list(self.known[key])


def report_contents(opened: OpenHome) -> ReportContents:
    publication = opened.publication
    with reading(publication) as reader:
        data = _RememberingReader(**vars(reader))
        brief = read_overview(data)
        layouts = data.rows(_CountedLayout, "notable_layouts")
        groups = grouped(layouts, lambda row: row.group_id).values()
        gpus = data.rows(_CountedGpu, "notable_gpus")
        faults = data.table(Finding, "host_findings", status="warn")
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
            holdings=holdings(data),
            grid=plan_grid(data),
            fleets=report_decisions.fleets(data),
            purchases=report_decisions.purchases(opened, data),
            rents=report_decisions.rents(data),
            upgrades=report_decisions.upgrades(data),
            hosts=data.rows(CheckedHost, "checked_hosts"),
            host_faults=sorted(faults, key=lambda row: row.order),
            workloads=workload_contents(data, brief),
            traits=_traits(data),
            power=power(data),
            layout_groups=[LayoutGroup(with_ties([*own])) for own in groups],
            layout_group_count=layouts[0].total if layouts else 0,
            gpus_by_run={
                run: sorted(own, key=lambda gpu: not gpu.faults)
                for run, own in grouped(gpus, lambda gpu: gpu.run_id).items()
            },
            logged_run_count=gpus[0].total if gpus else 0,
            trials=data.rows(BacktestResult, "backtest_sample"),
            backtest=data.rows(BacktestError, "backtest_errors"),
            backtest_ahead=data.rows(AheadError, "backtest_ahead_errors"),
            warnings=data.first(_MOST_WARNINGS, WorkloadWarning, "warnings"),
            warning_count=publication.row_count("warnings"),
            past_slowdowns=data.rows(Slowdown, "past_slowdowns", ids=current),
            slowdown_count=publication.row_count("slowdowns"),
            slowdown_nights={row.slowdown_id: row for row in nights if row.night_days},
        )


def _traits(data: Reader) -> list[TraitModels]:
    pairs = sorted(
        data.table(MatchedPair, "matched_pairs"), key=lambda p: (-p.matches, p.accelerator)
    )
    return [
        TraitModels(models, [pair for pair in pairs if pair.model_id == models[0].model_id])
        for models in regressions_by_outcome(data, "notable_terms")
    ]
