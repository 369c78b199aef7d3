"""Parses the columns of a telemetry log into numbers, with NaN for unknown."""

import re
from datetime import datetime

import numpy as np
import pyarrow
from pyarrow import compute, types

from trainrank.arrays import Flags, Floats
from trainrank.clock import from_epoch, to_epoch
from trainrank.errors import BadFileError
from trainrank.parsing.dates import ParsedDate, parse_date
from trainrank.parsing.words import FLAGS

# The bits of NVML's mask of throttle reasons.
IDLE, POWER_CAP, THERMAL, BRAKE = 0x1, 0x4, 0x20 | 0x40, 0x8 | 0x80
RANGES = {
    "temp_c": (-50, 150, "°?c"),
    "memory_temp_c": (-50, 150, "°?c"),
    "power_w": (0, 10_000, "w"),
    "power_cap_w": (1, 10_000, "w"),
    "utilization": (0, 100, "%"),
    "capped_percent": (0, 100, "%"),
    "clock_mhz": (0, 10_000, "mhz"),
    "gpu_count": (1, 4096, ""),
    "partition": (0, 64, ""),
}
# For each unit: what to multiply a number by, and then to add, to have it in the usual unit.
_AS_IS = (1.0, 0.0)
_TEMPERATURE = dict.fromkeys(["c", "degc", "celsius"], _AS_IS)
_TEMPERATURE |= dict.fromkeys(["f", "degf", "fahrenheit"], (5 / 9, -160 / 9)) | {"k": (1, -273.15)}
_POWER = dict.fromkeys(["w", "watt", "watts"], _AS_IS) | {"kw": (1e3, 0), "uw": (1e-6, 0)}
_POWER |= dict.fromkeys(["mw", "milliwatts"], (1e-3, 0))
_SHARE = dict.fromkeys(["%", "percent", "pct"], _AS_IS)
_SHARE |= dict.fromkeys(["ratio", "fraction", "0-1"], (100, 0))
_CLOCK = dict.fromkeys(["hz", "hertz"], (1e-6, 0.0)) | {"mhz": _AS_IS, "ghz": (1e3, 0)}
_TIME = dict.fromkeys(["s", "sec"], _AS_IS) | {"min": (60, 0), "h": (3600, 0)}
_TIME |= {"ms": (1e-3, 0), "us": (1e-6, 0), "ns": (1e-9, 0)}
_UNITS = {
    **dict.fromkeys(["temp_c", "memory_temp_c"], _TEMPERATURE),
    **dict.fromkeys(["power_w", "power_cap_w"], _POWER),
    **dict.fromkeys(["utilization", "capped_percent"], _SHARE),
    "clock_mhz": _CLOCK,
    "timestamp": _TIME,
}
_ALL_UNITS = {unit for units in _UNITS.values() for unit in units} | {"j", "kj", "wh", "kwh", "mib"}
THROTTLES = ("is_idle", "is_capped", "is_hot", "is_too_hot", "is_slowed", "is_braked", "reasons")
UNKNOWN = re.compile(r"(?i)^\s*(\[.*\]|#?n/?a|nan|null|none|not supported|err!|unknown|-+)?\s*$")
_WORDS = {"idle": IDLE, "powercap": POWER_CAP, "thermal": THERMAL}
_WORDS |= {"hwslowdown": BRAKE, "brake": BRAKE}
_OTHER_WORDS = re.compile("notactive|none|slowdown|clocks?setting|syncboost")
_SPACED_THOUSANDS = "(\\d)[ \u00a0\u202f'’](\\d{3})\\b"
_TIME_OF_DAY = re.compile(r"(\d\d?):(\d\d):(\d\d(?:\.\d+)?)")
UNIX_2001 = 1e9
_UNIX_2286 = 1e10


def unit_key(text: str) -> str:
    return text.lower().strip("[]() °").replace("µ", "u")


def is_unit(unit: str) -> bool:
    return unit in _ALL_UNITS


def unit_fits(name: str, unit: str) -> bool:
    """Whether a field can have this unit. Words that are no unit, as in "Power (avg)", pass."""
    return name not in _UNITS or unit in _UNITS[name] or not is_unit(unit)


def conversion(name: str, unit: str) -> tuple[float, float]:
    return _UNITS.get(name, {}).get(unit, _AS_IS)


def read_numbers(name: str, texts: pyarrow.Array, unit: str) -> Floats:
    """A sensor's cells in its usual unit. A cell may repeat `unit`, or be in brackets."""
    low, high, usual = RANGES[name]
    factor, offset = conversion(name, unit)
    suffix = usual if (factor, offset) == _AS_IS else f"°?{unit}"
    number = r"[-+]?\d+(?:[.,]\d*)?(?:e[-+]?\d{1,3})?"
    pattern = rf"(?i)^\s*\(?(?P<number>{number})\s*(?:{suffix})?\)?\s*$"
    joined = compute.replace_substring_regex(texts, _SPACED_THOUSANDS, r"\1\2")
    digits = compute.struct_field(compute.extract_regex(joined, pattern), [0])
    numbers = _floats(compute.replace_substring(digits, ",", "."))
    if usual in ("w", "mhz") and factor <= 1:
        is_grouped = _has_thousands(digits, usual if factor == 1 else unit)
        numbers = np.where(is_grouped, np.round(numbers * 1000), numbers)
    numbers = numbers * factor + offset
    return np.where((low <= numbers) & (numbers <= high), numbers, np.nan)


