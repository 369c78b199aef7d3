"""Filters rows by options such as --accelerator, --count and --round."""

import re
from collections.abc import Callable
from typing import Any

from trainrank.answers.options import Several, parts
from trainrank.catalog.spellings import MAKERS
from trainrank.errors import UserError, near_matches
from trainrank.rounds import round_number
from trainrank.rows import Row

_AVAILABILITIES = {
    "available": {"available", "cloud", "on_premise"},
    "cloud": {"available", "cloud"},
    "on_premise": {"available", "on_premise"},
    "preview": {"preview"},
    "research": {"research"},
}
_WORD = re.compile(r"[^\W_]+")
_SYNONYMS = {"on_prem": "on_premise", "in_house": "inhouse", "own": "inhouse"}


class Filters:
    """Row filters, named as rank's options. A row must pass one value of each that is given."""

    def __init__(self, **options: Several) -> None:
        self._given = {name: values for name, given in options.items() if (values := parts(given))}

    def apply(self, rows: list[Row]) -> list[Row]:
        tests = [[_test(option, v, rows) for v in values] for option, values in self._given.items()]
        return [row for row in rows if all(any(test(row) for test in some) for some in tests)]

    def __bool__(self) -> bool:
        return bool(self._given)

    def __str__(self) -> str:
        return " ".join(self.words)

    @property
    def words(self) -> list[str]:
        """The options and their values, as a command line has them."""
        options = ((f"--{name}", ",".join(values)) for name, values in self._given.items())
        return [word for option in options for word in option]


def _test(option: str, typed: str, rows: list[Any]) -> Callable[[Any], bool]:
    if option == "count":
        low, high = _range(option, typed, int, "8")
        return lambda row: low <= row.accelerator_count <= high
    if option == "round":
        low, high = _range(option, typed, _round, "5.0")
        return lambda row: row.round is not None and low <= round_number(row.round) <= high
    if option == "accelerator":
        names = _accelerators(typed, {row.accelerator for row in rows} - {None})
        return lambda row: row.accelerator in names
    if option == "setup":
        _one_of(option, typed.lower(), {part for row in rows for part in _parts_of(row.setup)})
        return lambda row: typed.lower() in _parts_of(row.setup)
    word = re.sub(r"[ -]", "_", typed.lower())
    word = _SYNONYMS.get(word, word)
    if option == "availability":
        wanted = _AVAILABILITIES[_one_of(option, word, set(_AVAILABILITIES))]
        return lambda row: row.availability in wanted
    if option == "division":
        _one_of(option, word, {"closed", "open", "all"})
        return lambda row: word in ("all", row.division or "closed")
    if option == "source":
        _one_of(option, word, {"mlperf", "inhouse", "all"})
        return lambda row: word in ("all", row.source)
    known, name = {_named(option, row) for row in rows} - {""}, typed.lower()
    # A provider's name alone stands for its terms too, if it has no price without one.
    names = {name} & known or {other for other in known if other.startswith(f"{name} ")}
    names = names or {_one_of(option, name, known)}
    return lambda row: _named(option, row) in names


def _parts_of(setup: str | None) -> list[str]:
    return setup.lower().split(", ") if setup else []


def _named(option: str, row: object) -> str:
    priced_by = option == "provider" and getattr(row, "priced_by", None)
    return str(priced_by or getattr(row, option) or "").lower()


def _one_of(option: str, word: str, known: set[str]) -> str:
    if word not in known:
        hint = near_matches(word, known) if known else "These results name none."
        raise UserError(f'There is no {option} "{word}" here. {hint}')
    return word


def _round(text: str) -> int:
    if not re.fullmatch(r"v?\d+\.\d+", text):
        raise ValueError(text)
    return round_number(text.removeprefix("v"))


def _range(option: str, typed: str, parse: Callable[[str], int], example: str) -> tuple[int, int]:
    low, dash, high = typed.replace("–", "-").replace("..", "-").replace("+", "-").partition("-")
    try:
        if not dash:
            return parse(low), parse(low)
        return parse(low) if low else 0, parse(high) if high else 10**18
    except ValueError as error:
        raise UserError(
            f'--{option} is "{typed}"; expected one like {example}, or a range like {example}-.'
        ) from error


def _accelerators(typed: str, known: set[str]) -> set[str]:
    """The names with all the typed words: "h100 sxm" fits H100-SXM5-80GB; "a10" fits no A100."""
    fitting = {name for name in known if all(_has(_words(name), word) for word in _words(typed))}
    if not _words(typed) or not fitting:
        raise UserError(f'There is no accelerator "{typed}" here. {near_matches(typed, known)}')
    return fitting


def _words(name: str) -> list[str]:
    """A name's words without its maker, unless that is all there is."""
    return _WORD.findall(MAKERS.sub(" ", name.lower())) or _WORD.findall(name.lower())


def _has(words: list[str], typed: str) -> bool:
    return any(w == typed or (typed.isalpha() and w.rstrip("0123456789") == typed) for w in words)
