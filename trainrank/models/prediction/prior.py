"""What is believed of the log of a time before any result is seen.

It is a sum of effects that all workloads share, and of a smooth departure that is a workload's own.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from trainrank.arrays import Floats
from trainrank.models.planning.requirements import has_bridge
from trainrank.rows import Row

# The last round that any choice in this package was made on.
TUNED_THROUGH = "3.1"


@dataclass(frozen=True)
class Spreads:
    """Standard deviations in logs, and reaches. benchmarks/tune_prediction.py finds them."""

    slope: float = 0.160
    bend: float = 0.152
    bend_reach: float = 2.434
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
    chip: float = 0.080
    chip_bend: float = 0.043
    chip_bend_reach: float = 3.073
    round_noise: float = 0.014
    result_noise: float = 0.080
    shared_vendor: float = 0.171
    shared_architecture: float = 0.052
    shared_chip: float = 0.034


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
# For each of peak compute and bandwidth that is not known of a chip.
_UNKNOWN_TRAIT = 0.4
_ANY_LEVEL = 5
_MOST_WATTS_OF_A_CARD = 450


@dataclass(frozen=True)
class Points:
    """Configurations as numbers, each 0 for eight A100s in 2022, and as labels."""

    numbers: dict[str, Floats]
    labels: dict[str, NDArray[np.str_]]

    def features(self) -> dict[str, Floats]:
        features = {name: self.numbers[name] for name in _SHARED}
        for kind, labels in self.labels.items():
            features |= {f"{kind}={one}": (labels == one) * 1.0 for one in np.unique(labels)}
        unknown, chips = self.numbers["unknown_traits"], self.labels["chip"]
        return features | {f"unknown={c}": unknown * (chips == c) for c in chips[unknown > 0]}


def as_points(rows: list[Row]) -> Points:
    def logs(name: str, usual: float) -> Floats:
        values: Floats = np.array([row[name] or np.nan for row in rows], dtype=float) / usual
        return np.log(values)

    compute, bandwidth = logs("peak_tflops", 312), logs("memory_bandwidth_gb_s", 2000)
    unknown = np.isnan(compute) * 1.0 + np.isnan(bandwidth)
    # They rise together, so either is the best guess at the other.
    compute, bandwidth = (
        np.nan_to_num(np.where(np.isnan(one), other, one))
        for one, other in ((compute, bandwidth), (bandwidth, compute))
    )
    scale, card = logs("accelerator_count", 8), np.array([_is_card(row) for row in rows]) * 1.0
    numbers = {
        "scale": scale,
        "scale_squared": scale**2,
        "scale_past_a_node": np.maximum(scale, 0),
        "compute": compute,
        "bandwidth": bandwidth,
        "low_precision": np.log([_low_precision_gain(row) for row in rows]),
        # An IPU's one gigabyte is a cache, with more memory behind it.
        "memory": np.nan_to_num(np.maximum(logs("memory_gb", 80), np.log(16 / 80))),
        "power": np.nan_to_num(logs("tdp_w", 400)),
        "card": card,
        "card_at_scale": card * scale,
        "speed_at_scale": scale * (compute + bandwidth) / 2,
        "years": np.array([row["years"] - 2 for row in rows], dtype=float),
        "workload_is_young": np.exp([-row["workload_years"] for row in rows]),
        "local_batch": np.log([row.get("local_batch") or 1 for row in rows]),
        "unknown_traits": unknown,
    }
    labels = {
        kind: np.array([row[name] or row["accelerator"] for row in rows], dtype=str)
        for kind, name in (("vendor",) * 2, ("architecture",) * 2, ("chip", "accelerator"))
    }
    return Points(numbers, labels)


def shared_prior(name: str, spreads: Spreads) -> tuple[float, float]:
    kind = name.partition("=")[0]
    if name in _SHARED:
        return _SHARED[name]
    return 0, _UNKNOWN_TRAIT if kind == "unknown" else getattr(spreads, f"shared_{kind}")


def covariance(one: Points, other: Points, spreads: Spreads) -> Floats:
    """Of one workload's departures at two sets of points."""
    a, b, s = one.numbers, other.numbers, spreads
    # A faster chip runs out of work to share sooner, as if there were more of it.
    loads = [n["scale"] + s.speed_as_scale * (n["compute"] + n["bandwidth"]) / 2 for n in (a, b)]
    drift = np.exp(-np.abs(a["years"][:, None] - b["years"]) / s.drift_years)
    bend = _matern((a["scale"][:, None] - b["scale"]) / s.chip_bend_reach)
    total: Floats = _ANY_LEVEL**2 + s.slope**2 * np.outer(*loads) + s.drift**2 * drift
    total += s.bend**2 * _matern((loads[0][:, None] - loads[1]) / s.bend_reach)
    total += s.trend**2 * np.outer(a["years"], b["years"])
    for name in ("compute", "bandwidth", "low_precision", "card"):
        total += getattr(s, name) ** 2 * np.outer(a[name], b[name])
    same = {kind: one.labels[kind][:, None] == other.labels[kind] for kind in one.labels}
    total += same["architecture"] * (
        s.architecture**2 + s.architecture_bend**2 * bend + s.architecture_drift**2 * drift
    )
    total += same["chip"] * (s.chip**2 + s.chip_bend**2 * bend)
    return total


def _matern(distances: Floats) -> Floats:
    reach = np.abs(distances) * np.sqrt(3)
    closeness: Floats = (1 + reach) * np.exp(-reach)
    return closeness


def _is_card(row: Row) -> bool:
    """Whether it reaches most of its peers over PCIe."""
    if row["link_gb_s"]:
        return has_bridge(row)
    is_small = bool(row["tdp_w"]) and row["tdp_w"] <= _MOST_WATTS_OF_A_CARD
    return is_small and row["vendor"] in ("NVIDIA", "AMD")


def _low_precision_gain(row: Row) -> float:
    usable = {"fp4": ("fp4_tflops", "fp8_tflops"), "fp8": ("fp8_tflops",), "fp16": ()}
    peak = next((row[name] for name in usable[row["lowest_precision"]] if row[name]), None)
    return float(peak / row["peak_tflops"]) if peak and row["peak_tflops"] else 1.0
