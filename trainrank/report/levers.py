"""The sections on what a team can change on given hardware: power, layout and cooling."""

from trainrank.report.blocks import MOST_VIEWS, Block, Chart, Command, Section
from trainrank.report.phrases import (
    faults,
    gpu_name,
    layout_name,
    power_contrast,
    setting,
    sweep_name,
)
from trainrank.rows import Row, grouped
from trainrank.text import change, configuration, counted, figure, interval
from trainrank.warehouse.publications import Publication

# Each workload gets a sweep before any gets a second.
_SWEEPS = f"""
    with placed as (
        select *, dense_rank() over (
            partition by workload order by accelerator, global_batch_size desc, sweep_id
        ) as turn
        from power_sweeps where energy_saving is not null
    )
    from placed qualify dense_rank() over (order by turn, workload) <= {MOST_VIEWS}
    order by workload, turn, if(lever = 'clock_mhz', clock_mhz, power_cap_w) desc
"""
_LAYOUTS = f"""
    with sized as (
        select *, count(*) over (partition by group_id) as size
        from parallel_layouts where source = 'inhouse'
    )
    from sized where size > 1
    qualify dense_rank() over (order by size desc, group_id) <= {MOST_VIEWS}
    order by size desc, group_id, rank, layout_id
"""
_GPUS = f"""
    with runs as (
        select
            *,
            max(is_hot_spot or is_straggler or is_cooling_worse or is_throttled or is_lost)
                over run as has_fault,
            max(started_at) over run as last_start
        from gpu_health where busy_temp_c is not null and busy_power_w is not null
        window run as (partition by run_id)
    )
    select *, dense_rank() over (order by has_fault desc, last_start desc, run_id) as place
    from runs qualify place <= {MOST_VIEWS} order by place, host, gpu
"""
_MOST_BARS, _MOST_NAMED = 24, 10


def power_section(publication: Publication) -> Section:
    sweeps = grouped(publication.rows(_SWEEPS), "workload", "sweep_id").values()
    always: list[Block] = []
    if not sweeps:
        always += [
            "To find your best power cap, run one job under several, and add the runs with"
            " power_cap_w, a speed, and average_power_w or energy_kj:",
            Command("trainrank add sweep.csv && trainrank run"),
        ]
    if effects := publication.rows("from power_effects"):
        sentence = (
            "MLPerf results that match in workload, chip, count and round, with 95% intervals."
            " Their submitters differ in more than this."
        )
        always.append(Chart("intervals", sentence, list(map(_effect_point, effects))))
    views = {sweep_name(sweep[0]): _sweep(sweep) for sweep in sweeps}
    return Section("power", "Power caps", views, "Sweep", always)


def _effect_point(row: Row) -> Row:
    kind = (
        "faster" if row["effect_high"] < 0 else "slower" if row["effect_low"] > 0 else "may be none"
    )
    return {
        "label": power_contrast(row),
        "kind": kind,
        "value": row["effect"],
        "low": row["effect_low"],
        "high": row["effect_high"],
        "tip": {
            "title": power_contrast(row),
            "Time": f"{change(row['effect'])} ({interval(row, 'effect')})",
            "Comparisons": row["matches"],
        },
    }


def _sweep(rows: list[Row]) -> list[Block]:
    least = min(rows, key=lambda row: -row["energy_saving"])
    points = [
        {
            "place": place,
            "slowdown": row["slowdown"],
            "saving": row["energy_saving"],
            "setting": setting(row),
            "is_named": len(rows) <= _MOST_NAMED or row in (rows[0], least, rows[-1]),
            "kind": "nothing beats it on both" if row["is_pareto"] else "beaten on both",
            "tip": {
                "title": setting(row),
                "Time": f"{change(row['slowdown'])} ({interval(row, 'slowdown')})",
                "Saved": f"{change(row['energy_saving'])} ({interval(row, 'energy_saving')})",
                "Runs": row["run_count"],
            },
        }
        for place, row in enumerate(rows)
    ]
    sentence = (
        f"Energy is least at {setting(least)}: {least['energy_saving']:.1%} below that at"
        f" {setting(rows[0])}, for {change(least['slowdown'])} time. Upper left is better."
    )
    return [Chart("sweep", sentence, points)]


def layouts_section(publication: Publication) -> Section:
    views = {}
    for rows in grouped(publication.rows(_LAYOUTS), "group_id").values():
        name = [f"{rows[0]['workload']} on {configuration(rows[0])}", rows[0]["setup"]]
        views[", ".join(filter(None, name))] = _layouts(rows)
    lacking: list[Block] = [
        "To rank layouts, try several on one model, chip and count, and add the runs with their"
        " degrees, sharding and micro-batch, failed ones too:",
        Command("trainrank add layouts.csv && trainrank run"),
    ]
    return Section("layouts", "Parallel layouts", views, "Group", [] if views else lacking)


def _layouts(rows: list[Row]) -> list[Block]:
    ran, failed = ([r for r in rows if (r["outcome"] == "success") is yes] for yes in (True, False))
    bars = [
        {
            "label": f"{place}. {layout_name(row, rows)}",
            "value": row["relative_speed"],
            "note": row["outcome"].replace("_", " ").replace("success", ""),
            "tip": {
                "title": layout_name(row, rows),
                "Of the best": f"{row['relative_speed']:.0%}" if row["relative_speed"] else "",
                "Runs": row["run_count"] or row["failed_count"],
            },
        }
        for place, row in enumerate(ran[:_MOST_BARS] + failed[:_MOST_BARS], start=1)
    ]
    best = f"The fastest is {layout_name(ran[0], rows)}. " if ran else ""
    return [
        Chart("layouts", f"{best}Of {counted(len(rows), 'layout')}, {len(failed)} failed.", bars)
    ]


def thermals_section(publication: Publication) -> Section:
    views = {run: _run(gpus) for run, gpus in grouped(publication.rows(_GPUS), "run_id").items()}
    lacking: list[Block] = [
        "To find hot spots, log temperature and power with nvidia-smi, and add the log:",
        Command("trainrank add gpus.csv --set run_id=NAME && trainrank run"),
    ]
    return Section("thermals", "Thermals", views, "Run", [] if views else lacking)


def _run(gpus: list[Row]) -> list[Block]:
    points = [
        {
            "watts": gpu["busy_power_w"],
            "celsius": gpu["busy_temp_c"],
            "name": gpu_name(gpu) if faults(gpu) or len(gpus) <= _MOST_NAMED else "",
            "kind": "fault" if faults(gpu) else "no fault",
            "tip": {
                "title": f"GPU {gpu_name(gpu)}",
                "°C": figure(gpu["busy_temp_c"]),
                "W": figure(gpu["busy_power_w"]),
                "Samples": gpu["sample_count"],
                "Faults": faults(gpu) or "none",
            },
        }
        for gpu in sorted(gpus, key=lambda gpu: not faults(gpu))[:512]
    ]
    found = "; ".join([f"GPU {gpu_name(g)}: {faults(g)}" for g in gpus if faults(g)][:_MOST_NAMED])
    sentence = (
        f"Each GPU's temperature against the power that it draws. {found or 'No fault was found'}."
    )
    return [Chart("thermals", sentence, points)]
