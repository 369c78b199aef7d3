"""Splits the gap between two sets of in-house runs among the settings that differ."""

from collections import Counter
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.sparse.csgraph import connected_components

from trainrank.arrays import Floats
from trainrank.models.diagnosis.gaps import UNRECORDED, Hardware, Share
from trainrank.models.intervals import as_fraction
from trainrank.models.regression.jackknife import Estimate, Jackknife, absorb, run_clusters

_MAX_LEVELS = 8


@dataclass(frozen=True)
class Run:
    """An in-house run. `side` is 1, -1 for the reference, or 0 if it only separates settings."""

    hardware: Hardware
    side: int
    job_minutes: float
    settings: dict[str, str]


def attribute(runs: list[Run]) -> tuple[Estimate | None, list[Share]]:
    """Estimates the whole gap, and the share of each setting or group of confounded settings.

    The error comes from what no setting explains, so a mix of precisions is not taken for noise.
    """
    keys = list(dict.fromkeys(run.hardware for run in runs))
    strata = np.array([keys.index(run.hardware) for run in runs])
    sides, flat = np.array([run.side for run in runs]), np.zeros(len(runs))
    # Weights that give the mean over hardware of one side's mean less the other's.
    sizes = Counter(zip(strata, sides, strict=True))
    weights = sides / np.array([sizes[key] for key in zip(strata, sides, strict=True)]) / len(keys)
    names = dict.fromkeys(name for run in runs for name in run.settings)
    blocks = {name: _dummies([run.settings.get(name, "") for run in runs]) for name in names}
    blocks[UNRECORDED] = np.column_stack([sides == 1, sides == 0]).astype(float)
    blocks = {name: b for name, b in blocks.items() if b.size and absorb(b, strata, flat).any()}
    owners = np.array([name for name, block in blocks.items() for _ in block.T])
    design = np.hstack(list(blocks.values()))
    outcome = np.log([run.job_minutes for run in runs])
    fit = Jackknife(design, outcome, strata, flat, run_clusters(len(runs)))
    shifts = weights @ design
    shifts[np.abs(shifts) < 1e-9] = 0

    def part(bundle: list[str]) -> Estimate | None:
        return fit.estimate(np.where(np.isin(owners, bundle), shifts, 0))

    differing = [name for name in blocks if shifts[owners == name].any()]
    alone = [[name] for name in differing if part([name])]
    confounded = {name: fit.design[:, owners == name] for name in differing if [name] not in alone}
    bundles = _confounded_groups(confounded)
    rest = [name for bundle in bundles if not part(bundle) for name in bundle]
    groups = [*alone, *(bundle for bundle in bundles if part(bundle)), *([rest] if rest else [])]
    rows = [_share(group, part(group), float(weights @ outcome), len(groups)) for group in groups]
    return part(list(blocks)), sorted(rows, key=lambda row: -abs(row.effect or 0))


def _dummies(values: list[str]) -> Floats:
    """Indicator columns; none for a note or an id, which differs in nearly every run."""
    levels = sorted(set(values))
    if len(levels) > _MAX_LEVELS or len(levels) == len(values) > 2:
        return np.zeros((len(values), 0))
    return np.array([[value == level for level in levels[1:]] for value in values], dtype=float)


def _confounded_groups(blocks: dict[str, Floats]) -> list[list[str]]:
    """Groups the settings that are confounded: one's value tells something of another's."""
    names, rank = list(blocks), np.linalg.matrix_rank
    ranks, tied = [rank(blocks[name]) for name in names], np.zeros((len(names), len(names)))
    for a, b in combinations(range(len(names)), 2):
        tied[a, b] = rank(np.hstack([blocks[names[a]], blocks[names[b]]])) < ranks[a] + ranks[b]
    count, labels = connected_components(tied, directed=False)
    return [[n for n, own in zip(names, labels, strict=True) if own == k] for k in range(count)]


def _share(settings: list[str], estimate: Estimate | None, total: float, tests: int) -> Share:
    if estimate is None:
        return Share(settings, None, None, None, None, False)
    effect, low, high = map(as_fraction, (estimate.value, estimate.low, estimate.high))
    share = estimate.value / total if total else None
    return Share(settings, effect, low, high, share, estimate.p_value * tests < 0.05)
