"""The prior of the Gaussian process: what is assumed of a log time before any result is seen.

It is a sum of effects that all workloads share, and of a smooth departure that is a workload's own.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from trainrank.arrays import Floats
from trainrank.models.prediction.cells import Configuration, Traits

# The last round used for tuning, by benchmarks/tune_prediction.py or by any other choice here.
TUNED_THROUGH = "3.1"


@dataclass(frozen=True)
class Hyperparameters:
    """The prior's standard deviations (in logs) and length scales, tuned on early rounds."""

    slope: float = 0.160
    bend: float = 0.152
    bend_length: float = 2.434
    speed_as_scale: float = 0.148
    compute: float = 0.068
    bandwidth: float = 0.074
    low_precision: float = 0.054
    card: float = 0.086
    trend: float = 0.062
    drift: float = 0.050
    drift_years: float = 4.172
    architecture: float = 0.164
    architecture_bend: float = 0.109
    architecture_drift: float = 0.033
    accelerator: float = 0.080
    accelerator_bend: float = 0.043
    accelerator_bend_length: float = 3.073
    round_noise: float = 0.014
    result_noise: float = 0.080
    shared_vendor: float = 0.171
    shared_architecture: float = 0.052
    shared_accelerator: float = 0.034


# Mean and standard deviation of each shared slope.
_SHARED = {
    "scale": (-0.9, 0.2),
    "scale_squared": (0, 0.03),
    "scale_past_a_node": (0, 0.15),
    "compute": (-0.5, 0.2),
    "bandwidth": (-0.4, 0.2),
    "low_precision": (-0.1, 0.15),
    "memory": (0, 0.1),
    "power": (0, 0.15),
    "card": (0, 0.15),
    "card_at_scale": (0, 0.1),
    "speed_at_scale": (0, 0.05),
    "years": (0, 0.1),
    "workload_is_young": (0, 0.2),
    "local_batch": (-0.1, 0.2),
}
# The standard deviation that an unknown peak compute or bandwidth adds.
_UNKNOWN_TRAIT = 0.4
# Wide enough for any workload's mean log time.
_LEVEL_DEVIATION = 5
# The traits whose values each have an effect, by the prefix of the effects' published names.
_LABELS = {"vendor": "vendor", "architecture": "architecture", "chip": "accelerator"}
_MAX_CARD_W = 450


@dataclass(frozen=True)
class Points:
    """Configurations encoded as labels and as numbers, which are 0 for eight A100s in 2022."""

    numbers: dict[str, Floats]
    labels: dict[str, NDArray[np.str_]]

    @cached_property
    def features(self) -> dict[str, Floats]:
        features = {name: self.numbers[name] for name in _SHARED}
        for kind, labels in self.labels.items():
            features |= {f"{kind}={one}": (labels == one) * 1.0 for one in set(labels.tolist())}
        unknown, names = self.numbers["unknown_traits"], self.labels["chip"]
        return features | {f"unknown={c}": unknown * (names == c) for c in names[unknown > 0]}

    @cached_property
    def matrix(self) -> Floats:
        """The features as columns."""
        return np.array([*self.features.values()]).T


