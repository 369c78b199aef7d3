"""Measures the permutation importance of each variable for time and for efficiency.

scikit-learn's `permutation_importance` shuffles single columns and keeps only mean scores. Here
correlated columns are shuffled together, and the errors are kept by row to give an interval.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.model_selection import GroupKFold

from trainrank.arrays import Codes, Floats
from trainrank.models.ranking.standard import sets_the_standard
from trainrank.rows import Values

Predict = Callable[[Floats], Floats]

# By family. Throughput, samples to target and energy are outcomes in disguise, and stay out.
PREDICTORS = {
    "count": ["accelerator_count", "node_count"],
    "chip": ["peak_tflops", "memory_gb", "memory_bandwidth_gb_s", "link_gb_s", "tensor_cores"],
    "host": ["host_processor_cores", "host_processors_per_node", "host_memory_gb"],
    "network": ["network_gbit_s", "network_fabric"],
    "round": ["years"],
}
# A team sets these on purpose. In MLPerf they follow from the count.
OWN_PREDICTORS = {
    "chip": ["accelerator"],
    "settings": [
        *("provider", "precision", "power_cap_w", "clock_mhz", "global_batch_size", "optimizer"),
        *("micro_batch_size", "tensor_parallel", "pipeline_parallel", "sharding", "variant"),
    ],
}
MIN_GROUPS = 10
_CORRELATED = 0.7
_FOLDS = 5
_SHUFFLES = 10
_TREES = 30
_MAX_ROWS = 5000


@dataclass(frozen=True)
class _Design:
    """The predictors, with log count first. Each of `bundles` is columns shuffled together."""

    values: Floats
    bundles: list[list[int]]
    variables: list[str]
    groups: Codes


def feature_importance(results: pd.DataFrame) -> list[Values]:
    """Computes the rows of feature_importance."""
    results = results[sets_the_standard(results)]
    return [
        {"workload": workload, **row}
        for workload, some in results[results.accelerator_count > 0].groupby("workload")
        for row in _of_workload(_capped(some))
    ]


def _capped(results: pd.DataFrame) -> pd.DataFrame:
    ordered = results.sort_values("result_id")
    return ordered.sample(_MAX_ROWS, random_state=0) if len(ordered) > _MAX_ROWS else ordered


def _of_workload(results: pd.DataFrame) -> list[Values]:
    is_own = not results.is_benchmark.iloc[0]
    families = {
        variable: family
        for predictors in (PREDICTORS, *([OWN_PREDICTORS] if is_own else []))
        for family, variables in predictors.items()
        for variable in variables
    }
    # Similar systems would give each other away, so they are held out together.
    alike = list(families) if is_own else ["accelerator", "accelerator_count"]
    groups = results.groupby(alike, dropna=False).ngroup().to_numpy().astype(np.intp)
    sizes = {"observations": len(results), "configurations": int(groups.max()) + 1}
    if reason := _why_not_fitted(results, sizes["configurations"]):
        return [{"outcome": name, "reason": reason, **sizes} for name in ("time", "efficiency")]
    design = _design(results[list(families)], groups)
    target = np.log(results.job_accelerator_minutes.to_numpy(float))
    predict = _held_out_model(design, target)
    named = [
        {
            "family": " + ".join(dict.fromkeys(families[design.variables[c]] for c in bundle)),
            "variables": ", ".join(design.variables[c] for c in bundle),
        }
        for bundle in design.bundles
    ]
    return [
        {**names, **figures, **sizes}
        for by_bundle in _by_outcome(design, target, predict)
        for names, figures in zip(named, by_bundle, strict=True)
    ]


def _why_not_fitted(results: pd.DataFrame, group_count: int) -> str | None:
    if group_count < MIN_GROUPS:
        return f"needs {MIN_GROUPS} distinct configurations; has {group_count}"
    return "all results are equally fast" if results.job_minutes.nunique() == 1 else None


def _design(predictors: pd.DataFrame, groups: Codes) -> _Design:
    is_useful = (predictors.nunique() > 1) & (predictors.notna().mean() >= 0.5)
    kept = predictors.loc[:, is_useful | (predictors.columns == "accelerator_count")]
    numbers = pd.DataFrame({name: _as_numbers(kept[name]) for name in kept})
    numbers["accelerator_count"] = np.log(numbers.accelerator_count)
    return _Design(numbers.to_numpy(float), _bundles(numbers), list(numbers.columns), groups)


def _as_numbers(values: "pd.Series[Any]") -> "pd.Series[float]":
    if not pd.api.types.is_numeric_dtype(values):
        values = values.astype("category").cat.codes.where(values.notna())
    # An unknown value counts as typical, so that being unknown cannot stand in for a submitter.
    return values.astype(float).fillna(values.median())


def _bundles(numbers: pd.DataFrame) -> list[list[int]]:
    varying = [place for place, count in enumerate(numbers.nunique()) if count > 1]
    if len(varying) < 2:
        return [varying] if varying else []
    distance = 1 - numbers.iloc[:, varying].corr("spearman").abs().clip(upper=1).to_numpy()
    tree = linkage(squareform(distance, checks=False), "average")
    labels = fcluster(tree, 1 - _CORRELATED, "distance")
    return [[varying[i] for i in np.flatnonzero(labels == label)] for label in np.unique(labels)]


def _held_out_model(design: _Design, target: Floats) -> Predict:
    """Predicts each row of a stack of designs by the model that never saw the row's group."""
    folds = [
        (test, fit_model(design.values[train], target[train]))
        for train, test in GroupKFold(_FOLDS).split(design.values, groups=design.groups)
    ]

    def predict(stack: Floats) -> Floats:
        predicted = np.empty(stack.shape[:-1])
        for test, model in folds:
            rows = stack[..., test, :]
            predicted[..., test] = model(rows.reshape(-1, rows.shape[-1])).reshape(rows.shape[:-1])
        return predicted

    return predict


