"""Measures the permutation importance of each variable for time and for efficiency.

scikit-learn's `permutation_importance` shuffles single columns and keeps only mean scores. Here
correlated columns are shuffled together, and the errors are kept by row to give an interval.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from scipy.special import stdtrit
from sklearn import config_context
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.model_selection import GroupKFold

from trainrank.arrays import Codes, Floats
from trainrank.models.columns import Columns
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
    ordered = results[results.accelerator_count > 0].sort_values("result_id")
    return [
        {"workload": workload, **row}
        for workload, some in Columns.of(ordered).groups("workload")
        for row in _of_workload(_capped(some))
    ]


def _capped(results: Columns) -> Columns:
    if len(results) <= _MAX_ROWS:
        return results
    return results.take(np.random.RandomState(0).choice(len(results), _MAX_ROWS, replace=False))


def _of_workload(results: Columns) -> list[Values]:
    is_own = not results["is_benchmark"][0]
    families = {
        variable: family
        for predictors in (PREDICTORS, *([OWN_PREDICTORS] if is_own else []))
        for family, variables in predictors.items()
        for variable in variables
    }
    # Similar systems would give each other away, so they are held out together.
    alike = list(families) if is_own else ["accelerator", "accelerator_count"]
    groups = _groups(results, alike)
    sizes = {"observations": len(results), "configurations": int(groups.max()) + 1}
    if reason := _why_not_fitted(results, sizes["configurations"]):
        return [{"outcome": name, "reason": reason, **sizes} for name in ("time", "efficiency")]
    design = _design(results, list(families), groups)
    target = np.log(results["job_accelerator_minutes"])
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


def _groups(results: Columns, alike: list[str]) -> Codes:
    """Numbers the combinations of these variables in the order of their values, unknown last."""
    ranks = np.nan_to_num([_as_numbers(results, name) for name in alike], nan=np.inf)
    return np.unique(ranks, axis=1, return_inverse=True)[1]


def _why_not_fitted(results: Columns, group_count: int) -> str | None:
    if group_count < MIN_GROUPS:
        return f"needs {MIN_GROUPS} distinct configurations; has {group_count}"
    return "all results are equally fast" if results.count("job_minutes") == 1 else None


def _design(results: Columns, variables: list[str], groups: Codes) -> _Design:
    numbers = {}
    for name in variables:
        values, known = _as_numbers(results, name), results.known(name)
        if name == "accelerator_count":
            numbers[name] = np.log(values)
        elif known.mean() >= 0.5 and np.ptp(values[known]) > 0:
            # Unknown counts as typical, so that being unknown cannot stand in for a submitter.
            numbers[name] = np.where(known, values, np.median(values[known]))
    values = np.column_stack([*numbers.values()])
    return _Design(values, _bundles(values), list(numbers), groups)


def _as_numbers(results: Columns, name: str) -> Floats:
    """A variable with NaN for unknown. A text counts as its place in the alphabet."""
    if not results.is_text(name):
        return results[name]
    known, places = results.known(name), np.full(len(results), np.nan)
    places[known] = np.unique(results[name][known], return_inverse=True)[1]
    return places


def _bundles(values: Floats) -> list[list[int]]:
    varying = np.flatnonzero(np.ptp(values, axis=0)).tolist()
    if len(varying) < 2:
        return [varying] if varying else []
    correlations = pd.DataFrame(values[:, varying]).corr("spearman").to_numpy()
    distance = 1 - np.minimum(np.abs(correlations), 1)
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
    with config_context(assume_finite=True, skip_parameter_validation=True):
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
    count = len(plain)
    margins = [stdtrit(count - 1, 0.975) * rise.std(ddof=1) / np.sqrt(count) for rise in rises]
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
