"""Checks a host's GPUs and the links between them: clocks, power, PCIe, ACS and topology."""

from collections import Counter

from trainrank.host import UNNAMED, Host, Link
from trainrank.models.hosts.verdict import NOT_SEEN, OK, UNKNOWN, WARN, Verdict, some, which_gpus
from trainrank.rows import grouped
from trainrank.text import counted, listed

_MOST_IN_COMMAND = 64


def lost_gpu(host: Host) -> Verdict:
    if host.lost_gpus:
        return Verdict(WARN, f"The driver cannot reach {counted(host.lost_gpus, 'GPU')}.")
    if host.lost_gpus is None:
        return NOT_SEEN
    return _in_part(host) or Verdict(OK, f"The driver reaches {counted(len(host.gpus), 'GPU')}.")


def _in_part(host: Host) -> Verdict | None:
    shown = f"The output shows only {len(host.gpus)} of {host.attached_gpus} GPUs."
    return Verdict(UNKNOWN, shown) if len(host.gpus) < (host.attached_gpus or 0) else None


def throttling(host: Host) -> Verdict:
    reasons = [(why, n) for n, gpu in enumerate(host.gpus) for why in gpu.slowdowns or ()]
    if by_reason := grouped(reasons, lambda pair: pair[0]):
        parts = [
            f"{why} on {which_gpus([n for _, n in pairs], len(host.gpus))}"
            for why, pairs in by_reason.items()
        ]
        return Verdict(WARN, f"The clock is cut by {listed(parts)}.")
    if not host.gpus or any(gpu.slowdowns is None for gpu in host.gpus):
        return NOT_SEEN
    return _in_part(host) or Verdict(
        OK, f"No power brake or heat slows {counted(len(host.gpus), 'GPU')}."
    )


def power_limit(host: Host) -> Verdict:
    limits = [(gpu.power_limit_w or 0, gpu.default_power_limit_w or 0) for gpu in host.gpus]
    if low := [n for n, (limit, default) in enumerate(limits) if 0 < limit < 0.99 * default]:
        limit, default = min(limits[n] for n in low)
        where = which_gpus(low, len(limits))
        found = f"The power limit is {limit:g} W on {where}; the default is {default:g} W."
        return Verdict(WARN, found, f"sudo nvidia-smi -pl {default:g}")
    if not limits or not all(map(all, limits)):
        return NOT_SEEN
    return Verdict(OK, f"The power limit is {min(limits)[0]:g} W, and not below the default.")


def pcie_link(host: Host) -> Verdict:
    if faults := [(link, fault) for link in host.links if (fault := _link_fault(link))]:
        places = [f"{link.kind} {link.address} runs at {fault}" for link, fault in faults]
        return Verdict(WARN, f"The PCIe link of {some(places)}.")
    gpus = [link for link in host.links if link.kind == "GPU"]
    if not gpus:
        return NOT_SEEN
    width = f"The GPUs have their full width, x{min(link.width for link in gpus)}"
    if any(_is_slowed(link) or not link.generation for link in gpus):
        return Verdict(UNKNOWN, f"{width}. Their speed is low, as is normal when idle.")
    return Verdict(OK, f"{width}, at generation {min(link.generation or 0 for link in gpus)}.")


def _is_slowed(link: Link) -> bool:
    return 0 < (link.generation or 0) < (link.max_generation or 0)


def _link_fault(link: Link) -> str | None:
    if link.width < link.max_width:
        return f"x{link.width} of x{link.max_width}"
    if link.is_busy and _is_slowed(link):
        return f"generation {link.generation} of {link.max_generation}"
    return None


