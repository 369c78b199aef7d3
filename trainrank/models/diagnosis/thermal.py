"""Fits a GPU's thermal model, in which its temperature approaches ambient + rise × power."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.signal import lfilter
from scipy.special import stdtrit

from trainrank.arrays import Flags, Floats
from trainrank.rows import Values

_MIN_POINTS = 30
_FOLDS, _BLOCKS = 5, 40
# Power must range over this many watts and this share of its mean, for longer than a flicker.
_MIN_RANGE_W, _MIN_RANGE, _FLICKER_S = 20, 0.15, 5
_GAP_STEPS = 5
_GRID = 48
# A model must explain this much of the temperature's variance on points that it never saw.
_MIN_R_SQUARED = 0.5


@dataclass(frozen=True)
class _Response:
    """The least-squares problem for ambient and rise, one for each time constant tried."""

    design: Floats
    target: Floats

    def fit(self, is_used: Flags) -> tuple[int, Floats, Floats]:
        """The best time constant's index, its ambient and rise, and the errors on all points."""
        design, target = self.design[:, is_used], self.target[:, is_used, None]
        across = design.transpose(0, 2, 1)
        weights = np.linalg.pinv(across @ design, hermitian=True) @ across @ target
        errors = self.target - (self.design @ weights)[..., 0]
        best = int((errors[:, is_used] ** 2).sum(axis=1).argmin())
        return best, weights[best, :, 0], errors[best]


def fit_thermal(seconds: Floats, watts: Floats, celsius: Floats) -> Values:
    """Fits the model, and returns its columns of gpu_health or the reason why there is no fit.

    Temperature is simulated from power alone, so a held-out point's neighbours cannot give it away.
    """
    steps = np.diff(seconds)
    if len(seconds) < _MIN_POINTS or not (step := float(np.median(steps))) > 0:
        return _no_fit(f"needs {_MIN_POINTS} timed samples of power and temperature")
    if not _has_varied(watts, step):
        return _no_fit("power never varied")
    constants = np.geomspace(step / 2, step * len(seconds) / 2, _GRID)
    starts = [0, *(np.flatnonzero(np.abs(steps) > _GAP_STEPS * step) + 1), len(seconds)]
    parts = [_respond(watts[a:b], celsius[a:b], step / constants) for a, b in pairwise(starts)]
    response = _Response(*(np.concatenate(both, axis=1) for both in zip(*parts, strict=True)))
    best, (ambient, rise), _ = response.fit(np.ones(len(seconds), dtype=bool))
    folds = np.arange(len(seconds)) * _BLOCKS // len(seconds) % _FOLDS
    refits = [response.fit(folds != fold) for fold in range(_FOLDS)]
    held_out = np.choose(folds, [errors for _, _, errors in refits])
    if best == _GRID - 1:
        return _no_fit("the log is too short for the temperature to settle")
    if rise <= 0 or (held_out**2).mean() >= (1 - _MIN_R_SQUARED) * celsius.var():
        return _no_fit("temperature does not follow power on held-out samples")
    rise_margin = _margin(np.array([weights[1] for _, weights, _ in refits]))
    # The interval cannot be narrower than a step of the grid.
    grain = constants[1] / constants[0]
    factor = max(np.exp(_margin(np.log(constants[[place for place, _, _ in refits]]))), grain)
    return {
        "ambient_c": ambient,
        "rise_c_per_w": rise,
        "rise_low": rise - rise_margin,
        "rise_high": rise + rise_margin,
        "time_constant_s": constants[best],
        "time_constant_low": constants[best] / factor,
        "time_constant_high": constants[best] * factor,
        "held_out_error_c": np.sqrt((held_out**2).mean()),
        "fitted_points": len(seconds),
        "fitted_power_w": watts.mean(),
    }


def _no_fit(reason: str) -> Values:
    return {"thermal_reason": reason}


def _has_varied(watts: Floats, step: float) -> bool:
    width = max(round(_FLICKER_S / step), 1)
    windows = np.lib.stride_tricks.sliding_window_view(watts, min(width, len(watts)))
    return bool(np.ptp(np.median(windows, axis=1)) >= max(_MIN_RANGE_W, _MIN_RANGE * watts.mean()))


def _respond(watts: Floats, celsius: Floats, rates: Floats) -> tuple[Floats, Floats]:
    """The design and target for a stretch without gaps, which starts at its first temperature."""
    memory = np.exp(-rates[:, None] * np.arange(len(watts)))
    between = np.concatenate([[0], (watts[1:] + watts[:-1]) / 2])
    heat = [lfilter([1 - kept], [1, -kept], between) for kept in np.exp(-rates)]
    return np.stack([1 - memory, heat], axis=2), celsius - celsius[0] * memory


def _margin(refits: Floats) -> float:
    """Half the jackknife's 95% interval."""
    return float(stdtrit(_FOLDS - 1, 0.975) * refits.std() * np.sqrt(_FOLDS - 1))
