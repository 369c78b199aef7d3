"""Writes numbers and lists as text, and escapes users' text for terminals and Markdown."""

import re
from collections.abc import Sequence

from trainrank.units import MINUTES_PER_DAY

_DIRECTIONS = {"final loss": ("higher", "lower"), "samples to target": ("more", "fewer")}
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_MARKDOWN_MARKS = re.compile(r"[\\`*\[\]<>|&~!#$]|(?<![^\W_])_|_(?![^\W_])|:(?=/)|(?<=www)\.|@")


def printable(text: str) -> str:
    """The text with its control characters spelt out. Rich would drop some, unseen."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def storable(text: str) -> str:
    """The text without surrogates, which file names and JSON can hold and Arrow refuses."""
    return text.encode(errors="backslashreplace").decode()


def spreadsheet_text(text: str) -> str:
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def markdown_text(text: str) -> str:
    """The text with its marks as entities. Markdown libraries escape only HTML."""
    return _MARKDOWN_MARKS.sub(lambda mark: f"&#{ord(mark[0])};", printable(text))


def figure(value: float | None) -> str:
    """A number with three significant digits at least, and no exponent for ordinary sizes."""
    if value is None:
        return ""
    size = abs(value)
    if size and not 0.001 <= size < 1e15:
        return f"{value:.3g}"
    return f"{value:,.0f}" if size >= 100 else f"{value:#.3g}".rstrip(".")


def rounded(estimate: float) -> float:
    """An estimate without false precision: to three significant digits."""
    return float(f"{estimate:.3g}")


def money(amount: float | None, currency: str | None) -> str:
    return f"{figure(amount)} {currency or ''}".strip()


def as_text(value: object) -> str:
    if value is None:
        return ""
    return f"{value:g}" if isinstance(value, float) else str(value)


def if_known(value: float | None, style: str) -> str:
    return "" if value is None else format(value, style)


def change(fraction: float | None) -> str:
    """A change as a signed percentage, with a decimal if it is small; from tenfold, as a factor."""
    if fraction is None:
        return ""
    if fraction >= 9:
        return f"{figure(fraction + 1)}×" if fraction < 999 else ">1,000×"
    text = f"{fraction:+.1%}" if abs(fraction) < 0.0495 else f"{fraction:+.0%}"
    return "0%" if text[1:] == "0.0%" else text.replace("-", "−")


def more_or_less(fraction: float, noun: str) -> str:
    """As in "12% more time"; from tenfold, as in "13.0× the time"."""
    size = change(fraction).lstrip("+−")
    if size.endswith("×"):
        return f"{size} the {noun}"
    return f"{size} {_DIRECTIONS.get(noun, ('more', 'less'))[fraction < 0]} {noun}"


def interval(low: float | None, high: float | None) -> str:
    """An interval of changes as text, as in "+5% to +12%"."""
    return "no interval" if low is None or high is None else f"{change(low)} to {change(high)}"


def configuration(count: int, accelerator: str | None) -> str:
    return f"{count:,} × {accelerator}" if accelerator else "processors only"


def joined(*parts: object) -> str:
    """The parts that are not empty, joined by commas."""
    return ", ".join(map(str, filter(None, parts)))


def listed(names: Sequence[str], word: str = "and") -> str:
    return f" {word} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def first_few(names: Sequence[object], most: int) -> str:
    """A list that names at most that many, as in "A, B and 3 more"."""
    more = [f"{len(names) - most:,} more"] * (len(names) > most)
    return listed([*map(str, names[:most]), *more])


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(minutes: float) -> str:
    size, unit = time_unit(minutes)
    return f"{figure(minutes / size)} {unit}"


def exact_duration(minutes: float) -> str:
    """A duration that somebody typed, as in "30 days" or "90 minutes"."""
    units = ((MINUTES_PER_DAY, "day"), (60, "hour"))
    size, unit = next((one for one in units if minutes % one[0] == 0), (1, "minute"))
    return f"{minutes / size:,g} {unit}{'s' * (minutes != size)}"


def duration_within(minutes: float, low: float, high: float) -> str:
    """A duration with its range in the same unit, as in "13.6 days (90% range: 8.39 to 24.2)"."""
    size = time_unit(minutes)[0]
    return f"{duration(minutes)} (90% range: {figure(low / size)} to {figure(high / size)})"


def abbreviated(number: float) -> str:
    """A number with a suffix for its size, as in 1.5k, 300B or 2T."""
    power = sum(rounded(number) >= 1000**n for n in range(1, 5))
    return f"{rounded(number) / 1000**power:g}{['', *'kMBT'][power]}"


def time_unit(minutes: float) -> tuple[int, str]:
    """The unit that suits a duration: its length in minutes, and its name."""
    if minutes < 180:
        return 1, "minutes"
    return (60, "hours") if minutes < 3 * MINUTES_PER_DAY else (MINUTES_PER_DAY, "days")
