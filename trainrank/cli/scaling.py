"""trainrank scaling."""

from trainrank.cli.filters import Filters
from trainrank.cli.output import Format, paragraph, tell, write_filled, write_records, write_table
from trainrank.cli.workloads import find_workload, tell_warnings
from trainrank.errors import UserError
from trainrank.measures import JOB_SIZES, SPEED_HEADINGS, job_rate
from trainrank.models.scaling.knee import find_knee, with_noise
from trainrank.rounds import round_order
from trainrank.rows import Row, grouped
from trainrank.text import abbreviated, counted, figure
from trainrank.warehouse.publications import Publication

_CURVES = f"""
    from scaling_summaries where workload = $workload
    order by
        scale_count desc, most_accelerators / fewest_accelerators desc,
        {round_order("round")} desc nulls first, curve_id
"""
_POINTS = """
    select points.*, curves.knee_after, curves.knee_before
    from scaling_curves as points inner join scaling_summaries as curves using (curve_id)
    where points.workload = $workload order by accelerator_count
"""
_BAR_WIDTH = 16
_MOST_CURVES = 12


def show_scaling(
    publication: Publication, typed: str, filters: Filters, output: Format, base: int | None
) -> None:
    """`base` is the count to compare with, in place of each curve's smallest."""
    workload = find_workload(publication, typed)
    asked = {"workload": workload["workload"]}
    threshold = publication.manifest["settings"]["knee_efficiency"]
    points = grouped(publication.rows(_POINTS, asked), "curve_id")
    curves = filters.apply(publication.rows(_CURVES, asked))
    if not curves:
        raise UserError(f"{workload['workload']} has no curve{str(filters) and ' with '}{filters}.")
    tell_warnings(publication, workload["workload"])
    if base:
        _check_base(base, [points[curve["curve_id"]] for curve in curves])
        points = {name: _against(base, rows, threshold) for name, rows in points.items()}
        curves = [curve for curve in curves if len(points[curve["curve_id"]]) > 1]
    if output != Format.TABLE:
        rows = [point for curve in curves for point in points[curve["curve_id"]]]
        write_records(output, list(rows[0]), rows)
        return
    _write_curve(curves[0], points[curves[0]["curve_id"]], threshold)
    _write_others(curves[1:], points, threshold)
    if workload["is_benchmark"]:
        print()
        paragraph(" ".join(publication.manifest["notices"]))


def _check_base(base: int, curves: list[list[Row]]) -> None:
    starts = {p["accelerator_count"] for points in curves for p in points[:-1] if p["is_measured"]}
    if base not in starts:
        known = ", ".join(map(str, sorted(starts))) or "none"
        raise UserError(f"No curve goes on from {base}. Counts that one goes on from: {known}.")


def _against(count: int, points: list[Row], threshold: float) -> list[Row]:
    """From that count on, and relative to it; nothing if it was not measured."""
    base = next((p for p in points if p["accelerator_count"] == count and p["is_measured"]), None)
    if base is None:
        return []
    rebased = [_rebased(p, base) for p in points if p["accelerator_count"] >= count]
    knee = find_knee([point for point in rebased if point["is_measured"]], threshold)
    return [point | {"knee_after": knee.after, "knee_before": knee.before} for point in rebased]


def _rebased(point: Row, base: Row) -> Row:
    ratios = ("speedup", "efficiency", "throughput_loss", "convergence_loss")
    point = point | {
        name: point[name] and base[name] and point[name] / base[name] for name in ratios
    }
    return with_noise(point, base)


def _title(curve: Row) -> str:
    origin = f"round {curve['round']}" if curve["round"] else "in-house, unverified"
    return ", ".join(filter(None, [curve["accelerator"], origin, curve["setup"]]))


def _write_curve(curve: Row, points: list[Row], threshold: float) -> None:
    paragraph(f"{curve['workload']} on {_title(curve)}: the fastest result at each count")
    print()
    write_filled([_cells(point, threshold) for point in points], text={""}, clip=[""])
    print()
    for sentence in _findings(curve, [p for p in points if p["is_measured"]], threshold):
        paragraph(sentence)


