"""Parses dates and times as people and trackers write them."""

import re
import warnings
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from dateutil import parser

from trainrank.parsing.quantities import LONGEST
from trainrank.parsing.sheet import EXACT

_EPOCH = datetime(1970, 1, 1)  # noqa: DTZ001 - all times here are in UTC, without a zone
_EXCEL_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001
_NUMBER = re.compile(r"\d+(?:\.\d+)?(?:e\+?\d\d?)?", re.I)
_YEAR_FIRST = re.compile(r"\d{4}")
_YEARS = range(2000, 2100)
# A part that the text lacks comes from the default, which two different defaults reveal.
_DEFAULTS = (datetime(2001, 1, 1), datetime(2002, 3, 3))  # noqa: DTZ001


class ParsedDate(NamedTuple):
    """A date as read with the day first and with the month first; None where it cannot be."""

    day_first: datetime | None
    month_first: datetime | None

    @property
    def order(self) -> str | None:
        """dmy or mdy, if this date is valid in only that order."""
        return "dmy" if self.month_first is None else "mdy" if self.day_first is None else None

    def value(self, order: str | None) -> datetime | None:
        """The date in that order; None if the order matters and is unknown."""
        if self.day_first == self.month_first:
            return self.day_first
        return {"dmy": self.day_first, "mdy": self.month_first}.get(self.order or order or "")


def parse_date(cell: str) -> ParsedDate | None:
    text = cell.removeprefix(EXACT)
    try:
        return None if len(text) > LONGEST else _parse(text)
    except (ValueError, ArithmeticError, Warning):
        return None


def _parse(text: str) -> ParsedDate | None:
    if _NUMBER.fullmatch(text) and not (len(text) in (8, 14) and text.isdigit()):
        date = _from_number(float(text))
    else:
        try:
            date = _in_utc(datetime.fromisoformat(text))
        except ValueError:
            both = _spelt_out(text)
            return both if both and all(d is None or d.year in _YEARS for d in both) else None
    return ParsedDate(date, date) if date.year in _YEARS else None


def _from_number(number: float) -> datetime:
    """The date of an Excel day or a Unix time in any unit, which do not overlap in 2000 to 2100."""
    if number < 1e5:
        return _EXCEL_EPOCH + timedelta(seconds=round(number * 86400))
    while number > 1e10:
        number /= 1000
    return _EPOCH + timedelta(seconds=number)


def _spelt_out(text: str) -> ParsedDate | None:
    # A zone that the parser does not know is a warning there, and would be ignored.
    with warnings.catch_warnings(action="error"):
        month_first, again = (parser.parse(text, default=default) for default in _DEFAULTS)
        if month_first != again:
            return None
        if _YEAR_FIRST.match(text):
            return ParsedDate(*[_in_utc(month_first)] * 2)
        day_first = parser.parse(text, dayfirst=True)
    numbers = re.match(r"\D*?(\d\d?)([./-])(\d\d?)\2\d", text)
    if numbers is None:
        return ParsedDate(_in_utc(day_first), _in_utc(month_first))
    # The parser swaps the two where it must, which would hide that only one order is possible.
    can_be_month = [int(numbers[place]) <= 12 for place in (3, 1)]
    orders = zip((day_first, month_first), can_be_month, strict=True)
    dates = [_in_utc(date) if fits else None for date, fits in orders]
    return ParsedDate(*dates) if any(dates) else None


def _in_utc(date: datetime) -> datetime:
    return date.astimezone(UTC).replace(tzinfo=None) if date.tzinfo else date
