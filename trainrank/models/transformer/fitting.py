"""Fits the constants of the forecast to published runs."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np

from trainrank.arrays import Floats
from trainrank.models.physical_fit import Constants, Fit, Prior, fit_to_ratios, unfitted
from trainrank.models.transformer.constants import MEMORY_PRIORS, SPEED_PRIORS
from trainrank.models.transformer.job import GIGABYTE, Jobs
from trainrank.models.transformer.layout import Layouts
from trainrank.models.transformer.memory import memory_bytes
from trainrank.models.transformer.runs import PublishedRun
from trainrank.models.transformer.search import Estimate
from trainrank.models.transformer.step import step_time, tokens_per_second

Sample = Sequence[tuple[PublishedRun, Estimate]]


def fit_constants(sample: Sample) -> dict[str, Fit]:
    """Fits the constants of speed and of memory to runs, each with the layout that it had."""
    sized = [(run, estimate) for run, estimate in sample if run.peak_memory_gb or run.is_complete]
    speeds: Floats = np.array([run.tokens_per_second_per_accelerator for run, _ in sample])
    peaks = np.array([run.peak_memory_gb or np.nan for run, _ in sized]) * GIGABYTE

    def speed_ratios(jobs: Jobs, layouts: Layouts, k: Constants) -> Floats:
        step = step_time(jobs, layouts, k)
        return speeds * jobs.accelerators / tokens_per_second(jobs, layouts, step)

    def memory_ratios(jobs: Jobs, layouts: Layouts, k: Constants) -> Floats:
        _, estimated = memory_bytes(jobs, layouts, k)
        # A run that states no peak still shows that it fitted.
        known: Floats = np.where(np.isnan(peaks), np.minimum(jobs.memory, estimated), peaks)
        return known / estimated

    return _fit(SPEED_PRIORS, speed_ratios, sample) | _fit(MEMORY_PRIORS, memory_ratios, sized)


def _fit(
    priors: Mapping[str, Prior],
    ratios: Callable[[Jobs, Layouts, Constants], Floats],
    sample: Sample,
) -> dict[str, Fit]:
    if not sample:
        return unfitted(priors)
    jobs = Jobs.of([estimate.job for _, estimate in sample])
    layouts = Layouts(*np.array([estimate.numbers for _, estimate in sample]).T.copy())
    return fit_to_ratios(priors, partial(ratios, jobs, layouts), [r.publisher for r, _ in sample])