def _cells(point: Row, threshold: float) -> dict[str, str]:
    measure, efficiency = point["measure"], point["efficiency"]
    low, high = point["efficiency_low"], point["efficiency_high"]
    return {
        "Count": f"{point['accelerator_count']:,}",
        SPEED_HEADINGS[measure]: figure(point[measure]) if point["is_measured"] else "",
        "Fitted (90%)": _fitted(point),
        "Speed-up": f"{figure(point['speedup'])}×" if efficiency else "",
        "Kept": f"{efficiency:.0%}" if efficiency else "",
        "Noise": f"±{(high - low) / 2:.0%}" if low else "",
        "": _bar(efficiency, threshold) if efficiency else "",
        "Thr.": f"{point['throughput_loss']:.2f}" if point["convergence_loss"] else "",
        "Conv.": f"{point['convergence_loss']:.2f}" if point["convergence_loss"] else "",
        "Of": str(point["result_count"] or ""),
    }


def _fitted(point: Row) -> str:
    ends = [point["fitted_minutes_low"], point["fitted_minutes_high"]]
    minutes = [value for value in (ends if ends[0] else [point["fitted_minutes"]]) if value]
    if point["measure"] in JOB_SIZES:
        return "–".join(
            abbreviated(job_rate(value, point["measure"])) for value in reversed(minutes)
        )
    return "–".join(map(figure, minutes))


def _bar(efficiency: float, threshold: float) -> str:
    length = max(round(min(efficiency, 1) * _BAR_WIDTH), 1)
    return ("█" if efficiency >= threshold else "░") * length


def _findings(curve: Row, measured: list[Row], threshold: float) -> list[str]:
    first, last = measured[0], measured[-1]
    if len(measured) == 1:
        return ["It was measured at one scale only, so its scaling cannot be told."]
    whole = (
        f"From {first['accelerator_count']:,} to {last['accelerator_count']:,}:"
        f" {figure(last['speedup'])}× as fast for {figure(1 / last['efficiency'])}× the"
        " accelerator time"
    )
    if last["convergence_loss"]:
        whole += (
            f", of which {last['throughput_loss']:.2f}× is throughput per accelerator (Thr.)"
            f" and {last['convergence_loss']:.2f}× the work needed to converge (Conv.)"
        )
    sentences = [_knee(measured, threshold), f"{whole}."]
    if (curve["one_node_accelerators"] or 0) >= first["accelerator_count"]:
        sentences.append(
            f"From {curve['one_node_accelerators']:,} on one node to {curve['next_accelerators']:,}"
            f" on {curve['next_nodes']:,} nodes, it keeps {curve['node_step_efficiency']:.0%}."
        )
    if any(
        abs((p["fitted_minutes"] or p["job_minutes"]) / p["job_minutes"] - 1) > 0.25
        for p in measured
    ):
        sentences.append("The fit misses a measured count by over 25%; go by the measurements.")
    if any(point["efficiency"] > 1.1 for point in measured):
        sentences.append("Over 100% suggests that the smallest system was slow or short of memory.")
    if len({point["submitter"] for point in measured}) > 1:
        sentences.append("Several submitters made these results, so their tuning differs too.")
    fit = f" No fit: {curve['reason']}." if curve["reason"] else ""
    return [
        *sentences,
        f"Kept: efficiency. Of: results at that count.{fit}",
    ]


def _knee(measured: list[Row], threshold: float) -> str:
    knee = find_knee(measured, threshold)
    noise = " Noise could move that by a step." if knee.is_within_noise else ""
    if knee.before is None:
        return f"No knee: it keeps {threshold:.0%} up to {knee.after:,}, the most measured.{noise}"
    bracket = f"between {knee.after:,} and {knee.before:,}"
    return f"Knee: efficiency falls below {threshold:.0%} {bracket}.{noise}"


def _write_others(curves: list[Row], points: dict[str, list[Row]], threshold: float) -> None:
    rows = []
    for curve in curves:
        measured = [point for point in points[curve["curve_id"]] if point["is_measured"]]
        counts = [f"{point['accelerator_count']:,}" for point in measured]
        knee = find_knee(measured, threshold)
        if len(measured) > 1:
            rows.append(
                [
                    _title(curve),
                    len(measured),
                    f"{counts[0]}–{counts[-1]}",
                    f"{measured[-1]['efficiency']:.0%}",
                    f"{knee.after:,}–{knee.before:,}" if knee.before else "none seen",
                ]
            )
    if rows:
        print()
        columns = ["Other curves", "Scales", "Counts", "Kept", "Knee"]
        write_table(columns, rows[:_MOST_CURVES], numeric=columns[1:], clip=columns[:1])
        more = f"And {counted(len(rows) - _MOST_CURVES, 'more curve')}. " * bool(
            rows[_MOST_CURVES:]
        )
        tell(f"{more}Choose one with --accelerator, --round or --setup.")
