"""Writes figures as cells of the report's tables."""

from collections.abc import Callable
from urllib.parse import quote

from trainrank.answers.overview import Origin
from trainrank.report.blocks import Cell
from trainrank.text import change, figure, rounded

_REPOSITORY = "https://github.com/mlcommons/training_results_v{}/tree/HEAD/{}"
Number = float | None


def amount(
    value: Number, low: Number = None, high: Number = None, style: Callable[[float], str] = figure
) -> Cell | str:
    """A figure with its interval below it, or nothing if it is unknown."""
    if value is None:
        return ""
    if low is None or high is None or low == high:
        return Cell(style(value), value=value)
    return Cell(style(value), f"{style(low)} to {style(high)}", value, low, high)


def estimate(value: Number, low: Number = None, high: Number = None) -> Cell | str:
    return amount(value, low, high, lambda number: figure(rounded(number)))


def whole(value: int | None) -> Cell | str:
    return amount(value, style="{:,}".format)


def percent_change(value: Number, low: Number = None, high: Number = None) -> Cell | str:
    return amount(*_scaled(100, value, low, high), style=lambda number: change(number / 100))


def percent(value: Number, low: Number = None, high: Number = None) -> Cell | str:
    def style(number: float) -> str:
        return f"{number:.1f}%" if 0 < abs(number) < 9.95 else f"{number:.0f}%"

    return amount(*_scaled(100, value, low, high), style=style)


def multiple(value: Number, low: Number = None, high: Number = None) -> Cell | str:
    return amount(value, low, high, lambda number: f"{figure(number)}×")


def in_unit(size: float, value: Number, low: Number = None, high: Number = None) -> Cell | str:
    """A figure in a unit of that size, such as minutes in days."""
    return amount(*_scaled(1 / size, value, low, high))


def submitter(result: Origin) -> Cell:
    """Whose result it is, with a link to its logs at MLCommons."""
    if not result.is_public:
        return Cell(result.owner, "yours, unverified")
    url = _REPOSITORY.format(quote(str(result.round)), quote(result.path))
    return Cell(result.owner, f"round {result.round}", url=url)


def _scaled(factor: float, *numbers: Number) -> tuple[Number, Number, Number]:
    value, low, high = (None if number is None else factor * number for number in numbers)
    return value, low, high
