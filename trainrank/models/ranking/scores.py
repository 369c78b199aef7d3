"""Scores results by each objective, and ranks those that may be compared."""

from math import log2

import numpy as np
import pandas as pd

from trainrank.models.intervals import Z_95
from trainrank.models.ranking.pareto import pareto_front
from trainrank.models.ranking.ties import tie_groups
from trainrank.schemas.rankings import RANKED_CONFIGURATIONS, RESULT_SCORES
from trainrank.validation import conform


def score_results(
    results: pd.DataFrame, costs: pd.DataFrame, doubling_efficiency: float
) -> pd.DataFrame:
    """Every score is a function of its own row, so removing a row never reorders the others."""
    with_chips = results[results.accelerator_count > 0]
    # Twice the accelerators score the same when they keep exactly that efficiency.
    weights = with_chips.accelerator_count.astype(float) ** log2(2 * doubling_efficiency)
    priced = results.merge(costs, on="result_id")
    scored = pd.concat(
        [
            with_chips.assign(objective="balanced", score=with_chips.job_minutes * weights),
            results.assign(objective="time", score=results.job_minutes),
            with_chips.assign(objective="efficiency", score=with_chips.job_accelerator_minutes),
            results.assign(objective="energy", score=results.job_energy_kj),
            priced.assign(objective="cost", score=priced.cost),
        ],
        ignore_index=True,
    ).dropna(subset="score")
    margin = np.exp(Z_95 * scored.relative_error.astype(float))
    return conform(
        RESULT_SCORES,
        scored.assign(score_low=scored.score / margin, score_high=scored.score * margin),
    )


def rank_configurations(scores: pd.DataFrame, comparable: pd.DataFrame) -> pd.DataFrame:
    """`comparable` names each result's cluster. Of several prices, the lowest counts."""
    details = comparable.assign(is_pareto=pareto_set(comparable))
    rows = scores.merge(
        details[["result_id", *details.columns.difference(scores.columns)]], on="result_id"
    )
    order = ["workload", "objective", "score", "job_accelerator_minutes", "result_id", "priced_by"]
    rows = rows.sort_values(order).drop_duplicates(["objective", "result_id"], ignore_index=True)
    within = rows.groupby(["workload", "objective"])
    errors = rows.relative_error.fillna(0)
    ties = [
        group
        for _, ranking in within.score
        for group in tie_groups(ranking.tolist(), errors[ranking.index].tolist())
    ]
    return conform(RANKED_CONFIGURATIONS, rows.assign(rank=within.cumcount() + 1, tie_group=ties))


def pareto_set(results: pd.DataFrame) -> "pd.Series[bool]":
    """Whether no other result of the workload is as good on time and effort, and better on one."""
    axes = ["workload", "job_minutes", "job_accelerator_minutes"]
    front = {
        (workload, *point)
        for workload, rows in results[axes].dropna().groupby("workload")
        for point in pareto_front(zip(rows[axes[1]], rows[axes[2]], strict=True))
    }
    points = results[axes].itertuples(index=False, name=None)
    return pd.Series([point in front for point in points], results.index, dtype=bool)
