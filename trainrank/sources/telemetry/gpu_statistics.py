"""Accumulates one GPU's statistics, and keeps one window of samples for its thermal model."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from trainrank.arrays import Floats
from trainrank.sources.telemetry.values import BRAKE, IDLE, POWER_CAP, THERMAL, as_datetime

Samples = dict[str, Floats]

_STATES = {
    "idle_share": (IDLE, ["is_idle"]),
    "power_capped_share": (POWER_CAP, ["is_capped"]),
    "thermal_throttled_share": (THERMAL, ["is_hot", "is_too_hot"]),
    "hardware_slowdown_share": (BRAKE, ["is_slowed", "is_braked"]),
}
_IDLE_BELOW, _BUSY_FROM = 5, 50
# A longer wait than this many intervals, and these seconds, is a gap: nothing is known of it.
_GAP_INTERVALS, _GAP_S = 5, 10
_LEAST_SPARSE = 4
_TRACE_POINTS = 3600
_MOST_PER_POINT = 20


@dataclass
class GpuStatistics:
    """One GPU's running statistics. `interval_s` spaces the samples of a log without times."""

    interval_s: float | None
    sample_count: int = 0
    _sums: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    _weights: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    _extremes: dict[str, tuple[float, float]] = field(default_factory=dict)
    _last_time: float | None = None
    _last_power: Floats = field(default_factory=lambda: np.zeros((2, 0)))
    _pending: Floats = field(default_factory=lambda: np.zeros((3, 0)))
    _trace: Floats = field(default_factory=lambda: np.zeros((3, 0)))
    _trace_spread: float = -1
    _per_point: int = 0

    def add(self, samples: Samples) -> None:
        """Adds the next samples, which are in the order of time, or all newest first."""
        count = len(next(iter(samples.values())))
        if "seconds" not in samples and self.interval_s:
            numbers = self.sample_count + np.arange(count, dtype=float)
            samples["seconds"] = numbers * self.interval_s
        self.sample_count += count
        weights = self._add_times(samples) if "seconds" in samples else np.ones(count)
        for name in ("seconds", "temp_c", "memory_temp_c", "power_w", "power_cap_w"):
            if name in samples:
                low, high = self._extremes.get(name, (np.nan, np.nan))
                low = np.fmin.reduce(samples[name], initial=low)
                self._extremes[name] = low, np.fmax.reduce(samples[name], initial=high)
        states = _states(samples)
        each, is_busy = np.ones(count), _is_busy(samples, states)
        # Power is averaged over time, so that it agrees with the energy.
        for name, counts in (("temp_c", each), ("clock_mhz", each), ("power_w", weights)):
            if name in samples:
                self._average(f"mean_{name}", samples[name], counts)
                self._average(f"busy_{name}", samples[name], counts * is_busy)
        for name, column in states.items():
            self._average(name, column, weights)

    def summary(self) -> dict[str, object]:
        self._keep_if_best(self._pending, is_remainder=True)
        (start, end), (_, max_temp), (_, max_memory), (_, max_power), (_, cap) = (
            self._extremes.get(name, (np.nan, np.nan))
            for name in ("seconds", "temp_c", "memory_temp_c", "power_w", "power_cap_w")
        )
        integrated = self._sums["integrated_s"]
        # A late line at the start of a block covers some time again.
        once = min((end - start) / integrated, 1) if integrated else np.nan
        return {
            **{name: self._sums[name] / total for name, total in self._weights.items() if total},
            "sample_count": self.sample_count,
            "started_at": as_datetime(start),
            "duration_s": end - start,
            "gap_s": self._sums["gap_s"] if np.isfinite(start) else None,
            "energy_kj": self._sums["energy_j"] * once / 1000,
            "max_temp_c": max_temp,
            "max_memory_temp_c": max_memory,
            "max_power_w": max_power,
            "power_cap_w": cap,
            **dict(zip(("trace_s", "trace_w", "trace_c"), self._trace.tolist(), strict=True)),
        }

    def _average(self, name: str, column: Floats, weights: Floats) -> None:
        if np.isnan(column.sum()):
            column, weights = np.nan_to_num(column), weights * np.isfinite(column)
        # Not a dot product, which would start the threads of BLAS for each.
        self._sums[name] += float((column * weights).sum())
        self._weights[name] += float(weights.sum())

    def _add_times(self, samples: Samples) -> Floats:
        """Updates gaps, energy and the trace. Returns the seconds that each sample stands for."""
        times = samples["seconds"]
        previous = times[0] if self._last_time is None else self._last_time
        steps = np.abs(np.diff(times, prepend=previous))
        self._last_time = float(times[-1])
        interval = usual_step(steps) or 1.0
        longest = max(_GAP_INTERVALS * interval, _GAP_S)
        self._sums["gap_s"] += float(steps[steps > longest].sum())
        if "power_w" in samples:
            self._integrate(np.stack([times, samples["power_w"]]), longest)
        if "power_w" in samples and "temp_c" in samples:
            self._per_point = self._per_point or min(max(round(1 / interval), 1), _MOST_PER_POINT)
            self._add_to_trace(np.stack([times, samples["power_w"], samples["temp_c"]]))
        # Samples that share a time count alike.
        return np.where((steps > longest) | (steps == 0), interval, steps)

    def _integrate(self, points: Floats, longest: float) -> None:
        """Adds energy by the trapezoid rule, between the samples that have a power."""
        known = _complete(points)
        is_sparse = _LEAST_SPARSE <= known.shape[1] < points.shape[1] / 2
        times, watts = points = np.hstack([self._last_power, known])
        steps = np.abs(np.diff(times))
        # Power may be sampled less often than the other sensors.
        if is_sparse:
            longest = max(longest, _GAP_INTERVALS * usual_step(steps))
        steps[steps > longest] = 0
        self._sums["energy_j"] += float((steps * (watts[1:] + watts[:-1])).sum()) / 2
        self._sums["integrated_s"] += float(steps.sum())
        self._last_power = points[:, -1:].copy()

    def _add_to_trace(self, points: Floats) -> None:
        pending = np.hstack([self._pending, _complete(points)])
        size = _TRACE_POINTS * self._per_point
        whole = pending.shape[1] // size * size
        for start in range(0, whole, size):
            self._keep_if_best(pending[:, start : start + size])
        self._pending = pending[:, whole:].copy()

    def _keep_if_best(self, window: Floats, *, is_remainder: bool = False) -> None:
        """Keeps the window in which power varies most, as it best shows how temperature follows."""
        count = window.shape[1] // (self._per_point or 1)
        if not count or (is_remainder and 4 * count < self._trace.shape[1]):
            return
        means = window[:, : count * self._per_point].reshape(3, count, -1).mean(axis=2)
        if (spread := float(means[1].std())) > self._trace_spread:
            means = means[:, np.argsort(means[0], kind="stable")]
            means[0] -= means[0, 0]
            self._trace, self._trace_spread = means, spread


