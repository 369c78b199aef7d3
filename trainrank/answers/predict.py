"""How long a workload or a transformer takes on any accelerator and count."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil, expm1

from trainrank.answers.answer import NextStep, TypedAnswer, next_step
from trainrank.answers.evidence import (
    MOST_ROUNDS_AHEAD,
    find_evidence,
    load_trend,
    missed_rounds,
)
from trainrank.answers.model import ModelName
from trainrank.answers.model_figures import (
    model_assumptions,
    model_sureness,
    model_warnings,
    own_runs_doubt,
)
from trainrank.answers.model_predict import ModelPrediction, model_predictions
from trainrank.answers.model_training import ModelTraining
from trainrank.answers.options import Amount, Several, parts
from trainrank.answers.prediction_rows import Measured, Prediction, nearest_measured
from trainrank.answers.reader import Reader, question
from trainrank.answers.recipe import Recipe, Whole
from trainrank.answers.runnable import Runnable
from trainrank.answers.subject import find_subject
from trainrank.answers.training import Training
from trainrank.answers.work import Work
from trainrank.errors import UserError
from trainrank.models.prediction.software import BACKTESTED_ROUNDS, SoftwareTrend
from trainrank.text import counted, duration_within, listed, time_unit

_MOST_ACCELERATORS = 10**6
_MOST_PREDICTIONS = 2000
_ONLY_FORECASTS = (
    "Memory is forecast too, so only a run proves that a layout fits. The times leave out failures"
    " and checkpoints, which trainrank plan counts."
)
_OWN_GAIN = (
    "The gain is that of MLPerf's submitters, and untested on other models. Yours may gain"
    " nothing, so the slow end of the range is no faster than today's."
)


@dataclass(frozen=True, kw_only=True, repr=False)
class Predictions(TypedAnswer[Prediction]):
    """The answer of `predict`: one row for each pair of accelerator and count."""

    # The row that the summary speaks of.
    best: Prediction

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
    workload: str | None = None,
    *,
    accelerator: Several,
    count: Several,
    tokens: Amount | None = None,
    samples: Amount | None = None,
    rounds_ahead: int | str | None = None,
    model: ModelName | None = None,
    task: str | None = None,
    sequence_length: Whole = None,
    precision: str | None = None,
    global_batch_size: Whole = None,
    micro_batch_size: Whole = None,
    tensor_parallel: Whole = None,
    pipeline_parallel: Whole = None,
    virtual_pipeline: Whole = None,
    context_parallel: Whole = None,
    expert_parallel: Whole = None,
    sharding: str | None = None,
    activation_checkpointing: str | None = None,
    attention: str | None = None,
    network_gbit_s: Amount | None = None,
    tuned: bool = False,
) -> Predictions:
    """Predicts the time to train, with a 90% interval, on each accelerator at each count.

    With `rounds_ahead`, it is for the software of that many rounds after the newest.
    """
    recipe = Recipe.of(locals())
    training, trend = find_subject(data, workload, model, recipe, tokens, samples), load_trend(data)
    ahead = _rounds_ahead(rounds_ahead, trend)
    names = training.names.find_each(parts(accelerator))
    counts = list(dict.fromkeys(map(_count, parts(count))))
    if not 0 < len(names) * len(counts) <= _MOST_PREDICTIONS:
        raise UserError(f"Ask for 1 to {_MOST_PREDICTIONS:,} pairs of --accelerator and --count.")
    rows: Sequence[Prediction]
    best: Prediction
    if isinstance(training, ModelTraining):
        rows = of_model = list(model_predictions(training, names, counts, trend, ahead))
        best = fitting = min(of_model, key=lambda row: (not row.fits_memory, row.minutes))
        findings = [model_sureness(training, fitting, best.accelerator), *[_OWN_GAIN] * bool(ahead)]
        doubts = list(own_runs_doubt(training, *rows))
        findings.append(_ONLY_FORECASTS)
        diagnostics = list(model_assumptions(training, fitting, best.accelerator))
        data.warnings.extend(model_warnings(training, names))
        summary = (
            _summary(training, best, len(rows), trend) if fitting.fits_memory else _no_fit(fitting)
        )
    else:
        runnable, doubts = Runnable(training), []
        rows = [row for name in names for row in _predictions(runnable, trend, name, counts, ahead)]
        later = _assumed_ahead(training, rows) if ahead else missed_rounds(data, trend)
        best = min(rows, key=lambda row: row.minutes)
        findings = [training.sureness(best, best.evidence_age_months), *training.misfit(), *later]
        diagnostics = [_origin_of_ranges(rows), *training.method()]
        summary = _summary(training, best, len(rows), trend)
    subject = [training.name] if model is None else ["--model", str(model)]
    return Predictions(
        summary=summary,
        records=rows,
        best=best,
        findings=findings,
        diagnostics=diagnostics,
        doubts=doubts,
        warnings=[f"{r.configuration} may not run it: {r.warning}." for r in rows if r.warning],
        notices=training.notices,
        next_steps=[_plan_step([*subject, *recipe.options], training.work, best)],
    )


def _summary(
    training: Training | ModelTraining, best: Prediction, among: int, trend: SoftwareTrend
) -> str:
    ahead = counted(best.rounds_ahead, "MLPerf round")
    when = f"With the software of {ahead} after {trend.newest_round}, training"
    return (
        f"{when if best.rounds_ahead else 'Training'} {best.workload} {training.work.description}"
        f" takes about {duration_within(best.minutes, best.minutes_low, best.minutes_high)} on"
        f" {best.configuration}{', the fastest of these' * (among > 1)}."
    )


def _no_fit(row: ModelPrediction) -> str:
    return (
        f"{row.workload} probably does not fit on {row.configuration}: it needs about"
        f" {row.peak_memory_gb:,.0f} GB on each, which has {row.memory_gb:g} GB. More accelerators"
        " or a shorter --sequence-length need less."
    )


def _plan_step(subject: list[str], work: Work, best: Prediction) -> NextStep:
    """The plan of the same job, with a deadline that the best row would keep."""
    size, unit = time_unit(best.minutes_high)
    deadline = f"{ceil(1.1 * best.minutes_high / size)}{'min' if size == 1 else unit[0]}"
    words = ("plan", *subject, *work.options, "--deadline", deadline)
    return next_step("To find the cheapest way within a deadline", *words)


def _predictions(
    runnable: Runnable, trend: SoftwareTrend, accelerator: str, counts: list[int], ahead: int
) -> Iterator[Prediction]:
    training = runnable.training
    evidence = find_evidence(accelerator, training.predictor.cells, trend)
    speedup = trend.speedup(accelerator, ahead) if ahead else None
    for time in training.predict(accelerator, counts, speedup):
        warning = runnable.why_not(training.traits[accelerator], time.accelerator_count)
        if time.accelerator_count <= training.out_of_memory.get(accelerator, 0):
            warning = "as many or more ran out of memory"
        yield Prediction(
            **vars(time) | vars(evidence),
            warning=warning,
            nearest=nearest_measured(training, time),
            rounds_ahead=ahead,
            gain_applied=expm1(speedup.mean) if speedup else 0.0,
        )


def _origin_of_ranges(rows: Sequence[Prediction]) -> str:
    tested = max(row.backtested_on for row in rows)
    sized = f"come from the errors of {tested:,} past forecasts" if tested else "are not backtested"
    widened = ", and are widened for the doubt about the gain" * bool(rows[0].rounds_ahead)
    return f"The ranges {sized}{widened}."


def _assumed_ahead(training: Training, rows: Sequence[Prediction]) -> Iterator[str]:
    if training.predictor.is_own:
        yield _OWN_GAIN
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
