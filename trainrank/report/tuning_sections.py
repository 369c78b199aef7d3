"""The report's sections on what a team can tune on given hardware: the power cap and the layout."""

from trainrank.answers import layouts_notes, power_notes
from trainrank.answers.layouts import Layout, LayoutGroup
from trainrank.answers.power import PowerEffect, Sweep
from trainrank.answers.report_contents import ReportContents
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
from trainrank.report.sentences import capitalized
from trainrank.text import counted, interval, joined, more_or_less

_MOST_SWEEPS, _MOST_LAYOUTS = 300, 200
_TRADES = ("No setting beats it on both", "Another setting beats it")


def power_section(report: ReportContents) -> Section:
    power, always = report.power, list[Block]()
    if not power.sweeps:
        add = Command("To add them", "trainrank add sweep.csv && trainrank run")
        always += [power_notes.HOW_TO_SWEEP, add]
    if power.effects:
        findings = [*map(_effect, power.effects), power_notes.EFFECTS]
        always += ["MLPerf's results say this of cooling and power:", Notes(findings)]
    shown = power.sweeps[:_MOST_SWEEPS]
    sweeps = {f"{one.settings[0].workload}/{one.settings[0].sweep_id}": one for one in shown}
    return Section(
        "power",
        "Power caps",
        "Does a power cap save energy?",
        [Picker("sweep", "Sweep", {key: one.name for key, one in sweeps.items()})],
        {(key,): _sweep(one, power.tolerated_slowdown) for key, one in sweeps.items()},
        Remainder(len(power.sweeps), "sweeps", "trainrank power WORKLOAD"),
        always,
    )


def _effect(row: PowerEffect) -> str:
    change = f"{row.level} cooling in place of {row.base_level}"
    if row.factor != "cooling":
        change = f"{row.accelerator} at {row.level} W in place of {row.base_level} W"
    unsure = " There may be no effect." * (row.effect_low <= 0 <= row.effect_high)
    ends, evidence = interval(row.effect_low, row.effect_high), counted(row.matches, "comparison")
    return (
        f"{capitalized(change)} is associated with {more_or_less(row.effect, 'time')}"
        f" (95% interval: {ends}; {evidence}).{unsure}"
    )


def _sweep(sweep: Sweep, tolerated: float) -> list[Block]:
    top, least = sweep.settings[0], None if sweep.is_far_below_caps else sweep.least_energy
    setting = "Clock (MHz)" if top.lever == "clock_mhz" else "Power cap (W)"
    time, energy = "Change in time (%)", "Energy saved (%)"
    named = (top, least, sweep.lowest_tolerated)
    ranked = sorted(sweep.settings, key=lambda row: -(row.energy_saving or 0) if least else 0)
    rows = [
        Row(
            {
                setting: cells.amount(row.setting, style="{:g}".format),
                energy: cells.percent(
                    row.energy_saving, row.energy_saving_low, row.energy_saving_high
                ),
                time: cells.percent_change(row.slowdown, row.slowdown_low, row.slowdown_high),
                "Power drawn (W)": cells.amount(row.average_power_w),
                "Runs": cells.whole(row.run_count),
            },
            series=_TRADES[not row.is_pareto] if least else "",
            label=row.name + ": least energy" * (row is least) if row in named else "",
            is_best=row is least,
            is_on_line=bool(row.is_pareto) or not least,
        )
        for row in ranked
    ]
    if least:
        caption = f"Each setting against {top.name}. Upper left is better."
        chart = Chart("points", time, energy, caption, verdicts=_TRADES)
    else:
        chart = Chart("points", setting, time, f"The time at each setting against {top.name}.")
    title = "Settings, the least energy first" if least else "Settings, the highest first"
    lead = Lead(power_notes.of_sweep(sweep, tolerated, None))
    return [lead, Table(title, rows, chart), Notes(sweep.findings)]


def layouts_section(report: ReportContents) -> Section:
    groups = {group.layouts[0].group_id: group for group in report.layout_groups}
    lacking: list[Block] = [
        "This needs runs of one job on the same hardware in several parallel layouts.",
        Command("To add them, failed ones too", "trainrank add layouts.csv && trainrank run"),
    ]
    single = Command("For jobs that ran in only one layout, and MLPerf's", "trainrank layouts")
    return Section(
        "layouts",
        "Layouts",
        "Which parallel layout is fastest?",
        [Picker("job", "Job", {key: group.title for key, group in groups.items()})],
        {(key,): _layouts(group) for key, group in groups.items()},
        Remainder(report.layout_group_count, "jobs", "trainrank layouts WORKLOAD"),
        [single] if groups else lacking,
    )


def _layouts(group: LayoutGroup) -> list[Block]:
    share, varying = "Share of the best speed (%)", group.varying
    unit = layouts_notes.speed_of(group.layouts[0])[0]
    kinds = ("Fastest, or tied with it", "Slower")

    def row_of(row: Layout) -> Row:
        choices = row.choices_in_words
        name = joined(*(f"{choice} {choices[choice]}" for choice in varying if choices[choice]))
        return Row(
            {
                "Rank": cells.whole(row.rank),
                "Layout": capitalized(name) or "Not stated",
                share: cells.percent(row.relative_speed),
                unit.capitalize().replace("/s", " a second"): cells.amount(
                    layouts_notes.speed_of(row)[1]
                ),
                "Runs": cells.whole(row.run_count or row.failed_count),
                "Failure": row.outcome.replace("_", " ") * (row.outcome != "success"),
            },
            series=kinds[not (row.rank == 1 or row.is_tied_with_best)],
            is_best=row.rank == 1,
        )

    notes = list(layouts_notes.findings(group, [], [], []))
    if len(group.layouts) > _MOST_LAYOUTS:
        notes.append(f"These are the first {_MOST_LAYOUTS}; trainrank layouts has all.")
    caption = "Each layout's speed as a share of the fastest. Failed ones are only in the table."
    chart = Chart("ranges", share, "Layout", caption, verdicts=kinds)
    rows = list(map(row_of, group.layouts[:_MOST_LAYOUTS]))
    lead = Lead(layouts_notes.summary(group, [], []))
    return [lead, Table("Layouts, the fastest first", rows, chart), Notes(notes)]