def usual_step(steps: Floats) -> float:
    """The median size of the steps that are not zero; zero if there is none."""
    moving = np.abs(steps[steps != 0])
    return float(np.median(moving[:: len(moving) // 1000 + 1])) if len(moving) else 0.0


def _complete(points: Floats) -> Floats:
    return points[:, np.isfinite(points).all(axis=0)] if np.isnan(points.sum()) else points


def _states(samples: Samples) -> Samples:
    """Each throttle state per sample: 1 if any of its columns says so, else 0 or NaN."""
    states: Samples = {}
    reasons, used = samples.get("reasons"), samples.get("utilization")
    mask = None if reasons is None else np.nan_to_num(reasons).astype(np.int64)
    for name, (bits, flags) in _STATES.items():
        signs = [samples[flag] for flag in flags if flag in samples]
        if reasons is not None and mask is not None:
            signs.append(np.where(np.isnan(reasons), np.nan, mask & bits > 0))
        if name == "power_capped_share" and "capped_percent" in samples:
            signs.append(samples["capped_percent"] / 100)
        if name == "idle_share" and used is not None:
            signs.append(np.where(np.isnan(used), np.nan, used < _IDLE_BELOW))
        if signs:
            states[name] = reduce(np.fmax, signs)
    return states


def _is_busy(samples: Samples, states: Samples) -> Floats | bool:
    """Whether the GPU works at each sample; always, where no column says."""
    if "utilization" in samples:
        return (~(samples["utilization"] < _BUSY_FROM)).astype(float)
    return (states["idle_share"] != 1).astype(float) if "idle_share" in states else True
