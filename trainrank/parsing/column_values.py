"""Turns a matched column's cells into typed values. Each distinct cell is parsed once."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache, cached_property
from itertools import compress
from statistics import median
from typing import Any

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.compute as pc

from trainrank.arrays import Flags, Floats
from trainrank.errors import BadFileError
from trainrank.parsing import pcie, words
from trainrank.parsing.column_matching import Match
from trainrank.parsing.dates import parse_date
from trainrank.parsing.options import Options
from trainrank.parsing.quantities import PLAIN, SHARE, TIME, Amount, ShortClock, parse_amount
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
    faults: dict[int, str] = field(default_factory=dict)
    failures: dict[int, str] = field(default_factory=dict)
    unit: str | None = None
    doubt: str | None = None

    def text(self, code: int) -> str:
        return self.cells[code].removeprefix(EXACT)

    def refuse(self, code: int, expected: str) -> None:
        shown = self.text(code)[:60]
        self.faults[code] = f'{self.match.field.name} is "{shown}"; expected {expected}'

    def by_row(self, values: list[Any] | pyarrow.Array) -> Column:
        array = pyarrow.array(values, self.match.field.kind.arrow).take(self.codes)
        faults, failures = self._spread(self.faults), self._spread(self.failures)
        return Column(self.match, array, faults, failures, self.unit, self.doubt)

    def _spread(self, by_cell: dict[int, str]) -> dict[int, str]:
        codes = self.codes.to_pylist() if by_cell else ()
        return {row: by_cell[code] for row, code in enumerate(codes) if code in by_cell}


@dataclass(frozen=True)
class _Amounts:
    """A column's numbers: the plain ones, with NaN for any other cell, and the rest by cell.

    Nearly all cells of a large file are plain, and an Amount for each would be most of its reading.
    """

    cells: list[str]
    plain: Floats
    others: dict[int, Amount]

    def marks(self) -> set[str]:
        """The decimal marks that some number is valid with alone."""
        typed = (c for c in compress(self.cells, ~np.isnan(self.plain)) if c[0] != EXACT)
        dot = {"."} if any("." in cell for cell in typed) else set()
        return dot | {amount.mark for amount in self.others.values() if amount.mark}


def parse_columns(sheet: Sheet, matches: dict[str, Match], options: Options) -> dict[str, Column]:
    @cache
    def sheet_marks() -> set[str]:
        numeric = [match for match in matches.values() if _is_amount(match) and match.places]
        samples = (replace(match, cells=match.cells[:_SAMPLE_ROWS]) for match in numeric)
        return {mark for sample in samples for mark in _amounts(_distinct(sample)).marks()}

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
        needs_mark = match.places and any(a.is_ambiguous for a in amounts.others.values())
        mark = _only(amounts.marks() or sheet_marks()) if needs_mark else None
        values = _numbers(sheet, column, amounts, options.values.get("decimal") or mark)
    elif match.field.kind == MOMENT:
        values = _dates(column, options.values.get("dates"))
    else:
        values = [_word(column, code) for code in range(len(column.cells))]
    if column.faults and not match.places:
        raise BadFileError(f"--set {column.faults[0]}")
    return column.by_row(values)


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


def _dates(column: _Distinct, order: str | None) -> list[datetime | None]:
    dates = [parse_date(cell) for cell in column.cells]
    order = order or _only(date.order for date in dates if date)
    values = [date.value(order) if date else None for date in dates]
    for code, (date, value) in enumerate(zip(dates, values, strict=True)):
        if date and value is None:
            column.refuse(code, "--set dates=dmy or --set dates=mdy, to say which is the day")
        elif value is None and column.text(code).lower() != "none":
            column.refuse(code, "a date between 2000 and 2100")
    return values


def _amounts(column: _Distinct) -> _Amounts:
    match, cells = column.match, column.cells
    plain = np.array([float(c.lstrip(EXACT)) if PLAIN.fullmatch(c) else np.nan for c in cells])
    others = {}
    for code in _codes(np.isnan(plain)):
        cell = cells[code]
        parsed = parse_amount(cell, match.field.units)
        if isinstance(parsed, ShortClock):
            parsed = _short_clock(column, code, parsed)
        elif parsed is None and (failure := words.failure_in(cell)):
            column.failures[code] = failure
        elif parsed is None and cell.lower() != "none":
            column.refuse(code, match.field.kind.expected)
        if parsed:
            others[code] = parsed
    return _Amounts(cells, plain, others)


def _codes(is_found: Flags) -> list[int]:
    codes: list[int] = np.flatnonzero(is_found).tolist()
    return codes


def _short_clock(column: _Distinct, code: int, clock: ShortClock) -> Amount | None:
    factor = TIME.get(column.match.unit or "")
    if factor in (TIME["h"], TIME["min"]):
        return Amount(clock.larger, clock.larger, factor)
    source = column.match.source
    column.refuse(code, f'--map "hours={source}" for h:mm, or --map "minutes={source}" for m:ss')
    return None


def _numbers(sheet: Sheet, column: _Distinct, amounts: _Amounts, mark: str | None) -> pyarrow.Array:
    numbers, factors = amounts.plain.copy(), np.full(len(amounts.plain), np.nan)
    for code, amount in amounts.others.items():
        numbers[code] = amount.value(_mark_for(sheet, column, code, amount, mark))
        factors[code] = amount.factor or np.nan
    _add_missing_units(column, numbers, factors)
    needs_converting = factors != 1
    pairs = numbers[needs_converting].tolist(), factors[needs_converting].tolist()
    numbers[needs_converting] = list(map(_converted, *pairs))
    if column.match.field.kind == WHOLE:
        _keep_whole(column, numbers)
    return pyarrow.array(numbers, from_pandas=True)


def _add_missing_units(column: _Distinct, numbers: Floats, factors: Floats) -> None:
    """Fills in the factors of numbers without a unit. One that stays NaN is unknown."""
    has_unit = ~np.isnan(factors)
    is_bare = ~np.isnan(numbers) & ~has_unit
    stated = list(zip(numbers[has_unit].tolist(), factors[has_unit].tolist(), strict=True))
    bare = numbers[is_bare & (numbers != 0)].tolist()
    bare_factor = _bare_factor(column, bare, stated)
    factors[is_bare] = bare_factor or np.nan
    if bare_factor == SHARE["%"]:
        for code in _codes(is_bare & (numbers > 0) & (numbers <= 1)):
            column.refuse(code, "per cent, as the rest of the column is")
            factors[code] = np.nan
    if bare_factor is None and stated:
        for code in _codes(is_bare):
            column.refuse(code, "a unit, as other values of the column have")
    if bare and bare_factor is None and not stated:
        names, source = _UNIT_OPTIONS[column.match.field.name], column.match.source
        column.doubt = (
            f'"{source}" has no unit; name it as {listed(names, "or")},'
            f' as in --map "{names[0]}={source}"'
        )


def _converted(number: float, factor: float) -> float:
    """The number times a factor, rounded so that 46.4% is 0.464 and not 0.46399999999999997."""
    return float(f"{number * factor:.15g}")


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


def _keep_whole(column: _Distinct, numbers: Floats) -> None:
    # Trainers write -1 or 0 for a limit on steps that is not set.
    if column.match.field.name == "steps":
        numbers[numbers <= 0] = np.nan
    for code in _codes((numbers > np.floor(numbers)) | (abs(numbers) > LARGEST_EXACT_WHOLE)):
        column.refuse(code, WHOLE.expected)
        numbers[code] = np.nan
