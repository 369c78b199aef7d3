"""Builds the design of one regression: which rows it uses, and its regressors."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from math import exp, log, prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trainrank.arrays import Codes, Flags, Floats
from trainrank.models.columns import Columns
from trainrank.models.regression.jackknife import Jackknife, absorb
from trainrank.models.regression.terms import COMPUTE, Specification, Term, label
from trainrank.rows import Values
from trainrank.schemas.catalog import HOST_LINK, SPECIFICATIONS
from trainrank.schemas.mlperf import HOST_AND_NETWORK
from trainrank.text import counted

ACCELERATOR_TRAITS = {*SPECIFICATIONS, *HOST_LINK, COMPUTE, "link_is_bridge"}
_PEAKS = {name for name in ACCELERATOR_TRAITS if name.endswith("_tflops")}
_HARDWARE = {*ACCELERATOR_TRAITS, *HOST_AND_NETWORK, "host_maker", "cluster_network_gbit_s"}
# They count from no true zero, so they rise by steps of 1 and never double.
_COUNTED = ("years", "pcie_generation")
# A constant and two more, so that every refit has an accelerator left to show the noise.
_SPARE_ACCELERATORS = 3
_MIN_ACCELERATORS = 5
_MAX_LEVELS = 12
_MIN_ROWS_PER_LEVEL = 3


@dataclass(frozen=True)
class Regressor:
    """A column of the design. `change` says in words what a rise of `values` by `step` means."""

    name: str
    columns: Term
    change: str
    step: float
    values: Floats
    # Whether it rises by whole steps only, as a text, a flag or a generation does.
    is_discrete: bool = False
    # The main terms of an interaction.
    parts: tuple["Regressor", ...] = ()

    @property
    def is_hardware(self) -> bool:
        return any(name in _HARDWARE for name in self.columns)

    @property
    def is_doubling(self) -> bool:
        return len(self.columns) == 1 and self.name.startswith("log(")

    def with_step(self, step: float) -> "Regressor":
        """This main term, for a shorter rise."""
        name = label(self.columns[0])
        if self.is_doubling:
            return replace(self, step=step, change=f"{exp(step):.10g}× {name}")
        change = f"{step:g} years later" if self.name == "years" else f"{name} higher by {step:g}"
        return replace(self, step=step, change=change)


@dataclass(frozen=True)
class Sample:
    """The rows that a regression uses, with their log outcome, and why others were left out."""

    rows: Columns
    outcome: Floats
    left_out: dict[str, int]
    # By strata and columns. Specifications, and the checks of one, often come to the same fit.
    fits: dict[tuple[tuple[str, ...], ...], Jackknife] = field(default_factory=dict)

    @cached_property
    def scale(self) -> Floats:
        scale: Floats = np.log(self.rows["accelerator_count"])
        return scale

    def without(self, faults: dict[str, Flags]) -> "Sample":
        """Drops the faulty rows, and counts each under its first fault."""
        kept, counts = np.ones(len(self.rows), dtype=bool), {}
        for reason, is_faulty in faults.items():
            if count := np.count_nonzero(kept & is_faulty):
                counts[reason] = int(count)
                kept &= ~is_faulty
        if not counts:
            return self
        return Sample(self.rows.take(kept), self.outcome[kept], self.left_out | counts)


@dataclass
class Design:
    """One regression's rows and regressors. `unknowns` flag rows that lack an optional value."""

    sample: Sample
    regressors: list[Regressor] = field(default_factory=list)
    unknowns: dict[str, Flags] = field(default_factory=dict)
    refused: dict[Term, str] = field(default_factory=dict)

    @property
    def rows(self) -> Columns:
        return self.sample.rows

    @property
    def outcome(self) -> Floats:
        return self.sample.outcome

    @property
    def scale(self) -> Floats:
        return self.sample.scale

    def ids(self, place: int) -> Values:
        row = self.rows.take(np.array([place]))
        return {name: row[name][0] for name in ("observation", "result_id")}

    def matrix(self, regressors: list[Regressor]) -> Floats:
        columns = [*(regressor.values for regressor in regressors), *self.unknowns.values()]
        return np.array(columns, dtype=float).reshape(-1, len(self.outcome)).T

    def fit(
        self, regressors: list[Regressor], strata: tuple[str, ...], clusters: Codes
    ) -> Jackknife:
        """The fit with a level and a slope for each stratum. `clusters` follow from `strata`."""
        key = strata, tuple(regressor.name for regressor in regressors), tuple(self.unknowns)
        if key not in self.sample.fits:
            codes, matrix = self.rows.codes(*strata), self.matrix(regressors)
            self.sample.fits[key] = Jackknife(matrix, self.outcome, codes, self.scale, clusters)
        return self.sample.fits[key]

    @property
    def has_compute(self) -> bool:
        return any(name in _PEAKS for r in self.regressors for name in r.columns)


