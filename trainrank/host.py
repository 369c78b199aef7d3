"""Host: what is known of one machine, and of a job on it. None or an empty list means unknown.

The store keeps these as JSON, so a field may be added with a default, and never renamed.
"""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cache

# The fields of runs that an environment file states, as text, by name.
Environment = dict[str, str]
# Values of `hypervisor`.
BARE_METAL, UNNAMED = "none", "unnamed"
# Two of a GPU's `slowdowns`, which both nvidia-smi -q and telemetry can show.
HEAT, HARDWARE_SLOWDOWN = "heat", "a hardware slowdown"
# A GPU is throttled if heat or hardware cut its clock for more than this share of the time.
THROTTLED_SHARE = 0.05
# A GPU that was idle for this share of a job, or more, is not one of the job's.
UNUSED_IDLE_SHARE = 0.9
# The pattern of a kernel's version without its flavour, as 6.8.0-45 in 6.8.0-45-generic.
KERNEL_VERSION = r"\d+\.\d+\.\d+(?:-\d+)?"


@dataclass(frozen=True)
class Gpu:
    """One GPU, as nvidia-smi or amd-smi lists it."""

    name: str
    # What cuts its clock, in words. A power cap does not count: it holds every busy GPU.
    slowdowns: list[str] | None = None
    power_limit_w: float | None = None
    default_power_limit_w: float | None = None


@dataclass(frozen=True)
class Link:
    """The PCIe link of a GPU, a network card or a switch: what it runs at, and what it could."""

    kind: str
    address: str
    width: int
    max_width: int
    generation: int | None
    max_generation: int | None
    is_busy: bool = False


@dataclass(frozen=True)
class Acs:
    """Access Control Services on the switch ports above the GPUs: which of them redirect."""

    port_count: int
    redirecting: list[str]


@dataclass(frozen=True)
class Placement:
    """A GPU's row of `nvidia-smi topo -m`: its paths to the other GPUs and to the network cards."""

    to_gpus: list[str]
    to_nics: list[str]
    cpus: list[int]

    @property
    def nvlinks(self) -> int:
        return sum(int(path[2:]) for path in self.to_gpus if path.startswith("NV"))

    @property
    def nearest_nic(self) -> str | None:
        return next((p for p in ("PIX", "PXB", "PHB", "NODE", "SYS") if p in self.to_nics), None)


@dataclass(frozen=True)
class Collective:
    """One sweep of nccl-tests. A sweep that failed may have no size."""

    name: str
    accelerator: str | None
    rank_count: int
    nodes: list[str]
    # Out of place, in GB/s, by the message's size in bytes.
    bus_bandwidth: dict[int, float]
    failure: str | None = None
    file_name: str = ""
    stops_early: bool = False


@dataclass(frozen=True)
class Host:
    """`file` is the first file that describes it; `run_id` the recorded run that it was part of."""

    name: str = ""
    file: str = ""
    run_id: str | None = None
    # In seconds since 1970.
    recorded_at: float | None = None
    # The provider or the system, if its record states one.
    site: str | None = None

    has_accelerators: bool | None = None
    gpus: list[Gpu] = field(default_factory=list)
    # How many the driver counts, and how many of those it cannot reach.
    attached_gpus: int | None = None
    lost_gpus: int | None = None
    links: list[Link] = field(default_factory=list)
    acs: Acs | None = None
    topology: list[Placement] = field(default_factory=list)
    # The rate of each active RDMA port.
    port_gbit_s: list[float] = field(default_factory=list)
    has_peermem: bool | None = None

    processor: str | None = None
    sockets: int | None = None
    cores_per_socket: int | None = None
    threads_per_core: int | None = None
    cpu_count: int | None = None
    numa_cpus: list[list[int]] = field(default_factory=list)
    memory_gb: float | None = None
    hypervisor: str | None = None
    container: str | None = None
    governor: str | None = None
    governor_driver: str | None = None
    numa_balancing: bool | None = None
    huge_pages: str | None = None
    iommu: str | None = None
    mitigations: str | None = None
    shared_memory_gb: float | None = None
    locked_memory: str | None = None
    cpu_quota: float | None = None
    # By the names of the fields of runs, such as kernel_version.
    versions: dict[str, str] = field(default_factory=dict)

    # The CPUs that each of the job's busy processes may use.
    worker_cpus: list[list[int]] = field(default_factory=list)
    variables: dict[str, str] | None = None
    arguments: dict[str, str] | None = None
    transport: str | None = None
    spans_nodes: bool | None = None
    uses_gpu_direct: bool | None = None
    tests: list[Collective] = field(default_factory=list)

    @property
    def accelerator(self) -> str | None:
        names = [*(gpu.name for gpu in self.gpus), *(test.accelerator for test in self.tests)]
        return next(filter(None, names), None)

    @property
    def gpu_count(self) -> int | None:
        linked = sum(link.kind == "GPU" for link in self.links)
        return len(self.gpus) or len(self.topology) or linked or None

    @property
    def is_virtual(self) -> bool | None:
        return None if self.hypervisor is None else self.hypervisor != BARE_METAL

    @property
    def usable_cpus(self) -> float | None:
        """How many CPUs the job has: those that it may run on, within its container's quota."""
        allowed = len({cpu for cpus in self.worker_cpus for cpu in cpus})
        return min(filter(None, [allowed, self.cpu_quota]), default=None)

    @property
    def is_bound(self) -> bool | None:
        """Whether each of the job's busy processes stays within one NUMA node of several."""
        if len(self.numa_cpus) < 2 or not self.worker_cpus:
            return None
        nodes = [set(cpus) for cpus in self.numa_cpus]
        return all(any(node.issuperset(cpus) for node in nodes) for cpus in self.worker_cpus)

    def completed_by(self, other: "Host") -> "Host":
        """This host, with whatever only the other description knows."""
        own = {one.name: getattr(self, one.name) for one in fields(self)}
        filled = {name: getattr(other, name) for name, v in own.items() if v in (None, [], "")}
        addresses = {link.address for link in self.links}
        # A sign of a virtual machine outweighs the lack of one.
        stated = filter(None, (self.hypervisor, other.hypervisor))
        hypervisor = min(stated, key=lambda n: (n == BARE_METAL, n == UNNAMED), default=None)
        return replace(
            both := replace(self, **filled),
            links=self.links + [link for link in other.links if link.address not in addresses],
            tests=self.tests + other.tests,
            versions=other.versions | self.versions,
            hypervisor=hypervisor,
            has_accelerators=bool(self.gpus or other.gpus) or both.has_accelerators,
        )

    @staticmethod
    def from_json(text: str) -> "Host":
        return _parser()(text)

    def as_json(self) -> str:
        return json.dumps({k: v for k, v in asdict(self).items() if v not in (None, [])})


@cache
def _parser() -> Callable[[str], Host]:
    from pydantic import TypeAdapter

    return TypeAdapter(Host).validate_json
