"""What a power cap or a clock costs in time and saves in energy."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from math import inf

from trainrank.answers import power_notes
from trainrank.answers.answer import TypedAnswer
from trainrank.answers.filters import Filters
from trainrank.answers.options import Amount, Several, share_reading
from trainrank.answers.reader import Reader, question
from trainrank.answers.workloads import find_workload, workload_warnings
from trainrank.errors import UserError
from trainrank.models.power.budget import PowerBudget, budget_gain
from trainrank.parsing import amounts
from trainrank.rows import field_names, grouped
from trainrank.text import configuration, joined

_FAR_BELOW = 0.5


@dataclass(frozen=True)
class Setting:
    """One power cap or clock of a sweep, with its time and energy against the sweep's highest."""

    sweep_id: str
    lever: str
    workload: str
    accelerator: str
    accelerator_count: int
    global_batch_size: int | None
    optimizer: str | None
    power_cap_w: float | None
    clock_mhz: float | None
    result_id: str
    run_count: int
    average_power_w: float | None
    job_minutes: float
    job_energy_kj: float | None
    slowdown: float
    slowdown_low: float | None
    slowdown_high: float | None
    energy_saving: float | None
    energy_saving_low: float | None
    energy_saving_high: float | None
    uncapped_count: int
    is_pareto: bool | None
    is_lowest_energy: bool | None
    is_lowest_energy_time: bool | None
    setting: float
    is_lowest_tolerated: bool = False
    accelerators_in_budget: int | None = None
    budget_gain: float | None = None

    @property
    def name(self) -> str:
        return f"{self.setting:g} {'MHz' if self.lever == 'clock_mhz' else 'W'}"


@dataclass(frozen=True)
class Sweep:
    """Results that are alike but for their cap, or their clock. The highest comes first."""

    settings: list[Setting]
    findings: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return f"{joined(self._subject, self.setup)} (sweep {self.settings[0].sweep_id})"

    @property
    def title(self) -> str:
        """Its name for a sentence, without its id."""
        return f"{self._subject} ({self.setup})" if self.setup else self._subject

    @property
    def _subject(self) -> str:
        top = self.settings[0]
        return f"{top.workload} on {configuration(top.accelerator_count, top.accelerator)}"

    @property
    def setup(self) -> str:
        top = self.settings[0]
        return joined(top.global_batch_size and f"batch {top.global_batch_size}", top.optimizer)

    @property
    def lever(self) -> str:
        return "clock" if self.settings[0].lever == "clock_mhz" else "power cap"

    @property
    def is_far_below_caps(self) -> bool:
        """Whether the job drew so little that no cap can have held it back, even at its peaks."""
        drawn = [row.average_power_w or inf for row in self.settings]
        lowest = min(row.power_cap_w or 0 for row in self.settings)
        return self.lever == "power cap" and max(drawn) < _FAR_BELOW * lowest

    @property
    def least_energy(self) -> Setting | None:
        return next((row for row in self.settings if row.is_lowest_energy), None)

    @property
    def lowest_tolerated(self) -> Setting | None:
        return next((row for row in self.settings if row.is_lowest_tolerated), None)

    @property
    def best_in_budget(self) -> Setting | None:
        trained = {
            row: (row.accelerators_in_budget or 0) / (1 + row.slowdown) for row in self.settings
        }
        return max(filter(trained.get, trained), key=trained.__getitem__, default=None)


@dataclass(frozen=True)
class MeasuredEnergy:
    """An MLPerf result with the measured energy of its whole system."""

    workload: str
    accelerator: str
    accelerator_count: int
    round: str
    submitter: str
    minutes: float
    energy_kj: float
    mean_power_kw: float
    result_id: str


@dataclass(frozen=True)
class PowerEffect:
    """The change in MLPerf's times that goes with a way of cooling, or a stated power."""

    factor: str
    accelerator: str | None
    level: str
    base_level: str
    effect: float
    effect_low: float
    effect_high: float
    matches: int

    @property
    def contrast(self) -> str:
        unit = "cooling" if self.factor == "cooling" else f"W, {self.accelerator}"
        return f"{self.level} vs {self.base_level} {unit}"

    @property
    def verdict(self) -> str:
        return (
            "faster" if self.effect_high < 0 else "slower" if self.effect_low > 0 else "may be none"
        )


