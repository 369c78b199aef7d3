"""The time of one training step, added up from arithmetic, memory traffic and communication."""

from dataclasses import dataclass

import numpy as np

from trainrank.arrays import Floats
from trainrank.models.physical_fit import Constants
from trainrank.models.transformer.job import Jobs
from trainrank.models.transformer.layout import Layouts
from trainrank.models.transformer.shares import Shares, shares_of

# Activations, weights and gradients travel in 16 bits.
_BYTES = 2
_REFERENCE_PEAK = 1e15


@dataclass(frozen=True)
class Step:
    """The seconds of a step, and how many of them the accelerator is at work on its own."""

    seconds: Floats
    busy_seconds: Floats


def step_time(job: Jobs, layout: Layouts, k: Constants) -> Step:
    own = shares_of(job, layout)
    wires = _Wires(job, k)
    layers, output = _layer_seconds(job, layout, own, k), _output_seconds(job, layout, own, k)
    launched = _slower_of(layers, _launch_seconds(job, layout, own, k))
    exposed = _if_tuned(job, k["tuned_exposed"])
    stage = launched + exposed * _model_traffic(job, layout, own, wires, k)
    sharding = _sharding_traffic(layout, own, wires)
    stage = _slower_of(stage + exposed * k["sharding_exposed"] * sharding, sharding)
    # A tuned recipe gives the last stage fewer layers, to make up for the output layer.
    last_stage = output / _if_tuned(job, layout.pipeline)
    bubble = (layout.pipeline - 1) / layout.chunks * stage
    gradients = exposed * k["gradient_exposed"] * _gradient_traffic(layout, own, wires)
    updated = own.trained_share * np.where(layout.zero_stage > 0, own.shard, own.parameters)
    update = k["optimizer_traffic"] * updated / job.bandwidth
    seconds = layout.micro_batches * (stage + last_stage) + bubble + gradients + update
    offset = _offset(job, k)
    return Step(
        seconds * offset * (1 + k["straggling"] * np.log2(job.accelerators)),
        layout.micro_batches * (layers + output / layout.pipeline) * offset,
    )


def tokens_per_second(job: Jobs, layout: Layouts, step: Step) -> Floats:
    return layout.global_batch * job.sequence / step.seconds


def _if_tuned(job: Jobs, factor: Floats | float) -> Floats:
    """A factor that applies only to a maker's tuned recipe."""
    return np.where(job.is_tuned, factor, 1)


def _slower_of(one: Floats, other: Floats) -> Floats:
    """The time of two things that overlap. They never do so perfectly where both are close."""
    return np.sqrt(np.sqrt((one**2) ** 2 + (other**2) ** 2))


def _speed(job: Jobs, efficiency: Floats | float, gain: Floats | float) -> Floats:
    """FLOP/s in 16 bits. Faster chips reach less of their peak, as power limits their clocks."""
    return job.peak * np.minimum(efficiency * (job.peak / _REFERENCE_PEAK) ** (gain - 1), 1)


def _matrix_speed(job: Jobs, k: Constants) -> Floats:
    return _speed(job, k["matrix_efficiency"], k["peak_gain"])


def _recomputed(layout: Layouts, k: Constants) -> Floats:
    """The share of the forward pass that is done twice."""
    return np.where(layout.checkpointing == 1, k["selective_cost"], layout.checkpointing == 2)


def _layer_seconds(job: Jobs, layout: Layouts, own: Shares, k: Constants) -> Floats:
    """The accelerator's work on one micro batch in a stage's layers, forward and backward."""
    speed, again = _matrix_speed(job, k), _recomputed(layout, k)
    peak = np.where(layout.bits == 4, job.fp4_peak, job.fp8_peak)
    gain = np.where(layout.bits == 16, 1, peak / job.peak) ** k["precision_gain"]
    weights = job.dense + k["expert_cost"] * job.active_experts
    products = (3 - job.is_lora + again) * 2 * weights / (speed * gain)
    flash = _speed(job, k["attention_efficiency"], k["attention_peak_gain"])
    # Eager attention is plain products, of also the half that the causal mask hides.
    per_flop = np.where(job.is_eager, 2 / speed, _if_tuned(job, k["tuned_attention"]) / flash)
    attention = job.attention_flops * per_flop
    scores = job.is_eager * k["eager_traffic"] * job.layers * job.heads * job.sequence / 3
    per_token = (products + (3 + again) * (attention + scores / job.bandwidth)) / job.layers
    tokens = own.tokens * own.layers / layout.tensor
    activations = k["activation_traffic"] * job.activation_width * tokens
    moved = (activations + k["weight_traffic"] * own.parameters) * (1 + again / 3)
    return tokens * per_token + _if_tuned(job, k["tuned_overhead"]) * moved / job.bandwidth


