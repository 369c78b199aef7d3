"""Reads what MLPerf Inference's load generator and power meter wrote during one run."""

import re
from itertools import chain
from statistics import fmean

from trainrank.errors import BadFileError
from trainrank.rows import Values

# Offline logs the first of each pair, and Server the second. "Scheduled" rates are the load.
_RATES = {
    "samples_per_second": ("samples per second", "completed samples per second"),
    "tokens_per_second": ("tokens per second", "completed tokens per second"),
}
_NANOSECONDS = {
    "ttft_limit_ms": "ttft_latency (ns)",
    "tpot_limit_ms": "tpot_latency (ns)",
    "latency_limit_ms": "target_latency (ns)",
    "latency_ms": "early stopping 90th percentile estimate",
}
_VERDICT = "result is"
_FIRST_WORDS = "|".join(
    key.split()[0] for key in (_VERDICT, *chain(*_RATES.values()), *_NANOSECONDS.values())
)
# It starts with a line break, as _SAMPLE does, because `re` finds a literal sooner than a ^.
_LINE = re.compile(rf"\n[ *]*+(?=[^\S\n]*+(?i:{_FIRST_WORDS}))([^:\n]{{1,80}}):(.*)")
_MOMENT = r"(\d\d-\d\d)-(\d{4}) (\d\d:\d\d:\d\d\.\d+)"
_WINDOW_END = re.compile(rf'"key": ?"power_(begin|end)", ?"value": ?"{_MOMENT}"')
# The first Watts of a line is the sum of the meter's channels.
_SAMPLE = re.compile(rf"\nTime,{_MOMENT},Watts,(-?\d+\.?\d*)(?=,)")


def read_summary(text: str) -> Values:
    """The rates and latency limits in a mlperf_log_summary.txt. Rates stay text, for validation."""
    lines: dict[str, str] = {}
    for key, value in _LINE.findall("\n" + text):
        plain = key.strip().lower().removesuffix(" (inferred)").replace("90.0th", "90th")
        lines.setdefault(plain, value.strip())
    if (verdict := lines.get(_VERDICT)) != "VALID":
        raise BadFileError(f"the run is {verdict[:20]}" if verdict else "the run has no verdict")
    row: Values = {
        name: next((lines[key] for key in keys if key in lines), None)
        for name, keys in _RATES.items()
    }
    for name, key in _NANOSECONDS.items():
        # A limit that does not apply is logged as 0.
        if re.fullmatch(r"[1-9]\d{0,17}", lines.get(key, "")):
            row[name] = int(lines[key]) / 1e6
    return row


def mean_power_w(power_log: str, detail_log: str) -> float:
    """The mean wall power during the run. The meter also logs the idle time before and after."""
    ends = {end: (year, day, time) for end, day, year, time in _WINDOW_END.findall(detail_log)}
    if len(ends) < 2:
        raise BadFileError("its detail log lacks power_begin or power_end")
    watts = [
        float(reading)
        for day, year, time, reading in _SAMPLE.findall("\n" + power_log)
        if ends["begin"] <= (year, day, time) <= ends["end"] and float(reading) > 0
    ]
    if not watts:
        raise BadFileError("no reading lies between power_begin and power_end")
    return fmean(watts)
