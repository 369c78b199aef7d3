"""Builds the design of one regression: which rows it uses, and its regressors."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import product
from math import log, prod
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trainrank.arrays import Codes, Flags, Floats
from trainrank.models.regression.jackknife import absorb
from trainrank.models.regression.terms import Specification, Term, label
from trainrank.schemas.catalog import SPECIFICATIONS
from trainrank.schemas.mlperf import HOST_AND_NETWORK
from trainrank.text import counted

# Columns by name: floats with NaN for unknown, or texts with "". Hundreds of small models are
# fitted in a run, and indexing a frame would take longer than fitting them.
Columns = dict[str, NDArray[Any]]

ACCELERATOR_TRAITS = {*SPECIFICATIONS, "peak_tflops", "link_is_bridge"}
_HARDWARE = {*ACCELERATOR_TRAITS, *HOST_AND_NETWORK, "host_maker", "cluster_network_gbit_s"}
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

    @property
    def is_hardware(self) -> bool:
        return any(name in _HARDWARE for name in self.columns)

    @property
    def is_doubling(self) -> bool:
        return len(self.columns) == 1 and self.name.startswith("log(")


@dataclass
class Design:
    """One regression's rows and regressors. `unknowns` flag rows that lack an optional value."""

    rows: Columns
    outcome: Floats
    left_out: dict[str, int]
    regressors: list[Regressor] = field(default_factory=list)
    unknowns: list[Floats] = field(default_factory=list)
    refused: dict[Term, str] = field(default_factory=dict)

    def matrix(self, regressors: list[Regressor]) -> Floats:
        columns = [*(regressor.values for regressor in regressors), *self.unknowns]
        return np.array(columns, dtype=float).reshape(-1, len(self.outcome)).T

    def codes(self, *names: str) -> Codes:
        codes = np.zeros(len(self.outcome), dtype=np.intp)
        for name in names:
            more, levels = pd.factorize(self.rows[name])
            codes = pd.factorize(codes * len(levels) + more)[0]
        return codes

    @property
    def scale(self) -> Floats:
        scale: Floats = np.log(self.rows["accelerator_count"])
        return scale


def as_columns(frame: pd.DataFrame) -> Columns:
    return {
        str(name): values.to_numpy(dtype=float, na_value=np.nan)
        if pd.api.types.is_numeric_dtype(values)
        else values.astype("string").to_numpy(dtype=object, na_value="")
        for name, values in frame.items()
    }


def take(rows: Columns, places: NDArray[Any]) -> Columns:
    return {name: values[places] for name, values in rows.items()}


def is_known(values: NDArray[Any]) -> Flags:
    known: Flags = values != "" if values.dtype == object else np.isfinite(values)
    return known


def commonest(texts: NDArray[Any]) -> str:
    return next((str(text) for text, _ in Counter(texts[texts != ""]).most_common(1)), "")


def build_design(candidates: Columns, outcome: str, specification: Specification) -> Design:
    usable, left_out = _drop_faulty(candidates, _outcome_faults(candidates, outcome))
    reasons = {name: _why_scarce(name, usable) for name in specification.columns}
    scarce = {name: reason for name, reason in reasons.items() if reason}
    needed = [n for n in specification.columns if n not in {*scarce, *specification.may_lack}]
    rows, lacking = _drop_faulty(usable, _term_faults(usable, needed))
    design = Design(rows, np.log(rows[outcome]), left_out | lacking)
    extras = [name for name in specification.extras if name not in specification.columns]
    parts = {name: _encode(name, rows[name]) for name in [*specification.columns, *extras]}
    for term in specification.terms:
        faults = [scarce.get(name) or _why_unusable(name, parts[name]) for name in term]
        if any(faults):
            design.refused[term] = next(filter(None, faults))
        else:
            design.regressors += map(_interaction, product(*(parts[name] for name in term)))
    design.regressors += [
        part
        for name in extras
        for part in parts[name]
        if not _why_unusable(name, parts[name])
        and absorb(part.values[:, None], design.codes("workload"), design.scale).any()
    ]
    for name in dict.fromkeys(name for r in design.regressors for name in r.columns):
        if not (known_rows := is_known(rows[name])).all():
            design.unknowns.append((~known_rows).astype(float))
    return design


def term_name(term: Term, rows: Columns) -> str:
    """The name that a term would have if it could be fitted."""
    return ":".join(f"log({name})" if _takes_log(name, rows[name]) else name for name in term)


