"""The report's sections on what a team can tune on given hardware: power, layout and cooling."""

from trainrank.answers.gpus import GpuHealth
from trainrank.answers.layouts import LayoutGroup
from trainrank.answers.power import PowerEffect, Sweep
from trainrank.answers.report_contents import ReportContents
from trainrank.report.blocks import Block, Chart, Command, Section
from trainrank.text import change, counted, figure, if_known, interval

_MOST_BARS, _MOST_NAMED = 24, 10
_MOST_POINTS = 512


def power_section(report: ReportContents) -> Section:
    always: list[Block] = []
    if not report.sweeps:
        always += [
            "To find your best power cap, run one job under several, and add the runs with"
            " power_cap_w, a speed, and average_power_w or energy_kj:",
            Command("trainrank add sweep.csv && trainrank run"),
        ]
    if report.power_effects:
        sentence = (
            "MLPerf results that match in workload, accelerator, count and round, with 95%"
            " intervals. Their submitters differ in more than this."
        )
        always.append(Chart("intervals", sentence, list(map(_effect_point, report.power_effects))))
    views = {sweep.name: _sweep(sweep) for sweep in report.sweeps}
    return Section("power", "Power caps", views, "Sweep", always)


def _effect_point(row: PowerEffect) -> dict[str, object]:
    return {
        "label": row.contrast,
        "kind": row.verdict,
        "value": row.effect,
        "low": row.effect_low,
        "high": row.effect_high,
        "tip": {
            "title": row.contrast,
            "Time": f"{change(row.effect)} ({interval(row.effect_low, row.effect_high)})",
            "Comparisons": row.matches,
        },
    }


def _sweep(sweep: Sweep) -> list[Block]:
    rows, least = sweep.settings, sweep.least_energy or sweep.settings[0]
    points = [
        {
            "place": place,
            "slowdown": row.slowdown,
            "saving": row.energy_saving,
            "setting": row.name,
            "is_named": len(rows) <= _MOST_NAMED or row in (rows[0], least, rows[-1]),
            "kind": "nothing beats it on both" if row.is_pareto else "beaten on both",
            "tip": {
                "title": row.name,
                "Time": f"{change(row.slowdown)} ({interval(row.slowdown_low, row.slowdown_high)})",
                "Saved": f"{change(row.energy_saving)}"
                f" ({interval(row.energy_saving_low, row.energy_saving_high)})",
                "Runs": row.run_count,
            },
        }
        for place, row in enumerate(rows)
    ]
    sentence = (
        f"Energy is least at {least.name}: {least.energy_saving:.1%} below that at"
        f" {rows[0].name}, for {change(least.slowdown)} time. Upper left is better."
    )
    return [Chart("sweep", sentence, points)]


def layouts_section(report: ReportContents) -> Section:
    views = {group.title: _layouts(group) for group in report.layout_groups}
    lacking: list[Block] = [
        "To rank layouts, try several on one model, accelerator and count, and add the runs with"
        " their degrees, sharding and micro-batch, failed ones too:",
        Command("trainrank add layouts.csv && trainrank run"),
    ]
    return Section("layouts", "Parallel layouts", views, "Group", [] if views else lacking)


def _layouts(group: LayoutGroup) -> list[Block]:
    ran, failed = group.ran, group.failed
    bars = [
        {
            "label": f"{place}. {group.name_of(row)}",
            "value": row.relative_speed,
            "note": row.outcome.replace("_", " ").replace("success", ""),
            "tip": {
                "title": group.name_of(row),
                "Of the best": if_known(row.relative_speed, ".0%"),
                "Runs": row.run_count or row.failed_count,
            },
        }
        for place, row in enumerate(ran[:_MOST_BARS] + failed[:_MOST_BARS], start=1)
    ]
    best = f"The fastest is {group.name_of(ran[0])}. " if ran else ""
    sentence = f"{best}Of {counted(len(group.layouts), 'layout')}, {len(failed)} failed."
    return [Chart("layouts", sentence, bars)]


def thermals_section(report: ReportContents) -> Section:
    views = {run: _run(gpus) for run, gpus in report.gpus_by_run.items()}
    lacking: list[Block] = [
        "To find hot spots, log temperature and power with nvidia-smi, and add the log:",
        Command("trainrank add gpus.csv --set run_id=NAME && trainrank run"),
    ]
    return Section("thermals", "Thermals", views, "Run", [] if views else lacking)


def _run(gpus: list[GpuHealth]) -> list[Block]:
    points = [
        {
            "watts": gpu.busy_power_w,
            "celsius": gpu.busy_temp_c,
            "name": gpu.name if gpu.faults or len(gpus) <= _MOST_NAMED else "",
            "kind": "fault" if gpu.faults else "no fault",
            "tip": {
                "title": f"GPU {gpu.name}",
                "°C": figure(gpu.busy_temp_c),
                "W": figure(gpu.busy_power_w),
                "Samples": gpu.sample_count,
                "Faults": gpu.faults or "none",
            },
        }
        for gpu in gpus[:_MOST_POINTS]
    ]
    found = "; ".join([f"GPU {g.name}: {g.faults}" for g in gpus if g.faults][:_MOST_NAMED])
    sentence = (
        f"Each GPU's temperature against the power that it draws. {found or 'No fault was found'}."
    )
    return [Chart("thermals", sentence, points)]
