"""The sentences of `power`: what a sweep shows, how sure that is, and what to try next."""

from collections.abc import Iterator, Sequence
from statistics import median
from typing import TYPE_CHECKING

from trainrank.answers.answer import NextStep, next_step
from trainrank.models.power.budget import PowerBudget
from trainrank.text import change, configuration, counted, figure, interval, more_or_less
from trainrank.units import KJ_PER_KWH

if TYPE_CHECKING:
    from trainrank.answers.power import MeasuredEnergy, Setting, Sweep

HOW_TO_SWEEP = (
    "To find your own best power cap, run one job under several (nvidia-smi -pl), and add the runs"
    " with the columns power_cap_w, a time or throughput, and average_power_w or energy_kj."
)
ENERGY_ROWS = "These rows are MLPerf's measured energy, so a sweep's columns in CSV are empty."
NO_ROWS = "CSV and JSON list MLPerf's energy only if you name a workload."
EFFECTS = (
    "The changes in MLPerf's times compare results of equal workload, accelerator, count and round."
    " Their submitters differ, so a change is associated with cooling or power, not caused by it."
)


def percent(share: float) -> str:
    return f"{100 * share:g}%"


def of_sweep(sweep: "Sweep", tolerated: float, facility: PowerBudget | None) -> str:
    """The answer for one sweep: its best setting, and the lowest that is fast enough."""
    if sweep.is_far_below_caps:
        most = max(row.average_power_w or 0 for row in sweep.settings)
        return (
            f"For {sweep.title}, no cap was reached: each accelerator drew at most {most:.0f} W on"
            f" average, and the lowest cap is {sweep.settings[-1].name}. So the differences between"
            " the caps are probably noise."
        )
    best = _in_budget(sweep, facility) if facility else _least_energy(sweep)
    return f"For {sweep.title}, {best}. {_lowest_tolerated(sweep, tolerated)}"


def _least_energy(sweep: "Sweep") -> str:
    least, top = sweep.least_energy, sweep.settings[0]
    if least is None:
        return "the energy is unknown, so only the times can be compared"
    if least is top:
        return f"no lower {sweep.lever} saves energy against {top.name}, the highest that you tried"
    return f"energy is least at a {sweep.lever} of {least.name}: {_trade(least)} than at {top.name}"


def _lowest_tolerated(sweep: "Sweep", tolerated: float) -> str:
    lowest, limit = sweep.lowest_tolerated, _limit(tolerated)
    if lowest is None or lowest is sweep.settings[0]:
        return f"Every lower {sweep.lever} takes over {limit}."
    if lowest is sweep.least_energy:
        return f"{lowest.name} is also the lowest {sweep.lever} within a limit of {limit}."
    return f"The lowest {sweep.lever} within a limit of {limit} is {lowest.name}: {_trade(lowest)}."


def _trade(row: "Setting") -> str:
    time = _more_or_less(row.slowdown, "time")
    if row.energy_saving is None:
        return time
    return f"{_more_or_less(-row.energy_saving, 'energy')}{_saving_interval(row)} and {time}"


def _saving_interval(row: "Setting") -> str:
    low, high = row.energy_saving_low, row.energy_saving_high
    if low is None or high is None:
        return ""
    ends = f"{_size(low)} to {_size(high)}" if low > 0 else interval(-high, -low)
    return f" (95% interval {ends})"


def _size(fraction: float) -> str:
    return change(abs(fraction)).removeprefix("+")


def _more_or_less(fraction: float, noun: str) -> str:
    return f"no more {noun}" if change(fraction) == "0%" else more_or_less(fraction, noun)


def _in_budget(sweep: "Sweep", facility: PowerBudget) -> str:
    best, top = sweep.best_in_budget, sweep.settings[0]
    budget = f"{figure(facility.total_w / 1000)} kW"
    if best is None:
        return f"no setting with a known power fits one job into {budget}"
    many = f"{counted(best.accelerators_in_budget or 0, 'accelerator')} at {best.name}"
    if best is top:
        return f"{budget} trains most with {many}; more of them at a lower setting train no more"
    if best.budget_gain is None:
        return f"{budget} trains most with {many}; at {top.name}, not one job fits"
    return (
        f"{budget} trains most with {many}: {_size(best.budget_gain)} more than"
        f" with {top.accelerators_in_budget:,} at {top.name}"
    )


