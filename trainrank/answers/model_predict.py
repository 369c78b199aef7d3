"""The speed and memory of a transformer on given accelerators, as rows of `predict`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import exp, expm1, hypot, log

from trainrank.answers.model_figures import (
    ModelFigures,
    model_evidence,
    model_figures,
    predicted_time,
)
from trainrank.answers.model_training import Found, ModelTraining
from trainrank.answers.prediction_rows import Prediction, nearest_measured
from trainrank.errors import UserError
from trainrank.models.intervals import Z_90
from trainrank.models.planning.topology import lacks_fabric
from trainrank.models.prediction.software import SoftwareTrend, Speedup
from trainrank.models.transformer.candidates import is_possible, is_sensible
from trainrank.text import abbreviated, configuration, listed


@dataclass(frozen=True, kw_only=True)
class ModelPrediction(ModelFigures, Prediction):
    """A transformer's predicted speed, with its layout and its memory."""


def model_predictions(
    training: ModelTraining, names: list[str], counts: list[int], trend: SoftwareTrend, ahead: int
) -> Iterator[ModelPrediction]:
    for name in names:
        if reason := training.why_not_on(name):
            raise UserError(f"There is no forecast: {reason}.")
        evidence = model_evidence(training, name, trend)
        speedup = trend.speedup(name, ahead) if ahead else None
        for found in _one_per_count(training, name, counts):
            found = _sped_up(found, speedup) if speedup else found
            time, workload = predicted_time(training, found), training.workload
            is_projected = speedup and found.measured
            yield ModelPrediction(
                **vars(replace(time, basis="projected") if is_projected else time),
                **vars(evidence) | vars(model_figures(training, found)),
                warning=listed(list(_reasons_to_doubt(training, found))) or None,
                nearest=nearest_measured(workload, time) if workload else [],
                rounds_ahead=ahead,
                gain_applied=expm1(speedup.mean) if speedup else 0.0,
            )


def _one_per_count(training: ModelTraining, name: str, counts: list[int]) -> list[Found]:
    found = training.find(name, counts)
    for count in sorted({*counts} - {one.forecast.estimate.job.count for one in found}):
        raise UserError(
            f"{configuration(count, name)} has no such layout. The tensor, pipeline and context"
            " degrees together must divide the count, and the expert degree that of one stage."
        )
    return found


def _sped_up(found: Found, speedup: Speedup) -> Found:
    """The forecast for later software. A team may keep its own, so the slow end gains nothing."""
    now = found.forecast
    speed = now.tokens_per_second * exp(speedup.mean)
    low, high = (
        exp(hypot(log(end / now.tokens_per_second), Z_90 * speedup.deviation))
        for end in (now.low, now.high)
    )
    later = replace(now, tokens_per_second=speed, low=min(speed / low, now.low), high=speed * high)
    return replace(found, forecast=later)


def _reasons_to_doubt(training: ModelTraining, found: Found) -> Iterator[str]:
    """Why the configuration may not run as asked."""
    if found.measured:
        return
    estimate, model = found.forecast.estimate, training.architecture
    job, layout, name = estimate.job, estimate.layout, estimate.job.chip.accelerator
    needs = f"about {estimate.peak_gb:,.0f} GB of the {job.chip.memory_gb:g} GB on each"
    if not estimate.has_headroom:
        yield f"it needs {needs}" + ", which leaves little headroom" * estimate.fits_memory
    if training.workload and job.count <= training.workload.out_of_memory.get(name, 0):
        yield "as many or more ran out of memory"
    systems = training.systems.get(name, [])
    if not job.network_gbit_s and lacks_fabric(training.catalog[name], job.count, systems):
        yield "no cluster of it is known; --network-gbit-s says that yours has a network"
    if not is_sensible(job, layout):
        tokens = abbreviated(layout.global_batch_size * job.sequence_length)
        yield f"its layout needs a global batch of {layout.global_batch_size:,} ({tokens} tokens)"
    if not is_possible(job, layout):
        parts = f"{model.heads} heads, {model.layers} layers and {model.experts or 'no'} experts"
        yield f"its {parts} cannot be split so"
