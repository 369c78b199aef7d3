"""The rows of the regression tables, and a regression's findings in sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from trainrank.answers.column_names import in_words
from trainrank.models.regression.terms import ALPHA, OUTCOMES, term_label
from trainrank.rows import grouped
from trainrank.submitters import proper_name
from trainrank.text import change, configuration, counted, figure, interval, joined, listed

_TITLES = {
    "best_supported": "Best supported traits",
    "as_asked": "Memory, link and tensor cores",
    "custom": "Your terms",
}
_SUBJECTS = {"link_is_bridge": "linking GPUs by a bridge", "years": "a result one year newer"}
_MOST_OUTLIERS = 20
_LEAST_MOVE = 0.005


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

    @property
    def row_noun(self) -> str:
        return "result" if self.source == "mlperf" else "run"

    @property
    def kinds(self) -> str:
        return f"{counted(self.chips, 'kind')} of accelerator"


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
    # An older publication lacks these, and the other fields of this file that default to None.
    term_step: float | None = None
    effect_at_equal_compute: float | None = None
    effect_at_equal_compute_low: float | None = None
    effect_at_equal_compute_high: float | None = None
    effect_with_outliers: float | None = None
    effect_with_outliers_low: float | None = None
    effect_with_outliers_high: float | None = None
    inseparable_from: str | None = None
    separating_run: str | None = None
    outlier_count: int | None = None

    @property
    def name(self) -> str:
        return _in_words(self.term)

    @property
    def subject(self) -> str:
        """The change that its effect is of, as the subject of a sentence."""
        return _SUBJECTS.get(self.term) or (self.change or self.name).removeprefix("with ")

    @property
    def is_supported(self) -> bool:
        return self.verdict == "supported"

    @property
    def is_interaction(self) -> bool:
        return ":" in self.term

    @property
    def may_be_compute(self) -> bool:
        """Whether it differs from zero, and yet is not supported once compute is held equal."""
        is_clear = self.p_corrected is not None and self.p_corrected < ALPHA
        return is_clear and self.verdict != "supported"

    @property
    def needs_equal_compute(self) -> bool:
        """Whether it looks real by its interval, and so should stand beside its effect then."""
        is_clear = self.p_value is not None and self.p_value < ALPHA
        return is_clear and self.effect_at_equal_compute is not None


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
    effect_at_equal_compute: float | None = None
    effect_at_equal_compute_low: float | None = None
    effect_at_equal_compute_high: float | None = None


@dataclass(frozen=True)
class Observation:
    """A result or run of a regression, with its system and how far it is off the fit."""

    model_id: str
    observation: str
    residual: float
    workload: str
    submitter: str | None
    system: str | None
    accelerator: str | None
    accelerator_count: int
    round: str | None

    @property
    def description(self) -> str:
        hardware = configuration(self.accelerator_count, self.accelerator)
        origin = f"round {self.round}" if self.round else f"run {self.observation}"
        system = " ".join(filter(None, [proper_name(self.submitter), self.system]))
        return f"{self.workload} on {joined(system, hardware, origin)}"


@dataclass(frozen=True)
class Influence(Observation):
    """An observation that weighs heavily on a regression, by Cook's distance."""

    cooks_distance: float
    most_moved_term: str | None = None
    effect_without: float | None = None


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
    """A regression with its diagnostics, terms, joint effects and notable observations."""

    is_pooled: bool
    left_out: str | None
    r_squared: float | None
    r_squared_without_hardware: float | None
    hardware_gain: float | None
    held_out_error: float | None
    held_out_error_without_hardware: float | None
    main_vendor: str | None
    main_vendor_error: float | None
    outlier_count: int | None = None
    terms: Sequence[Term] = ()
    joint_effects: Sequence[JointEffect] = ()
    influences: Sequence[Influence] = ()
    outliers: Sequence[Observation] = ()

    @property
    def heading(self) -> str:
        return f"{self.title}: {counted(self.observations, self.row_noun)} on {self.kinds}"

    def findings(self, *, details: bool = False) -> Iterator[str]:
        unidentified = (term for term in self.terms if term.verdict == "not_identified")
        for reason, alike in grouped(unidentified, lambda term: term.reason).items():
            yield f"Cannot be told: {listed([term.name for term in alike])} ({reason})."
        yield from inseparable_in_words(self.terms)
        if by_run := [t.name for t in self.terms if t.evidence_unit == "run" and t.in_words]:
            yield f"Varied on one accelerator, so each run counts as evidence: {listed(by_run)}."
        for joint in self.joint_effects:
            if joint.effect is not None:
                effect = effect_in_words(joint) + _joint_test(joint.joint_p_value)
                yield f"As one: {effect}{_at_equal_compute(joint)}."
        yield from warnings_in_words(self.terms)
        if fit := " ".join(self._fit()):
            yield fit
        if details:
            yield from self._set_aside()
            yield from self._influences()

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
        if self.left_out:
            yield f"Left out: {self.left_out}."

    def _set_aside(self) -> Iterator[str]:
        for row in self.outliers[:_MOST_OUTLIERS]:
            # A residual rounds to −100% where the outcome is a vanishing share of its fit.
            ratio = max(1 + row.residual, 1e-15)
            size = f"{figure(max(ratio, 1 / ratio))} times {'above' if ratio > 1 else 'below'}"
            yield f"Set aside: {row.description}. Its {self.outcome_name} is {size} the fit."
        if more := len(self.outliers[_MOST_OUTLIERS:]):
            yield f"Set aside: {more:,} more, less far off."
        kept = [
            f"{t.change}, {change(t.effect_with_outliers)}"
            f" ({interval(t.effect_with_outliers_low, t.effect_with_outliers_high)})"
            for t in self.terms
            if t.effect_with_outliers is not None
        ]
        if kept:
            yield f"With nothing set aside: {'; '.join(kept)}."

    def _influences(self) -> Iterator[str]:
        terms = {term.term: term for term in self.terms}
        known = [(r, terms[r.most_moved_term]) for r in self.influences if r.most_moved_term]
        moves = [(row, _moved(term, row)) for row, term in known]
        yield from (f"Influential: {r.description}. Without it, {m}." for r, m in moves if m)
        if moves and not any(move for _, move in moves):
            yield "No effect moves much if one of the most influential rows is left out."