def as_points(rows: list[Configuration]) -> Points:
    def logs(trait: str, usual: float) -> Floats:
        values: Floats = np.array([getattr(row.traits, trait) or np.nan for row in rows], float)
        return np.log(values / usual)

    compute, bandwidth = logs("peak_tflops", 312), logs("memory_bandwidth_gb_s", 2000)
    unknown = np.isnan(compute) * 1.0 + np.isnan(bandwidth)
    # They rise together, so either is the best guess at the other.
    compute, bandwidth = (
        _or_zero(np.where(np.isnan(one), other, one))
        for one, other in ((compute, bandwidth), (bandwidth, compute))
    )
    scale = np.log([row.count / 8 for row in rows])
    card = np.array([_is_card(row.traits) for row in rows]) * 1.0
    numbers = {
        "scale": scale,
        "scale_squared": scale**2,
        "scale_past_a_node": np.maximum(scale, 0),
        "compute": compute,
        "bandwidth": bandwidth,
        "low_precision": np.log([_low_precision_gain(r.traits, r.lowest_precision) for r in rows]),
        # An IPU's one gigabyte is a cache, with more memory behind it.
        "memory": _or_zero(np.maximum(logs("memory_gb", 80), np.log(16 / 80))),
        "power": _or_zero(logs("tdp_w", 400)),
        "card": card,
        "card_at_scale": card * scale,
        "speed_at_scale": scale * (compute + bandwidth) / 2,
        "years": np.array([row.years - 2 for row in rows], dtype=float),
        "workload_is_young": np.exp([-row.workload_years for row in rows]),
        "local_batch": np.log([row.local_batch or 1 for row in rows]),
        "unknown_traits": unknown,
    }
    labels = {
        kind: np.array([getattr(row.traits, name) or row.accelerator for row in rows], dtype=str)
        for kind, name in _LABELS.items()
    }
    return Points(numbers, labels)


def _or_zero(values: Floats) -> Floats:
    return np.where(np.isnan(values), 0, values)


def shared_prior(name: str, tuning: Hyperparameters) -> tuple[float, float]:
    """The prior mean and standard deviation of a shared effect."""
    kind = name.partition("=")[0].replace("chip", "accelerator")
    if name in _SHARED:
        return _SHARED[name]
    return 0, _UNKNOWN_TRAIT if kind == "unknown" else getattr(tuning, f"shared_{kind}")


def covariance(one: Points, other: Points, tuning: Hyperparameters) -> Floats:
    """The prior covariance of one workload's departures at two sets of points."""
    a, b, s = one.numbers, other.numbers, tuning
    # A faster accelerator runs out of work to share sooner, as if there were more of it.
    loads = [n["scale"] + s.speed_as_scale * (n["compute"] + n["bandwidth"]) / 2 for n in (a, b)]
    drift = np.exp(-np.abs(a["years"][:, None] - b["years"]) / s.drift_years)
    bend = _matern((a["scale"][:, None] - b["scale"]) / s.accelerator_bend_length)
    total: Floats = _LEVEL_DEVIATION**2 + s.slope**2 * np.outer(*loads) + s.drift**2 * drift
    total += s.bend**2 * _matern((loads[0][:, None] - loads[1]) / s.bend_length)
    total += s.trend**2 * np.outer(a["years"], b["years"])
    for name in ("compute", "bandwidth", "low_precision", "card"):
        total += getattr(s, name) ** 2 * np.outer(a[name], b[name])
    same = {kind: one.labels[kind][:, None] == other.labels[kind] for kind in one.labels}
    total += same["architecture"] * (
        s.architecture**2 + s.architecture_bend**2 * bend + s.architecture_drift**2 * drift
    )
    total += same["chip"] * (s.accelerator**2 + s.accelerator_bend**2 * bend)
    return total


def _matern(distances: Floats) -> Floats:
    scaled = np.abs(distances) * np.sqrt(3)
    closeness: Floats = (1 + scaled) * np.exp(-scaled)
    return closeness


def _is_card(traits: Traits) -> bool:
    """Whether an accelerator is a card that reaches most of its peers over PCIe."""
    if traits.link_gb_s:
        return traits.link_is_bridge
    return 0 < (traits.tdp_w or 0) <= _MAX_CARD_W and traits.vendor in ("NVIDIA", "AMD")


def _low_precision_gain(traits: Traits, lowest_precision: str) -> float:
    usable = {"fp4": traits.fp4_tflops or traits.fp8_tflops, "fp8": traits.fp8_tflops}
    peak = usable.get(lowest_precision)
    return peak / traits.peak_tflops if peak and traits.peak_tflops else 1.0
