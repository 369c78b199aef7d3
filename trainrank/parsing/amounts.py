"""Durations, powers and large numbers as people type them in options."""

import re
from math import isfinite

from trainrank.errors import UserError

_NUMBER = r"(?:\d{1,3}(?:,\d{3})+|\d*)(?:\.\d+)?(?:e[+-]?\d{1,3})?"
_MINUTES = {
    **dict.fromkeys(["s", "sec", "second"], 1 / 60),
    **dict.fromkeys(["m", "min", "minute"], 1),
    **dict.fromkeys(["h", "hr", "hour"], 60),
    **dict.fromkeys(["d", "day"], 1440),
    **dict.fromkeys(["w", "week"], 10_080),
}
_KILOWATTS = {"w": 0.001, "kw": 1, "mw": 1000}
_FACTORS = {"": 1, "k": 1e3, "m": 1e6, "b": 1e9, "g": 1e9, "t": 1e12}
_SIGNS = {"$": ("USD", "CAD", "AUD"), "€": ("EUR",), "£": ("GBP",)}
_LARGEST = 1e18
_LONGEST_TEXT = 60


def minutes(option: str, typed: str) -> float:
    return _sum(option, typed, _MINUTES, "a time with its unit, such as 90min, 1h30m or 2d")


def kilowatts(option: str, typed: str) -> float:
    return _sum(option, typed, _KILOWATTS, "a power with its unit, such as 40kW")


def watts(option: str, typed: str) -> float:
    """For one accelerator, where a bare number can only be watts."""
    return 1000 * _sum(option, typed, {"": 0.001, **_KILOWATTS}, "a power, such as 700W")


def share(option: str, typed: str) -> float:
    """Without its sign, 5 is 5% and 0.05 is too."""
    if re.fullmatch(r"0+ ?%?", typed):
        return 0
    percent = _sum(option, typed.removesuffix("%"), {"": 1}, "a percentage, such as 5%")
    return percent if percent < 1 and "%" not in typed else percent / 100


def amount(option: str, typed: str) -> float:
    bare = re.sub(r"^[$€£]|[$€£]$", "", typed.strip())
    return _sum(option, bare, _FACTORS, "a number above 0, such as 5000, 7B or 1.5e12")


def currencies_of(typed: str) -> set[str]:
    """Those that a sign in the amount may stand for."""
    return {name for sign, names in _SIGNS.items() if sign in typed for name in names}


def _sum(option: str, typed: str, units: dict[str, float], expected: str) -> float:
    text = typed.lower().replace("_", "").strip()[:_LONGEST_TEXT]
    parts = [part for part in re.finditer(rf"({_NUMBER}) *([a-z]*) *", text) if part[0]]
    try:
        is_whole = "".join(part[0] for part in parts) == text and (len(parts) == 1 or "d" in units)
        total = sum(
            float(number.replace(",", "")) * units[unit if unit in units else _singular(unit)]
            for number, unit in (part.groups() for part in parts)
        )
    except (KeyError, ValueError):
        is_whole, total = False, 0
    if not (is_whole and len(typed) <= _LONGEST_TEXT and isfinite(total) and 0 < total < _LARGEST):
        raise UserError(f'{option} is "{typed}"; expected {expected}.')
    return total


def _singular(unit: str) -> str:
    """Of a word: "ms" is no plural."""
    return unit.removesuffix("s") if len(unit) > 2 else unit
