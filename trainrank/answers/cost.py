"""The `cost` command: whether to buy accelerators or to rent them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from trainrank.answers import cost_notes
from trainrank.answers.accelerator_names import (
    Accelerator,
    AcceleratorNames,
    as_listed,
    load_accelerators,
)
from trainrank.answers.answer import TypedAnswer
from trainrank.answers.cost_options import CostOption, buying, renting
from trainrank.answers.open_home import OpenHome
from trainrank.answers.options import Amount, Several, share_reading, whole
from trainrank.answers.prices import load_prices, pue_of, require_currency
from trainrank.answers.reader import Reader, question
from trainrank.answers.saving import save_purchase
from trainrank.errors import UserError
from trainrank.models.cost.ownership import BOUNDS, USUAL_YEARS, Flip, Ownership, flips
from trainrank.models.cost.prices import Machines, Price, able_to_run, prices_for
from trainrank.models.planning.facility import Overhead, facility_power
from trainrank.parsing import amounts
from trainrank.parsing.currencies import SYMBOLS
from trainrank.price_terms import OWNED, SPOT
from trainrank.rows import grouped


@dataclass(frozen=True, kw_only=True, repr=False)
class Cost(TypedAnswer[CostOption]):
    """The answer of `cost`: buying, and then each provider's rental, the cheapest first."""

    ownership: Ownership
    # The changes of one input that would turn the decision, the smallest first.
    flips: list[Flip]


def cost(
    opened: OpenHome,
    *,
    accelerator: str,
    count: int | str,
    purchase: Amount,
    years: Amount | None = None,
    utilization: Amount | None = None,
    resale: Amount | None = None,
    cost_of_capital: Amount | None = None,
    electricity: Amount | None = None,
    pue: Amount | None = None,
    colocation: Amount | None = None,
    upkeep: Amount | None = None,
    power: str | None = None,
    rental: Amount | None = None,
    provider: Several = None,
    region: Several = None,
    term: Several = None,
    save: bool = False,
) -> Cost:
    """Compares owning accelerators with each rental, and says when buying breaks even."""
    price = amounts.amount("--purchase", str(purchase))
    owned = Ownership(
        accelerator_count=whole("--count", count) or 1,
        purchase=price,
        years=USUAL_YEARS if years is None else amounts.amount("--years", str(years)),
        utilization=_utilization(utilization),
        resale=_sum("--resale", resale, price),
        cost_of_capital=_share("--cost-of-capital", cost_of_capital),
        electricity=_sum("--electricity", electricity),
        colocation=_sum("--colocation", colocation),
        upkeep=_sum("--upkeep", upkeep, price),
        pue=pue_of(pue),
        power_kw=None if power is None else amounts.kilowatts("--power", str(power)),
    )
    _require_bounds(owned)
    sums = {"purchase": purchase, "resale": resale, "electricity": electricity, "rental": rental}
    sums |= {"colocation": colocation, "upkeep": upkeep}
    answer = _compare(opened, accelerator, owned, sums, provider, region, term)
    diagnostics = [*answer.diagnostics, *[cost_notes.USUAL_YEARS_NOTE] * (years is None)]
    reading = share_reading("--cost-of-capital", cost_of_capital, owned.cost_of_capital)
    saved = [save_purchase(opened.home, answer.records[0], owned)] if save else []
    doubts = [*saved, *reading, *answer.doubts]
    return replace(answer, doubts=doubts, diagnostics=diagnostics)


