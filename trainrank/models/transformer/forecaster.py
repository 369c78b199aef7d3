"""Turns the physics' estimate into a forecast with an interval, pulled toward a team's own runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trainrank.arrays import Flags, Floats
from trainrank.layout_terms import PRECISION_BITS
from trainrank.models.transformer.search import Estimate

# The shares of the error's variance that two runs of one team are taken to have in common: always,
# on one accelerator, of one model, with both, and with both and one setup. The rest is a run's own.
_OF_STACK, _OF_ACCELERATOR, _OF_MODEL, _OF_BOTH, _OF_SETUP = 0.5, 0.1, 0.1, 0.15, 0.1
_OWN = 1 - (_OF_STACK + _OF_ACCELERATOR + _OF_MODEL + _OF_BOTH + _OF_SETUP)
# Models this close in size, in logs, count as one: a size such as 7B is only a rounded name.
_SAME_SIZE = 0.06
_DEGREES_OF_FREEDOM = 3
_LEAST_DOUBT = _DEGREES_OF_FREEDOM / (_DEGREES_OF_FREEDOM + 1)


class Case(NamedTuple):
    """What a forecast's error depends on."""

    situation: str
    accelerator: str
    parameters: float
    is_tuned: bool
    has_experts: bool
    waiting_share: float
    exceeds_memory: bool
    # The task, the sequence length and the precision.
    setup: str

    @classmethod
    def of(cls, estimate: Estimate) -> "Case":
        job, model = estimate.job, estimate.job.architecture
        return cls(
            job.choices.situation,
            job.chip.accelerator,
            model.parameters,
            job.is_tuned,
            has_experts=bool(model.experts),
            waiting_share=estimate.waiting_share,
            exceeds_memory=not estimate.fits_memory,
            setup=setup_of(job.task, job.sequence_length, estimate.layout.precision),
        )

    @property
    def risks(self) -> tuple[float, ...]:
        return self.is_tuned, self.has_experts, self.waiting_share, self.exceeds_memory


def setup_of(task: str, sequence_length: int, precision: str) -> str:
    return f"{task} {sequence_length} {PRECISION_BITS[precision]}"


@dataclass(frozen=True)
class Calibration:
    """How a situation's estimates erred in the backtest, in logs of measured over estimated."""

    situation: str
    # What a chosen layout falls short by, since the best of many estimates is partly luck.
    bias: float = 0
    # The standard deviation of the rest, and the log of the factor on it for each risk.
    spread: float = 0.3
    risk_effects: Sequence[float] = (0, 0, 0, 0)
    # The ends of the 90% interval in spreads, without own runs and with one of the same kind.
    low: float = -2
    high: float = 1.5
    anchored_low: float = -2
    anchored_high: float = 1.5
    prediction_count: int = 0


class Anchor(NamedTuple):
    """A team's own run, with the log of its measured over its estimated speed."""

    case: Case
    error: float


class Factors(NamedTuple):
    """What to multiply estimated speeds by, for the forecast and the ends of its interval."""

    middle: Floats
    low: Floats
    high: Floats


class Errors(NamedTuple):
    """Each case's expected error in logs, its spread, and whether any anchor is of its kind."""

    middle: Floats
    spread: Floats
    is_anchored: Flags


class _Cases(NamedTuple):
    """Many cases as arrays, with the usual bias and spread of their errors."""

    accelerator: NDArray[Any]
    parameters: Floats
    setup: NDArray[Any]
    bias: Floats
    spread: Floats

    def as_column(self) -> "_Cases":
        return _Cases(*(values[..., None] for values in self))


