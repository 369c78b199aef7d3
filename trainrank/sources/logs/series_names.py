"""The names under which frameworks log their metrics, to TensorBoard, MLflow and W&B alike."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from trainrank.catalog.spellings import may_name_a_chip
from trainrank.parsing.headings import recognise
from trainrank.parsing.quantities import TIME
from trainrank.sources.logs import maxtext, megatron, nanotron, nemo, torchtitan
from trainrank.sources.logs.events import RATE_OF_ONE, Facts, Setup, is_on, whole, wholes

# What a series can be besides a rate, which goes by its field, or a setting, by its fact's name.
SECONDS, LOSS, BATCH, STEP, SAMPLES, MARK = "seconds", "loss", "batch", "step", "samples", "mark"
# In the order in which one is preferred to another.
RATES = (
    *("tokens_per_second", RATE_OF_ONE),
    *("samples_per_second", "samples_per_second_per_accelerator"),
)
_SETTING_FIELDS = (
    *("workload", "accelerator", "accelerator_count", "node_count", "accelerators_per_node"),
    *("global_batch_size", "micro_batch_size", "gradient_accumulation", "sequence_length"),
    *("tensor_parallel", "pipeline_parallel", "context_parallel", "expert_parallel"),
    *("data_parallel", "precision", "parameters"),
)
_TEXTS = ("workload", "accelerator", "precision")
_TRAINING_LOSS = re.compile(r"(?:train(?:ing)?)?loss(?:train|step)?")


@dataclass(frozen=True)
class Producer:
    """A framework's series. `roles` says what each is, by its name as `plain` gives it."""

    # Any one of these sets of names shows that it is this framework.
    marks: tuple[set[str], ...]
    roles: Mapping[str, str]
    describe: Callable[[Facts], Setup]
    warm_up: int = 2
    counts_steps: bool = True
    # For a series that is not in the unit of its role, the factor that brings it there.
    scales: Mapping[str, float] = field(default_factory=dict)


def plain(name: str) -> str:
    """A name's letters and digits, since each tracker replaces other signs in its own way."""
    return re.sub(r"[^a-z0-9]", "", name.lower())


def settings_by_heading(facts: Facts) -> Setup:
    """The settings whose names are known as a table's headings.

    A script's plain `batch_size` may be that of one process or of all, and is left out.
    """
    known = sorted(
        (heading.rank, heading.field.name, text)
        for name, text in facts.items()
        if plain(name) not in ("batchsize", "batch")
        and (heading := recognise(name))
        and heading.field.name in _SETTING_FIELDS
    )
    setup: Setup = {}
    for _, name, text in known:
        # Lightning's accelerator is "gpu" or "auto", and a script's may be "cuda:0".
        is_usable = name != "accelerator" or may_name_a_chip(text)
        if is_usable and (value := text if name in _TEXTS else whole(text)):
            setup.setdefault(name, value)
    return setup


def _lightning(facts: Facts) -> Setup:
    # Each process has its own DataLoader, so a plain batch size is that of one accelerator.
    renamed = {"micro_batch_size" if n == "batch_size" else n: text for n, text in facts.items()}
    return settings_by_heading(renamed) | {"framework": "lightning"}


def _trainer(facts: Facts) -> Setup:
    counts = wholes(
        facts,
        micro_batch_size="per_device_train_batch_size",
        gradient_accumulation="gradient_accumulation_steps",
    )
    # Its rates are means over the whole run, but their ratio is the batch. Each has three decimals.
    samples, steps = (float(facts.get(name, 0)) for name in ("samples_rate", "steps_rate"))
    each = (counts["micro_batch_size"] or 0) * (counts["gradient_accumulation"] or 1)
    ratio = samples / steps / each if each and steps > 0 else 0
    count = (round(ratio) or None) if 0 < ratio < steps * 500 else None
    return {
        **counts,
        "framework": "pytorch",
        "workload": facts.get("_name_or_path") or facts.get("model_type"),
        "accelerator_count": count,
        "global_batch_size": count and count * each,
        "precision": next((name for name in ("bf16", "fp16") if is_on(facts.get(name))), None),
    }


