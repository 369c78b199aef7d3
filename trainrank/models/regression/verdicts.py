"""Judges whether each finding of a regression is supported, and writes it as a row."""

from dataclasses import dataclass

from trainrank.models.intervals import as_fraction
from trainrank.models.regression.effects import Finding
from trainrank.models.regression.inference import Evidence, Inference
from trainrank.models.regression.jackknife import Estimate
from trainrank.models.regression.terms import ALPHA, COMPUTE
from trainrank.rows import Values
from trainrank.text import change, counted

# An effect that shrinks further at equal compute is no longer the one that was quoted.
_LEAST_KEPT = 0.75


@dataclass(frozen=True)
class Refits:
    """The same model with peak compute added, and with its outliers kept, where those differ."""

    with_compute: Inference | None = None
    with_outliers: Inference | None = None


_NO_REFITS = Refits()


def with_verdicts(
    findings: list[Finding], noun: str, outcome: str, refits: Refits = _NO_REFITS
) -> list[Values]:
    """The findings as rows with their verdicts, after Bonferroni's correction.

    That keeps the chance of any false `supported` below 5%. Holm's would give a useless term all
    of the 5% once the others are clear, and errors from a few unequal accelerators are too rough
    for that.
    """
    tests = sum(finding.estimate is not None for finding in findings)
    rows = []
    for found in findings:
        row = vars(found) | {"term": found.name, "terms": found.name, "verdict": "not_identified"}
        # The row outlives the fit, whose arrays have a value for every run.
        del row["evidence"]
        if evidence := found.evidence:
            row |= {"evidence_unit": evidence.unit, "evidence_count": evidence.units}
        if evidence and (estimate := found.estimate):
            row |= _figures(found, estimate, outcome)
            row |= _verdict(estimate.p_value, evidence, tests, noun)
            if refits.with_compute:
                row |= _at_equal_compute(row, found, found.evidence_in(refits.with_compute), tests)
            if refits.with_outliers:
                row |= _with_outliers(row, found, found.evidence_in(refits.with_outliers), tests)
        rows.append(row)
    return rows


def _figures(found: Finding, estimate: Estimate, outcome: str) -> Values:
    return {
        "estimate": estimate.value,
        "std_error": estimate.error,
        "ci_low": estimate.low,
        "ci_high": estimate.high,
        "p_value": estimate.p_value,
        "term_step": found.step,
        "in_words": f"{found.change}: {_in_words(estimate, found.step, f' {outcome}')}",
        **_effects("effect", estimate, found.step),
    }


def _effects(name: str, estimate: Estimate | None, step: float) -> Values:
    if estimate is None:
        return {}
    effect, low, high = _fractions(estimate, step)
    return {name: effect, f"{name}_low": low, f"{name}_high": high}


def _in_words(estimate: Estimate, step: float, of: str = "") -> str:
    effect, low, high = map(change, _fractions(estimate, step))
    return f"{effect}{of}, {low} to {high}"


def _fractions(estimate: Estimate, step: float) -> list[float]:
    """The effect of a step, and the ends of its interval."""
    return [as_fraction(step * value) for value in (estimate.value, estimate.low, estimate.high)]


def _verdict(p_value: float, evidence: Evidence, tests: int, noun: str) -> Values:
    corrected, units = min(p_value * tests, 1), counted(evidence.units, evidence.unit)
    if corrected < ALPHA:
        verdict, reason = "supported", f"differs from zero over {units}"
    elif p_value < ALPHA:
        verdict, reason = "inconclusive", f"could be chance among {counted(tests, noun)}"
    else:
        verdict, reason = "inconclusive", f"the interval from {units} includes zero"
    return {"p_corrected": corrected, "verdict": verdict, "reason": reason}


def _at_equal_compute(row: Values, found: Finding, refit: Evidence, tests: int) -> Values:
    """The effect beside compute, and another verdict if it does not hold there."""
    # Within one accelerator compute is equal already, unless a team states otherwise.
    if not any(COMPUTE in regressor.columns for regressor in refit.regressors):
        return {}
    held = refit.estimate(found.weights)
    changes = _effects("effect_at_equal_compute", held, found.step)
    if held:
        changes["in_words"] = f"{row['in_words']}; at equal compute {_in_words(held, found.step)}"
    if row["verdict"] == "supported" and (doubt := _doubt(found.estimate, held, tests)):
        changes |= {"verdict": "inconclusive", "reason": doubt}
    return changes


def _doubt(alone: Estimate | None, held: Estimate | None, tests: int) -> str:
    """Why an effect that differs from zero may be that of compute, or ""."""
    if alone is None or held is None:
        return "cannot be estimated with compute held equal"
    if held.value / alone.value < _LEAST_KEPT:
        return "falls once compute is held equal"
    return "could be chance once compute is held equal" if held.p_value * tests >= ALPHA else ""


def _with_outliers(row: Values, found: Finding, refit: Evidence, tests: int) -> Values:
    """The effect with the outliers kept, and a warning if its support depends on their absence."""
    kept = refit.estimate(found.weights)
    changes = _effects("effect_with_outliers", kept, found.step)
    if row["verdict"] == "supported" and kept and kept.p_value * tests >= ALPHA:
        effect = _in_words(kept, found.step)
        weak = f"with them it is {effect}, which could be chance among {tests} terms"
        changes["warning"] = f"It is supported only without the outliers; {weak}"
    return changes
