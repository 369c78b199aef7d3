"""Predicts results that the model was not shown, and sizes the intervals by its errors."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import exp, log

import numpy as np

from trainrank.arrays import Floats
from trainrank.models.intervals import conformal_bound
from trainrank.models.prediction.cells import Cell
from trainrank.models.prediction.forecast import Forecaster
from trainrank.models.prediction.prior import TUNED_THROUGH
from trainrank.models.prediction.process import Block, Effects, fit, updated
from trainrank.rounds import round_number
from trainrank.rows import Values, grouped

_BASELINES = {"forward": "lookup", "left_out_workload": "peak TFLOPS"}
_MIN_ERRORS = 20
# The widest that the tuning rounds needed, for a store with too few rounds to measure it.
_USUAL_WIDTH = 2.0


@dataclass(frozen=True)
class Trial:
    """A prediction of a held-out result. `width` is its margin, in standard deviations."""

    result: Cell
    test: str
    situation: str
    log_minutes: float
    deviation: float
    baseline_minutes: float
    width: float = _USUAL_WIDTH

    @property
    def minutes(self) -> dict[str, float]:
        predicted, factor = exp(self.log_minutes), exp(self.width * self.deviation)
        return {
            "actual_minutes": self.result.job_minutes,
            "predicted_minutes": predicted,
            "minutes_low": predicted / factor,
            "minutes_high": predicted * factor,
            "baseline_minutes": self.baseline_minutes,
        }


def by_workload(cells: list[Cell]) -> dict[str, list[Cell]]:
    return grouped(cells, lambda cell: cell.workload)


def by_situation(trials: list[Trial]) -> dict[str, list[Trial]]:
    """Forward trials by situation. Both are listed, since each needs a width even without any."""
    return {name: [t for t in trials if t.situation == name] for name in ("seen_chip", "new_chip")}


def blocks_of(cells: list[Cell]) -> dict[str, Block]:
    return {workload: Block.of(rows) for workload, rows in by_workload(cells).items()}


class History:
    """The model as it was fitted after each round, which all the backtests start from."""

    def __init__(self, cells: list[Cell]) -> None:
        self.cells = cells
        self._fits: dict[int, tuple[Effects, dict[str, Block]]] = {}

    def through(self, number: int) -> tuple[list[Cell], Effects, dict[str, Block]]:
        """The cells up to the round of that number, and the fit to them."""
        known = [cell for cell in self.cells if _round(cell) <= number]
        if len(known) not in self._fits:
            self._fits[len(known)] = fit(blocks_of(known))
        return known, *self._fits[len(known)]


def forward(history: History, results: list[Cell]) -> list[Trial]:
    """Predicts each round from the earlier ones alone, with intervals from the errors on those."""
    trials: list[Trial] = []
    for number, of_round in sorted(grouped(results, _round).items()):
        earlier, effects, blocks = history.through(number - 1)
        known = by_workload(earlier)
        widths = {n: width(rows) for n, rows in grouped(trials, lambda t: t.situation).items()}
        for workload, rows in by_workload(of_round).items():
            if workload in known:
                fresh = _trials(Forecaster(effects, blocks[workload], known[workload]), rows)
                trials += [replace(t, width=widths.get(t.situation, _USUAL_WIDTH)) for t in fresh]
    return trials


def left_out(
    effects: Effects, blocks: dict[str, Block], cells: list[Cell], results: list[Cell]
) -> list[Trial]:
    """Predicts each workload as if it were a team's own, known by one configuration of a round."""
    trials: list[Trial] = []
    cells_of = by_workload(cells)
    for workload, rows in by_workload(results).items():
        others = updated(effects, blocks[workload], forget=True)
        for number, same_round in grouped(cells_of[workload], _round).items():
            anchor = max(same_round, key=lambda cell: cell.result_count)
            block = Block.of([replace(anchor, result_count=1)])
            targets = [row for row in rows if _round(row) == number and _situation(anchor, row)]
            forecaster = Forecaster(updated(others, block), block, [anchor])
            trials += _trials(forecaster, targets, anchor)
    scores, workloads = _scores(trials), np.array([trial.result.workload for trial in trials], str)
    widths = {workload: _width(scores[workloads != workload]) for workload in cells_of}
    return [replace(trial, width=widths[trial.result.workload]) for trial in trials]