def _has_thousands(digits: pyarrow.Array, unit: str) -> Flags:
    """Where 1,980 or 1.980 is a spreadsheet's 1980: in a column that has no other decimals."""
    thousands = {"w": "[12]", "mhz": "[1-9]"}.get(unit, r"[1-9]\d{0,2}")
    is_grouped = _matches(digits, rf"^{thousands}[.,]\d{{3}}$")
    if not is_grouped.any():
        return is_grouped
    has_decimals = (_matches(digits, "[.,]") & ~is_grouped).any()
    # A small GPU may really idle at 1.980 W, but then none of its readings is in the hundreds.
    may_be_idle = unit == "w" and not _matches(digits, r",|^\d{3}$").any()
    return is_grouped & (not has_decimals and not may_be_idle)


def _matches(texts: pyarrow.Array, pattern: str) -> Flags:
    found = compute.match_substring_regex(texts, pattern).fill_null(False)
    flags: Flags = found.to_numpy(zero_copy_only=False)
    return flags


def read_throttle_states(name: str, texts: pyarrow.Array) -> Floats:
    parse = _mask if name == "reasons" else _flag
    return np.array([parse(text.strip().lower()) for text in texts.to_pylist()], dtype=float)


def says_unknown(texts: pyarrow.Array) -> Flags:
    return _matches(texts, UNKNOWN.pattern)


def read_seconds(texts: pyarrow.Array, factor: float, order: str | None) -> Floats:
    """Times as seconds since 1970, or else since midnight or the log's start."""
    if types.is_timestamp(texts.type) or types.is_duration(texts.type):
        return _floats(texts.cast("int64")) * _TIME[texts.type.unit][0]
    trimmed = compute.ascii_trim_whitespace(texts.cast("string"))
    iso = compute.replace_substring(trimmed, "/", "-")
    sample = next((text for text in trimmed[:100].to_pylist() if text), "")
    zone = "UTC" if re.search(r":.*(?:Z|[-+]\d\d:?\d\d)$", sample) else None
    try:
        if ":" in sample:
            return _floats(iso.cast(pyarrow.timestamp("ns", zone)).cast("int64")) / 1e9
        if not re.fullmatch(r"20\d{6}", sample):
            return _from_numbers(_floats(trimmed), factor)
    except pyarrow.ArrowInvalid:
        pass
    coded = trimmed.fill_null("").dictionary_encode()
    distinct = _one_by_one(coded.dictionary.to_pylist(), factor, order)
    return distinct[np.asarray(coded.indices, dtype=np.intp)]


def _floats(values: pyarrow.Array) -> Floats:
    floats: Floats = values.cast("float64", safe=False).to_numpy(zero_copy_only=False)
    return floats


def _from_numbers(numbers: Floats, factor: float) -> Floats:
    """Numeric times as seconds. A Unix time shows its unit by its size; others use `factor`."""
    seconds = np.where(np.isfinite(numbers), numbers, np.nan)
    is_unix = seconds >= UNIX_2001
    for _ in range(3):
        seconds = np.where(seconds >= _UNIX_2286, seconds / 1000, seconds)
    return np.where(is_unix, np.where(seconds < _UNIX_2286, seconds, np.nan), seconds * factor)


def _one_by_one(texts: list[str], factor: float, order: str | None) -> Floats:
    read = [_parse_time(text) for text in texts]
    dates = [parsed for parsed in read if isinstance(parsed, ParsedDate)]
    order = order or next(filter(None, (parsed.order for parsed in dates)), None)
    if any(parsed.value(order) is None for parsed in dates):
        raise BadFileError(
            "its dates may have the day or the month first; add --set dates=dmy or mdy"
        )
    plain = [np.nan if isinstance(parsed, ParsedDate) else parsed for parsed in read]
    numbers = _from_numbers(np.array(plain), factor)
    for place, parsed in enumerate(read):
        if isinstance(parsed, ParsedDate) and (value := parsed.value(order)):
            numbers[place] = to_epoch(value)
    return numbers


def _parse_time(text: str) -> ParsedDate | float:
    if clock := _TIME_OF_DAY.fullmatch(text):
        return int(clock[1]) * 3600 + int(clock[2]) * 60 + float(clock[3])
    if re.fullmatch(r"(?!20\d{6}$)\d+(?:[.,]\d+)?", text):
        return float(text.replace(",", "."))
    year_first = re.match(r"\d{4}/", text)
    return parse_date(text.replace("/", "-") if year_first else text) or np.nan


def as_datetime(seconds: float) -> datetime | None:
    is_date = UNIX_2001 <= seconds < _UNIX_2286
    return from_epoch(seconds) if is_date else None


def _flag(text: str) -> float | None:
    return {"active": True, "not active": False}.get(text, FLAGS.get(text))


def _mask(text: str) -> float | None:
    if re.fullmatch(r"0x[0-9a-f]{1,16}", text):
        return int(text, 16) & 0xFFFF
    if re.fullmatch(r"\d{1,5}(?:\.0)?", text):
        return float(text)
    letters = re.sub(r"[\W_]", "", text)
    mask = sum(bit for word, bit in _WORDS.items() if word in letters)
    return mask if mask or _OTHER_WORDS.search(letters) else None
