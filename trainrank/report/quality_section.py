"""The report's section on its data: what changed, where it is from, and what was refused."""

from trainrank.answers.report_contents import ReportContents
from trainrank.report import cells, sentences
from trainrank.report.blocks import Block, Chart, Command, Lead, Notes, Row, Section, Table

_MOST_LEADERS, _MOST_NAMES = 10, 100


def quality_section(report: ReportContents) -> Section:
    brief = report.overview
    notes = [
        f"The check {check.name} failed and was accepted: {check.detail}."
        for check in brief.checks
        if check.outcome == "accepted"
    ]
    leaders = brief.changes.new_leaders
    winners = list(map(sentences.new_leader, leaders[:_MOST_LEADERS]))
    if more := len(leaders[_MOST_LEADERS:]):
        winners.append(f"{more:,} more rankings have a new leader; manifest.json names them.")
    refused = [{"File": row.place, "Reason": row.reason} for row in brief.quarantine]
    unknown = [{"Kind": row.kind, "Name": row.name} for row in brief.unknown_names[:_MOST_NAMES]]
    warnings = [{"Workload": row.workload, "Warning": row.warning} for row in report.warnings]
    blocks: list[Block] = [
        Lead(f"{sentences.checks_passed(brief.checks)} {sentences.changed(brief.changes)}"),
        Notes(notes),
        Table(
            "The evidence",
            [
                Row({"Kind": one.evidence, "Count": cells.whole(one.count)})
                for one in report.holdings
            ],
        ),
        _rounds(report),
        Notes(winners, "Rankings that have a new first place"),
        Notes(
            [f"{check.name}: {check.outcome} ({check.detail})" for check in brief.checks],
            "The checks",
        ),
        *_listing("Input that was refused", "quarantine", refused, brief.quarantine_count),
        *_listing("Names not in the catalog", "unknown_names", unknown, len(brief.unknown_names)),
        *_listing("Warnings", "warnings", warnings, report.warning_count),
    ]
    return Section("data", "Data", "What is this report based on?", always=blocks)


def _rounds(report: ReportContents) -> Table:
    rows = [
        {
            "Round": f"Round {row.round}",
            "Measured": f"{row.measured_at:%Y-%m}" if row.measured_at else "",
            "Results": cells.whole(row.result_count),
            "Files refused": cells.whole(row.quarantine_count),
            "Read from": row.origin,
        }
        for row in reversed(report.rounds)
    ]
    chart = Chart("ranges", "Results", "Round", "The results that each round gave.")
    return Table("Rounds of MLPerf Training, the latest first", list(map(Row, rows)), chart)


def _listing(title: str, table: str, rows: list[dict[str, str]], total: int) -> list[Block]:
    query = f'trainrank query "from {table}"'
    more = [Command(f"These are {len(rows):,} of {total:,}. For all", query)] * (total > len(rows))
    return [Table(title, list(map(Row, rows)), is_folded=True), *more]
