"""The flags that run a layout in Megatron-LM and in torchtitan."""

import shlex
from dataclasses import replace

import pytest

from trainrank.models.transformer import flags
from trainrank.models.transformer.layout import Layout

DATA_PARALLEL = Layout(
    precision="bf16",
    global_batch_size=256,
    micro_batch_size=2,
    tensor_parallel=1,
    pipeline_parallel=1,
    virtual_pipeline=1,
    context_parallel=1,
    expert_parallel=1,
    data_parallel=8,
    sharding="none",
    activation_checkpointing="none",
)
EVERY_PARALLELISM = {
    "precision": "fp8",
    "tensor_parallel": 2,
    "pipeline_parallel": 4,
    "virtual_pipeline": 4,
    "context_parallel": 2,
    "expert_parallel": 8,
    "sharding": "zero1",
    "activation_checkpointing": "selective",
}


def megatron(layers=32, **changes):
    return flags.megatron_flags(replace(DATA_PARALLEL, **changes), layers, 4096)


def torchtitan(layers=32, **changes):
    return flags.torchtitan_flags(replace(DATA_PARALLEL, **changes), layers, 4096)


def value(line, flag):
    words = shlex.split(line)
    return words[words.index(flag) + 1] if flag in words else None


def test_megatron_leaves_out_defaults():
    assert megatron() == (
        "--micro-batch-size 2 --global-batch-size 256 --seq-length 4096 --bf16"
        " --overlap-grad-reduce"
    )


def test_megatron_with_every_parallelism():
    assert megatron(**EVERY_PARALLELISM) == (
        "--tensor-model-parallel-size 2 --sequence-parallel --pipeline-model-parallel-size 4"
        " --num-virtual-stages-per-pipeline-rank 4 --context-parallel-size 2"
        " --expert-model-parallel-size 8 --micro-batch-size 2 --global-batch-size 256"
        " --seq-length 4096 --use-distributed-optimizer --recompute-granularity selective"
        " --recompute-modules mlp moe"
        " --bf16 --fp8-format hybrid --overlap-grad-reduce --overlap-param-gather --tp-comm-overlap"
    )


@pytest.mark.parametrize(
    ("layers", "stages", "first", "last"),
    [(126, 8, "15", "15"), (61, 8, "7", "6"), (61, 2, "31", "30"), (32, 8, None, None)],
)
def test_megatron_shortens_the_outer_stages(layers, stages, first, last):
    line = megatron(layers, pipeline_parallel=stages)
    assert value(line, "--decoder-first-pipeline-num-layers") == first
    assert value(line, "--decoder-last-pipeline-num-layers") == last


def test_megatron_spells_out_stages_that_cannot_be_equal_in_the_middle():
    line = megatron(36, pipeline_parallel=16)
    assert value(line, "--pipeline-model-parallel-layout") == "E(t*2|)*11(t*3|)*4t*2L"
    assert "--decoder" not in line


@pytest.mark.parametrize(("sharding", "strategy"), [("zero2", "optim_grads"), ("zero3", None)])
def test_megatron_shards_more_than_the_optimizer_with_fsdp(sharding, strategy):
    line = megatron(sharding=sharding)
    assert "--use-megatron-fsdp --ckpt-format fsdp_dtensor" in line
    assert value(line, "--data-parallel-sharding-strategy") == strategy


def test_megatron_shards_and_overlaps_nothing_without_replicas():
    assert megatron(sharding="zero3", data_parallel=1).endswith("--seq-length 4096 --bf16")


def test_megatron_recomputes_layer_by_layer():
    assert "--recompute-granularity full --recompute-method uniform --recompute-num-layers 1" in (
        megatron(activation_checkpointing="full")
    )


def test_megatron_precisions():
    assert megatron(precision="fp16") == megatron().replace("--bf16", "--fp16")
    assert megatron(precision="fp4", tensor_parallel=2).endswith(
        "--bf16 --fp4-format e2m1 --overlap-grad-reduce"
    )


def test_torchtitan_accumulates_micro_batches_without_a_pipeline():
    assert torchtitan() == (
        "--parallelism.data_parallel_replicate_degree 8 --training.local_batch_size 2"
        " --training.global_batch_size 256 --training.seq_len 4096"
        " --activation_checkpoint.mode none"
    )


def test_torchtitan_with_every_parallelism():
    assert torchtitan(**EVERY_PARALLELISM) == (
        "--parallelism.tensor_parallel_degree 2 --parallelism.enable_async_tensor_parallel"
        " --parallelism.pipeline_parallel_degree 4"
        " --parallelism.pipeline_parallel_microbatch_size 2"
        " --parallelism.pipeline_parallel_schedule Interleaved1F1B"
        " --parallelism.pipeline_parallel_layers_per_stage 2"
        " --parallelism.pipeline_parallel_first_stage_less_layers 0"
        " --parallelism.pipeline_parallel_last_stage_less_layers 0"
        " --parallelism.context_parallel_degree 2 --parallelism.expert_parallel_degree 8"
        " --parallelism.expert_tensor_parallel_degree 2 --training.local_batch_size 32"
        " --training.global_batch_size 256 --training.seq_len 4096"
        " --activation_checkpoint.selective_ac_option op"
        " --model.converters quantize.linear.float8 --compile.enable"
    )


@pytest.mark.parametrize(
    ("changes", "policy"),
    [
        ({"sharding": "none", "tensor_parallel": 2}, "never"),
        ({"sharding": "zero1"}, "never"),
        ({"sharding": "zero2"}, "never"),
        ({"sharding": "zero3"}, None),
        ({"sharding": "zero2", "pipeline_parallel": 2}, None),
        ({"sharding": "zero3", "pipeline_parallel": 2}, "always"),
    ],
)
def test_torchtitan_frees_gathered_weights_only_for_zero3(changes, policy):
    line = torchtitan(**changes)
    assert value(line, "--parallelism.fsdp_reshard_after_forward") == policy
    assert "replicate" not in line


@pytest.mark.parametrize(("layers", "less"), [(126, None), (61, None), (127, "0"), (128, "0")])
def test_torchtitan_shortens_the_outer_stages_only_if_no_other_grows(layers, less):
    line = torchtitan(layers, pipeline_parallel=8)
    assert value(line, "--parallelism.pipeline_parallel_first_stage_less_layers") == less


@pytest.mark.parametrize(
    "changes",
    [
        pytest.param({"precision": "fp4"}, id="fp4"),
        pytest.param({"precision": "fp16"}, id="fp16"),
        pytest.param({"pipeline_parallel": 32}, id="fewer micro batches than stages"),
        pytest.param({"context_parallel": 3}, id="a sequence that does not divide"),
        pytest.param({"tensor_parallel": 8, "data_parallel": 1}, id="no mixed precision"),
    ],
)
def test_torchtitan_cannot_run(changes):
    assert torchtitan(**changes) is None
