"""Buying against renting in sentences: the decision, what would turn it, and what it assumes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from trainrank.answers.answer import NextStep, next_step
from trainrank.answers.cost_options import CostOption
from trainrank.answers.prices import CONNECT_PRICES
from trainrank.models.cost.ownership import USUAL_YEARS, Flip, Ownership
from trainrank.models.planning.facility import Overhead
from trainrank.text import change, configuration, figure, listed, money, rounded

USUAL_YEARS_NOTE = f"Without --years, the purchase is written off over {USUAL_YEARS} years."
_SUMS = ("resale", "cost_of_capital", "electricity", "colocation", "upkeep")
_NAMES = {
    "rent": "the rent",
    "purchase": "the purchase price",
    "years": "the years of use",
    "pue": "PUE",
    "cost_of_capital": "the cost of capital",
}
_MOST_FLIPS = 3
# Years ahead, no rent or running cost is known to within this factor.
_CLOSE = 1.05


def shown(name: str, value: float) -> str:
    is_share = name in ("utilization", "cost_of_capital")
    return f"{100 * value:.3g}%" if is_share else figure(value) if value >= 100 else f"{value:.3g}"


def summary(buy: CostOption, rival: CostOption | None) -> str:
    owning = (
        f"{configuration(buy.accelerator_count, buy.accelerator)} for {buy.years:g} years at"
        f" {shown('utilization', buy.utilization)} utilization costs"
        f" {money(buy.cost_per_accelerator_hour, buy.currency)} per GPU-hour"
    )
    if rival is None:
        return f"Owning {owning}."
    where = "" if rival.option == "rental" else f" {rival.at(rival.option)}"
    rent = f"{figure(rival.cost_per_accelerator_hour)} to rent{where}"
    return f"{_decision(buy, rival)}: owning {owning}, against {rent}. {_saving(rival)}"


def _saving(rival: CostOption) -> str:
    saving = money(rounded(abs(rival.saving_by_buying or 0)), rival.currency)
    least = rival.break_even_utilization
    if rival.break_even_month:
        above = [f"stays cheaper above {least:.0%} utilization"] if least else []
        claims = [f"saves about {saving}", f"pays for itself in month {rival.break_even_month}"]
        return f"Buying {listed([*claims, *above])}."
    if not rival.can_break_even:
        return f"Renting saves about {saving}, and no utilization would make buying cheaper."
    return f"Renting saves about {saving}; buying is cheaper above {least:.0%} utilization."


def _decision(buy: CostOption, rival: CostOption) -> str:
    if rival.cost_per_accelerator_hour > buy.cost_per_accelerator_hour_high * _CLOSE:
        return "Buy"
    is_dearer = rival.cost_per_accelerator_hour < buy.cost_per_accelerator_hour_low / _CLOSE
    return "Rent" if is_dearer else "Too close to call"


def doubts(owned: Ownership, rival: CostOption | None, *, is_priced: bool) -> Iterator[str]:
    if lacking := [name for name in _SUMS if getattr(owned, name) is None]:
        options = listed([f"--{name.replace('_', '-')}" for name in lacking])
        yield f"This leaves out {options}, which you did not give.{_margin(owned, rival, lacking)}"
    if rival is None:
        lack = "No rental can run that many as one job" if is_priced else "No rental has a price"
        yield f"{lack}, so there is nothing to compare with. --rental takes a quote per GPU-hour."
    elif rival.option != "rental":
        yield from rival.doubts(rival.option, has_several_nodes=(rival.instance_count or 1) > 1)


def _margin(owned: Ownership, rival: CostOption | None, lacking: list[str]) -> str:
    """How large the costs that were left out may be before renting wins."""
    if not rival or lacking == ["resale"] or (saving := rival.saving_by_buying or 0) <= 0:
        return ""
    yearly = money(rounded(saving / owned.years), rival.currency)
    return f" Renting wins if they come to over {yearly} a year."


def turning_points(flips: Sequence[Flip], *, is_spot_cheaper: bool) -> Iterator[str]:
    changes = [
        f"{_NAMES.get(flip.input, flip.input)} {'rose' if flip.change > 0 else 'fell'} to"
        f" {shown(flip.input, flip.value)} ({change(flip.change)})"
        for flip in flips[:_MOST_FLIPS]
    ]
    spot = " Spot is passed over, since it can be taken away." * is_spot_cheaper
    if changes or spot:
        yield (
            f"The decision would turn if {listed(changes, 'or')}." * bool(changes) + spot
        ).strip()


def next_steps(buy: CostOption, rival: CostOption | None) -> Iterator[NextStep]:
    if rival is None:
        yield replace(CONNECT_PRICES, purpose="To compare with a cloud")
    hardware = ("--accelerator", buy.accelerator, "--count", buy.accelerator_count)
    yield next_step("To see how fast they train", "predict", "--model", "8B", *hardware)


def assumptions(
    owned: Ownership, rentals: Sequence[CostOption], overhead: Overhead | None
) -> Iterator[str]:
    if owned.electricity or owned.colocation:
        basis = f": {overhead}" if overhead else ""
        yield f"The machines draw {figure(owned.power_kw)} kW at work{basis}."
    if owned.electricity:
        yield f"Electricity is that times a --pue of {owned.pue:g}, and none while they idle."
    if any(row.term == "reserved" for row in rentals):
        yield "A reservation is paid for idle hours too, and to its end."
    if any(row.term == "spot" for row in rentals):
        yield "Spot is at its list price, without the time lost when it is taken away."
    if rentals:
        yield "Rents are taken to stay as they are, and leave out storage and data transfer."
