"""Estimates the effect of each term of a regression, and judges whether it is supported."""

from dataclasses import dataclass, replace
from math import log

import numpy as np
from scipy.sparse.csgraph import connected_components

from trainrank.arrays import Floats
from trainrank.models.intervals import as_fraction
from trainrank.models.regression.design import Design, term_name
from trainrank.models.regression.inference import Evidence, Inference
from trainrank.models.regression.jackknife import Estimate
from trainrank.models.regression.terms import label
from trainrank.rows import Values
from trainrank.text import change, counted, listed

ALPHA = 0.05
# Past this, 97% of a term's variation is that of the others.
MAX_VIF = 30
_TOGETHER = 0.7
_PARTNER = 0.25
_EXACT = 1e-8


@dataclass(frozen=True)
class Finding:
    """What is known of a term or a group of them. Without an estimate, `reason` says why."""

    name: str
    reason: str = ""
    change: str | None = None
    evidence: Evidence | None = None
    estimate: Estimate | None = None
    # The rise of the term that `change` stands for.
    step: float = 1
    vif: float | None = None
    joint_p_value: float | None = None


def term_findings(design: Design, inference: Inference | None) -> list[Finding]:
    found = [Finding(term_name(term, design.rows), why) for term, why in design.refused.items()]
    if inference:
        found += [Finding(name, reason) for name, reason in inference.dropped.items()]
        found += [_term(one, place) for one in inference.evidence for place in one.estimated]
    return found


def joint_findings(inference: Inference) -> list[Finding]:
    return [_joint(one, group) for one in inference.evidence for group in _groups(one)]


def with_verdicts(findings: list[Finding], noun: str, outcome: str) -> list[Values]:
    """The findings as rows with their verdicts, after Bonferroni's correction.

    That keeps the chance of any false `supported` below 5%. Holm's would give a useless term all
    of the 5% once the others are clear, and errors from a few unequal accelerators are too rough
    for that.
    """
    tests = sum(finding.estimate is not None for finding in findings)
    rows = []
    for found in findings:
        row = vars(found) | {"term": found.name, "terms": found.name, "verdict": "not_identified"}
        if evidence := found.evidence:
            row |= {"evidence_unit": evidence.unit, "evidence_count": evidence.units}
        if evidence and found.estimate:
            row |= _effect(found.estimate, found.step, str(found.change), outcome)
            row |= _verdict(found.estimate.p_value, evidence, tests, noun)
        rows.append(row)
    return rows


def _term(evidence: Evidence, place: int) -> Finding:
    term = evidence.regressors[place]
    found = Finding(term.name, evidence.shortage, term.change, evidence, step=term.step)
    if evidence.shortage:
        return found
    if not evidence.correlations[place, place]:
        return replace(found, reason="varies only with workload and scale")
    vif, partners = _inflation(evidence, place)
    if vif is None or vif > MAX_VIF:
        return replace(found, vif=vif, reason=f"moves together with {listed(partners)}")
    estimate = evidence.fit.estimate(evidence.contrast({place: 1}))
    return replace(found, vif=vif, estimate=estimate, reason=f"rests on a single {evidence.unit}")


def _inflation(evidence: Evidence, place: int) -> tuple[float | None, list[str]]:
    """A term's variance inflation factor (None if infinite), and the terms that inflate it."""
    others = [other for other in range(len(evidence.correlations)) if other != place]
    shared = evidence.correlations[others, place]
    weights = np.linalg.lstsq(evidence.correlations[np.ix_(others, others)], shared)[0]
    alone = 1 - float(shared @ weights)
    names = [regressor.name for regressor in evidence.regressors]
    partners = [
        names[other] if other < len(names) else "which values are unknown"
        for other, weight in zip(others, np.abs(weights), strict=True)
        if weight > _PARTNER * np.abs(weights).max()
    ]
    return (1 / alone if alone > _EXACT else None), list(dict.fromkeys(partners))


def _effect(estimate: Estimate, step: float, words: str, outcome: str) -> Values:
    logs = estimate.value, estimate.low, estimate.high
    effect, low, high = (as_fraction(step * value) for value in logs)
    return {
        "estimate": estimate.value,
        "std_error": estimate.error,
        "ci_low": estimate.low,
        "ci_high": estimate.high,
        "p_value": estimate.p_value,
        "effect": effect,
        "effect_low": low,
        "effect_high": high,
        "in_words": f"{words}: {change(effect)} {outcome}, {change(low)} to {change(high)}",
    }


def _verdict(p_value: float, evidence: Evidence, tests: int, noun: str) -> Values:
    corrected, units = min(p_value * tests, 1), counted(evidence.units, evidence.unit)
    if corrected < ALPHA:
        verdict, reason = "supported", f"differs from zero over {units}"
    elif p_value < ALPHA:
        verdict, reason = "inconclusive", f"could be chance among {counted(tests, noun)}"
    else:
        verdict, reason = "inconclusive", f"the interval from {units} includes zero"
    return {"p_corrected": corrected, "verdict": verdict, "reason": reason}


def _groups(evidence: Evidence) -> list[list[int]]:
    places = [place for place in evidence.estimated if evidence.regressors[place].is_doubling]
    if evidence.shortage or len(places) < 2:
        return []
    is_close = evidence.correlations[np.ix_(places, places)] >= _TOGETHER
    count, labels = connected_components(is_close)
    groups = ([p for p, own in zip(places, labels, strict=True) if own == n] for n in range(count))
    return [group for group in groups if len(group) > 1]


def _joint(evidence: Evidence, group: list[int]) -> Finding:
    """The terms' effect as they rise together in the data: to double each would extrapolate."""
    members = [evidence.regressors[place] for place in group]
    spreads = evidence.fit.design[:, group].std(axis=0)
    weights = spreads / spreads.max()
    rises = [f"{label(m.columns[0])} {2**w:.2g}×" for m, w in zip(members, weights, strict=True)]
    return Finding(
        " + ".join(member.name for member in members),
        f"rests on a single {evidence.unit}",
        f"{listed(rises)} together",
        evidence,
        evidence.fit.estimate(evidence.contrast(dict(zip(group, weights, strict=True)))),
        step=log(2),
        joint_p_value=evidence.fit.joint_p_value(group),
    )


def variance_shares(correlations: Floats) -> Floats:
    """Johnson's relative weights, summing to 1; the outcome is the last row and column.

    Terms that move together split what they explain, where order of entry would favour one.
    """
    sizes, vectors = np.linalg.eigh(correlations[:-1, :-1])
    roots, vectors = np.sqrt(sizes[sizes > _EXACT]), vectors[:, sizes > _EXACT]
    orthogonal = (vectors / roots) @ vectors.T @ correlations[:-1, -1]
    weights: Floats = ((vectors * roots) @ vectors.T) ** 2 @ orthogonal**2
    return weights / weights.sum() if weights.sum() > _EXACT else np.full(len(weights), np.nan)
