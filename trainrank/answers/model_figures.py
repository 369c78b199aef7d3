"""The fields that `predict` and `plan` add to a row about a transformer, and their notes."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import inf

from trainrank.answers.answer import NextStep, next_step
from trainrank.answers.evidence import Evidence, find_evidence
from trainrank.answers.model_training import Found, ModelTraining
from trainrank.answers.training import PredictedTime
from trainrank.models.prediction.software import SoftwareTrend
from trainrank.models.transformer.candidates import is_possible
from trainrank.models.transformer.flags import megatron_flags, torchtitan_flags
from trainrank.models.transformer.layout import Layout
from trainrank.text import abbreviated, counted, listed

_NOTABLE_EFFECT = 1.25
_TASKS = {"pretrain": "pre-training", "sft": "full fine-tuning", "lora": "LoRA"}


@dataclass(frozen=True)
class OtherLayout:
    """A layout that also fits, and its estimated speed as a share of the chosen one's."""

    layout: str
    relative_speed: float


@dataclass(frozen=True, kw_only=True)
class ModelFigures(Layout):
    """The layout of a transformer's training, with its memory and the evidence for its speed."""

    layout: str
    base_model: str
    task: str
    sequence_length: int
    tokens_per_second_low: float
    tokens_per_second_high: float
    mfu: float
    peak_memory_gb: float
    memory_gb: float
    fits_memory: bool
    has_headroom: bool
    other_layouts: list[OtherLayout]
    megatron_flags: str | None
    torchtitan_flags: str | None
    # On this accelerator, of models of a like size.
    published_run_count: int
    own_run_count: int


def predicted_time(training: ModelTraining, found: Found) -> PredictedTime:
    forecast, job = found.forecast, found.forecast.estimate.job
    published = training.published.get(job.chip.accelerator)
    calibration = training.fitted.calibrations.get(job.choices.situation)
    return PredictedTime(
        training.name,
        job.chip.accelerator,
        job.count,
        minutes=training.tokens / forecast.tokens_per_second / 60,
        minutes_low=training.tokens / forecast.high / 60,
        minutes_high=training.tokens / forecast.low / 60,
        tokens_per_second=forecast.tokens_per_second,
        samples_per_second=forecast.tokens_per_second / job.sequence_length,
        basis=_basis(training, found),
        implied_global_batch_size=forecast.estimate.layout.global_batch_size,
        result_count=len(training.own_runs) + (published.run_count if published else 0),
        backtested_on=calibration.prediction_count if calibration else 0,
    )


def model_figures(training: ModelTraining, found: Found) -> ModelFigures:
    forecast, estimate = found.forecast, found.forecast.estimate
    job, layout, model = estimate.job, estimate.layout, training.architecture
    flops = forecast.tokens_per_second * model.flops_per_token(job.sequence_length, job.task)
    published = training.published.get(job.chip.accelerator)
    # Both frameworks run on NVIDIA and AMD only, and neither has LoRA.
    has_flags = job.chip.vendor in ("NVIDIA", "AMD") and job.task != "lora"
    has_flags = has_flags and is_possible(job, layout)
    flags = (layout, model.layers, job.sequence_length)
    return ModelFigures(
        **vars(layout),
        layout=layout.description,
        base_model=model.name,
        task=job.task,
        sequence_length=job.sequence_length,
        tokens_per_second_low=forecast.low,
        tokens_per_second_high=forecast.high,
        mfu=flops / (job.count * job.chip.tflops(layout.precision) * 1e12),
        # A run that was measured has shown that it needs no more than there is.
        peak_memory_gb=min(estimate.peak_gb, job.chip.memory_gb if found.measured else inf),
        memory_gb=job.chip.memory_gb,
        fits_memory=estimate.fits_memory or bool(found.measured),
        has_headroom=estimate.has_headroom,
        other_layouts=[
            OtherLayout(one.layout.description, one.tokens_per_second / estimate.tokens_per_second)
            for one in found.others
            if one.has_headroom
        ],
        megatron_flags=megatron_flags(*flags) if has_flags else None,
        torchtitan_flags=torchtitan_flags(*flags) if has_flags else None,
        published_run_count=published.similar_count if published else 0,
        own_run_count=len(training.own_runs),
    )


