"""Tests the forecast of transformers on each organisation's runs, with a fit that lacks them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from trainrank.models.physical_fit import Constants
from trainrank.models.transformer.calibration import Trial, anchored, calibrate
from trainrank.models.transformer.constants import PRIOR_CONSTANTS
from trainrank.models.transformer.fitting import Sample, fit_constants
from trainrank.models.transformer.forecaster import Calibration, Factors, Forecaster
from trainrank.models.transformer.job import Chip, Job
from trainrank.models.transformer.runs import PublishedRun, fastest_per_case
from trainrank.models.transformer.search import best_estimates
from trainrank.rows import grouped

# Of one publisher, for the fit. More would add time and no weight.
_MOST_RUNS = 150
_BASELINE_MFU = 0.4


@dataclass(frozen=True)
class Outcome:
    """A forecast of a published run, in tokens a second on one accelerator."""

    trial: Trial
    is_anchored: bool
    predicted: float
    predicted_low: float
    predicted_high: float

    @property
    def actual(self) -> float:
        return self.trial.run.tokens_per_second_per_accelerator

    @property
    def predicted_memory_gb(self) -> float:
        return self.trial.estimate.peak_gb

    @property
    def baseline(self) -> float:
        """Linear scaling from the anchor, or else 6ND at 40% of the precision's peak."""
        if self.is_anchored and self.trial.anchor:
            return self.trial.anchor.run.tokens_per_second_per_accelerator
        job = self.trial.estimate.job
        peak = job.chip.tflops(self.trial.estimate.layout.precision)
        return _BASELINE_MFU * 1e12 * peak / (6 * job.architecture.active_parameters)


def sample_of(runs: Sequence[PublishedRun], chips: Mapping[str, Chip]) -> Sample:
    """The runs to fit. The priors complete their layouts, so that no fit shapes its own data."""
    mlperf = fastest_per_case(run for run in runs if run.is_mlperf)
    usable = [*(run for run in runs if not run.is_mlperf), *mlperf]
    by_publisher = grouped(usable, lambda run: run.publisher).values()
    picked = [run for own in by_publisher for run in own[:: ceil(len(own) / _MOST_RUNS)]]
    estimates = best_estimates([run.job(chips) for run in picked], PRIOR_CONSTANTS)
    return [(run, one) for run, one in zip(picked, estimates, strict=True) if one]


def left_out_trials(
    runs: Sequence[PublishedRun], chips: Mapping[str, Chip], sample: Sample
) -> list[Trial]:
    trials: list[Trial] = []
    for organisation, own in grouped(runs, lambda run: run.organisation).items():
        fits = fit_constants([pair for pair in sample if pair[0].organisation != organisation])
        trials += trials_of(own, chips, {name: fit.value for name, fit in fits.items()})
    return trials


def trials_of(runs: list[PublishedRun], chips: Mapping[str, Chip], k: Constants) -> list[Trial]:
    """Each run with its layout, and each case's fastest with its batch alone and with neither."""

    def tried(some: list[PublishedRun], jobs: list[Job]) -> list[Trial]:
        pairs = zip(some, best_estimates(jobs, k), strict=True)
        return [Trial(run, one) for run, one in pairs if one]

    fastest, laid_out = fastest_per_case(runs), [run for run in runs if run.has_layout]
    batched = [run for run in fastest if run.global_batch_size]
    trials = [
        *tried(laid_out, [run.job(chips) for run in laid_out]),
        *tried(batched, [run.job(chips).without_layout() for run in batched]),
        *tried(fastest, [run.job(chips).without_layout(keep_batch=False) for run in fastest]),
    ]
    # A team would first try its model on few accelerators.
    first = sorted(fastest, key=lambda run: run.accelerator_count or 0, reverse=True)
    first = list({_kind(run): run for run in first}.values())
    anchors = {
        (is_given, _kind(trial.run)): trial
        for is_given in (True, False)
        for trial in tried(first, [run.job(chips).as_anchor(is_given) for run in first])
    }
    found = (anchors.get((t.situation == "layout_given", _kind(t.run))) for t in trials)
    return [
        replace(trial, anchor=anchor) if anchor and anchor.run is not trial.run else trial
        for trial, anchor in zip(trials, found, strict=True)
    ]


def _kind(run: PublishedRun) -> tuple[str, ...]:
    return run.publisher, run.base_model, run.task, run.accelerator


def left_out_outcomes(trials: Sequence[Trial]) -> Iterator[Outcome]:
    """Each trial's forecasts, with a bias and an interval from other organisations' trials."""
    for organisation, own in grouped(trials, lambda trial: trial.run.organisation).items():
        others = [trial for trial in trials if trial.run.organisation != organisation]
        yield from outcomes_of(own, calibrate(others))


def outcomes_of(trials: list[Trial], calibrations: Mapping[str, Calibration]) -> Iterator[Outcome]:
    if trials:
        factors = Forecaster(calibrations).factors([trial.case for trial in trials])
        yield from _outcomes(trials, factors, is_anchored=False)
    some, anchors = anchored(trials)
    if some:
        factors = Forecaster(calibrations, anchors).factors_each([trial.case for trial in some])
        yield from _outcomes(some, factors, is_anchored=True)


def _outcomes(trials: list[Trial], factors: Factors, *, is_anchored: bool) -> Iterator[Outcome]:
    speeds = np.array([trial.estimated for trial in trials]) * factors
    for trial, ends in zip(trials, speeds.T.tolist(), strict=True):
        yield Outcome(trial, is_anchored, *ends)
