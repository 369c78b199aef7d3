"""Finds the present machine, and the steps up from it with the best evidence for each."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

from trainrank.answers.accelerator_names import (
    Accelerator,
    AcceleratorNames,
    as_listed,
    load_accelerators,
)
from trainrank.answers.reader import Reader
from trainrank.answers.upgrade_rows import Candidate, Estimate, Upgrade
from trainrank.catalog.spellings import is_same_accelerator
from trainrank.database import rows_of
from trainrank.errors import UserError
from trainrank.models.upgrades.gains import OWN_RUNS, machine_columns
from trainrank.models.upgrades.steps import CHIP, PCIE, Machine, Step
from trainrank.rows import fields_of
from trainrank.sql import read_sql
from trainrank.text import joined, listed

# An accelerator with fewer public results is listed only on request, to keep the answer short.
_COMMON = 10


@dataclass(frozen=True, kw_only=True)
class _Published(Estimate):
    """A row of upgrades."""

    workload: str | None
    from_memory_gb: float | None
    from_link_gb_s: float | None
    from_pcie_generation: int | None
    from_host_link_gb_s: float | None
    from_accelerator: str
    to_accelerator: str
    to_memory_gb: float | None
    to_link_gb_s: float | None
    to_pcie_generation: int | None
    to_host_link_gb_s: float | None

    def has(self, side: str, machine: Machine) -> bool:
        return machine_columns(side, machine).items() <= vars(self).items()

    def applied_to(self, present: Machine) -> Machine:
        """The machine after a step that the team has tried only on another of its machines."""
        traits = (name.removeprefix("to_") for name in machine_columns("to", present))
        return replace(present, **{name: getattr(self, f"to_{name}") for name in traits})

    @property
    def estimate(self) -> Estimate:
        return Estimate(**fields_of(self, Estimate))


@dataclass(frozen=True)
class _Unread:
    file: str
    heading: str
    field: str


@dataclass(frozen=True)
class Machines:
    """The catalog's accelerators, and the machines on which the team has run a workload."""

    data: Reader
    workload: str | None

    @cached_property
    def catalog(self) -> dict[str, Machine]:
        rows = rows_of(self.data.connection, Machine, read_sql("features/catalog_machines"))
        return {machine.accelerator: machine for machine in rows}

    @cached_property
    def own(self) -> list[Machine]:
        """The least equipped come first."""
        query = (
            f"select distinct * exclude (result_id) from ({read_sql('features/result_machines')})"
            " where source = 'inhouse' and workload = $workload"
            " order by memory_gb, pcie_generation, link_gb_s, host_link_gb_s, columns(*)"
        )
        return rows_of(self.data.connection, Machine, query, workload=self.workload)

    @cached_property
    def listed(self) -> dict[str, Accelerator]:
        return load_accelerators(self.data)

    @cached_property
    def names(self) -> AcceleratorNames:
        """A vague name means a variant that the team ran, or else the one with most results."""
        run = {machine.accelerator for machine in self.own}
        return AcceleratorNames(
            as_listed(self.listed),
            lambda name: (name in run, self.listed[name].result_count),
            self.data.warnings,
        )

    def is_common(self, machine: Machine) -> bool:
        entry = self.listed.get(machine.accelerator)
        return entry is not None and entry.result_count >= _COMMON

    @cached_property
    def unread_columns(self) -> list[str]:
        """Warnings of columns that seem to tell the team's machines apart, and were not read."""
        return [
            f'Your runs differ in "{row.heading}", which was not read. If it describes the'
            f' accelerator, add {row.file} again with --map "{row.field}={row.heading}".'
            for row in self.data.rows(_Unread, "upgrade_unread_columns", workload=self.workload)
        ]

    def own_named(self, typed: str) -> list[Machine]:
        """The team's machines that a name covers, or else those whose vaguer name covers it."""
        variants = set(self.names.variants(typed))

        def is_covered(name: str) -> bool:
            return name.lower() == typed.lower() or set() < {*self.names.variants(name)} <= variants

        return [m for m in self.own if is_covered(m.accelerator)] or [
            m for m in self.own if is_same_accelerator(m.accelerator, typed)
        ]

    def name_of(self, typed: str) -> str:
        names = [machine.accelerator for machine in self.own_named(typed)]
        exact = [name for name in names if name.lower() == typed.lower()]
        return (exact or names or [self.names.find(typed)])[0]

    def present(self, typed: str, memory_gb: float | None, generation: int | None) -> Machine:
        """The team's least equipped machine of that name, or else the catalog's accelerator."""
        if not (named := self.own_named(typed)):
            found = self.catalog[
                self.names.find(f"{typed} {memory_gb:g}GB" if memory_gb else typed)
            ]
            return replace(found, pcie_generation=generation) if generation else found
        fitting = [
            machine
            for machine in named
            if memory_gb in (None, machine.memory_gb)
            and generation in (None, machine.pcie_generation)
        ]
        if not fitting:
            known = listed([*dict.fromkeys(map(describe, named))], "or")
            raise UserError(f"Your runs of {self.workload} have no such {typed}, only {known}.")
        if len(fitting) > 1:
            self.data.warnings.append(
                f"{typed} is read as {describe(fitting[0])}, the least of the {len(fitting)} in"
                " your runs. --memory and --pcie-generation choose another."
            )
        return fitting[0]

    def in_catalog(self, machine: Machine) -> Machine | None:
        """The catalog's entry for a machine; for a vague name, its best known variant."""
        is_known = self.names.variants(machine.accelerator)
        return (
            self.catalog[self.names.find(machine.accelerator, quietly=True)] if is_known else None
        )


