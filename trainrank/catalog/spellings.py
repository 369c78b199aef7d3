"""Finds the catalog's accelerator behind a name as somebody typed it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from trainrank.catalog.generations import SHARED_NAMES

MAKERS = re.compile(
    r"\((?:r|tm)\)|\b(?:nvidia|amd|intel|habana|google|graphcore|huawei"
    r"|tesla|geforce|instinct|radeon)\b"
)
# Words that never tell two models apart. Any other word does: a "3090 Ti" is no "3090".
_FILLER = re.compile(
    r"\b(?:blackwell ultra|blackwell|grace|hopper|superchip|tensor core|ai accelerator|gpu"
    r"|hbm\d?e?|oam|dlc|cts|hgx|nvl\d+|\d+ ?w"
    # As drivers end a name: a board's cooling, a virtual function, an unpartitioned Instinct.
    r"|ac|pc|lc|vf|virtualized|nps\d spx)\b"
)
_MEMORY = re.compile(r"\b(\d{1,4}) ?(?:gib|gb|g)\b")
_FORM = re.compile(r"\b(?:nvl|sxm\d?|pcie)\b")
# Vendors quote one part with and without its reserved memory, such as 180 and 192 GB.
_MEMORY_TOLERANCE = 0.1


@dataclass(frozen=True)
class _Spelling:
    whole: str
    model: str
    form: str
    memory_gb: float | None


@dataclass(frozen=True)
class Listed:
    """An accelerator of the catalog, with what tells it from its other variants."""

    accelerator: str
    aliases: list[str] | None
    memory_gb: float | None
    tdp_w: float | None

    @cached_property
    def spellings(self) -> list[_Spelling]:
        return [_parse(name) for name in [self.accelerator, *(self.aliases or [])]]

    def fits(self, typed: _Spelling) -> bool:
        return (
            any(typed.model == known.model for known in self.spellings)
            and _is_same_form(self.spellings[0].form, typed.form)
            and any(_is_same_memory(typed.memory_gb, gb) for gb in self._named_memories)
        )

    @property
    def _named_memories(self) -> list[float | None]:
        """Its memory, and any in an alias: the 480 GB of a "GH200 480GB" are its processor's."""
        return [self.memory_gb, *(s.memory_gb for s in self.spellings[1:] if s.memory_gb)]


class AcceleratorIndex:
    """Looks up the catalog's accelerators by any spelling of their names."""

    def __init__(self, accelerators: Iterable[Listed]) -> None:
        self._entries = list(accelerators)
        self._exact = {s.whole: e.accelerator for e in self._entries for s in e.spellings}

    def variants(
        self, name: str, memory_gb: float | None = None, tdp_w: float | None = None
    ) -> list[str]:
        """The entries that the name may mean."""
        typed = _parse(name)
        if typed.whole in self._exact:
            return [self._exact[typed.whole]]
        fitting = [entry for entry in self._entries if entry.fits(typed)]
        # The memory field is often copied from another system, so it only settles a tie.
        fitting = [e for e in fitting if _is_same_memory(memory_gb, e.memory_gb)] or fitting
        fitting = [e for e in fitting if tdp_w and e.tdp_w == tdp_w] or fitting
        if not fitting and len(models := self.generations(name, memory_gb)) == 1:
            return self.variants(models[0])
        return [entry.accelerator for entry in fitting]

    def generations(self, name: str, memory_gb: float | None = None) -> list[str]:
        """What a name such as RTX 6000 may mean, without the models of another memory."""
        typed = _parse(name)
        models = _generations(typed.model)
        if "blackwell" in typed.whole:
            models = [model for model in models if " PRO " in model]
        stated_gb = typed.memory_gb or memory_gb
        models = [model for model in models if self._may_have(model, stated_gb)] or models
        return SHARED_NAMES.get(models[0], models) if len(models) == 1 else models

    def _may_have(self, model: str, memory_gb: float | None) -> bool:
        sizes = [e.memory_gb for e in self._entries if e.accelerator.startswith(model)]
        return not sizes or any(_is_same_memory(memory_gb, size) for size in sizes)


def shared_name(variants: list[str]) -> str:
    """The name that variants have in common, as H100-80GB for its PCIe and SXM5 forms."""
    first, *others = (name.split("-") for name in variants)
    shared = [part for part in first if all(part in other for other in others)]
    return "-".join(shared) or " or ".join(variants)


def is_same_accelerator(one: str, other: str) -> bool:
    """Whether two names may mean one accelerator."""
    a, b = _parse(one), _parse(other)
    return (
        a.model.removeprefix("rtx") == b.model.removeprefix("rtx")
        and _is_same_form(a.form, b.form)
        and _is_same_memory(a.memory_gb, b.memory_gb)
    )


def may_name_a_chip(text: str) -> bool:
    """Whether it has a letter and then a digit, as every chip's name does and "gpu" does not."""
    return bool(re.match(r"(?i)(?!cuda).*[a-z].*\d", text))


def names_its_form(name: str) -> bool:
    return bool(_parse(name).form)


def _generations(model: str) -> list[str]:
    meanings = (models for name, models in SHARED_NAMES.items() if _parse(name).model == model)
    return next(meanings, [])


def _is_same_form(one: str, other: str) -> bool:
    return one.startswith(other) or other.startswith(one)


def _is_same_memory(gb: float | None, other_gb: float | None) -> bool:
    return not gb or not other_gb or abs(gb / other_gb - 1) <= _MEMORY_TOLERANCE


def _parse(name: str) -> _Spelling:
    words = MAKERS.sub(" ", name.lower().replace("_", " "))
    words = re.sub(r"[^\w+]+", " ", words)
    rest = _FILLER.sub(" ", words)
    memory, forms = _MEMORY.search(rest), _FORM.findall(rest)
    return _Spelling(
        whole=words.replace(" ", ""),
        model=_FORM.sub("", _MEMORY.sub("", rest)).replace(" ", ""),
        # An NVL card is a PCIe card too, and "nvl" sorts first.
        form=min(forms, default=""),
        memory_gb=float(memory[1]) if memory else None,
    )
