"""The report's sections on what is wrong: slowdowns, hosts and hot GPUs."""

from collections.abc import Sequence

from trainrank.answers.diagnose import Finding
from trainrank.answers.gpus import GpuHealth
from trainrank.answers.report_contents import CheckedHost, ReportContents
from trainrank.answers.slowdowns import Nights, Slowdown
from trainrank.report import cells
from trainrank.report.blocks import (
    Block,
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
from trainrank.rows import grouped
from trainrank.text import configuration, counted, figure, first_few

_MOST_ROWS, _MOST_FAULTS, _MOST_GPUS, _MOST_NAMED = 100, 12, 512, 5
_SHORT_LOG_S = 60
_HOT_SPOT = "A hot spot costs speed only once the GPU throttles. Have its cooling checked before."


def slowdowns_section(report: ReportContents) -> Section:
    current, past = report.overview.slowdowns[:_MOST_ROWS], report.past_slowdowns
    nights = report.slowdown_nights
    views: dict[tuple[str, ...], list[Block]] = {
        (row.slowdown_id,): [Lead(row.summary), *_history(row, nights.get(row.slowdown_id))]
        for row in current
    }
    always: list[Block] = [_slowdowns("All current slowdowns", current)] * (len(current) > 1)
    if not report.freshness.own_count:
        always += [
            "Slowdowns are found among your own runs, and none has been added.",
            Command("To add runs with their dates", "trainrank add runs.csv && trainrank run"),
        ]
    elif not current:
        always.append(Lead(_without_news(past)))
    always.append(_slowdowns("Earlier slowdowns", past))
    command = 'trainrank query "from slowdowns"'
    if older := report.slowdown_count - len(report.overview.slowdowns) - len(past):
        always.append(Command(f"For {counted(older, 'older slowdown')}", command))
    picker = Picker("slowdown", "Slowdown", {row.slowdown_id: row.subject for row in current})
    remainder = Remainder(len(report.overview.slowdowns), "current slowdowns", command)
    title = "Has anything become slower?"
    return Section("slowdowns", "Slowdowns", title, [picker], views, remainder, always)


def _without_news(past: Sequence[Slowdown]) -> str:
    if unended := sum(row.recovered_at is None for row in past):
        return (
            "Nothing has clearly slowed down in the last 30 days. But"
            f" {counted(unended, 'slowdown')} from before, or less certain, may still be going on."
        )
    return "None of your runs is now slower than its history or its forecast."


def _history(row: Slowdown, nights: Nights | None) -> list[Block]:
    if nights is None:
        return []
    day, speed = "Days since the first slow run", "Speed against before (%)"
    periods = ("Before", "", "Since")
    rows = [
        Row(
            {
                day: cells.amount(days, style=lambda n: f"{n:.0f}".replace("-", "−")),
                speed: cells.percent_change(share - 1),
                "Period": periods[2 * (days >= 0)],
            },
            series=periods[2 * (days >= 0)],
        )
        for days, share in zip(nights.night_days, nights.night_speeds, strict=True)
    ]
    caption = "Each point is one day's speed. The dashed line is the speed before."
    return [
        Table(
            "Days, the latest first", rows[::-1], Chart("points", day, speed, caption, 0, periods)
        ),
        f"The last normal run was {row.last_normal_run_id}, and the first slow one"
        f" {row.first_slow_run_id}.",
    ]


def _slowdowns(title: str, slowdowns: Sequence[Slowdown]) -> Table:
    rows = [
        {
            "Configuration": row.subject,
            "Slower by (%, with its range)": cells.percent(
                row.speed_loss, row.speed_loss_low, row.speed_loss_high
            ),
            "Compared with": "its forecast" if row.is_below_forecast else "its history",
            "Measured": row.speeds,
            "Slow runs": cells.whole(row.runs_after),
            "Since": f"{row.first_slow_at:%Y-%m-%d}" if row.first_slow_at else "",
            "Until": f"{row.recovered_at:%Y-%m-%d}" if row.recovered_at else "not seen to end",
            "Associated with": "; ".join(row.changed_with),
        }
        for row in slowdowns
    ]
    return Table(title, list(map(Row, rows)))


def hosts_section(report: ReportContents) -> Section:
    blocks: list[Block] = [
        "No host has been described, so none could be checked.",
        Command("To record a job with its host", "trainrank record -- python train.py"),
    ]
    if report.hosts:
        blocks = _hosts(report.hosts, report.host_faults)
    return Section("hosts", "Hosts", "Is anything wrong with our hosts?", always=blocks)


def _hosts(hosts: list[CheckedHost], faults: list[Finding]) -> list[Block]:
    total, faulty = hosts[0].total, hosts[0].faulty_total
    found = f"No fault was found on {counted(total, 'host')}."
    if faults:
        where = f"{faulty:,} of {counted(total, 'host')}"
        found = f"The checks found {counted(len(faults), 'fault')}, on {where}."
    alike = list(grouped(faults, lambda row: (row.check, row.found)).values())
    rows = [
        {
            "Host": row.host,
            "Accelerators": configuration(row.gpu_count, row.accelerator)
            if row.gpu_count and row.accelerator
            else row.accelerator or "",
            "Driver": row.driver_version or "",
            "Faults": cells.whole(row.fault_count),
            "Checks passed": cells.whole(row.passed_count),
            "Checks without evidence": cells.whole(row.unknown_count),
        }
        for row in hosts
    ]
    blocks: list[Block] = [
        Lead(found),
        *(block for own in alike[:_MOST_FAULTS] for block in _fault(own)),
        Table("Hosts, the most faults first", list(map(Row, rows))),
        Command(
            "A check without evidence is not a pass. To run them all on a host",
            "trainrank diagnose",
        ),
    ]
    if total > len(hosts) or len(alike) > _MOST_FAULTS:
        shown = f"{len(hosts):,} hosts and {min(len(alike), _MOST_FAULTS)} kinds of fault"
        query = 'trainrank query "from host_findings"'
        blocks.append(Command(f"This page has {shown}. For the others", query))
    return blocks


def _fault(alike: list[Finding]) -> list[Block]:
    first, hosts = alike[0], first_few([row.host for row in alike], _MOST_NAMED)
    advice = Notes([text for text in (first.measured_effect, first.advice) if text])
    command = [Command("The command for it", first.command)] if first.command else []
    return [f"On {hosts}: {first.found}", advice, *command]


def thermals_section(report: ReportContents) -> Section:
    runs = report.gpus_by_run
    lacking: list[Block] = [
        "This needs a log of temperature and power from nvidia-smi, and none has been added.",
        Command("To add one", "trainrank add gpus.csv --set run_id=NAME && trainrank run"),
    ]
    return Section(
        "thermals",
        "Heat",
        "Does any GPU run hot?",
        [Picker("run", "Run", {run: run for run in runs})],
        {(run,): _run(gpus) for run, gpus in runs.items()},
        Remainder(report.logged_run_count, "logged runs", "trainrank health"),
        [] if runs else lacking,
    )


def _run(gpus: list[GpuHealth]) -> list[Block]:
    watts, celsius = "Power while busy (W)", "Temperature while busy (°C)"
    states = ("No fault", "", "Fault")
    ranked = sorted(gpus, key=lambda gpu: (not gpu.faults, -(gpu.busy_temp_c or 0)))
    rows = [
        Row(
            {
                "GPU": gpu.name,
                "Faults": gpu.faults or "none",
                celsius: cells.amount(gpu.busy_temp_c),
                "Highest (°C)": cells.amount(gpu.max_temp_c),
                watts: cells.amount(gpu.busy_power_w),
                "Samples": cells.whole(gpu.sample_count),
            },
            series=states[2 * bool(gpu.faults)],
            label=f"GPU {gpu.name}" * bool(gpu.faults or gpu is ranked[0]),
        )
        for gpu in ranked[:_MOST_GPUS]
    ]
    caption = "A GPU that is hotter than others at the same power is cooled worse."
    chart = Chart("points", watts, celsius, caption, verdicts=states)
    table = Table("GPUs, faults and the hottest first", rows, chart)
    return [Lead(_faults(gpus)), table, Notes(_notes_on(gpus))]


def _faults(gpus: list[GpuHealth]) -> str:
    found = [f"GPU {gpu.name} ({gpu.faults}{_excess(gpu)})" for gpu in gpus if gpu.faults]
    among = f"among {counted(len(gpus), 'GPU')}"
    hottest = max((gpu.max_temp_c for gpu in gpus if gpu.max_temp_c), default=None)
    peak = f" The highest temperature was {figure(hottest)} °C." if hottest else ""
    if not found:
        return f"No fault was found {among}.{peak}"
    return f"Faults were found on {first_few(found, _MOST_NAMED)}, {among}.{peak}"


def _excess(gpu: GpuHealth) -> str:
    return f": {gpu.excess_temp_c:.0f} °C over the others at equal power" if gpu.is_hot_spot else ""


def _notes_on(gpus: list[GpuHealth]) -> list[str]:
    notes = [_HOT_SPOT] * any(gpu.is_hot_spot for gpu in gpus)
    if (longest := max(gpu.duration_s or 0 for gpu in gpus)) < _SHORT_LOG_S:
        samples = counted(max(gpu.sample_count for gpu in gpus), "sample")
        notes.append(
            f"This log has only {samples} over {longest:.0f} seconds, so it could miss a fault."
        )
    if unknown := sum(gpu.busy_temp_c is None or gpu.busy_power_w is None for gpu in gpus):
        notes.append(
            f"The chart lacks {counted(unknown, 'GPU')} that logged no temperature and power"
            " while busy."
        )
    if len(gpus) > _MOST_GPUS:
        notes.append(f"These are {_MOST_GPUS} of {len(gpus):,} GPUs; trainrank health has all.")
    return notes