def sweep_findings(sweep: "Sweep", facility: PowerBudget | None) -> Iterator[str]:
    runs = counted(sum(row.run_count for row in sweep.settings), "run")
    noise = (
        "None was repeated, so there is no interval, and small differences may be noise."
        if all(row.slowdown_high is None for row in sweep.settings)
        else "The 95% intervals come from the spread of repeated runs."
    )
    yield f"Measured in {runs} of yours at {len(sweep.settings):,} settings. {noise}"
    best = sweep.best_in_budget
    if facility and best:
        if best.budget_gain:
            yield (
                "That gain is for separate jobs. One job on all of them must scale at"
                f" {1 / (1 + best.budget_gain):.0%} efficiency to break even."
            )
        if not facility.overhead_w:
            yield "The power of hosts and network is not counted; add it with --overhead."
    if count := sweep.settings[0].uncapped_count:
        yield (
            f"The sweep leaves out {counted(count, 'similar result')} with no stated power cap,"
            " which may be faster."
        )
    if not sweep.least_energy:
        yield "For their energy, add these runs with a column energy_kj or average_power_w."


def of_sweeps(sweeps: Sequence["Sweep"], tolerated: float) -> str:
    count = f"{len(sweeps):,} sweeps (one job, run at several power caps or clocks)"
    least = [row.energy_saving or 0 for sweep in sweeps if (row := sweep.least_energy)]
    if not least:
        return f"You have {count}, and none states its energy. The limit is {_limit(tolerated)}."
    within = (sweep.lowest_tolerated for sweep in sweeps if sweep.least_energy)
    saving = median(row.energy_saving or 0 for row in within if row)
    return (
        f"In your {count}, the best setting saves a median of {median(least):.0%} of the energy"
        f" ({min(least):.0%} to {max(least):.0%}). The lowest setting within a limit of"
        f" {_limit(tolerated)} uses a median of {_more_or_less(-saving, 'energy')}."
    )


def _limit(tolerated: float) -> str:
    return f"{percent(tolerated)} more time"


def sweeps_findings(sweeps: Sequence["Sweep"]) -> Iterator[str]:
    runs = counted(sum(row.run_count for sweep in sweeps for row in sweep.settings), "run")
    single = sum(all(row.slowdown_high is None for row in sweep.settings) for sweep in sweeps)
    noise = f" In {single:,} of them no setting was repeated, so small differences may be noise."
    yield f"Based on {runs}; each sweep is compared with its highest setting.{noise * bool(single)}"
    if unknown := sum(not sweep.least_energy for sweep in sweeps):
        yield f"The energy of {counted(unknown, 'sweep')} is unknown, and is not in the medians."


def without_sweep(workload: str | None, measured: Sequence["MeasuredEnergy"]) -> str:
    missing = f"You have no runs{f' of {workload}' if workload else ''} at several power caps"
    if not measured:
        return f"{missing} or clocks, so trainrank cannot say what a cap would save."
    results = f"{missing}. MLPerf measured the energy of {counted(len(measured), 'result')}"
    if not workload:
        return f"{results}, each for its whole system."
    least = min(measured, key=lambda row: row.energy_kj)
    return (
        f"{results}: {'the least' if measured[1:] else 'it'} took"
        f" {figure(least.energy_kj / KJ_PER_KWH)} kWh, on"
        f" {configuration(least.accelerator_count, least.accelerator)} with its hosts."
    )


def next_steps(
    sweeps: Sequence["Sweep"], workload: str | None, measured: Sequence["MeasuredEnergy"]
) -> list[NextStep]:
    if sweeps[1:]:
        top = sweeps[0].settings[0]
        purpose = "To see every setting of the first"
        return [next_step(purpose, "power", top.workload, "--sweep", top.sweep_id)]
    if workload := sweeps[0].settings[0].workload if sweeps else workload:
        return [next_step("To rank all its results", "rank", workload)]
    if measured:
        return [next_step("To see one workload", "power", measured[0].workload)]
    return [next_step("To see how to add runs", "add", "--help")]
