"""The layouts that are worth trying for a job, within a sensible global batch."""

from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from trainrank.arrays import Codes, Flags, Floats
from trainrank.layout_terms import CHECKPOINTINGS, PRECISION_BITS, SHARDINGS
from trainrank.models.transformer.job import Job
from trainrank.models.transformer.layout import Layout, Layouts

_DOUBLINGS = tuple(2**power for power in range(8))
_MOST_TENSOR, _MOST_STAGES, _MOST_CHUNKS, _MOST_EXPERT = 8, 32, 5, 64
# A context rank with fewer tokens of a sequence mostly waits for the others.
_LEAST_CONTEXT_TOKENS = 4096
# Micro batches outside this range of tokens are no faster than one within it.
_MICRO_TOKENS = (2048, 32_768)
# The usual and the largest global batch, in tokens. Llama 2 trained with the first, Llama 3 405B
# ended with the second, and DeepSeek-V3 with the third.
_PRETRAINING_BATCH, _TUNING_BATCH = (2**22, 2**24), (2**19, 2**22)
_LARGEST_BATCH_WITH_EXPERTS = 2**26
_LEAST_STEPS = {"pretrain": 10_000, "sft": 500, "lora": 500}
_TOKENS_PER_ACCELERATOR = 2**15


class _Options(NamedTuple):
    """The values to try for each part of a layout."""

    bits: tuple[int, ...]
    micro_batch: tuple[int, ...]
    tensor: tuple[int, ...]
    pipeline: tuple[tuple[int, int], ...]
    context: tuple[int, ...]
    expert: tuple[int, ...]
    zero_stage: tuple[int, ...]
    checkpointing: tuple[int, ...]


