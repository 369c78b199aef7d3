"""How long a workload takes on any accelerator and count."""

import re
from dataclasses import dataclass

from trainrank.answers.answer import TypedAnswer
from trainrank.answers.options import Amount, Several, parts
from trainrank.answers.reader import Reader, question
from trainrank.answers.training import PredictedTime, Training, find_training
from trainrank.errors import UserError
from trainrank.models.planning.memory import why_it_may_not_run
from trainrank.rows import fields_of
from trainrank.text import counted, duration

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
class Prediction(PredictedTime):
    """A predicted time, with the nearest measured results and any reason why it may not run."""

    warning: str | None
    nearest: list[Measured]


class Predictions(TypedAnswer[Prediction]):
    """The answer of `predict`: one row for each pair of accelerator and count."""

    @property
    def nearest(self) -> list[Measured]:
        """The measured results near any of them, each once."""
        found = {near.result_id: near for row in self.records for near in row.nearest}
        return sorted(found.values(), key=lambda row: (row.accelerator, row.accelerator_count))


@question
def predict(
    data: Reader,
    workload: str,
    *,
    accelerator: Several,
    count: Several,
    tokens: Amount | None = None,
    samples: Amount | None = None,
) -> Predictions:
    """Predicts the time to train, with a 90% interval, on each accelerator at each count."""
    training = find_training(data, workload, tokens, samples)
    names = dict.fromkeys(map(training.find_accelerator, parts(accelerator)))
    counts = list(dict.fromkeys(map(_count, parts(count))))
    if not 0 < len(names) * len(counts) <= _MOST_PREDICTIONS:
        raise UserError(f"Ask for 1 to {_MOST_PREDICTIONS:,} pairs of --accelerator and --count.")
    rows = [
        _with_evidence(training, row) for name in names for row in training.predict(name, counts)
    ]
    fastest, tested = min(rows, key=lambda row: row.minutes), max(r.backtested_on for r in rows)
    origin = f"sized on {tested:,} backtested predictions" if tested else "not backtested here"
    return Predictions(
        summary=f"Training {fastest.workload} {training.work.description} takes about"
        f" {duration(fastest.minutes)} on {fastest.configuration}"
        + (", the fastest of these." if len(rows) > 1 else "."),
        records=rows,
        findings=[
            f"From {counted(fastest.result_count, 'result')}; the interval is {origin}.",
            *training.caveats(),
        ],
        warnings=[f"{r.configuration} may not run it: {r.warning}." for r in rows if r.warning],
        notices=training.notices,
    )


def _with_evidence(training: Training, row: PredictedTime) -> Prediction:
    traits, count = training.traits[row.accelerator], row.accelerator_count
    warning = why_it_may_not_run(training.predictor.cells, traits, count)
    if count <= training.out_of_memory.get(row.accelerator, 0):
        warning = "as many or more ran out of memory"
    nearest = [
        Measured(**fields_of(cell, Measured), minutes=cell.job_minutes * training.work.jobs)
        for cell in training.predictor.nearest(traits, count)
    ]
    return Prediction(**vars(row), warning=warning, nearest=nearest)


def _count(typed: str) -> int:
    if not (re.fullmatch(r"[0-9]{1,9}", typed) and 0 < int(typed) <= _MOST_ACCELERATORS):
        raise UserError(f'--count is "{typed}"; expected a whole number from 1 to a million.')
    return int(typed)
