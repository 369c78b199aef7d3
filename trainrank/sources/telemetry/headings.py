"""Recognises the field and the unit that a sensor log's heading, or a metric's name, stands for."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

SENSORS = {"temp_c", "power_w", "utilization", "clock_mhz"}
_REASONS = "clocks?(?:event|throttle)reasons?"
_GPU = "(?:gpu|core)?"
# Patterns for a heading without its exporter's prefix, unit, case and punctuation. An earlier one
# wins. These say where and when a sample was taken.
_CONTEXT = {
    "timestamp": "timestamp(?:utc|unix)? datetime(?:utc)? time(?:utc)? ts unixtime querytime"
    " elapsed(?:time)? seconds t",
    "date": "date",
    "gpu": "gpu(?:index|id|idx|number)? index entity(?:id)? device(?:index|id)? idx",
    "device_id": "(?:gpu)?uuid (?:gpu|pci)?busid",
    "host": "host(?:name)? node(?:name|id)? kubernetesnode machine",
    "run_id": "runid",
    "accelerator": "(?:gpu|device)?name modelname gpumodel",
    "gpu_count": "count",
}
_READINGS = {
    "temp_c": f"temperaturegpu gputemp gtemp tmptr {_GPU}temp(?:erature)?{_GPU}",
    "memory_temp_c": "temperaturememory mtemp mmtmp mem(?:ory)?temp(?:erature)?",
    "power_w": "powerdraw powerdrawaverage powerdrawinstant powerusage boardpower pwr"
    f" {_GPU}power(?:draw|usage)? powerusageinstant watts",
    "utilization": f"utilizationgpu gpuutil sm gputl {_GPU}util(?:i[sz]ation)?{_GPU}",
    "clock_mhz": "clocks(?:current)?sm smcl(?:oc)?k pclk"
    f" clocks(?:current)?(?:gr|graphics)(?:clock)? clockscurrentsmclock {_GPU}clock",
    "power_cap_w": "enforcedpowerlimit boardpowerlimitenforced power(?:limit|cap)"
    " powermgmtlimit boardpowerlimitrequested",
    "reasons": f"{_REASONS}(?:active)? throttlereasons? dvcctr",
    "is_idle": f"{_REASONS}gpuidle",
    "is_capped": f"{_REASONS}swpowercap",
    "capped_percent": "pviol",
    "is_hot": f"{_REASONS}swthermalslowdown tviol",
    "is_too_hot": f"{_REASONS}hwthermalslowdown",
    "is_slowed": f"{_REASONS}hwslowdown",
    "is_braked": f"{_REASONS}hwpowerbrakeslowdown",
}
READINGS = tuple(_READINGS)
_EXPORTER = re.compile(r"^(?:dcgm.fi.dev|dcgm|nvidia.smi|nvidia(?=.gpu))[_ ]")
_UNIT = re.compile(
    r"(?:\s*[\[(]\s*([^\])]*?)\s*[\])]|[_ ]°?([mku]?w|(?:milli)?watts|[cf]|celsius|fahrenheit"
    r"|[mg]?hz|hertz|percent|pct|%|ratio|fraction|[mun]?s|sec))$"
)
_SENSOR_WORD = re.compile(
    r"temp(?!l)|therm|hotspot|junction|power|pwr|watt|util|usage|activity|busy|clock|clk|throttl"
    r"|dcgm_fi_|[\[(_ ]°?(?:[cw]|mhz)[\])]?$",
    re.I,
)
# Sensors and settings that the tools print and that no figure needs.
_OF_NO_USE = re.compile(
    r"(?<![a-z])(?:(?:mem|memory)(?!.*temp)|vram|fb|enc|encoder|dec|decoder|jpeg|ofa|video|vcn|umc"
    r"|mm|(?:m|f|soc|v|d)clk|max|min|default|applications?|supported|counters|tlimit|level|module"
    r"|base|management|smoothing|profiles?|version|inforom|license|locked|sync|xcp|gfx_[1-9]"
    r"|pcie|nvlink|ecc|xid|remap|remapped)(?![a-z])",
    re.I,
)


@dataclass(frozen=True, eq=False)
class Producer:
    """A tool that writes sensor logs: headings that give it away, and what its own names mean."""

    name: str
    signature: str
    headings: dict[str, str] = field(default_factory=dict)
    # Headings by which this tool means something else than others do.
    ignored: tuple[str, ...] = ()


# The junction, or hot spot, comes before the edge: Instinct GPUs from the MI300 on have no other.
_PRODUCERS = (
    Producer("", r"dcgm.fi.|nvidia_smi_|temperature\.gpu|power\.draw|utilization\.gpu"),
    Producer(
        "amd-smi monitor",
        r"(?:gpu_t|gfx_cl(?:oc)?k|gfx_util|gfx%|hotspot_temperature|xcp)$",
        {
            "partition": "xcp",
            "temp_c": "gput hotspottemperature",
            "memory_temp_c": "memt",
            "utilization": "gfx(?:util)?",
            "clock_mhz": "gfxcl(?:oc)?k",
            "power_cap_w": "pwrcap maxpower",
        },
    ),
    Producer(
        "amd-smi metric",
        r"(?:\w+\.)?(?:gfx_activity|socket_power|gfx_0[._]clk|hotspot$)",
        {
            "temp_c": "(?:temperature)?hotspot (?:temperature)?edge(?:temperature)?",
            "memory_temp_c": "(?:temperature)?mem",
            "power_w": "(?:power)?(?:current|average)?socketpower",
            "utilization": "(?:usage)?gfx(?:activity|usage)",
            "clock_mhz": "(?:clock)?gfx0(?:cur)?clk",
        },
    ),
    Producer(
        "rocm-smi",
        r"temperature \(sensor |.*graphics package power|gpu use \(%\)|sclk clock speed",
        {
            "device_id": "pcibus",
            "accelerator": "cardseries",
            "temp_c": "temperaturesensorjunction temperaturesensoredge",
            "memory_temp_c": "temperaturesensormemory",
            "power_w": "(?:currentsocket|average)graphicspackagepower",
            "utilization": "gpuuse",
            "clock_mhz": "sclkclockspeed",
            "power_cap_w": "maxgraphicspackagepower",
        },
        ignored=("deviceid", "nodeid", "gpuid"),
    ),
)


def producer_of(headings: Iterable[str]) -> Producer | None:
    """The tool that these headings are from; None for plain names."""
    lowered = [heading.lower() for heading in headings]
    return next((p for p in _PRODUCERS if any(re.match(p.signature, h) for h in lowered)), None)


def split_unit(heading: str) -> tuple[str, str]:
    """A heading as the patterns expect it, and its unit."""
    text = _EXPORTER.sub("", heading.lower()[:200])
    unit = _UNIT.search(text)
    if unit is None:
        return re.sub(r"[\W_]", "", text), ""
    return re.sub(r"[\W_]", "", text[: unit.start()]), (unit[1] or unit[2] or "").strip("°")


@lru_cache(maxsize=20_000)
def meaning(heading: str, producer: Producer | None) -> tuple[str, int] | None:
    """The field that a heading names, and its rank among that field's headings."""
    text = split_unit(heading)[0]
    if producer and text in producer.ignored:
        return None
    found = ((name, rank) for name, rank, pattern in _patterns(producer) if pattern.fullmatch(text))
    return next(found, None)


