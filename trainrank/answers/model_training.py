"""The training of a transformer that `predict` and `plan` are asked about, and its forecasts."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from trainrank.answers.accelerator_names import (
    Accelerator,
    AcceleratorNames,
    as_listed,
    load_accelerators,
)
from trainrank.answers.chips import load_chips
from trainrank.answers.evidence import load_trend
from trainrank.answers.reader import Reader
from trainrank.answers.recipe import Recipe
from trainrank.answers.training import Training
from trainrank.answers.work import Work
from trainrank.catalog.architecture import Architecture
from trainrank.models.planning.topology import System
from trainrank.models.prediction.software import SoftwareTrend
from trainrank.models.transformer.candidates import candidate_layouts
from trainrank.models.transformer.forecaster import Calibration
from trainrank.models.transformer.forecasts import Fitted, Forecast, OwnRun
from trainrank.models.transformer.job import Chip, Job
from trainrank.models.transformer.layout import Choices
from trainrank.models.transformer.search import Estimate, ranked_estimates
from trainrank.rows import fields_of, grouped

_LAYOUTS = 3


@dataclass(frozen=True)
class PublishedCount:
    """The published runs on an accelerator, and those among them of models of a like size."""

    accelerator: str
    run_count: int
    similar_count: int


@dataclass(frozen=True)
class WorkloadModel:
    """A row of workload_models."""

    shape: str
    task: str
    sequence_length: int | None


@dataclass(frozen=True)
class Found:
    """A job's forecast under its best layout, and the estimates of the next best."""

    forecast: Forecast
    others: list[Estimate]
    # The team's own result, if this is the very configuration that it measured.
    measured: OwnRun | None


@dataclass(frozen=True)
class ModelTraining:
    """Training a transformer on so many tokens. `workload` is the team's own, if it is one."""

    data: Reader
    name: str
    architecture: Architecture
    recipe: Recipe
    work: Work
    tokens: float
    workload: Training | None

    @cached_property
    def catalog(self) -> dict[str, Accelerator]:
        return load_accelerators(self.data)

    @cached_property
    def systems(self) -> dict[str, list[System]]:
        """By accelerator, the systems that have a result."""
        return grouped(self.data.rows(System, "systems"), lambda system: system.accelerator)

    @cached_property
    def trend(self) -> SoftwareTrend:
        return load_trend(self.data)

    @cached_property
    def published(self) -> dict[str, PublishedCount]:
        size = self.architecture.active_parameters
        rows = self.data.rows(PublishedCount, "published_run_counts", parameters=size)
        return {row.accelerator: row for row in rows}

    @cached_property
    def fitted(self) -> Fitted:
        return Fitted(
            self.data.constants("forecast_constants"),
            {row.situation: row for row in self.data.table(Calibration, "forecast_intervals")},
            load_chips(self.data),
            frozenset(self.published),
            self.data.table(OwnRun, "model_anchors"),
        )

    @cached_property
    def own_runs(self) -> list[OwnRun]:
        """The team's results of this workload, or else of models of this size."""
        runs, size = self.fitted.own_runs, self.architecture.parameters
        of_size = [run for run in runs if run.is_of_size(size)]
        return [run for run in of_size if run.workload == self.name or not self.workload]

    @cached_property
    def names(self) -> AcceleratorNames:
        def evidence(name: str) -> tuple[int, int]:
            own = sum(run.accelerator == name for run in self.own_runs)
            return own, self.catalog[name].result_count

        return AcceleratorNames(as_listed(self.catalog), evidence, self.data.warnings)

    @property
    def notices(self) -> list[str]:
        return self.data.notices

    def why_not_on(self, accelerator: str) -> str | None:
        """The reason that no count of this accelerator can be forecast, if there is one."""
        chip, precision = self.fitted.chips.get(accelerator), self.recipe.choices.precision
        if chip is None:
            return f"the catalog lacks the peak, the memory or the bandwidth of {accelerator}"
        return None if chip.has(precision) else f"the catalog has no {precision} for {accelerator}"

    def job(self, accelerator: str, count: int, site: str | None = None) -> Job:
        recipe, chip = self.recipe, self.fitted.chips[accelerator]
        job = Job(
            self.architecture,
            chip,
            count,
            recipe.sequence_length or self.architecture.usual_sequence_length,
            recipe.task or "pretrain",
            replace(recipe.choices, precision=recipe.choices.precision or self._precision(chip)),
            is_tuned=recipe.is_tuned,
            is_eager=recipe.attention == "eager",
            network_gbit_s=recipe.network_gbit_s,
            tokens=self.tokens if self.work.is_stated else None,
        )
        if not (measured := self.measured(accelerator, count, site)):
            return job
        as_run = replace(job, choices=Choices(**fields_of(measured, Choices)))
        # The degrees that a run states need not divide its count.
        return as_run if candidate_layouts(as_run).size else as_run.without_layout()

    def measured(self, accelerator: str, count: int, site: str | None) -> OwnRun | None:
        """The team's fastest result there, if it is of this very model and recipe."""
        there = [
            run
            for run in self.own_runs
            if (run.accelerator, run.accelerator_count) == (accelerator, count)
            and site in (None, run.site)
            and self._is_asked_for(run)
        ]
        return max(there, key=lambda run: run.tokens_per_second_per_accelerator, default=None)

    def find(self, accelerator: str, counts: Iterable[int], site: str | None = None) -> list[Found]:
        """The forecast at each count that the given degrees divide."""
        fitted = self.fitted.at(site, accelerator) if site else self.fitted
        jobs = [self.job(accelerator, count, site) for count in counts]
        ranked = ranked_estimates(jobs, fitted.constants)
        layouts = [some for each in ranked if (some := list(islice(each, _LAYOUTS)))]
        forecasts = fitted.forecasts([best for best, *_ in layouts])
        found = []
        for forecast, (best, *others) in zip(forecasts, layouts, strict=True):
            run = self.measured(accelerator, best.job.count, site)
            found.append(Found(forecast.as_measured(run) if run else forecast, others, run))
        return found

    def effect_of_own_runs(self, accelerator: str, count: int) -> float:
        """The forecast speed, as a multiple of what the published runs alone would give."""
        if not self.fitted.own_runs:
            return 1
        forecasts = (found.forecast for found in self.find(accelerator, [count]))
        own = next(one for one in forecasts if one.estimate.job.count == count)
        (published,) = replace(self.fitted, own_runs=[]).forecasts([own.estimate])
        return own.tokens_per_second / published.tokens_per_second

    def _is_asked_for(self, run: OwnRun) -> bool:
        usual = "pretrain", self.architecture.usual_sequence_length
        asked = self.recipe.completed(*usual)
        as_run = Recipe.of({}).completed(run.task, run.sequence_length).completed(*usual)
        # Without a precision, a workload is asked about at its own, and a model at the best.
        is_same = asked == replace(as_run, choices=Choices(precision=run.precision)) or (
            asked == as_run and bool(self.workload)
        )
        return is_same and run.base_model == self.architecture.name

    def _precision(self, chip: Chip) -> str | None:
        """A workload keeps the precision of its fastest result, where the accelerator has it."""
        if not (self.workload and self.own_runs):
            return None
        there = [run for run in self.own_runs if run.accelerator == chip.accelerator]
        best = max(there or self.own_runs, key=lambda run: run.tokens_per_second_per_accelerator)
        return best.precision if chip.has(best.precision) else None
