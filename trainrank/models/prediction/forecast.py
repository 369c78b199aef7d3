"""A workload's forecasts: the process, drawn toward what the nearest chip has measured."""

from dataclasses import dataclass
from functools import cached_property
from math import log

import numpy as np

from trainrank.arrays import Floats
from trainrank.models.prediction.prior import as_points
from trainrank.models.prediction.process import Block, Effects
from trainrank.rows import Row

# The process alone expects too much of each new round and each new chip.
_CAUTION = 0.35


@dataclass(frozen=True)
class Forecaster:
    """`effects` have seen `block`, which is made of `cells`."""

    effects: Effects
    block: Block
    cells: list[Row]

    def forecast(self, queries: list[Row]) -> tuple[Floats, Floats]:
        """The mean and the standard deviation of each log outcome."""
        mean, deviation = self.block.predict(self.effects, as_points(queries))
        twins = [
            self.latest[self.nearest_chip(query)]
            | {name: query.get(name) for name in ("accelerator_count", "local_batch")}
            for query in queries
        ]
        plain = self.block.predict(self.effects, as_points(twins))[0]
        plain += [_compute_gap(twin, query) for twin, query in zip(twins, queries, strict=True)]
        for place, query in enumerate(queries):
            measured = self._measured.get((query["accelerator"], query["accelerator_count"]))
            plain[place] = plain[place] if measured is None else measured
        return (1 - _CAUTION) * mean + _CAUTION * plain, deviation

    def lookup(self, query: Row) -> float:
        """The baseline: the nearest chip at the nearest count, scaled by count and peak TFLOPS."""
        chip, count = self.nearest_chip(query), query["accelerator_count"]
        counts = [n for name, n in self._measured if name == chip]
        nearest = min(counts, key=lambda n: (abs(log(n / count)), n))
        gap = _compute_gap(self.latest[chip], query)
        return self._measured[chip, nearest] + log(nearest / count) + gap

    def basis(self, query: Row) -> str:
        chip, count = query["accelerator"], query["accelerator_count"]
        counts = [n for name, n in self._measured if name == chip]
        if not counts:
            return "new_chip"
        if count in counts:
            return "measured"
        return "interpolated" if min(counts) < count < max(counts) else "extrapolated"

    def nearest_chip(self, query: Row) -> str:
        if query["accelerator"] in self.latest:
            return str(query["accelerator"])

        def distance(chip: Row) -> tuple[bool, float, float, str]:
            gap = abs(_compute_gap(chip, query))
            return not chip["peak_tflops"], gap, -chip["years"], chip["accelerator"]

        return str(min(self.latest.values(), key=distance)["accelerator"])

    @cached_property
    def latest(self) -> dict[str, Row]:
        """A cell of each chip's last round."""
        return {cell["accelerator"]: cell for cell in sorted(self.cells, key=lambda c: c["years"])}

    @cached_property
    def _measured(self) -> dict[tuple[str, int], float]:
        by_age = np.argsort([cell["years"] for cell in self.cells], kind="stable")
        keys = [(cell["accelerator"], cell["accelerator_count"]) for cell in self.cells]
        return {keys[place]: float(self.block.outcome[place]) for place in by_age}


def _compute_gap(known: Row, wanted: Row) -> float:
    """The change in log time, if time went by peak TFLOPS alone."""
    peaks = known["peak_tflops"], wanted["peak_tflops"]
    return log(peaks[0] / peaks[1]) if all(peaks) else 0.0
