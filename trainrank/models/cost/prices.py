"""Finds the prices that apply to an accelerator, and computes a job's cost from them."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from math import ceil

from trainrank.rows import grouped


@dataclass(frozen=True)
class Price:
    """A row of the table prices."""

    provider: str
    accelerator: str
    variants: list[str]
    accelerators_per_instance: int
    price_per_instance_hour: float
    currency: str | None

    def cost(self, accelerator_count: int, minutes: float) -> float:
        """The cost of a job, with instances paid for whole."""
        instances = ceil(accelerator_count / self.accelerators_per_instance)
        return instances * self.price_per_instance_hour * minutes / 60


def prices_for(variants: Collection[str], prices: Iterable[Price]) -> list[Price]:
    """Each provider's most exact prices for an accelerator that is one of these variants.

    A price for a vague name, such as H100, holds unless the provider also prices the variant.
    """
    wanted = set(map(str.lower, variants))
    fitting = [price for price in prices if wanted <= set(map(str.lower, price.variants))]
    by_provider = grouped(fitting, lambda price: price.provider)
    fewest = {name: min(len(p.variants) for p in own) for name, own in by_provider.items()}
    return [price for price in fitting if len(price.variants) == fewest[price.provider]]


def is_at(provider: str, site: str | None) -> bool:
    """Whether a price's provider is the site of a run, as "aws spot" is "aws", or the reverse."""
    return bool(site) and (
        f"{provider} ".startswith(f"{site} ") or f"{site} ".startswith(f"{provider} ")
    )
