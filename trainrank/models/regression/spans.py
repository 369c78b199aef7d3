"""Cuts the change that an effect is quoted for, such as a doubling, to what the data span."""

from math import expm1, floor, log1p, log10

import numpy as np

from trainrank.arrays import Floats
from trainrank.models.regression.design import Design, Regressor, interaction
from trainrank.models.regression.inference import Evidence, Inference

_ROUNDING = 1e-9
# A term with less than this share of its span left by the others cannot be told from them at all.
_INSEPARABLE = 1e-3


def spanned(regressor: Regressor, design: Design, inference: Inference) -> Regressor:
    """The regressor with a step no longer than two rows differ by, the other terms being equal.

    Its whole range would be no such limit: tensor cores range almost threefold, but by little
    between accelerators of like memory and link.
    """
    if regressor.parts:
        return interaction(tuple(spanned(part, design, inference) for part in regressor.parts))
    if regressor.is_discrete:
        return regressor
    evidence = inference.evidence_for(regressor.name)
    whole = span(regressor, regressor.values, design, evidence)
    alone = span(regressor, _beyond_others(evidence, regressor.name), design, evidence)
    # An interaction may be identified where one of its terms is not.
    longest = min(whole, alone) if alone > _INSEPARABLE * whole else whole
    if not 0 < longest < regressor.step - _ROUNDING:
        return regressor
    step = log1p(_floored(expm1(longest))) if regressor.is_doubling else _floored(longest)
    return regressor.with_step(step)


def span(regressor: Regressor, values: Floats, design: Design, evidence: Evidence) -> float:
    """The widest gap in `values` between two rows that the fit compares, and that have the term."""
    known = design.rows.known(regressor.columns[0])
    strata, count = evidence.fit.strata[known], evidence.fit.strata.max() + 1
    highest, lowest = np.full(count, -np.inf), np.full(count, np.inf)
    np.maximum.at(highest, strata, values[known])
    np.minimum.at(lowest, strata, values[known])
    return float((highest - lowest).max())


def _beyond_others(evidence: Evidence, name: str) -> Floats:
    """What is left of a term once the others are held equal, as in an added-variable plot."""
    place = evidence.places[name]
    term, others = evidence.fit.design[:, place], np.delete(evidence.fit.design, place, axis=1)
    left: Floats = term - others @ np.linalg.lstsq(others, term)[0]
    return left


def _floored(size: float) -> float:
    """A size cut to two significant digits, so that the words give exactly the step."""
    unit = 10.0 ** (floor(log10(size)) - 1)
    return floor(size / unit + _ROUNDING) * unit
