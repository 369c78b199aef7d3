"""Reads the console log of Megatron-LM, Megatron-DeepSpeed and Megatron-Bridge.

The speed comes from Megatron's own line for each iteration. DeepSpeed's samples a second time only
the last of a step's micro-batches, and its `world_size` is the data-parallel size.
"""

import re
from math import nan

from trainrank.sources.logs import megatron_core
from trainrank.sources.logs.events import (
    FIRST_STEP,
    NUMBER,
    Clock,
    Facts,
    Framework,
    Save,
    Setup,
    Step,
    always,
    is_on,
    rule,
    start,
    whole,
    wholes,
)

# Forks write "elapsed_time_per_iteration_ms=", or add a running mean after a slash.
_STEP = (
    r"iteration[ =] *(\d{1,12})/ *\w{1,12} *\|(?:[^|]{1,80}\|){0,6}? *"
    r"elapsed[ _]time[ _]per[ _]iteration[ _]\(?(ms|s)\)?[:=] *(\d{1,12}\.?\d{0,9})[ /|]"
    r"((?:[^|\n]{0,120}\|(?! *(?:\[[^]]{0,40}\] )?iteration[ =])){0,40})"
)
_BATCH = re.compile(r"global[ _]batch[ _]size[:=] *(\d{1,9}) *\|")
_LOSS = re.compile(rf"\| *(?:lm[ _-])?loss[:= ] *({NUMBER}) *\|")
_ONLY_NAN = re.compile(r"nan[ _]iterations[:=] *[1-9]")
_CONSUMED = re.compile(r"consumed[ _]samples[:=] *(\d+) \| consumed[ _]tokens[:=] *(\d+)")
_SAVE = r"save-checkpoint(?: \.+)?: (?:\([\d.]+, )?(\d{1,12}\.\d+)[)\s]"


def _step(match: re.Match[str]) -> Step:
    number, unit, elapsed, rest = match.groups()
    batch, loss = _BATCH.search(rest), _LOSS.search(rest)
    return Step(
        int(number),
        float(elapsed) / (1000 if unit == "ms" else 1),
        # Megatron leaves out a loss that is not a number, and only counts it.
        float(loss[1]) if loss else nan if _ONLY_NAN.search(rest) else None,
        int(batch[1]) if batch else None,
    )


def describe(facts: Facts) -> Setup:
    half = next((name for name in ("bf16", "fp16") if is_on(facts.get(name))), None)
    half = half or ("fp32" if "fp16" in facts else None)
    setup = megatron_core.describe(facts, half, whole(facts.get("world_size")))
    if consumed := _CONSUMED.search(facts.get(FIRST_STEP, "")):
        length = whole(int(consumed[2]) / max(int(consumed[1]), 1))
        setup["sequence_length"] = setup["sequence_length"] or length
    if facts.get("kind", "GPT") != "GPT":
        size = "x".join(facts.get(name, "") for name in ("num_layers", "hidden_size"))
        setup |= {"model_name": f"{facts['kind']}-{size}", "is_irregular": True}
    # Megatron-DeepSpeed's name for what is now context parallelism.
    context = setup["context_parallel"] or whole(facts.get("ds_sequence_parallel_size"))
    billions = float(facts.get("billions", 0))
    flavour = "deepspeed" if is_on(facts.get("deepspeed")) else "bridge" * ("bridge" in facts)
    return setup | {
        "framework": f"megatron-{flavour or 'lm'}",
        "context_parallel": context,
        "parameters": wholes(facts, total="unique_parameters")["total"] or round(billions * 1e9),
        "run_name": facts.get("wandb_exp_name"),
    }


MEGATRON = Framework(
    "Megatron log",
    steps=(rule(("elapsed time per iteration", "elapsed_time_per_iteration_ms="), _STEP, _step),),
    starts=(
        rule("using world size", r"using world size: (?P<world_size>\d{1,7})[, ]", start),
        rule("- Task Configuration -", r"(?<!-)-{7} (?P<bridge>Task) Configuration -{7}\s", start),
    ),
    others=(
        *megatron_core.rules(
            r" \.+ |: ",
            *("bf16", "fp16", "deepspeed", "zero_stage", "ds_sequence_parallel_size"),
            "wandb_exp_name",
        ),
        rule("] datetime: ", read=always(Clock())),
        rule("> padded vocab", r"padded vocab \(size: (?P<true_vocab_size>\d{1,9})\)"),
        rule(" model ...", r"building (?P<kind>GPT|BERT|T5|Mamba) model \.\.\."),
        rule("in billions", r"Total number of parameters in billions: +(?P<billions>\d+\.\d+)\s"),
        rule("UNIQUE_PARAMS=", r"UNIQUE_PARAMS=(?P<unique_parameters>\d{1,15}) "),
        rule("saving checkpoint at iteration", read=always(Save())),
        rule("save-checkpoint", _SAVE, lambda match: Save(float(match[1]) / 1000)),
    ),
    describe=describe,
    prints_saves=True,
)