def sensible_batch(job: Job) -> tuple[int, int]:
    """The global batch to aim for and the largest that is sensible, in sequences."""
    if given := job.choices.global_batch_size:
        return given, given
    usual, largest = _PRETRAINING_BATCH if job.task == "pretrain" else _TUNING_BATCH
    if job.task == "pretrain" and job.architecture.experts:
        # An expert sees only a part of each batch.
        usual, largest = largest, _LARGEST_BATCH_WITH_EXPERTS
    if job.tokens:
        largest = min(largest, max(int(job.tokens) // _LEAST_STEPS[job.task], usual // 8))
    wanted = min(max(usual, job.count * _TOKENS_PER_ACCELERATOR), largest)
    return max(wanted // job.sequence_length, 1), max(largest // job.sequence_length, 1)


def is_possible(job: Job, layout: Layout) -> bool:
    """Whether the model has the heads, layers and experts to be split so."""
    model = job.architecture
    stages = layout.pipeline_parallel * layout.virtual_pipeline
    is_uneven = (
        model.heads % layout.tensor_parallel or (model.experts or 1) % layout.expert_parallel
    )
    return not is_uneven and stages <= model.layers


def is_sensible(job: Job, layout: Layout) -> bool:
    """Whether a layout keeps the batch that was given, or else a sensible one."""
    given, batch = job.choices.global_batch_size, layout.global_batch_size
    return batch == given if given else batch <= sensible_batch(job)[1]


def candidate_layouts(job: Job) -> Floats:
    """The layouts as columns, with a row for each field of Layouts.

    There is none if the given degrees do not divide the count. Where no layout keeps the batch,
    these are the ones that stray least from it. Those that differ only in their checkpointing
    follow each other, from the least to the most.
    """
    is_exact = bool(job.choices.global_batch_size)
    return _combinations(_options(job), job.count, *sensible_batch(job), is_exact)


def _options(job: Job) -> _Options:
    model, given, length = job.architecture, job.choices, job.sequence_length
    # Few fine-tuning tools have FP8, but makers' recipes do.
    has_fp8 = job.chip.tflops("fp8") > job.chip.peak_tflops and (
        job.task == "pretrain" or job.is_tuned
    )
    sharding, checkpointing = given.sharding, given.activation_checkpointing
    return _Options(
        (PRECISION_BITS[given.precision or ("fp8" if has_fp8 else "bf16")],),
        _or(given.micro_batch_size, _micro_batches(length)),
        _or(given.tensor_parallel, _dividing(min(model.kv_heads, model.heads), _MOST_TENSOR)),
        _pipelines(model.layers, given.pipeline_parallel, given.virtual_pipeline, job.is_tuned),
        _or(given.context_parallel, _dividing(length, length // _LEAST_CONTEXT_TOKENS)),
        _or(given.expert_parallel, _dividing(model.experts or 1, _MOST_EXPERT)),
        (SHARDINGS.index(sharding),) if sharding else (1, 3),
        (CHECKPOINTINGS.index(checkpointing),) if checkpointing else (0, 1, 2),
    )


def _or(given: int | None, usual: tuple[int, ...]) -> tuple[int, ...]:
    return (given,) if given else usual


@cache
def _micro_batches(sequence_length: int) -> tuple[int, ...]:
    least, most = (max(tokens // sequence_length, 1) for tokens in _MICRO_TOKENS)
    return tuple(n for n in _DOUBLINGS if n == 1 or least <= n <= most)


@cache
def _dividing(number: int, most: int) -> tuple[int, ...]:
    return tuple(n for n in _DOUBLINGS if n == 1 or (n <= most and number % n == 0))


@cache
def _pipelines(
    layers: int, given_stages: int | None, given_chunks: int | None, is_tuned: bool
) -> tuple[tuple[int, int], ...]:
    """Pairs of stages and chunks. Stages that are given run plainly, unless a maker tuned them."""
    usual = tuple(n for n in _DOUBLINGS if n <= min(_MOST_STAGES, max(layers // 2, 1)))
    pairs = []
    for stages in _or(given_stages, usual):
        chunks = {1}
        if stages > 1 and (is_tuned or not given_stages):
            even = (n for n in range(1, _MOST_CHUNKS + 1) if layers % (stages * n) == 0)
            chunks.add(max(even, default=1))
        pairs += [(stages, n) for n in _or(given_chunks, tuple(sorted(chunks)))]
    return tuple(pairs)


@lru_cache(maxsize=64)
def _grid(options: _Options) -> list[Floats]:
    """Every combination of the options, with the last of them changing fastest."""
    places = np.indices([len(values) for values in options]).reshape(len(options), -1)
    return [np.array(one, float)[place].T for one, place in zip(options, places, strict=True)]


@lru_cache(maxsize=256)
def _combinations(options: _Options, count: int, wanted: int, largest: int, exact: bool) -> Floats:
    bits, micro, tensor, (stages, chunks), context, expert, stage, checkpointing = _grid(options)
    data = count / (tensor * stages * context)
    # An interleaved pipeline takes its micro batches in whole rounds.
    unit = data * micro * np.where(chunks > 1, stages, 1) ** (len(options.pipeline) > 1)
    batch = unit * np.maximum(np.minimum(np.round(wanted / unit), largest // unit), 1)
    every = Layouts(
        bits, batch, micro, tensor, stages, chunks, context, expert, data, stage, checkpointing
    )
    # Given experts may also be spread over the tensor ranks.
    expert_ranks = data * context * (tensor if len(options.expert) == 1 else 1)
    kept = np.flatnonzero(_is_whole(data) & _is_whole(expert_ranks / expert))
    if len(kept) > 1:
        kept = _most_sensible(every, kept, largest, exact)
    return np.take(every, kept, axis=1)


def _is_whole(values: Floats) -> Flags:
    return np.equal(np.floor(values), values)


def _most_sensible(layouts: Layouts, places: Codes, largest: int, exact: bool) -> Codes:
    excess = layouts.global_batch[places] - largest
    stray = np.abs(excess) if exact else np.maximum(excess, 0)
    places = places[stray == stray.min()]
    # Within a pipeline, a higher stage shards no more than the first.
    is_usual = (layouts.zero_stage[places] < 2) | (layouts.pipeline[places] == 1)
    usual: Codes = places[is_usual]
    return usual if usual.size else places