@question
def _compare(
    data: Reader,
    typed: str,
    given: Ownership,
    sums: dict[str, Amount | None],
    provider: Several,
    region: Several,
    term: Several,
) -> Cost:
    accelerator = _accelerator(data, typed)
    name, count = accelerator.accelerator, given.accelerator_count
    prices = load_prices(data, provider=provider, region=region, term=term)
    for option, text in sums.items():
        require_currency(f"--{option}", text, prices)
    currency = next((p.currency for p in prices if p.currency), None) or _signed(sums["purchase"])
    listed = [price for price in prices_for([name], prices) if price.term != OWNED]
    if (rent := _sum("--rental", sums["rental"])) is not None:
        listed.append(Price("rental", name, [name], 1, rent, currency, [name]))
    able = able_to_run(Machines(count, None, accelerator.has_link), listed)
    (overhead,) = data.table(Overhead, "drawn_power")
    owned, *ends = _with_power(given, accelerator, overhead)
    buy = buying(owned, ends, name, currency)
    rentals = sorted(
        (renting(price, able, owned, ends, buy) for price in _cheapest(able, count)),
        key=lambda row: row.cost_per_accelerator_hour,
    )
    # Spot can be taken away, so it is no like alternative to owning.
    rival = min(rentals, key=lambda row: row.term == SPOT, default=None)
    turning = flips(owned, rival.rental) if rival else []
    return Cost(
        summary=cost_notes.summary(buy, rival),
        records=[buy, *rentals],
        doubts=list(cost_notes.doubts(owned, rival, is_priced=bool(listed))),
        findings=list(
            cost_notes.turning_points(
                turning, is_spot_cheaper=bool(rival) and rival is not rentals[0]
            )
        ),
        diagnostics=list(
            cost_notes.assumptions(owned, rentals, None if given.power_kw else overhead)
        ),
        next_steps=list(cost_notes.next_steps(buy, rival)),
        ownership=owned,
        flips=turning,
    )


def _accelerator(data: Reader, typed: str) -> Accelerator:
    catalog = load_accelerators(data)
    names = AcceleratorNames(
        as_listed(catalog), lambda name: (catalog[name].result_count, 0), data.warnings
    )
    return catalog[names.find(typed)]


def _with_power(owned: Ownership, accelerator: Accelerator, overhead: Overhead) -> list[Ownership]:
    """The purchase at its usual draw, and at the least and the most that systems were seen at."""
    if owned.power_kw:
        return [owned] * 3
    if not accelerator.tdp_w and (owned.electricity or owned.colocation):
        raise UserError(f"The catalog has no TDP for {accelerator.accelerator}; give --power.")
    count = owned.accelerator_count
    drawn = facility_power(count, count * (accelerator.tdp_w or 0) / 1000, overhead, pue=1)
    return [replace(owned, power_kw=kilowatts) for kilowatts in vars(drawn).values()]


def _cheapest(prices: list[Price], count: int) -> Iterator[Price]:
    for own in grouped(prices, lambda price: (price.provider, price.commitment_months)).values():
        yield min(own, key=lambda price: (round(price.cost(count, 60), 6), price.instances(count)))


def _sum(option: str, typed: Amount | None, whole_sum: float | None = None) -> float | None:
    """An amount of money, which may be a percentage of `whole_sum`."""
    if whole_sum and str(typed).endswith("%"):
        return whole_sum * amounts.share(option, str(typed))
    return None if typed is None else amounts.amount_or_zero(option, str(typed))


def _share(option: str, typed: Amount | None) -> float | None:
    return None if typed is None else amounts.share(option, str(typed))


def _utilization(typed: Amount | None) -> float:
    # Nobody means 1% by a bare 1.
    return 1 if typed in (None, 1, "1", "1.0") else amounts.share("--utilization", str(typed))


def _require_bounds(owned: Ownership) -> None:
    for name, (low, high) in (BOUNDS | {"resale": (0, owned.purchase)}).items():
        if (value := getattr(owned, name)) is not None and not low <= value <= high:
            shown = (cost_notes.shown(name, number) for number in (value, low, high))
            raise UserError("--{} is {}; expected {} to {}.".format(name.replace("_", "-"), *shown))


def _signed(typed: Amount | None) -> str | None:
    return next((codes[0] for symbol, codes in SYMBOLS.items() if symbol in str(typed)), None)
