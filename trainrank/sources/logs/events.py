"""What a line of a training log can say, and the rules by which a framework's lines are read."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

# Settings as a log prints them, by the framework's own names.
Facts = dict[str, str]
# The same by the names of fields, and of `model_shape.SHAPE`.
Setup = dict[str, object]

NUMBER = r"[-+]?(?:\d{1,20}(?:\.\d{0,20})?(?:[eE][-+]?\d{1,3})?|(?i:nan|inf))"
# The fact that holds the line of a launch's first step, from which a log without its start may
# still tell a count or a length.
FIRST_STEP = "first_step"
RATE_OF_ONE = "tokens_per_second_per_accelerator"
_TOO_LARGE = 1e15
_UNSET = {"", "none", "null"}


class Step(NamedTuple):
    """One logged step. `seconds` is of a single step, also where only every tenth is logged."""

    number: int
    seconds: float | None = None
    loss: float | None = None
    batch: int | None = None
    # A throughput, and the field that it is.
    rate: float | None = None
    rate_field: str = RATE_OF_ONE
    # The samples consumed so far.
    samples: int | None = None
    # For how many steps after a start this framework's times are not steady.
    warm_up: int = 2
    # Whether a progress bar rounded it, so that another line of this step is to be preferred.
    is_rough: bool = False
    # False if `number` may count epochs or tokens, so that the clock tells no step's time.
    counts_steps: bool = True


class Start(NamedTuple):
    """A line that each launch prints before it trains, perhaps on every rank."""

    facts: Mapping[str, str] = {}


class Clock(NamedTuple):
    """A line that matters only for its time stamp."""


class Save(NamedTuple):
    """A checkpoint, and how long it held up training if the line tells."""

    seconds: float | None = None


class Failure(NamedTuple):
    """An error. `status` is failed, out_of_memory or diverged."""

    status: str
    # A traceback alone may have been caught.
    ends_launch: bool = True


class Process(NamedTuple):
    """One of the job's processes, each of which drives one accelerator."""

    host: str
    pid: int


Event = Step | Start | Clock | Save | Failure | Process | Facts
Read = Callable[[re.Match[str]], Event | None]


@dataclass(frozen=True, eq=False)
class Rule:
    """Reads one kind of line. Only lines with one of the keywords are held against the pattern."""

    keywords: tuple[bytes, ...]
    pattern: re.Pattern[str]
    read: Read
    # How many lines the pattern spans.
    lines: int = 1


@dataclass(frozen=True)
class Framework:
    """How one framework's console log is recognised and read."""

    title: str
    steps: tuple[Rule, ...]
    starts: tuple[Rule, ...]
    others: tuple[Rule, ...]
    describe: Callable[[Facts], Setup]
    # Whether it prints every checkpoint, so that a log without one spent no time on them.
    prints_saves: bool = False


def named_groups(match: re.Match[str]) -> Facts:
    return {name: text for name, text in match.groupdict().items() if text}


def start(match: re.Match[str]) -> Start:
    return Start(named_groups(match))


def rule(
    keywords: str | Iterable[str], pattern: str = "", read: Read = named_groups, lines: int = 1
) -> Rule:
    """A rule; by default its pattern is its keywords, and its named groups are facts."""
    words = [keywords] if isinstance(keywords, str) else list(keywords)
    compiled = re.compile(pattern or "|".join(map(re.escape, words)), re.ASCII)
    return Rule(tuple(word.encode() for word in words), compiled, read, lines)


def always(event: Event) -> Read:
    return lambda _: event


def settings_rule(names: Iterable[str], separator: str, keywords: Iterable[str]) -> Rule:
    """A rule for a printed configuration. It takes only the named settings, and so no secret."""
    value = r"""\[?["']?([\w.+-]{1,100})(?=["'\s,)\]}])"""
    pattern = rf"\b({'|'.join(names)})(?:{separator}){value}"
    return rule(keywords, pattern, lambda m: {m[1]: m[2]} if is_set(m[2]) else None)


def without_unknowns(setup: Mapping[str, object]) -> Setup:
    return {name: value for name, value in setup.items() if value is not None}


def is_set(text: str) -> bool:
    return text.lower() not in _UNSET


def is_on(text: str | None) -> bool:
    return text is not None and text.lower() not in {*_UNSET, "false", "0"}


def whole(text: object) -> int | None:
    """A positive whole number, also as 1,024 or 1.024e+03; None for anything else, such as -1."""
    try:
        number = float(str(text).replace(",", ""))
    except ValueError:
        return None
    return int(number) if 1 <= number < _TOO_LARGE and number.is_integer() else None


def wholes(facts: Facts, **names: str) -> dict[str, int | None]:
    """Counts by field. With batch="gbs batch_size", batch is the first of those two that is one."""
    return {
        field: next(filter(None, (whole(facts.get(name)) for name in choices.split())), None)
        for field, choices in names.items()
    }


def is_step_number(number: float) -> bool:
    return 0 <= number < _TOO_LARGE


def number_or_none(text: str | None) -> float | None:
    return None if text is None else float(text)
