"""Turns a matched column's cells into typed values. Each distinct cell is parsed once."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from statistics import median
from typing import Any

import pandas as pd
import pyarrow
import pyarrow.compute as pc

from trainrank.errors import BadFileError
from trainrank.parsing import pcie, words
from trainrank.parsing.column_matching import Match
from trainrank.parsing.dates import parse_date
from trainrank.parsing.options import Options
from trainrank.parsing.quantities import SHARE, TIME, Amount, ShortClock, parse_amount
from trainrank.parsing.sheet import EXACT, Sheet
from trainrank.schemas.columns import FLAG, MOMENT, NUMBER, WHOLE
from trainrank.text import listed
from trainrank.validation import LARGEST_EXACT_WHOLE, to_frame

_LONGEST_TEXT = 500
_SAMPLE_ROWS = 10_000
_UNIT_OPTIONS = {
    "minutes": ("seconds", "minutes", "hours"),
    "step_minutes": ("step_seconds", "step_milliseconds"),
    "energy_kj": ("energy_j", "energy_kwh"),
}


@dataclass(frozen=True)
class Column:
    """A parsed column. By row, `faults` has bad cells and `failures` has words such as OOM."""

    match: Match
    array: pyarrow.Array
    faults: dict[int, str]
    failures: dict[int, str]
    unit: str | None
    doubt: str | None

    @cached_property
    def values(self) -> "pd.Series[Any]":
        return to_frame(pyarrow.table({"values": self.array}))["values"].rename(None)


@dataclass
class _Distinct:
    """A column while it is parsed, one entry per distinct cell; `codes` gives each row's cell."""

    match: Match
    cells: list[str]
    codes: pyarrow.Array
    values: list[Any] = field(default_factory=list)
    faults: dict[int, str] = field(default_factory=dict)
    failures: dict[int, str] = field(default_factory=dict)
    unit: str | None = None
    doubt: str | None = None

    def text(self, code: int) -> str:
        return self.cells[code].removeprefix(EXACT)

    def refuse(self, code: int, expected: str) -> None:
        shown = self.text(code)[:60]
        self.faults[code] = f'{self.match.field.name} is "{shown}"; expected {expected}'

    def by_row(self) -> Column:
        array = pyarrow.array(self.values, self.match.field.kind.arrow).take(self.codes)
        faults, failures = self._spread(self.faults), self._spread(self.failures)
        return Column(self.match, array, faults, failures, self.unit, self.doubt)

    def _spread(self, by_cell: dict[int, str]) -> dict[int, str]:
        codes = self.codes.to_pylist() if by_cell else ()
        return {row: by_cell[code] for row, code in enumerate(codes) if code in by_cell}


def parse_columns(sheet: Sheet, matches: dict[str, Match], options: Options) -> dict[str, Column]:
    @cache
    def sheet_marks() -> set[str]:
        numeric = [match for match in matches.values() if _is_amount(match) and match.places]
        samples = (replace(match, cells=match.cells[:_SAMPLE_ROWS]) for match in numeric)
        return {mark for sample in samples for mark in _marks(_amounts(_distinct(sample)))}

    return {name: _parse(sheet, match, options, sheet_marks) for name, match in matches.items()}


def _is_amount(match: Match) -> bool:
    """Whether its cells are numbers. The dot of PCIe 4.0 says nothing of the decimal mark."""
    return match.field.kind in (NUMBER, WHOLE) and match.field.name != pcie.GENERATION


def _parse(
    sheet: Sheet, match: Match, options: Options, sheet_marks: Callable[[], set[str]]
) -> Column:
    column = _distinct(match)
    if _is_amount(match):
        amounts = _amounts(column)
        needs_mark = match.places and any(amount and amount.is_ambiguous for amount in amounts)
        mark = _only(_marks(amounts) or sheet_marks()) if needs_mark else None
        _numbers(sheet, column, amounts, options.values.get("decimal") or mark)
    elif match.field.kind == MOMENT:
        _dates(column, options.values.get("dates"))
    else:
        column.values = [_word(column, code) for code in range(len(column.cells))]
    if column.faults and not match.places:
        raise BadFileError(f"--set {column.faults[0]}")
    return column.by_row()


def _distinct(match: Match) -> _Distinct:
    encoded = match.cells.combine_chunks().dictionary_encode()
    return _Distinct(match, encoded.dictionary.to_pylist(), encoded.indices, doubt=match.doubt)


def _only(choices: Iterable[str | None]) -> str | None:
    distinct = set(choices) - {None}
    return distinct.pop() if len(distinct) == 1 else None


def _word(column: _Distinct, code: int) -> str | int | None:
    name, text = column.match.field.name, column.text(code)
    if text.lower() == "none" and name not in ("sharding", "network"):
        return None
    value: str | int | None
    if name == "status":
        value, expected = words.status_in(text), "a word like finished, failed or running"
        if failure := words.failure_in(text):
            column.failures[code] = failure
    elif column.match.field.kind == FLAG:
        value, expected = words.FLAGS.get(text.lower()), "true or false"
    elif name == pcie.GENERATION:
        value, expected = pcie.generation_in(text), "a generation, such as 4, Gen4 or PCIe 5.0 x16"
    elif name == "error_message":
        return text
    else:
        value = words.plain_text(name, text) if len(text) <= _LONGEST_TEXT else None
        expected = f"at most {_LONGEST_TEXT} characters"
    if value is None:
        column.refuse(code, expected)
    return value


