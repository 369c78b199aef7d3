"""Finds the prices that apply to an accelerator and can run a job, and what they bill for it."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from math import ceil

from trainrank.models.planning.topology import USUAL_NODE
from trainrank.price_terms import OWNED
from trainrank.rows import grouped
from trainrank.units import HOURS_PER_MONTH

# The smallest baseboard that joins accelerators by NVLink or the like.
_SMALLEST_LINKED_NODE = 4


@dataclass(frozen=True)
class Price:
    """A row of the table prices, or the hourly cost of owned hardware."""

    provider: str
    accelerator: str
    variants: list[str]
    accelerators_per_instance: int
    price_per_instance_hour: float
    currency: str | None
    likely_variants: list[str]
    instance: str | None = None
    region: str | None = None
    term: str | None = None
    commitment_months: float | None = None
    has_fabric: bool | None = None
    has_instance_size: bool = False
    priced_at: datetime | None = None
    owned_count: int | None = None

    def instances(self, accelerator_count: int) -> int:
        return ceil(accelerator_count / self.accelerators_per_instance)

    def cost(self, accelerator_count: int, minutes: float) -> float:
        """The cost of that much time, with instances paid for whole."""
        return self.instances(accelerator_count) * self.price_per_instance_hour * minutes / 60

    @property
    def committed_minutes(self) -> float:
        return (self.commitment_months or 0) * HOURS_PER_MONTH * 60

    def bill(self, accelerator_count: int, minutes: float) -> float:
        """The cost of a job, or of the commitment that it signs if that is longer."""
        return self.cost(accelerator_count, max(minutes, self.committed_minutes))


@dataclass(frozen=True)
class Purchase:
    """A row of the table purchase_prices."""

    provider: str
    accelerator: str
    variants: list[str]
    likely_variants: list[str]
    accelerator_count: int | None
    price_per_accelerator: float
    cost_per_accelerator_hour: float
    currency: str | None
    priced_at: datetime | None

    def as_price(self) -> Price:
        """Owned hardware, as a price by the hour for as many accelerators as were bought."""
        return Price(
            self.provider,
            self.accelerator,
            self.variants,
            1,
            self.cost_per_accelerator_hour,
            self.currency,
            self.likely_variants,
            term=OWNED,
            priced_at=self.priced_at,
            owned_count=self.accelerator_count,
        )


@dataclass(frozen=True)
class Machines:
    """What a job runs on. `has_link` is whether a link such as NVLink joins each whole node."""

    accelerator_count: int
    node_count: int | None
    has_link: bool

    @property
    def node_size(self) -> int:
        nodes = self.node_count or ceil(self.accelerator_count / USUAL_NODE)
        return ceil(self.accelerator_count / nodes)


def prices_for(variants: Collection[str], prices: Iterable[Price]) -> list[Price]:
    """Each provider's most exact prices for an accelerator that is one of these variants.

    A price for a vague name, such as H100, holds unless the provider also prices the variant, or
    its instance shows that it is another.
    """
    wanted = _lowered(variants)
    fitting = [
        price
        for price in prices
        if wanted <= _lowered(price.variants) and wanted & _lowered(price.likely_variants)
    ]
    by_provider = grouped(fitting, lambda price: price.provider)
    fewest = {name: min(len(p.variants) for p in own) for name, own in by_provider.items()}
    return [price for price in fitting if len(price.variants) == fewest[price.provider]]


def _lowered(names: Iterable[str]) -> set[str]:
    return set(map(str.lower, names))


def able_to_run(machines: Machines, prices: Iterable[Price]) -> list[Price]:
    """Those of one accelerator's prices whose instances can run the job."""
    able = []
    for own in grouped(prices, lambda price: price.provider).values():
        largest = max(p.accelerators_per_instance * (p.has_fabric is not False) for p in own)
        able += [price for price in own if _can_run(price, machines, largest)]
    return able


def _can_run(price: Price, machines: Machines, largest_instance: int) -> bool:
    count, size = machines.accelerator_count, price.accelerators_per_instance
    if not price.has_instance_size:
        is_joined = price.has_fabric is not False or count <= machines.node_size
        return is_joined and count <= (price.owned_count or count)
    if count <= size:
        return True
    # Smaller instances are slices of the largest, and clouds give a fabric only to whole machines.
    keeps_links = not machines.has_link or size >= min(machines.node_size, _SMALLEST_LINKED_NODE)
    return price.has_fabric is not False and size >= largest_instance and keeps_links


def is_at(provider: str, site: str | None) -> bool:
    """Whether a price's provider is the site of a run, as "aws spot" is "aws", or the reverse."""
    return bool(site) and (
        f"{provider} ".startswith(f"{site} ") or f"{site} ".startswith(f"{provider} ")
    )
