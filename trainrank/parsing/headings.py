"""Recognises the field and the unit that a column's heading names."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from trainrank.parsing.fields import (
    FIELDS,
    HEADINGS,
    IN_UNIT,
    PRICE_LIST_FIELDS,
    RATE_OF_EACH,
    Field,
)
from trainrank.parsing.quantities import unit_key
from trainrank.schemas.inhouse import LOGGED, PACE

_LONGEST = 200
# Prefixes that say nothing about the quantity. "eval" does: eval/runtime is not the run's time.
_GROUP = re.compile(
    r"(?:params|metrics|tags|mlflow|attributes|config|summary|summary_metrics|info|data|args"
    r"|hparams|train|training|trainer|run|results?|env|hardware|perf|parallel|parallelism"
    r"|throughput|timing)[./:]\s*",
    re.I,
)
_WORD = re.compile(r"[^\W_]+|[#%]")
_CAMEL_UNIT = re.compile(r"(?<=[a-z]{3})(?=[A-Z][a-z]*$)")
# In tok_s, the s is a second; joined to the word before, it would be a plural.
_LONE_S = re.compile(r"\b((?:token|tok|sample|image|img|example|seq|sequence)s?(?: gpu)?) s\b")
_PATTERNS = [
    (field, rank, re.compile(pattern))
    for name, field in FIELDS.items()
    for rank, pattern in enumerate([name.replace("_", ""), *HEADINGS.get(name, "").split()])
]
_ANY = re.compile("|".join(pattern.pattern for _, _, pattern in _PATTERNS))
_IN_UNIT = {name.replace("_", ""): meaning for name, meaning in IN_UNIT.items()}
# The Trainer's and W&B's names for a run's time.
_IN_SECONDS = ("trainruntime", "wandbruntime")
# Other tools use these names for other things.
_NEVER_BY_HEADING = {*LOGGED, *PACE, "architecture", "vendor", "failure", *PRICE_LIST_FIELDS}


class Heading(NamedTuple):
    """A recognised heading. Of two columns for one field, that of the lower rank is taken."""

    rank: int
    field: Field
    unit: str | None


def words_of(heading: str) -> list[str]:
    return _WORD.findall(_CAMEL_UNIT.sub(" ", heading).lower().replace("/", " per "))


@lru_cache(maxsize=20_000)
def recognise(heading: str) -> Heading | None:
    heading = heading.strip()
    if not heading or len(heading) > _LONGEST:
        return None
    found = [_recognise(words_of(heading))]
    while group := _GROUP.match(heading):
        heading = heading[group.end() :]
        found.append(_recognise(words_of(heading)))
    return min(filter(None, found), key=lambda option: option.rank, default=None)


def heading_test(mapped: Iterable[str]) -> Callable[[str], bool]:
    """A function that tells whether a cell is a known heading, or one that --map names."""
    names = {tuple(words_of(name)) for typed in mapped for name in (typed, *typed.split("+"))}
    # The two columns of W&B's export through its API.
    names |= {("summary",), ("config",)}
    return lambda cell: bool(recognise(cell)) or tuple(words_of(cell[:_LONGEST])) in names


def is_named_by(heading: str, typed: Iterable[str]) -> bool:
    """Whether one of these columns of --map is the heading, as lr is params.lr."""
    words = words_of(heading)
    return any(wanted and words[-len(wanted) :] == wanted for wanted in map(words_of, typed))


def unit_in(heading: str, field: Field) -> str | None:
    """The unit in brackets in a mapped column's heading; any other unit would be a guess."""
    bracket = re.search(r"[(\[]([^()\[\]]{1,30})[)\]]\s*$", heading)
    return unit_key(bracket[1]) if bracket and unit_key(bracket[1]) in field.units else None


def as_rate(heading: str, field: Field) -> tuple[Field, str | None]:
    """A mapped rate's field and unit, as a heading such as "Mtokens/hour/GPU" qualifies them."""
    words = " ".join(words_of(heading[:_LONGEST]))
    for ending, each in RATE_OF_EACH.items():
        words, count = re.subn(rf"\bper {each}\b", "", words)
        if count:
            field = FIELDS.get(field.name + ending, field)
    rest = words.split()
    spans = ("".join(rest[start:end]) for start, end in combinations(range(len(rest) + 1), 2))
    return field, max((s for s in spans if "per" in s and s in field.units), key=len, default=None)


def _recognise(words: list[str]) -> Heading | None:
    words = _LONE_S.sub(r"\1 per s", " ".join(words)).split()
    whole = "".join(words)
    if whole in _IN_UNIT:
        name, unit = _IN_UNIT[whole]
        return Heading(0, FIELDS[name], unit)
    # "# GPUs" counts them, but "# model" is a header behind a comment sign.
    return _named(words) or (_recognise(words[1:]) if words[:1] == ["#"] else None)


def _named(words: list[str]) -> Heading | None:
    for split in range(len(words), max(len(words) - 5, 0), -1):
        name, unit = "".join(words[:split]), "".join(w for w in words[split:] if w != "in")
        for field, rank, pattern in _PATTERNS if _ANY.fullmatch(name) else ():
            fits = (not unit or unit in field.units) and field.name not in _NEVER_BY_HEADING
            if fits and pattern.fullmatch(name):
                return Heading(rank, field, unit or ("s" if name in _IN_SECONDS else None))
    return None
