"""Turns an accelerator's throughput into a fleet: its count, its power and its cost."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from trainrank.answers.accelerator_names import Accelerator
from trainrank.answers.prices import Terms
from trainrank.answers.size_load import Load
from trainrank.models.cost.prices import Price, prices_for
from trainrank.models.planning.facility import FacilityPower, Overhead, facility_power
from trainrank.models.serving.fleet import cheapest, count_for, hourly_cost, per_million


@dataclass(frozen=True, kw_only=True)
class Throughput:
    """What one accelerator serves within the limits, with a 90% interval, and how that is known."""

    accelerator: str
    throughput_per_accelerator: float
    # 0 if it may miss the limits at any load.
    throughput_per_accelerator_low: float
    throughput_per_accelerator_high: float
    unit: str
    basis: str
    evidence_count: int
    # Accelerators in one copy of the model. Counts are multiples of it.
    replica_size: int


@dataclass(frozen=True, kw_only=True)
class Fleet(Terms, FacilityPower, Throughput):
    """The accelerators for a load. Without a load, power and cost are those of one in full use."""

    accelerator_count: int | None = None
    accelerator_count_low: int | None = None
    accelerator_count_high: int | None = None
    # What it serves beyond the load, as a share of the load.
    spare_capacity: float | None = None
    power_kw: float | None = None
    # For a million tokens or samples in full use, with hosts and without cooling.
    kwh_per_million: float | None = None
    cost_per_hour: float | None = None
    # For a million tokens or samples, at the load if there is one.
    cost_per_million: float | None = None
    cost_per_million_low: float | None = None
    cost_per_million_high: float | None = None
    currency: str | None = None
    priced_by: str | None = None


# What --by can name, each with a figure that is least for the best.
ORDERS: dict[str, Callable[[Fleet], float | None]] = {
    "throughput": lambda row: row.accelerator_count or -row.throughput_per_accelerator,
    "cost": lambda row: row.cost_per_million,
    "energy": lambda row: row.kwh_per_million,
}


@dataclass(frozen=True)
class Site:
    """What a fleet's cost and power depend on, besides its accelerators."""

    catalog: Mapping[str, Accelerator]
    prices: list[Price]
    overhead: Overhead
    pue: float

    def weight(self, accelerator: str, evidence: Mapping[str, float]) -> tuple[float, int]:
        """What is known of a variant for serving, then for training, to settle a vague name."""
        listed = self.catalog.get(accelerator)
        return evidence.get(accelerator, 0), listed.result_count if listed else 0

    def fleet(self, served: Throughput, load: Load | None) -> Fleet:
        rates = (
            served.throughput_per_accelerator,
            served.throughput_per_accelerator_high,
            served.throughput_per_accelerator_low,
        )
        counts = [
            count_for(load.with_spare, rate, served.replica_size) if load and rate else None
            for rate in rates
        ]
        return Fleet(
            **vars(served),
            accelerator_count=counts[0],
            accelerator_count_low=counts[1],
            accelerator_count_high=counts[2],
            spare_capacity=counts[0] * rates[0] / load.rate - 1 if load and counts[0] else None,
            **self._power(served, counts if load else [1, 1, 1]),
            **self._cost(served, load, list(zip(counts, rates, strict=True))),
        )

    def _power(self, served: Throughput, counts: list[int | None]) -> dict[str, Any]:
        """`counts` are as estimated, at best and at worst. The facility's range covers them."""
        listed = self.catalog.get(served.accelerator)
        if not (listed and listed.tdp_w):
            return {}
        tdp_kw = listed.tdp_w / 1000
        usual, least, most = (
            facility_power(n or 0, n and n * tdp_kw, self.overhead, self.pue) for n in counts
        )
        one_kw = facility_power(1, tdp_kw, self.overhead, pue=1).facility_kw or 0
        return {
            "power_kw": (counts[0] or 1) * tdp_kw,
            "facility_kw": usual.facility_kw,
            "facility_kw_low": least.facility_kw_low,
            "facility_kw_high": most.facility_kw_high,
            "kwh_per_million": per_million(one_kw, served.throughput_per_accelerator),
        }

    def _cost(
        self, served: Throughput, load: Load | None, ends: list[tuple[int | None, float]]
    ) -> dict[str, Any]:
        """`ends` has the count and the throughput as estimated, at best and at worst."""
        listed, count = self.catalog.get(served.accelerator), ends[0][0]
        prices = prices_for([served.accelerator], self.prices)
        has_link = bool(listed and listed.has_link)
        if not (price := cheapest(prices, count, served.replica_size, has_link=has_link)):
            return {}
        usual, low, high = (
            per_million(hourly_cost(price, n), load.rate if load else rate) if rate else None
            for n, rate in ends
        )
        return vars(Terms.of(price, count or 1, prices)) | {
            "cost_per_hour": hourly_cost(price, count),
            **{"cost_per_million": usual, "cost_per_million_low": low},
            **{"cost_per_million_high": high, "currency": price.currency},
            "priced_by": price.provider,
        }
