"""Checks the options of a question, which come as text from a shell and as values from Python."""

import re
from collections.abc import Iterable
from enum import StrEnum

from trainrank.errors import UserError, near_matches
from trainrank.text import printable, storable

# One value or several. Commas separate values too.
Several = str | float | Iterable[str | float] | None
# A number, or text such as "50k", "2T" or "700W".
Amount = str | float


class Objective(StrEnum):
    """What results can be ranked by."""

    BALANCED = "balanced"
    TIME = "time"
    EFFICIENCY = "efficiency"
    COST = "cost"
    ENERGY = "energy"


def objective(typed: str) -> str:
    if (name := str(typed).lower()) not in set(Objective):
        raise UserError(f'--by is "{typed}". {near_matches(name, Objective)}')
    return name


def texts(given: Several) -> list[str]:
    """An option's values, whether it was given once or repeated."""
    if isinstance(given, Iterable) and not isinstance(given, str):
        return list(map(str, given))
    return [] if given is None else [str(given)]


def parts(given: Several) -> list[str]:
    """An option's values, each split at its commas."""
    return [part.strip() for text in texts(given) for part in text.split(",")]


def require_text(*given: object) -> None:
    """Refuses what no name or query can hold: a zero, or a byte that is not UTF-8."""
    for value in given:
        if isinstance(value, list | tuple | set):
            require_text(*value)
        elif isinstance(value, str) and (storable(value) != value or "\0" in value):
            raise UserError(f'"{printable(value)}" has a byte that is not text in UTF-8.')


def whole(option: str, given: int | str | None) -> int | None:
    if given is not None and not (str(given).isdecimal() and int(given) > 0):
        raise UserError(f'{option} is "{given}"; expected a whole number from 1 on.')
    return None if given is None else int(given)


def share_reading(option: str, given: Amount | None, share: float | None) -> list[str]:
    """Says how a share was read if it could be either a fraction or a percentage, as 0.5 or 1."""
    if share is None or not re.fullmatch(r"0?\.0*[1-9]\d*|1(\.0*)?", typed := str(given).strip()):
        return []
    other = f"{float(typed):g}%" if float(typed) == share else "100%"
    return [f"{option} {typed} is read as {100 * share:g}%. For {other}, write {option} {other}."]