def model_evidence(training: ModelTraining, accelerator: str, trend: SoftwareTrend) -> Evidence:
    cells = training.workload.predictor.cells if training.workload else []
    return find_evidence(accelerator, cells, trend)


def _basis(training: ModelTraining, found: Found) -> str:
    job = found.forecast.estimate.job
    name = job.chip.accelerator
    counts = [run.accelerator_count or 0 for run in training.own_runs if run.accelerator == name]
    if found.measured:
        return "measured"
    if counts:
        return "interpolated" if min(counts) <= job.count <= max(counts) else "extrapolated"
    return "published" if name in training.published and not training.workload else "new_chip"


def model_sureness(training: ModelTraining, row: ModelFigures, accelerator: str) -> str:
    """What the forecast for this row rests on, and the assumptions that matter most."""
    everywhere = sum(count.run_count for count in training.published.values())
    others = len(training.fitted.own_runs) - row.own_run_count
    own = f"{row.own_run_count:,} of yours" if row.own_run_count else "none of yours"
    if others:
        own += f" of this model ({others:,} of others)"
    task = f"{_TASKS[row.task]}{f' of {row.base_model}' * bool(training.workload)}"
    return (
        f"This is forecast from {counted(everywhere, 'published run')}"
        f" ({row.published_run_count:,} of similar models on {accelerator}) and {own}. It assumes"
        f" {task} on sequences of {row.sequence_length:,} tokens."
    )


def own_runs_doubt(training: ModelTraining, *rows: PredictedTime) -> Iterator[str]:
    """One run on a faulty machine can slow every forecast, which nobody would expect."""
    if training.workload:
        return
    counts = {row.accelerator: row.accelerator_count for row in rows}
    effects = {name: training.effect_of_own_runs(name, count) for name, count in counts.items()}
    slowest = min(effects, key=effects.__getitem__)
    if (times := 1 / effects[slowest]) > _NOTABLE_EFFECT:
        yield (
            f"Your own runs make the forecasts up to {times:.1f}× slower ({slowest}) than published"
            " runs alone would. Withdraw any that had a fault (see the table slowdowns)."
        )


def model_assumptions(
    training: ModelTraining, row: ModelFigures, accelerator: str
) -> Iterator[str]:
    recipe, chip = training.recipe, training.fitted.chips[accelerator]
    network = recipe.network_gbit_s or chip.usual_network_gbit_s
    batch = abbreviated(row.global_batch_size * row.sequence_length)
    stack = (
        "the maker's tuned recipe"
        if recipe.is_tuned
        else "ordinary, well set-up software (--tuned is for a recipe that the maker has tuned)"
    )
    yield (
        f"The speed assumes a global batch of {batch} tokens, {network:g} Gbit/s of network per"
        f" accelerator, and {stack}."
    )
    yield (
        "In a layout, TP, PP, CP and EP are the tensor, pipeline, context and expert parallel"
        " degrees. ZeRO and FSDP shard the training state, and recompute is activation"
        " checkpointing."
    )


def narrowing_step(training: ModelTraining) -> Iterator[NextStep]:
    if not training.workload:
        model = f"base_model={training.architecture.name}"
        yield next_step("To narrow the range with a run of yours", "add", "LOG", "--set", model)


def model_warnings(training: ModelTraining, accelerators: list[str]) -> Iterator[str]:
    if unmeasured := [name for name in accelerators if name not in training.fitted.with_runs]:
        yield f"There is no run on {listed(unmeasured, 'or')}, so only specifications are used."
    if not training.fitted.calibrations:
        yield "There are too few published runs here for a backtest, so the ranges are assumed."
