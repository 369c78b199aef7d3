"""Judges each GPU against its peers on the node, and against its own earlier runs."""

from collections.abc import Hashable
from statistics import median

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from trainrank.models.diagnosis.thermal import fit_thermal
from trainrank.rows import Row, grouped
from trainrank.schemas.telemetry import GPU_HEALTH
from trainrank.validation import conform_rows, records

# Healthy GPUs of one node differ by up to 12 °C, by their place in the airflow.
HOT_C, HOT_IF_THROTTLED_C = 15, 5
THROTTLED_SHARE = 0.05
# Healthy GPUs at one power cap differ in clock by a few percent.
SLOW_CLOCK = 0.07
WORSE_C = 5
LOST_S = 30
# Only to carry a temperature to a nearby power, so a wrong guess costs little.
_ROOM_C = 25
_LIKE_POWER = 1.25
_FIRST_RUNS = 3
_MOST_PEERS = 64


def judge_gpus(logged: pd.DataFrame) -> pd.DataFrame:
    """`logged` is as sql/features/logged_gpus.sql gives it."""
    gpus = records(logged)
    with threadpool_limits(1):
        for gpu in gpus:
            gpu |= fit_thermal(*(np.asarray(gpu[f"trace_{unit}"], float) for unit in "swc"))
    for node in grouped(gpus, "run_id", "file", "host", "accelerator").values():
        busy = [gpu for gpu in node if _is_loaded(gpu)]
        for gpu in busy:
            gpu |= _against_peers(gpu, [peer for peer in busy[:_MOST_PEERS] if peer is not gpu])
        longest = max(map(_reported_s, node))
        for gpu in node:
            gpu |= _by_itself(gpu, longest)
            gpu["device"] = _device(gpu, len(node))
    dated = [g for g in gpus if g["started_at"] and g["busy_temp_c"] and g["busy_power_w"]]
    dated = sorted(filter(_is_loaded, dated), key=lambda gpu: gpu["started_at"])
    for history in grouped(dated, "device").values():
        for place, gpu in enumerate(history):
            gpu |= _against_earlier(gpu, history[:place])
    return conform_rows(GPU_HEALTH, gpus)


def _is_loaded(gpu: Row) -> bool:
    return gpu["busy_temp_c"] is not None and (gpu["idle_share"] or 0) < 0.95


def _reported_s(gpu: Row) -> float:
    return float((gpu["duration_s"] or 0) - (gpu["gap_s"] or 0))


def _by_itself(gpu: Row, longest_s: float) -> Row:
    shares = [gpu[name] for name in ("thermal_throttled_share", "hardware_slowdown_share")]
    known = [share for share in shares if share is not None]
    silent_s = longest_s - _reported_s(gpu)
    found = {"silent_s": silent_s, "is_lost": silent_s > max(LOST_S, longest_s / 10)}
    return (found if longest_s else {}) | {
        "is_throttled": max(known) > THROTTLED_SHARE if known else None
    }


def _device(gpu: Row, node_size: int) -> Hashable:
    """A bus id is the same on every node of a kind, so only a UUID stands alone."""
    if (gpu["device_id"] or "").startswith("GPU-"):
        return gpu["device_id"], gpu["accelerator"]
    return node_size, *(gpu[n] for n in ("host", "provider", "system", "accelerator", "gpu"))


def _excess_c(gpu: Row, others: list[Row]) -> float:
    """Over what the others would have at its power."""

    def at_its_power(other: Row) -> float:
        if not (gpu["busy_power_w"] and other["busy_power_w"]):
            return float(other["busy_temp_c"])
        rise = max(other["busy_temp_c"] - _ROOM_C, 0)
        return float(
            other["busy_temp_c"] + rise * (gpu["busy_power_w"] / other["busy_power_w"] - 1)
        )

    return float(gpu["busy_temp_c"] - median(map(at_its_power, others)))


def _against_peers(gpu: Row, peers: list[Row]) -> Row:
    if not peers:
        return {"peer_count": 0}
    excess = _excess_c(gpu, peers)
    usual = median(peer["thermal_throttled_share"] or 0 for peer in peers)
    is_throttled = (gpu["thermal_throttled_share"] or 0) - usual > THROTTLED_SHARE
    found = {
        "peer_count": len(peers),
        "excess_temp_c": excess,
        # A GPU that merely draws less is not hot, whatever it would be at the others' power.
        "is_hot_spot": excess > (HOT_IF_THROTTLED_C if is_throttled else HOT_C)
        and gpu["busy_temp_c"] > median(peer["busy_temp_c"] for peer in peers) + HOT_IF_THROTTLED_C,
    }
    clocks = [peer["busy_clock_mhz"] for peer in peers if peer["busy_clock_mhz"]]
    if clocks and gpu["busy_clock_mhz"]:
        deficit = 1 - gpu["busy_clock_mhz"] / median(clocks)
        is_slow = deficit > (SLOW_CLOCK / 2 if is_throttled else SLOW_CLOCK)
        return found | {"clock_deficit": deficit, "is_straggler": is_slow}
    return found | {"is_straggler": is_throttled or None}


def _against_earlier(gpu: Row, earlier: list[Row]) -> Row:
    alike = [
        other
        for other in earlier
        if other["run_id"] != gpu["run_id"]
        and 1 / _LIKE_POWER <= other["busy_power_w"] / gpu["busy_power_w"] <= _LIKE_POWER
    ]
    if not alike:
        return {}
    warming = _excess_c(gpu, alike[:_FIRST_RUNS])
    return {"warming_c": warming, "is_cooling_worse": warming >= WORSE_C}
