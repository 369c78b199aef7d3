"""Declares the fit and backtest of the forecast of transformers, and its table of forecasts."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import partial

import pandas as pd

from trainrank.models.declaration import Model, Outputs, from_public
from trainrank.models.physical_fit import Constants, constant_rows
from trainrank.models.transformer.backtest import (
    Outcome,
    left_out_outcomes,
    left_out_trials,
    sample_of,
)
from trainrank.models.transformer.calibration import calibrate
from trainrank.models.transformer.candidates import is_sensible
from trainrank.models.transformer.constants import MEMORY_PRIORS, SPEED_PRIORS
from trainrank.models.transformer.fitting import fit_constants
from trainrank.models.transformer.forecaster import Case, is_same_size, setup_of
from trainrank.models.transformer.forecasts import OwnRun
from trainrank.models.transformer.job import Chip, Job
from trainrank.models.transformer.published import chips_by_name, fitted_from
from trainrank.models.transformer.runs import PublishedRun, architecture_of, in_16_bits
from trainrank.models.transformer.scorecard import scorecard
from trainrank.models.transformer.search import best_estimates
from trainrank.rows import Values
from trainrank.schemas.model_forecasts import FIT_TABLES, MODEL_FORECASTS
from trainrank.validation import typed_rows

_COUNTS = (8, 32, 64, 128, 256, 512, 1024, 4096)


def fit_transformers(evidence: pd.DataFrame, listed: pd.DataFrame, models: pd.DataFrame) -> Outputs:
    chips = chips_by_name(listed)
    runs = [in_16_bits(run) for run in typed_rows(PublishedRun, evidence)]
    sample = sample_of(runs, chips)
    fits, trials = fit_constants(sample), left_out_trials(runs, chips, sample)
    outcomes = list(left_out_outcomes(trials))
    tested = [chips[name] for name in sorted({run.accelerator for run in runs})]
    constants = {name: fit.value for name, fit in fits.items()}
    tables = {
        "forecast_constants": constant_rows(SPEED_PRIORS | MEMORY_PRIORS, fits),
        "forecast_intervals": map(asdict, calibrate(trials).values()),
        "model_backtest": scorecard(outcomes),
        "model_backtest_predictions": map(_prediction_row, outcomes),
        "model_estimates": _estimate_rows(list(models["shape"]), tested, constants),
    }
    return from_public(**tables)


def forecast_catalog(
    estimates: pd.DataFrame,
    constants: pd.DataFrame,
    intervals: pd.DataFrame,
    listed: pd.DataFrame,
    anchors: pd.DataFrame,
) -> Outputs:
    """Corrects the estimates of the catalog's models, as `predict --model` would."""
    fitted = fitted_from(estimates, constants, intervals, listed, typed_rows(OwnRun, anchors))
    parts, sizes = [], anchors.parameters.to_numpy(float)
    for _, rows in estimates.groupby("base_model"):
        cases = rows.assign(
            situation="layout_chosen",
            is_tuned=False,
            has_experts=rows.parameters > rows.active_parameters,
            exceeds_memory=False,
            setup=list(map(partial(setup_of, "pretrain"), rows.sequence_length, rows.precision)),
        )
        factors = fitted.factors([Case(*row) for row in cases[list(Case._fields)].to_numpy()])
        speeds = [rows.estimated_tokens_per_second * factor for factor in factors]
        names = ("tokens_per_second", "tokens_per_second_low", "tokens_per_second_high")
        count = is_same_size(sizes, rows.parameters.iloc[0]).sum()
        parts.append(rows.assign(**dict(zip(names, speeds, strict=True)), own_run_count=count))
    return {"model_forecasts": pd.concat(parts) if parts else []}


def _prediction_row(outcome: Outcome) -> Values:
    trial = outcome.trial
    figures = ("is_anchored", "actual", "predicted", "predicted_low", "predicted_high", "baseline")
    return (
        vars(trial.run)
        | vars(trial.estimate.layout)
        | {name: getattr(outcome, name) for name in (*figures, "predicted_memory_gb")}
        | {"situation": trial.situation, "accelerator_count": trial.estimate.job.count}
    )


def _estimate_rows(shapes: list[str], chips: list[Chip], k: Constants) -> Iterator[Values]:
    """Each model's best layout for pre-training, wherever it probably fits."""
    jobs = [
        Job(model, chip, count, model.usual_sequence_length)
        for model in map(architecture_of, shapes)
        for count in _COUNTS
        for chip in chips
        if chip.has_link and count >= chip.least_count(model.parameters)
    ]
    for one in filter(None, best_estimates(jobs, k)):
        job, model = one.job, one.job.architecture
        if one.has_headroom and is_sensible(job, one.layout):
            yield vars(one.layout) | {
                "base_model": model.name,
                "parameters": model.parameters,
                "active_parameters": model.active_parameters,
                "accelerator": job.chip.accelerator,
                "accelerator_count": job.count,
                "sequence_length": job.sequence_length,
                "peak_memory_gb": one.peak_gb,
                "estimated_tokens_per_second": one.tokens_per_second,
                "waiting_share": one.waiting_share,
            }


TRANSFORMER = Model(
    "transformer",
    inputs=("throughput_evidence", "forecast_chips", "architectures"),
    outputs=FIT_TABLES,
    fit=fit_transformers,
    refit_by="source",
)

CATALOG_FORECASTS = Model(
    "catalog_forecasts",
    inputs=(
        *("model_estimates", "forecast_constants", "forecast_intervals"),
        *("forecast_chips", "model_anchors"),
    ),
    outputs=(MODEL_FORECASTS,),
    fit=forecast_catalog,
    refit_by="source",
)
