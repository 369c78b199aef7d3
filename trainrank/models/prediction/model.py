"""Declares the model behind `predict` and `plan`: it fits the shared effects and backtests them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from trainrank.models.declaration import Model, Outputs
from trainrank.models.prediction import backtest, backtest_ahead
from trainrank.models.prediction.backtest import Trial
from trainrank.models.prediction.cells import Cell
from trainrank.models.prediction.gains import Pair, fit_trend
from trainrank.models.prediction.process import Effects, fit
from trainrank.rows import Values
from trainrank.schemas.predictions import PREDICTION_TABLES
from trainrank.validation import typed_rows


def fit_predictions(
    all_cells: pd.DataFrame, verified: pd.DataFrame, pairs: pd.DataFrame
) -> Outputs:
    """Fits and backtests a model of time, and one of throughput for runs without a target."""
    all_cells, verified = (f.assign(from_source=f.source) for f in (all_cells, verified))
    cells = typed_rows(Cell, all_cells[all_cells.source == "mlperf"])
    results = typed_rows(Cell, verified)
    history = backtest.History(cells)
    forward = backtest.forward(history, results)
    by_situation = backtest.by_situation(forward)
    time, weights = _fit_and_test("time", cells, results, by_situation)
    # A cell that the time model took for badly tuned starts with as little weight here.
    weighted = [replace(cell, weight=weights[cell.result_id]) for cell in cells]
    throughput, _ = _fit_and_test("throughput", _per_sample(weighted), _per_sample(results), {})
    software = _software_tables(history, typed_rows(Pair, pairs), forward, results)
    names = (str(schema.name) for schema in PREDICTION_TABLES)
    tables = {name: time[name] + throughput[name] for name in names} | software
    return tables | {"prediction_cells": all_cells.assign(weight=all_cells.result_id.map(weights))}


def _fit_and_test(
    model: str, cells: list[Cell], results: list[Cell], forward: dict[str, list[Trial]]
) -> tuple[dict[str, list[Values]], dict[str, float]]:
    """One model's rows by table, and the weight that it gave each cell."""
    effects, blocks = fit(backtest.blocks_of(cells))
    results = [result for result in results if result.workload in blocks]
    tested = {"own_workload": backtest.left_out(effects, blocks, cells, results)} | forward
    tables = defaultdict(list)
    for table, row in _rows(effects, tested):
        tables[table].append(row | {"model": model, "from_source": "mlperf"})
    return tables, {
        cell.result_id: weight
        for workload, own in backtest.by_workload(cells).items()
        for cell, weight in zip(own, blocks[workload].weights, strict=True)
    }


def _software_tables(
    history: backtest.History, pairs: list[Pair], forward: list[Trial], results: list[Cell]
) -> dict[str, list[Values]]:
    """The gain per round, and the test of forecasts with and without it."""
    reported = [result for result in results if backtest.is_reported(result)]
    tested = list(backtest_ahead.forecasts(history, pairs, forward, reported))
    tables: dict[str, Iterable[Values]] = {
        "software_gains": map(vars, fit_trend(pairs, history.cells).gains),
        "backtest_ahead_predictions": (forecast.row for forecast in tested),
        "backtest_ahead": backtest_ahead.summarise(tested),
    }
    return {name: [r | {"from_source": "mlperf"} for r in rows] for name, rows in tables.items()}


def _per_sample(cells: list[Cell]) -> list[Cell]:
    """The cells with the time for a million samples, at their batch per accelerator.

    Submitters shrink that batch as they scale and teams mostly keep it, so it must be held equal.
    """
    return [
        replace(c, job_minutes=c.sample_minutes, local_batch=batch / c.accelerator_count)
        for c in cells
        if c.sample_minutes and (batch := c.global_batch_size)
    ]


def _rows(effects: Effects, tested: dict[str, list[Trial]]) -> Iterator[tuple[str, Values]]:
    for place, name in enumerate(effects.names):
        row: Values = {"position": place + 1, "effect_name": name, "estimate": effects.mean[place]}
        row["std_error"] = np.sqrt(effects.covariance[place, place])
        yield "prediction_effects", row | {"covariances": effects.covariance[place].tolist()}
    for situation, trials in tested.items():
        row = {"situation": situation, "width": backtest.width(trials), "predictions": len(trials)}
        yield "prediction_widths", row
        yield from (("backtest_predictions", vars(t.result) | vars(t) | t.minutes) for t in trials)
        yield from (("backtest", summary) for summary in backtest.summarise(trials))


PREDICTION = Model(
    "prediction",
    inputs=("forecast_cells", "backtest_results", "forecast_pairs"),
    outputs=PREDICTION_TABLES,
    fit=fit_predictions,
    refit_by="source",
)
