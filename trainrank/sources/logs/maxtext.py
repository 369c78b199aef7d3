"""Reads the console log of MaxText.

JAX runs ahead of the device, so the second step looks impossibly fast; it is part of the warm-up.
"""

import re
from math import prod

from trainrank.catalog.precisions import DTYPES
from trainrank.sources.logs.events import (
    FIRST_STEP,
    NUMBER,
    Facts,
    Framework,
    Save,
    Setup,
    Start,
    Step,
    is_on,
    is_set,
    number_or_none,
    rule,
    whole,
    wholes,
)

_STEP = (
    r"completed step: (\d{1,12}), seconds: (\d{1,9}\.\d+), TFLOP/s(?:/device)?: [\d.]+,"
    r"(?: Tokens/s/device: (\d{1,15}\.\d+),)?(?: Tokens/s/chip: [\d.]+,)?"
    r"(?: total_weights: (\d{1,15})[.0]*,)?"
    # The loss may end the file, and is whole if it has its three decimals.
    rf"(?:(?:(?!completed).){{0,200}}? loss: ({NUMBER}(?=[\s,])|\d+\.\d{{3}}))?"
)
_COUNTS = {
    "global_batch_size": "global_batch_size_to_train_on",
    "sequence_length": "max_target_length",
    "gradient_accumulation": "gradient_accumulation_steps",
    "accelerator_count": "devices num_target_devices",
    "planned_steps": "steps",
    "layers": "num_decoder_layers",
    "hidden_size": "emb_dim",
    "attention_heads": "num_query_heads",
    "kv_heads": "num_kv_heads",
    "head_size": "head_dim",
    "ffn_size": "mlp_dim",
    "vocab_size": "vocab_size",
    "parameters": "num_model_parameters",
}
_OF_EXPERTS = {"experts": "num_experts", "experts_per_token": "num_experts_per_tok"}
_AXES = {
    "tensor_parallel": ("tensor", "tensor_transpose", "tensor_sequence"),
    "pipeline_parallel": ("pipeline",),
    "context_parallel": ("context", "sequence"),
    "expert_parallel": ("expert",),
}
_SETTINGS = {
    *(name for names in (_COUNTS | _OF_EXPERTS).values() for name in names.split()),
    *("per_device_batch_size", "model_name", "run_name", "dtype", "quantization", "remat_policy"),
    *("mlp_activations", "logits_via_embedding", "moe_mlp_dim"),
}
# On other TPUs a device is a core, of which a chip has two.
_TPUS = {"v4": "TPU v4", "v5": "TPU v5p", "v5 lite": "TPU v5e", "v6 lite": "TPU v6e"}
_LANES = 128


def _step(match: re.Match[str]) -> Step:
    number, seconds, rate, _, loss = match.groups()
    return Step(int(number), float(seconds), number_or_none(loss), rate=number_or_none(rate))


def _setting(match: re.Match[str]) -> Facts | None:
    name, value = match[1], match[2].strip()
    is_wanted = name in _SETTINGS or name.endswith("_parallelism")
    return {name: value} if is_wanted and is_set(value) else None


def describe(facts: Facts) -> Setup:
    counts = wholes(facts, **_COUNTS)
    batch, each = counts["global_batch_size"], whole(facts.get("per_device_batch_size"))
    by_batch = batch and each and whole(batch / each / (counts["gradient_accumulation"] or 1))
    counts["accelerator_count"] = counts["accelerator_count"] or by_batch or _count_by_tokens(facts)
    counts["parameters"] = counts["parameters"] or round(float(facts.get("billions", 0)) * 1e9)
    has_experts = (whole(facts.get("num_experts")) or 1) > 1
    if has_experts:
        counts |= wholes(facts, **_OF_EXPERTS, expert_ffn_size="moe_mlp_dim")
    quantized, name = facts.get("quantization", ""), facts.get("model_name", "default")
    low = next((kind for kind in ("fp8", "int8") if kind in quantized.lower()), None)
    tied = facts.get("logits_via_embedding")
    return {
        **counts,
        **_layout(facts, counts["accelerator_count"]),
        "framework": "maxtext",
        "accelerator": _TPUS.get(facts.get("tpu", "")),
        "precision": low or DTYPES.get(facts.get("dtype", "").rpartition(".")[2].lower()),
        "activation_checkpointing": {"full": True, "none": False}.get(
            facts.get("remat_policy", "")
        ),
        "gated_ffn": "linear" in facts["mlp_activations"] if "mlp_activations" in facts else None,
        "tied_embeddings": tied and is_on(tied),
        "is_irregular": has_experts,
        "model_name": None if name == "default" else name,
        "run_name": facts.get("run_name"),
    }


def _degree(facts: Facts, axes: tuple[str, ...]) -> int | None:
    """The product of these axes within and between slices; None if one takes what is left."""
    names = (f"{link}_{axis}_parallelism" for link in ("ici", "dcn") for axis in axes)
    sizes = [whole(facts.get(name, 1)) for name in names]
    return None if None in sizes else prod(filter(None, sizes))


def _layout(facts: Facts, count: int | None) -> Setup:
    if "ici_fsdp_parallelism" not in facts:
        return {}
    degrees = {name: _degree(facts, axes) for name, axes in _AXES.items()}
    is_sharded = _degree(facts, ("fsdp", "fsdp_transpose")) != 1 and count != 1
    return {**degrees, "sharding": "fsdp" if is_sharded else "none"}


def _count_by_tokens(facts: Facts) -> int | None:
    """The step's tokens over those of one device, which is a count only if none is padding."""
    step = re.search(_STEP, facts.get(FIRST_STEP, ""))
    if not (step and step[3] and step[4]):
        return None
    seconds, total = float(step[2]), int(step[4])
    of_one = seconds * float(step[3])
    count = round(total / of_one) if of_one else 0
    # The seconds have three decimals.
    is_exact = count and abs(total / count / of_one - 1) <= 0.001 / seconds
    return count if is_exact and total % (count * _LANES) == 0 else None


MAXTEXT = Framework(
    "MaxText log",
    steps=(rule("completed step: ", _STEP, _step),),
    # Its settings are printed in the order of the alphabet, and this one is among the first.
    starts=(rule("Config param adam_b1:", read=lambda _: Start()),),
    others=(
        rule("Config param ", r"Config param (\w{1,60}): ([\w.,'\[\] +-]{0,120})[\r\n]", _setting),
        rule("Num_devices: ", r"Num_devices: (?P<devices>\d{1,7}),"),
        rule("TFRT TPU ", r"TFRT TPU (?P<tpu>v\d(?: lite)?)\s"),
        rule("number parameters: ", r"number parameters: (?P<billions>\d+\.\d+) billion"),
        rule(
            "Finished blocking save",
            r"Finished blocking save in (\d+\.\d+) seconds",
            lambda match: Save(float(match[1])),
        ),
    ),
    describe=describe,
)
