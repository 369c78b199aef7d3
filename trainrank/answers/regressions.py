"""The rows of the regression tables, and a regression's findings in sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from trainrank.models.regression.terms import OUTCOMES, short_change
from trainrank.rows import grouped
from trainrank.text import change, counted, interval, listed

_TITLES = {
    "best_supported": "Best supported traits",
    "as_asked": "Memory, link and tensor cores",
    "custom": "Your terms",
}


@dataclass(frozen=True)
class RegressionKey:
    """What one regression is of, and how much evidence it has."""

    source: str
    workload: str
    outcome: str
    specification: str
    observations: int
    chips: int
    model_id: str

    @property
    def title(self) -> str:
        return _TITLES[self.specification]

    @property
    def outcome_name(self) -> str:
        return OUTCOMES[self.outcome]


@dataclass(frozen=True)
class Term(RegressionKey):
    """One term of a regression. It has no figures if its verdict is not_identified."""

    term: str
    position: int
    change: str | None
    effect: float | None
    effect_low: float | None
    effect_high: float | None
    in_words: str | None
    estimate: float | None
    std_error: float | None
    ci_low: float | None
    ci_high: float | None
    p_value: float | None
    p_corrected: float | None
    evidence_unit: str | None
    evidence_count: int | None
    verdict: str
    reason: str
    vif: float | None
    variance_share: float | None
    warning: str | None
    is_pooled: bool

    @property
    def label(self) -> str:
        return short_change(self.change or self.term)


@dataclass(frozen=True)
class JointEffect:
    """The combined effect of traits that rise together."""

    model_id: str
    change: str
    effect: float | None
    effect_low: float | None
    effect_high: float | None
    verdict: str
    joint_p_value: float | None


@dataclass(frozen=True)
class Influence:
    """An observation that weighs heavily on a regression, by Cook's distance."""

    model_id: str
    observation: str
    cooks_distance: float
    residual: float


@dataclass(frozen=True)
class MatchedPair:
    """Two similar accelerators compared directly, beside what a regression implies."""

    model_id: str
    base_accelerator: str
    accelerator: str
    effect: float
    effect_low: float | None
    effect_high: float | None
    matches: int
    model_effect: float | None
    disagrees: bool | None


@dataclass(frozen=True)
class Regression(RegressionKey):
    """A regression with its diagnostics, terms, joint effects and influential observations."""

    is_pooled: bool
    left_out: str | None
    r_squared: float | None
    r_squared_without_hardware: float | None
    hardware_gain: float | None
    held_out_error: float | None
    held_out_error_without_hardware: float | None
    main_vendor: str | None
    main_vendor_error: float | None
    terms: Sequence[Term] = ()
    joint_effects: Sequence[JointEffect] = ()
    influences: Sequence[Influence] = ()

    @property
    def heading(self) -> str:
        rows = counted(self.observations, "result" if self.source == "mlperf" else "run")
        return f"{self.title}: {rows} on {counted(self.chips, 'accelerator')}"

    def findings(self) -> Iterator[str]:
        unidentified = (term for term in self.terms if term.verdict == "not_identified")
        for reason, alike in grouped(unidentified, lambda term: term.reason).items():
            yield f"Not identified: {listed([term.term for term in alike])} ({reason})."
        if by_run := [t.term for t in self.terms if t.evidence_unit == "run" and t.in_words]:
            yield f"Varied on one accelerator, so each run counts as evidence: {listed(by_run)}."
        for joint in self.joint_effects:
            if joint.effect is not None:
                yield f"As one: {effect_in_words(joint)}{_joint_test(joint.joint_p_value)}."
        yield from (f"Warning on {t.term}: {t.warning}." for t in self.terms if t.warning)
        if fit := " ".join(self._fit()):
            yield fit

    def _fit(self) -> Iterator[str]:
        if self.hardware_gain:
            without = self.r_squared_without_hardware
            yield f"R² is {self.r_squared:.3f}, and {without:.3f} without hardware terms."
        if self.held_out_error is not None:
            vendor = self.main_vendor and self.main_vendor_error != self.held_out_error
            yield (
                f"On an accelerator left out it errs by {self.held_out_error:.1%} at the median"
                + (f" ({self.main_vendor}: {self.main_vendor_error:.1%})" if vendor else "")
                + f", against {self.held_out_error_without_hardware:.1%} without hardware terms."
            )
            if self.influences:
                most = max(self.influences, key=lambda row: row.cooks_distance)
                yield f"It leans most on {most.observation}, {change(most.residual)} off its fit."
        if self.left_out:
            yield f"Left out: {self.left_out}."


def effect_in_words(row: Term | JointEffect) -> str:
    return f"{row.change}, {change(row.effect)} ({interval(row.effect_low, row.effect_high)})"


def _joint_test(p_value: float | None) -> str:
    if p_value is None:
        return ""
    return "; joint p < 0.001" if p_value < 0.001 else f"; joint p = {p_value:.3f}"
