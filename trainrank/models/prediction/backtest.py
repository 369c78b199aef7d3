"""Predicts results that the model was not shown, and sizes the intervals by its errors."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from math import exp, log

import numpy as np

from trainrank.models.intervals import conformal_bound
from trainrank.models.prediction.forecast import Forecaster
from trainrank.models.prediction.prior import TUNED_THROUGH
from trainrank.models.prediction.process import Block, Effects, fit, learn
from trainrank.rounds import round_number
from trainrank.rows import Row, grouped

# What each model predicts. The throughput model serves a team's runs that stop at no target.
OUTCOMES = {"time": "job_minutes", "throughput": "sample_minutes"}
_BASELINES = {"forward": "lookup", "left_out_workload": "peak TFLOPS"}
_LEAST_ERRORS = 20
# The widest that the tuning rounds needed, for a store with too few rounds to measure it.
_USUAL_WIDTH = 2.0


def blocks_of(cells: dict[str, list[Row]], model: str) -> dict[str, Block]:
    return {workload: Block.of(rows, OUTCOMES[model]) for workload, rows in cells.items()}


def forward(cells: list[Row], results: list[Row]) -> list[Row]:
    """Each round from the earlier ones alone, with intervals from the errors on those."""
    trials: list[Row] = []
    by_round = grouped(results, "round")
    for name in sorted(by_round, key=round_number):
        earlier = (cell for cell in cells if round_number(cell["round"]) < round_number(name))
        known = grouped(earlier, "workload")
        effects, blocks = fit(blocks_of(known, "time"))
        fresh = [
            trial
            | {"test": "forward", "situation": "seen_chip" if trial["is_seen"] else "new_chip"}
            for workload, rows in grouped(by_round[name], "workload").items()
            if workload in known
            for trial in _try(Forecaster(effects, blocks[workload], known[workload]), rows, "time")
        ]
        widths = {kind: width(rows) for kind, rows in grouped(trials, "situation").items()}
        trials += [_with_interval(one, widths.get(one["situation"], _USUAL_WIDTH)) for one in fresh]
    return trials


def left_out(
    effects: Effects, blocks: dict[str, Block], cells: list[Row], results: list[Row], model: str
) -> list[Row]:
    """As if each workload were a team's own, known only by a round's commonest configuration."""
    trials, cells_of = [], grouped(cells, "workload")
    for workload, rows in grouped(results, "workload").items():
        others = learn(effects, [blocks[workload]], forget=True)
        for name, same_round in grouped(cells_of[workload], "round").items():
            anchor = max(same_round, key=lambda cell: cell["result_count"])
            block = Block.of([anchor | {"result_count": 1}], OUTCOMES[model])
            targets = [row for row in rows if row["round"] == name and _situation(anchor, row)]
            found = _try(Forecaster(learn(others, [block]), block, [anchor]), targets, model)
            trials += [
                t | {"test": "left_out_workload", "situation": _situation(anchor, t)} for t in found
            ]
    widths = {w: width([t for t in trials if t["workload"] != w]) for w in cells_of}
    return [_with_interval(trial, widths[trial["workload"]]) for trial in trials]


def width(trials: list[Row]) -> float:
    """The multiple of the model's own deviation that holds 90% of new errors (conformal)."""
    bound = conformal_bound([trial["score"] for trial in trials])
    return _USUAL_WIDTH if bound is None or len(trials) < _LEAST_ERRORS else bound


def summarise(trials: list[Row]) -> Iterator[Row]:
    """Of the rounds that nothing was chosen on: all together, by workload and by round."""
    tested = [t for t in trials if round_number(t["round"]) > round_number(TUNED_THROUGH)]
    slices: tuple[Callable[[Row], tuple[str, str | None]], ...] = (
        lambda _: ("pooled", None),
        lambda trial: (trial["workload"], None),
        lambda trial: ("pooled", trial["round"]),
    )
    groups = defaultdict(list)
    for trial in tested:
        for cut in slices:
            groups[trial["test"], trial["model"], trial["situation"], *cut(trial)].append(trial)
    for key, rows in groups.items():
        names = ("test", "model", "situation", "workload", "round")
        yield dict(zip(names, key, strict=True)) | _figures(rows)


def _situation(anchor: Row, row: Row) -> str:
    is_same_count = row["accelerator_count"] == anchor["accelerator_count"]
    if row["accelerator"] == anchor["accelerator"]:
        return "" if is_same_count else "other_count"
    return "other_chip" if is_same_count else "other_chip_and_count"


def _try(forecaster: Forecaster, rows: list[Row], model: str) -> Iterator[Row]:
    if not rows:
        return
    # Like results get one forecast, so that the work grows with configurations.
    queries = {_configuration(row): row for row in rows}
    forecasts = dict(
        zip(queries, np.transpose(forecaster.forecast([*queries.values()])), strict=True)
    )
    lookups = {key: forecaster.lookup(query) for key, query in queries.items()}
    for row in rows:
        key, actual = _configuration(row), row[OUTCOMES[model]]
        mean, deviation = forecasts[key]
        yield row | {
            "model": model,
            "is_seen": row["accelerator"] in forecaster.latest,
            "actual_minutes": actual,
            "predicted_minutes": exp(mean),
            "baseline_minutes": exp(lookups[key]),
            "deviation": deviation,
            "score": abs(mean - log(actual)) / deviation,
        }


def _configuration(row: Row) -> tuple[object, ...]:
    return row["accelerator"], row["accelerator_count"], row.get("local_batch")


def _with_interval(trial: Row, multiple: float) -> Row:
    factor, minutes = exp(multiple * trial["deviation"]), trial["predicted_minutes"]
    return trial | {"minutes_low": minutes / factor, "minutes_high": minutes * factor}


def _figures(trials: list[Row]) -> Row:
    names = (
        "actual_minutes",
        "predicted_minutes",
        "baseline_minutes",
        "minutes_low",
        "minutes_high",
    )
    actual, predicted, baseline, low, high = np.array([[t[n] for n in names] for t in trials]).T
    errors, baseline_errors = np.abs(predicted / actual - 1), np.abs(baseline / actual - 1)
    return {
        "predictions": len(trials),
        "median_error": np.median(errors),
        "p90_error": np.quantile(errors, 0.9),
        "coverage": np.mean((low <= actual) & (actual <= high)),
        "interval_factor": np.median(high / predicted),
        "baseline": _BASELINES[trials[0]["test"]],
        "baseline_median_error": np.median(baseline_errors),
        "baseline_p90_error": np.quantile(baseline_errors, 0.9),
    }
