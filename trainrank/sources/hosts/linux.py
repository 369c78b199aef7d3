"""Reads lscpu, numactl -H, the kernel's command line, and files as `grep -H .` lists them."""

import re
from collections import Counter

from trainrank.host import BARE_METAL, KERNEL_VERSION, UNNAMED, Host

COMMAND_LINE = (
    r"^((?:/proc/cmdline:|(?:.{0,60}[ :])?(?:BOOT_IMAGE=|root=(?:UUID|PARTUUID|LABEL)=|root=/dev/)"
    r"|(?:[\w.=,/:-]{1,100} ){0,40}(?:intel_|amd_)?iommu=).*)"
)
SHARED_MEMORY = r"^(?:shm|tmpfs|none) +(\d{1,15}(?:\.\d)?)([KMGT])? .*% /dev/shm$"
_MOST_CPUS = 8192
# Docker's mark comes last, since an image that is converted from Docker's may still have it.
_CONTAINERS = {
    "Kubernetes": r"^/var/run/secrets/kubernetes\.io:|^/proc/1/cgroup:.*kubepods",
    "Apptainer": r"^/\.singularity\.d:",
    "Podman": r"^/run/\.containerenv:",
    "Docker": r"^/\.dockerenv:|^/proc/1/cgroup:.*docker",
}
_IOMMU_TYPES = {"identity": "pass-through", "DMA": "translates", "DMA-FQ": "translates"}
_IOMMU_OPTIONS = {
    "off": r"(?:intel_|amd_)?iommu=off",
    "pass-through": r"iommu=pt|iommu\.passthrough=(?:1|on)",
    "translates": r"(?:intel|amd)_iommu=on|iommu=nopt|iommu\.passthrough=(?:0|off)",
}


def cpu_list(text: str) -> list[int]:
    """The CPUs of a list such as 0-63,128-191; none for any other text."""
    if not re.fullmatch(r"[\d,-]+", text):
        return []
    spans = [(int(a), int(b or a)) for a, b in re.findall(r"(\d{1,6})(?:-(\d{1,6}))?", text)]
    return sorted({cpu for a, b in set(spans[:_MOST_CPUS]) for cpu in range(a, b + 1)[:_MOST_CPUS]})


def _first(pattern: str, text: str) -> str | None:
    found = re.search(pattern, text, re.M)
    return found[1].strip() if found else None


def _whole(pattern: str, text: str) -> int | None:
    found = _first(pattern, text)
    return int(found) if found else None


def read_lscpu(text: str) -> Host:
    def count(name: str) -> int | None:
        return _whole(rf"^{re.escape(name)}:\s+(\d{{1,5}})$", text)

    flags = (_first(r"^Flags:(.*\bfpu\b.*)", text) or "").split()
    nodes = dict(re.findall(r"^NUMA node(\d+) CPU\(s\):[ \t]+(\S+)", text, re.M))
    # Only x86 has that flag, and a pasted line may be cut before it.
    is_whole = "lahf_lm" in flags or (flags and re.search(r"^L1d", text, re.M))
    by_flag = UNNAMED if "hypervisor" in flags else BARE_METAL if is_whole else None
    return Host(
        processor=_first(r"^Model name:[ \t]+(\w.*)", text),
        sockets=count("Socket(s)"),
        cores_per_socket=count("Core(s) per socket"),
        threads_per_core=count("Thread(s) per core"),
        cpu_count=count("CPU(s)"),
        numa_cpus=list(map(cpu_list, nodes.values())),
        hypervisor=_first(r"^Hypervisor vendor:[ \t]+(.+)", text) or by_flag,
    )


def read_numactl(text: str) -> Host:
    # A node without CPUs is a GPU's memory, or an extension.
    nodes = dict(re.findall(r"^node (\d+) cpus: (\d[\d ]*)$", text, re.M))
    sizes = dict(re.findall(r"^node (\d+) size: (\d{1,9}) MB", text, re.M))
    return Host(
        numa_cpus=[cpu_list(",".join(cpus.split())) for cpus in nodes.values()],
        memory_gb=sum(int(sizes.get(node, 0)) for node in nodes) / 1024 or None,
    )