def _outcome_faults(rows: Columns, outcome: str) -> dict[str, NDArray[Any]]:
    return {
        "stopped at a target": (rows["to_target"] == 1) & (outcome == "final_loss"),
        f"without {outcome}": ~is_known(rows[outcome]),
        f"with {outcome} of 0 or less": rows[outcome] <= 0,
        "without an accelerator": rows["accelerator_count"] == 0,
    }


def _why_scarce(name: str, rows: Columns) -> str:
    """Why a column has too few values to be fitted, or "". No row is dropped for lacking it."""
    known = is_known(rows[name])
    if 2 * known.sum() < max(len(known), 1):
        return f"{name} is known for {known.sum():,} of {counted(len(known), 'row')}"
    count = len(set(rows["chip"][known]))
    is_fixed = len(set(zip(rows["chip"][known], rows[name][known], strict=True))) == count
    return why_too_few(1, count) if is_fixed else ""


def why_too_few(traits: int, count: int) -> str:
    """Why `count` accelerators are too few to estimate this many traits, or ""."""
    needed = max(traits + _SPARE_ACCELERATORS, _MIN_ACCELERATORS)
    return f"needs {needed} chips; has {count}" if count < needed else ""


def _term_faults(rows: Columns, needed: list[str]) -> dict[str, NDArray[Any]]:
    faults = {}
    if "tensor_cores" in needed:
        vendor = commonest(rows["vendor"])
        reason = f"not by {vendor} (tensor cores do not compare across vendors)"
        faults[reason] = is_known(rows["vendor"]) & (rows["vendor"] != vendor)
        faults["with no tensor cores"] = rows["tensor_cores"] == 0
    return faults | {f"without {name}": ~is_known(rows[name]) for name in needed}


def _drop_faulty(rows: Columns, faults: dict[str, NDArray[Any]]) -> tuple[Columns, dict[str, int]]:
    """Drops the faulty rows, and counts each under its first fault."""
    kept, counts = np.ones(len(rows["workload"]), dtype=bool), {}
    for reason, is_faulty in faults.items():
        if count := int((kept & is_faulty).sum()):
            counts[reason] = count
            kept &= ~is_faulty
    return (take(rows, kept) if counts else rows), counts


def _takes_log(name: str, values: NDArray[Any]) -> bool:
    return values.dtype != object and name != "years" and not (values <= 0).any()


def _encode(name: str, values: NDArray[Any]) -> list[Regressor]:
    """A column's regressors, centred so that a main effect holds at its partners' means."""
    known = is_known(values)
    if values.dtype == object:
        counts = Counter(values[known]).most_common(_MAX_LEVELS + 1)
        changes = {
            level: f"{label(name)} {level} in place of {counts[0][0]}"
            for level, count in counts[1:]
            if count >= _MIN_ROWS_PER_LEVEL or len(counts) > _MAX_LEVELS
        }
        return [
            Regressor(f"{name}={level}", (name,), change, 1, _centred(values == level, known))
            for level, change in changes.items()
        ]
    if not known.any() or np.nanmin(values) == np.nanmax(values):
        return []
    if _takes_log(name, values):
        change = f"doubling {label(name)}"
        return [Regressor(f"log({name})", (name,), change, log(2), _centred(np.log(values), known))]
    change = "a year later" if name == "years" else f"{label(name)} higher by 1"
    if np.isin(values[known], (0, 1)).all() and name != "years":
        change = f"with {label(name)}"
    return [Regressor(name, (name,), change, 1, _centred(values, known))]


def _centred(values: NDArray[Any], known: Flags) -> Floats:
    return np.where(known, values - values[known].mean(), 0.0)


def _why_unusable(name: str, parts: list[Regressor]) -> str:
    if len(parts) >= _MAX_LEVELS:
        return f"{name} has more than {_MAX_LEVELS} different texts"
    return "" if parts else f"{name} does not vary in these rows"


def _interaction(parts: tuple[Regressor, ...]) -> Regressor:
    if len(parts) == 1:
        return parts[0]
    first, second = parts
    both = second.change.removeprefix("doubling ") if first.is_doubling else second.change
    return Regressor(
        f"{first.name}:{second.name}",
        first.columns + second.columns,
        f"{first.change} and {both}, beyond each alone",
        prod(part.step for part in parts),
        first.values * second.values,
    )