def _in_words(term: str) -> str:
    return " with ".join(in_words(term_label(part)) for part in term.split(":"))


def inseparable_in_words(terms: Sequence[Term]) -> Iterator[str]:
    """A sentence for each two terms that the data cannot separate, with the run that would."""
    tied = (term for term in terms if term.inseparable_from)
    for first, *_ in grouped(tied, lambda t: frozenset([t.term, t.inseparable_from])).values():
        names = f"{term_label(first.term)} from {term_label(str(first.inseparable_from))}"
        run = first.separating_run
        advice = f"To do so, run {run}" if run else "No two accelerators of the catalog would"
        yield f"The data cannot separate {names}. {advice}."


def warnings_in_words(terms: Sequence[Term]) -> Iterator[str]:
    return (f"Warning on {term.term}: {term.warning}." for term in terms if term.warning)


def compute_in_words(terms: Sequence[Term]) -> Iterator[str]:
    """A sentence for each term that would be supported, but for compute."""
    for term in (term for term in terms if term.may_be_compute):
        figures = f"It shows {change(term.effect)}{_at_equal_compute(term)}"
        yield f"Not supported: {term.change}, which {term.reason}. {figures}."


def effect_in_words(row: Term | JointEffect) -> str:
    return f"{row.change}, {change(row.effect)} ({interval(row.effect_low, row.effect_high)})"


def _at_equal_compute(row: Term | JointEffect) -> str:
    if row.effect_at_equal_compute is None:
        return ""
    within = interval(row.effect_at_equal_compute_low, row.effect_at_equal_compute_high)
    return f"; at equal compute, {change(row.effect_at_equal_compute)} ({within})"


def _moved(term: Term, row: Influence) -> str:
    """What leaving a row out does to a term's effect, or "" if that is too little to mention."""
    if abs((term.effect or 0) - (row.effect_without or 0)) < _LEAST_MOVE:
        return ""
    # To a decimal, since one row seldom moves an effect by a whole point.
    now, then = (f"{e:+.1%}".replace("-", "−") for e in (term.effect, row.effect_without))
    return f"{now} becomes {then} for {term.change}"


def _joint_test(p_value: float | None) -> str:
    if p_value is None:
        return ""
    return "; joint p < 0.001" if p_value < 0.001 else f"; joint p = {p_value:.3f}"