def commonest(rows: Columns, name: str) -> str:
    return next((text for text, _ in rows.commonest(name)), "")


def sample_of(candidates: Columns, outcome: str) -> Sample:
    """The rows that have a usable value of the outcome."""
    values = candidates[outcome]
    logs = np.log(np.where(values > 0, values, np.nan))
    return Sample(candidates, logs, {}).without(_outcome_faults(candidates, outcome))


def build_design(
    usable: Sample, specification: Specification, outliers: Sequence[int] = ()
) -> Design:
    """The design of a specification. `outliers` are places among the rows that it would have."""
    reasons = {name: _why_scarce(name, usable.rows) for name in specification.columns}
    scarce = {name: reason for name, reason in reasons.items() if reason}
    needed = [n for n in specification.columns if n not in {*scarce, *specification.may_lack}]
    sample = usable.without(_term_faults(usable.rows, needed))
    is_outlier = np.zeros(len(sample.rows), bool)
    is_outlier[list(outliers)] = True
    design = Design(sample.without({"too far off the fit": is_outlier}))
    parts = {n: [] if n in scarce else encode(n, design.rows) for n in specification.columns}
    for term in specification.terms:
        faults = [scarce.get(name) or _why_unusable(name, parts[name]) for name in term]
        if any(faults):
            design.refused[term] = next(filter(None, faults))
        else:
            design.regressors += map(interaction, product(*(parts[name] for name in term)))
    return _with_extras(design, (n for n in specification.extras if n not in parts))


def with_compute(design: Design) -> Design | None:
    """The design with peak compute as a further term; None if it has one, or that does not vary."""
    if design.has_compute:
        return None
    wider = _with_extras(design, [COMPUTE])
    return wider if wider.has_compute else None


def varied_host_link(rows: Columns) -> list[str]:
    """The columns of the host link that differ between runs on one accelerator and workload.

    Bandwidth follows from the generation, so it counts only where it differs within one.
    """
    keys, varied = ["workload", "chip"], []
    for name in HOST_LINK:
        known = rows.known(name)
        if rows.count(*keys, name, among=known) > rows.count(*keys, among=known):
            varied.append(name)
        keys.append(name)
    return varied


def _with_extras(design: Design, names: Iterable[str]) -> Design:
    """The design with those of the columns that vary, and with its flags for unknown values."""
    parts = {name: encode(name, design.rows) for name in names}
    regressors = design.regressors + [
        part
        for name in parts
        for part in parts[name]
        if not _why_unusable(name, parts[name])
        and absorb(part.values[:, None], design.rows.codes("workload"), design.scale).any()
    ]
    columns = dict.fromkeys(name for regressor in regressors for name in regressor.columns)
    unknowns = {n: ~known for n in columns if not (known := design.rows.known(n)).all()}
    return replace(design, regressors=regressors, unknowns=unknowns)


def term_name(term: Term, rows: Columns) -> str:
    """The name that a term would have if it could be fitted."""
    return ":".join(f"log({name})" if _takes_log(name, rows[name]) else name for name in term)


