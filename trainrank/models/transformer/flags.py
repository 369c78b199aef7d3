"""The command-line flags that run a layout in Megatron-LM 0.21.0 and in torchtitan 0.2.2.

That torchtitan is the last with a flag for FP8; 0.4.0 has no flags for a layout at all. Defaults
are left out, so a torchtitan config file must not change them. Before Blackwell, Megatron needs
CUDA_DEVICE_MAX_CONNECTIONS=1 for tensor or context parallelism; with FSDP it refuses that value.
"""

from trainrank.models.transformer.layout import Layout

_Flags = dict[str, bool | int | str]  # True is a switch, and False leaves the flag out.


def megatron_flags(layout: Layout, layers: int, sequence_length: int) -> str:
    """Flags for Megatron-LM's pretrain_gpt.py, to go with those for the model and the data."""
    replicated = layout.data_parallel * layout.context_parallel > 1
    sharding = layout.sharding if replicated else "none"
    checkpointing = layout.activation_checkpointing
    flags: _Flags = {
        "tensor-model-parallel-size": _unless_one(layout.tensor_parallel),
        "sequence-parallel": layout.tensor_parallel > 1,
        "pipeline-model-parallel-size": _unless_one(layout.pipeline_parallel),
        "num-virtual-stages-per-pipeline-rank": _unless_one(layout.virtual_pipeline),
        **_megatron_uneven_stages(layers, layout.pipeline_parallel),
        "context-parallel-size": _unless_one(layout.context_parallel),
        "expert-model-parallel-size": _unless_one(layout.expert_parallel),
        "expert-tensor-parallel-size": not layout.splits_experts_by_tensor and 1,
        "micro-batch-size": layout.micro_batch_size,
        "global-batch-size": layout.global_batch_size,
        "seq-length": sequence_length,
        "use-distributed-optimizer": sharding != "none",
        "use-megatron-fsdp --ckpt-format fsdp_dtensor": sharding in ("zero2", "zero3"),
        "data-parallel-sharding-strategy optim_grads": sharding == "zero2",
        "recompute-granularity": checkpointing != "none" and checkpointing,
        # By default it recomputes only attention's scores, which FlashAttention never keeps.
        "recompute-modules mlp moe": checkpointing == "selective",
        "recompute-method uniform --recompute-num-layers 1": checkpointing == "full",
        "fp16" if layout.precision == "fp16" else "bf16": True,
        "fp8-format hybrid": layout.precision == "fp8",
        "fp4-format e2m1": layout.precision == "fp4",
        "overlap-grad-reduce": replicated,
        "overlap-param-gather": sharding != "none",
        # Megatron sets up the buffers for this overlap in 16 bits or FP8 only.
        "tp-comm-overlap": layout.tensor_parallel > 1 and layout.precision != "fp4",
    }
    return _command_line(flags)


def torchtitan_flags(layout: Layout, layers: int, sequence_length: int) -> str | None:
    """Flags for torchtitan.train, or None if it cannot run the layout."""
    tensor, context, data = layout.tensor_parallel, layout.context_parallel, layout.data_parallel
    stages, experts = layout.pipeline_parallel, layout.expert_parallel
    # A pipeline splits the local batch into micro batches; without one, gradients accumulate.
    local_batch_size = layout.global_batch_size // data if stages > 1 else layout.micro_batch_size
    if (
        layout.precision not in ("bf16", "fp8")
        or local_batch_size < stages * layout.micro_batch_size
        or sequence_length % (2 * tensor * context)
        or (tensor * stages > 1 and data * context == 1)  # Without FSDP it would train in FP32.
    ):
        return None
    # There is no ZeRO-1, and no DDP beside other parallelism. The nearest to both is FSDP that
    # keeps the gathered weights for the backward pass (ZeRO-2), which is a pipeline's default.
    ddp = layout.sharding == "none" and tensor * stages * context * experts == 1
    keep_weights = layout.sharding != "zero3" and not ddp
    checkpointing = layout.activation_checkpointing
    flags: _Flags = {
        "parallelism.data_parallel_replicate_degree": ddp and _unless_one(data),
        "parallelism.fsdp_reshard_after_forward never": keep_weights and stages == 1,
        "parallelism.fsdp_reshard_after_forward always": not keep_weights and stages > 1,
        "parallelism.tensor_parallel_degree": _unless_one(tensor),
        "parallelism.enable_async_tensor_parallel": tensor > 1,
        **(_torchtitan_pipeline(layout, layers) if stages > 1 else {}),
        "parallelism.context_parallel_degree": _unless_one(context),
        "parallelism.expert_parallel_degree": _unless_one(experts),
        "parallelism.expert_tensor_parallel_degree": experts > 1
        and layout.splits_experts_by_tensor
        and _unless_one(tensor),
        "training.local_batch_size": local_batch_size,
        "training.global_batch_size": layout.global_batch_size,
        "training.seq_len": sequence_length,
        "activation_checkpoint.mode": checkpointing != "selective" and checkpointing,
        # By default, "selective" recomputes the whole of every second layer.
        "activation_checkpoint.selective_ac_option op": checkpointing == "selective",
        # Routed experts stay in BF16: their FP8 converter is a prototype.
        "model.converters quantize.linear.float8": layout.precision == "fp8",
        # Asynchronous tensor parallelism needs compilation, and FP8 is slow without it.
        "compile.enable": tensor > 1 or layout.precision == "fp8",
    }
    return _command_line(flags)


def _megatron_uneven_stages(layers: int, stages: int) -> _Flags:
    """Shorten the outer stages, which also hold the embedding and the loss."""
    short, long_stages = divmod(layers, stages)
    if not long_stages:
        return {}
    outer = layers - (short + 1) * (stages - 2)
    if outer >= 2:
        return {
            "decoder-first-pipeline-num-layers": outer - outer // 2,
            "decoder-last-pipeline-num-layers": outer // 2,
        }
    # Equal middle stages would leave an outer one empty, so spell out every stage.
    split = f"(t*{short}|)*{stages - long_stages - 1}(t*{short + 1}|)*{long_stages}t*{short}"
    return {"pipeline-model-parallel-layout": f"'E{split}L'"}


def _torchtitan_pipeline(layout: Layout, layers: int) -> _Flags:
    chunks = layout.pipeline_parallel * layout.virtual_pipeline
    flags: _Flags = {
        "degree": layout.pipeline_parallel,
        "microbatch_size": _unless_one(layout.micro_batch_size),
        "schedule": layout.virtual_pipeline > 1 and "Interleaved1F1B",
        "layers_per_stage": layout.virtual_pipeline > 2 and layers // chunks,
    }
    # By default the embedding and the loss count as a layer each, which needs two spare places.
    if -layers % chunks < 2:
        flags |= {"first_stage_less_layers": 0, "last_stage_less_layers": 0}
    return {f"parallelism.pipeline_parallel_{name}": value for name, value in flags.items()}


def _unless_one(value: int) -> int:
    return value != 1 and value


def _command_line(flags: _Flags) -> str:
    given = [(name, value) for name, value in flags.items() if value is not False]
    return " ".join(f"--{name}" if value is True else f"--{name} {value}" for name, value in given)
