"""Finds hot, slow and failing GPUs, by comparing each with its node and its earlier runs."""

from collections.abc import Hashable
from dataclasses import dataclass
from datetime import datetime
from operator import attrgetter
from statistics import median

import numpy as np
import pandas as pd

from trainrank.host import THROTTLED_SHARE
from trainrank.models.diagnosis.thermal import fit_thermal
from trainrank.rows import Values, grouped
from trainrank.validation import records, typed_rows

# Healthy GPUs of one node differ by up to 12 °C, by their place in the airflow.
HOT_C, HOT_IF_THROTTLED_C = 15, 5
# Healthy GPUs at one power cap differ in clock by a few percent.
SLOW_CLOCK = 0.07
WORSE_C = 5
LOST_S = 30
# Used only to convert a temperature to a nearby power, so a wrong guess costs little.
_ROOM_C = 25
_SIMILAR_POWER = 1.25
_FIRST_RUNS = 3
_MAX_PEERS = 64


@dataclass(frozen=True, eq=False)
class _Gpu:
    """One GPU in one log, as sql/features/logged_gpus.sql gives it."""

    run_id: str
    file: str
    host: str | None
    gpu: int
    device_id: str | None
    accelerator: str | None
    provider: str | None
    system: str | None
    started_at: datetime | None
    duration_s: float | None
    gap_s: float | None
    busy_temp_c: float | None
    busy_power_w: float | None
    busy_clock_mhz: float | None
    idle_share: float | None
    thermal_throttled_share: float | None
    hardware_slowdown_share: float | None


def judge_gpus(logged: pd.DataFrame) -> list[Values]:
    """Computes the rows of gpu_health: each GPU's thermal model, and the faults found in it."""
    rows = dict(zip(typed_rows(_Gpu, logged), records(logged), strict=True))
    for row in rows.values():
        row |= fit_thermal(*(np.asarray(row[f"trace_{unit}"], float) for unit in "swc"))
    devices = {}
    for node in grouped(rows, lambda g: (g.run_id, g.file, g.host, g.accelerator)).values():
        busy, longest = list(filter(_is_loaded, node)), max(map(_reported_s, node))
        for gpu in busy:
            rows[gpu] |= _against_peers(gpu, [p for p in busy[:_MAX_PEERS] if p is not gpu])
        for gpu in node:
            rows[gpu] |= _silence_and_throttling(gpu, longest)
            devices[gpu] = _device(gpu, len(node))
    dated = (g for g in rows if g.started_at and g.busy_temp_c and g.busy_power_w and _is_loaded(g))
    for history in grouped(sorted(dated, key=attrgetter("started_at")), devices.get).values():
        for place, gpu in enumerate(history):
            rows[gpu] |= _against_earlier(gpu, history[:place])
    return list(rows.values())


def _is_loaded(gpu: _Gpu) -> bool:
    return gpu.busy_temp_c is not None and (gpu.idle_share or 0) < 0.95


def _reported_s(gpu: _Gpu) -> float:
    return (gpu.duration_s or 0) - (gpu.gap_s or 0)


def _silence_and_throttling(gpu: _Gpu, longest_s: float) -> Values:
    shares = (gpu.thermal_throttled_share, gpu.hardware_slowdown_share)
    known = [share for share in shares if share is not None]
    silent_s = longest_s - _reported_s(gpu)
    found = {"silent_s": silent_s, "is_lost": silent_s > max(LOST_S, longest_s / 10)}
    is_throttled = max(known) > THROTTLED_SHARE if known else None
    return {**(found if longest_s else {}), "is_throttled": is_throttled}


def _device(gpu: _Gpu, node_size: int) -> Hashable:
    """A key that identifies a GPU across logs: its UUID, since bus ids repeat on every node."""
    if (gpu.device_id or "").startswith("GPU-"):
        return gpu.device_id, gpu.accelerator
    return node_size, gpu.host, gpu.provider, gpu.system, gpu.accelerator, gpu.gpu


def _excess_c(gpu: _Gpu, others: list[_Gpu]) -> float:
    """How much hotter a GPU is than the others would be at its power."""

    def at_its_power(other: _Gpu) -> float:
        temp_c = other.busy_temp_c or 0
        if not (gpu.busy_power_w and other.busy_power_w):
            return temp_c
        return temp_c + max(temp_c - _ROOM_C, 0) * (gpu.busy_power_w / other.busy_power_w - 1)

    return (gpu.busy_temp_c or 0) - median(map(at_its_power, others))


def _against_peers(gpu: _Gpu, peers: list[_Gpu]) -> Values:
    if not peers:
        return {"peer_count": 0}
    excess = _excess_c(gpu, peers)
    usual = median(peer.thermal_throttled_share or 0 for peer in peers)
    is_throttled = (gpu.thermal_throttled_share or 0) - usual > THROTTLED_SHARE
    # A GPU that merely draws less is not hot, whatever it would be at the others' power.
    peers_c = median(peer.busy_temp_c or 0 for peer in peers)
    is_hotter = (gpu.busy_temp_c or 0) > HOT_IF_THROTTLED_C + peers_c
    found: Values = {
        "peer_count": len(peers),
        "excess_temp_c": excess,
        "is_hot_spot": is_hotter and excess > (HOT_IF_THROTTLED_C if is_throttled else HOT_C),
    }
    clocks = [peer.busy_clock_mhz for peer in peers if peer.busy_clock_mhz]
    if clocks and gpu.busy_clock_mhz:
        deficit = 1 - gpu.busy_clock_mhz / median(clocks)
        is_slow = deficit > (SLOW_CLOCK / 2 if is_throttled else SLOW_CLOCK)
        return found | {"clock_deficit": deficit, "is_straggler": is_slow}
    return found | {"is_straggler": is_throttled or None}


def _against_earlier(gpu: _Gpu, earlier: list[_Gpu]) -> Values:
    alike = [
        other
        for other in earlier
        if other.run_id != gpu.run_id and other.busy_power_w and gpu.busy_power_w
        if 1 / _SIMILAR_POWER <= other.busy_power_w / gpu.busy_power_w <= _SIMILAR_POWER
    ]
    if not alike:
        return {}
    warming = _excess_c(gpu, alike[:_FIRST_RUNS])
    return {"warming_c": warming, "is_cooling_worse": warming >= WORSE_C}