@dataclass(frozen=True)
class Forecaster:
    """Corrects estimates by the backtest's errors and by a team's anchors."""

    calibrations: Mapping[str, Calibration]
    anchors: Sequence[Anchor] = ()

    def calibration(self, case: Case) -> Calibration:
        return self.calibrations.get(case.situation) or Calibration(case.situation)

    def factors(self, cases: Sequence[Case]) -> Factors:
        """For cases of one situation, corrected by all the anchors together."""
        return self._factors(cases, self.errors(cases))

    def factors_each(self, cases: Sequence[Case]) -> Factors:
        """For as many cases as there are anchors, each corrected by its own anchor alone."""
        return self._factors(cases, self.errors_each(cases))

    def errors(self, cases: Sequence[Case]) -> Errors:
        wanted = self._arrays(cases)
        if not self.anchors:
            return Errors(wanted.bias, wanted.spread, np.zeros(len(cases), bool))
        return _conditioned(wanted, *self._known([cases[0]] * len(self.anchors)))

    def errors_each(self, cases: Sequence[Case]) -> Errors:
        known, seen = self._known(cases)
        found = _conditioned(self._arrays(cases).as_column(), known.as_column(), seen[:, None])
        return Errors(found.middle[:, 0], found.spread[:, 0], found.is_anchored[:, 0])

    def _factors(self, cases: Sequence[Case], errors: Errors) -> Factors:
        middle, spread, is_anchored = errors
        ends = np.array(
            [
                (one.anchored_low, one.anchored_high) if anchored else (one.low, one.high)
                for one, anchored in zip(map(self.calibration, cases), is_anchored, strict=True)
            ]
        )
        return Factors(np.exp(middle), *np.exp(middle + spread * ends.T))

    def _known(self, like: Sequence[Case]) -> tuple[_Cases, Floats]:
        """The anchors as arrays, and their errors beyond the usual. Each is `like` a case."""
        cases = [anchor.case for anchor in self.anchors]
        seen = np.array([one.error - self.calibration(one.case).bias for one in self.anchors])
        # On one scale with the cases, since each situation was tested on other publishers.
        return self._arrays(cases, [case.situation for case in like]), seen

    def _arrays(self, cases: Sequence[Case], situations: Sequence[str] = ()) -> _Cases:
        names = situations or [case.situation for case in cases]
        found = {name: self.calibrations.get(name) or Calibration(name) for name in set(names)}
        rows = {name: (c.bias, c.spread, *c.risk_effects) for name, c in found.items()}
        bias, spread, *effects = np.array([rows[name] for name in names], float).T
        risks = np.array([case.risks for case in cases], float).T
        return _Cases(
            np.array([case.accelerator for case in cases]),
            np.array([case.parameters for case in cases], float),
            np.array([case.setup for case in cases]),
            bias,
            spread * np.exp((risks * effects).sum(axis=0)),
        )


def _conditioned(cases: _Cases, known: _Cases, seen: Floats) -> Errors:
    """The cases' errors, given those that were seen of the known. Leading axes are separate teams.

    The errors are a Student's t process, in which a team's runs share a part of their variance.
    So anchors that the physics explains narrow the spread, and surprising ones widen it.
    """
    count = seen.shape[-1]
    among = np.where(np.eye(count), known.spread[..., None] ** 2, _covariance(known, known)[0])
    across, is_same_kind = _covariance(cases, known)
    weights = np.linalg.solve(among, across.mT).mT
    surprise = _DEGREES_OF_FREEDOM + seen[..., None, :] @ np.linalg.solve(among, seen[..., None])
    # A size can be the same as two that differ, whose runs then seem to explain too much.
    left = np.maximum(cases.spread**2 - (weights * across).sum(axis=-1), _OWN * cases.spread**2)
    # Many steady runs say nothing of an accelerator that none of them used, and the backtest
    # tries only one. So they count for no more than one without any surprise.
    doubt = np.maximum(surprise[..., 0] / (_DEGREES_OF_FREEDOM + count), _LEAST_DOUBT)
    middle = cases.bias + (weights @ seen[..., None])[..., 0]
    return Errors(middle, np.sqrt(left * doubt), is_same_kind.sum(axis=-1) > 0)


def is_same_size(parameters: Floats | float, other: Floats | float) -> Flags:
    return np.less(np.abs(np.log(np.divide(parameters, other))), _SAME_SIZE)


def _covariance(cases: _Cases, others: _Cases) -> tuple[Floats, Floats]:
    """The covariance of each case with each other, and whether they share model and accelerator."""
    one, other = cases.as_column(), _Cases(*(values[..., None, :] for values in others))
    chip, setup = one.accelerator == other.accelerator, one.setup == other.setup
    model = is_same_size(one.parameters, other.parameters)
    of_both = (_OF_BOTH + _OF_SETUP * setup) * chip * model
    share = _OF_STACK + _OF_ACCELERATOR * chip + _OF_MODEL * model + of_both
    # What makes one of two runs the less certain, such as its many nodes, the other cannot show.
    return share * np.minimum(one.spread, other.spread) ** 2, chip * model