def candidates(header: list[str]) -> dict[str, list[int]]:
    """For each field, the places of the columns that may hold it, the likeliest first."""
    producer = producer_of(header)
    found = [(m, place) for place, h in enumerate(header) if (m := meaning(h, producer))]
    places: dict[str, list[int]] = {name: [] for name in (*_CONTEXT, "partition", *_READINGS)}
    for (name, _), place in sorted(found):
        places[name].append(place)
    return {name: columns for name, columns in places.items() if columns}


def metric_meaning(metric: str, mapped: dict[str, str]) -> tuple[str, int] | None:
    """The reading that a metric of a long log holds, and its rank. `mapped` is from --map."""
    for name, text in mapped.items():
        if name in READINGS and text.lower() == metric.lower():
            return name, 0
    found = meaning(metric, producer_of([metric]))
    return found if found and found[0] in READINGS and found[0] not in mapped else None


def looks_like_sensor(heading: str) -> bool:
    """Whether a heading may name a reading that trainrank would use, if it knew the name."""
    return bool(_SENSOR_WORD.search(heading[:200])) and not _OF_NO_USE.search(heading[:200])


@lru_cache
def _patterns(producer: Producer | None) -> list[tuple[str, int, re.Pattern[str]]]:
    tables = (_CONTEXT, _READINGS, producer.headings if producer else {})
    named = [(name, p) for table in tables for name, text in table.items() for p in text.split()]
    return [(name, rank, re.compile(pattern)) for rank, (name, pattern) in enumerate(named)]
