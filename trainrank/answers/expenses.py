"""What a job on each number of accelerators takes from start to end, and what it is billed."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from trainrank.answers.prices import Terms
from trainrank.answers.training import PredictedTime
from trainrank.models.cost.interruptions import Assumed, Interruptions, WallTime, wall_time
from trainrank.models.cost.prices import Machines, Price, able_to_run
from trainrank.models.planning.topology import System, topology
from trainrank.models.prediction.cells import Traits
from trainrank.price_terms import SPOT
from trainrank.rows import grouped
from trainrank.units import BTU_PER_KWH


@dataclass(frozen=True)
class Expense:
    """A job's cost at the lowest price for whole instances, and its accelerators' TDP as power."""

    accelerator_hours: float
    cost: float | None
    cost_low: float | None
    cost_high: float | None
    currency: str | None
    priced_by: str | None
    power_kw: float | None
    heat_btu_per_hour: float | None


@dataclass(frozen=True, kw_only=True)
class Bill(Terms, WallTime):
    """What is behind a cost: the time that is paid for, and the price's terms."""

    # What the job's own hours cost, where a commitment makes the bill larger.
    cost_of_use: float | None = None


@dataclass(frozen=True)
class Market:
    """The prices of one accelerator, and the interruptions that a job will meet."""

    prices: list[Price]
    interruptions: Interruptions


def expenses(
    times: Mapping[int, PredictedTime], traits: Traits, systems: list[System], market: Market
) -> Iterator[tuple[int, dict[str, Any]]]:
    """A candidate's fields of time, money and topology, for each count and each term on offer.

    Terms stay apart because the cheapest of them may be the one that misses the deadline.
    """
    shapes = {count: topology(traits, count, systems) for count in times}
    spent = {n: _by_term(time, traits, shapes[n].node_count, market) for n, time in times.items()}
    for count, by_term in spent.items():
        for term, (expense, bill) in by_term.items():
            doubling = dict.fromkeys(["doubling_speedup", "doubling_cost_ratio"])
            if double := spent.get(2 * count, {}).get(term):
                now, doubled = (one.cost or one.accelerator_hours for one in (expense, double[0]))
                speedup = times[count].minutes / times[2 * count].minutes
                doubling = {"doubling_speedup": speedup, "doubling_cost_ratio": doubled / now}
            parts = (times[count], expense, bill, shapes[count])
            yield count, {name: v for part in parts for name, v in vars(part).items()} | doubling


def _by_term(
    time: PredictedTime, traits: Traits, nodes: int, market: Market
) -> dict[str | None, tuple[Expense, Bill]]:
    """The cheapest price of each term that can run the job; under "unpriced" if none can."""
    count = time.accelerator_count
    hours, power_kw = count * time.minutes / 60, traits.tdp_w and count * traits.tdp_w / 1000
    power = (power_kw, power_kw and power_kw * BTU_PER_KWH)
    training = Assumed(time.minutes, time.minutes_low, time.minutes_high)

    @cache
    def wall_on(machines: int, term: str | None) -> WallTime:
        return wall_time(training, machines, market.interruptions, is_spot=term == SPOT)

    def wall_at(price: Price) -> WallTime:
        return wall_on(price.instances(count) if price.has_instance_size else nodes, price.term)

    def cheapest(prices: list[Price]) -> tuple[Expense, Bill]:
        price = min(prices, key=lambda price: price.bill(count, wall_at(price).wall_minutes))
        wall = wall_at(price)
        ends = (wall.wall_minutes, wall.wall_minutes_low, wall.wall_minutes_high)
        cost, low, high = (price.bill(count, minutes) for minutes in ends)
        use = price.cost(count, wall.wall_minutes)
        terms = vars(Terms.of(price, count, prices))
        bill = Bill(**vars(wall), **terms, cost_of_use=use if use < cost else None)
        return Expense(hours, cost, low, high, price.currency, price.provider, *power), bill

    able = able_to_run(Machines(count, nodes, traits.has_link), market.prices)
    if not able:
        unpriced = Expense(hours, None, None, None, None, None, *power)
        return {"unpriced": (unpriced, Bill(**vars(wall_on(nodes, None))))}
    return {term: cheapest(own) for term, own in grouped(able, lambda price: price.term).items()}
