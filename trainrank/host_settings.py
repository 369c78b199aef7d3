"""Boils a host down to named settings, by which hosts and runs are compared."""

import re
from collections.abc import Iterable, Mapping

from trainrank.host import Host
from trainrank.text import as_text

# Values of an option that is left out, of one that takes no value, and of ACS.
NOT_SET, FLAG, REDIRECTS = "not set", "set", "redirects"
# These tell one process from another, and say nothing of how the job is set up.
_OF_LAUNCHER = re.compile(r"(?:LOCAL_|GROUP_)?(?:RANK|WORLD_SIZE)|SLURM_.*|ENROOT_PID|.*_VERSION")
# Names of options and columns that label a run or hold its outcome.
_LABEL = re.compile(
    r"(?:^|[\W_])(?:notes?|comments?|description|tags?|ids?|uuid|names?|seed|date|url|port|hosts?"
    r"|(?:out|output|log|logging|save|tensorboard|artifact|exp|cache)"
    r"(?:[ _-]?(?:dir|file|path|uri))?"
    r"|loss|accuracy|perplexity|ppl|minutes|seconds|runtime|time|timestamp|logged.step"
    r"|peak.*|.*VISIBLE_DEVICES)$|^(?:--)?(?:metrics|tags|wandb)[./_-]",
    re.I,
)


def is_label(name: str) -> bool:
    return bool(_LABEL.search(name))


def is_option(name: str) -> bool:
    """Whether a setting is an option or a variable of the job, so that lacking it is a value."""
    return bool(re.fullmatch(r"-.+|[A-Z]+_[A-Z\d_]+", name))


def machine_settings(host: Host) -> dict[str, str]:
    """What holds for any job on the host. A name that is a field of runs means the same here."""
    gpu_links = [link for link in host.links if link.kind == "GPU"]
    judged = [gpu.slowdowns for gpu in host.gpus if gpu.slowdowns is not None]
    return _known(
        {
            "gpu_slowdown": judged and (_each(r for reasons in judged for r in reasons) or "none"),
            "gpu_power_limit_w": _least(gpu.power_limit_w for gpu in host.gpus),
            "acs": host.acs and (REDIRECTS if host.acs.redirecting else "off"),
            "iommu": host.iommu,
            "pcie_width": _least(link.width for link in gpu_links),
            "pcie_max_generation": _least(link.max_generation for link in gpu_links),
            "gpu_paths": _each(path for gpu in host.topology for path in gpu.to_gpus),
            "nic_paths": _each(gpu.nearest_nic or "none" for gpu in host.topology),
            "rdma_gbit_s": sum(host.port_gbit_s) or None,
            "cpu_governor": host.governor,
            "numa_balancing": _either(host.numa_balancing, "on", "off"),
            "transparent_huge_pages": host.huge_pages,
            "mitigations": host.mitigations,
            "threads_per_core": host.threads_per_core,
            "numa_nodes": len(host.numa_cpus) or None,
            "hypervisor": host.hypervisor,
            "host_processor": host.processor,
            "host_processors_per_node": host.sockets,
            "host_processor_cores": host.cores_per_socket,
            "host_memory_gb": _rounded(host.memory_gb),
            **host.versions,
        }
    )


def job_settings(host: Host) -> dict[str, str]:
    variables = (host.variables or {}).items()
    return _known(
        {
            "usable_cpus": host.usable_cpus,
            "numa_binding": _either(host.is_bound, "bound", "unbound"),
            "nccl_transport": host.transport,
            "gpu_direct_rdma": _either(host.uses_gpu_direct, "on", "off"),
            "container_runtime": host.container,
            "shared_memory_gb": _rounded(host.shared_memory_gb),
            "locked_memory": host.locked_memory,
            **{name: value for name, value in variables if not _OF_LAUNCHER.fullmatch(name)},
            **(host.arguments or {}),
        }
    )


def all_settings(host: Host) -> dict[str, str]:
    return machine_settings(host) | job_settings(host)


def _known(values: Mapping[str, object]) -> dict[str, str]:
    return {name: as_text(value) for name, value in values.items() if value not in (None, "", [])}


def _each(values: Iterable[str]) -> str:
    return ", ".join(sorted(set(values)))


def _least(values: Iterable[float | None]) -> float | None:
    return min(filter(None, values), default=None)


def _either(flag: bool | None, yes: str, no: str) -> str | None:
    return None if flag is None else yes if flag else no


def _rounded(size: float | None) -> float | None:
    """To two digits, since like machines reserve slightly different amounts."""
    return size and float(f"{size:.2g}")
