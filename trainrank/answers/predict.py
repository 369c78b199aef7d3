"""How long a workload takes on any accelerator and count."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from math import expm1

from trainrank.answers.answer import TypedAnswer
from trainrank.answers.evidence import (
    MOST_ROUNDS_AHEAD,
    Evidence,
    find_evidence,
    load_trend,
    missed_rounds,
)
from trainrank.answers.options import Amount, Several, parts
from trainrank.answers.reader import Reader, question
from trainrank.answers.training import PredictedTime, Training, find_training
from trainrank.errors import UserError
from trainrank.models.planning.memory import why_it_may_not_run
from trainrank.models.prediction.software import BACKTESTED_ROUNDS, SoftwareTrend
from trainrank.rows import fields_of
from trainrank.text import counted, duration, listed

_MOST_ACCELERATORS = 10**6
_MOST_PREDICTIONS = 2000


@dataclass(frozen=True)
class Measured:
    """Results near a predicted configuration: their median time, and the fastest of them."""

    result_id: str
    accelerator: str
    accelerator_count: int
    round: str | None
    result_count: int
    minutes: float


@dataclass(frozen=True)
class _Precedent:
    """Any reason why a configuration may not run, and the nearest measured results."""

    warning: str | None
    nearest: list[Measured]


@dataclass(frozen=True, kw_only=True)
class Prediction(Evidence, _Precedent, PredictedTime):
    """A predicted time and what it rests on. Its fields start with its bases', last to first."""

    rounds_ahead: int
    # The rise in speed over those rounds that the time includes.
    gain_applied: float


class Predictions(TypedAnswer[Prediction]):
    """The answer of `predict`: one row for each pair of accelerator and count."""

    @property
    def nearest(self) -> list[Measured]:
        """The measured results near any of them, each once."""
        found = {near.result_id: near for row in self.records for near in row.nearest}
        return sorted(found.values(), key=lambda row: (row.accelerator, row.accelerator_count))

    @property
    def per_accelerator(self) -> list[Prediction]:
        """One row for each accelerator, since its evidence is the same at every count."""
        return list({row.accelerator: row for row in self.records}.values())


@question
def predict(
    data: Reader,
    workload: str,
    *,
    accelerator: Several,
    count: Several,
    tokens: Amount | None = None,
    samples: Amount | None = None,
    rounds_ahead: int | str | None = None,
) -> Predictions:
    """Predicts the time to train, with a 90% interval, on each accelerator at each count.

    With `rounds_ahead`, it is for the software of that many rounds after the newest.
    """
    training, trend = find_training(data, workload, tokens, samples), load_trend(data)
    ahead = _rounds_ahead(rounds_ahead, trend)
    names = dict.fromkeys(map(training.find_accelerator, parts(accelerator)))
    counts = list(dict.fromkeys(map(_count, parts(count))))
    if not 0 < len(names) * len(counts) <= _MOST_PREDICTIONS:
        raise UserError(f"Ask for 1 to {_MOST_PREDICTIONS:,} pairs of --accelerator and --count.")
    rows = [row for name in names for row in _predictions(training, trend, name, counts, ahead)]
    fastest = min(rows, key=lambda row: row.minutes)
    when = (
        f"{counted(ahead, 'round')} after {trend.newest_round}, training" if ahead else "Training"
    )
    return Predictions(
        summary=f"{when} {fastest.workload} {training.work.description} takes about"
        f" {duration(fastest.minutes)} on {fastest.configuration}"
        + (", the fastest of these." if len(rows) > 1 else "."),
        records=rows,
        findings=[
            _origin(rows),
            *training.caveats(),
            *(_assumed_ahead(training, rows) if ahead else missed_rounds(data, trend)),
        ],
        warnings=[f"{r.configuration} may not run it: {r.warning}." for r in rows if r.warning],
        notices=training.notices,
    )


def _predictions(
    training: Training, trend: SoftwareTrend, accelerator: str, counts: list[int], ahead: int
) -> Iterator[Prediction]:
    evidence = find_evidence(accelerator, training.predictor.cells, trend)
    speedup = trend.speedup(accelerator, ahead) if ahead else None
    for time in training.predict(accelerator, counts, speedup):
        yield Prediction(
            **vars(time) | vars(_precedent(training, time)) | vars(evidence),
            rounds_ahead=ahead,
            gain_applied=expm1(speedup.mean) if speedup else 0.0,
        )


def _precedent(training: Training, row: PredictedTime) -> _Precedent:
    traits, count = training.traits[row.accelerator], row.accelerator_count
    warning = why_it_may_not_run(training.predictor.cells, traits, count)
    if count <= training.out_of_memory.get(row.accelerator, 0):
        warning = "as many or more ran out of memory"
    nearest = [
        Measured(**fields_of(cell, Measured), minutes=cell.job_minutes * training.work.jobs)
        for cell in training.predictor.nearest(traits, count)
    ]
    return _Precedent(warning, nearest)


def _origin(rows: list[Prediction]) -> str:
    tested = max(row.backtested_on for row in rows)
    sized = f"sized on {tested:,} backtested predictions" if tested else "not backtested here"
    widened = ", and widened for the doubt about the gain" * bool(rows[0].rounds_ahead)
    return f"From {counted(rows[0].result_count, 'result')}; the interval is {sized}{widened}."


def _assumed_ahead(training: Training, rows: list[Prediction]) -> Iterator[str]:
    if training.predictor.is_own:
        yield (
            "The gain is that of MLPerf's submitters, and untested on other models. Yours may gain"
            " nothing, so the slow end of the interval is no faster than today's."
        )
    elif rows[0].rounds_ahead > BACKTESTED_ROUNDS:
        yield f"Forecasts are backtested only up to {BACKTESTED_ROUNDS} rounds ahead."
    if stale := sorted({row.accelerator for row in rows if row.evidence_age_rounds}):
        yield (
            f"The newest round has no result of this on {listed(stale, 'or')}. No gain is added for"
            " the rounds since its last, and hardware that nobody tunes any more may gain nothing."
        )
    if unseen := sorted({row.accelerator for row in rows if row.accelerator_age_rounds is None}):
        yield (
            f"No round has a result on {listed(unseen, 'or')}. The first is assumed for the next"
            " round, and gains start after it."
        )


def _rounds_ahead(given: int | str | None, trend: SoftwareTrend) -> int:
    typed = "0" if given is None else str(given)
    if not (re.fullmatch(r"[0-9]{1,9}", typed) and int(typed) <= MOST_ROUNDS_AHEAD):
        raise UserError(
            f'--rounds-ahead is "{typed}"; expected a whole number from 0 to {MOST_ROUNDS_AHEAD}.'
        )
    if int(typed) and not trend.gains:
        raise UserError(
            "--rounds-ahead needs the gain per round, which this publication lacks. It is measured"
            " from like results in successive rounds, by: trainrank run"
        )
    return int(typed)


def _count(typed: str) -> int:
    if not (re.fullmatch(r"[0-9]{1,9}", typed) and 0 < int(typed) <= _MOST_ACCELERATORS):
        raise UserError(f'--count is "{typed}"; expected a whole number from 1 to a million.')
    return int(typed)
