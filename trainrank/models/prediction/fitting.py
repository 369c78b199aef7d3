"""Fits the shared effects, tests them, and gives all of it as tables."""

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from trainrank.models.prediction import backtest
from trainrank.models.prediction.backtest import OUTCOMES, blocks_of
from trainrank.models.prediction.process import Effects, fit
from trainrank.rows import Row, grouped
from trainrank.schemas import predictions as schemas
from trainrank.validation import conform_rows, records


def fit_predictions(cells: pd.DataFrame, results: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """From sql/features/forecast_cells.sql, and the verified results behind the cells."""
    all_cells, verified = records(cells), records(results)
    effect_rows, widths, trials = [], [], []
    with threadpool_limits(1):
        for model in OUTCOMES:
            public = _rows_of(model, all_cells)
            by_workload = grouped(public, "workload")
            effects, blocks = fit(blocks_of(by_workload, model))
            effect_rows += _effect_rows(effects, model)
            known = [row for row in _rows_of(model, verified) if row["workload"] in blocks]
            tested = {"own_workload": backtest.left_out(effects, blocks, public, known, model)}
            if model == "time":
                by_situation = grouped(backtest.forward(public, known), "situation")
                tested |= {name: by_situation.get(name, []) for name in ("seen_chip", "new_chip")}
                for workload, rows in by_workload.items():
                    for cell, weight in zip(rows, blocks[workload].weights, strict=True):
                        cell["weight"] = weight
            for name, rows in tested.items():
                found = {"width": backtest.width(rows), "predictions": len(rows)}
                widths.append({"model": model, "situation": name} | found)
                trials += rows
    return {
        str(schema.name): conform_rows(schema, rows)
        for schema, rows in (
            (schemas.PREDICTION_CELLS, all_cells),
            (schemas.PREDICTION_EFFECTS, effect_rows),
            (schemas.PREDICTION_WIDTHS, widths),
            (schemas.BACKTEST_PREDICTIONS, trials),
            (schemas.BACKTEST, list(backtest.summarise(trials))),
        )
    }


def _rows_of(model: str, rows: list[Row]) -> list[Row]:
    """Submitters shrink each accelerator's batch as they scale, and teams mostly keep it.

    So throughput is modelled at a given batch. For a time, the batch is not known beforehand.
    """
    public = [row for row in rows if row["round"]]
    if model == "time":
        return public
    return [
        row | {"local_batch": row["global_batch_size"] / row["accelerator_count"]}
        for row in public
        if row["sample_minutes"] and row["global_batch_size"]
    ]


def _effect_rows(effects: Effects, model: str) -> list[Row]:
    return [
        {
            "model": model,
            "position": place + 1,
            "effect_name": name,
            "estimate": effects.mean[place],
            "std_error": np.sqrt(effects.covariance[place, place]),
            "covariances": effects.covariance[place].tolist(),
        }
        for place, name in enumerate(effects.names)
    ]
