"""Regression diagnostics: the fit, the error on a left-out accelerator, and influential rows."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import orth
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.diagnostic import het_breuschpagan
from statsmodels.stats.stattools import jarque_bera

from trainrank.arrays import Codes, Floats
from trainrank.models.intervals import WIDEST_LOG, as_fraction
from trainrank.models.regression.design import Design, commonest
from trainrank.models.regression.effects import Finding, variance_shares
from trainrank.models.regression.inference import Evidence, correlations, fit_across
from trainrank.models.regression.jackknife import Jackknife
from trainrank.rows import Values

_MAX_INFLUENTIAL = 5
_MIN_SPARE_ROWS = 5
_NO_NOISE = 1e-9


@dataclass(frozen=True)
class Diagnosis:
    summary: Values
    variance_shares: dict[str, float]
    influential: list[Values]


def diagnose(design: Design, across: Evidence, findings: list[Finding]) -> Diagnosis:
    fit = across.fit
    others = [r for r in across.regressors if not r.is_hardware]
    plain = fit_across(design, others)
    residuals = _residuals(fit.design, fit.outcome)
    unexplained = residuals if plain is fit else _residuals(plain.design, plain.outcome)
    summary = _held_out(design, fit, plain)
    if (total := design.outcome.var()) > _NO_NOISE**2 and fit.residual_df > 0:
        summary["r_squared"] = 1 - residuals.var() / total
        summary["r_squared_without_hardware"] = 1 - unexplained.var() / total
        if unexplained.std() > _NO_NOISE:
            summary["hardware_gain"] = max(1 - residuals.var() / unexplained.var(), 0)
    influential = []
    if fit.residual_df >= _MIN_SPARE_ROWS and residuals.std() > _NO_NOISE:
        summary |= _residual_shape(design, fit, residuals)
        influential = _influential(design, fit, residuals, findings)
    return Diagnosis(summary, _shares(across, plain, unexplained), influential)


def _residuals(design: Floats, outcome: Floats) -> Floats:
    if not design.any():
        return outcome
    residuals: Floats = OLS(outcome, orth(design, _NO_NOISE), hasconst=False).fit().resid
    return residuals


def _held_out(design: Design, fit: Jackknife, plain: Jackknife) -> Values:
    """The errors on a left-out accelerator, with and without hardware terms, on the same rows."""
    errors, baseline = (
        np.abs(np.expm1(-one.held_out_residuals.clip(-WIDEST_LOG))) for one in (fit, plain)
    )
    known, vendor = np.isfinite(errors), commonest(design.rows, "vendor")
    if not known.any():
        return {}
    of_vendor = known & (design.rows["vendor"] == vendor)
    row: Values = {
        "held_out_rows": known.sum(),
        "held_out_error": np.median(errors[known]),
        "held_out_error_without_hardware": np.median(baseline[known]),
    }
    if vendor and of_vendor.any():
        return row | {"main_vendor": vendor, "main_vendor_error": np.median(errors[of_vendor])}
    return row


def _residual_shape(design: Design, fit: Jackknife, residuals: Floats) -> Values:
    accelerators = design.rows.codes("chip")
    means = np.bincount(accelerators, residuals) / np.bincount(accelerators)
    _, _, skew, kurtosis = jarque_bera(residuals)
    drivers = np.column_stack([np.ones(len(accelerators)), design.scale, fit.outcome - residuals])
    drivers = drivers[:, [True, *(drivers[:, 1:].std(axis=0) > _NO_NOISE)]]
    uneven = het_breuschpagan(residuals, drivers)[1] if drivers.shape[1] > 1 else None
    return {
        "residual_sd": np.sqrt((residuals**2).sum() / fit.residual_df),
        "residual_skew": skew,
        "residual_kurtosis": kurtosis - 3,
        "residual_chip_share": min(means[accelerators].var() / residuals.var(), 1),
        "uneven_spread_p_value": uneven,
    }


def _influential(
    design: Design, fit: Jackknife, residuals: Floats, findings: list[Finding]
) -> list[Values]:
    """The most influential rows by Cook's distance, among those past the usual 4/n."""
    count, leverages = len(residuals), fit.leverages
    variance = (residuals**2).sum() / fit.residual_df
    free = np.where(leverages < 1 - _NO_NOISE, 1 - leverages, np.inf)
    distances = residuals**2 * leverages / ((count - fit.residual_df) * variance * free**2)
    places = np.argsort(-distances, kind="stable")[:_MAX_INFLUENTIAL]
    places = places[distances[places] > 4 / count]
    return [
        {
            **design.ids(place),
            "cooks_distance": distances[place],
            "residual": np.expm1(residuals[place]),
            **moved,
        }
        for place, moved in zip(places, _most_moved(findings, places), strict=True)
    ]


def _most_moved(findings: list[Finding], places: Codes) -> list[Values]:
    """For each row, the term that moves most without it in standard errors, and its effect then."""
    moved: list[Values] = [{} for _ in places]
    largest = np.zeros(len(places))
    for term in findings:
        if not (term.evidence and term.estimate):
            continue
        shifts = term.evidence.fit.shifts_without(places) @ term.evidence.contrast(term.weights)
        sizes = np.abs(shifts) / term.estimate.error
        # Of terms that move equally, as in a balanced design, every machine names the first.
        for row in np.flatnonzero(sizes > largest * (1 + _NO_NOISE)):
            effect = as_fraction(term.step * (term.estimate.value + shifts[row]))
            moved[row] = {"most_moved_term": term.name, "effect_without": effect}
        largest = np.maximum(largest, sizes)
    return moved


def _shares(across: Evidence, plain: Jackknife, unexplained: Floats) -> dict[str, float]:
    places = [place for place, r in enumerate(across.regressors) if r.is_hardware]
    if not places:
        return {}
    traits = across.fit.design[:, places]
    traits = traits - plain.design @ np.linalg.lstsq(plain.design, traits)[0]
    shares = variance_shares(correlations(np.column_stack([traits, unexplained])))
    return {across.regressors[p].name: share for p, share in zip(places, shares, strict=True)}
