"""Draws power sweeps, and what MLPerf's results say of energy and cooling."""

from itertools import zip_longest

from trainrank.answers.power import MeasuredEnergy, Power, PowerEffect, Setting, Sweep
from trainrank.answers.power_notes import percent
from trainrank.cli.render.table import Cells, Part, Table
from trainrank.rows import grouped
from trainrank.submitters import proper_name
from trainrank.text import change, configuration, figure, if_known, interval, joined
from trainrank.units import KJ_PER_KWH

_MOST_DETAILED_SWEEPS, _MOST_SETTINGS = 2, 8


def draw_power(answer: Power) -> list[Part]:
    sweeps = answer.sweeps
    main = [_overview(answer)] if sweeps[1:] else [_settings(one, answer) for one in sweeps]
    return [
        *main,
        *map(_every_setting, sweeps if len(sweeps) <= _MOST_DETAILED_SWEEPS else ()),
        Table(
            list(map(_measured_cells, answer.measured)),
            text={"Workload", "Hardware", "Submitter"},
            title="MLPerf results with measured energy, for the whole system" * bool(sweeps),
        ),
        Table(
            list(map(_effect_cells, answer.effects)),
            text={"Comparison", "Reading"},
            title="How MLPerf's times differ with cooling and with the stated power",
        ),
    ]


def _overview(answer: Power) -> Table:
    by_workload = grouped(answer.sweeps, lambda sweep: sweep.settings[0].workload).values()
    # Each workload gets a line before any gets a second.
    sweeps = [sweep for layer in zip_longest(*by_workload) for sweep in layer if sweep]
    has_names = len(by_workload) > 1
    subject = "Workload" if has_names else "Setup"
    has_ids = not has_names or len({sweep.title for sweep in sweeps}) < len(sweeps)
    rows = [
        {"Sweep": sweep.settings[0].sweep_id * has_ids}
        | {subject: joined(sweep.settings[0].workload * has_names, sweep.setup)}
        | _overview_cells(sweep, answer)
        for sweep in sweeps
    ]
    return Table(rows, text=rows[0].keys())


def _overview_cells(sweep: Sweep, answer: Power) -> Cells:
    top, least = sweep.settings[0], sweep.least_energy
    last = sweep.best_in_budget if answer.has_budget else sweep.lowest_tolerated
    within = f"Lowest within {percent(answer.tolerated_slowdown)}"
    cells = {
        "Best in budget" if answer.has_budget else within: _with_effects(last),
        "Least energy at": _with_effects(least) or "unknown",
    }
    if sweep.is_far_below_caps:
        cells = dict.fromkeys(cells, "no cap was reached")
    return {"Hardware": configuration(top.accelerator_count, top.accelerator)} | cells


def _with_effects(row: Setting | None) -> str:
    if row is None:
        return ""
    energy = row.energy_saving and f"{change(-row.energy_saving)} energy"
    effects = joined(energy, row.slowdown and f"{change(row.slowdown)} time")
    return row.name + f" ({effects})" * bool(effects)


def _settings(sweep: Sweep, answer: Power) -> Table:
    """Of a long sweep, only the settings that have a remark."""
    rows = [
        {sweep.lever.capitalize(): row.name, "Power (W)": if_known(row.average_power_w, ".0f")}
        | {"Time": change(row.slowdown), "Energy": change(_negative(row.energy_saving))}
        | {"Accelerators in budget": if_known(row.accelerators_in_budget, ",")}
        | {"Throughput": change(row.budget_gain), "Remark": _remark(row, sweep, answer)}
        for row in sweep.settings
    ]
    if len(rows) <= _MOST_SETTINGS:
        return Table(rows, text={"Remark"})
    title = f"The settings that stand out, of {len(rows):,}"
    return Table([row for row in rows if row["Remark"]], text={"Remark"}, title=title)


def _remark(row: Setting, sweep: Sweep, answer: Power) -> str:
    if sweep.is_far_below_caps:
        return "not reached"
    remarks = {
        "baseline": row is sweep.settings[0],
        f"lowest within {percent(answer.tolerated_slowdown)}": row.is_lowest_tolerated,
        "least energy": row.is_lowest_energy,
        "least energy × time": row.is_lowest_energy_time and not answer.has_budget,
        "best in budget": row is sweep.best_in_budget,
    }
    return joined(*(remark for remark, holds in remarks.items() if holds))


def _every_setting(sweep: Sweep) -> Table:
    rows = [
        {
            sweep.lever.capitalize(): row.name,
            "Power (W)": if_known(row.average_power_w, ".0f"),
            "Time": _with_margin(row.slowdown, row.slowdown_high),
            "Energy": _with_margin(_negative(row.energy_saving), _negative(row.energy_saving_high)),
            "Runs": str(row.run_count),
            "Accelerators in budget": if_known(row.accelerators_in_budget, ","),
            "Throughput": change(row.budget_gain),
            "Remark": joined(
                "least energy × time" * bool(row.is_lowest_energy_time),
                "another beats it on both" * (row.is_pareto is False),
            ),
        }
        for row in sweep.settings
    ]
    return Table(rows, text={"Remark"}, title=f"Every setting of {sweep.name}")


def _negative(saving: float | None) -> float | None:
    return None if saving is None else 0 - saving


def _with_margin(value: float | None, end: float | None) -> str:
    if value is None:
        return ""
    return f"{value:+.2%}".replace("-", "−") + ("" if end is None else f" ±{abs(end - value):.1%}")


def _measured_cells(row: MeasuredEnergy) -> Cells:
    return {
        "Workload": row.workload,
        "Hardware": configuration(row.accelerator_count, row.accelerator),
        "Minutes": figure(row.minutes),
        "Energy (kWh)": figure(row.energy_kj / KJ_PER_KWH),
        "Power (kW)": figure(row.mean_power_kw),
        "Round": row.round,
        "Submitter": proper_name(row.submitter),
    }


def _effect_cells(row: PowerEffect) -> Cells:
    return {
        "Comparison": row.contrast,
        "Time": change(row.effect),
        "95% interval": interval(row.effect_low, row.effect_high),
        "Matches": str(row.matches),
        "Reading": "no clear difference" if row.verdict == "may be none" else row.verdict,
    }
