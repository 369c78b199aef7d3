"""Finds terms that the data cannot separate, and names a run that would."""

from dataclasses import dataclass
from functools import lru_cache
from math import log

import numpy as np

from trainrank.arrays import Flags, Floats
from trainrank.models.columns import Columns
from trainrank.models.regression.design import (
    ACCELERATOR_TRAITS,
    Design,
    Regressor,
    commonest,
    encode,
)
from trainrank.models.regression.effects import Finding
from trainrank.models.regression.inference import correlations
from trainrank.models.regression.jackknife import absorb
from trainrank.models.regression.terms import COMPUTE, label
from trainrank.rows import Values
from trainrank.schemas.catalog import HOST_LINK
from trainrank.text import as_text, listed

# From here, one partner alone gives a term a VIF above 5.
_INSEPARABLE = 0.9
_EQUAL, _DIFFERENT = log(1.05), log(1.25)
# What else two accelerators should share, for one run on each to speak of a single trait.
_MAIN_TRAITS = (COMPUTE, "memory_gb", "memory_bandwidth_gb_s", "link_gb_s", "tdp_w")
# The gap that is assumed where only one of two accelerators has a trait.
_UNKNOWN_GAP = log(2)
# An accelerator that the data lack may be hard to get, so it counts as this much less alike.
_UNMEASURED = log(2)
# No two accelerators are quite alike in all else.
_UNLISTED = log(1.25)


@dataclass(frozen=True)
class _Trait:
    """A main term, and whether a team varied it on one accelerator."""

    regressor: Regressor
    is_varied: bool

    @property
    def column(self) -> str:
        return self.regressor.columns[0]

    @property
    def is_setting(self) -> bool:
        """Whether it can be changed on one accelerator."""
        return self.is_varied or self.column not in {*ACCELERATOR_TRAITS, "years"}


def inseparable_terms(
    design: Design, findings: list[Finding], supported: set[str], catalog: Columns
) -> dict[str, Values]:
    """By term, the one that it moves with while neither is supported, and a run to part them."""
    by_name = {finding.name: finding for finding in findings}
    traits = _traits(design, by_name)
    found: dict[str, Values] = {}
    for is_varied in (False, True):
        alike = [trait for trait in traits if trait.is_varied == is_varied]
        if len(alike) < 2:
            continue
        for trait, closeness in zip(alike, _closeness(design, alike), strict=True):
            finding, partner = by_name.get(trait.regressor.name), alike[closeness.argmax()]
            if not finding or {trait.regressor.name, partner.regressor.name} & supported:
                continue
            if closeness.max() >= _INSEPARABLE or (finding.is_collinear and closeness.any()):
                found[finding.name] = {
                    "inseparable_from": partner.regressor.name,
                    "separating_run": _run(trait, partner, design, catalog),
                }
    return found


def _traits(design: Design, findings: dict[str, Finding]) -> list[_Trait]:
    """The main terms, also those refused for too few accelerators."""
    refused = [term[0] for term in design.refused if len(term) == 1]
    regressors = [part for name in refused for part in encode(name, design.rows)]
    mains = {r.name: r for r in [*design.regressors, *regressors] if not r.parts}
    return [
        _Trait(regressor, name in findings and findings[name].is_by_run)
        for name, regressor in mains.items()
        # Two terms that most rows lack would seem to move together by what is missing.
        if design.rows.known(regressor.columns[0]).mean() >= 0.5
    ]


def _closeness(design: Design, traits: list[_Trait]) -> Floats:
    """How closely each two traits correlate among the rows that a fit would compare."""
    strata = (
        design.rows.codes("workload", "chip")
        if traits[0].is_varied
        else design.rows.codes("workload")
    )
    values = np.column_stack([trait.regressor.values for trait in traits])
    closeness = np.abs(correlations(absorb(values, strata, design.scale)))
    is_same_column = np.array([[a.column == b.column for a in traits] for b in traits])
    # Rounded, so that of several perfect partners every machine names the first.
    return np.where(is_same_column, 0, closeness.round(6))


