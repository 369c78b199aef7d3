"""How well a model fits, how well it predicts a new chip, and which rows it leans on."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import orth
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.diagnostic import het_breuschpagan
from statsmodels.stats.stattools import jarque_bera

from trainrank.arrays import Floats
from trainrank.models.intervals import WIDEST_LOG
from trainrank.models.regression.design import Design, commonest
from trainrank.models.regression.effects import variance_shares
from trainrank.models.regression.inference import Evidence, correlations
from trainrank.models.regression.jackknife import Jackknife
from trainrank.rows import Row

_MOST_INFLUENTIAL = 5
_LEAST_SPARE_ROWS = 5
_NO_NOISE = 1e-9


@dataclass(frozen=True)
class Diagnosis:
    summary: Row
    variance_shares: dict[str, float]
    influential: list[Row]


def diagnose(design: Design, across: Evidence) -> Diagnosis:
    fit = across.fit
    others = [r for r in across.regressors if not r.is_hardware]
    plain = Jackknife(
        design.matrix(others),
        design.outcome,
        design.codes("workload"),
        design.scale,
        design.codes("chip"),
    )
    residuals = _residuals(fit.design, fit.outcome)
    unexplained = _residuals(plain.design, plain.outcome)
    summary = _held_out(design, fit, plain)
    if (total := design.outcome.var()) > _NO_NOISE**2 and fit.spare_rows > 0:
        summary["r_squared"] = 1 - residuals.var() / total
        summary["r_squared_without_hardware"] = 1 - unexplained.var() / total
        if unexplained.std() > _NO_NOISE:
            summary["hardware_gain"] = max(1 - residuals.var() / unexplained.var(), 0)
    influential = []
    if fit.spare_rows >= _LEAST_SPARE_ROWS and residuals.std() > _NO_NOISE:
        summary |= _residual_shape(design, fit, residuals)
        influential = _influential(design, fit, residuals)
    return Diagnosis(summary, _shares(across, plain, unexplained), influential)


def _residuals(design: Floats, outcome: Floats) -> Floats:
    if not design.any():
        return outcome
    residuals: Floats = OLS(outcome, orth(design, _NO_NOISE), hasconst=False).fit().resid
    return residuals


def _held_out(design: Design, fit: Jackknife, plain: Jackknife) -> Row:
    """Both models are judged on the rows that the larger can predict."""
    errors, baseline = (
        np.abs(np.expm1(-one.held_out_residuals().clip(-WIDEST_LOG))) for one in (fit, plain)
    )
    known, vendor = np.isfinite(errors), commonest(design.rows["vendor"])
    if not known.any():
        return {}
    of_vendor = known & (design.rows["vendor"] == vendor)
    row = {
        "held_out_rows": known.sum(),
        "held_out_error": np.median(errors[known]),
        "held_out_error_without_hardware": np.median(baseline[known]),
    }
    if vendor and of_vendor.any():
        return row | {"main_vendor": vendor, "main_vendor_error": np.median(errors[of_vendor])}
    return row


def _residual_shape(design: Design, fit: Jackknife, residuals: Floats) -> Row:
    chips = design.codes("chip")
    chip_means = np.bincount(chips, residuals) / np.bincount(chips)
    _, _, skew, kurtosis = jarque_bera(residuals)
    drivers = np.column_stack([np.ones(len(chips)), design.scale, fit.outcome - residuals])
    drivers = drivers[:, [True, *(drivers[:, 1:].std(axis=0) > _NO_NOISE)]]
    return {
        "residual_sd": np.sqrt((residuals**2).sum() / fit.spare_rows),
        "residual_skew": skew,
        "residual_kurtosis": kurtosis - 3,
        "residual_chip_share": min(chip_means[chips].var() / residuals.var(), 1),
        "uneven_spread_p_value": het_breuschpagan(residuals, drivers)[1]
        if drivers.shape[1] > 1
        else None,
    }


def _influential(design: Design, fit: Jackknife, residuals: Floats) -> list[Row]:
    """By Cook's distance, among the rows past the usual 4/n."""
    count, leverages = len(residuals), fit.leverages()
    variance = (residuals**2).sum() / fit.spare_rows
    free = np.where(leverages < 1 - _NO_NOISE, 1 - leverages, np.inf)
    distances = residuals**2 * leverages / ((count - fit.spare_rows) * variance * free**2)
    return [
        {
            "observation": design.rows["observation"][place],
            "result_id": design.rows["result_id"][place],
            "cooks_distance": distances[place],
            "residual": np.expm1(residuals[place]),
        }
        for place in np.argsort(-distances, kind="stable")[:_MOST_INFLUENTIAL]
        if distances[place] > 4 / count
    ]


def _shares(across: Evidence, plain: Jackknife, unexplained: Floats) -> dict[str, float]:
    places = [place for place, r in enumerate(across.regressors) if r.is_hardware]
    if not places:
        return {}
    traits = across.fit.design[:, places]
    traits = traits - plain.design @ np.linalg.lstsq(plain.design, traits)[0]
    shares = variance_shares(correlations(np.column_stack([traits, unexplained])))
    return {across.regressors[p].name: share for p, share in zip(places, shares, strict=True)}
