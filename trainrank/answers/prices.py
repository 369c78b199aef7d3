"""Reads a publication's prices for a question, and says what to beware of in one."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from trainrank.answers.answer import next_step
from trainrank.answers.filters import Filters
from trainrank.answers.options import Amount, Several, parts
from trainrank.answers.reader import Reader
from trainrank.clock import utc_now
from trainrank.errors import UserError, near_matches
from trainrank.models.cost.prices import Price, Purchase
from trainrank.models.planning.facility import MOST_PUE, USUAL_PUE
from trainrank.models.planning.topology import USUAL_NODE
from trainrank.parsing import amounts
from trainrank.price_terms import ON_DEMAND, OWNED, SPOT, TERMS
from trainrank.text import counted, listed

# A pulled list is renewed every night, and a quote seldom holds for longer than this.
_STALE_DAYS = 7
CONNECT_PRICES = next_step("To see costs, connect a price list", "connect", "prices", "lambda")


@dataclass(frozen=True, kw_only=True)
class Terms:
    """Where and on which terms a price holds."""

    region: str | None = None
    # All of the provider's regions in which it is the same.
    regions: list[str] | None = None
    term: str | None = None
    instance: str | None = None
    instance_count: int | None = None
    commitment_months: float | None = None
    has_fabric: bool | None = None
    priced_at: datetime | None = None

    @classmethod
    def of(cls, price: Price, count: int, others: list[Price]) -> "Terms":
        def same(one: Price) -> tuple[object, ...]:
            return one.provider, one.instance, one.commitment_months, one.price_per_instance_hour

        regions = {one.region for one in others if one.region and same(one) == same(price)}
        return cls(
            region=price.region,
            regions=sorted(regions) or None,
            term=price.term,
            instance=price.instance,
            instance_count=price.instances(count) if price.has_instance_size else None,
            commitment_months=price.commitment_months,
            has_fabric=price.has_fabric,
            priced_at=price.priced_at,
        )

    def at(self, provider: str) -> str:
        """As in "at aws on demand in us-east-1". A provider's name holds any other term."""
        if self.term == OWNED:
            return f"on your own hardware ({provider})"
        others = len(self.regions or [self.region]) - 1
        region = f" in {self.region}" + f" (or {counted(others, 'other region')})" * bool(others)
        term = " on demand" * (self.term == ON_DEMAND)
        return f"at {provider}{term}{region if self.region else ''}"

    def doubts(self, provider: str, *, has_several_nodes: bool) -> Iterator[str]:
        if has_several_nodes and self.has_fabric is None and self.term != OWNED:
            yield (
                f"The price list does not name the network at {provider}. A job on several machines"
                " needs a fast one, such as InfiniBand: ask before you order."
            )
        if self.priced_at and (age := (utc_now() - self.priced_at).days) > _STALE_DAYS:
            yield f"The price at {provider} is {age:,} days old (of {self.priced_at:%Y-%m-%d})."


def load_prices(
    data: Reader, *, provider: Several = None, region: Several = None, term: Several = None
) -> list[Price]:
    """The rentals and the owned hardware that pass --provider, --region and --term."""
    owned = map(Purchase.as_price, data.table(Purchase, "purchase_prices"))
    every = [*data.table(Price, "prices"), *owned]
    prices = Filters(provider=provider).apply(every) if not parts(term) else _at(provider, every)
    if terms := [_term(typed) for typed in parts(term)]:
        prices = [price for price in prices if (price.term or ON_DEMAND) in terms]
    if regions := tuple(_region(typed, every) for typed in parts(region)):
        prices = [price for price in prices if (price.region or "").lower().startswith(regions)]
    if not prices and (terms or regions):
        raise UserError('No price is on those terms. See them with: trainrank query "from prices"')
    return prices


def _at(providers: Several, prices: list[Price]) -> list[Price]:
    """The providers' prices on any terms, whereas a name alone means those on demand."""
    Filters(provider=providers).apply(prices)
    names = tuple(f"{name.lower()} " for name in parts(providers))
    return [price for price in prices if not names or f"{price.provider} ".startswith(names)]


def _term(typed: str) -> str:
    if (term := typed.lower().replace("-", "_").replace(" ", "_")) not in TERMS:
        raise UserError(f'--term is "{typed}". {near_matches(term, TERMS)}')
    return term


def _region(typed: str, prices: list[Price]) -> str:
    known = {price.region.lower() for price in prices if price.region}
    if not any(name.startswith(typed.lower()) for name in known):
        hint = near_matches(typed, known) if known else "Your prices name none."
        raise UserError(f'There is no region "{typed}" here. {hint}')
    return typed.lower()


def hourly_cost_notes(data: Reader, jobs: list[tuple[str | None, int]]) -> Iterator[str]:
    """What a cost for the hours alone leaves out, for jobs by their provider and their count."""
    largest = {provider: max(n for p, n in jobs if p == provider) for provider, _ in set(jobs)}
    prices = [price for price in load_prices(data) if price.provider in largest]
    for name, months in sorted({(p.provider, p.commitment_months or 0) for p in prices}):
        if months:
            yield f"{name} takes a commitment of {months:.3g} months, which trainrank plan bills."
    if any(price.term == SPOT for price in prices):
        yield "Spot can be taken away; trainrank plan counts the time that is lost."
    rented = (p for p in prices if p.term != OWNED and largest[p.provider] > USUAL_NODE)
    if unknown := sorted({price.provider for price in rented if price.has_fabric is None}):
        yield f"Jobs on several machines need a fabric, and none is named at {listed(unknown)}."


def require_currency(option: str, typed: Amount | None, prices: list[Price]) -> None:
    """Refuses a sum whose symbol is of another currency than the prices."""
    signed, stated = amounts.currencies_of(str(typed)), {p.currency for p in prices if p.currency}
    if signed and stated and stated.isdisjoint(signed):
        raise UserError(f'{option} is "{typed}", but your prices are in {min(stated)}; convert it.')


def pue_of(given: Amount | None) -> float:
    pue = USUAL_PUE if given is None else amounts.amount("--pue", str(given))
    if not 1 <= pue <= MOST_PUE:
        raise UserError(f'--pue is "{given}"; expected a number from 1 to {MOST_PUE}, such as 1.3.')
    return pue