def _dates(column: _Distinct, order: str | None) -> None:
    dates = [parse_date(cell) for cell in column.cells]
    order = order or _only(date.order for date in dates if date)
    column.values = [date.value(order) if date else None for date in dates]
    for code, (date, value) in enumerate(zip(dates, column.values, strict=True)):
        if date and value is None:
            column.refuse(code, "--set dates=dmy or --set dates=mdy, to say which is the day")
        elif value is None and column.text(code).lower() != "none":
            column.refuse(code, "a date between 2000 and 2100")


def _amounts(column: _Distinct) -> list[Amount | None]:
    match = column.match
    amounts: list[Amount | None] = []
    for code, cell in enumerate(column.cells):
        parsed = parse_amount(cell, match.field.units)
        if isinstance(parsed, ShortClock):
            parsed = _short_clock(column, code, parsed)
        elif parsed is None and (failure := words.failure_in(cell)):
            column.failures[code] = failure
        elif parsed is None and cell.lower() != "none":
            column.refuse(code, match.field.kind.expected)
        amounts.append(parsed)
    return amounts


def _short_clock(column: _Distinct, code: int, clock: ShortClock) -> Amount | None:
    factor = TIME.get(column.match.unit or "")
    if factor in (TIME["h"], TIME["min"]):
        return Amount(clock.larger, clock.larger, factor)
    source = column.match.source
    column.refuse(code, f'--map "hours={source}" for h:mm, or --map "minutes={source}" for m:ss')
    return None


def _marks(amounts: list[Amount | None]) -> set[str]:
    return {amount.mark for amount in amounts if amount and amount.mark}


def _numbers(
    sheet: Sheet, column: _Distinct, amounts: list[Amount | None], mark: str | None
) -> None:
    numbers = [
        amount.value(_mark_for(sheet, column, code, amount, mark)) if amount else None
        for code, amount in enumerate(amounts)
    ]
    stated = [
        (number, amount.factor)
        for number, amount in zip(numbers, amounts, strict=True)
        if amount and amount.factor and number is not None
    ]
    bare = [n for n, a in zip(numbers, amounts, strict=True) if a and a.factor is None and n]
    bare_factor = _bare_factor(column, bare, stated)
    for code, (number, amount) in enumerate(zip(numbers, amounts, strict=True)):
        factor = amount and (amount.factor or bare_factor)
        if bare_factor == SHARE["%"] and amount and not amount.factor and 0 < (number or 0) <= 1:
            column.refuse(code, "per cent, as the rest of the column is")
            factor = None
        elif amount and not factor and stated:
            column.refuse(code, "a unit, as other values of the column have")
        value = _converted(number, factor) if number is not None and factor else None
        column.values.append(_whole(column, code, value) if value is not None else None)
    if bare and bare_factor is None and not stated:
        names, source = _UNIT_OPTIONS[column.match.field.name], column.match.source
        column.doubt = (
            f'"{source}" has no unit; name it as {listed(names, "or")},'
            f' as in --map "{names[0]}={source}"'
        )


def _converted(number: float, factor: float) -> float:
    """The number times a factor, rounded so that 46.4% is 0.464 and not 0.46399999999999997."""
    return number if factor == 1 else float(f"{number * factor:.15g}")


def _mark_for(
    sheet: Sheet, column: _Distinct, code: int, amount: Amount, mark: str | None
) -> str | None:
    if not amount.is_ambiguous:
        return None
    text = column.text(code)
    as_decimal, as_grouping = (".", ",") if "." in text else (",", ".")
    if column.match.field.kind == WHOLE and not amount.value(as_decimal).is_integer():
        return as_grouping
    is_usual = as_decimal == "." and (sheet.has_decimal_dots or not column.match.places)
    if mark or is_usual:
        return mark or "."
    raise BadFileError(
        f'{column.match.field.name} is "{text}", which may be {amount.value(as_grouping):g} or'
        f" {amount.value(as_decimal):g}; say which is the decimal mark, with --set decimal=."
        " or --set decimal=,",
        sheet.lines[pc.index(column.codes, code).as_py()],
    )


def _bare_factor(
    column: _Distinct, bare: list[float], stated: list[tuple[float, float]]
) -> float | None:
    """The conversion factor for the column's numbers that have no unit; None if it is unknown."""
    field = column.match.field
    column.unit = column.match.unit or field.usual_unit
    if column.unit or not field.units:
        return field.units.get(column.unit or "", 1)
    if field.units is SHARE:
        # Nobody trains at under 1% of an accelerator's peak, nor at over 100%.
        is_percent = bool(bare) and median(bare) > 1
        column.unit = "%" if is_percent or stated else "fraction"
        return SHARE["%"] if is_percent else 1
    factors = {factor for _, factor in stated}
    if len(factors) != 1 or len(bare) >= len(stated):
        return None
    low, high = min(stated)[0] / 2, max(stated)[0] * 2
    return next(iter(factors)) if all(low <= number <= high for number in bare) else None


def _whole(column: _Distinct, code: int, value: float) -> float | int | None:
    if column.match.field.kind != WHOLE:
        return value
    # Trainers write -1 or 0 for a limit on steps that is not set.
    if column.match.field.name == "steps" and value <= 0:
        return None
    if value.is_integer() and abs(value) <= LARGEST_EXACT_WHOLE:
        return int(value)
    column.refuse(code, WHOLE.expected)
    return None
