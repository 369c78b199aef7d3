"""Tells from a file's first lines whether it is telemetry, and which column holds what."""

import csv
import re
from dataclasses import dataclass, field

from trainrank.errors import BadFileError, near_matches

ALIGNED = " "
_REASONS = "(?:dcgmfidev)?clocks?(?:event|throttle)reasons?"
_GPU = "(?:gpu|core)?"
# Patterns for a heading without its unit, case and punctuation; an earlier one wins.
_HEADINGS = {
    "timestamp": "timestamp(?:utc)? datetime(?:utc)? time(?:utc)? ts unixtime"
    " elapsed(?:time)? seconds t",
    "date": "date",
    "gpu": "index gpu(?:index|id|idx|number)? entity(?:id)? device(?:index|id)? idx",
    "device_id": "(?:gpu)?uuid (?:gpu|pci)?busid",
    "host": "host(?:name)? node(?:name|id)?",
    "run_id": "runid",
    "accelerator": "(?:gpu|device)?name modelname gpumodel",
    "gpu_count": "count",
    "temp_c": f"temperaturegpu dcgmfidevgputemp gtemp tmptr {_GPU}temp(?:erature)?{_GPU}",
    "memory_temp_c": "temperaturememory dcgmfidevmemorytemp mtemp mmtmp"
    " mem(?:ory)?temp(?:erature)?",
    "power_w": "powerdraw powerdrawaverage powerdrawinstant dcgmfidevpowerusage pwr"
    f" {_GPU}power(?:draw|usage)? watts",
    "utilization": f"utilizationgpu dcgmfidevgpuutil sm gputl {_GPU}util(?:i[sz]ation)?{_GPU}",
    "clock_mhz": "clocks(?:current)?sm dcgmfidevsmclock smcl(?:oc)?k pclk"
    f" clocks(?:current)?gr(?:aphics)? {_GPU}clock",
    "power_cap_w": "enforcedpowerlimit power(?:limit|cap)"
    " dcgmfidev(?:enforcedpower|powermgmt)limit",
    "reasons": f"{_REASONS}(?:active)? throttlereasons? dvcctr",
    "is_idle": f"{_REASONS}gpuidle",
    "is_capped": f"{_REASONS}swpowercap",
    "capped_percent": "pviol",
    "is_hot": f"{_REASONS}swthermalslowdown tviol",
    "is_too_hot": f"{_REASONS}hwthermalslowdown",
    "is_slowed": f"{_REASONS}hwslowdown",
    "is_braked": f"{_REASONS}hwpowerbrakeslowdown",
}
_PATTERNS = {name: [re.compile(p) for p in text.split()] for name, text in _HEADINGS.items()}
SENSORS = {"temp_c", "power_w", "utilization", "clock_mhz"}
_UNIT = re.compile(
    r"(?:\s*[\[(]\s*([^\])]*?)\s*[\])]|[_ ]°?(m?w|watts|[cf]|celsius|mhz|percent|pct|%|m?s|sec))$"
)
# For each unit that is not the usual one: what to multiply by, and then to add.
_CONVERSIONS = {"mw": (0.001, 0), "kw": (1000, 0), "f": (5 / 9, -160 / 9), "ghz": (1000, 0)}
_CONVERSIONS |= {"ms": (0.001, 0), "min": (60, 0), "h": (3600, 0)}
_NVIDIA_HEADING = re.compile(r"dcgm_fi_|temperature\.gpu|power\.draw|utilization\.gpu", re.I)
_RUN_HEADING = re.compile(
    r"model|workload|benchmark|network|dataset|minutes|hours|duration|runtime|throughput|batch"
    r"|(?:tokens?|samples?|images?)\W*(?:per|s)|gpus",
    re.I,
)
_HEADER_WITHIN_LINES = 50


@dataclass
class Layout:
    separator: str
    header: list[str]
    header_line: int
    places: dict[str, int] = field(default_factory=dict)

    @property
    def is_dmon(self) -> bool:
        return self.separator == ALIGNED

    @property
    def format(self) -> str:
        return "dmon telemetry" if self.is_dmon else "telemetry as CSV"

    def conversion(self, name: str) -> tuple[float, float]:
        return _CONVERSIONS.get(_split_unit(self.header[self.places[name]])[1], (1, 0))


def cells_of(line: str, separator: str) -> list[str]:
    if separator == ALIGNED:
        return line.removeprefix("#").split()
    cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator), [])
    return [cell.strip().removeprefix("#").strip() for cell in cells]


def find_layout(lines: list[str], mapped: dict[str, str]) -> Layout | None:
    """Finds a log's header and columns; None for other files. Mapping a sensor declares a log."""
    for number, line in enumerate(lines[:_HEADER_WITHIN_LINES], start=1):
        for separator in (",", ";", "\t", "|", *ALIGNED * line.startswith("#")):
            layout = Layout(separator, cells_of(line, separator), number)
            if len(layout.header) < 2 and not _NVIDIA_HEADING.match(line):
                continue
            layout.places = _places(layout.header, mapped)
            if mapped and mapped.keys() <= layout.places.keys():
                return layout
            if not mapped and _is_telemetry(layout, lines[number:]):
                return layout
    if mapped:
        headings = re.split(r"\s*[,;\t|]\s*", next(filter(None, lines), ""))
        missing = next((c for c in mapped.values() if c not in headings), "")
        raise BadFileError(f'has no column "{missing}". {near_matches(missing, headings)}')
    return None


def is_header(cells: list[str]) -> bool:
    return bool(SENSORS & _places(cells, {}).keys())


def _split_unit(heading: str) -> tuple[str, str]:
    text = heading.lower()[:200]
    unit = _UNIT.search(text)
    if unit is None:
        return re.sub(r"[\W_]", "", text), ""
    return re.sub(r"[\W_]", "", text[: unit.start()]), (unit[1] or unit[2] or "").strip("°")


def _places(header: list[str], mapped: dict[str, str]) -> dict[str, int]:
    lowered, names = [h.lower() for h in header], [_split_unit(h)[0] for h in header]
    places = {f: lowered.index(c.lower()) for f, c in mapped.items() if c.lower() in lowered}
    for name, patterns in _PATTERNS.items():
        found = (
            place
            for pattern in patterns
            for place, text in enumerate(names)
            if pattern.fullmatch(text) and place not in places.values()
        )
        if name not in mapped and (place := next(found, None)) is not None:
            places[name] = place
    return places


def _is_telemetry(layout: Layout, below: list[str]) -> bool:
    """Whether this is a sensor log, and not a table of runs with their power and duration."""
    sensors = SENSORS & layout.places.keys()
    if not sensors or any(map(_NVIDIA_HEADING.match, layout.header)):
        return bool(sensors)
    if layout.is_dmon:
        return "gpu" in layout.places and len(sensors) > 1
    if any(_RUN_HEADING.match(heading) for heading in layout.header):
        return False
    rows = [r for line in below if len(r := cells_of(line, layout.separator)) == len(layout.header)]
    columns = {name: [row[place] for row in rows[:3]] for name, place in layout.places.items()}
    is_numbered = "gpu" in columns and all(
        re.fullmatch(r"(?i)(gpu.?)?\d\d?([.,]0+)?", c) for c in columns["gpu"]
    )
    if "gpu" in columns and not is_numbered and not columns["gpu"][0].startswith("GPU-"):
        return False
    is_clock = any(re.search(r"\d{4}.*:|\d{10}", cell) for cell in columns.get("timestamp", []))
    return is_clock or ("temp_c" in sensors and (is_numbered or "timestamp" in columns))