def read_command_line(text: str) -> Host:
    line = _first(COMMAND_LINE, text) or ""
    stated = (n for n, option in _IOMMU_OPTIONS.items() if re.search(rf"\b(?:{option})\b", line))
    kernel = _first(rf"vmlinuz-({KERNEL_VERSION})", line)
    return Host(
        iommu=next(stated, None),
        mitigations=_first(r"\bmitigations=(\w+)", line) or "auto",
        versions={"kernel_version": kernel} if kernel else {},
    )


def read_files(text: str) -> Host:
    def values(path: str) -> list[str]:
        return re.findall(rf"^\S{{0,200}}{path}(?::| = )(.*)$", text, re.M)

    groups = Counter(filter(None, map(_IOMMU_TYPES.get, values(r"iommu_groups/\d+/type"))))
    balancing = values("numa_balancing")
    is_listed = bool(values("/proc/1/cgroup") or values("/proc/meminfo"))
    versions = {
        "kernel_version": _first(rf"^/proc/sys/kernel/osrelease:({KERNEL_VERSION})", text),
        "operating_system": _first(r'^/etc/os-release:PRETTY_NAME="?([^"\n]+)', text),
        "rocm_version": _first(r"^/opt/rocm/\.info/version:(\d+(?:\.\d+)+)", text),
        "driver_version": _first(r"^/sys/module/amdgpu/version:(.+)", text),
    }
    return Host(
        has_accelerators=bool(values(r"/dev/\w\S*")) if is_listed else None,
        port_gbit_s=_active_ports(text),
        has_peermem=bool(values("nvidia_peermem/initstate")) or None,
        memory_gb=(_whole(r"^/proc/meminfo:MemTotal: +(\d{1,15})", text) or 0) / 2**20 or None,
        container=next((n for n, sign in _CONTAINERS.items() if re.search(sign, text, re.M)), None)
        or ("none" if is_listed else None),
        governor=", ".join(sorted(set(values("scaling_governor")))) or None,
        governor_driver=next(iter(values("scaling_driver")), None),
        numa_balancing=balancing[0] != "0" if balancing else None,
        huge_pages=_first(r"transparent_hugepage/enabled:.*\[(\w+)\]", text),
        iommu=max(groups, key=groups.__getitem__, default=None)
        or ("off" if values("/sys/kernel/iommu_groups") else None),
        locked_memory=_first(r"^/proc/self/limits:Max locked memory +(\w+)", text),
        cpu_quota=_cpu_quota(text),
        versions={name: version for name, version in versions.items() if version},
    )


def _active_ports(text: str) -> list[float]:
    port = r"^/sys/class/infiniband/(\S+)"
    down = set(re.findall(rf"{port}/state:(?!.*ACTIVE)", text, re.M))
    rates = dict(re.findall(rf"{port}/rate:(\d{{1,5}}(?:\.\d)?) Gb", text, re.M))
    return [float(rate) for name, rate in rates.items() if name not in down]


def _cpu_quota(text: str) -> float | None:
    quota = _whole(r"^/sys/fs/cgroup/\S*cpu\.(?:max|cfs_quota_us):(\d{1,12})", text)
    period = _whole(r"^/sys/fs/cgroup/\S*cpu\.(?:max:\w+ |cfs_period_us:)(\d{1,12})", text)
    return quota / period if quota and period else None


def read_shared_memory(text: str) -> Host:
    size = re.search(SHARED_MEMORY, text, re.M)
    power = "KMGT".index(size[2] or "K") - 2 if size else 0
    return Host(shared_memory_gb=float(size[1]) * 1024**power if size else None)


def read_ibstat(text: str) -> Host:
    rates = re.findall(r"State: Active\s+Physical state: LinkUp\s+Rate: (\d{1,5})", text)
    return Host(port_gbit_s=list(map(float, rates)))