def _outcome_faults(rows: Columns, outcome: str) -> dict[str, Flags]:
    return {
        "stopped at a target": (rows["to_target"] == 1) & (outcome == "final_loss"),
        f"without {outcome}": ~rows.known(outcome),
        f"with {outcome} of 0 or less": rows[outcome] <= 0,
        "without an accelerator": rows["accelerator_count"] == 0,
    }


def _why_scarce(name: str, rows: Columns) -> str:
    """Why a column has too few values to be fitted, or "". No row is dropped for lacking it."""
    known = rows.known(name)
    if 2 * known.sum() < max(len(known), 1):
        return f"{name} is known for {known.sum():,} of {counted(len(known), 'row')}"
    count = rows.count("chip", among=known)
    is_fixed = rows.count("chip", name, among=known) == count
    return why_too_few(1, count) if is_fixed else ""


def why_too_few(traits: int, count: int) -> str:
    """Why `count` accelerators are too few to estimate this many traits, or ""."""
    needed = max(traits + _SPARE_ACCELERATORS, _MIN_ACCELERATORS)
    return f"needs {needed} chips; has {count}" if count < needed else ""


def _term_faults(rows: Columns, needed: list[str]) -> dict[str, Flags]:
    faults = {}
    if "tensor_cores" in needed:
        vendor = commonest(rows, "vendor")
        reason = f"not by {vendor} (tensor cores do not compare across vendors)"
        faults[reason] = rows.known("vendor") & (rows["vendor"] != vendor)
        faults["with no tensor cores"] = rows["tensor_cores"] == 0
    return faults | {f"without {name}": ~rows.known(name) for name in needed}


def _takes_log(name: str, values: NDArray[Any]) -> bool:
    return values.dtype != object and name not in _COUNTED and not (values <= 0).any()


def encode(name: str, rows: Columns) -> list[Regressor]:
    """A column's regressors, centred so that a main effect holds at its partners' means."""
    if not (known := rows.known(name)).any():
        return []
    if rows.is_text(name):
        counts = rows.commonest(name)[: _MAX_LEVELS + 1]
        changes = {
            level: f"{label(name)} {level} in place of {counts[0][0]}"
            for level, count in counts[1:]
            if count >= _MIN_ROWS_PER_LEVEL or len(counts) > _MAX_LEVELS
        }
        return [
            _discrete(f"{name}={level}", name, change, _centred(rows[name] == level, known))
            for level, change in changes.items()
        ]
    values = rows[name]
    if np.nanmin(values) == np.nanmax(values):
        return []
    if _takes_log(name, values):
        change = f"doubling {label(name)}"
        return [Regressor(f"log({name})", (name,), change, log(2), _centred(np.log(values), known))]
    centred = _centred(values, known)
    if name == "pcie_generation":
        return [_discrete(name, name, "the next PCIe generation", centred)]
    if np.isin(values[known], (0, 1)).all() and name != "years":
        return [_discrete(name, name, f"with {label(name)}", centred)]
    change = "a year later" if name == "years" else f"{label(name)} higher by 1"
    return [Regressor(name, (name,), change, 1, centred)]


def _discrete(name: str, column: str, change: str, values: Floats) -> Regressor:
    return Regressor(name, (column,), change, 1, values, is_discrete=True)


def _centred(values: NDArray[Any], known: Flags) -> Floats:
    return np.where(known, values - values[known].mean(), 0.0)


def _why_unusable(name: str, parts: list[Regressor]) -> str:
    if len(parts) >= _MAX_LEVELS:
        return f"{name} has more than {_MAX_LEVELS} different texts"
    return "" if parts else f"{name} does not vary in these rows"


def interaction(parts: tuple[Regressor, ...]) -> Regressor:
    if len(parts) == 1:
        return parts[0]
    first, second = parts
    is_doubled = first.change.startswith("doubling ")
    both = second.change.removeprefix("doubling ") if is_doubled else second.change
    return Regressor(
        f"{first.name}:{second.name}",
        first.columns + second.columns,
        f"{first.change} and {both}, beyond each alone",
        prod(part.step for part in parts),
        first.values * second.values,
        parts=parts,
    )
