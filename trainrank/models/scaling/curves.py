"""Fits each scaling curve, and finds where more accelerators stop paying."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import nnls

from trainrank.arrays import Floats
from trainrank.models.intervals import conformal_bound
from trainrank.models.scaling.knee import find_knee, with_noise
from trainrank.rows import Row
from trainrank.schemas.scaling import SCALING_CURVES, SCALING_SUMMARIES
from trainrank.validation import conform_rows, records

MIN_SCALES = 3
_CURVE = ["curve_id", "workload", "accelerator", "source", "round", "setup", "measure"]


@dataclass(frozen=True)
class Scaling:
    curves: pd.DataFrame
    summaries: pd.DataFrame


def fit_scaling(points: pd.DataFrame, knee_efficiency: float) -> Scaling:
    """`points` has a row for each curve and measured count, as sql/features/scaling_points.sql."""
    by_curve: dict[str, list[Row]] = {}
    for point in records(points.sort_values(["curve_id", "accelerator_count"])):
        curve = by_curve.setdefault(point["curve_id"], [])
        curve.append(with_noise(point, base=curve[0] if curve else point))
    errors = {name: held_out_errors(*_axes(rows)) for name, rows in by_curve.items()}
    public = [e for name, rows in by_curve.items() if rows[0]["round"] for e in errors[name]]
    public_margin = _margin(public)
    curves, summaries = [], []
    for name, rows in by_curve.items():
        # One curve has too few points for an interval, so the public curves lend theirs.
        margin = public_margin if rows[0]["round"] else _margin(public + errors[name])
        curves += _with_fit(rows, margin, errors[name])
        summaries.append(_summary(rows, errors[name], knee_efficiency))
    return Scaling(conform_rows(SCALING_CURVES, curves), conform_rows(SCALING_SUMMARIES, summaries))


def fit_law(counts: Floats, minutes: Floats) -> Floats:
    """a, b and c of a/n + b/√n + c, none below 0, with the least relative error."""
    weights: Floats = nnls(_terms(counts) / minutes[:, None], np.ones(len(counts)))[0]
    return weights


def held_out_errors(counts: Floats, minutes: Floats) -> list[float]:
    """For each inner scale, the fit to the others over its time; none if they are too few."""
    if len(counts) <= MIN_SCALES:
        return []
    return [
        float(_terms(counts)[i] @ fit_law(np.delete(counts, i), np.delete(minutes, i)) / minutes[i])
        for i in range(1, len(counts) - 1)
    ]


def _terms(counts: Floats) -> Floats:
    return np.column_stack([1 / counts, counts**-0.5, np.ones(len(counts))])


def _axes(rows: list[Row]) -> tuple[Floats, Floats]:
    counts, minutes = ([row[n] for row in rows] for n in ("accelerator_count", "job_minutes"))
    return np.array(counts, float), np.array(minutes, float)


def _margin(ratios: list[float]) -> float | None:
    """The conformal factor within which a new held-out scale falls; None from too few."""
    bound = conformal_bound(np.abs(np.log(ratios)).tolist())
    return None if bound is None else float(np.exp(bound))


def _with_fit(rows: list[Row], margin: float | None, errors: list[float]) -> list[Row]:
    """The measured rows, and one for each power of two between them."""
    rows = [row | {"is_measured": True} for row in rows]
    if len(rows) < MIN_SCALES:
        return rows
    counts, minutes = _axes(rows)
    for row, ratio in zip(rows[1:], errors, strict=False):
        row["held_out_error"] = ratio - 1
    powers = (2**power for power in range(int(counts[-1]).bit_length()))
    shared = {name: rows[0][name] for name in _CURVE} | {"is_measured": False}
    rows += [shared | {"accelerator_count": n} for n in powers if n > counts[0] and n not in counts]
    fitted = _terms(np.array([row["accelerator_count"] for row in rows], float)) @ fit_law(
        counts, minutes
    )
    # A curve that the law does not suit gets an interval that holds its own points at least.
    margin = margin and max(margin, np.exp(np.abs(np.log(fitted[: len(minutes)] / minutes)).max()))
    for row, value in zip(rows, fitted, strict=True):
        row["fitted_minutes"] = value
        if margin:
            row |= {"fitted_minutes_low": value / margin, "fitted_minutes_high": value * margin}
    return rows


def _summary(rows: list[Row], errors: list[float], knee_efficiency: float) -> Row:
    summary = {name: rows[0][name] for name in _CURVE} | {
        "scale_count": len(rows),
        "result_count": sum(row["result_count"] for row in rows),
        "fewest_accelerators": rows[0]["accelerator_count"],
        "most_accelerators": rows[-1]["accelerator_count"],
    }
    if len(rows) == 1:
        return summary | {"reason": "measured at one scale only"}
    knee = find_knee(rows, knee_efficiency)
    summary |= {"knee_after": knee.after, "knee_before": knee.before, **_node_step(rows)}
    summary["is_knee_within_noise"] = knee.is_within_noise
    if len(rows) < MIN_SCALES:
        return summary | {"reason": f"a fitted curve needs {MIN_SCALES} scales"}
    names = ("parallel_minutes", "root_minutes", "serial_minutes")
    summary |= dict(zip(names, fit_law(*_axes(rows)), strict=True))
    misses = np.abs(np.array(errors) - 1)
    return summary | {"median_held_out_error": np.median(misses) if errors else None}


def _node_step(rows: list[Row]) -> Row:
    alone = [row for row in rows if row["node_count"] == 1][-1:]
    if not alone:
        return {}
    larger = (row for row in rows if row["accelerator_count"] > alone[0]["accelerator_count"])
    several = next((row for row in larger if row["node_count"]), None)
    if several is None:
        return {}
    return {
        "one_node_accelerators": alone[0]["accelerator_count"],
        "next_accelerators": several["accelerator_count"],
        "next_nodes": several["node_count"],
        "node_step_efficiency": several["efficiency"] / alone[0]["efficiency"],
    }
