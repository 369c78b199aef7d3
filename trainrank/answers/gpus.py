"""Row types for GPU telemetry: each GPU's summary, its faults and its temperature forecast."""

from dataclasses import dataclass
from datetime import datetime

from trainrank.models.diagnosis.thermal_forecast import ThermalForecast


@dataclass(frozen=True)
class GpuSummary:
    """One GPU's samples in one log, summed up."""

    run_id: str
    file: str
    host: str | None
    gpu: int
    device_id: str | None
    accelerator: str | None
    sample_count: int
    started_at: datetime | None
    duration_s: float | None
    gap_s: float | None
    is_interval_assumed: bool | None
    energy_kj: float | None
    mean_temp_c: float | None
    busy_temp_c: float | None
    mean_power_w: float | None
    busy_power_w: float | None
    mean_clock_mhz: float | None
    busy_clock_mhz: float | None
    max_temp_c: float | None
    max_memory_temp_c: float | None
    max_power_w: float | None
    power_cap_w: float | None
    idle_share: float | None
    power_capped_share: float | None
    thermal_throttled_share: float | None
    hardware_slowdown_share: float | None

    @property
    def name(self) -> str:
        return f"{self.host}:{self.gpu}" if self.host else str(self.gpu)


@dataclass(frozen=True)
class GpuHealth(GpuSummary):
    """A GPU's summary with its faults, and its thermal model if one could be fitted."""

    result_id: str | None
    workload: str | None
    peer_count: int | None
    excess_temp_c: float | None
    is_hot_spot: bool | None
    clock_deficit: float | None
    is_straggler: bool | None
    is_throttled: bool | None
    silent_s: float | None
    is_lost: bool | None
    warming_c: float | None
    is_cooling_worse: bool | None
    ambient_c: float | None
    rise_c_per_w: float | None
    rise_low: float | None
    rise_high: float | None
    time_constant_s: float | None
    time_constant_low: float | None
    time_constant_high: float | None
    held_out_error_c: float | None
    fitted_points: int | None
    fitted_power_w: float | None
    thermal_reason: str | None
    planned_power_w: float | None = None
    limit_c: float | None = None

    @property
    def faults(self) -> str:
        found = {"hot spot": self.is_hot_spot, "straggler": self.is_straggler}
        found |= {
            "warming": self.is_cooling_worse,
            "throttled": self.is_throttled,
            "lost": self.is_lost,
        }
        return ", ".join(fault for fault, is_found in found.items() if is_found)


@dataclass(frozen=True)
class GpuForecast(ThermalForecast, GpuHealth):
    """A GPU's health with the temperature that its thermal model expects at the planned power."""

    @property
    def is_cap_extrapolated(self) -> bool:
        """Whether the highest cap lies well beyond the power that was logged."""
        return (self.highest_cap_w or 0) > 1.1 * (self.max_power_w or 0)
