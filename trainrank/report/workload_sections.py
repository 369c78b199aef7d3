"""The report's sections that help to choose a configuration for one workload."""

from collections.abc import Callable
from functools import partial

from trainrank.answers.overview import PlacedResult
from trainrank.answers.report_contents import ReportContents, ScalingPoint, WorkloadContents
from trainrank.report.blocks import Block, Chart, Command, Link, Section, Table, source_url
from trainrank.text import change, counted, figure, interval, joined
from trainrank.units import KJ_PER_KWH

BEST_BY = {
    "balanced": "Best balance",
    "time": "Fastest",
    "efficiency": "Least accelerator time",
    "cost": "Cheapest",
    "energy": "Least measured energy",
}


def workload_sections(report: ReportContents) -> list[Section]:
    def section(key: str, title: str, view: Callable[[WorkloadContents], list[Block]]) -> Section:
        return Section(key, title, {one.workload.workload: view(one) for one in report.workloads})

    scaling = partial(_scaling, report.knee_efficiency)
    return [
        section("best", "Best configurations", partial(_best, report.doubling_efficiency)),
        section("front", "Time against accelerator time", _front),
        section("scaling", "Where more accelerators stop paying", scaling),
        section("importance", "What matters", _importance),
        section("gaps", "Software gaps on like hardware", _gaps),
    ]


def _lacking(reason: str) -> list[Block]:
    return [
        f"{reason} Add runs of it, and run again:",
        Command("trainrank add runs.csv && trainrank run"),
    ]


def _job(shown: WorkloadContents) -> str:
    return f"per {shown.workload.job}" if shown.workload.job else "to train"


def _filed(result: PlacedResult) -> str:
    availability = (result.availability or "availability unknown").replace("_", "-")
    return f"{result.round}, {availability}" if result.is_public else "in-house, unverified"


def _best(doubling_efficiency: float, shown: WorkloadContents) -> list[Block]:
    workload, leaders = shown.workload, shown.leaders
    if not (best := leaders.get("balanced")):
        return _lacking("It has no closed-division result on accelerators.")
    scope = "closed division" if workload.is_benchmark else "in-house"
    sentence = (
        f"{best.configuration} is the best balance for {workload.title or workload.workload}:"
        f" {figure(best.job_minutes)} minutes {_job(shown)}, among"
        f" {counted(best.rivals, 'result')} ({scope}). More accelerators count as better"
        f" only if each doubling is {doubling_efficiency:.0%} efficient."
    )
    table = [_leader(title, leaders[name]) for name, title in BEST_BY.items() if name in leaders]
    on_cost = (
        "A cost assumes that the provider's machines are as fast as those that were measured."
        if "cost" in leaders
        else "For the cheapest, add your prices: trainrank add prices.csv"
    )
    return [sentence, Table(table, ("", "Configuration", "Round", "Source")), on_cost]


def _leader(title: str, row: PlacedResult) -> dict[str, str | Link]:
    extra = {
        "cost": f": {figure(row.score)} {row.currency or ''} at {row.priced_by}",
        "energy": f": {figure(row.score / KJ_PER_KWH)} kWh",
    }
    return {
        "": title + extra.get(row.objective, ""),
        "Configuration": row.configuration,
        "Minutes (95%)": figure(row.job_minutes)
        + ("" if row.margin is None else f" ±{row.margin:.1%}"),
        "Accelerator-min": figure(row.job_accelerator_minutes),
        "Tied with": str(row.tied or ""),
        "Round": _filed(row),
        "Source": Link(row.submitter or row.owner, source_url(row)),
    }


def _front(shown: WorkloadContents) -> list[Block]:
    if not shown.points:
        return _lacking("It has no result on accelerators.")
    points = [
        {
            "minutes": row.job_minutes,
            "effort": row.job_accelerator_minutes,
            "cluster": row.cluster,
            "is_pareto": row.is_pareto,
            "is_own": not row.is_public and shown.workload.is_benchmark,
            "url": source_url(row),
            "tip": {
                "title": row.configuration,
                "Minutes": figure(row.job_minutes),
                "Accelerator-minutes": figure(row.job_accelerator_minutes),
                "Runs": row.run_count,
                "Round": _filed(row),
                "By": row.owner,
            },
        }
        for row in shown.points
    ]
    own = " Diamonds ring your own runs." * any(point["is_own"] for point in points)
    links = " A point links to its logs." * any(point["url"] for point in points)
    sentence = (
        f"Lower left is better. The line joins the {sum(row.is_pareto for row in shown.points)} of"
        f" these {len(points):,} results that nothing beats on both; colours are clusters of like"
        f" results.{own}{links}"
    )
    return [Chart("front", sentence, points, _job(shown))]


