"""The report's sections that follow the choice of a workload: its ranking, and how it scales."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from trainrank.answers.overview import PlacedResult
from trainrank.answers.report_contents import ReportContents
from trainrank.answers.report_workloads import ScalingPoint, WorkloadContents
from trainrank.report import cells, sentences
from trainrank.report.blocks import (
    Block,
    Cards,
    Cell,
    Chart,
    Command,
    Lead,
    Notes,
    Picker,
    Remainder,
    Row,
    Section,
    Table,
)
from trainrank.report.sentences import BEST_BY
from trainrank.text import counted, figure, joined

_MOST_OWN = 5


def by_workload(
    report: ReportContents,
    section: Section,
    command: str,
    view: Callable[[WorkloadContents], list[Block]],
) -> Section:
    """The section with a view of each workload. `command` has those that the page lacks."""
    titles = {
        one.workload.workload: one.workload.workload + " (yours)" * (not one.workload.is_benchmark)
        for one in report.workloads
    }
    return replace(
        section,
        pickers=[Picker("workload", "Workload", titles)],
        views={(one.workload.workload,): view(one) for one in report.workloads},
        remainder=Remainder(len(report.overview.workloads), "workloads", command),
        always=[] if titles else lacking("There is no result of any workload yet."),
    )


def lacking(reason: str) -> list[Block]:
    return [reason, Command("To add runs", "trainrank add runs.csv && trainrank run")]


def ranking_section(report: ReportContents) -> Section:
    section = Section("ranking", "Ranking", "Which measured configuration is best?")
    return by_workload(report, section, "trainrank rank {workload}", partial(_ranking, report))


def _ranking(report: ReportContents, shown: WorkloadContents) -> list[Block]:
    if not (best := shown.leaders.get("balanced")):
        return lacking("This workload has no closed-division result on accelerators to rank.")
    leaders = [shown.leaders[name] for name in BEST_BY if name in shown.leaders]
    winners = {
        BEST_BY[row.objective]: Cell(
            row.configuration,
            joined(
                sentences.price_or_energy(row) or f"{figure(row.job_minutes)} minutes", row.settings
            ),
        )
        for row in leaders
    }
    others = [sentences.winner(row, shown.workload) for row in leaders if row is not best]
    return [
        Lead(sentences.winner(best, shown.workload)),
        *_own_runs(shown),
        *[Cards(winners)] * (best.rivals > 1),
        _results(shown, leaders),
        Notes(_ranking_notes(report, shown, best)),
        Notes(others * (best.rivals > 1), "The other winners, with their ranges"),
    ]


def _own_runs(shown: WorkloadContents) -> list[str]:
    own = [row for row in shown.points if not row.is_public] * shown.workload.is_benchmark
    return [
        f"Your run on {row.configuration} ({row.owner}) took {figure(row.job_minutes)} minutes"
        f"{sentences.time_interval(row)}. Of {counted(row.rivals, 'result')}, it ranks"
        f" {row.rank:,} for balance and {row.time_rank:,} for speed."
        for row in own[:_MOST_OWN]
    ]


def _results(shown: WorkloadContents, leaders: list[PlacedResult]) -> Table:
    workload = shown.workload
    time, effort = f"Minutes {workload.per_job}", "GPU-minutes"
    titles = {row.result_id: BEST_BY[row.objective] for row in reversed(leaders)}

    def row_of(row: PlacedResult) -> Row:
        is_own = workload.is_benchmark and not row.is_public
        title = titles.get(row.result_id) or "Yours" * is_own
        # MLPerf's settings would double the table's size, and the winners' are named above it.
        settings = "" if row.is_public else row.settings
        return Row(
            {
                "Rank": cells.whole(row.rank),
                "Configuration": Cell(row.configuration, settings),
                time: cells.amount(row.job_minutes, *(row.minutes_interval or ())),
                effort: cells.amount(row.job_accelerator_minutes),
                "Runs": cells.whole(row.run_count),
                "By": cells.submitter(row) if workload.is_benchmark else row.provider or "",
            },
            series=row.accelerator or "",
            label=title and f"{title}: {row.configuration}",
            is_best=row.rank == 1,
            is_own=is_own,
            is_on_line=row.is_pareto and not is_own,
        )

    rows = list(map(row_of, shown.points))
    ringed = " Yours are ringed; the line leaves them out." * any(row.is_own for row in rows)
    caption = f"Lower left is better. The line joins the results that none beats on both.{ringed}"
    return Table("Results, the best balance first", rows, Chart("front", time, effort, caption))


def _ranking_notes(
    report: ReportContents, shown: WorkloadContents, best: PlacedResult
) -> list[str]:
    workload, speedup = shown.workload, 2 * report.doubling_efficiency
    notes = [f"{workload.workload} is {workload.title}."] * bool(workload.title)
    notes.append(
        f"For balance, twice the accelerators rank higher only if they are over {speedup:g}× as"
        " fast. The second line of a time is its 95% range."
    )
    if "cost" in shown.leaders:
        notes.append("A cost assumes that the provider's machines are as fast as those measured.")
    elif report.grid.has_prices:
        notes.append("None of your prices is for these configurations, so none is the cheapest.")
    else:
        notes.append("Add your prices to see the cheapest: trainrank add prices.csv")
    if len(shown.points) < best.rivals:
        notes.append(
            f"These are {len(shown.points):,} of {best.rivals:,} ranked results; trainrank rank"
            f" {workload.workload} has the others."
        )
    if (unranked := workload.result_count - best.rivals) > 0:
        notes.append(
            f"The ranking leaves out {counted(unranked, 'result')}, such as those of the open"
            " division or without accelerators. The published table named results has all."
        )
    return notes


def scaling_section(report: ReportContents) -> Section:
    section = Section("scaling", "Scaling", "Where do more accelerators stop paying?")
    return by_workload(
        report, section, "trainrank scaling {workload}", partial(_scaling, report.knee_efficiency)
    )


def _scaling(threshold: float, shown: WorkloadContents) -> list[Block]:
    if not shown.curves:
        return lacking("This workload has not run on two counts of one accelerator, set up alike.")
    count, kept = "Accelerator count", "Speed kept by each (%)"
    rows = [
        Row(
            {
                "Accelerator": Cell(row.accelerator or "", _setting(row)),
                count: cells.whole(row.accelerator_count),
                kept: cells.percent(row.efficiency, row.efficiency_low, row.efficiency_high),
                "Speed-up": cells.multiple(row.speedup),
                "Results": cells.whole(row.result_count),
            },
            series=row.accelerator or "",
            label=(row.accelerator or "") * (row is curve[-1]),
            is_on_line=True,
        )
        for curve in shown.curves
        for row in curve
    ]
    first, *notes = (_curve(curve) for curve in shown.curves)
    notes.append("A point is the fastest result at its count, so a drop may be one slow system.")
    if (total := shown.curves[0][0].total) > len(shown.curves):
        notes.append(
            f"These are {len(shown.curves)} of {total:,} curves: the longest, each of another"
            f" accelerator. trainrank scaling {shown.workload.workload} has the others."
        )
    caption = (
        "The share of its speed that each accelerator keeps, with 95% ranges. Below the dashed"
        f" line at {threshold:.0%}, more of them count as not paying."
    )
    chart = Chart("scaling", count, kept, caption, 100 * threshold)
    return [Lead(first), Table("Measured counts", rows, chart), Notes(notes)]


def _setting(row: ScalingPoint) -> str:
    return f"round {row.round}" if row.round else row.setup or ""


def _curve(curve: list[ScalingPoint]) -> str:
    first, last = curve[0], curve[-1]
    low, high = last.efficiency_low, last.efficiency_high
    ends = "no interval" if low is None or high is None else f"95% range: {low:.0%} to {high:.0%}"
    knee = f"more accelerators kept paying up to the {last.accelerator_count:,} that were measured"
    if first.knee_before:
        knee = (
            f"more accelerators stop paying between {first.knee_after:,} and {first.knee_before:,}"
        )
    setting = f" ({_setting(first)})" * bool(_setting(first))
    return (
        f"For {first.workload} on {first.accelerator}{setting}, {knee}."
        f" From {first.accelerator_count:,} to {last.accelerator_count:,}, training becomes"
        f" {figure(last.speedup)}× as fast, so each keeps {last.efficiency:.0%} of its speed"
        f" ({ends}; {len(curve)} counts)."
    )