def describe(machine: Machine) -> str:
    """A machine with its memory and its PCIe generation, by which a team's may differ."""
    memory, generation = machine.memory_gb, machine.pcie_generation
    traits = joined(memory and f"{memory:g} GB", generation and f"PCIe {generation}")
    return machine.accelerator + f" ({traits})" * bool(traits)


def find_steps(machines: Machines, present: Machine) -> list[Candidate]:
    """Every step up: those that the team measured, then the catalog's, then the next PCIe."""
    own = _own_steps(machines, present)
    names = {one.step.other.accelerator for one in own}
    changes = {_change(one.step) for one in own}
    found = own + [
        one
        for one in _catalog_steps(machines, present)
        if one.step.other.accelerator not in names and _change(one.step) not in changes
    ]
    if present.pcie_generation and not any(one.step.kinds == (PCIE,) for one in found):
        found.append(_next_generation(machines, present, present.pcie_generation))
    return found


def worth_listing(
    machines: Machines, found: list[Candidate], named: Collection[str]
) -> list[Candidate]:
    """The steps that are common, priced or named, and one of each kind that the chip offers."""
    own = [one for one in found if one.row.evidence == OWN_RUNS]
    parts = {one.step.kinds[0] for one in own if len(one.step.kinds) == 1}

    def is_wanted(one: Candidate) -> bool:
        kinds, other = one.step.kinds, one.step.other
        if other.accelerator in named:
            return True
        if one.row.evidence == OWN_RUNS:
            # The sum of steps that are listed each by itself would only repeat them.
            return len(kinds) < 2 or not parts.issuperset(kinds)
        is_usual = machines.is_common(other) and other.vendor == one.step.present.vendor
        return is_usual or one.row.step_price is not None

    kept = [one for one in found if is_wanted(one)]
    for one in found:
        is_single = len(one.step.kinds) == 1 and CHIP not in one.step.kinds
        if is_single and all(one.step.kinds != other.step.kinds for other in kept):
            kept.append(one)
    return kept


def _change(step: Step) -> object:
    """The same for steps that add the same to one chip."""
    if CHIP in step.kinds or not step.kinds:
        return step.other.accelerator
    return step.name, step.other.memory_gb


def _own_steps(machines: Machines, present: Machine) -> list[Candidate]:
    if present not in machines.own:
        return []
    rows = machines.data.table(
        _Published, "upgrades", workload=machines.workload, from_source="inhouse"
    )
    found: dict[Machine, Candidate] = {}
    for row in (row for row in rows if row.has("from", present)):
        other = next((m for m in machines.own if row.has("to", m)), None) or row.applied_to(present)
        step = Step(present, other)
        found.setdefault(other, Candidate(step, Upgrade.of(step, row.estimate)))
    return sorted(found.values(), key=_size)


def _catalog_steps(machines: Machines, present: Machine) -> list[Candidate]:
    """With MLPerf's evidence on the workload, or else on any. Small, common steps come first."""
    if not (entry := machines.in_catalog(present)):
        return []
    rows = machines.data.table(
        _Published, "upgrades", from_accelerator=entry.accelerator, from_source="mlperf"
    )
    fitting = [row for name in (None, machines.workload) for row in rows if row.workload == name]
    estimates = {row.to_accelerator: row.estimate for row in fitting}
    found = []
    for step in (Step(entry, other) for other in machines.catalog.values()):
        unknown = Estimate(also_changes=step.also_changes, separating_run=step.separating_run())
        if step.kinds and (step.other.memory_gb or 0) >= 0.9 * (present.memory_gb or 0):
            row = Upgrade.of(step, estimates.get(step.other.accelerator, unknown))
            found.append(Candidate(step, replace(row, from_accelerator=present.accelerator)))
    return sorted(found, key=lambda one: (not machines.is_common(one.step.other), _size(one)))


def _next_generation(machines: Machines, present: Machine, generation: int) -> Candidate:
    """The step that no public result measures, since MLPerf's tables do not have their host's."""
    step = Step(present, replace(present, pcie_generation=generation + 1))
    entry = machines.in_catalog(present)
    if entry and generation >= (entry.pcie_generation or generation + 1) and generation > 1:
        run = (
            f"run the job as it is, and again with the slots set to PCIe {generation - 1} in the"
            " BIOS; the next generation is unlikely to gain more than that loses"
        )
        estimate = Estimate(also_changes=["the chip"], separating_run=run)
    else:
        estimate = Estimate(separating_run=step.separating_run(["the host"]))
    return Candidate(step, Upgrade.of(step, estimate))


def _size(one: Candidate) -> tuple[float, ...]:
    old, new = one.step.present, one.step.other
    traits = (new.memory_gb, new.pcie_generation, abs((new.tdp_w or 0) - (old.tdp_w or 0)))
    return len(one.step.kinds), *(trait or 0 for trait in traits)
