"""The sentences of `size` that hold for a benchmark and a model alike."""

from collections.abc import Iterator

from trainrank.answers.size_fleet import ORDERS, Fleet, Site
from trainrank.answers.size_load import Load
from trainrank.models.cost.prices import prices_for
from trainrank.price_terms import OWNED, SPOT
from trainrank.text import configuration, figure, first_few, money, rounded

_MOST_NAMED = 4
# Costs within this factor are as good as equal.
_CLOSE = 1.15
_AIMS = {
    "throughput": "smallest fleet",
    "cost": "cheapest fleet",
    "energy": "fleet of least energy",
}


def fleet_summary(subject: str, load: Load, best: Fleet, order: str) -> str:
    high = f"to {best.accelerator_count_high:,}" if best.accelerator_count_high else "or more"
    fleet = configuration(best.accelerator_count or 0, best.accelerator)
    cost = ""
    if best.priced_by:
        cost = f", for {money(best.cost_per_hour, best.currency)} an hour {best.at(best.priced_by)}"
    return (
        f"To serve {subject} at {load} with {load.spare:.0%} to spare, the {_AIMS[order]} is"
        f" {fleet} (90% range: {best.accelerator_count_low:,} {high}){cost}."
    )


def leaders(subject: str, rows: list[Fleet]) -> str:
    first = {
        name: min((row for row in rows if key(row)), key=lambda r: key(r) or 0, default=None)
        for name, key in ORDERS.items()
    }
    fastest = first["throughput"] or rows[0]
    rate = f"{figure(rounded(fastest.throughput_per_accelerator))} {fastest.unit} per accelerator"
    if not rows[1:]:
        return f"For {subject}, {fastest.accelerator} serves about {rate}."
    cheapest = first["cost"]
    where = f" {cheapest.at(cheapest.priced_by)}" if cheapest and cheapest.priced_by else ""
    others = {"cost": f"costs the least{where}", "energy": "takes the least energy"}
    more = [f"{row.accelerator} {what}" for name, what in others.items() if (row := first[name])]
    claims = "; ".join([f"{fastest.accelerator} serves the most, about {rate}", *more])
    return f"For {subject}, {claims}."


def assumptions(site: Site, load: Load | None, rows: list[Fleet]) -> Iterator[str]:
    if not load:
        yield "Estimated energy is at full draw, with hosts and without cooling."
        return
    yield f"Power is at full draw with hosts, times {site.pue:g} for cooling (--pue)."
    if any(row.cost_per_million for row in rows):
        yield (
            "The cost per million is at the peak load, and rises when the load falls. Machines are"
            " rented whole, so a provider with smaller ones can win at a higher price per GPU."
        )


def price_doubts(best: Fleet) -> Iterator[str]:
    if best.term == SPOT:
        yield "Spot instances can be taken away, and the count does not allow for that."
    if best.term == OWNED:
        yield "That cost is of the purchase that you saved. For rentals alone: --term on-demand."
    if best.commitment_months:
        yield f"That price takes a commitment of {best.commitment_months:.3g} months."
    if best.priced_by:
        yield from best.doubts(best.priced_by, has_several_nodes=False)


def close_call(rows: list[Fleet], order: str) -> Iterator[str]:
    first, second = (*(row.cost_per_million for row in rows[:2]), None)[:2]
    if order == "cost" and first and second and second < _CLOSE * first:
        gap = f"{second / first - 1:.0%} more" if second > 1.005 * first else "the same"
        yield f"{rows[1].accelerator} costs {gap}, which is too close to call."


def unmeasured(site: Site, tried: list[str]) -> list[str]:
    priced = [n for n in site.catalog if n not in tried and prices_for([n], site.prices)]
    note = f"Priced, but left out as never measured: {some(priced)}. --accelerator estimates one."
    return [note] if priced else []


def some(names: list[str]) -> str:
    # "1 more" would be as long as the name that it stands for.
    return first_few(names, _MOST_NAMED + (len(names) == _MOST_NAMED + 1))
