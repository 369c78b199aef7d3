"""Reads the console log of torchtitan, whose tokens a second are those of one accelerator."""

import re
from math import prod

from trainrank.catalog.precisions import DTYPES
from trainrank.sources.logs.events import (
    NUMBER,
    Clock,
    Facts,
    Framework,
    Save,
    Setup,
    Step,
    always,
    rule,
    settings_rule,
    start,
    whole,
    wholes,
)

# Early versions say words a second, and mean the same.
_STEP = (
    rf"(?<!validate )\bstep: +(\d{{1,12}})(?:/[^:]{{1,30}}?)? +loss: +({NUMBER}) "
    r"(?:(?!step: ).){0,100}?memory: (?:(?!step: ).){0,200}?\b[tw]ps: +(\d[\d,]{0,15}(?:\.\d+)?)\s"
)
_BATCH = (
    r"local batch size (?P<local_batch_size>\d+), global batch size (?P<global_batch_size>\d+),"
    r".{0,80}? sequence length (?P<seq_len>\d+),(?: total steps (?P<steps>\d+) )?"
)
# Later versions count a batch in tokens.
_TOKENS = (
    r"(?P<num_tokens_per_train_step>\d+) tokens per train step,.{0,80}?"
    r" context length (?P<max_context_length>\d+),(?: total steps (?P<steps>\d+) )?"
)
_FP8 = ("loat8 training active", "scaled training active", "Swapped to Float8Linear")
_MXFP8 = ("Swapped to MXLinear", "use dynamic mxfp8", "MXFP8 MoE training enabled")
_SHAPE = {
    "layers": "n_layers",
    "hidden_size": "dim",
    "attention_heads": "n_heads",
    "kv_heads": "n_kv_heads",
    "vocab_size": "vocab_size",
}
# The mesh's dimensions, by the names that a job's configuration has for them.
_DEGREES = {
    "dp_replicate": "data_parallel_replicate_degree",
    "dp_shard": "data_parallel_shard_degree",
    "tp": "tensor_parallel_degree",
    "pp": "pipeline_parallel_degree",
    "cp": "context_parallel_degree",
    "ep": "expert_parallel_degree",
}


def _step(match: re.Match[str]) -> Step:
    loss = float(match[2])
    # The stages of a pipeline before the last print a negative number for the loss.
    return Step(
        int(match[1]), loss=None if loss < 0 else loss, rate=float(match[3].replace(",", ""))
    )


def describe(facts: Facts) -> Setup:
    counts = wholes(
        facts,
        global_batch_size="global_batch_size",
        micro_batch_size="local_batch_size",
        sequence_length="seq_len max_context_length",
        planned_steps="steps",
        parameters="parameters",
        active_parameters="active_parameters",
        **_SHAPE,
    )
    tokens, length = whole(facts.get("num_tokens_per_train_step")), counts["sequence_length"]
    if tokens and length:
        counts["global_batch_size"] = whole(tokens / length)
    layout = _layout(facts)
    replicas, local = whole(layout.get("data_parallel")), counts["micro_batch_size"]
    if replicas and local:
        counts["global_batch_size"] = counts["global_batch_size"] or replicas * local
    if layout.get("pipeline_parallel", 1) != 1:
        # A pipeline splits the local batch further, by a setting that is not printed.
        counts["micro_batch_size"] = None
    # torchtitan prints no precision but FP8, and trains in BF16 unless it is told otherwise.
    half = DTYPES.get(facts.get("mixed_precision_param", "bfloat16")) if layout else None
    name = " ".join(facts[part] for part in ("name", "flavor") if part in facts)
    return {
        **counts,
        **layout,
        "framework": "torchtitan",
        "framework_version": facts.get("version"),
        "precision": facts.get("mxfp8") or facts.get("fp8") or half,
        "activation_checkpointing": _recomputes(facts),
        "model_name": name if "flavor" in facts else None,
    }


