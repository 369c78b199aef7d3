"""A curve's noise and its knee. Free of pandas, because `scaling --from` finds both anew."""

from dataclasses import dataclass
from math import exp, hypot

from trainrank.models.intervals import Z_95
from trainrank.rows import Row


@dataclass(frozen=True)
class Knee:
    """It lies between two measured counts; `before` is None if none was seen."""

    after: int
    before: int | None
    is_within_noise: bool | None


def with_noise(point: Row, base: Row) -> Row:
    """The point with the 95% interval of its efficiency against `base`, where noise is known."""
    if point["relative_error"] is None or point["result_id"] == base["result_id"]:
        return point | {"efficiency_low": None, "efficiency_high": None}
    margin = exp(Z_95 * hypot(point["relative_error"], base["relative_error"]))
    efficiency = point["efficiency"]
    return point | {"efficiency_low": efficiency / margin, "efficiency_high": efficiency * margin}


def find_knee(measured: list[Row], threshold: float) -> Knee:
    """After the last count that keeps the threshold: a dip before it is a slow system, no knee."""
    last = max(place for place, point in enumerate(measured) if point["efficiency"] >= threshold)
    bracket = measured[last : last + 2]
    straddles = [
        point["efficiency_low"] < threshold < point["efficiency_high"]
        for point in bracket
        if point["efficiency_low"]
    ]
    return Knee(
        bracket[0]["accelerator_count"],
        bracket[1]["accelerator_count"] if len(bracket) > 1 else None,
        any(straddles) if straddles else None,
    )
