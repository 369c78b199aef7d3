"""Draws a scaling curve, its fit, and a line for each of the other curves."""

from trainrank.answers.scaling import Scaling
from trainrank.answers.scaling_rows import Curve, CurvePoint
from trainrank.answers.workloads import Workload, Workloads
from trainrank.cli.render.rank import draw_workloads, speed_heading
from trainrank.cli.render.table import Cells, Part, Table
from trainrank.text import figure, if_known


def draw_scaling(answer: Scaling | Workloads) -> list[Part]:
    if isinstance(answer, Workloads):
        return draw_workloads(answer)
    first, *others = answer.curves
    has_fit = any(point.fitted_minutes or point.convergence_loss for point in first.points)
    return [
        Table([_cells(point, answer.workload) for point in first.measured]),
        Table(
            [_fit_cells(point, answer.workload) for point in first.points if has_fit],
            title="The fitted curve",
        ),
        Table(
            [_curve_cells(curve) for curve in others if curve.knee],
            text={"Curve"},
            title="The other curves of this workload",
        ),
    ]


def _cells(point: CurvePoint, workload: Workload) -> Cells:
    low, high = point.efficiency_low, point.efficiency_high
    return {
        "Accelerators": f"{point.accelerator_count:,}",
        speed_heading(workload): figure(point.speed),
        "Speed-up": f"{figure(point.speedup)}×" if point.efficiency else "",
        "Share of ideal speed-up": if_known(point.efficiency, ".0%"),
        "95% range": f"{low:.0%}–{high:.0%}" if low and high else "",
        "Results": if_known(point.result_count, ","),
    }


def _fit_cells(point: CurvePoint, workload: Workload) -> Cells:
    ends = [point.fitted_minutes_low, point.fitted_minutes_high]
    speeds = sorted(map(workload.speed, filter(None, ends if ends[0] else [point.fitted_minutes])))
    is_split = bool(point.convergence_loss)
    return {
        "Accelerators": f"{point.accelerator_count:,}",
        f"{speed_heading(workload)}, fitted (90% range)": "–".join(map(figure, speeds)),
        "GPU time, from lower throughput": f"{point.throughput_loss:.2f}×" if is_split else "",
        "GPU time, from work to converge": f"{point.convergence_loss:.2f}×" if is_split else "",
    }


def _curve_cells(curve: Curve) -> Cells:
    first, *_, last = measured = curve.measured
    return {
        "Curve": curve.title,
        "Accelerators": f"{first.accelerator_count:,}–{last.accelerator_count:,}",
        "Counts measured": str(len(measured)),
        "Scales well up to": if_known(last.knee_after, ","),
        "Poorly at": if_known(last.knee_before, ","),
        "Share of ideal at the largest": f"{last.efficiency:.0%}",
    }
