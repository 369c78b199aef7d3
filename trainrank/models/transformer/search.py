"""Finds the fastest layouts of a job that probably fit in memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trainrank.arrays import Codes, Flags, Floats
from trainrank.layout_terms import CHECKPOINTINGS, SHARDINGS
from trainrank.models.physical_fit import Constants
from trainrank.models.transformer.candidates import candidate_layouts
from trainrank.models.transformer.job import GIGABYTE, Job, Jobs
from trainrank.models.transformer.layout import Layout, Layouts
from trainrank.models.transformer.memory import memory_bytes
from trainrank.models.transformer.step import step_time, tokens_per_second

# The rest is headroom, for the error of the estimate.
USABLE_MEMORY = 0.9
# Where nothing fits, layouts within this factor of the smallest are all tried.
_NEARLY_LEAST = 1.25
# Each further way to split a model is work to set up, so it must be this much faster.
_WORTH_OF_SIMPLICITY = 1.03
# Arrays of this length stay in the processor's cache.
_BLOCK = 8192


@dataclass(frozen=True)
class Estimate:
    """A job under one layout, by the physics alone."""

    job: Job
    # The layout, as a value for each field of Layouts.
    numbers: Floats
    tokens_per_second: float
    # The share of a step that is lost to waiting: for the host, the wires and the pipeline.
    waiting_share: float
    peak_bytes: float
    # The part of that which is weights, gradients and the optimizer's state.
    state_bytes: float

    @property
    def peak_gb(self) -> float:
        return self.peak_bytes / GIGABYTE

    @property
    def fits_memory(self) -> bool:
        return self.peak_bytes <= GIGABYTE * self.job.chip.memory_gb

    @property
    def has_headroom(self) -> bool:
        return self.peak_bytes <= USABLE_MEMORY * GIGABYTE * self.job.chip.memory_gb

    @cached_property
    def layout(self) -> Layout:
        bits, batch, micro, tensor, stages, chunks, context, expert, data, stage, again = map(
            int, self.numbers
        )
        usual = self.job.chip.half_precision if bits == 16 else f"fp{bits}"
        return Layout(
            precision=self.job.choices.precision or usual,
            global_batch_size=batch,
            micro_batch_size=micro,
            tensor_parallel=tensor,
            pipeline_parallel=stages,
            virtual_pipeline=chunks,
            context_parallel=context,
            expert_parallel=expert,
            data_parallel=data,
            sharding=SHARDINGS[stage],
            activation_checkpointing=CHECKPOINTINGS[again],
        )


def best_estimates(jobs: Sequence[Job], k: Constants) -> list[Estimate | None]:
    """Each job's fastest layout that fits, or else a small one; None if it has no layout."""
    return [next(ranked, None) for ranked in ranked_estimates(jobs, k)]


def ranked_estimates(jobs: Sequence[Job], k: Constants) -> Iterator[Iterator[Estimate]]:
    """For each job in turn, the best layout of each set of degrees, from the best on."""
    block: list[tuple[Job, Floats]] = []
    size = 0
    for job in jobs:
        block.append((job, candidate_layouts(job)))
        size += block[-1][1].shape[1]
        if size >= _BLOCK:
            yield from _ranked(block, k)
            block, size = [], 0
    yield from _ranked(block, k) if block else ()


def _ranked(block: list[tuple[Job, Floats]], k: Constants) -> Iterator[Iterator[Estimate]]:
    jobs, numbers = [job for job, _ in block], np.hstack([layouts for _, layouts in block])
    counts, figures = np.array([layouts.shape[1] for _, layouts in block]), Jobs.of(jobs)
    owners, every = np.arange(len(jobs)).repeat(counts), Layouts(*numbers)
    state, peak = memory_bytes(figures.repeated(counts), every, k)
    is_small = _is_small_enough(peak, np.broadcast_to(figures.memory, len(jobs)), owners)
    kept = np.flatnonzero(is_small & ~_recomputes_needlessly(every, is_small, owners))
    starts = np.searchsorted(owners[kept], np.arange(len(jobs) + 1))
    each, layouts = figures.repeated(np.diff(starts)), Layouts(*numbers.take(kept, axis=1))
    step = step_time(each, layouts, k)
    speed, waiting = tokens_per_second(each, layouts, step), 1 - step.busy_seconds / step.seconds
    splits = sum(degree > 1 for degree in (layouts.tensor, layouts.pipeline, layouts.context))
    merit = speed / _WORTH_OF_SIMPLICITY**splits

    def of(job: Job, start: int, end: int) -> Iterator[Estimate]:
        seen = set()
        for n in start + np.argsort(-merit[start:end], kind="stable"):
            if (degrees := _degrees(layouts, n)) not in seen:
                seen.add(degrees)
                own = map(float, (speed[n], waiting[n], peak[kept[n]], state[kept[n]]))
                yield Estimate(job, numbers[:, kept[n]].copy(), *own)

    return map(of, jobs, starts[:-1], starts[1:])


def _is_small_enough(peak: Floats, memory: Floats, owners: Codes) -> Flags:
    """Whether each layout leaves headroom, or is among the smallest of a job where none does."""
    least = np.full(len(memory), np.inf)
    np.minimum.at(least, owners, peak)
    usable = USABLE_MEMORY * memory
    # What fits tightly comes before what does not fit.
    otherwise = np.where(least <= memory, memory, _NEARLY_LEAST * least)
    return peak <= np.where(least <= usable, usable, otherwise)[owners]


def _recomputes_needlessly(layouts: Layouts, is_small: Flags, owners: Codes) -> Flags:
    """Whether each layout is small enough with less checkpointing too, which is always faster."""
    is_needless = np.zeros(len(owners), bool)
    is_needless[1:] = is_small[:-1] & (np.diff(layouts.checkpointing) > 0) & (np.diff(owners) == 0)
    return is_needless


def _degrees(layouts: Layouts, n: int) -> tuple[float, ...]:
    """How a layout spreads the model over the accelerators, whatever its batches and precision."""
    stage = layouts.zero_stage[n] if layouts.data[n] * layouts.context[n] > 1 else 0
    return layouts.tensor[n], layouts.pipeline[n], layouts.context[n], layouts.expert[n], stage
