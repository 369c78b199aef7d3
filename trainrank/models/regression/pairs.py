"""Compares similar accelerators directly, as a check on a regression's coefficients."""

from dataclasses import asdict, dataclass
from functools import cache, partial
from itertools import combinations
from math import log, log1p

import numpy as np
import pandas as pd

from trainrank.models.intervals import as_fraction
from trainrank.models.matching import Matched, Stratum, matched_effect
from trainrank.models.regression.design import (
    ACCELERATOR_TRAITS,
    Design,
    Sample,
    varied_host_link,
)
from trainrank.models.regression.inference import Evidence
from trainrank.models.regression.terms import OWN_SETTINGS
from trainrank.rows import Values
from trainrank.schemas.catalog import HOST_LINK
from trainrank.text import change

_TRAITS = ("memory_gb", "memory_bandwidth_gb_s", "peak_tflops", "link_gb_s", "tdp_w")
_MATCHED_ON = ("workload", "accelerator_count", "years", *OWN_SETTINGS)
# A card and its SXM sibling may state one link bandwidth, and differ in these.
_CONNECTIONS = ("link_is_bridge", "pcie_generation")
PAIR_COLUMNS = ("architecture", *_TRAITS, *_MATCHED_ON, "link_is_bridge", *HOST_LINK)
# A PCIe card has up to a quarter less compute than its SXM sibling.
_MAX_COMPUTE = log(1.35)
_LITTLE = log(1.25)
# A model that misses a pair by less is close enough to act on.
_TOLERATED = log(1.1)


@dataclass(frozen=True)
class Pair:
    """Two similar accelerators, and the measured effect of going from `base` to `other`."""

    base: str
    other: str
    differences: str
    matched: Matched
    matched_on: tuple[str, ...]


def find_pairs(sample: Sample, *, is_experiment: bool) -> list[Pair]:
    """Finds accelerators of one architecture and similar peak, and compares matched results."""
    rows = sample.rows
    # Submitters tune the batch size to the hardware, so in public results it is part of the effect.
    keys = (*_MATCHED_ON, *varied_host_link(rows)) if is_experiment else _MATCHED_ON[:3]
    unmatched = [trait for trait in (*_TRAITS, *_CONNECTIONS) if trait not in keys]
    traits, architectures = {}, {}
    for name, own in rows.groups("chip"):
        if own.known("architecture").any():
            first = own.take(np.array([0]))
            traits[name] = {trait: first[trait][0] for trait in unmatched}
            architectures[name] = first["architecture"][0]
    medians = cache(partial(_medians, sample, keys))
    ordered = sorted(traits, key=lambda n: np.nan_to_num([traits[n][t] for t in _TRAITS]).tolist())
    return [
        Pair(base, other, _differences(traits[base], traits[other]), matched, keys)
        for base, other in combinations(ordered, 2)
        if architectures[base] == architectures[other]
        and _is_alike(traits[base], traits[other])
        and (matched := matched_effect(medians(base), medians(other)))
    ]


def _medians(sample: Sample, keys: tuple[str, ...], accelerator: str) -> dict[Stratum, float]:
    """An accelerator's median log outcome in each stratum."""
    places = np.flatnonzero(sample.rows["chip"] == accelerator)
    strata = sample.rows.codes(*keys)[places]
    medians = pd.Series(sample.outcome[places]).groupby(strata).median()
    codes, firsts = np.unique(strata, return_index=True)
    workloads = sample.rows.take(places[firsts])["workload"]
    return dict(zip(zip(workloads, codes, strict=True), medians, strict=True))


def check_pairs(
    pairs: list[Pair], design: Design, across: Evidence, identified: set[str]
) -> tuple[list[Values], dict[str, str]]:
    """Each pair beside what the model implies, and warnings for the terms that make it miss."""
    rows, warnings = [], {}
    for pair in sorted(pairs, key=lambda pair: pair.matched.matches):
        row: Values = {"base_accelerator": pair.base, "accelerator": pair.other}
        row |= {"differences": pair.differences, **asdict(pair.matched)}
        parts = _implied(pair, design, across, identified)
        if parts is None:
            rows.append(row)
            continue
        implied, matched = as_fraction(sum(parts.values())), pair.matched
        miss = log1p(max(implied, -1 + 1e-9)) - log1p(matched.effect)
        disagrees = abs(miss) > _TOLERATED and not matched.covers(implied)
        rows.append(row | {"model_effect": implied, "disagrees": disagrees})
        if disagrees and parts:
            warnings[max(parts, key=lambda name: abs(parts[name]))] = (
                f"From {pair.base} to {pair.other} the model implies {change(implied)},"
                f" but {matched.matches} matched systems show {change(matched.effect)}"
            )
    return rows, warnings


def _is_alike(one: dict[str, float], other: dict[str, float]) -> bool:
    """Whether two accelerators have a similar peak, and do not differ in both memory and power."""
    gaps = {name: abs(np.log(one[name] / other[name])) for name in _TRAITS}
    return bool(
        gaps["peak_tflops"] < _MAX_COMPUTE
        and not (gaps["memory_gb"] > _LITTLE and gaps["tdp_w"] > _LITTLE)
    )


def _differences(base: dict[str, float], other: dict[str, float]) -> str:
    changed = (name for name in base if abs(base[name] - other[name]) > 0)
    return ", ".join(f"{name} {base[name]:g} → {other[name]:g}" for name in changed)


def _implied(
    pair: Pair, design: Design, across: Evidence, identified: set[str]
) -> dict[str, float] | None:
    """Each trait's part in the change of the log outcome; None if one of them is not known."""
    base, other = (design.rows["chip"] == name for name in (pair.base, pair.other))
    if not (base.any() and other.any()):
        return None
    parts, unmatched = {}, ACCELERATOR_TRAITS - set(pair.matched_on)
    for regressor in across.regressors:
        step = regressor.values[other].mean() - regressor.values[base].mean()
        if not set(regressor.columns) <= unmatched or abs(step) < 1e-9:
            continue
        estimate = across.fit.estimate(across.contrast({regressor.name: step}))
        is_stated = all(design.rows.known(n)[base | other].all() for n in regressor.columns)
        if estimate is None or regressor.name not in identified or not is_stated:
            return None
        parts[regressor.name] = estimate.value
    return parts or None
