"""Reads what nvidia-smi -q, nvidia-smi topo -m and amd-smi static say of a host's GPUs."""

import re

from trainrank.host import BARE_METAL, HARDWARE_SLOWDOWN, HEAT, UNNAMED, Gpu, Host, Link, Placement
from trainrank.rows import grouped
from trainrank.sources.hosts.linux import cpu_list

_GPU = re.compile(r"^GPU ((?:[\da-f]{4,8}:)[\da-f]{2}:[\da-f]{2}\.\d) *$", re.M | re.I)
_REASONS = {
    "HW Power Brake Slowdown": "the power brake",
    "HW Thermal Slowdown": HEAT,
    "SW Thermal Slowdown": HEAT,
}
_BUSY_PERCENT = 50
NO_HANDLE = "Unable to determine the device handle for "
_LOST = ("GPU is lost", "Unknown Error", "GPU requires reset")
# These reach their processor by NVLink-C2C, and PCIe carries none of their traffic.
SUPERCHIP = re.compile(r"\bG[HB][23]00\b")
_PATH = re.compile(r"X|NV\d{1,3}|PIX|PXB|PHB|NODE|SYS|SOC|C2C")


def read_query(text: str) -> Host:
    """Goes by the order of the lines, since pasting often loses their indentation."""
    head, *parts = _GPU.split(text)
    # nvidia-smi may have been run in a loop. Of each GPU, the last of its worst reports counts.
    reports = zip(parts[::2], map(_entries, parts[1::2]), strict=True)
    sections = {
        address: max(reversed([s for _, s in own]), key=lambda s: len(_slowdowns(s) or ()))
        for address, own in grouped(reports, lambda report: report[0]).items()
    }
    lost = [address for address, s in sections.items() if _value(s, "Product Name") in _LOST]
    sections = {address: s for address, s in sections.items() if address not in lost}
    unreached = set(re.findall(rf"{NO_HANDLE}(.{{0,40}})", text))
    modes = {_value(s, "Virtualization Mode") for s in sections.values()} - {None, "N/A"}
    driver = _value(_entries(head), "Driver Version")
    return Host(
        has_accelerators=bool(sections) or None,
        attached_gpus=int(_number(_entries(head), "Attached GPUs") or 0) or None,
        lost_gpus=len(lost) or len(unreached) or (0 if sections else None),
        gpus=list(map(_gpu, sections.values())),
        links=[link for address, s in sections.items() if (link := _link(address, s))],
        hypervisor=(UNNAMED if modes & {"Pass-Through", "VGPU"} else BARE_METAL) if modes else None,
        versions={"driver_version": driver} if driver else {},
    )


# The names and values of a report's lines, in their order. A heading has an empty value.
Entries = list[tuple[str, str]]


def _entries(text: str) -> Entries:
    pairs = (" ".join(line.split()).partition(" :") for line in text.splitlines())
    return [(name, value.strip()) for name, _, value in pairs]


def _value(entries: Entries, *names: str, after: str = "") -> str | None:
    """The first value of one of these names, below the heading `after` if one is given."""
    start = next((n for n, (name, _) in enumerate(entries) if name == after), None) if after else 0
    below = [] if start is None else entries[start:]
    return next((value for name, value in below if name in names and value), None)


def _number(entries: Entries, *names: str, after: str = "") -> float | None:
    found = re.match(r"\d{1,9}(?:\.\d+)?", _value(entries, *names, after=after) or "")
    return float(found[0]) if found else None


def _is_busy(entries: Entries) -> bool:
    return (_number(entries, "Gpu", "GPU", after="Utilization") or 0) >= _BUSY_PERCENT


def _gpu(entries: Entries) -> Gpu:
    return Gpu(
        _value(entries, "Product Name") or "",
        _slowdowns(entries),
        _number(entries, "Current Power Limit", "Power Limit"),
        _number(entries, "Default Power Limit"),
    )


def _slowdowns(entries: Entries) -> list[str] | None:
    states = {name: _value(entries, name) for name in (*_REASONS, "HW Slowdown")}
    if not {"Active", "Not Active"} & set(states.values()):
        return None
    active = {reason for name, reason in _REASONS.items() if states[name] == "Active"}
    if states["HW Slowdown"] == "Active" and not active:
        active.add(HARDWARE_SLOWDOWN)
    clock, most = (_number(entries, "SM", after=title) or 0 for title in ("Clocks", "Max Clocks"))
    is_set = _value(entries, "Applications Clocks Setting") == "Active"
    if is_set and _is_busy(entries) and 0 < clock < 0.7 * most:
        active.add("a low clock setting")
    return sorted(active)


def _link(address: str, entries: Entries) -> Link | None:
    width, max_width, generation, max_generation = (
        int(_number(entries, name, after=title) or 0)
        for title in ("Link Width", "PCIe Generation")
        for name in ("Current", "Max")
    )
    if not (width and max_width) or SUPERCHIP.search(_value(entries, "Product Name") or ""):
        return None
    return Link(
        "GPU",
        address.lower()[-12:],
        width,
        max_width,
        generation or None,
        max_generation or None,
        _is_busy(entries),
    )


def separate_reports(text: str) -> list[str]:
    """The text, cut before each report that is of other GPUs than the one before."""
    first, *later = re.split(r"^(?==+NVSMI LOG=)", text, flags=re.M)
    parts, last = [[first]], None
    for report in later:
        identity = re.findall(
            r"^(?:GPU UUID|Driver Version|Product Name) .*|^GPU \w{8}:.*", report, re.M
        )
        if last not in (None, identity):
            parts.append([])
        parts[-1].append(report)
        last = identity
    return ["".join(part) for part in parts]


def read_topology(text: str) -> Host:
    """Goes by words and not by tabs, which pasting turns into spaces."""
    rows = {}
    for name, *cells in filter(None, map(str.split, text.splitlines())):
        if re.fullmatch(r"GPU\d+", name) and "X" in cells:
            rows[name] = cells
    # A row's X stands in its own column, so the last one tells how many GPUs there are.
    count = max((cells.index("X") + 1 for cells in rows.values()), default=0)
    return Host(
        has_accelerators=bool(rows) or None,
        topology=[_placement(cells, count) for cells in rows.values()],
    )


def _placement(cells: list[str], gpu_count: int) -> Placement:
    paths = [cell for cell in cells if _PATH.fullmatch(cell)]
    affinity = next(iter(cells[len(paths) :]), "")
    to_gpus = [path for path in paths[:gpu_count] if path != "X"]
    return Placement(to_gpus, paths[gpu_count:], cpu_list(affinity))


def read_amd(text: str) -> Host:
    names = re.findall(r'\bmarket_name"?: "?([^"\n]+)', text, re.I)
    return Host(has_accelerators=True, gpus=[Gpu(name.strip()) for name in names])
