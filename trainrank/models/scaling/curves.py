"""Fits each scaling curve, and finds where more accelerators stop paying."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import nnls

from trainrank.arrays import Floats
from trainrank.models.intervals import conformal_bound
from trainrank.models.scaling.knee import Efficiency, find_knee, with_interval
from trainrank.rows import Values, grouped
from trainrank.schemas.scaling import SCALING_CURVES
from trainrank.validation import records, typed_rows

MIN_SCALES = 3


@dataclass(frozen=True)
class _Point:
    """A curve's fastest result at one count. `row` has its columns that are only passed on."""

    curve_id: str
    source: str
    accelerator_count: int
    node_count: int | None
    result_count: int
    job_minutes: float
    relative_error: float | None
    efficiency: float
    row: Values


def fit_scaling(points: pd.DataFrame, *, knee_efficiency: float) -> dict[str, list[Values]]:
    """Fits the curves and their summaries to the rows of sql/features/scaling_points.sql."""
    points = points.sort_values(["curve_id", "accelerator_count"])
    rows = np.array(records(points.filter(list(SCALING_CURVES.columns))), dtype=object)
    by_curve = grouped(typed_rows(_Point, points.assign(row=rows)), lambda point: point.curve_id)
    errors = {name: held_out_errors(*_axes(curve)) for name, curve in by_curve.items()}
    public = [e for name, c in by_curve.items() if c[0].source == "mlperf" for e in errors[name]]
    public_margin = _margin(public)
    curves, summaries = [], []
    for name, curve in by_curve.items():
        # One curve has too few points for an interval, so the public curves lend theirs.
        margin = public_margin if curve[0].source == "mlperf" else _margin(public + errors[name])
        curves += _with_fit(curve, margin, errors[name])
        summaries.append(_summary(curve, errors[name], knee_efficiency))
    return {"scaling_curves": curves, "scaling_summaries": summaries}


def fit_law(counts: Floats, minutes: Floats) -> Floats:
    """Fits minutes = a/n + b/√n + c by least relative error. Returns a, b and c, none below 0."""
    weights: Floats = nnls(_terms(counts) / minutes[:, None], np.ones(len(counts)))[0]
    return weights


def held_out_errors(counts: Floats, minutes: Floats) -> list[float]:
    """The ratio of predicted to measured time for each inner count, when it is held out."""
    if len(counts) <= MIN_SCALES:
        return []
    return [
        float(_terms(counts)[i] @ fit_law(np.delete(counts, i), np.delete(minutes, i)) / minutes[i])
        for i in range(1, len(counts) - 1)
    ]


def _terms(counts: Floats) -> Floats:
    return np.column_stack([1 / counts, counts**-0.5, np.ones(len(counts))])


def _axes(curve: list[_Point]) -> tuple[Floats, Floats]:
    counts, minutes = np.array([(p.accelerator_count, p.job_minutes) for p in curve], float).T
    return counts.copy(), minutes.copy()


def _efficiencies(curve: list[_Point]) -> list[Efficiency]:
    first, *others = curve
    return [Efficiency(first.accelerator_count, first.efficiency)] + [
        with_interval(p.accelerator_count, p.efficiency, p.relative_error, first.relative_error)
        for p in others
    ]


def _identity(curve: list[_Point]) -> Values:
    names = ("curve_id", "workload", "accelerator", "source", "round", "setup", "measure")
    return {name: curve[0].row[name] for name in names}


def _margin(ratios: list[float]) -> float | None:
    """The conformal factor within which a new held-out scale falls; None from too few."""
    bound = conformal_bound(np.abs(np.log(ratios)).tolist())
    return None if bound is None else float(np.exp(bound))


def _with_fit(curve: list[_Point], margin: float | None, errors: list[float]) -> list[Values]:
    """The measured rows, and one for each power of two between them."""
    rows = [
        point.row | vars(efficiency) | {"is_measured": True}
        for point, efficiency in zip(curve, _efficiencies(curve), strict=True)
    ]
    if len(rows) < MIN_SCALES:
        return rows
    counts, minutes = _axes(curve)
    for row, ratio in zip(rows[1:], errors, strict=False):
        row["held_out_error"] = ratio - 1
    powers = (2**power for power in range(int(counts[-1]).bit_length()))
    between = [n for n in powers if n > counts[0] and n not in counts]
    rows += [_identity(curve) | {"is_measured": False, "accelerator_count": n} for n in between]
    fitted = _terms(np.append(counts, between)) @ fit_law(counts, minutes)
    # A curve that the law does not suit gets an interval that holds its own points at least.
    margin = margin and max(margin, np.exp(np.abs(np.log(fitted[: len(minutes)] / minutes)).max()))
    for row, value in zip(rows, fitted, strict=True):
        row["fitted_minutes"] = value
        if margin:
            row |= {"fitted_minutes_low": value / margin, "fitted_minutes_high": value * margin}
    return rows


def _summary(curve: list[_Point], errors: list[float], knee_efficiency: float) -> Values:
    summary = _identity(curve) | {
        "scale_count": len(curve),
        "result_count": sum(point.result_count for point in curve),
        "fewest_accelerators": curve[0].accelerator_count,
        "most_accelerators": curve[-1].accelerator_count,
    }
    if len(curve) == 1:
        return summary | {"reason": "measured at one scale only"}
    knee = find_knee(_efficiencies(curve), knee_efficiency)
    summary |= {"knee_after": knee.after, "knee_before": knee.before, **_node_step(curve)}
    summary["is_knee_within_noise"] = knee.is_within_noise
    if len(curve) < MIN_SCALES:
        return summary | {"reason": f"a fitted curve needs {MIN_SCALES} scales"}
    names = ("parallel_minutes", "root_minutes", "serial_minutes")
    summary |= dict(zip(names, fit_law(*_axes(curve)), strict=True))
    misses = np.abs(np.array(errors) - 1)
    return summary | {"median_held_out_error": np.median(misses) if errors else None}


def _node_step(curve: list[_Point]) -> Values:
    """The step from the largest count on one node to the next count."""
    alone = next((point for point in reversed(curve) if point.node_count == 1), None)
    several = alone and next((p for p in curve[curve.index(alone) + 1 :] if p.node_count), None)
    if not (alone and several):
        return {}
    return {
        "one_node_accelerators": alone.accelerator_count,
        "next_accelerators": several.accelerator_count,
        "next_nodes": several.node_count,
        "node_step_efficiency": several.efficiency / alone.efficiency,
    }
