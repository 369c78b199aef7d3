"""Scores results by each objective, and ranks those that may be compared."""

from itertools import compress
from math import log2
from operator import itemgetter

import numpy as np
import pandas as pd

from trainrank.models.intervals import Z_95
from trainrank.models.ranking.pareto import front_by_standing
from trainrank.models.ranking.ties import tie_groups
from trainrank.rows import grouped
from trainrank.schemas.rankings import RANKED_CONFIGURATIONS, RESULT_SCORES
from trainrank.validation import as_table

_SCORED_FROM = [
    *("workload", "result_id", "accelerator_count", "relative_error"),
    *("job_minutes", "job_accelerator_minutes", "job_energy_kj"),
]


def score_results(
    results: pd.DataFrame, costs: pd.DataFrame, doubling_efficiency: float
) -> pd.DataFrame:
    """Scores each result by each objective. No score depends on another result."""
    results = results[_SCORED_FROM]
    accelerated = results[results.accelerator_count > 0]
    # Twice the accelerators score the same when they keep exactly that efficiency.
    weights = accelerated.accelerator_count.astype(float) ** log2(2 * doubling_efficiency)
    priced = results.merge(costs, on="result_id")
    by_objective = [
        accelerated.assign(objective="balanced", score=accelerated.job_minutes * weights),
        results.assign(objective="time", score=results.job_minutes),
        accelerated.assign(objective="efficiency", score=accelerated.job_accelerator_minutes),
        results.assign(objective="energy", score=results.job_energy_kj),
        priced.assign(objective="cost", score=priced.cost),
    ]
    scored = pd.concat(by_objective, ignore_index=True).dropna(subset="score")
    margin = np.exp(Z_95 * scored.relative_error.astype(float))
    scored = scored.assign(score_low=scored.score / margin, score_high=scored.score * margin)
    scored = scored.sort_values(["score", "job_accelerator_minutes", "result_id", "priced_by"])
    position = scored.groupby(["workload", "objective"]).cumcount() + 1
    return as_table(RESULT_SCORES, scored.assign(position=position))


def rank_configurations(scores: pd.DataFrame, comparable: pd.DataFrame) -> pd.DataFrame:
    """The comparable results in order of score, each at its lowest price, with ties marked."""
    lacking = [name for name in RANKED_CONFIGURATIONS.columns if name not in scores]
    details = comparable.filter(["result_id", *lacking]).assign(is_pareto=pareto_set(comparable))
    rows = scores.merge(details, on="result_id")
    rows = rows.sort_values(["workload", "objective", "position"])
    rows = rows.drop_duplicates(["objective", "result_id"], ignore_index=True)
    within = rows.groupby(["workload", "objective"])
    ordered, errors = (rows[name].fillna(0).to_numpy(float) for name in ("score", "relative_error"))
    ties = np.zeros(len(rows), int)
    for places in within.indices.values():
        ties[places] = tie_groups(ordered[places].tolist(), errors[places].tolist())
    return rows.assign(rank=within.cumcount() + 1, tie_group=ties)


def pareto_set(results: pd.DataFrame) -> "pd.Series[bool]":
    """Whether each result is on its workload's Pareto front of time and accelerator time."""
    axes = ["workload", "job_minutes", "job_accelerator_minutes", "is_verified"]
    columns = (results[name].tolist() for name in axes)
    points = [(w, ((a, b), bool(v))) for w, a, b, v in zip(*columns, strict=True)]
    known = compress(points, results[axes].notna().all(axis=1))
    fronts = {
        workload: front_by_standing([point for _, point in rows])
        for workload, rows in grouped(known, itemgetter(0)).items()
    }
    is_on = [point in fronts.get(workload, ()) for workload, point in points]
    return pd.Series(is_on, results.index, dtype=bool)