def width(trials: list[Trial]) -> float:
    """The multiple of the model's standard deviation that holds 90% of new errors (conformal)."""
    return _width(_scores(trials))


def _scores(trials: list[Trial]) -> Floats:
    return np.array([abs(t.log_minutes - log(t.result.job_minutes)) / t.deviation for t in trials])


def _width(scores: Floats) -> float:
    bound = conformal_bound(scores.tolist())
    return _USUAL_WIDTH if bound is None or len(scores) < _MIN_ERRORS else bound


def summarise(trials: list[Trial]) -> Iterator[Values]:
    """Summarises the errors on rounds not used for tuning: pooled, by workload and by round."""
    groups = defaultdict(list)
    for trial in trials:
        result = trial.result
        if is_reported(result):
            for cut in (("pooled", None), (result.workload, None), ("pooled", result.round)):
                groups[trial.test, trial.situation, *cut].append(trial)
    names = ("test", "situation", "workload", "round")
    for key, rows in groups.items():
        yield {**dict(zip(names, key, strict=True)), **_figures(rows)}


def is_reported(result: Cell) -> bool:
    """Whether a result is of a round after those that the method was chosen on."""
    return _round(result) > round_number(TUNED_THROUGH)


def accuracy(actual: Floats, predicted: Floats, low: Floats, high: Floats) -> Values:
    """How near the predictions came, and how often their intervals held."""
    errors = np.abs(predicted / actual - 1)
    return {
        "predictions": len(actual),
        "median_error": np.median(errors),
        "p90_error": np.quantile(errors, 0.9),
        "coverage": np.mean((low <= actual) & (actual <= high)),
        "interval_factor": np.median(high / predicted),
    }


def _round(cell: Cell) -> int:
    return round_number(str(cell.round))


def _situation(anchor: Cell, result: Cell) -> str:
    is_same_count = result.accelerator_count == anchor.accelerator_count
    if result.accelerator == anchor.accelerator:
        return "" if is_same_count else "other_count"
    return "other_chip" if is_same_count else "other_chip_and_count"


def _trials(
    forecaster: Forecaster, rows: list[Cell], anchor: Cell | None = None
) -> Iterator[Trial]:
    """Predicts each row. `anchor` is the only known configuration of a left-out workload."""
    if not rows:
        return
    # Results with equal configurations get one forecast, which saves work.
    keys = [(row.accelerator, row.accelerator_count, row.local_batch) for row in rows]
    queries = {key: row.configuration for key, row in zip(keys, rows, strict=True)}
    means, deviations = forecaster.forecast([*queries.values()])
    baselines = (exp(forecaster.lookup(query)) for query in queries.values())
    forecasts = dict(zip(queries, zip(means, deviations, baselines, strict=True), strict=True))
    for key, row in zip(keys, rows, strict=True):
        if anchor:
            yield Trial(row, "left_out_workload", _situation(anchor, row), *forecasts[key])
        else:
            situation = "seen_chip" if row.accelerator in forecaster.latest else "new_chip"
            yield Trial(row, "forward", situation, *forecasts[key])


def _figures(trials: list[Trial]) -> Values:
    actual, predicted, low, high, baseline = np.array([[*t.minutes.values()] for t in trials]).T
    baseline_errors = np.abs(baseline / actual - 1)
    return accuracy(actual, predicted, low, high) | {
        "baseline": _BASELINES[trials[0].test],
        "baseline_median_error": np.median(baseline_errors),
        "baseline_p90_error": np.quantile(baseline_errors, 0.9),
    }
