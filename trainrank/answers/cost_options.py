"""The rows of `cost`: buying, and each rental with the point at which buying overtakes it."""

from dataclasses import dataclass, replace

from trainrank.answers.prices import Terms
from trainrank.models.cost import ownership
from trainrank.models.cost.ownership import Ownership, Rental
from trainrank.models.cost.prices import Price
from trainrank.price_terms import OWNED


@dataclass(frozen=True, kw_only=True)
class _Figures:
    option: str
    accelerator: str
    accelerator_count: int
    # For an hour of work. The ends are those of the machines' power draw.
    cost_per_accelerator_hour: float
    cost_per_accelerator_hour_low: float
    cost_per_accelerator_hour_high: float
    # Over all the years.
    total_cost: float
    currency: str | None
    years: float
    utilization: float
    # On a rental: from which utilization on buying is cheaper, and when it has paid for itself.
    break_even_utilization: float | None = None
    break_even_utilization_low: float | None = None
    break_even_utilization_high: float | None = None
    break_even_month: int | None = None
    saving_by_buying: float | None = None
    # The list price of the whole instances that are needed, per accelerator.
    price_per_accelerator_hour: float | None = None


@dataclass(frozen=True, kw_only=True)
class CostOption(Terms, _Figures):
    """One way to have the accelerators: `buy`, or a provider."""

    @property
    def can_break_even(self) -> bool:
        """Whether any utilization would make buying cheaper than this rental."""
        return self.break_even_utilization is not None and self.break_even_utilization <= 1

    @property
    def rental(self) -> Rental:
        rent = self.price_per_accelerator_hour or 0
        return Rental(rent, self.term == "reserved", self.commitment_months)


def buying(owned: Ownership, ends: list[Ownership], name: str, currency: str | None) -> CostOption:
    low, high = (one.cost_per_hour for one in ends)
    return CostOption(
        option="buy",
        accelerator=name,
        accelerator_count=owned.accelerator_count,
        cost_per_accelerator_hour=owned.cost_per_hour,
        cost_per_accelerator_hour_low=low,
        cost_per_accelerator_hour_high=high,
        total_cost=owned.cost_per_hour * owned.hours_of_work,
        currency=currency,
        years=owned.years,
        utilization=owned.utilization,
        term=OWNED,
    )


def renting(
    price: Price, others: list[Price], owned: Ownership, ends: list[Ownership], buy: CostOption
) -> CostOption:
    count = owned.accelerator_count
    rent = price.cost(count, 60) / count
    rental = Rental(rent, price.term == "reserved", price.commitment_months)
    hourly = rental.cost_per_hour(owned)
    usual, low, high = (ownership.break_even_utilization(one, rental) for one in (owned, *ends))
    return replace(
        buy,
        option=price.provider,
        cost_per_accelerator_hour=hourly,
        cost_per_accelerator_hour_low=hourly,
        cost_per_accelerator_hour_high=hourly,
        total_cost=hourly * owned.hours_of_work,
        break_even_utilization=usual,
        break_even_utilization_low=low,
        break_even_utilization_high=high,
        break_even_month=ownership.break_even_month(owned, rental),
        saving_by_buying=hourly * owned.hours_of_work - buy.total_cost,
        price_per_accelerator_hour=rent,
        **vars(Terms.of(price, count, others)),
    )
