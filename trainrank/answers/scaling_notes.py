"""A scaling curve in sentences: how far more accelerators pay, and how sure that is."""

from collections.abc import Iterator

from trainrank.answers.answer import NextStep, next_step
from trainrank.answers.scaling_rows import Curve, CurvePoint
from trainrank.text import counted, figure

_MISSED, _ABOVE_IDEAL = 0.25, 1.1


def summary(workload: str, curve: Curve, threshold: float) -> str:
    subject, base = f"{workload} on {curve.title}", curve.measured[0]
    if curve.knee is None:
        count = counted(base.accelerator_count, "accelerator")
        return f"{subject} was measured only on {count}, so how it scales cannot be told."
    points = {point.accelerator_count: point for point in curve.measured}
    good = points[curve.knee.after]
    if curve.knee.before is None:
        return (
            f"{subject} scales well up to {good.accelerator_count:,} accelerators, the most that"
            f" were measured: {_gain(good, base)}."
        )
    poor, bar = points[curve.knee.before], f"under the {threshold:.0%} that counts as scaling well"
    if good is base:
        return (
            f"{subject} scales poorly from the first step: {poor.accelerator_count:,} accelerators"
            f" are {_gain(poor, base)}. That is {bar}."
        )
    return (
        f"{subject} scales well up to {good.accelerator_count:,} accelerators: {_gain(good, base)}."
        f" At {poor.accelerator_count:,} that falls to {poor.efficiency:.0%}, {bar}."
    )


def _gain(point: CurvePoint, base: CurvePoint) -> str:
    low, high = point.efficiency_low, point.efficiency_high
    within = f" (95% range {low:.0%}–{high:.0%})" if low and high else ""
    return (
        f"{figure(point.speedup)}× as fast as {base.accelerator_count:,}, which is"
        f" {point.efficiency:.0%} of the ideal speed-up{within}"
    )


def findings(curve: Curve) -> Iterator[str]:
    measured = curve.measured
    first, last = measured[0], measured[-1]
    if curve.knee is None or not last.efficiency:
        yield "A curve needs one workload and setup on at least two accelerator counts."
        return
    yield _evidence(curve)
    if any((point.efficiency or 0) > _ABOVE_IDEAL for point in measured):
        yield "Over 100% of ideal suggests that the smallest system was slow or short of memory."
    parts = last.convergence_loss and (
        f": {last.throughput_loss:.2f}× from each GPU's lower throughput, times"
        f" {last.convergence_loss:.2f}× from the work needed to reach the target quality"
    )
    yield (
        f"On {last.accelerator_count:,} accelerators the job takes {figure(1 / last.efficiency)}×"
        f" the GPU time that it takes on {first.accelerator_count:,}{parts or ''}."
    )
    if (curve.one_node_accelerators or 0) >= first.accelerator_count:
        yield (
            f"The step from {curve.one_node_accelerators:,} on one node to"
            f" {curve.next_accelerators:,} on {curve.next_nodes:,} nodes gives"
            f" {curve.node_step_efficiency:.0%} of the ideal speed-up."
        )


def _evidence(curve: Curve) -> str:
    measured = curve.measured
    results = counted(sum(point.result_count or 0 for point in measured), "result")
    sentences = [f"Based on {results} at {len(measured)} counts, taking the fastest at each."]
    if curve.knee and curve.knee.is_within_noise:
        sentences.append("Run-to-run noise could move the limit by one step.")
    if not any(point.efficiency_low for point in measured):
        sentences.append("Without repeated runs, their noise is unknown.")
    if len({point.submitter for point in measured}) > 1:
        sentences.append("Their submitters differ, so their tuning does too.")
    return " ".join(sentences)


def methods(curves: list[Curve]) -> Iterator[str]:
    curve = curves[0]
    yield "The ideal speed-up is in step with the count: twice the accelerators, twice as fast."
    fits = (
        p.fitted_minutes / p.job_minutes for p in curve.points if p.fitted_minutes and p.job_minutes
    )
    if any(abs(fit - 1) > _MISSED for fit in fits):
        yield f"The fitted curve misses a measured count by over {_MISSED:.0%}; trust the latter."
    if curve.reason and curve.knee:
        yield f"No curve was fitted: {curve.reason}."
    if curves[1:]:
        yield f"Choose another of the {len(curves)} curves with --accelerator, --round or --setup."


def next_steps(workload: str, curves: list[Curve]) -> list[NextStep]:
    first = curves[0]
    others = [curve for curve in curves if curve.knee and curve.accelerator != first.accelerator]
    steps = [
        next_step(
            "To see another curve",
            *("scaling", workload, "--accelerator", other.accelerator),
            *(("--round", other.round) if other.round else ("--source", other.source)),
        )
        for other in others[:1]
    ]
    return steps or [next_step("To rank all configurations", "rank", workload)]
