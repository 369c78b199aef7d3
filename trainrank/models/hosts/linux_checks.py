"""Checks how Linux, the container and the launcher have set a job up."""

from trainrank.host import Host
from trainrank.models.hosts.verdict import NOT_SEEN, OK, UNKNOWN, WARN, Verdict
from trainrank.text import counted, listed

# One drives the GPU, and another loads its data or serves NCCL.
_LEAST_CPUS_PER_GPU = 2
# The values that take a fast path away.
_SLOWING = {
    **dict.fromkeys(["NCCL_P2P_DISABLE", "NCCL_SHM_DISABLE", "NCCL_IB_DISABLE"], ("1",)),
    **dict.fromkeys(["NCCL_P2P_LEVEL", "NCCL_NET_GDR_LEVEL"], ("0", "loc")),
    "NCCL_MAX_NCHANNELS": ("1", "2"),
    "NCCL_NET": ("socket",),
    "CUDA_LAUNCH_BLOCKING": ("1",),
}


def cpu_affinity(host: Host) -> Verdict:
    usable, total = host.usable_cpus, host.cpu_count
    if not (usable and total):
        return NOT_SEEN
    found = f"The job may use {usable:g} of {counted(total, 'CPU')}."
    if host.has_accelerators is False:
        is_short = usable <= total / 2
    else:
        workers = min(len(host.worker_cpus) or 1, host.gpu_count or 1)
        is_short = usable < min(total, _LEAST_CPUS_PER_GPU * workers)
    return Verdict(WARN if is_short else OK, found, f"taskset -c 0-{total - 1} COMMAND")


def numa_binding(host: Host) -> Verdict:
    if len(host.numa_cpus) == 1:
        return Verdict(OK, "There is one NUMA node.")
    if host.is_bound is None or host.has_accelerators is False:
        return NOT_SEEN
    if not host.is_bound:
        return Verdict(WARN, f"The job's processes may roam over {len(host.numa_cpus)} NUMA nodes.")
    near = [gpu.cpus for gpu in host.topology if gpu.cpus]
    used = {cpu for cpus in host.worker_cpus for cpu in cpus}
    far = sum(used.isdisjoint(cpus) for cpus in near)
    # Which GPU a process has is not recorded, but there may be too few on its side.
    if len(near) - far < min(len(host.worker_cpus), len(near)):
        return Verdict(WARN, f"The job is bound away from the CPUs of {counted(far, 'GPU')}.")
    return Verdict(OK, "Each of the job's processes is bound to one NUMA node.")


def numa_balancing(host: Host) -> Verdict:
    if host.numa_balancing is None:
        return NOT_SEEN
    if host.numa_balancing and len(host.numa_cpus) == 1:
        return Verdict(OK, "NUMA balancing is on, with only one node to balance.")
    is_on = host.numa_balancing
    return Verdict(WARN if is_on else OK, f"NUMA balancing is {'on' if is_on else 'off'}.")


def cpu_governor(host: Host) -> Verdict:
    if host.governor is None:
        hidden = Verdict(UNKNOWN, "Not seen; a virtual machine seldom shows it.")
        return hidden if host.is_virtual else NOT_SEEN
    is_dynamic = host.governor_driver in ("intel_pstate", "amd-pstate-epp")
    remark = f" With {host.governor_driver}, that still raises the clock under load."
    return Verdict(
        OK if host.governor == "performance" else WARN,
        f"The CPU governor is {host.governor}."
        + remark * (is_dynamic and host.governor == "powersave"),
    )


def iommu(host: Host) -> Verdict:
    if host.iommu is None:
        return NOT_SEEN
    if host.iommu != "translates":
        return Verdict(OK, f"The IOMMU is {'off' if host.iommu == 'off' else 'in pass-through'}.")
    if host.is_virtual or host.has_accelerators is False:
        return Verdict(OK, "The IOMMU translates, which is a fault only for GPUs on bare metal.")
    unsure = " In a virtual machine that is no fault." * (host.is_virtual is None)
    return Verdict(WARN, f"The IOMMU translates the devices' addresses.{unsure}")


def shared_memory(host: Host) -> Verdict:
    if (size := host.shared_memory_gb) is None:
        return NOT_SEEN
    amount = f"{size * 1024:.0f} MB" if size < 1 else f"{size:,.0f} GB"
    return Verdict(WARN if size < 1 else OK, f"/dev/shm has {amount}.")


def locked_memory(host: Host) -> Verdict:
    if host.locked_memory is None:
        return NOT_SEEN
    if not host.locked_memory.isdecimal():
        return Verdict(OK, "Locked memory is unlimited.")
    megabytes = int(host.locked_memory) / 2**20
    found = f"Locked memory is limited to {megabytes:,.3g} MB"
    if megabytes >= 1024:
        return Verdict(OK, f"Locked memory is limited to {megabytes / 1024:,.0f} GB.")
    if host.port_gbit_s or any(gpu.to_nics for gpu in host.topology):
        return Verdict(WARN, f"{found}.")
    return Verdict(UNKNOWN, f"{found}. That matters only with RDMA, and none is seen.")


def nccl_variables(host: Host) -> Verdict:
    if host.variables is None:
        return NOT_SEEN
    stated = {n: v for n, v in host.variables.items() if v.lower() in _SLOWING.get(n, ())}
    if not stated:
        return Verdict(OK, "No variable is seen to turn a fast path off.")
    pairs = listed([f"{name}={value}" for name, value in stated.items()])
    return Verdict(WARN, f"The job runs with {pairs}.", f"unset {' '.join(stated)}", list(stated))
