"""Chooses, from the published rents and purchase prices, one for each accelerator of `upgrade`."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from trainrank.answers.options import Several
from trainrank.answers.prices import load_prices
from trainrank.answers.reader import Reader
from trainrank.answers.upgrade_rows import BUY
from trainrank.answers.upgrade_steps import Machines
from trainrank.models.cost import prices as cost
from trainrank.models.cost.prices import Price, Purchase
from trainrank.models.upgrades.steps import Machine
from trainrank.price_terms import ON_DEMAND, OWNED


def saved_prices(data: Reader, provider: Several, region: Several, term: Several) -> list[Price]:
    """The published prices on those terms. Owned hardware has its purchase price, not an hour's."""
    prices = load_prices(data, provider=provider, region=region, term=term)
    bought = [
        replace(purchase.as_price(), price_per_instance_hour=purchase.price_per_accelerator)
        for purchase in data.table(Purchase, "purchase_prices")
        if purchase.as_price() in prices
    ]
    return bought + [price for price in prices if price.term != OWNED]


def price_of_one(price: Price) -> float:
    return price.price_per_instance_hour / price.accelerators_per_instance


@dataclass(frozen=True)
class Market:
    """The published prices, and the number of accelerators that a rental must run, if known."""

    prices: list[Price]
    machines: Machines
    count: int | None

    def in_currency(self, currencies: Collection[str]) -> "Market":
        """Without the prices in other currencies; with all of them if none is named."""
        kept = [p for p in self.prices if not currencies or p.currency in (None, *currencies)]
        if len(kept) < len(self.prices):
            self.machines.data.warnings.append(
                "Your saved prices are left out, as they are in another currency than --price."
            )
        return replace(self, prices=kept)

    def cheapest(self, pay: str, present: Machine, others: list[Machine]) -> dict[str, Price]:
        """Each accelerator's lowest price, all on one term: on demand, if the present has that."""
        offers = {one.accelerator: self._offers(pay, one) for one in (*others, present)}
        first = offers[present.accelerator] or [p for some in offers.values() for p in some]
        if not first:
            return {}
        base = min(first, key=lambda p: (_term(p)[0] != ON_DEMAND, price_of_one(p)))
        alike = {n: [p for p in some if _term(p) == _term(base)] for n, some in offers.items()}
        return {name: min(some, key=price_of_one) for name, some in alike.items() if some}

    def _offers(self, pay: str, machine: Machine) -> list[Price]:
        names = self.machines.names
        variants = names.variants(machine.accelerator) or [machine.accelerator]
        of_kind = [price for price in self.prices if (price.term == OWNED) == (pay == BUY)]
        offers = [p for p in cost.prices_for(variants, of_kind) if self._meant_by(p) in variants]
        if pay == BUY or not self.count:
            return offers
        return cost.able_to_run(cost.Machines(self.count, None, machine.has_link), offers)

    def _meant_by(self, price: Price) -> str:
        """The one variant that a price is taken for, or a step to its sibling would seem free."""
        names = self.machines.names
        known = [name for name in price.likely_variants if names.is_known(name)]
        return max(known, key=names.evidence, default=price.accelerator)


def _term(price: Price) -> tuple[str, float | None]:
    return price.term or ON_DEMAND, price.commitment_months
