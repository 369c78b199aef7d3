"""Parses durations in options and in cells: 2d, 1h30, 1-02:03:04, P1DT2H, 1 day, 2:03:04.

pandas and pytimeparse2 misread or refuse 1h30 and Slurm's 1-02:03:04, and guess a unit for 90.
"""

import re


def unit_table(**factors: float) -> dict[str, float]:
    """Each spelling's factor, from keywords that join the spellings by underscores."""
    return {name: factor for names, factor in factors.items() for name in names.split("_")}


_COMMON = unit_table(s_sec_secs_second_seconds=1 / 60, m_min_mins_minute_minutes=1)
_COMMON |= unit_table(h_hr_hrs_hour_hours=60, d_day_days=1440)
# Minutes per unit. In a table, W is watts; in an option, 5ms is more likely a slip for 5 mins.
CELL_UNITS = _COMMON | unit_table(ms_msec_millis_millisecond_milliseconds=1 / 60e3)
CELL_UNITS |= unit_table(us=1 / 60e6, ns=1 / 60e9)
_OPTION_UNITS = _COMMON | unit_table(w_week_weeks=10_080)
# In an option a comma groups thousands; within a cell's duration it is a decimal mark.
OPTION_NUMBER = r"(?=\.?\d)(?:\d{1,3}(?:,\d{3})+|\d*)(?:\.\d+)?(?:e[+-]?\d{1,3})?"
_CELL_NUMBER = r"\d++(?:[.,]\d++)?"
_CLOCK = re.compile(r"(?:(\d+)(?:-|\s*d(?:ays?)?,?\s*))?(\d+):([0-5]?\d):([0-5]?\d(?:[.,]\d+)?)")


def parse_minutes(text: str, *, is_option: bool = False) -> float | None:
    """Parses a lower-case duration into minutes; None also for 90 and 12:30, which lack a unit."""
    if clock := _CLOCK.fullmatch(text):
        days, hours, minutes, seconds = (float(n.replace(",", ".")) for n in clock.groups("0"))
        return days * 1440 + hours * 60 + minutes + seconds / 60
    # ISO 8601 writes 1 day and 2 hours as P1DT2H.
    if re.fullmatch(r"p(?:\d+d)?t[\d.hms]+", text):
        text = text[1:].replace("t", "")
    text = re.sub(r"^(\d+ ?h ?[0-5]\d)$", r"\1m", text)
    number, units = (OPTION_NUMBER, _OPTION_UNITS) if is_option else (_CELL_NUMBER, CELL_UNITS)
    part = re.compile(rf"({number})\s*+([a-z]++)[\s,]*+")
    parts = part.findall(text)
    if part.sub("", text) or not parts or any(unit not in units for _, unit in parts):
        return None
    return sum(float(n.replace(",", "" if is_option else ".")) * units[unit] for n, unit in parts)
