"""Gathers one GPU's samples: block by block where their order allows, and else all at once."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from trainrank.sources.telemetry.gpu_statistics import GpuStatistics, Samples
from trainrank.sources.telemetry.headings import metric_meaning
from trainrank.sources.telemetry.layout import Layout
from trainrank.sources.telemetry.long_form import Series, concatenate, join_series
from trainrank.sources.telemetry.timeline import Timeline


@dataclass
class Gpu:
    """One GPU of a log. It has one timeline, or in a long log one for each metric."""

    labels: dict[str, str]
    layout: Layout
    statistics: GpuStatistics
    timelines: list[Timeline] = field(default_factory=list)
    # Samples that wait for the end of the log, by their metric if it is long.
    _held: dict[str, list[Samples]] = field(default_factory=lambda: defaultdict(list))

    def add(self, samples: Samples) -> None:
        """Summarises the samples at once. Raises OutOfOrderError if they must be held instead."""
        if "seconds" in samples:
            timeline = self.timelines[0] if self.timelines else self._new_timeline()
            samples = timeline.follow(samples)
        self.statistics.add(samples)

    def hold(self, samples: Samples, metric: str) -> None:
        self._held[metric].append(samples)

    def finish(self) -> None:
        for timeline in self.timelines:
            timeline.check()
        if self.layout.is_long:
            self.statistics.add(self._joined())
        elif self._held:
            self.statistics.add(self._new_timeline().sort(concatenate(self._held.pop(""))))

    def _new_timeline(self) -> Timeline:
        self.timelines.append(Timeline(self.layout.has_fine_times))
        return self.timelines[-1]

    def _joined(self) -> Samples:
        by_field: dict[str, list[Series]] = defaultdict(list)
        known = [(m, found) for m in self._held if (found := metric_meaning(m, self.layout.mapped))]
        for metric, (name, _) in sorted(known, key=lambda pair: pair[::-1]):
            by_field[name].append(self._series(name, concatenate(self._held.pop(metric))))
        samples = join_series(by_field)
        if "timestamp" not in self.layout.places:
            del samples["seconds"]
        return samples

    def _series(self, name: str, samples: Samples) -> Series:
        """A metric's readings by time; in a log without times, by their turn."""
        samples[name] = samples.pop("value")
        if "seconds" not in samples:
            return np.arange(len(samples[name]), dtype=float), samples[name]
        samples = self._new_timeline().sort(samples)
        return samples["seconds"], samples[name]
