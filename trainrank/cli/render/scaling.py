"""Prints a scaling curve, and a line for each of the others."""

from trainrank.answers.scaling import Curve, CurvePoint, Scaling
from trainrank.answers.workloads import Workload, Workloads
from trainrank.cli.render.output import Cells, tell, write_cells, write_notes
from trainrank.cli.render.rank import SPEED_HEADINGS, draw_workloads
from trainrank.text import abbreviated, counted, figure, if_known

_BAR_WIDTH = 16
_MOST_CURVES = 12
_LEGEND = "Kept: efficiency. Of: results at that count, of which the fastest is shown."


def draw_scaling(answer: Scaling | Workloads) -> None:
    if isinstance(answer, Workloads):
        return draw_workloads(answer)
    write_cells((_cells(point, answer) for point in answer.curves[0].points), text={""}, clip=[""])
    write_notes(*answer.findings, _LEGEND)
    others = [_curve_cells(curve) for curve in answer.curves[1:] if curve.knee]
    write_cells(others[:_MOST_CURVES], text={"Other curves"}, clip=["Other curves"])
    if others:
        more = f"And {counted(len(others) - _MOST_CURVES, 'more curve')}. " * bool(
            others[_MOST_CURVES:]
        )
        tell(f"{more}Choose one with --accelerator, --round or --setup.")
    return write_notes(*answer.notices)


def _cells(point: CurvePoint, answer: Scaling) -> Cells:
    efficiency, low, high = point.efficiency, point.efficiency_low, point.efficiency_high
    return {
        "Count": f"{point.accelerator_count:,}",
        SPEED_HEADINGS[point.measure]: figure(getattr(point, point.measure)),
        "Fitted (90%)": _fitted(point, answer.workload),
        "Speed-up": f"{figure(point.speedup)}×" if efficiency else "",
        "Kept": if_known(efficiency, ".0%"),
        "Noise": f"±{(high - low) / 2:.0%}" if low and high else "",
        "": _bar(efficiency, answer.knee_efficiency) if efficiency else "",
        "Thr.": f"{point.throughput_loss:.2f}" if point.convergence_loss else "",
        "Conv.": if_known(point.convergence_loss, ".2f"),
        "Of": str(point.result_count or ""),
    }


def _fitted(point: CurvePoint, workload: Workload) -> str:
    ends = [point.fitted_minutes_low, point.fitted_minutes_high]
    speeds = sorted(map(workload.speed, filter(None, ends if ends[0] else [point.fitted_minutes])))
    return "–".join(abbreviated(speed) if workload.job else figure(speed) for speed in speeds)


def _bar(efficiency: float, threshold: float) -> str:
    length = max(round(min(efficiency, 1) * _BAR_WIDTH), 1)
    return ("█" if efficiency >= threshold else "░") * length


def _curve_cells(curve: Curve) -> Cells:
    first, *_, last = measured = curve.measured
    return {
        "Other curves": curve.title,
        "Scales": str(len(measured)),
        "Counts": f"{first.accelerator_count:,}–{last.accelerator_count:,}",
        "Kept": f"{last.efficiency:.0%}",
        "Knee": f"{last.knee_after:,}–{last.knee_before:,}" if last.knee_before else "none seen",
    }
