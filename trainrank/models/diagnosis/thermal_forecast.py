"""What a GPU's thermal model expects at another power. Free of pandas."""

from math import hypot, log

from trainrank.models.intervals import Z_95
from trainrank.rows import Row


def outlook(gpu: Row, power_w: float | None, limit_c: float) -> Row:
    """At the planned power, or else its cap or its busy power. The clock starts at ambient."""
    watts = power_w or gpu["power_cap_w"] or gpu["busy_power_w"]
    found: Row = {"planned_power_w": watts, "limit_c": limit_c}
    names = ("expected_temp_c", "expected_temp_low", "expected_temp_high", "highest_cap_w")
    found |= dict.fromkeys([*names, "seconds_to_limit"])
    if not (gpu["rise_c_per_w"] and watts):
        return found
    ambient, rise = gpu["ambient_c"], gpu["rise_c_per_w"]

    def margin(at_w: float) -> float:
        doubt = (gpu["rise_high"] - rise) * (at_w - gpu["fitted_power_w"])
        return hypot(Z_95 * gpu["held_out_error_c"], doubt)

    steady, cap = ambient + rise * watts, (limit_c - ambient) / rise
    safe_cap = cap - margin(cap) / rise
    ends = (steady, steady - margin(watts), steady + margin(watts))
    found |= dict(zip(names, [*ends, safe_cap if safe_cap > 0 else None], strict=True))
    if steady > limit_c:
        rest = (steady - limit_c) / (steady - ambient)
        found["seconds_to_limit"] = max(-gpu["time_constant_s"] * log(rest), 0)
    return found
