"""The report's section on runs that are slower than they were, or than their forecast."""

from trainrank.answers.report_contents import ReportContents
from trainrank.answers.slowdowns import Nights, Slowdown
from trainrank.report.blocks import Block, Chart, Section, Table
from trainrank.text import change, counted

_MOST_ROWS = 50


def slowdowns_section(report: ReportContents) -> Section:
    current, past = report.overview.slowdowns, report.past_slowdowns
    charted = [row for row in current if row.slowdown_id in report.slowdown_nights]
    views: dict[str, list[Block]] = {
        f"{place}. {row.subject}": [_chart(row, report.slowdown_nights[row.slowdown_id])]
        for place, row in enumerate(charted, start=1)
    }
    always: list[Block] = []
    if current:
        shown = f", of which these are the first {_MOST_ROWS}" * (len(current) > _MOST_ROWS)
        always += [f"{counted(len(current), 'current slowdown')}{shown}:", _table(current)]
    if past:
        always += ["Over, or found more than 30 days before the newest run:", _table(past)]
    return Section("slowdowns", "Slowdowns", views, "Configuration", always)


def _chart(row: Slowdown, nights: Nights) -> Chart:
    points = [
        {
            "day": day,
            "value": speed - 1,
            "level": -row.speed_loss if day >= 0 else 0,
            "kind": "since" if day >= 0 else "before",
            "tip": {"title": f"Day {day:.0f}", "Speed": change(speed - 1)},
        }
        for day, speed in zip(nights.night_days, nights.night_speeds, strict=True)
    ]
    runs = f"Last normal run: {row.last_normal_run_id}. First slow run: {row.first_slow_run_id}."
    return Chart("slowdown", f"{row.summary} {runs}", points)


def _table(rows: list[Slowdown]) -> Table:
    cells = [
        {
            "Configuration": row.subject,
            "Slower than": f"forecast for {row.base_model}" if row.is_below_forecast else "before",
            "By": f"{row.speed_loss:.0%} ({row.loss_range})",
            "Measured": f"{row.speeds}, {counted(row.runs_after, 'run')}",
            "Since": f"{row.first_slow_at:%Y-%m-%d}" if row.first_slow_at else "",
            "Until": f"{row.recovered_at:%Y-%m-%d}" if row.recovered_at else "",
            "Associated with": "; ".join(row.changed_with),
        }
        for row in rows[:_MOST_ROWS]
    ]
    return Table(cells, text=("Configuration", "Slower than", "Measured", "Associated with"))