_TRAINER_ROLES = {
    **{"loss": LOSS, "globalstep": STEP, "epoch": MARK, "learningrate": MARK, "gradnorm": MARK},
    **{"trainsamplespersecond": "samples_rate", "trainstepspersecond": "steps_rate"},
}
PRODUCERS = (
    # Its "end_to_end(s)" is divided by the logging interval even where fewer steps were taken.
    Producer(
        ({"throughputtps"}, {"wps", "lossmetricsglobalavgloss"}),
        {"throughputtps": RATE_OF_ONE, "wps": RATE_OF_ONE, "lossmetricsglobalavgloss": LOSS},
        torchtitan.describe,
    ),
    Producer(
        ({"trainsteptimingins"}, {"trainsteptiming"}, {"reducedtrainloss"}),
        {"trainsteptimingins": SECONDS, "trainsteptiming": SECONDS, "reducedtrainloss": LOSS}
        | {"globalbatchsize": BATCH, "globalstep": STEP, "consumedsamples": SAMPLES},
        nemo.describe,
        warm_up=nemo.RUNNING_MEAN_STEPS,
    ),
    Producer(
        ({"perfsteptimeseconds", "learningloss"},),
        {"perfsteptimeseconds": SECONDS, "perfperdevicetokenspersec": RATE_OF_ONE}
        | {"learningloss": LOSS},
        maxtext.describe,
    ),
    Producer(
        ({"elapsedtimeperiterationms", "tokenspersec"}, {"timeperiterationms", "tokenspersec"}),
        {"elapsedtimeperiterationms": SECONDS, "timeperiterationms": SECONDS, "lmloss": LOSS}
        | {"tokenspersec": "tokens_per_second", "iterationstep": STEP},
        nanotron.describe,
        scales={"elapsedtimeperiterationms": 0.001, "timeperiterationms": 0.001},
    ),
    # Megatron-DeepSpeed puts each name in a group, mostly of the same name.
    Producer(
        ({"lmloss", "batchsize"}, {"lmloss", "iterationtime"}, {"lmlosstraininglmloss"}),
        {"iterationtime": SECONDS, "lmloss": LOSS, "batchsize": BATCH, "worldsize": "world_size"}
        | {"iterationtimeiterationtime": SECONDS, "lmlosstraininglmloss": LOSS}
        | {"batchsizebatchsize": BATCH, "worldsizeworldsize": "world_size"},
        megatron.describe,
    ),
    Producer(
        ({"trainloss", "trainepoch", "trainlearningrate"},),
        {f"train{name}": role for name, role in _TRAINER_ROLES.items()}
        | {"trainsamplespersecond": "samples_rate", "trainstepspersecond": "steps_rate"},
        _trainer,
    ),
    # As the Trainer names them for MLflow.
    Producer(
        ({"loss", "epoch", "learningrate", "gradnorm"}, {"trainstepspersecond"}),
        _TRAINER_ROLES,
        _trainer,
    ),
)
_LIGHTNING_ROLES = {"hpmetric": MARK, "trainerglobalstep": STEP}


def producer_of(names: Iterable[str]) -> Producer | None:
    """The producer of these series; None if they tell no speed."""
    by_plain = {plain(name): name for name in names}
    for producer in PRODUCERS:
        if any(marks <= by_plain.keys() for marks in producer.marks):
            return producer
    roles, scales = _by_heading(by_plain)
    losses = [name for name in by_plain if _TRAINING_LOSS.fullmatch(name)]
    loss = dict.fromkeys(sorted(losses, key=len)[-1:], LOSS)
    # Lightning logs at optimizer steps. Others may log by epochs, so their clock tells nothing.
    if by_plain.keys() & _LIGHTNING_ROLES.keys() and (roles or loss):
        return Producer((), roles | loss | _LIGHTNING_ROLES, _lightning, scales=scales)
    if not roles:
        return None
    return Producer((), roles | loss, settings_by_heading, counts_steps=False, scales=scales)


def _by_heading(names: dict[str, str]) -> tuple[dict[str, str], dict[str, float]]:
    """The series of a step's time and of a rate, if their names are known as headings."""
    found = {key: heading for key, name in names.items() if (heading := recognise(name))}
    roles, scales = {}, {}
    for role, fields in ((SECONDS, ("step_minutes",)), (None, RATES)):
        choices = [
            (fields.index(h.field.name), h.rank, key)
            for key, h in found.items()
            if h.field.name in fields and (h.unit or h.field.usual_unit)
        ]
        if choices:
            heading = found[key := min(choices)[2]]
            roles[key] = role or heading.field.name
            scale = heading.field.units[heading.unit or heading.field.usual_unit or ""]
            scales[key] = scale / TIME["s"] if role else scale
    return roles, scales
