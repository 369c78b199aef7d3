"""Forecasts jobs from the published fit and a team's own runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import log

from trainrank.models.physical_fit import Constants
from trainrank.models.transformer.forecaster import (
    Anchor,
    Calibration,
    Case,
    Factors,
    Forecaster,
    is_same_size,
)
from trainrank.models.transformer.job import Chip
from trainrank.models.transformer.runs import Run
from trainrank.models.transformer.search import Estimate, best_estimates
from trainrank.rows import grouped

_MOST_ANCHORS = 200
# No backtest can tell how wrong the specifications are of an accelerator that has no run at all.
_UNTESTED_WIDENING = 1.5
# How far a repeat of a run is taken to be from it.
REPEAT_FACTOR = 1.05


@dataclass(frozen=True, kw_only=True)
class OwnRun(Run):
    """A row of model_anchors."""

    result_id: str
    workload: str
    site: str | None
    parameters: int

    def is_of_size(self, parameters: float) -> bool:
        return bool(is_same_size(self.parameters, parameters))


@dataclass(frozen=True)
class Forecast:
    """An estimate as the evidence corrects it: tokens a second in all, with a 90% interval."""

    estimate: Estimate
    tokens_per_second: float
    low: float
    high: float

    def as_measured(self, run: OwnRun) -> "Forecast":
        """A team's own measurement of the very job beats any forecast of it."""
        speed = run.tokens_per_second(self.estimate.job)
        return Forecast(self.estimate, speed, speed / REPEAT_FACTOR, speed * REPEAT_FACTOR)


@dataclass(frozen=True)
class Fitted:
    """What the forecasts rest on. `tested` names the accelerators that have a published run."""

    constants: Constants
    calibrations: Mapping[str, Calibration]
    chips: Mapping[str, Chip]
    tested: frozenset[str]
    own_runs: Sequence[OwnRun]
    # Each anchor takes a search of layouts, and serves for every model, accelerator and site.
    _known: dict[tuple[bool, bool], dict[str, Anchor | None]] = field(default_factory=dict)

    @cached_property
    def with_runs(self) -> frozenset[str]:
        """The accelerators that have a run to learn from, published or the team's."""
        return self.tested | {run.accelerator for run in self.own_runs}

    def at(self, site: str, accelerator: str) -> "Fitted":
        """The same, with only what the accelerator did at that site."""
        kept = [r for r in self.own_runs if r.accelerator != accelerator or r.site == site]
        return replace(self, own_runs=kept)

    @cached_property
    def _fastest_runs(self) -> list[OwnRun]:
        alike = grouped(self.own_runs, _configuration).values()
        return [max(some, key=lambda r: r.tokens_per_second_per_accelerator) for some in alike]

    def anchor_runs(self, parameters: float) -> list[OwnRun]:
        """The fastest run of each configuration at any site; those nearest in size first."""
        nearest = sorted(self._fastest_runs, key=lambda run: abs(log(run.parameters / parameters)))
        return nearest[:_MOST_ANCHORS]

    def _anchors(self, like: Case) -> list[Anchor]:
        """The anchors for cases of this model, recipe and situation."""
        is_given = like.situation == "layout_given"
        known = self._known.setdefault((is_given, like.is_tuned), {})
        runs = self.anchor_runs(like.parameters)
        new = [run for run in runs if run.result_id not in known]
        jobs = [replace(r.job(self.chips), is_tuned=like.is_tuned).as_anchor(is_given) for r in new]
        for run, one in zip(new, best_estimates(jobs, self.constants), strict=True):
            known[run.result_id] = _anchor(run, one) if one else None
        return [anchor for run in runs if (anchor := known[run.result_id])]

    def factors(self, cases: Sequence[Case]) -> Factors:
        """The factors for cases of one model, recipe and situation."""
        middle, low, high = Forecaster(self.calibrations, self._anchors(cases[0])).factors(cases)
        width = [1 if case.accelerator in self.with_runs else _UNTESTED_WIDENING for case in cases]
        return Factors(middle, *(middle * (end / middle) ** width for end in (low, high)))

    def forecasts(self, estimates: Sequence[Estimate]) -> list[Forecast]:
        """The forecasts of estimates of one model and recipe."""
        found = {}
        for alike in grouped(estimates, lambda one: one.job.choices.situation).values():
            factors = self.factors([Case.of(one) for one in alike])
            for one, *three in zip(alike, *factors, strict=True):
                found[id(one)] = Forecast(one, *(float(one.tokens_per_second * f) for f in three))
        return [found[id(one)] for one in estimates]


def _anchor(run: OwnRun, estimate: Estimate) -> Anchor:
    error = log(run.tokens_per_second(estimate.job) / estimate.tokens_per_second)
    return Anchor(Case.of(estimate), error)


def _configuration(run: OwnRun) -> tuple[object, ...]:
    return run.workload, run.base_model, run.accelerator, run.accelerator_count, run.precision