def _output_seconds(job: Jobs, layout: Layouts, own: Shares, k: Constants) -> Floats:
    """The output layer and the loss, which stay in 16 bits."""
    product = (3 - job.is_lora) * 2 * job.hidden / _matrix_speed(job, k)
    moved = _if_tuned(job, k["tuned_overhead"]) * k["logit_traffic"] / job.bandwidth
    return own.tokens * job.vocab / layout.tensor * (product + moved)


def _launch_seconds(job: Jobs, layout: Layouts, own: Shares, k: Constants) -> Floats:
    """How long the host takes to launch a micro batch's kernels, however little they compute."""
    layer = k["layer_launch_s"] * (1 + _recomputed(layout, k) / 3)
    layer = layer * np.where(job.experts > 0, k["expert_launch"], 1)
    return own.layers * layer * _if_tuned(job, k["tuned_overhead"])


@dataclass(frozen=True)
class _Wires:
    """The links within a domain, such as a node, and the network between domains."""

    job: Jobs
    k: Constants

    @property
    def link(self) -> Floats:
        return self.job.link * self.k["link_efficiency"]

    @property
    def network(self) -> Floats:
        return self.job.network * self.k["network_efficiency"]

    def _together(self, ranks: Floats, apart: Floats | float) -> Floats:
        """How many of the ranks are in one domain."""
        return np.minimum(np.maximum(np.floor(self.job.domain / apart), 1), ranks)

    def gather(self, size: Floats, ranks: Floats, apart: Floats | float) -> Floats:
        """The seconds to gather or scatter these bytes among ranks that lie so far apart."""
        # Those of them in one domain pool their network cards.
        together = self._together(ranks, apart)
        domains = ranks / together
        by_link = size * (1 - 1 / together) / self.link
        by_network = size * (1 - 1 / domains) / (together * self.network)
        latency = self.k["link_latency_s"] + self.k["network_latency_s"] * (domains - 1)
        return np.where(ranks > 1, np.maximum(by_link, by_network) + latency, 0)

    def exchange(self, size: Floats, ranks: Floats, apart: Floats | float) -> Floats:
        """The seconds for each rank to spread these bytes evenly over all of them."""
        together = self._together(ranks, apart)
        by_link = size * (together - 1) / ranks / self.link
        by_network = size * (1 - together / ranks) / self.network
        seconds: Floats = np.maximum(by_link, by_network)
        return seconds


def _model_traffic(job: Jobs, layout: Layouts, own: Shares, wires: _Wires, k: Constants) -> Floats:
    """The seconds per micro batch that a stage waits for its model's other parts."""
    passes = 2 + (layout.checkpointing == 2)
    hidden = _BYTES * own.tokens * job.hidden
    # Two all-reduces a pass, each a scatter and a gather.
    tensor = 4 * passes * wires.gather(hidden, layout.tensor, 1)
    keys = _BYTES * own.tokens * layout.context * job.kv_width / layout.tensor
    context = (passes + 1) * wires.gather(keys, layout.context, layout.tensor)
    expert = 2 * passes * wires.exchange(hidden * job.top_k / layout.tensor, layout.expert, 1)
    per_layer = k["tensor_exposed"] * tensor + k["context_exposed"] * context
    hop = np.where(job.accelerators > job.domain, wires.network, wires.link)
    sent = np.where(layout.pipeline > 1, 2 * layout.chunks * hidden / layout.tensor / hop, 0)
    layers: Floats = own.layers * (per_layer + k["expert_exposed"] * expert)
    return layers + k["pipeline_exposed"] * sent


def _sharding_traffic(layout: Layouts, own: Shares, wires: _Wires) -> Floats:
    """The seconds per micro batch to scatter sharded gradients, and gather sharded weights."""
    times: Floats = (layout.sharded >= 2) * own.trained_share + (layout.sharded == 3) * 2
    size, replicas = _BYTES * own.replicated / own.layers, layout.data * layout.context
    return times * own.layers * wires.gather(size, replicas, layout.tensor)


def _gradient_traffic(layout: Layouts, own: Shares, wires: _Wires) -> Floats:
    """The seconds per step for what of the gradients and weights sharding has not yet moved."""
    times = (layout.sharded < 2) * 1 + (layout.sharded < 3)
    size = _BYTES * own.replicated * own.trained_share / own.layers
    return times * own.layers * wires.gather(size, layout.data * layout.context, layout.tensor)


def _offset(job: Jobs, k: Constants) -> Floats:
    """What the specifications leave unexplained, as a factor on the time."""
    logs = (
        job.is_tuned * np.log(k["tuned_time"])
        + job.is_lora * np.log(k["lora_time"])
        + job.is_mlperf * np.log(k["mlperf_time"])
        + job.is_amd * np.log(k["amd_time"])
        + job.is_google * np.log(k["google_time"])
        + job.is_other_vendor * np.log(k["other_vendor_time"])
    )
    return np.exp(logs)
