"""Parses the numbers in cells, with either decimal mark, grouped digits and units."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from trainrank.parsing.currencies import ANY_SYMBOL, CURRENCY
from trainrank.parsing.durations import CELL_UNITS, parse_minutes, unit_table
from trainrank.parsing.sheet import EXACT

Units = dict[str, float]

# Each table has the factors that convert to the unit of its field.
TIME = CELL_UNITS
POWER = unit_table(w_watt_watts=1, kw=1e3)
ENERGY = unit_table(j_joule_joules=1e-3, kj=1, mj=1e3, wh=3.6, kwh=3600)
FREQUENCY = unit_table(mhz=1, ghz=1e3)
# Accelerator memory is sold in binary units under decimal names.
MEMORY = unit_table(gb_gib_g=1, mb_mib=1 / 1024)
BANDWIDTH = unit_table(gbpers=1, tbpers=1e3)
SHARE = {"%": 0.01, "percent": 0.01, "pct": 0.01}
TOKENS = unit_table(t_tok_tokens=1)
COUNT = unit_table(k=1e3, m=1e6, b=1e9, t=1e12)
MONEY: Units = {"money": 1}
_MONEY_WORDS = re.compile(
    rf"{ANY_SYMBOL}|{CURRENCY}|(?:/|per) ?(?:gpu[ -]?(?:h|hr|hour)\b|gpu|h|hr|hour)\b", re.I
)
_PERIODS = unit_table(s_sec_second=1, min_minute=60, h_hr_hour=3600, day=86_400)
_THOUSANDS = {"": 1, "k": 1e3, "m": 1e6}


def _rates(*things: str) -> Units:
    periods = {f"{thing}per{name}": s for thing in things for name, s in _PERIODS.items()}
    return {
        prefix + unit: factor / seconds
        for prefix, factor in _THOUSANDS.items()
        for unit, seconds in {"": 1, **periods}.items()
        if prefix + unit
    }


SAMPLE_RATE = _rates("s", "sample", "samples", "img", "imgs", "images", "examples", "seq", "seqs")
TOKEN_RATE = _rates("t", "tok", "toks", "token", "tokens")

# Digits and at most a decimal dot. 1.234 is not plain, as its dot may group thousands.
PLAIN = re.compile(EXACT + r"?[+-]?(?![1-9]\d?\d?\.\d{3}$)\d{1,30}(?:\.\d{1,30})?", re.ASCII)
# An atomic group, because Python 3.11.2 (Debian 12's) gets *+ wrong around a lookahead.
_QUANTITY = re.compile(r"([+-]?[.,]?\d(?>(?:[\d.,'’]|\s(?=\d{3}))*)(?:e[+-]?\d+)?)\s*(\D*)", re.I)
_GROUPS = r"[1-9]\d{0,2}(?:%s\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3}"
_STYLES = {
    ".": re.compile(rf"[+-]?(?:{_GROUPS % '[, ]'}|\d*)(?:\.\d*)?(?:e[+-]?\d+)?", re.I),
    ",": re.compile(r"[+-]?(?:[1-9]\d{0,2}(?:[. ]\d{3})+|\d*)(?:,\d+)?(?:e[+-]?\d+)?", re.I),
}
_OTHER_GROUPING = re.compile(r"['’\s]")
_SHORT_CLOCK = re.compile(r"(\d+):([0-5]\d(?:[.,]\d+)?)")
LONGEST = 64


class Amount(NamedTuple):
    """A number as read with a decimal dot and with a decimal comma, and its unit's factor."""

    with_dot: float | None
    with_comma: float | None
    factor: float | None

    @property
    def mark(self) -> str | None:
        """The decimal mark, if this number is valid with only that one."""
        return "." if self.with_comma is None else "," if self.with_dot is None else None

    @property
    def is_ambiguous(self) -> bool:
        return self.mark is None and self.with_dot != self.with_comma

    def value(self, mark: str | None) -> float:
        chosen = self.with_comma if (self.mark or mark) == "," else self.with_dot
        assert chosen is not None
        return chosen


@dataclass(frozen=True)
class ShortClock:
    """A time such as 12:30, which may be h:mm or m:ss; `larger` is 12.5 of the larger unit."""

    larger: float


def unit_key(typed: str) -> str:
    return "".join(typed.lower().replace("/", "per").split()).rstrip(".")


def parse_amount(cell: str, units: Units) -> Amount | ShortClock | None:
    if len(cell) > LONGEST:
        return None
    is_exact = cell.startswith(EXACT)
    text = cell[is_exact:].replace("−", "-").strip("*")
    if units is MONEY:
        text = _MONEY_WORDS.sub("", text).strip()
    if (match := _QUANTITY.fullmatch(text)) is None:
        return _duration(text.lower()) if units is TIME else None
    factor = units.get(unit_key(match[2])) if match[2] else None
    if match[2] and factor is None:
        return None
    digits = _OTHER_GROUPING.sub(" ", match[1])
    with_dot = _read(digits, ".", grouping=",")
    with_comma = with_dot if is_exact else _read(digits, ",", grouping=".")
    return None if with_dot is None and with_comma is None else Amount(with_dot, with_comma, factor)


def _read(digits: str, mark: str, grouping: str) -> float | None:
    if not _STYLES[mark].fullmatch(digits):
        return None
    return float(digits.replace(grouping, "").replace(" ", "").replace(mark, "."))


def _duration(text: str) -> Amount | ShortClock | None:
    if short := _SHORT_CLOCK.fullmatch(text):
        return ShortClock(int(short[1]) + float(short[2].replace(",", ".")) / 60)
    minutes = parse_minutes(text)
    return None if minutes is None else Amount(minutes, minutes, 1)
