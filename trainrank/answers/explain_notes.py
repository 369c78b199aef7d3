"""What the regressions of one outcome amount to: one estimate for each trait, in sentences."""

import re
from collections.abc import Iterator, Sequence

from trainrank.answers.regressions import (
    Regression,
    Term,
    compute_in_words,
    effect_in_words,
    inseparable_in_words,
)
from trainrank.models.regression.terms import COMPUTE, CUSTOM, term_label
from trainrank.rows import grouped
from trainrank.text import change, counted, interval, listed, more_or_less

_MOST_IN_SUMMARY = 2


def main_terms(models: Sequence[Regression]) -> list[Term]:
    """Each term once, the supported first. An interaction needs support, unless it was typed."""
    by_fit = sorted(models, key=lambda model: -(model.r_squared or 0))
    supported = [term for model in by_fit for term in model.terms if term.is_supported]
    every = [term for model in models for term in model.terms]
    estimated = [term for term in every if term.estimate is not None]
    chosen: dict[str, Term] = {}
    for term in (*supported, *estimated, *every):
        if term.is_supported or not term.is_interaction or term.specification == CUSTOM:
            chosen.setdefault(term.term, term)
    return list(chosen.values())


def how_sure(term: Term) -> str:
    """A term's verdict in words."""
    if term.verdict == "not_identified":
        return f"cannot be told: {_plain_reason(term.reason, term.row_noun)}"
    if term.is_supported:
        return "supported, with a caution" if term.warning else "supported"
    is_compute = term.may_be_compute or term.needs_equal_compute
    return "may only reflect compute" if is_compute else "could be chance"


def _plain_reason(reason: str, row_noun: str) -> str:
    """A published reason why a term has no estimate, without the names of columns."""
    reason = re.sub(r"^.* is (known for .*) row(s?)$", rf"\1 {row_noun}\2", reason)
    reason = re.sub(r"log\([^)]*\)", lambda term: term_label(term[0]), reason)
    reason = reason.replace("chips", "kinds of accelerator")
    return re.sub(r"\bchip\b", "kind of accelerator", reason)


def summary(first: Regression, terms: list[Term]) -> str:
    origin = "MLPerf" if first.source == "mlperf" else "your"
    scope = f"On {origin} {first.row_noun}s of {first.workload}"
    scope = f"Across all {origin} workloads" if first.is_pooled else scope
    supported = [term for term in terms if term.is_supported]
    if supported:
        lead, *others = supported[:_MOST_IN_SUMMARY]
        effects = [f"{lead.subject} is associated with {_effect(lead)}"]
        effects += [f"{term.subject} with {_effect(term)}" for term in others]
        rest = len(supported) - _MOST_IN_SUMMARY
        more = f" The table has {counted(rest, 'more supported effect')}." * (rest > 0)
        return f"{scope}, {', and '.join(effects)}.{more}"
    if any(term.estimate is not None for term in terms):
        return (
            f"{scope}, no single trait or setting is clearly associated with {first.outcome_name}."
            " That does not show that none matters."
        )
    return f"{scope}, there is too little to tell what any trait does for {first.outcome_name}."


def _effect(term: Term) -> str:
    within = interval(term.effect_low, term.effect_high)
    return f"{more_or_less(term.effect or 0, term.outcome_name)} (95% range {within})"


def findings(models: Sequence[Regression], terms: list[Term]) -> Iterator[str]:
    first = models[0]
    yield _evidence(first, terms)
    yield from (text for term, text in disagreements(models, terms) if term.is_supported)
    for term in (term for term in terms if term.warning and term.is_supported):
        yield f"Take care with {term.name}. {term.warning}."
    yield from compute_in_words(terms)
    if first.specification == CUSTOM and any(term.may_be_compute for term in terms):
        yield f"To judge every term at equal compute, add {COMPUTE} to --terms."
    for joint in (joint for joint in first.joint_effects if joint.verdict == "supported"):
        yield f"Traits that rise together are surer as one: {effect_in_words(joint)}."
    for model in (model for model in models if model.specification == "as_asked"):
        verdicts = {term.verdict for term in model.terms if term.evidence_unit == "chip"}
        if "inconclusive" in verdicts and "supported" not in verdicts:
            yield (
                "What memory, link bandwidth and tensor cores are each worth cannot be told from"
                f" {model.kinds}, as they rise together with compute."
            )
    yield from inseparable_in_words(terms)


def _evidence(first: Regression, terms: list[Term]) -> str:
    basis = f"Based on {counted(first.observations, first.row_noun)} on {first.kinds}"
    if all(term.estimate is None for term in terms):
        return f"{basis}. Each trait must be known, and vary, on enough of them."
    equal = "workload and accelerator count" if first.is_pooled else "accelerator count"
    return f"{basis}, compared at equal {equal}. These are associations, not causes."


def disagreements(models: Sequence[Regression], terms: list[Term]) -> Iterator[tuple[Term, str]]:
    """Each term to which another model gives the opposite sign, with a sentence on why."""
    by_name = grouped((term for model in models for term in model.terms), lambda term: term.term)
    for term in terms:
        opposed = (t for t in by_name[term.term] if (t.effect or 0) * (term.effect or 0) < 0)
        if other := next(opposed, None):
            others = [t for t in by_name if t != term.term and _is_in(by_name[t], term, other)]
            why = "they hold different traits equal"
            why += f", such as {listed([term_label(name) for name in others[:2]])}" * bool(others)
            yield (
                term,
                f"The models give {term.name} opposite signs ({change(term.effect)} and"
                f" {change(other.effect)}), because {why}.",
            )


def _is_in(alike: list[Term], term: Term, other: Term) -> bool:
    """Whether a main term was estimated in the model of `term`, and not in that of `other`."""
    ids = {t.model_id for t in alike if t.estimate is not None and not t.is_interaction}
    return term.model_id in ids and other.model_id not in ids