def acs(host: Host) -> Verdict:
    if host.acs is None:
        return NOT_SEEN
    ports, count = host.acs.redirecting, counted(host.acs.port_count, "PCIe port")
    if not host.acs.port_count:
        return Verdict(OK, "No PCIe switch with ACS is seen above the GPUs.")
    if not ports:
        return Verdict(OK, f"ACS redirects on none of {count}.")
    found = f"ACS redirects on {len(ports)} of {count}"
    if host.is_virtual:
        return Verdict(OK, f"{found}, as a virtual machine needs.")
    command = f"for port in {' '.join(ports)}; do sudo setpci -s $port ECAP_ACS+0x6.w=0000; done"
    return Verdict(
        WARN,
        found + (". In a virtual machine that is no fault." if host.is_virtual is None else "."),
        command if all(ports) and len(ports) <= _MOST_IN_COMMAND else None,
    )


def nvlink(host: Host) -> Verdict:
    totals = [gpu.nvlinks for gpu in host.topology]
    if len(totals) < 2:
        return Verdict(OK, "One GPU needs no link.") if totals else NOT_SEEN
    if not any(totals):
        is_module = any(word in (host.accelerator or "") for word in ("SXM", "HBM3", "B200"))
        return Verdict(WARN if is_module else OK, "No NVLink joins the GPUs; they use PCIe.")
    usual, count = Counter(totals).most_common(1)[0]
    if poor := [n for n, total in enumerate(totals) if total < max(totals)]:
        # A job may see only part of a board, or one card of a bridged pair.
        is_lost = usual == max(totals) and count > max(len(totals) / 2, 2)
        where = which_gpus(poor, len(totals))
        if is_lost:
            return Verdict(WARN, f"NVLinks are missing on {where}.")
        return Verdict(UNKNOWN, f"There are fewer NVLinks on {where}, as on a part of a board.")
    paths = sorted({path for gpu in host.topology for path in gpu.to_gpus if "NV" in path})
    return Verdict(OK, f"All {len(totals)} GPUs have the same NVLinks: {listed(paths)}.")


def nic_topology(host: Host) -> Verdict:
    nearest = [gpu.nearest_nic for gpu in host.topology]
    if not any(nearest):
        return Verdict(UNKNOWN, "No RDMA network card is listed.") if nearest else NOT_SEEN
    # SYS also stands for another root complex of the same socket, or for a topology that is hidden.
    served = [gpu.cpus for gpu in host.topology if gpu.nearest_nic != "SYS"]
    far = [n for n, gpu in enumerate(host.topology) if gpu.cpus not in served]
    if far and served:
        where = which_gpus(far, len(nearest))
        return Verdict(WARN, f"The nearest network card is on another NUMA node for {where}.")
    if "SYS" in nearest:
        return Verdict(UNKNOWN, "Not every GPU shows a network card under its PCIe root.")
    place = "under its PCIe switch" if set(nearest) <= {"PIX", "PXB"} else "on its NUMA node"
    return Verdict(OK, f"Each GPU has a network card {place}.")


def gpu_direct(host: Host) -> Verdict:
    if host.uses_gpu_direct is False:
        return Verdict(WARN, "NCCL goes between nodes without GPUDirect RDMA.")
    if host.uses_gpu_direct:
        return Verdict(OK, "NCCL uses GPUDirect RDMA.")
    # With DMA-BUF no module is needed, so its absence proves nothing.
    return Verdict(OK, "nvidia_peermem is loaded.") if host.has_peermem else NOT_SEEN


def hypervisor(host: Host) -> Verdict:
    if not host.is_virtual:
        return NOT_SEEN if host.is_virtual is None else Verdict(OK, "Bare metal.")
    found = "A virtual machine" + (f" ({host.hypervisor})" * (host.hypervisor != UNNAMED))
    paths = {path for gpu in host.topology for path in gpu.to_nics}
    if len(host.topology) > 2 and len(paths) == 1 and paths < {"PHB", "NODE", "SYS"}:
        return Verdict(WARN, f"{found}, which shows every network card equally far from every GPU.")
    if paths & {"PIX", "PXB"}:
        return Verdict(OK, f"{found}, which shows its PCIe switches.")
    return Verdict(UNKNOWN, f"{found}. Its PCI topology decides whether that matters.")
