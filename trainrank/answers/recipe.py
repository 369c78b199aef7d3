"""The options that say how a transformer is trained: its task, its cluster and its layout."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from trainrank.answers.options import whole
from trainrank.catalog.precisions import DTYPES, LOW_PRECISIONS
from trainrank.errors import UserError, near_matches
from trainrank.layout_terms import ATTENTIONS, CHECKPOINTINGS, PRECISION_BITS, SHARDINGS, TASKS
from trainrank.models.transformer.layout import Choices
from trainrank.parsing import amounts
from trainrank.rows import field_names

# A whole number, or its digits.
Whole = int | str | None

_LARGEST = 2**26
_WORDS: dict[str, Collection[str]] = {
    "task": TASKS,
    "attention": ATTENTIONS,
    "precision": PRECISION_BITS,
    "sharding": SHARDINGS,
    "activation_checkpointing": CHECKPOINTINGS,
}
_SYNONYMS = {
    **{"pretraining": "pretrain", "finetune": "sft", "finetuning": "sft"},
    **DTYPES,
    **LOW_PRECISIONS,
    **{"fsdp": "zero3", "zero3/fsdp": "zero3", "ddp": "none", "zero0": "none"},
    **{str(stage): name for stage, name in enumerate(SHARDINGS)},
}


@dataclass(frozen=True)
class Recipe:
    """What a user has said of the training. What is None follows from the workload or the model."""

    task: str | None
    sequence_length: int | None
    attention: str | None
    is_tuned: bool
    network_gbit_s: float | None
    choices: Choices

    @classmethod
    def of(cls, keywords: Mapping[str, object]) -> "Recipe":
        """From the keywords of a question, checked."""
        given = {name: str(value) for name, value in keywords.items() if _is_given(name, value)}
        words = {name: _word(name, given[name]) for name in given.keys() & _WORDS}
        parts = {name: words.get(name) or _whole(name, given) for name in field_names(Choices)}
        if length := re.fullmatch(r"(\d{1,5})k", given.get("sequence_length", "").lower()):
            given["sequence_length"] = str(1024 * int(length[1]))
        network = given.get("network_gbit_s")
        return cls(
            words.get("task"),
            _whole("sequence_length", given),
            words.get("attention"),
            bool(keywords.get("tuned")),
            None if network is None else amounts.amount("--network-gbit-s", network),
            Choices(**parts),  # type: ignore[arg-type]
        )

    def completed(self, task: str, sequence_length: int | None) -> "Recipe":
        """The recipe, with this task and length where it states none."""
        length = self.sequence_length or sequence_length
        return replace(self, task=self.task or task, sequence_length=length)

    @property
    def options(self) -> list[str]:
        """The words that ask another command about the same training, in any layout."""
        kept = {"task": self.task, "sequence_length": self.sequence_length}
        kept |= {"attention": self.attention, "precision": self.choices.precision}
        words = [word for n, value in kept.items() if value for word in (_option(n), str(value))]
        return words + ["--tuned"] * self.is_tuned

    @property
    def is_empty(self) -> bool:
        return self == Recipe.of({})


def _is_given(name: str, value: object) -> bool:
    names = (*_WORDS, *field_names(Choices), "sequence_length", "network_gbit_s")
    return name in names and value is not None


def _option(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _word(name: str, typed: str) -> str:
    plain = typed.strip().lower().replace("-", "").replace("_", "")
    if (word := _SYNONYMS.get(plain, plain)) not in _WORDS[name]:
        raise UserError(f'{_option(name)} is "{typed}". {near_matches(plain, _WORDS[name])}')
    return word


def _whole(name: str, given: Mapping[str, str]) -> int | None:
    if (
        len(typed := given.get(name, "")) > 9
        or (whole(_option(name), given.get(name)) or 0) > _LARGEST
    ):
        raise UserError(f'{_option(name)} is "{typed[:20]}"; expected at most {_LARGEST:,}.')
    return int(typed) if typed else None
