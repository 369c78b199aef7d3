"""Declares the marks of MLPerf Inference, and the fit of the formula of serving latency."""

from collections import Counter
from collections.abc import Iterator
from math import exp
from statistics import median

import numpy as np
import pandas as pd

from trainrank.models.declaration import Model, Outputs, from_public
from trainrank.models.physical_fit import constant_rows, unfitted
from trainrank.models.serving.chip_factors import Measured, chip_rows
from trainrank.models.serving.curves import Curves, Point, backtest
from trainrank.models.serving.latency import PRIORS
from trainrank.models.serving.marks import Mark, Marks, Result, Specifications
from trainrank.models.serving.marks_backtest import Intervals, prediction_row, scorecard, trials_of
from trainrank.models.transformer.published import chips_by_name
from trainrank.rows import Values
from trainrank.schemas.serving_forecasts import MARK_TABLES, SERVING_TABLES
from trainrank.validation import typed_rows


def fit_marks(sized: pd.DataFrame, accelerators: pd.DataFrame) -> Outputs:
    results = typed_rows(Result, sized)
    catalog = {row.accelerator: row for row in typed_rows(Specifications, accelerators)}
    trials = trials_of(results, catalog)
    names = sorted({*catalog, *sized.accelerator})
    return from_public(
        inference_forecasts=_forecasts(Marks(results, catalog), names, Intervals(trials)),
        inference_backtest=scorecard(trials),
        inference_backtest_predictions=map(prediction_row, trials),
    )


def fit_serving(curves: pd.DataFrame, measured: pd.DataFrame, listed: pd.DataFrame) -> Outputs:
    chips = chips_by_name(listed)
    points, fits, scores = typed_rows(Point, curves), unfitted(PRIORS), list[Values]()
    if points:
        arrays = Curves(points, chips)
        fits, scores = arrays.fit(np.ones(len(points), bool)), list(backtest(arrays))
    constants = {name: fit.value for name, fit in fits.items()}
    counts = Counter(point.accelerator for point in points)
    return from_public(
        serving_constants=constant_rows(PRIORS, fits),
        serving_accelerators=chip_rows(typed_rows(Measured, measured), chips, counts, constants),
        serving_backtest=scores,
    )


def _forecasts(marks: Marks, accelerators: list[str], intervals: Intervals) -> Iterator[Values]:
    for benchmark in marks.results:
        for name in accelerators:
            if mark := marks.mark(benchmark, name):
                width = exp(intervals.log_bound(mark))
                yield benchmark._asdict() | {
                    "accelerator": name,
                    "throughput_per_accelerator": mark.throughput,
                    "throughput_per_accelerator_low": mark.throughput / width,
                    "throughput_per_accelerator_high": mark.throughput * width,
                    "result_id": mark.best.result_id,
                    "round": mark.best.round,
                    "result_count": len(mark.results),
                    **_evidence(mark),
                }


def _evidence(mark: Mark) -> Values:
    if mark.situation == "scaled":
        return {"basis": "scaled", "scaled_from": mark.best.accelerator}
    energies = [result.kwh_per_million for result in mark.results if result.kwh_per_million]
    return {
        "basis": "measured",
        "measured_count": mark.best.accelerator_count,
        "is_preview": all(result.availability == "preview" for result in mark.results),
        "measured_kwh_per_million": median(energies) if energies else None,
    }


MARKS = Model(
    "inference",
    inputs=("sized_results", "accelerators"),
    outputs=MARK_TABLES,
    fit=fit_marks,
    refit_by="source",
)

SERVING = Model(
    "serving",
    inputs=("serving_curves", "serving_marks", "forecast_chips"),
    outputs=SERVING_TABLES,
    fit=fit_serving,
    refit_by="source",
)
