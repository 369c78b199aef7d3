"""Where more accelerators stop paying: a workload's scaling curves and their knees."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from trainrank.answers.answer import TypedAnswer
from trainrank.answers.filters import Filters
from trainrank.answers.options import Several, whole
from trainrank.answers.reader import Reader, question
from trainrank.answers.workloads import (
    Workload,
    Workloads,
    find_workload,
    list_workloads,
    workload_warnings,
)
from trainrank.errors import UserError
from trainrank.models.scaling.knee import Efficiency, Knee, find_knee, with_interval
from trainrank.rows import grouped
from trainrank.text import figure, joined


@dataclass(frozen=True)
class CurvePoint:
    """One accelerator count on a scaling curve. If it was not measured, only the fit has values."""

    curve_id: str
    workload: str
    accelerator: str
    source: str
    round: str | None
    setup: str | None
    measure: str
    accelerator_count: int
    is_measured: bool
    result_id: str | None
    result_count: int | None
    node_count: int | None
    submitter: str | None
    global_batch_size: int | None
    minutes: float | None
    samples_per_second: float | None
    tokens_per_second: float | None
    job_minutes: float | None
    relative_error: float | None
    speedup: float | None
    efficiency: float | None
    efficiency_low: float | None
    efficiency_high: float | None
    throughput_loss: float | None
    convergence_loss: float | None
    fitted_minutes: float | None
    fitted_minutes_low: float | None
    fitted_minutes_high: float | None
    held_out_error: float | None
    knee_after: int | None = None
    knee_before: int | None = None


@dataclass(frozen=True)
class Curve:
    """The scaling curve of a workload on one accelerator, within one round or in-house setup."""

    curve_id: str
    accelerator: str
    source: str
    round: str | None
    setup: str | None
    one_node_accelerators: int | None
    next_accelerators: int | None
    next_nodes: int | None
    node_step_efficiency: float | None
    reason: str | None
    points: tuple[CurvePoint, ...] = ()
    # None if it was measured at a single count.
    knee: Knee | None = None

    @property
    def title(self) -> str:
        origin = f"round {self.round}" if self.source == "mlperf" else "in-house, unverified"
        return joined(self.accelerator, origin, self.setup)

    @property
    def measured(self) -> list[CurvePoint]:
        return [point for point in self.points if point.is_measured]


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
        return list_workloads(data)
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
    return Scaling(
        summary=f"{name} on {curves[0].title}: {_knee_in_words(curves[0].knee, threshold)}.",
        records=[point for curve in curves for point in curve.points],
        findings=list(_findings(curves[0])),
        warnings=workload_warnings(data, name),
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


def _knee_in_words(knee: Knee | None, threshold: float) -> str:
    if knee is None:
        return "it was measured at one scale only, so its scaling cannot be told"
    noise = "; noise could move that by a step" if knee.is_within_noise else ""
    if knee.before is None:
        return (
            f"efficiency stays over {threshold:.0%} up to {knee.after:,}, the most measured{noise}"
        )
    bracket = f"between {knee.after:,} and {knee.before:,} accelerators"
    return f"efficiency falls below {threshold:.0%} {bracket}{noise}"


def _findings(curve: Curve) -> Iterator[str]:
    measured = curve.measured
    first, last = measured[0], measured[-1]
    if first is last or not (last.speedup and last.efficiency):
        return
    parts = last.convergence_loss and (
        f", of which {last.throughput_loss:.2f}× is throughput per accelerator (Thr.)"
        f" and {last.convergence_loss:.2f}× the work needed to converge (Conv.)"
    )
    yield (
        f"From {first.accelerator_count:,} to {last.accelerator_count:,}: {figure(last.speedup)}×"
        f" as fast for {figure(1 / last.efficiency)}× the accelerator time{parts or ''}."
    )
    if (curve.one_node_accelerators or 0) >= first.accelerator_count:
        yield (
            f"From {curve.one_node_accelerators:,} on one node to {curve.next_accelerators:,}"
            f" on {curve.next_nodes:,} nodes, it keeps {curve.node_step_efficiency:.0%}."
        )
    fits = (
        p.fitted_minutes / p.job_minutes for p in measured if p.fitted_minutes and p.job_minutes
    )
    if any(abs(fit - 1) > 0.25 for fit in fits):
        yield "The fit misses a measured count by over 25%; go by the measurements."
    if any((point.efficiency or 0) > 1.1 for point in measured):
        yield "Over 100% suggests that the smallest system was slow or short of memory."
    if len({point.submitter for point in measured}) > 1:
        yield "Several submitters made these results, so their tuning differs too."
    if curve.reason:
        yield f"No fit: {curve.reason}."
