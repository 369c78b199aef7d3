"""Keeps text that others wrote from acting as anything but text."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_MARKDOWN_MARKS = re.compile(r"[\\`*\[\]<>|&~!#$]|(?<![^\W_])_|_(?![^\W_])|:(?=/)|(?<=www)\.|@")


def printable(text: str) -> str:
    """For terminals and logs: control characters are spelt out."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def storable(text: str) -> str:
    """Undecodable file names and JSON escapes can hold surrogates, which Arrow refuses."""
    return text.encode(errors="backslashreplace").decode()


def spreadsheet_text(text: str) -> str:
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def markdown_text(text: str) -> str:
    return _MARKDOWN_MARKS.sub(lambda mark: f"&#{ord(mark[0])};", printable(text))


def figure(value: float) -> str:
    """Three significant digits at least, and no exponent for ordinary sizes."""
    size = abs(value)
    if size and not 0.001 <= size < 1e15:
        return f"{value:.3g}"
    return f"{value:,.0f}" if size >= 100 else f"{value:#.3g}".rstrip(".")


def if_known(value: float | None, style: str) -> str:
    return "" if value is None else format(value, style)


def change(fraction: float) -> str:
    """As a signed percentage, with a decimal where it is small; from tenfold on, as a factor."""
    if fraction >= 9:
        return f"{figure(fraction + 1)}×" if fraction < 999 else ">1,000×"
    text = f"{fraction:+.1%}" if abs(fraction) < 0.0495 else f"{fraction:+.0%}"
    return "0%" if text[1:] == "0.0%" else text.replace("-", "−")


def interval(row: Mapping[str, Any], name: str) -> str:
    """Of a change whose ends are in the columns NAME_low and NAME_high."""
    low, high = row[f"{name}_low"], row[f"{name}_high"]
    return "no interval" if low is None else f"{change(low)} to {change(high)}"


def configuration(row: Mapping[str, Any]) -> str:
    chip = row["accelerator"]
    return f"{row['accelerator_count']:,} × {chip}" if chip else "processors only"


def listed(names: Sequence[str], word: str = "and") -> str:
    return f" {word} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(minutes: float) -> str:
    size, unit = _time_unit(minutes)
    return f"{figure(minutes / size)} {unit}"


def duration_range(low: float, high: float) -> str:
    """Both ends in the unit of their middle."""
    size = _time_unit((low * high) ** 0.5)[0]
    return f"{figure(low / size)}–{figure(high / size)}"


def abbreviated(number: float) -> str:
    """As in 1.5k, 300B or 2T."""
    power = sum(number >= 1000**n for n in range(1, 5))
    return f"{float(f'{number / 1000**power:.3g}'):g}{['', *'kMBT'][power]}"


def _time_unit(minutes: float) -> tuple[int, str]:
    return (1, "min") if minutes < 180 else (60, "h") if minutes < 4320 else (1440, "days")
