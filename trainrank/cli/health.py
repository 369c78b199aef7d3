"""trainrank health."""

from collections.abc import Iterator

from trainrank.cli.output import Format, paragraph, tell, write_filled, write_records
from trainrank.errors import UserError, near_matches
from trainrank.measures import BTU_PER_KWH, KJ_PER_KWH
from trainrank.models.diagnosis.thermal_forecast import outlook
from trainrank.report.phrases import faults, gpu_name
from trainrank.rows import Row, grouped
from trainrank.text import counted, figure, if_known, listed
from trainrank.warehouse.publications import Publication

_GPUS = """
    from gpu_health
    order by min(started_at) over (partition by run_id) desc nulls last, run_id, host, file, gpu
"""
_MOST_RUNS, _MOST_GPUS = 20, 32
_CAUSES = {"Heat": "thermal_throttled_share", "A hardware slowdown": "hardware_slowdown_share"}
_THROTTLED = 0.01
_BEYOND, _ROUGH = 1.1, 1.25


def show_health(
    publication: Publication, run: str | None, power_w: float | None, limit_c: float, output: Format
) -> None:
    judged = (gpu | outlook(gpu, power_w, limit_c) for gpu in publication.rows(_GPUS))
    by_run = grouped(judged, "run_id")
    if not by_run:
        raise UserError(
            "There is no telemetry yet. Log some with nvidia-smi --query-gpu=timestamp,index,"
            "temperature.gpu,power.draw,utilization.gpu,clocks.sm,clocks_event_reasons.active"
            " --format=csv -l 1 > gpus.csv, then: trainrank add gpus.csv --set run_id=NAME"
        )
    if run is not None:
        if run not in by_run:
            raise UserError(f'There is no telemetry of a run "{run}". {near_matches(run, by_run)}')
        by_run = {run: by_run[run]}
    gpus = [gpu for rows in by_run.values() for gpu in rows]
    if output != Format.TABLE:
        write_records(output, list(gpus[0]), gpus)
    elif len(by_run) == 1:
        _write_run(gpus, limit_c)
    else:
        _write_runs(by_run)


def _total(gpus: list[Row], name: str) -> float | None:
    return None if any(gpu[name] is None for gpu in gpus) else sum(gpu[name] for gpu in gpus)


def _write_runs(by_run: dict[str, list[Row]]) -> None:
    # Runs with a fault come first, so that none is cut off.
    ordered = sorted(by_run.items(), key=lambda item: not any(map(faults, item[1])))
    rows = [
        {
            "Run": run,
            "GPUs": str(len(gpus)),
            "Max °C": if_known(
                max(filter(None, (g["max_temp_c"] for g in gpus)), default=None), ".0f"
            ),
            "kJ": if_known(_total(gpus, "energy_kj"), ",.0f"),
            "Faults": "; ".join(f"GPU {gpu_name(g)} {faults(g)}" for g in gpus if faults(g)),
        }
        for run, gpus in ordered[:_MOST_RUNS]
    ]
    write_filled(rows, text={"Run", "Faults"}, clip=["Faults", "Run"])
    print()
    faulty = sum(any(map(faults, gpus)) for gpus in by_run.values())
    paragraph(
        f"{faulty:,} of {counted(len(by_run), 'run')} with a fault. For one: trainrank health RUN"
    )


def _write_run(gpus: list[Row], limit_c: float) -> None:
    shown = (
        gpus if len(gpus) <= _MOST_GPUS else sorted(gpus, key=lambda g: not faults(g))[:_MOST_GPUS]
    )
    samples = counted(sum(gpu["sample_count"] for gpu in gpus), "sample")
    paragraph(f"{gpus[0]['run_id']}: {counted(len(gpus), 'GPU')}, {samples}")
    print()
    write_filled(list(map(gpu_cells, shown)), text={"GPU", ""}, clip=["", "GPU"])
    print()
    for sentence in _findings(gpus, shown):
        paragraph(sentence)
    if modelled := [gpu for gpu in shown if gpu["expected_temp_c"] is not None]:
        print()
        write_filled([_outlook_cells(gpu, limit_c) for gpu in modelled], text={"GPU"}, clip=["GPU"])
    print()
    for sentence in _ahead(gpus, modelled):
        paragraph(sentence)
    if len(shown) < len(gpus):
        tell(f"Showing {len(shown)} of {len(gpus):,} GPUs; --format csv has all.")


