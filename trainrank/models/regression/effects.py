"""Each term's effect and verdict, and those of terms that move together."""

from math import log

import numpy as np
from scipy.sparse.csgraph import connected_components

from trainrank.arrays import Floats
from trainrank.models.intervals import as_fraction
from trainrank.models.regression.design import Design, term_name
from trainrank.models.regression.inference import Evidence, Inference
from trainrank.models.regression.jackknife import Estimate
from trainrank.models.regression.terms import label
from trainrank.rows import Row
from trainrank.text import change, counted, listed

ALPHA = 0.05
# Past this, 97% of a term's variation is that of the others.
MAX_VIF = 30
_TOGETHER = 0.7
_PARTNER = 0.25
_EXACT = 1e-8


def coefficients(design: Design, inference: Inference | None, outcome: str) -> list[Row]:
    rows = [
        _unidentified(term_name(term, design.rows), reason)
        for term, reason in design.refused.items()
    ]
    if inference:
        rows += [_unidentified(name, reason) for name, reason in inference.dropped.items()]
        rows += [_term(one, place, outcome) for one in inference.evidence for place in one.own]
    return _judged(rows, "term")


def joint_effects(inference: Inference, outcome: str) -> list[Row]:
    rows = [_joint(one, group, outcome) for one in inference.evidence for group in _groups(one)]
    return _judged(rows, "group")


def _unidentified(term: str, reason: str) -> Row:
    return {"term": term, "verdict": "not_identified", "reason": reason}


def _term(evidence: Evidence, place: int, outcome: str) -> Row:
    regressor = evidence.regressors[place]
    row: Row = {"term": regressor.name, "change": regressor.change}
    row |= _counted(evidence)
    if evidence.lack:
        return row | _unidentified(regressor.name, evidence.lack)
    if not evidence.correlations[place, place]:
        return row | _unidentified(regressor.name, "varies only with workload and scale")
    vif, partners = _inflation(evidence, place)
    row |= {"vif": vif}
    if vif is None or vif > MAX_VIF:
        return row | _unidentified(regressor.name, f"moves together with {listed(partners)}")
    estimate = evidence.fit.estimate(evidence.contrast({place: 1}))
    if estimate is None:
        return row | _unidentified(regressor.name, f"rests on a single {evidence.unit}")
    return row | _effect(estimate, regressor.step, regressor.change, outcome)


def _counted(evidence: Evidence) -> Row:
    return {"evidence_unit": evidence.unit, "evidence_count": evidence.units}


def _inflation(evidence: Evidence, place: int) -> tuple[float | None, list[str]]:
    """The VIF, None where it is infinite, and the terms that make it."""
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


def _effect(estimate: Estimate, step: float, words: str, outcome: str) -> Row:
    effect, low, high = (
        as_fraction(step * value) for value in (estimate.value, estimate.low, estimate.high)
    )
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


def _judged(rows: list[Row], noun: str) -> list[Row]:
    """Bonferroni's correction keeps the chance of any false `supported` below 5%.

    Holm's would give a useless term all of that 5% once the others are clear, and errors from a
    few unequal chips are not exact enough to spend it.
    """
    tested = [row for row in rows if "verdict" not in row]
    for row in tested:
        p_value = min(row["p_value"] * len(tested), 1)
        evidence = counted(row["evidence_count"], row["evidence_unit"])
        if p_value < ALPHA:
            verdict, reason = "supported", f"differs from zero over {evidence}"
        elif row["p_value"] < ALPHA:
            verdict, reason = "inconclusive", f"could be chance among {counted(len(tested), noun)}"
        else:
            verdict, reason = "inconclusive", f"the interval from {evidence} includes zero"
        row |= {"p_corrected": p_value, "verdict": verdict, "reason": reason}
    return rows


def _groups(evidence: Evidence) -> list[list[int]]:
    places = [place for place in evidence.own if evidence.regressors[place].is_doubling]
    if evidence.lack or len(places) < 2:
        return []
    is_close = evidence.correlations[np.ix_(places, places)] >= _TOGETHER
    count, labels = connected_components(is_close)
    groups = ([p for p, own in zip(places, labels, strict=True) if own == n] for n in range(count))
    return [group for group in groups if len(group) > 1]


def _joint(evidence: Evidence, group: list[int], outcome: str) -> Row:
    """In the proportions in which they rise in the data: to double each would extrapolate."""
    members = [evidence.regressors[place] for place in group]
    spreads = evidence.fit.design[:, group].std(axis=0)
    weights = spreads / spreads.max()
    rises = [f"{label(m.columns[0])} {2**w:.2g}×" for m, w in zip(members, weights, strict=True)]
    words = f"{listed(rises)} together"
    row: Row = {"terms": " + ".join(member.name for member in members), "change": words}
    row |= _counted(evidence) | {"joint_p_value": evidence.fit.joint_p_value(group)}
    estimate = evidence.fit.estimate(evidence.contrast(dict(zip(group, weights, strict=True))))
    if estimate is None:
        return row | {"verdict": "not_identified", "reason": f"rests on a single {evidence.unit}"}
    return row | _effect(estimate, log(2), words, outcome)


def variance_shares(correlations: Floats) -> Floats:
    """Johnson's relative weights, summing to 1; the outcome is the last row and column.

    Terms that move together split what they explain, where order of entry would favour one.
    """
    sizes, vectors = np.linalg.eigh(correlations[:-1, :-1])
    roots, vectors = np.sqrt(sizes[sizes > _EXACT]), vectors[:, sizes > _EXACT]
    orthogonal = (vectors / roots) @ vectors.T @ correlations[:-1, -1]
    weights: Floats = ((vectors * roots) @ vectors.T) ** 2 @ orthogonal**2
    return weights / weights.sum() if weights.sum() > _EXACT else np.full(len(weights), np.nan)
