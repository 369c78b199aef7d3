"""A job to forecast: a model, a task and a cluster, and the numbers that the physics needs."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from trainrank.arrays import Codes, Floats
from trainrank.catalog.architecture import Architecture
from trainrank.models.planning.memory import GRADIENT_BYTES, OPTIMIZER_BYTES, WEIGHT_BYTES
from trainrank.models.planning.topology import USUAL_NODE
from trainrank.models.transformer.layout import Choices

# Memory is sold, and mostly reported, in binary gigabytes.
GIGABYTE = 2**30
# PCIe 4.0 with 16 lanes, in one direction.
_PCIE_GB_S = 32
# Clusters usually have one network card per accelerator, which doubled in speed after the A100.
_NETWORK_GBIT_S, _OLDER_NETWORK_GBIT_S, _OLDER_TFLOPS = 400, 200, 500


@dataclass(frozen=True)
class Chip:
    """An accelerator of which the catalog knows enough for a forecast."""

    accelerator: str
    vendor: str | None
    memory_gb: float
    memory_bandwidth_gb_s: float
    peak_tflops: float
    bf16_tflops: float | None = None
    fp8_tflops: float | None = None
    fp4_tflops: float | None = None
    link_gb_s: float | None = None
    link_domain: int | None = None
    link_is_bridge: bool = False

    def has(self, precision: str | None) -> bool:
        return bool({"fp8": self.fp8_tflops, "fp4": self.fp4_tflops}.get(precision or "", True))

    def tflops(self, precision: str) -> float:
        """The dense peak at a precision."""
        return {"fp8": self.fp8_tflops, "fp4": self.fp4_tflops}.get(precision) or self.peak_tflops

    def least_count(self, parameters: float) -> float:
        """How many hold the training state of a model, with no room for anything else."""
        return (
            parameters
            * (WEIGHT_BYTES + GRADIENT_BYTES + OPTIMIZER_BYTES)
            / (GIGABYTE * self.memory_gb)
        )

    @property
    def has_link(self) -> bool:
        """Whether a link such as NVLink joins at least a whole node."""
        return bool(self.link_gb_s) and not self.link_is_bridge

    @property
    def domain(self) -> int:
        """How many talk to each other without the network."""
        return max(self.link_domain or 0, USUAL_NODE)

    @property
    def one_way_link_gb_s(self) -> float:
        """Between two of a node. The catalog counts both directions of a link."""
        return self.link_gb_s / 2 if self.link_gb_s and self.has_link else _PCIE_GB_S

    @property
    def half_precision(self) -> str:
        return "bf16" if self.bf16_tflops else "fp16"

    @property
    def lowest_precision(self) -> str:
        return next(name for name in ("fp4", "fp8", self.half_precision) if self.has(name))

    @property
    def usual_network_gbit_s(self) -> float:
        is_new = self.has_link and self.peak_tflops > _OLDER_TFLOPS
        return _NETWORK_GBIT_S if is_new else _OLDER_NETWORK_GBIT_S


@dataclass(frozen=True)
class Job:
    """Training a model on a number of accelerators."""

    architecture: Architecture
    chip: Chip
    count: int
    sequence_length: int
    task: str = "pretrain"
    choices: Choices = field(default_factory=Choices)
    # Whether it runs a recipe that the accelerator's maker has tuned.
    is_tuned: bool = False
    # Whether attention writes out its scores, as it did before FlashAttention.
    is_eager: bool = False
    # Whether its speed is an MLPerf result's, whose time includes evaluation.
    is_mlperf: bool = False
    # Per accelerator.
    network_gbit_s: float | None = None
    # All that it trains on, which limits a sensible batch.
    tokens: float | None = None

    def without_layout(self, *, keep_batch: bool = True) -> "Job":
        batch = self.choices.global_batch_size if keep_batch else None
        return replace(
            self, choices=Choices(precision=self.choices.precision, global_batch_size=batch)
        )

    def as_anchor(self, is_layout_given: bool) -> "Job":
        """This job, which was measured, as it is held against forecasts of others.

        Against a chosen layout it counts as if its own were chosen too. A team's habits and limits
        carry over to its next run, so a forecast promises no gain from a layout it has not tried.
        """
        return self if is_layout_given else self.without_layout()


class Jobs(NamedTuple):
    """Many jobs as arrays of numbers, in bytes, FLOPs and seconds.

    A figure that all the jobs share is held once, so that what follows from it is computed once.
    """

    accelerators: Floats
    sequence: Floats
    layers: Floats
    hidden: Floats
    heads: Floats
    vocab: Floats
    top_k: Floats
    # Per token and layer: the keys and values, and all the values that a forward pass writes.
    kv_width: Floats
    activation_width: Floats
    # Parameters.
    dense: Floats
    experts: Floats
    active_experts: Floats
    embeddings: Floats
    attention_flops: Floats
    peak: Floats
    fp8_peak: Floats
    fp4_peak: Floats
    memory: Floats
    bandwidth: Floats
    link: Floats
    domain: Floats
    network: Floats
    is_lora: Floats
    is_tuned: Floats
    is_eager: Floats
    is_mlperf: Floats
    is_amd: Floats
    is_google: Floats
    is_other_vendor: Floats

    @classmethod
    def of(cls, jobs: Sequence[Job]) -> "Jobs":
        columns = np.array([*map(_figures, jobs)], float).T.copy()
        is_shared = (columns == columns[:, :1]).all(axis=1)
        return cls(*(v[:1] if shared else v for v, shared in zip(columns, is_shared, strict=True)))

    def repeated(self, times: Codes) -> "Jobs":
        """Each job that many times in a row."""
        return Jobs(*(values.repeat(times) if len(values) > 1 else values for values in self))


def _figures(job: Job) -> tuple[float, ...]:
    model = _of_model(job.architecture, job.sequence_length)
    return job.count, *model, *_of_cluster(job.chip, job.network_gbit_s), *_flags(job)


@lru_cache(maxsize=1024)
def _of_model(model: Architecture, sequence_length: int) -> tuple[float, ...]:
    kv_width = model.kv_heads * (2 * model.head_dim + model.rope_dim)
    feed_forward = model.dense_parameters - model.attention_parameters
    # A block writes as many values as each of its matrices is wide.
    inner = (feed_forward + model.active_expert_parameters) / (model.layers * model.hidden)
    width = (4 + model.top_k) * model.hidden + 2 * model.heads * model.head_dim + kv_width + inner
    return (
        *(sequence_length, model.layers, model.hidden, model.heads, model.vocab),
        *(model.top_k, kv_width, width),
        *(model.dense_parameters, model.expert_parameters, model.active_expert_parameters),
        model.vocab * model.hidden * (1 if model.tied else 2),
        model.attention_flops(sequence_length),
    )


@lru_cache(maxsize=1024)
def _of_cluster(chip: Chip, network_gbit_s: float | None) -> tuple[float, ...]:
    fp8 = chip.fp8_tflops or chip.peak_tflops
    network = (network_gbit_s or chip.usual_network_gbit_s) / 8
    return (
        *(1e12 * tflops for tflops in (chip.peak_tflops, fp8, chip.fp4_tflops or fp8)),
        *(GIGABYTE * chip.memory_gb, 1e9 * chip.memory_bandwidth_gb_s),
        *(1e9 * chip.one_way_link_gb_s, chip.domain, 1e9 * network),
    )


def _flags(job: Job) -> tuple[bool, ...]:
    vendor = job.chip.vendor
    return (
        *(job.task == "lora", job.is_tuned, job.is_eager, job.is_mlperf),
        *(vendor == "AMD", vendor == "Google", vendor not in ("NVIDIA", "AMD", "Google")),
    )