@dataclass(frozen=True, kw_only=True, repr=False)
class Power(TypedAnswer[Setting | MeasuredEnergy]):
    """The answer of `power`: the sweeps' settings or, without a sweep, a workload's energy."""

    sweeps: list[Sweep]
    tolerated_slowdown: float
    has_budget: bool
    measured: list[MeasuredEnergy]
    effects: list[PowerEffect]

    def values(self) -> Iterable[Sequence[object]]:
        """Rows of energy also have a sweep's columns, empty, so that programs always find them."""
        return ([getattr(row, name, None) for name in self.columns] for row in self.records)


@question
def power(
    data: Reader,
    workload: str | None = None,
    *,
    accelerator: Several = None,
    batch: int | None = None,
    sweep: str | None = None,
    slowdown: Amount = "5%",
    budget: str | None = None,
    overhead: Amount | None = None,
) -> Power:
    """Shows each sweep's trade of time for energy, and what fits into a facility's `budget`."""
    tolerated = amounts.share("--slowdown", str(slowdown))
    total_w = None if budget is None else 1000 * amounts.kilowatts("--budget", str(budget))
    overhead_w = 0 if overhead in (None, 0, "0") else amounts.watts("--overhead", str(overhead))
    facility = PowerBudget(total_w, overhead_w) if total_w else None
    found = find_workload(data, workload) if workload else None
    name, filters = found.workload if found else None, Filters(accelerator=accelerator)
    every = data.rows(Setting, "sweeps", workload=name)
    rows = filters.apply(every) if every else []
    rows = [r for r in rows if batch in (None, r.global_batch_size) and sweep in (None, r.sweep_id)]
    if every and not rows:
        raise UserError("No sweep fits these options; leave some out to see them all.")
    by_sweep = grouped(rows, lambda row: (row.workload, row.sweep_id)).values()
    sweeps = [_judged(settings, tolerated, facility) for settings in by_sweep]
    is_public = found.is_benchmark if found else batch is None and sweep is None and not filters
    measured = data.rows(MeasuredEnergy, "measured_energy", workload=name) if is_public else []
    effects = data.table(PowerEffect, "power_effects") if is_public else []
    names, is_energy = {row.workload for row in rows}, found and measured and not sweeps
    warnings = share_reading("--slowdown", slowdown, tolerated)
    if measured and not sweeps:
        warnings.append(power_notes.ENERGY_ROWS if is_energy else power_notes.NO_ROWS)
    if len(sweeps) == 1:
        summary, findings = power_notes.of_sweep(sweeps[0], tolerated, facility), sweeps[0].findings
    elif sweeps:
        summary = power_notes.of_sweeps(sweeps, tolerated)
        findings = tuple(power_notes.sweeps_findings(sweeps))
    else:
        summary = power_notes.without_sweep(name, measured)
        findings = (power_notes.HOW_TO_SWEEP,)
    # Some programs read the columns of energy by position.
    first_columns = field_names(MeasuredEnergy) if is_energy else ()
    return Power(
        summary=summary,
        records=measured if is_energy else [row for one in sweeps for row in one.settings],
        columns=list(dict.fromkeys([*first_columns, *field_names(Setting)])),
        findings=findings,
        warnings=[*warnings, *(workload_warnings(data, names.pop()) if len(names) == 1 else ())],
        diagnostics=[power_notes.EFFECTS] * bool(effects),
        notices=data.notices if measured or effects else (),
        next_steps=power_notes.next_steps(sweeps, name, measured),
        sweeps=sweeps,
        tolerated_slowdown=tolerated,
        has_budget=facility is not None,
        measured=measured,
        effects=effects,
    )


def _judged(settings: list[Setting], tolerated: float, facility: PowerBudget | None) -> Sweep:
    def in_budget(row: Setting) -> int | None:
        cap_w = row.power_cap_w if row.lever == "power_cap_w" else None
        return (
            facility.accelerators(cap_w, row.average_power_w, row.accelerator_count)
            if facility
            else None
        )

    lowest = next(row for row in reversed(settings) if row.slowdown <= tolerated)
    judged = [
        replace(
            row,
            is_lowest_tolerated=row is lowest,
            accelerators_in_budget=in_budget(row),
            budget_gain=budget_gain(in_budget(row), in_budget(settings[0]), row.slowdown),
        )
        for row in settings
    ]
    return Sweep(judged, tuple(power_notes.sweep_findings(Sweep(judged), facility)))
