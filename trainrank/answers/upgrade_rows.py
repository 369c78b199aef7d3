"""The rows of `upgrade`: a step, its gain, and what that gain is worth."""

from dataclasses import dataclass, field, replace
from math import inf
from typing import Self

from trainrank.models.upgrades.gains import CHAINED, MATCHED, OWN_RUNS, REGRESSION
from trainrank.models.upgrades.steps import Step
from trainrank.text import counted

BUY, RENT = "buy", "rent"
_COMPARISONS = {MATCHED: "direct", CHAINED: "indirect"}


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """A step's gain in speed with its 95% interval and its evidence; all None if it is unknown."""

    gain: float | None = None
    gain_low: float | None = None
    gain_high: float | None = None
    evidence: str | None = None
    comparison_count: int = 0
    workload_comparison_count: int = 0
    compared_run_count: int | None = None
    through: list[str] = field(default_factory=list)
    also_changes: list[str] = field(default_factory=list)
    separating_run: str | None = None

    @property
    def evidence_in_words(self) -> str:
        if self.compared_run_count:
            return f"{counted(self.compared_run_count, 'run')} of yours"
        if self.evidence not in _COMPARISONS:
            return "specifications alone" if self.evidence == REGRESSION else self.evidence or ""
        comparisons = counted(self.comparison_count, f"{_COMPARISONS[self.evidence]} comparison")
        return comparisons + ", other workloads" * (not self.workload_comparison_count)

    @property
    def gains(self) -> tuple[float, float, float] | None:
        gain, low, high = self.gain, self.gain_low, self.gain_high
        return None if gain is None or low is None or high is None else (gain, low, high)


@dataclass(frozen=True, kw_only=True)
class _Named:
    step: str
    from_accelerator: str
    to_accelerator: str
    memory_gb: float | None
    pcie_generation: int | None


@dataclass(frozen=True, kw_only=True)
class Upgrade(Estimate, _Named):
    """A step up. Money is per accelerator: to buy it, or for an hour of it, as `pay` says."""

    pay: str | None = None
    currency: str | None = None
    present_price: float | None = None
    present_priced_by: str | None = None
    # What the step costs on top of the present price.
    step_price: float | None = None
    priced_by: str | None = None
    gain_per_money: float | None = None
    gain_per_money_low: float | None = None
    gain_per_money_high: float | None = None
    # The step's price at which more of the present accelerator would buy the same speed.
    worth_paying: float | None = None
    worth_paying_low: float | None = None
    worth_paying_high: float | None = None
    # The same as a share of the present price. It equals the gain, and has its interval.
    worth_paying_share: float | None = None
    # yes or no where the whole interval says so; else probably, or probably not.
    pays: str | None = None
    # With a model: its fastest layout after the step, and the part of the gain that memory allows.
    layout: str | None = None
    fits_memory: bool | None = None
    layout_gain: float | None = None
    layout_gain_low: float | None = None
    layout_gain_high: float | None = None

    @classmethod
    def of(cls, step: Step, estimate: Estimate) -> Self:
        return cls(
            step=step.name,
            from_accelerator=step.present.accelerator,
            to_accelerator=step.other.accelerator,
            memory_gb=step.other.memory_gb,
            pcie_generation=step.other.pcie_generation,
            **vars(estimate),
        )

    def valued(self) -> Self:
        """The row with all that follows from its gain and its prices."""
        price, present = self.step_price, self.present_price
        row = replace(self, worth_paying_share=self.gain)
        if self.gains and price and price > 0:
            each, low, high = (gain / price for gain in self.gains)
            row = replace(
                row, gain_per_money=each, gain_per_money_low=low, gain_per_money_high=high
            )
        if self.gains and present:
            worth, low, high = (gain * present for gain in self.gains)
            row = replace(row, worth_paying=worth, worth_paying_low=low, worth_paying_high=high)
            row = row if price is None else replace(row, pays=_verdict(price, worth, low, high))
        return row

    def merit(self, gain: float) -> float:
        """How good a buy the step would be at that gain; only for ordering steps."""
        price = self.step_price or 0
        # Any number can be rented, so there the work for the whole rent counts, and not the extra.
        if self.pay == RENT and self.present_price:
            return (1 + gain) / (self.present_price + price)
        return gain / price if price > 0 else inf if gain >= 0 else -inf

    @property
    def weaknesses(self) -> int:
        """How many of two hold: no result of the workload measures it, and it may gain nothing.

        A team's own runs have neither, since they are the best evidence that there can be.
        """
        if self.evidence == OWN_RUNS:
            return 0
        return (not self.workload_comparison_count) + ((self.gain_low or 0) <= 0)

    @property
    def title(self) -> str:
        """The step as a sentence names it."""
        if self.to_accelerator == self.from_accelerator:
            return self.step
        return f"{self.to_accelerator} ({self.step})"


@dataclass(frozen=True)
class Candidate:
    """A step, and its row as far as it is filled."""

    step: Step
    row: Upgrade


def _verdict(price: float, worth: float, low: float, high: float) -> str:
    if price <= worth:
        return "yes" if price <= low else "probably"
    return "no" if price > high else "probably not"
