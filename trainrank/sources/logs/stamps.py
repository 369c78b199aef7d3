"""Reads the time stamp of a log's line, and the time between two such stamps."""

import re
from datetime import UTC, datetime
from functools import lru_cache
from typing import NamedTuple

_STAMP = re.compile(
    r'"timestamp": "(?P<epoch>\d{10}(?:\.\d+)?)'
    r"|(?<!\d)(?P<day>20\d\d-?\d\d-?\d\d|\d\d/\d\d(?:/20\d\d)?|[IWEF]\d{4})[ T]"
    r"(?P<hour>[012]\d):(?P<minute>[0-5]\d):(?P<second>[0-5]\d(?:[.,]\d{1,9})?)"
    r"(?P<zone>Z|[-+][01]\d:?[0-5]\d)?",
    re.ASCII,
)
# A stamp leads its line, though a rank's prefix or a progress bar may come before it.
_WITHIN = 400
# Stands in for a missing year. It has a 29 February.
_SOME_YEAR = "2000"
_DAY_FORMATS = ("%Y-%m-%d", "%Y%m%d", "%m/%d/%Y")
_HOUR, _CLOCK_CHANGE_WITHIN_S = 3600, 60


class Stamp(NamedTuple):
    """A moment in seconds from 1970. Without a zone it is of a local clock, read as if UTC."""

    seconds: float
    has_year: bool = True
    has_zone: bool = True

    def since(self, earlier: "Stamp | None") -> float | None:
        """The seconds since the earlier stamp; None unless both are of one kind of clock."""
        if earlier is None or earlier[1:] != self[1:]:
            return None
        return self.seconds - earlier.seconds

    def plus(self, seconds: float) -> "Stamp":
        return Stamp(self.seconds + seconds, self.has_year, self.has_zone)

    def as_text(self) -> str | None:
        if not (self.has_year and is_plausible(self.seconds)):
            return None
        return datetime.fromtimestamp(self.seconds, UTC).isoformat(timespec="seconds")


def is_plausible(seconds: float) -> bool:
    """Whether a time, in seconds from 1970, is one that a job can have run at: before 2096."""
    return 0 < seconds < 4e9


def stamp_in(text: str, within: int = _WITHIN) -> Stamp | None:
    found = _STAMP.search(text, 0, within)
    if found is None:
        return None
    epoch, day, hour, minute, second, zone = found.groups()
    if epoch:
        return Stamp(float(epoch))
    if (midnight := _midnight(day)) is None:
        return None
    seconds = midnight + int(hour) * _HOUR + int(minute) * 60 + float(second.replace(",", "."))
    return Stamp(seconds - _offset(zone), len(day) > 5, zone is not None)


def is_clock_change(stamp: Stamp, surplus_s: float) -> bool:
    """Whether a step that took this much longer than logged shows only summer time's change."""
    return not stamp.has_zone and abs(abs(surplus_s) - _HOUR) < _CLOCK_CHANGE_WITHIN_S


@lru_cache(maxsize=64)
def _midnight(day: str) -> float | None:
    if len(day) == 5:
        day = f"{day}/{_SOME_YEAR}" if "/" in day else _SOME_YEAR + day[1:]
    for form in _DAY_FORMATS:
        try:
            return datetime.strptime(day, form).replace(tzinfo=UTC).timestamp()
        except ValueError:
            continue
    return None


def _offset(zone: str | None) -> int:
    if zone is None or zone == "Z":
        return 0
    return (-1 if zone[0] == "-" else 1) * (int(zone[1:3]) * _HOUR + int(zone[-2:]) * 60)
