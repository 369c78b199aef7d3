"""Declares the model that makes the table slowdowns."""

import json
from collections.abc import Iterator
from hashlib import sha256

import numpy as np
import pandas as pd

from trainrank.arrays import Codes
from trainrank.models.declaration import Model, Outputs
from trainrank.models.slowdowns.dating import Facts
from trainrank.models.slowdowns.episodes import Episode, episodes
from trainrank.models.slowdowns.histories import MEASURES, History, as_measured, histories
from trainrank.models.slowdowns.shortfalls import CLEAR_MARGIN, CheckedResult, shortfalls
from trainrank.models.slowdowns.steps import LEAST_NIGHTS
from trainrank.models.transformer.forecasts import Forecast
from trainrank.models.transformer.published import fitted_from
from trainrank.rows import Values
from trainrank.schemas.slowdowns import SLOWDOWNS
from trainrank.validation import records, typed_rows

_MOST_CHANGES = 20


def find_slowdowns(
    runs: pd.DataFrame,
    results: pd.DataFrame,
    estimates: pd.DataFrame,
    constants: pd.DataFrame,
    intervals: pd.DataFrame,
    chips: pd.DataFrame,
) -> Outputs:
    fitted = fitted_from(estimates, constants, intervals, chips)
    short = shortfalls(typed_rows(CheckedResult, results), fitted)
    return {"slowdowns": [*slower_than_before(runs), *(_shortfall_row(*pair) for pair in short)]}


def slower_than_before(runs: pd.DataFrame) -> Iterator[Values]:
    """The slowdowns in the rows of history_runs."""
    if runs.empty:
        return
    runs = runs.sort_values(["started_at", "run_id"], ignore_index=True)

    def facts_of(rows: Codes) -> Facts:
        return Facts(runs.facts.array[rows], runs.other.array[rows])

    for history in histories(runs, LEAST_NIGHTS):
        for number, episode in enumerate(episodes(history, facts_of), start=1):
            yield _episode_row(runs, history, episode, number)


def _episode_row(runs: pd.DataFrame, history: History, episode: Episode, number: int) -> Values:
    places = [0, episode.first_slow - 1, episode.first_slow]
    first, normal, slow = records(runs.take(history.rows[places]))
    # By its first run and its count, since its date may move and later runs may state more fields.
    measure = next(name for name in MEASURES if first[name])
    origin = first["family"], first["settings"], measure, measure == "minutes" and first["work"]
    starts, before, after = history.night_starts, episode.nights_before, episode.nights_after
    nights = np.arange(before.start, after.stop)
    days = history.started_at[starts[nights]] - history.started_at[episode.first_slow]
    is_recovered = episode.recovered is not None
    return {
        "slowdown_id": f"slower-{sha256(json.dumps(origin).encode()).hexdigest()[:12]}-{number}",
        "kind": "slower_than_before",
        **{name: slow[name] for name in ("workload", "accelerator", "accelerator_count", "site")},
        "result_id": slow["result_id"],
        "setup": _setup(json.loads(str(slow["settings"]))),
        "measure": history.measure,
        "expected": as_measured(episode.before, history.measure),
        "measured": as_measured(episode.after, history.measure),
        "speed_loss": episode.loss(),
        "speed_loss_low": episode.loss(-1),
        "speed_loss_high": episode.loss(1),
        "runs_before": starts[before.stop] - starts[before.start],
        "runs_after": starts[after.stop] - starts[after.start],
        "last_normal_run_id": normal["run_id"],
        "last_normal_at": normal["started_at"],
        "first_slow_run_id": slow["run_id"],
        "first_slow_at": slow["started_at"],
        "found_at": history.started_at[episode.found],
        "recovered_at": history.started_at[episode.recovered] if is_recovered else None,
        "changed_with": [str(change) for change in episode.changes[:_MOST_CHANGES]],
        "night_days": (days / np.timedelta64(1, "D")).tolist(),
        "night_speeds": np.exp(history.nights[nights] - episode.before).tolist(),
    }


def _shortfall_row(result: CheckedResult, forecast: Forecast) -> Values:
    speed = result.tokens_per_second(forecast.estimate.job)
    is_recovered = speed * result.last_run_ratio >= max(forecast.low, speed / CLEAR_MARGIN)
    return {
        "slowdown_id": f"short-{result.result_id.removeprefix('inhouse-')}",
        "kind": "below_forecast",
        "workload": result.workload,
        "accelerator": result.measured_accelerator,
        "accelerator_count": result.accelerator_count,
        "site": result.site,
        "result_id": result.result_id,
        "setup": _setup(vars(result)),
        "base_model": result.base_model,
        "measure": "tokens_per_second",
        "expected": forecast.tokens_per_second,
        "measured": speed,
        "speed_loss": 1 - speed / forecast.tokens_per_second,
        "speed_loss_low": 1 - speed / forecast.low,
        "speed_loss_high": 1 - speed / forecast.high,
        "runs_after": result.run_count,
        "first_slow_run_id": result.first_run_id,
        "first_slow_at": result.first_started_at,
        "found_at": result.found_at,
        "recovered_at": result.last_started_at if is_recovered else None,
        "changed_with": [],
        "night_days": [],
        "night_speeds": [],
    }


def _setup(settings: Values) -> str | None:
    """The main settings in a few words, as in "bf16, TP 4, batch 32"."""
    words = {"variant": "{}", "precision": "{}", "sharding": "{}", "global_batch_size": "batch {}"}
    words |= {
        "micro_batch_size": "micro batch {}",
        "power_cap_w": "{:g} W",
        "clock_mhz": "{:g} MHz",
    }
    degrees = {
        f"{n}_parallel": f"{n[0].upper()}P {{}}"
        for n in ("tensor", "pipeline", "context", "expert")
    }
    stated = {n: v for n, v in settings.items() if v and not (n in degrees and v == 1)}
    return (
        ", ".join(w.format(stated[n]) for n, w in (words | degrees).items() if n in stated) or None
    )


SLOWDOWNS_MODEL = Model(
    "slowdowns",
    inputs=(
        *("history_runs", "checked_results"),
        *("model_estimates", "forecast_constants", "forecast_intervals", "forecast_chips"),
    ),
    outputs=(SLOWDOWNS,),
    fit=find_slowdowns,
    refit_by="workload",
)
