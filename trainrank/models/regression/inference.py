"""Chooses for each regressor what counts as one observation of it, and fits accordingly.

A trait fixed per chip is estimated across chips. One that a team varied on a chip is estimated
within chips, where no chip's quirks can reach it, and each run is evidence.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trainrank.arrays import Floats
from trainrank.models.regression.design import Design, Regressor, lack_of_chips
from trainrank.models.regression.jackknife import Jackknife, absorb, run_clusters
from trainrank.text import counted

_SPARE_RUNS = 3
# In standard deviations: 79.6 GB beside 80 GB is a spelling, not an experiment.
_LEAST_VARIATION = 0.05


@dataclass(frozen=True)
class Evidence:
    """One fit, and which of its regressors it speaks for. `lack` says why it cannot."""

    unit: str
    units: int
    fit: Jackknife
    regressors: list[Regressor]
    own: list[int]
    lack: str

    def contrast(self, weights: dict[int, float]) -> Floats:
        contrast = np.zeros(self.fit.design.shape[1])
        contrast[list(weights)] = list(weights.values())
        return contrast

    @cached_property
    def correlations(self) -> Floats:
        return correlations(self.fit.design)


@dataclass(frozen=True)
class Inference:
    """`dropped` are interactions that there are too few chips for."""

    across: Evidence
    within: Evidence | None
    dropped: dict[str, str]

    @property
    def evidence(self) -> list[Evidence]:
        return [self.across, *([self.within] if self.within else [])]


def correlations(centred: Floats) -> Floats:
    lengths = np.linalg.norm(centred, axis=0)
    scaled = centred / np.where(lengths > 0, lengths, 1)
    products: Floats = scaled.T @ scaled
    return products


def infer(design: Design, *, is_experiment: bool) -> Inference:
    """Public results are no experiment: what differs on a chip there differs by submitter."""
    strata, chips = design.codes("workload", "chip"), design.codes("chip")
    chip_count = int(chips.max()) + 1
    values = design.matrix(design.regressors)[:, : len(design.regressors)]
    varies = np.abs(absorb(values, strata, design.scale)).max(axis=0, initial=0)
    is_varied = varies > _LEAST_VARIATION * values.std(axis=0)
    varied = [r for r, yes in zip(design.regressors, is_varied, strict=True) if yes]
    fixed = [r for r, yes in zip(design.regressors, is_varied, strict=True) if not yes]
    lack = lack_of_chips(len(fixed), chip_count)
    dropped = {r.name: lack for r in fixed if lack and len(r.columns) > 1}
    fixed = [r for r in fixed if r.name not in dropped]
    regressors = fixed + varied
    fit = Jackknife(
        design.matrix(regressors), design.outcome, design.codes("workload"), design.scale, chips
    )
    own = list(range(len(fixed if is_experiment else regressors)))
    lack = lack_of_chips(len(fixed), chip_count)
    across = Evidence("chip", chip_count, fit, regressors, own, lack)
    return Inference(across, _within(design, varied) if is_experiment and varied else None, dropped)


def _within(design: Design, varied: list[Regressor]) -> Evidence:
    runs = len(design.outcome)
    strata, blocks = design.codes("workload", "chip"), run_clusters(runs)
    fit = Jackknife(design.matrix(varied), design.outcome, strata, design.scale, blocks)
    short = _SPARE_RUNS - fit.spare_rows
    lack = f"needs {counted(short, 'more run')}; has {runs}" if short > 0 else ""
    return Evidence("run", runs, fit, varied, list(range(len(varied))), lack)