def _run(trait: _Trait, partner: _Trait, design: Design, catalog: Columns) -> str | None:
    """A comparison in which one of the two differs and the other does not, if one can be made."""
    if {trait.column, partner.column} == set(HOST_LINK):
        name = commonest(design.rows.take(design.rows.known("pcie_generation")), "chip")
        return f"the same job on {name} over 8 PCIe lanes and over 16, of the same generation"
    # A setting is changed more easily than an accelerator is found.
    for one, other in (trait, partner), (partner, trait):
        if one.is_setting:
            return _two_settings(one, other, design)
    either_way = (trait.column, partner.column), (partner.column, trait.column)
    runs = [_two_accelerators(*columns, design, catalog) for columns in either_way]
    return max(filter(None, runs), default=(0, None))[1]


def _two_settings(trait: _Trait, partner: _Trait, design: Design) -> str:
    column, values = design.rows[trait.column], trait.regressor.values
    known, accelerators = design.rows.known(trait.column), design.rows["chip"]
    # One that took both values, if any did: another's power cap may be out of its reach.
    spreads = {
        n: np.ptp(values[known & (accelerators == n)]) for n in sorted(set(accelerators[known]))
    }
    name = max(spreads, key=spreads.__getitem__)
    places = np.flatnonzero(known & (accelerators == name) if spreads[name] else known)
    low, high = column[places[[values[places].argmin(), values[places].argmax()]]]
    return (
        f"the same job on {name if spreads[name] else 'one accelerator'} with {label(trait.column)}"
        f" {as_text(low)} and then {as_text(high)}, keeping {label(partner.column)} the same"
    )


def _two_accelerators(
    column: str, partner: str, design: Design, catalog: Columns
) -> tuple[float, str] | None:
    """The catalog's two accelerators that differ most purely in a trait: a score, and the run."""
    if column not in catalog or catalog.is_text(column):
        return None
    known, gaps, wanted = _comparisons(column, partner, catalog)
    if not wanted.any():
        return None
    is_new = ~np.isin(known["accelerator"], [name for name, _ in design.rows.commonest("chip")])
    impurity = (
        sum(gaps.values()) + _UNLISTED + _UNMEASURED * np.add.outer(is_new, is_new, dtype=int)
    )
    purity = wanted / impurity
    low, high = np.unravel_index(purity.argmax(), purity.shape)
    also = [label(name) for name, gap in gaps.items() if gap[low, high] >= _EQUAL]
    names = known["accelerator"]
    run = f"the same job on {names[low]} and on {names[high]}, which differ in {label(column)}"
    run += f" (and in {listed(also)})" if also else ""
    held = label(partner)
    run += f" but not in {held}" if partner in gaps else f", keeping {held} the same"
    return float(purity.max()), run


@lru_cache(maxsize=32)
def _comparisons(
    column: str, partner: str, catalog: Columns
) -> tuple[Columns, dict[str, Floats], Floats]:
    """The accelerators with a trait, their gaps in others, and in it where they can be compared."""
    known = catalog.take(catalog.known(column))
    others = [name for name in dict.fromkeys([partner, *_MAIN_TRAITS]) if name in known]
    gaps = {name: _gaps(known, name) for name in others if name != column}
    wanted, is_rising = _gaps(known, column), known[column][:, None] < known[column]
    is_fit = is_rising & (wanted >= _DIFFERENT) & (_gaps(known, "vendor") == 0)
    if partner in gaps:
        is_fit &= (gaps[partner] < _EQUAL) & known.known(partner)
    return known, gaps, np.where(is_fit & _is_otherwise_alike(gaps), wanted, 0)


def _is_otherwise_alike(gaps: dict[str, Floats]) -> Flags:
    """Whether each two accelerators are alike in compute, and in all other traits but one."""
    differs = {name: gap >= _DIFFERENT for name, gap in gaps.items()}
    is_alike: Flags = (np.sum(list(differs.values()), axis=0) <= 1) & ~differs.get(
        COMPUTE, np.False_
    )
    return is_alike


def _gaps(catalog: Columns, column: str) -> Floats:
    """How far apart each two accelerators are in a trait, in logs."""
    values, known = catalog[column], catalog.known(column)
    if values.dtype == object or column in ("pcie_generation", "link_is_bridge"):
        gaps = log(2) * (values[:, None] != values)
    else:
        logs = np.log(np.where(values > 0, values, 1))
        gaps = np.abs(logs[:, None] - logs)
    unknown = _UNKNOWN_GAP * (known[:, None] != known)
    distances: Floats = np.where(known[:, None] & known, gaps, unknown)
    return distances
