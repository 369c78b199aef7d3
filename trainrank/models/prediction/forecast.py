"""Forecasts times from the Gaussian process, shrunk toward the nearest measured accelerator."""

from dataclasses import dataclass
from functools import cached_property
from math import log

import numpy as np

from trainrank.arrays import Floats
from trainrank.models.prediction.cells import Cell, Configuration, Traits
from trainrank.models.prediction.prior import as_points
from trainrank.models.prediction.process import Block, Effects

# The process alone expects too much of each new round and each new accelerator.
_SHRINKAGE = 0.35


@dataclass(frozen=True)
class Forecaster:
    """Forecasts for one workload. `block` holds its `cells`, and `effects` are fitted on it."""

    effects: Effects
    block: Block
    cells: list[Cell]

    def forecast(self, queries: list[Configuration]) -> tuple[Floats, Floats]:
        """The mean and the standard deviation of each log time."""
        twins = [self._on_nearest(query) for query in queries]
        both = self.block.predict(self.effects, as_points([*queries, *twins]))
        (mean, plain), (deviation, _) = (values.reshape(2, -1) for values in both)
        for place, (twin, query) in enumerate(zip(twins, queries, strict=True)):
            scaled = plain[place] + _compute_gap(twin.traits, query.traits)
            plain[place] = self._measured.get((query.accelerator, query.count), scaled)
        return (1 - _SHRINKAGE) * mean + _SHRINKAGE * plain, deviation

    def lookup(self, query: Configuration) -> float:
        """The baseline log time: the nearest measurement, scaled by count and peak TFLOPS."""
        like = self.nearest_accelerator(query.traits)
        count = min(self._counts(like.accelerator), key=lambda n: (abs(log(n / query.count)), n))
        measured = self._measured[like.accelerator, count]
        return measured + log(count / query.count) + _compute_gap(like, query.traits)

    def basis(self, query: Configuration) -> str:
        """How the configuration relates to those that were measured."""
        counts = self._counts(query.accelerator)
        if not counts:
            return "new_chip"
        if query.count in counts:
            return "measured"
        return "interpolated" if min(counts) < query.count < max(counts) else "extrapolated"

    def nearest_accelerator(self, traits: Traits) -> Cell:
        """A cell of the measured accelerator that is nearest in peak TFLOPS."""

        def distance(cell: Cell) -> tuple[bool, float, float, str]:
            gap = abs(_compute_gap(cell, traits))
            return not cell.peak_tflops, gap, -cell.years, cell.accelerator

        return self.latest.get(traits.accelerator) or min(self.latest.values(), key=distance)

    @cached_property
    def latest(self) -> dict[str, Cell]:
        """A cell of each accelerator's last round."""
        return {cell.accelerator: cell for cell in sorted(self.cells, key=lambda c: c.years)}

    @cached_property
    def _measured(self) -> dict[tuple[str, int], float]:
        by_age = np.argsort([cell.years for cell in self.cells], kind="stable")
        keys = [(cell.accelerator, cell.accelerator_count) for cell in self.cells]
        return {keys[place]: float(self.block.outcome[place]) for place in by_age}

    def _counts(self, accelerator: str) -> list[int]:
        return [count for name, count in self._measured if name == accelerator]

    def _on_nearest(self, query: Configuration) -> Configuration:
        like = self.nearest_accelerator(query.traits)
        return like.on(like, query.count, query.local_batch)


def _compute_gap(known: Traits, wanted: Traits) -> float:
    """The change in log time, if time went by peak TFLOPS alone."""
    if known.peak_tflops and wanted.peak_tflops:
        return log(known.peak_tflops / wanted.peak_tflops)
    return 0.0
