"""Reads the settings of Megatron Core, which Megatron-LM, Megatron-Bridge and NeMo all print."""

from trainrank.sources.logs.events import (
    Facts,
    Rule,
    Setup,
    always,
    is_on,
    rule,
    settings_rule,
    whole,
    wholes,
)

_COUNTS = {
    "global_batch_size": "global_batch_size",
    "micro_batch_size": "micro_batch_size",
    "sequence_length": "seq_length sequence_length encoder_seq_length",
    "tensor_parallel": "tensor_model_parallel_size",
    "pipeline_parallel": "pipeline_model_parallel_size",
    "context_parallel": "context_parallel_size",
    "expert_parallel": "expert_model_parallel_size moe_expert_parallel_size",
    "planned_steps": "train_iters max_steps",
    "layers": "num_layers",
    "hidden_size": "hidden_size",
    "attention_heads": "num_attention_heads",
    "head_size": "kv_channels",
    "ffn_size": "ffn_hidden_size",
    "vocab_size": "override_vocab_size true_vocab_size vocab_size padded_vocab_size",
    "kv_heads": "num_key_value_heads num_query_groups",
    "experts": "num_moe_experts num_experts",
    "experts_per_token": "moe_router_topk topk",
    "expert_ffn_size": "moe_ffn_hidden_size",
    "shared_ffn_size": "moe_shared_expert_intermediate_size",
}
_OF_EXPERTS = ("experts", "experts_per_token", "expert_ffn_size", "shared_ffn_size")
_FSDP = ("use_torch_fsdp2", "fsdp")
_OWN_FSDP = ("use_custom_fsdp", "use_megatron_fsdp")
_RECOMPUTING = ("recompute_granularity", "activations_checkpoint_granularity")
# With any of these, the sizes alone do not give the count of parameters.
_IRREGULAR = ("multi_latent_attention", "hybrid_override_pattern", "expert_interval")
_SWITCHES = (
    *("fp4", "fp8", "fp8_e4m3", "fp8_hybrid", "fp8_recipe", "swiglu", "gated_linear_unit"),
    *("activation", "group_query_attention", "untie_embeddings_and_output_weights"),
    *("share_embeddings_and_output_weights", "use_distributed_optimizer", "peft_scheme"),
    *("data_parallel_sharding_strategy", "checkpoint_activations", "moe_layer_freq"),
    *(*_FSDP, *_OWN_FSDP, *_RECOMPUTING, *_IRREGULAR),
)
# Every name above has one of these in it. Fewer searches make a faster scan.
_KEYWORDS = (
    *("_size", "num_", "_length", "fp8", "fp4", "fsdp", "topk", "kv_channels", "swiglu", "gated_"),
    *("activation", "_attention", "_output_weights", "_distributed_opt", "peft_scheme"),
    *("_strategy", "moe_layer", "_granularity", "_pattern", "expert_interval"),
    *("train_iters", "max_steps"),
)
_ZERO = {"optim": "zero1", "optim_grads": "zero2", "optim_grads_params": "zero3"}
_GPT2_VOCABULARY = 50_257


def rules(separator: str, *more: str) -> tuple[Rule, ...]:
    """Rules for these settings and `more`, as printed with this between a name and its value."""
    names = [*(name for names in _COUNTS.values() for name in names.split()), *_SWITCHES, *more]
    return (
        settings_rule(names, separator, [*_KEYWORDS, *more]),
        rule("batches to constant", r"micro-?batches to constant (?P<micro_batches>\d{1,9})\s"),
        rule("GPT2BPETokenizer", r"type\W{1,80}GPT2BPETokenizer", always({"gpt2_tokens": "true"})),
        rule("Adding lora to", read=always({"peft_scheme": "lora"})),
    )


def describe(facts: Facts, half: str | None, count: int | None) -> Setup:
    """The fields of these settings. `half` is the precision unless FP8 or FP4 is on."""
    counts = wholes(facts, **_COUNTS)
    if facts.get("group_query_attention", "").lower() == "false":
        counts["kv_heads"] = None
    if (counts["experts"] or 1) == 1:
        counts |= dict.fromkeys(_OF_EXPERTS)
    if "gpt2_tokens" in facts:
        counts["vocab_size"] = counts["vocab_size"] or _GPT2_VOCABULARY
    has_settings = "num_layers" in facts
    recomputes = any(is_on(facts.get(name)) for name in (*_RECOMPUTING, "checkpoint_activations"))
    is_selective = "selective" in map(facts.get, _RECOMPUTING)
    return {
        **counts,
        **(_form(facts, bool(counts["experts"])) if has_settings else {}),
        "accelerator_count": count or _count_by_batch(counts, whole(facts.get("micro_batches"))),
        "precision": _precision(facts) or half,
        "sharding": _sharding(facts) or ("none" if has_settings else None),
        # The field stands for recomputing whole layers.
        "activation_checkpointing": recomputes if has_settings and not is_selective else None,
        "training_task": "lora" if facts.get("peft_scheme") == "lora" else None,
    }


def _form(facts: Facts, has_experts: bool) -> Setup:
    untied = facts.get("untie_embeddings_and_output_weights")
    irregular = [name for name in _IRREGULAR if has_experts or name != "expert_interval"]
    skips_layers = has_experts and facts.get("moe_layer_freq", "1") != "1"
    return {
        "gated_ffn": any(is_on(facts.get(name)) for name in ("swiglu", "gated_linear_unit"))
        or "glu" in facts.get("activation", ""),
        "tied_embeddings": is_on(facts.get("share_embeddings_and_output_weights", "true"))
        and not is_on(untied),
        "is_irregular": skips_layers or any(is_on(facts.get(name)) for name in irregular),
    }


def _count_by_batch(counts: dict[str, int | None], micro_batches: int | None) -> int | None:
    """The accelerators that share a global batch, where no line counts them."""
    batch, micro = counts["global_batch_size"], counts["micro_batch_size"]
    tensor, pipeline = counts["tensor_parallel"], counts["pipeline_parallel"]
    if not (batch and micro and micro_batches and tensor and pipeline):
        return None
    replicas = whole(batch / (micro * micro_batches))
    return replicas and replicas * tensor * pipeline * (counts["context_parallel"] or 1)


def _precision(facts: Facts) -> str | None:
    if is_on(facts.get("fp4")):
        return "fp4"
    # NeMo names a format also where FP8 is off; Megatron-DeepSpeed has only the format.
    switches = ["fp8"] if "fp8" in facts else ["fp8_e4m3", "fp8_hybrid"]
    if any(is_on(facts.get(name)) for name in switches):
        return "mxfp8" if facts.get("fp8_recipe") == "mxfp8" else "fp8"
    return None


def _sharding(facts: Facts) -> str | None:
    if any(is_on(facts.get(name)) for name in _FSDP):
        return "fsdp"
    if any(is_on(facts.get(name)) for name in _OWN_FSDP):
        return _ZERO.get(facts.get("data_parallel_sharding_strategy", ""))
    if is_on(facts.get("deepspeed")) and (stage := whole(facts.get("zero_stage"))):
        return f"zero{stage}"
    return "zero1" if is_on(facts.get("use_distributed_optimizer")) else None
