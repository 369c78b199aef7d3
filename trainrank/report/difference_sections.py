"""The report's sections on why a workload's results differ: what matters, and software."""

from dataclasses import replace

from trainrank.answers.report_contents import ReportContents
from trainrank.answers.report_workloads import NotableGap, WorkloadContents
from trainrank.report import cells
from trainrank.report.blocks import Block, Chart, Command, Lead, Notes, Row, Section, Table
from trainrank.report.sentences import capitalized
from trainrank.report.workload_sections import by_workload, lacking
from trainrank.text import counted, interval, more_or_less

_LEAST_FIT = 0.5
_VERDICTS = ("Faster", "Within noise", "Slower")


def importance_section(report: ReportContents) -> Section:
    section = Section("importance", "What matters", "What matters most for a workload?")
    return by_workload(report, section, "trainrank clusters {workload}", _importance)


def _importance(shown: WorkloadContents) -> list[Block]:
    if not shown.importance:
        return lacking(f"This cannot be told yet: it {shown.obstacle.replace('; ', ', and ')}.")
    first, share = shown.importance[0], "Share of importance (%, 95% range)"
    rows = [
        Row(
            {
                "Rank": cells.whole(rank),
                "Variables": capitalized(row.name),
                share: cells.percent(row.share, row.share_low, row.share_high),
            }
        )
        for rank, row in enumerate(shown.importance, start=1)
    ]
    lead = (
        f"For {first.workload}, differences in GPU-minutes are most associated with {first.name}:"
        f" {first.share:.0%} of what can be explained (95% range: {first.share_low:.0%} to"
        f" {first.share_high:.0%}; {counted(first.configurations, 'configuration')})."
    )
    for second in (row for row in shown.importance[1:2] if row.share >= first.share_low):
        lead += f" The next is within that range: {second.name}, at {second.share:.0%}."
    if first.share <= 0 or (first.held_out_r_squared or _LEAST_FIT) < _LEAST_FIT:
        lead = (
            f"For {first.workload}, what was recorded explains little of the differences in"
            f" GPU-minutes among {counted(first.configurations, 'configuration')}, so these shares"
            " mean little."
        )
    caption = (
        "How much worse a prediction gets without each. Those that change together share a row."
    )
    table = Table(
        "Variables, the most important first", rows, Chart("ranges", share, "Variables", caption)
    )
    return [Lead(lead), table]


def gaps_section(report: ReportContents) -> Section:
    section = Section("software", "Software", "How much do results differ on the same hardware?")
    return by_workload(report, section, 'trainrank query "from stack_gaps"', _gaps)


def _gaps(shown: WorkloadContents) -> list[Block]:
    if not (gaps := shown.gaps):
        return lacking("No result of it trails its peers, and none was measured in two rounds.")
    time = "Change in time (%, 95% range)"
    rows = [
        Row(
            {
                "Result": replace(cells.submitter(row), text=f"{row.owner}, {row.configuration}"),
                time: cells.percent_change(row.gap, row.gap_low, row.gap_high),
                "Against": _reference(row),
            },
            series=capitalized(row.verdict),
        )
        for row in gaps
    ]
    ends = {row.kind: row for row in sorted(gaps, key=lambda row: abs(row.gap))}
    first, *notes = (_gap(ends[kind]) for kind in sorted(ends, reverse=True))
    if gaps[0].total > len(gaps):
        notes.append(
            f"These are the largest {len(gaps)} of {gaps[0].total:,} differences; the table"
            " stack_gaps has all."
        )
    caption = "Each result against others on the same accelerator and count. Left is faster."
    chart = Chart("ranges", time, "Result", caption, 0, _VERDICTS)
    more = Command("To see what differs", f"trainrank compare {gaps[0].result_id}")
    return [Lead(first), Table("The furthest behind first", rows, chart), Notes(notes), more]


def _reference(row: NotableGap) -> str:
    return (
        f"its own round {row.reference_round}" if row.kind == "software_gain" else "its median peer"
    )


def _gap(row: NotableGap) -> str:
    when = f" in round {row.round}" if row.round else ""
    ends = "95% range: " * (row.gap_low is not None) + interval(row.gap_low, row.gap_high)
    noise = "" if row.exceeds_noise else " That may be run-to-run noise."
    differs = (
        f" These differ too, but need not be the cause: {row.differences_in_words}."
        if row.differences
        else ""
    )
    return (
        f"On {row.configuration}{when}, {row.owner} took {more_or_less(row.gap, 'time')} than"
        f" {_reference(row)} ({ends}).{noise}{differs}"
    )
