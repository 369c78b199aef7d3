"""Tests what `predict` would have said one and two rounds earlier, with and without the gain."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from trainrank.models.prediction import backtest
from trainrank.models.prediction.backtest import History, Trial
from trainrank.models.prediction.cells import Cell
from trainrank.models.prediction.gains import Pair, fit_trend
from trainrank.models.prediction.predictor import Estimate, Predictor, Width
from trainrank.models.prediction.process import Block, Effects
from trainrank.models.prediction.software import BACKTESTED_ROUNDS, SoftwareTrend, rounds_between
from trainrank.rounds import round_number
from trainrank.rows import Values, grouped


@dataclass(frozen=True)
class Forecast:
    """What `predict` would have said of a result, from the rounds up to some before its own."""

    result: Cell
    rounds_ahead: int
    is_gain_applied: bool
    estimate: Estimate

    @property
    def situation(self) -> str:
        return "new_chip" if self.estimate.basis == "new_chip" else "seen_chip"

    @property
    def row(self) -> Values:
        """Its row of backtest_ahead_predictions."""
        return vars(self.result) | {
            "rounds_ahead": self.rounds_ahead,
            "is_gain_applied": self.is_gain_applied,
            "situation": self.situation,
            "actual_minutes": self.result.job_minutes,
            "predicted_minutes": self.estimate.job_minutes,
            "minutes_low": self.estimate.job_minutes_low,
            "minutes_high": self.estimate.job_minutes_high,
        }


def forecasts(
    history: History, pairs: list[Pair], trials: list[Trial], results: list[Cell]
) -> Iterator[Forecast]:
    """Predicts the results from each earlier round in turn, as if it were the newest.

    `trials` are those of the forward test, whose errors up to that round size the intervals.
    """
    for cut in sorted({str(cell.round) for cell in history.cells}, key=round_number):
        later = [r for r in results if 0 < rounds_between(cut, str(r.round)) <= BACKTESTED_ROUNDS]
        if not later:
            continue
        known, effects, blocks = history.through(round_number(cut))
        trend = fit_trend([pair for pair in pairs if _is_known(pair, cut)], known)
        predictors = _predictors(
            known, effects, blocks, [t for t in trials if _is_known(t.result, cut)]
        )
        for workload, rows in backtest.by_workload(later).items():
            if workload in predictors:
                yield from _with_and_without_gain(predictors[workload], trend, cut, rows)


def summarise(tested: list[Forecast]) -> Iterator[Values]:
    """The rows of backtest_ahead: the errors in each round, and in all."""
    names = ("rounds_ahead", "is_gain_applied", "situation")
    for key, rows in grouped(tested, lambda f: tuple(getattr(f, n) for n in names)).items():
        for name, some in ({None: rows} | grouped(rows, lambda f: f.result.round)).items():
            yield dict(zip(names, key, strict=True)) | {"round": name} | _figures(some)


def _is_known(row: Cell | Pair, cut: str) -> bool:
    return round_number(str(row.round)) <= round_number(cut)


def _predictors(
    cells: list[Cell], effects: Effects, blocks: dict[str, Block], trials: list[Trial]
) -> dict[str, Predictor]:
    """Each workload's predictor, as a publication with only these cells would have it."""
    tested = backtest.by_situation(trials)
    widths = [Width(name, backtest.width(rows), len(rows)) for name, rows in tested.items()]
    predictors = {}
    for workload, own in backtest.by_workload(cells).items():
        weights = blocks[workload].weights
        weighted = [replace(cell, weight=w) for cell, w in zip(own, weights, strict=True)]
        predictors[workload] = Predictor("time", weighted, effects, widths)
    return predictors


def _with_and_without_gain(
    predictor: Predictor, trend: SoftwareTrend, cut: str, results: list[Cell]
) -> Iterator[Forecast]:
    alike = grouped(results, lambda row: (row.accelerator, row.accelerator_count)).values()
    estimates = predictor.predict([(rows[0], rows[0].accelerator_count) for rows in alike])
    for rows, estimate in zip(alike, estimates, strict=True):
        for result in rows:
            ahead = rounds_between(cut, str(result.round))
            yield Forecast(result, ahead, is_gain_applied=False, estimate=estimate)
            if trend.gains:
                faster = predictor.sped_up(estimate, trend.speedup(result.accelerator, ahead))
                yield Forecast(result, ahead, is_gain_applied=True, estimate=faster)


def _figures(rows: list[Forecast]) -> Values:
    actual = np.array([row.result.job_minutes for row in rows])
    estimates = [row.estimate for row in rows]
    predicted, low, high = np.array(
        [(e.job_minutes, e.job_minutes_low, e.job_minutes_high) for e in estimates]
    ).T
    bias = np.median(predicted / actual) - 1
    return backtest.accuracy(actual, predicted, low, high) | {"median_bias": bias}
