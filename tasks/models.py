"""From features to the models' tables. The slow models refit only the parts that changed."""

from typing import TYPE_CHECKING, Any

from prefect import task
from prefect.cache_policies import NO_CACHE

from trainrank.models.regression.terms import nightly_specifications, parse_terms
from trainrank.settings import Settings
from trainrank.tasks.progress import say, warn
from trainrank.text import counted

if TYPE_CHECKING:
    import pandas as pd

    from trainrank.warehouse.refits import Refits, Tables


@task(name="weigh the variables", task_run_name="weigh the variables", cache_policy=NO_CACHE)
def weigh(tables: "Tables", refits: "Refits") -> "Tables":
    from trainrank.schemas.rankings import FEATURE_IMPORTANCE

    def fit(workloads: set[str]) -> "Tables":
        from trainrank.models.ranking.importance import feature_importance

        return {
            "feature_importance": feature_importance(_of(tables["comparable_results"], workloads))
        }

    return refits.tables("importance", [FEATURE_IMPORTANCE], _workload, fit)[0]


@task(name="cluster and rank", task_run_name="cluster and rank", cache_policy=NO_CACHE)
def rank(tables: "Tables", refits: "Refits", settings: Settings) -> "Tables":
    from trainrank.schemas.rankings import RANKING_TABLES

    def fit(workloads: set[str]) -> "Tables":
        from trainrank.models.ranking.model import cluster_and_rank

        own = {
            name: _of(tables[name], workloads)
            for name in ("comparable_results", "measured_results")
        }
        return cluster_and_rank(tables | own, settings.clusters, settings.doubling_efficiency)

    ranked, count = refits.tables("ranking", RANKING_TABLES, _workload, fit)
    say(f"Ranked {counted(count, 'workload')}, of {len(tables['workloads']):,}.")
    return ranked


@task(name="fit scaling curves", task_run_name="fit scaling curves", cache_policy=NO_CACHE)
def scale(tables: "Tables", settings: Settings) -> "Tables":
    from trainrank.models.scaling.curves import fit_scaling

    fitted = fit_scaling(tables["scaling_points"], settings.knee_efficiency)
    say(f"Fitted {counted(fitted.summaries.serial_minutes.count(), 'scaling curve')}.")
    return {"scaling_curves": fitted.curves, "scaling_summaries": fitted.summaries}


@task(name="fit regressions", task_run_name="fit regressions", cache_policy=NO_CACHE)
def regress(tables: "Tables", refits: "Refits", settings: Settings) -> "Tables":
    from trainrank.schemas.regressions import REGRESSION_TABLES

    rows = tables["observations"]
    for name in parse_terms(settings.regression_terms).columns:
        if rows[name].isna().all():
            warn(f'The setting regression_terms names "{name}", which no result or run has.')

    def fit(sources: set[str]) -> "Tables":
        from trainrank.models.regression.fitting import fit_regressions

        specifications = nightly_specifications(settings.regression_terms)
        fitted = fit_regressions(rows[rows.source.isin(sources)], specifications)
        say(f"Fitted {counted(fitted['regression_summaries'].r_squared.count(), 'regression')}.")
        return fitted

    return refits.tables("regression", REGRESSION_TABLES, _source_of_model, fit)[0]


@task(name="fit predictions", task_run_name="fit predictions", cache_policy=NO_CACHE)
def forecast(tables: "Tables", refits: "Refits") -> "Tables":
    from trainrank.schemas.predictions import PREDICTION_TABLES

    def fit(sources: set[str]) -> "Tables":
        from trainrank.models.prediction.fitting import fit_predictions

        cells, results = (tables[name] for name in ("forecast_cells", "backtest_results"))
        fitted = fit_predictions(*(t[_source_of_cell(t).isin(sources)] for t in (cells, results)))
        if count := len(fitted["backtest_predictions"]):
            say(f"Backtested {counted(count, 'prediction')}.")
        return fitted

    return refits.tables("prediction", PREDICTION_TABLES, _source_of_cell, fit)[0]


@task(name="match like runs", task_run_name="match like runs", cache_policy=NO_CACHE)
def match(tables: "Tables") -> "Tables":
    from trainrank.models.diagnosis.stack_gaps import find_stack_gaps
    from trainrank.models.power.effects import layout_effects, power_effects

    return {
        "stack_gaps": find_stack_gaps(tables["stack_pairs"], tables["comparable_results"]),
        "power_effects": power_effects(tables["comparable_results"]),
        "layout_effects": layout_effects(tables["parallel_layouts"]),
    }


@task(name="judge the GPUs", task_run_name="judge the GPUs", cache_policy=NO_CACHE)
def judge_health(tables: "Tables", refits: "Refits") -> "Tables":
    from trainrank.schemas.telemetry import GPU_HEALTH

    def fit(_: set[str]) -> "Tables":
        from trainrank.models.diagnosis.gpu_health import judge_gpus

        return {"gpu_health": judge_gpus(tables["logged_gpus"])}

    judged = refits.tables("health", [GPU_HEALTH], lambda rows: _constant(rows, "inhouse"), fit)[0]
    if hot := int(judged["gpu_health"].is_hot_spot.sum()):
        warn(f"{counted(hot, 'hot spot')} in the telemetry; see trainrank health.")
    return judged


def _of(rows: "pd.DataFrame", workloads: set[str]) -> "pd.DataFrame":
    return rows[rows.workload.isin(workloads)]


def _workload(rows: "pd.DataFrame") -> "pd.Series[Any]":
    return rows.workload


def _source_of_model(rows: "pd.DataFrame") -> "pd.Series[Any]":
    return rows.model_id.str.replace("(?s)/.*", "", regex=True)


def _source_of_cell(rows: "pd.DataFrame") -> "pd.Series[Any]":
    """All but a team's own cells come of the public results."""
    public = _constant(rows, "mlperf")
    return public.where(rows["round"].notna(), "inhouse") if "job_minutes" in rows else public


def _constant(rows: "pd.DataFrame", part: str) -> "pd.Series[Any]":
    return rows.assign(part=part).part
