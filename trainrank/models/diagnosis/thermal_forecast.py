"""Forecasts a GPU's temperature at another power from its fitted thermal model."""

from dataclasses import dataclass
from math import hypot, log

from trainrank.models.intervals import Z_95


@dataclass(frozen=True)
class ThermalForecast:
    """A steady temperature with its 95% interval, the highest safe cap, and the time to a limit."""

    expected_temp_c: float | None = None
    expected_temp_low: float | None = None
    expected_temp_high: float | None = None
    highest_cap_w: float | None = None
    seconds_to_limit: float | None = None


@dataclass(frozen=True)
class ThermalModel:
    """The columns of gpu_health for a GPU whose model could be fitted."""

    ambient_c: float
    rise_c_per_w: float
    rise_high: float
    time_constant_s: float
    held_out_error_c: float
    fitted_power_w: float

    def forecast(self, power_w: float, limit_c: float) -> ThermalForecast:
        """The forecast for a GPU that starts at ambient temperature and draws this power."""
        rise = self.rise_c_per_w
        steady, cap = self.ambient_c + rise * power_w, (limit_c - self.ambient_c) / rise
        safe_cap, margin, seconds = cap - self._margin(cap) / rise, self._margin(power_w), None
        if steady > limit_c:
            rest = (steady - limit_c) / (steady - self.ambient_c)
            seconds = max(-self.time_constant_s * log(rest), 0)
        ends = steady - margin, steady + margin
        return ThermalForecast(steady, *ends, safe_cap if safe_cap > 0 else None, seconds)

    def _margin(self, power_w: float) -> float:
        extrapolation = (self.rise_high - self.rise_c_per_w) * (power_w - self.fitted_power_w)
        return hypot(Z_95 * self.held_out_error_c, extrapolation)