def _scaling(threshold: float, shown: WorkloadContents) -> list[Block]:
    if not shown.curves:
        return _lacking("No accelerator was measured at two counts with one software.")
    points, table = [], []
    for curve in shown.curves:
        first, last = curve[0], curve[-1]
        name = joined(first.accelerator, first.round or first.setup)
        points += [
            _scaling_point(row, following) | {"curve": name, "threshold": threshold}
            for row, following in zip(curve, [*curve[1:], last], strict=True)
        ]
        knee = first.knee_before and f"between {first.knee_after:,} and {first.knee_before:,}"
        span = f"from {first.accelerator_count:,} to {last.accelerator_count:,}"
        cells = {
            "Curve": name,
            "Measured counts": f"{len(curve)}, {span}",
            "Knee": knee or "none seen",
        }
        table.append(cells | {"Speed-up in all": f"{figure(last.speedup)}×"})
    sentence = (
        "How much of its speed each accelerator keeps as there are more, within one round or setup."
        f" A broad stroke marks the knee, where that falls below {threshold:.0%}; whiskers show 95%"
        " of run-to-run noise. A point is the fastest result at its count, so a sudden drop may be"
        " one slow system."
    )
    return [Chart("scaling", sentence, points), Table(table, ("Curve", "Measured counts", "Knee"))]


def _scaling_point(row: ScalingPoint, following: ScalingPoint) -> dict[str, object]:
    stroke_end = following if row.accelerator_count == row.knee_after else row
    return {
        "count": row.accelerator_count,
        "efficiency": row.efficiency,
        "low": row.efficiency_low or row.efficiency,
        "high": row.efficiency_high or row.efficiency,
        "knee_count": stroke_end.accelerator_count,
        "knee_efficiency": stroke_end.efficiency,
        "url": source_url(row),
        "tip": {
            "title": row.configuration,
            "Efficiency": f"{row.efficiency:.0%}",
            "Speed-up": f"{figure(row.speedup)}×",
            "Fastest of": row.result_count,
            "By": row.owner,
        },
    }


def _importance(shown: WorkloadContents) -> list[Block]:
    if not (rows := shown.importance):
        return _lacking(f"This {shown.obstacle}.")
    bars = [
        {
            "label": row.name,
            "value": row.importance,
            "low": row.importance_low,
            "high": row.importance_high,
            "tip": {"title": row.variables, "Kind": row.family, "Share": f"{row.share:.0%}"},
        }
        for row in rows[:8]
    ]
    sentence = (
        f"Accelerator time goes most with {rows[0].name} ({rows[0].share:.0%} of all"
        f" importance). Bars show how much worse a model predicts {rows[0].configurations:,}"
        " held-out configurations once those variables are shuffled, with 95% intervals."
    )
    return [Chart("importance", sentence, bars)]


def _gaps(shown: WorkloadContents) -> list[Block]:
    if not shown.gaps:
        return _lacking("No result trails its peers, and no system was measured in two rounds.")
    points = []
    for place, row in enumerate(shown.gaps, start=1):
        is_gain, who = row.kind == "software_gain", row.submitter or row.provider or "in-house"
        against = f"its round {row.reference_round}" if is_gain else "its median peer"
        reference = row.reference_round if is_gain else "peers"
        points.append(
            {
                "label": f"{place}. {who[:14]} {row.round or ''} vs {reference}",
                "kind": row.verdict,
                "value": row.gap,
                "low": row.gap_low,
                "high": row.gap_high,
                "url": source_url(row),
                "tip": {
                    "title": f"{row.configuration}, {row.owner}",
                    f"Against {against}": f"{change(row.gap)} time"
                    f" ({interval(row.gap_low, row.gap_high)})",
                    "Differs in": row.differences or "nothing stated",
                    "More": f"trainrank compare {row.result_id}",
                },
            }
        )
    sentence = (
        "On the same accelerator and count: the results furthest behind their peers, and the"
        " largest changes from a submitter's previous round, with 95% intervals."
    )
    return [Chart("intervals", sentence, points)]
