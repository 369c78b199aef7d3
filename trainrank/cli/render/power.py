"""Prints power sweeps, and what MLPerf's results say of energy and cooling."""

from trainrank.answers.power import MeasuredEnergy, Power, PowerEffect, Setting, Sweep
from trainrank.cli.render.output import Cells, tell, write_cells, write_notes
from trainrank.rows import grouped
from trainrank.text import change, configuration, figure, if_known, interval
from trainrank.units import KJ_PER_KWH

_MOST_DETAILED, _MOST_LISTED = 2, 20


def draw_power(answer: Power) -> None:
    if len(answer.sweeps) > _MOST_DETAILED:
        _draw_overview(answer)
    else:
        for sweep in answer.sweeps:
            title = f"{sweep.name}, against {sweep.settings[0].name}" * (len(answer.sweeps) > 1)
            write_cells(map(_cells, sweep.settings), text={""}, clip=[""], title=title)
            write_notes(*sweep.findings)
    write_cells(
        map(_measured_cells, answer.measured[: 2 * _MOST_LISTED]),
        text={"Workload", "Hardware", "By"},
        clip=["By", "Hardware"],
        title="MLPerf results with measured energy, for the whole system",
    )
    title = "Time in MLPerf, at equal workload, accelerator, count and round; submitters differ"
    write_cells(map(_effect_cells, answer.effects), text={"With", ""}, clip=["With"], title=title)
    write_notes(*answer.notices)


def _draw_overview(answer: Power) -> None:
    # Each workload gets a line before any gets a second.
    by_workload = grouped(answer.sweeps, lambda sweep: sweep.settings[0].workload).values()
    share = max(_MOST_LISTED // len(by_workload), 1)
    shown = [sweep for own in by_workload for sweep in own[:share]][: 2 * _MOST_LISTED]
    cells = (_overview_cells(sweep, answer, has_name=len(by_workload) > 1) for sweep in shown)
    write_cells(cells, text={"Sweep", "Workload", "On"}, clip=["Workload", "On"])
    more = f"Showing {len(shown)}. " * (len(shown) < len(answer.sweeps))
    tell(f"{more}Choose one with a workload, --accelerator and --batch, or with --sweep.")


def _overview_cells(sweep: Sweep, answer: Power, *, has_name: bool) -> Cells:
    top, least = sweep.settings[0], sweep.least_energy
    last = sweep.best_in_budget if answer.has_budget else sweep.lowest_tolerated
    heading = "In budget" if answer.has_budget else f"Within {100 * answer.tolerated_slowdown:g}%"
    return {
        "Sweep": top.sweep_id,
        "Workload": top.workload * has_name,
        "On": top.accelerator,
        "Batch": str(top.global_batch_size or ""),
        "Least at": least.name if least else "",
        "Energy": change(-(least.energy_saving or 0)) if least else "",
        "Time": change(least.slowdown) if least else "",
        heading: last.name if last else "",
    }


def _cells(row: Setting) -> Cells:
    def with_noise(value: float, end: float | None) -> str:
        return f"{value + 0:+.2%}" + ("" if end is None else f" ±{abs(end - value):.1%}")

    saving, most = row.energy_saving, row.energy_saving_high
    return {
        "Setting": row.name,
        "Drawn W": if_known(row.average_power_w, ".0f"),
        "Time": with_noise(row.slowdown, row.slowdown_high),
        "Energy": "" if saving is None else with_noise(0 - saving, most and -most),
        "Runs": str(row.run_count),
        "In budget": if_known(row.accelerators_in_budget or None, ","),
        "Training": change(row.budget_gain),
        "": "Pareto" if row.is_pareto else "",
    }


def _measured_cells(row: MeasuredEnergy) -> Cells:
    return {
        "Workload": row.workload,
        "Hardware": configuration(row.accelerator_count, row.accelerator),
        "Minutes": figure(row.minutes),
        "kWh": figure(row.energy_kj / KJ_PER_KWH),
        "kW": figure(row.mean_power_kw),
        "Round": row.round,
        "By": row.submitter,
    }


def _effect_cells(row: PowerEffect) -> Cells:
    return {
        "With": row.contrast,
        "Time": change(row.effect),
        "95% interval": interval(row.effect_low, row.effect_high),
        "Of": str(row.matches),
        "": row.verdict if row.verdict == "may be none" else "",
    }