def fit_model(values: Floats, target: Floats) -> Predict:
    """Fits a line in log count, since trees cannot extrapolate, and trees to its residuals."""
    counts = values[:, 0]
    slope = np.polyfit(counts, target, 1)[0] if np.ptp(counts) > 0 else 0.0
    trees = ExtraTreesRegressor(_TREES, min_samples_leaf=2, random_state=0)
    trees.fit(values, target - slope * counts)
    return lambda rows: trees.predict(rows) + slope * rows[:, 0]


def _by_outcome(design: _Design, target: Floats, predict: Predict) -> list[list[Values]]:
    """The importances for time and efficiency. They differ by log count, so one model serves."""
    values, random = design.values, np.random.default_rng(0)
    orders = np.array([random.permutation(len(values)) for _ in range(_SHUFFLES)])
    stack = np.tile(values, (len(design.bundles) + 1, _SHUFFLES, 1, 1))
    for shuffled, bundle in zip(stack[1:], design.bundles, strict=True):
        shuffled[..., bundle] = values[:, bundle][orders]
    predicted = predict(stack)
    return [
        _importances("time", target - values[:, 0], predicted - stack[..., 0], design.groups),
        _importances("efficiency", target, predicted, design.groups),
    ]


def _importances(outcome: str, actual: Floats, predicted: Floats, groups: Codes) -> list[Values]:
    """Each bundle's importance. Configurations weigh equally, however often each was submitted."""

    def by_group(values: Floats) -> Floats:
        return np.bincount(groups, values) / np.bincount(groups)

    plain, *shuffled = map(by_group, ((predicted - actual) ** 2).mean(axis=1))
    variance = by_group((actual - by_group(actual).mean()) ** 2).mean()
    rises = [errors - plain for errors in shuffled]
    total = sum(max(rise.mean(), 0) for rise in rises)
    margins = [stats.t.ppf(0.975, len(rise) - 1) * stats.sem(rise) for rise in rises]
    return [
        {
            "outcome": outcome,
            "importance": rise.mean(),
            "importance_low": rise.mean() - margin,
            "importance_high": rise.mean() + margin,
            "share": max(rise.mean(), 0) / total if total > 1e-12 else 0,
            "held_out_r_squared": 1 - plain.mean() / variance if variance > 1e-12 else None,
        }
        for rise, margin in zip(rises, margins, strict=True)
    ]
