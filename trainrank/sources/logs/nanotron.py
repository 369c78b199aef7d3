"""Reads the console log of nanotron, which rounds its figures to three digits, as in 13.8K.

The `global_batch_size` of a step counts samples in some versions and tokens in others, so the batch
is taken from the line that starts the training.
"""

import re

from trainrank.catalog.precisions import DTYPES
from trainrank.sources.logs.events import (
    FIRST_STEP,
    NUMBER,
    Clock,
    Facts,
    Framework,
    Setup,
    Step,
    always,
    is_on,
    rule,
    settings_rule,
    start,
    whole,
    wholes,
)

_SCALES = {"": 1, "K": 1e3, "M": 1e6, "B": 1e9, "G": 1e9, "T": 1e12}
_AMOUNT = rf"{NUMBER}[KMBGT]?"
_STEP = (
    r"iteration: (\d{1,12}) / \d+ \|(?:[^|]{1,60}\|){0,3}? (?:elapsed_)?time_per_iteration_ms:"
    rf" ({_AMOUNT}) \| tokens_per_sec: ({_AMOUNT}) \|(?: tokens_per_sec_per_gpu: ({_AMOUNT}) \|)?"
    rf"(?:(?:[^|]{{1,60}}\|){{0,4}}? lm_loss: ({_AMOUNT})\s)?"
)
_TRAINING = (
    r"mbs: (?P<mbs>\d+) \| grad_accum: (?P<grad_accum>\d+) \|.{0,40}? global_batch_size:"
    r" (?P<samples>\d+) \| sequence_length: (?P<sequence_length>\d+) \|"
)
_COUNTS = {
    "micro_batch_size": "micro_batch_size mbs",
    "gradient_accumulation": "batch_accumulation_per_replica grad_accum",
    "sequence_length": "sequence_length",
    "data_parallel": "dp",
    "tensor_parallel": "tp",
    "pipeline_parallel": "pp",
    "context_parallel": "context_parallel_size",
    "expert_parallel": "expert_parallel_size",
    "planned_steps": "train_steps",
    "layers": "num_hidden_layers",
    "hidden_size": "hidden_size",
    "attention_heads": "num_attention_heads",
    "kv_heads": "num_key_value_heads",
    "ffn_size": "intermediate_size",
    "vocab_size": "vocab_size",
    "experts": "num_experts",
    "experts_per_token": "top_k",
}
_SETTINGS = (
    *(names.split()[0] for names in _COUNTS.values()),
    *("dtype", "zero_stage", "recompute_layer", "tie_word_embeddings", "run"),
)
_DEGREES = ("data_parallel", "tensor_parallel", "pipeline_parallel")
# The ratio of two rates of three digits each tells a count only up to here.
_MOST_BY_RATIO = 40


def _amount(text: str) -> float:
    number = text.rstrip("KMBGT")
    return float(number) * _SCALES[text[len(number) :]]


def _step(match: re.Match[str]) -> Step:
    number, milliseconds, rate, _, loss = match.groups()
    return Step(
        int(number),
        _amount(milliseconds) / 1000,
        _amount(loss) if loss else None,
        rate=_amount(rate),
        rate_field="tokens_per_second",
    )


def describe(facts: Facts) -> Setup:
    counts = wholes(facts, **_COUNTS)
    data, tensor, pipeline = (counts[name] for name in _DEGREES)
    micro, passes = counts["micro_batch_size"], counts["gradient_accumulation"]
    others = (counts["context_parallel"] or 1) * (counts["expert_parallel"] or 1)
    count = data * tensor * pipeline * others if data and tensor and pipeline else None
    batch = data * micro * passes if data and micro and passes else whole(facts.get("samples"))
    flags = {name: is_on(facts[name]) for name in _SETTINGS if name in facts}
    stage, size = facts.get("zero_stage"), facts.get("parameters")
    return {
        **counts,
        "framework": "nanotron",
        "accelerator_count": count or _count_by_rates(facts),
        "global_batch_size": batch,
        "precision": DTYPES.get(facts.get("dtype", "").removeprefix("torch.")),
        "sharding": stage and (f"zero{stage}" if whole(stage) else "none"),
        "activation_checkpointing": flags.get("recompute_layer"),
        "tied_embeddings": flags.get("tie_word_embeddings"),
        "parameters": size and round(_amount(size)),
        "run_name": facts.get("run"),
    }


def _count_by_rates(facts: Facts) -> int | None:
    step = re.search(_STEP, facts.get(FIRST_STEP, ""))
    if not (step and step[4] and _amount(step[4]) > 0):
        return None
    ratio = _amount(step[3]) / _amount(step[4])
    return round(ratio) if 0 < ratio <= _MOST_BY_RATIO else None


NANOTRON = Framework(
    "nanotron log",
    steps=(rule("time_per_iteration_ms: ", _STEP, _step),),
    starts=(rule("general=GeneralArgs(", read=start),),
    others=(
        settings_rule(_SETTINGS, "=", (f"{name}=" for name in _SETTINGS)),
        rule("[Start training]", _TRAINING),
        rule("[Start training]", read=always(Clock())),
        rule("Total number of param", r"number of parameters: (?P<parameters>\d+\.?\d*[KMBGT]?) "),
    ),
    describe=describe,
)
