"""Fits a regression across accelerators or within them, as each term requires.

A trait fixed per accelerator is estimated across accelerators. One that a team varied on an
accelerator is estimated within each, where their quirks cannot reach it and each run is evidence.
Public results are no such experiment: what differs on one accelerator there differs by submitter.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trainrank.arrays import Floats
from trainrank.models.regression.design import Design, Regressor, why_too_few
from trainrank.models.regression.jackknife import Estimate, Jackknife, absorb, run_clusters
from trainrank.text import counted

_SPARE_RUNS = 3
# In standard deviations: 79.6 GB beside 80 GB is a spelling, not an experiment.
_MIN_VARIATION = 0.05


@dataclass(frozen=True)
class Evidence:
    """A fit, and which regressors are `estimated` by it. `shortage` says if units are too few."""

    unit: str
    units: int
    fit: Jackknife
    regressors: list[Regressor]
    estimated: list[int]
    shortage: str

    @cached_property
    def places(self) -> dict[str, int]:
        return {regressor.name: place for place, regressor in enumerate(self.regressors)}

    def contrast(self, weights: Mapping[str, float]) -> Floats:
        contrast = np.zeros(self.fit.design.shape[1])
        contrast[[self.places[name] for name in weights]] = list(weights.values())
        return contrast

    def estimate(self, weights: Mapping[str, float]) -> Estimate | None:
        """Estimates a weighted sum of terms; None if this fit lacks one, or cannot tell."""
        if self.shortage or not weights.keys() <= self.places.keys():
            return None
        return self.fit.estimate(self.contrast(weights))

    @cached_property
    def correlations(self) -> Floats:
        return correlations(self.fit.design)


@dataclass(frozen=True)
class Inference:
    """The fits across and within accelerators, and the interactions `dropped` for too few."""

    across: Evidence
    within: Evidence | None
    dropped: dict[str, str]

    @property
    def evidence(self) -> list[Evidence]:
        return [self.across, *([self.within] if self.within else [])]

    def evidence_for(self, name: str) -> Evidence:
        """The fit that estimates a term."""
        return self.within if self.within and name in self.within.places else self.across


def correlations(centred: Floats) -> Floats:
    lengths = np.linalg.norm(centred, axis=0)
    scaled = centred / np.where(lengths > 0, lengths, 1)
    products: Floats = scaled.T @ scaled
    return products


def infer(design: Design, *, is_experiment: bool) -> Inference:
    """Fits the design across accelerators and, for an experiment, also within them."""
    strata, count = design.rows.codes("workload", "chip"), design.rows.count("chip")
    values = design.matrix(design.regressors)[:, : len(design.regressors)]
    varies = np.abs(absorb(values, strata, design.scale)).max(axis=0, initial=0)
    is_varied = varies > _MIN_VARIATION * values.std(axis=0)
    varied = [r for r, yes in zip(design.regressors, is_varied, strict=True) if yes]
    fixed = [r for r, yes in zip(design.regressors, is_varied, strict=True) if not yes]
    shortage = why_too_few(len(fixed), count)
    dropped = {r.name: shortage for r in fixed if shortage and len(r.columns) > 1}
    fixed = [r for r in fixed if r.name not in dropped]
    regressors = fixed + varied
    fit = fit_across(design, regressors)
    estimated = list(range(len(fixed if is_experiment else regressors)))
    shortage = why_too_few(len(fixed), count)
    across = Evidence("chip", count, fit, regressors, estimated, shortage)
    return Inference(across, _within(design, varied) if is_experiment and varied else None, dropped)


def fit_across(design: Design, regressors: list[Regressor]) -> Jackknife:
    return design.fit(regressors, ("workload",), design.rows.codes("chip"))


def _within(design: Design, varied: list[Regressor]) -> Evidence:
    runs = len(design.outcome)
    fit = design.fit(varied, ("workload", "chip"), run_clusters(runs))
    short = _SPARE_RUNS - fit.residual_df
    shortage = f"needs {counted(short, 'more run')}; has {runs}" if short > 0 else ""
    return Evidence("run", runs, fit, varied, list(range(len(varied))), shortage)
