"""Reads lspci -vvv: the links of GPUs and network cards, and ACS on the switches above them."""

import re
from dataclasses import dataclass

from trainrank.host import BARE_METAL, UNNAMED, Acs, Host, Link
from trainrank.sources.hosts.gpus import SUPERCHIP

DEVICE = re.compile(r"^((?:[\da-f]{4,5}:)?[\da-f]{2}:[\da-f]{2}\.[0-7]) ([A-Z\d].*: .*)$", re.M)
_GPU = re.compile(
    r"3D controller|Processing accelerators"
    r"|(?:VGA compatible|Display) controller[^:]*: (?:NVIDIA|Advanced Micro)"
)
_FAST_NIC = re.compile(r"Infiniband controller|Ethernet controller[^:]*: Mellanox", re.I)
_EMULATED = re.compile(r"Red Hat, Inc|QEMU|VMware|XenSource|Microsoft Corporation Hyper-V|440FX")
# A server's management controller is never passed to a guest.
_PHYSICAL = re.compile(r"ASPEED|Matrox")
_GENERATIONS = {"2.5": 1, "5": 2, "8": 3, "16": 4, "32": 5, "64": 6}


@dataclass(frozen=True)
class _Device:
    address: str
    title: str
    details: str

    @property
    def bus(self) -> tuple[str, int]:
        domain, bus, _ = self.address.split(":")
        return domain, int(bus, 16)

    @property
    def port(self) -> str | None:
        found = re.search(r"Express (?:\(v\d\) )?(Root|Upstream|Downstream) Port", self.details)
        return found and found[1]

    def leads_to(self, buses: set[tuple[str, int]]) -> bool:
        span = re.search(r"secondary=([\da-f]{2}), subordinate=([\da-f]{2})", self.details)
        below = range(int(span[1], 16), int(span[2], 16) + 1) if span else ()
        return any((self.bus[0], bus) in buses for bus in below)

    def may_lead_to(self, buses: set[tuple[str, int]]) -> bool:
        """Also true where an excerpt leaves out the GPUs, or the bridge's buses."""
        return not buses or "secondary=" not in self.details or self.leads_to(buses)


def read_lspci(text: str) -> Host:
    head, *parts = DEVICE.split(text)
    devices = [
        _Device(address if address.count(":") == 2 else f"0000:{address}", title, details)
        for address, title, details in zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    ]
    gpus = [device for device in devices if _GPU.match(device.title)]
    buses = {gpu.bus for gpu in gpus}
    nics = [device for device in devices if _FAST_NIC.match(device.title)]
    switches = [d for d in devices if d.port == "Upstream" and d.leads_to(buses)]
    cards = [gpu for gpu in gpus if not SUPERCHIP.search(gpu.title)]
    kinds = {"GPU": cards, "network card": nics, "switch": switches}
    titles = "\n".join(device.title for device in devices)
    physical = BARE_METAL if _PHYSICAL.search(titles) else None
    return Host(
        has_accelerators=bool(gpus) or None,
        links=[link for kind, some in kinds.items() for d in some if (link := _link(kind, d))],
        acs=_acs(devices, gpus) if devices else _acs_of_lines(head),
        hypervisor=UNNAMED if _EMULATED.search(titles) else physical,
    )


def _link(kind: str, device: _Device) -> Link | None:
    able, now = (
        re.search(rf"{name}:.{{0,40}}?Speed ([\d.]+)GT/s.{{0,20}}?Width x(\d+)", device.details)
        for name in ("LnkCap", "LnkSta")
    )
    # A virtual function has a width of 0.
    if not (able and now and int(now[2])):
        return None
    speeds = _GENERATIONS.get(now[1]), _GENERATIONS.get(able[1])
    # Only a GPU, and a switch that follows it, slows its link to save power.
    return Link(kind, device.address, int(now[2]), int(able[2]), *speeds, kind == "network card")


def _redirects(control: str) -> bool:
    # SrcValid+ alone, which a common search looks for, redirects nothing.
    return "ReqRedir+" in control or "CmpltRedir+" in control


def _acs(devices: list[_Device], gpus: list[_Device]) -> Acs | None:
    """Root ports do not count: what passes one goes through the processor anyway."""
    buses = {gpu.bus for gpu in gpus}
    bridges = [d for d in devices if d.title.startswith("PCI bridge") and d.may_lead_to(buses)]
    controls = {
        device.address: found[0]
        for device in bridges
        if device.port != "Root" and (found := re.search(r"ACSCtl:.*", device.details))
    }
    # Without root, or without -vvv, lspci shows no capabilities.
    is_shown = gpus and all("LnkCap:" in device.details for device in (*gpus, *bridges))
    if not (controls or is_shown):
        return None
    return Acs(len(controls), [address for address, line in controls.items() if _redirects(line)])


def _acs_of_lines(text: str) -> Acs | None:
    """From `lspci -vvv | grep ACSCtl`, which names no port."""
    controls = re.findall(r"ACSCtl:.*", text)
    return Acs(len(controls), ["" for line in controls if _redirects(line)]) if controls else None
