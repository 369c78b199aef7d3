"""Sizes the forecasts' intervals from errors on runs that the fit had not seen."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import log

import numpy as np

from trainrank.arrays import Floats
from trainrank.models.intervals import COVERAGE
from trainrank.models.transformer.forecaster import Anchor, Calibration, Case, Forecaster
from trainrank.models.transformer.runs import PublishedRun
from trainrank.models.transformer.search import Estimate
from trainrank.rows import grouped

_TAILS = [(1 - COVERAGE) / 2, (1 + COVERAGE) / 2]
_LEAST_PUBLISHERS = 5
# A run that is further off than this in logs, or nearer, says no more about the usual spread.
_ERROR_SIZES = (0.02, 1)
# The mean of log |error| lies this far below the log of a normal error's standard deviation.
_LOG_SIZE_BELOW_SPREAD = 0.635
# Holds the effects of risks near 0, as if this share of all runs showed that they have none.
_RIDGE = 0.02


@dataclass(frozen=True)
class Trial:
    """A published run, and what a fit without its organisation estimates for it."""

    run: PublishedRun
    estimate: Estimate
    # Another run of its publisher, model and accelerator.
    anchor: "Trial | None" = None

    @property
    def situation(self) -> str:
        return self.case.situation

    @cached_property
    def case(self) -> Case:
        return Case.of(self.estimate)

    @cached_property
    def estimated(self) -> float:
        """Tokens a second on one accelerator."""
        return self.estimate.tokens_per_second / self.estimate.job.count

    @cached_property
    def error(self) -> float:
        return log(self.run.tokens_per_second_per_accelerator / self.estimated)


def publisher_weights(publishers: Iterable[str]) -> Floats:
    """Weights under which every publisher counts the same."""
    names = list(publishers)
    counts = Counter(names)
    return np.array([1 / counts[name] for name in names])


def quantiles(values: Floats, shares: Sequence[float], weights: Floats) -> list[float]:
    return list(map(float, np.quantile(values, shares, weights=weights, method="inverted_cdf")))


def anchored(trials: Sequence[Trial]) -> tuple[list[Trial], list[Anchor]]:
    """The trials that have an anchor, and the anchor of each."""
    anchors = [Anchor(one.case, one.error) for trial in trials if (one := trial.anchor)]
    return [trial for trial in trials if trial.anchor], anchors


def calibrate(trials: Sequence[Trial]) -> dict[str, Calibration]:
    """The calibration of each situation that enough publishers have trials of."""
    tested = {
        situation: alike
        for situation, alike in grouped(trials, lambda trial: trial.situation).items()
        if len({trial.run.publisher for trial in alike}) >= _LEAST_PUBLISHERS
    }
    given = {id(t.run): t.error for t in trials if t.situation == "layout_given"}
    plain = {
        name: _without_anchors(name, some, _bias(some, given)) for name, some in tested.items()
    }
    return {name: _with_anchors(plain, name, alike) for name, alike in tested.items()}


def _bias(trials: list[Trial], given: dict[int, float]) -> float:
    """The usual error beyond that of the same run with its layout given, whatever its software."""
    paired = [trial for trial in trials if id(trial.run) in given]
    gaps = np.array([trial.error - given[id(trial.run)] for trial in paired])
    weights = publisher_weights(trial.run.publisher for trial in paired)
    return quantiles(gaps, [0.5], weights)[0] if paired else 0


def _without_anchors(situation: str, trials: list[Trial], bias: float) -> Calibration:
    weights = publisher_weights(trial.run.publisher for trial in trials)
    errors = np.array([trial.error for trial in trials])
    risks = np.array([(1, *trial.case.risks) for trial in trials], float)
    sizes = np.log(np.clip(np.abs(errors - bias), *_ERROR_SIZES)) + _LOG_SIZE_BELOW_SPREAD
    ridge = np.diag([0, *[_RIDGE * weights.sum()] * (risks.shape[1] - 1)])
    effects = np.linalg.solve(risks.T * weights @ risks + ridge, risks.T @ (weights * sizes))
    low, high = quantiles((errors - bias) / np.exp(risks @ effects), _TAILS, weights)
    spread, count = float(np.exp(effects[0])), len(trials)
    return Calibration(situation, bias, spread, effects[1:].tolist(), low, high, low, high, count)


def _with_anchors(
    plain: dict[str, Calibration], situation: str, trials: list[Trial]
) -> Calibration:
    trials, anchors = anchored(trials)
    publishers = [trial.run.publisher for trial in trials]
    if len(set(publishers)) < _LEAST_PUBLISHERS:
        return plain[situation]
    middle, spread, _ = Forecaster(plain, anchors).errors_each([trial.case for trial in trials])
    scores = (np.array([trial.error for trial in trials]) - middle) / spread
    low, high = quantiles(scores, _TAILS, publisher_weights(publishers))
    return replace(plain[situation], anchored_low=low, anchored_high=high)
