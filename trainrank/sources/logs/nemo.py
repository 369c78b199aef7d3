"""Reads the console log of NeMo 1 and 2, and the file of NeMo's DLLogger.

NeMo 1 may print a step in progress bars and through DLLogger, and its time is often a running mean
of five steps. Its count of parameters is that of one device, and is not used.
"""

import re

from trainrank.sources.logs import megatron_core
from trainrank.sources.logs.events import (
    NUMBER,
    Clock,
    Facts,
    Framework,
    Save,
    Setup,
    Step,
    always,
    is_step_number,
    number_or_none,
    rule,
    start,
    whole,
    wholes,
)

RUNNING_MEAN_STEPS = 5
# A progress bar writes "name=", DLLogger "name : " or JSON, and NeMo 2 "name: ".
_IS = r'(?:=|"?: | : )'
_PAIR = re.compile(rf"(\w+)(?: in s)?({_IS})({NUMBER})(?=[\s,\]}}])", re.ASCII)
# One record: a progress bar's figures, or what follows them on the line.
_RECORD = r"(?:Training epoch|DLLL? |, (?=\w+=))(?:(?!DLLL? |Training epoch)[^\]]){1,2000}\]?"
_GROUP = r"Rank \d+ has {} parallel group ?: \[(?P<{}>[\d, ]+)\]"
_RUN_NAME = r" run:[ \t]*[\r\n]+[^\r\n]{0,80} name: (?P<run_name>\w[\w.+-]{0,120})\s"
_GROUPS = {
    "tensor_model_parallel_size": "tensor model",
    "pipeline_model_parallel_size": "pipeline model",
    "context_parallel_size": "context",
    "expert_model_parallel_size": "expert model",
}
_PRECISIONS = {"bf16": "bf16", "16": "fp16", "32": "fp32"}


def _step(match: re.Match[str]) -> Step | None:
    pairs = _PAIR.findall(match[0])
    values = {name: text for name, _, text in pairs}
    number, seconds = values.get("global_step"), values.get("train_step_timing")
    if number is None or seconds is None or not is_step_number(float(number)):
        return None
    consumed, batch = values.get("consumed_samples", ""), values.get("global_batch_size", "")
    is_rough = pairs[0][1] == "="
    return Step(
        int(float(number)),
        float(seconds),
        number_or_none(values.get("reduced_train_loss")),
        rate=number_or_none(values.get("tokens_per_sec_per_gpu")),
        # A progress bar has rounded whatever has an exponent.
        batch=None if "e" in batch else whole(batch),
        samples=None if "e" in consumed + number else whole(consumed),
        warm_up=2 if match[0].startswith("Training epoch") else RUNNING_MEAN_STEPS,
        is_rough=is_rough,
    )


def describe(facts: Facts) -> Setup:
    # NeMo 2 prints no configuration, but does list the ranks that rank 0 shares the model with.
    groups = {name: facts.get(f"ranks_{name}") for name in _GROUPS}
    facts = {name: str(ranks.count(",") + 1) for name, ranks in groups.items() if ranks} | facts
    counts = wholes(facts, processes="processes world_size", nodes="num_nodes", devices="devices")
    nodes, devices = counts["nodes"], counts["devices"]
    count = counts["processes"] or (nodes * devices if nodes and devices else None)
    half = _PRECISIONS.get(facts.get("precision", "").partition("-")[0])
    family, size = facts.get("family"), facts.get("size")
    return megatron_core.describe(facts, half, count) | {
        "framework": "nemo",
        "node_count": nodes,
        "model_name": f"{family}-{size}" if family else None,
        "run_name": facts.get("run_name"),
    }


NEMO = Framework(
    "NeMo log",
    steps=(rule("train_step_timing", _RECORD, _step),),
    starts=(
        rule("* Experiment configuration *", read=start),
        rule("Experiments will be logged at", r"\[NeMo I .{0,80}\] Experiments will be", start),
        rule('"step": "PARAMETER"', r'DLLL \{.{0,200}"PARAMETER", "data": \{"cfg/', start),
    ),
    others=(
        *megatron_core.rules(_IS, "precision", "num_nodes", "devices"),
        *(
            rule(f"has {words} parallel group", _GROUP.format(words, f"ranks_{name}"))
            for name, words in _GROUPS.items()
        ),
        rule("[NeMo I ", read=always(Clock())),
        rule(" run:", _RUN_NAME, lines=2),
        rule("Starting with ", r"Starting with (?P<processes>\d{1,7}) processes"),
        rule("MEMBER: ", r"GLOBAL_RANK: \d+, MEMBER: \d+/(?P<processes>\d{1,7})\s"),
        rule("original vocab_size", r"original vocab_size: (?P<true_vocab_size>\d{1,9}),"),
        rule("B(", r"\b(?P<family>[A-Z][A-Za-z0-9]{1,20})Config(?P<size>\d[\dx_.]{0,8}B)\("),
        rule(
            ("name: distributed_fused_adam", "name: mcore_distributed_optim", "optim/name"),
            r'name(?:"?: "?| : )(?:distributed_fused_adam|mcore_distributed_optim)',
            always({"use_distributed_optimizer": "true"}),
        ),
        rule("Save duration: ", r"Save duration: (\d+\.\d+)s", lambda m: Save(float(m[1]))),
    ),
    describe=describe,
)