def _mesh(facts: Facts) -> dict[str, int | None]:
    """The size of each dimension; None for one that takes whatever accelerators are left."""
    if "mesh" not in facts:
        return {name: whole(facts[key]) for name, key in _DEGREES.items() if key in facts}
    pairs = re.findall(r"(\w+)=(\d+)", facts["mesh"])
    names, sizes = re.findall(r"'(\w+)'", facts["mesh"]), re.findall(r"\b\d+\b", facts["mesh"])
    return {"tp": 1} | {
        name: whole(size) for name, size in pairs or zip(names, sizes, strict=False)
    }


def _layout(facts: Facts) -> Setup:
    mesh = _mesh(facts)
    if not mesh:
        return {}
    data = [size for name, size in mesh.items() if name.startswith("dp")]
    tensor, pipeline, context = (mesh.get(name) or 1 for name in ("tp", "pp", "cp"))
    replicas = None if None in data or not (data or "mesh" in facts) else prod(filter(None, data))
    is_sharded = any(name.startswith("dp_shard") and size != 1 for name, size in mesh.items())
    is_sharded |= facts.get("applied") in ("FSDP", "HSDP")
    is_hybrid = (mesh.get("dp_replicate") or 1) > 1
    return {
        "accelerator_count": replicas and replicas * tensor * pipeline * context,
        "data_parallel": replicas,
        "tensor_parallel": tensor,
        "pipeline_parallel": pipeline,
        "context_parallel": context,
        "expert_parallel": mesh.get("ep"),
        "sharding": ("hsdp" if is_hybrid else "fsdp") if is_sharded else "none",
    }


def _recomputes(facts: Facts) -> bool | None:
    """Whether whole layers are recomputed; unknown for selective checkpointing."""
    return True if facts.get("recomputing", "").lower() in ("full", "fullac") else None


TORCHTITAN = Framework(
    "torchtitan log",
    steps=(rule(("tps: ", "wps: "), _STEP, _step),),
    starts=(
        rule(
            "device mesh with",
            r"Building (?:\d-D )?device mesh with (?P<mesh>\[[\w', ]*\], \[[\d, ]*\]"
            r"|parallelism: [\w=, ]{1,200})",
            start,
        ),
    ),
    others=(
        rule(("Starting job: ", "torchtitan version: "), read=always(Clock())),
        rule("torchtitan version: ", r"torchtitan version: (?!0\.0\.0)(?P<version>\d[\w.+]{0,40})"),
        rule(
            " capacity: ",
            r"[A-Z]{3,4} capacity: (?P<accelerator>[\w ()-]{3,60}?)(?: \(\d+\))? with",
        ),
        rule(
            "total parameters",
            r"Model (?P<name>[\w.-]{1,40}) (?P<flavor>[\w.-]{1,40})"
            r" size: (?P<parameters>[\d,]+) total",
        ),
        rule("Total parameter count", r", active (?P<active_parameters>[\d,]+)\s"),
        settings_rule(_SHAPE.values(), "=", ["n_layers="]),
        rule("local batch size", _BATCH),
        rule("tokens per train step", _TOKENS),
        rule(
            "Applied ", r"Applied (?:(?P<recomputing>\w+) activation check|(?P<applied>[FH]SDP) )"
        ),
        rule("mixed_precision_param", r"mixed_precision_param[= ](?P<mixed_precision_param>\w+)"),
        rule(_FP8, read=always({"fp8": "fp8"})),
        rule(_MXFP8, read=always({"mxfp8": "mxfp8"})),
        rule("aving the checkpoint", read=always(Save())),
        rule(
            ("Finished saving", "Finished staging"),
            r"Finished (?:saving|staging) the checkpoint.{0,60}?in (\d+\.\d+) seconds",
            lambda match: Save(float(match[1])),
        ),
    ),
    describe=describe,
    prints_saves=True,
)