def gpu_cells(gpu: Row) -> dict[str, str]:
    return {
        "GPU": gpu_name(gpu),
        "°C": if_known(gpu["mean_temp_c"], ".1f"),
        "Max": if_known(gpu["max_temp_c"], ".0f"),
        "Excess": if_known(gpu["excess_temp_c"], "+.1f"),
        "W": if_known(gpu["mean_power_w"], ".0f"),
        "MHz": if_known(gpu["mean_clock_mhz"], ".0f"),
        "kJ": "" if gpu["energy_kj"] is None else figure(gpu["energy_kj"]),
        "Idle": if_known(gpu["idle_share"], ".0%"),
        "Capped": if_known(gpu["power_capped_share"], ".0%"),
        "Thermal": if_known(gpu["thermal_throttled_share"], ".0%"),
        "": faults(gpu),
    }


def _findings(gpus: list[Row], shown: list[Row]) -> Iterator[str]:
    for gpu in shown:
        name = f"GPU {gpu_name(gpu)}"
        if gpu["is_hot_spot"]:
            yield f"{name} is a hot spot: at equal power, {gpu['excess_temp_c']:.0f} °C over peers."
        if gpu["is_straggler"]:
            lag = gpu["clock_deficit"] and f"its clock is {gpu['clock_deficit']:.0%} below theirs"
            yield f"{name} holds the others back: {lag or 'it alone is throttled'}."
        if gpu["is_lost"]:
            yield f"{name} gave no reading for {figure(gpu['silent_s'])} s, while others did."
        if gpu["is_cooling_worse"]:
            same = "" if gpu["host"] or gpu["device_id"] else ", if they were on this node"
            yield f"{name} is {gpu['warming_c']:.0f} °C hotter than in its first runs{same}."
    for cause, share in _CAUSES.items():
        if slowed := [gpu_name(gpu) for gpu in shown if (gpu[share] or 0) > _THROTTLED]:
            yield f"{cause} throttled GPU {listed(slowed)}."
    if not any(map(faults, gpus)):
        has_peers = any(gpu["peer_count"] for gpu in gpus)
        yield "No hot spot or straggler." if has_peers else "Hot spots need busy GPUs to compare."
    if (energy := _total(gpus, "energy_kj")) is not None:
        assumed = ", if it was sampled every second" * any(g["is_interval_assumed"] for g in gpus)
        gap = max(gpu["gap_s"] for gpu in gpus)
        gaps = f", without {figure(gap)} s of gaps" if gap else ""
        used = f"{figure(energy)} kJ ({figure(energy / KJ_PER_KWH)} kWh)"
        yield f"The GPUs used {used}{gaps}{assumed}."


def _outlook_cells(gpu: Row, limit_c: float) -> dict[str, str]:
    cap, seconds = gpu["highest_cap_w"], gpu["seconds_to_limit"]
    rise, expected = gpu["rise_c_per_w"], gpu["expected_temp_c"]
    is_beyond = cap and cap > _BEYOND * gpu["max_power_w"]
    return {
        "GPU": gpu_name(gpu),
        "°C/100 W": f"{100 * rise:.1f} ±{100 * (gpu['rise_high'] - rise):.1f}",
        "Lag s": figure(gpu["time_constant_s"]),
        "Error °C": f"{gpu['held_out_error_c']:.1f}",
        "At W": f"{gpu['planned_power_w']:.0f}",
        "Expect °C": f"{expected:.0f} ±{gpu['expected_temp_high'] - expected:.0f}",
        f"Cap for {limit_c:g} °C": f"{cap:.0f} W{'?' if is_beyond else ''}" if cap else "none",
        "Reached in": "never" if seconds is None else f"{seconds:.0f} s",
    }


def _ahead(gpus: list[Row], modelled: list[Row]) -> Iterator[str]:
    if modelled:
        yield (
            "Error: on held-out samples. The cap keeps the upper end of the 95% interval under the"
            " limit; ? is beyond the power that was logged. Reached in: from cold. Choose with"
            " --power and --limit."
        )
    if rough := [gpu_name(g) for g in modelled if g["rise_high"] > _ROUGH * g["rise_c_per_w"]]:
        yield (
            f"Do not act on the model of GPU {listed(rough)} yet: its rise is known too roughly."
            " Log a load that lasts until the temperature settles."
        )
    unfitted = (gpu for gpu in gpus if gpu["thermal_reason"])
    for reason, alike in grouped(unfitted, "thermal_reason").items():
        names = list(map(gpu_name, alike))
        which = "" if len(names) == len(gpus) else f" for GPU {listed(names[:_MOST_GPUS])}"
        yield f"A thermal model cannot be fitted{which}: {reason}."
    if watts := _total(gpus, "planned_power_w"):
        heat = f"{figure(watts / 1000)} kW ({figure(watts / 1000 * BTU_PER_KWH)} BTU/h)"
        yield f"At {watts / len(gpus):.0f} W each, cooling must remove {heat} from the GPUs."
