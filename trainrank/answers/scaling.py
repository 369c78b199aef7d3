"""Where more accelerators stop paying: a workload's scaling curves and their knees."""

from dataclasses import dataclass, replace

from trainrank.answers import scaling_notes
from trainrank.answers.answer import TypedAnswer
from trainrank.answers.filters import Filters
from trainrank.answers.options import Several, whole
from trainrank.answers.reader import Reader, question
from trainrank.answers.scaling_rows import Curve, CurvePoint
from trainrank.answers.workloads import (
    Workload,
    Workloads,
    find_workload,
    list_workloads,
    workload_warnings,
)
from trainrank.errors import UserError
from trainrank.models.scaling.knee import Efficiency, find_knee, with_interval
from trainrank.rows import grouped
from trainrank.text import joined


@dataclass(frozen=True, kw_only=True, repr=False)
class Scaling(TypedAnswer[CurvePoint]):
    """The answer of `scaling`: a row per point of a workload's curves.

    The summary and the findings are of the first curve, which has the most counts.
    """

    workload: Workload
    curves: list[Curve]
    knee_efficiency: float


@question
def scaling(
    data: Reader,
    workload: str | None = None,
    *,
    accelerator: Several = None,
    round: Several = None,
    source: Several = None,
    setup: Several = None,
    from_: int | None = None,
) -> Scaling | Workloads:
    """Shows how speed grows with the count, from each curve's smallest count or from `from_`."""
    if workload is None:
        return list_workloads(data, "scaling")
    found, threshold = find_workload(data, workload), data.setting("knee_efficiency")
    name = found.workload
    filters = Filters(accelerator=accelerator, round=round, source=source, setup=setup)
    curves = filters.apply(data.rows(Curve, "curves", workload=name))
    if not curves:
        raise UserError(f"{name} has no curve{f' with {filters}' if filters else ''}.")
    points = grouped(data.table(CurvePoint, "scaling_curves", workload=name), lambda p: p.curve_id)
    curves = [replace(curve, points=tuple(points[curve.curve_id])) for curve in curves]
    if base := whole("--from", from_):
        curves = _starting_at(base, curves)
    curves = [_with_knee(curve, threshold) for curve in curves]
    first = curves[0]
    every_warning = workload_warnings(data, name)
    without = "unofficial_score" if first.source == "mlperf" else ""
    warnings = workload_warnings(data, name, without=without)
    return Scaling(
        summary=scaling_notes.summary(name, first, threshold),
        records=[point for curve in curves for point in curve.points],
        findings=list(scaling_notes.findings(first)),
        diagnostics=[
            *scaling_notes.methods(curves),
            *(w for w in every_warning if w not in warnings),
        ],
        warnings=warnings,
        next_steps=scaling_notes.next_steps(name, curves),
        notices=data.notices if found.is_benchmark else (),
        workload=found,
        curves=curves,
        knee_efficiency=threshold,
    )


def _starting_at(count: int, curves: list[Curve]) -> list[Curve]:
    """The curves that go on from that count, relative to it."""
    bases = [(curve, point) for curve in curves for point in curve.measured[:-1]]
    starts = sorted({point.accelerator_count for _, point in bases})
    if count not in starts:
        known = joined(*starts) or "none"
        raise UserError(f"No curve goes on from {count}. Counts that one goes on from: {known}.")
    return [
        replace(c, points=tuple(_rebased(p, base) for p in c.points[c.points.index(base) :]))
        for c, base in bases
        if base.accelerator_count == count
    ]


def _rebased(point: CurvePoint, base: CurvePoint) -> CurvePoint:
    names = ("speedup", "efficiency", "throughput_loss", "convergence_loss")
    pairs = {name: (getattr(point, name), getattr(base, name)) for name in names}
    point = replace(point, **{name: a and b and a / b for name, (a, b) in pairs.items()})
    base_error = None if point.result_id == base.result_id else base.relative_error
    errors = point.relative_error, base_error
    noise = with_interval(point.accelerator_count, point.efficiency or 0, *errors)
    return replace(
        point, efficiency_low=noise.efficiency_low, efficiency_high=noise.efficiency_high
    )


def _with_knee(curve: Curve, threshold: float) -> Curve:
    steps = [
        Efficiency(p.accelerator_count, p.efficiency, p.efficiency_low, p.efficiency_high)
        for p in curve.points
        if p.efficiency
    ]
    if len(steps) < 2:
        return curve
    knee = find_knee(steps, threshold)
    points = (replace(p, knee_after=knee.after, knee_before=knee.before) for p in curve.points)
    return replace(curve, points=tuple(points), knee=knee)
