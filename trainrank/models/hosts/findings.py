"""Runs every check on every host, and joins each verdict to its advice."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from trainrank.host import Host
from trainrank.models.hosts import gpu_checks as gpu
from trainrank.models.hosts import linux_checks as linux
from trainrank.models.hosts.advice import ADVICE, SEVERITY
from trainrank.models.hosts.fleet import odd_nodes
from trainrank.models.hosts.nccl_checks import Chip, best_of, nccl_bandwidth, nccl_transport
from trainrank.models.hosts.verdict import NOT_SEEN, STATUSES, UNKNOWN, WARN, Verdict

# Each bears the name of its check.
_OF_ONE_HOST: tuple[Callable[[Host], Verdict], ...] = (
    *(gpu.throttling, gpu.power_limit, gpu.pcie_link, gpu.acs, gpu.nvlink, gpu.nic_topology),
    *(gpu.lost_gpu, gpu.gpu_direct, gpu.hypervisor, nccl_transport),
    *(linux.cpu_affinity, linux.numa_binding, linux.numa_balancing, linux.cpu_governor),
    *(linux.iommu, linux.shared_memory, linux.locked_memory, linux.nccl_variables),
)


@dataclass(frozen=True)
class Finding:
    """What one check found on one host. An unknown's `advice` says what would tell."""

    host: str
    check: str
    status: str
    found: str
    advice: str | None
    advised_by: str | None
    command: str | None
    measured_effect: str | None
    severity: int
    settings: list[str]
    file: str

    @property
    def is_unseen(self) -> bool:
        return self.found == NOT_SEEN.found

    @property
    def order(self) -> tuple[int, int]:
        """Sorts the worst first."""
        return STATUSES.index(self.status), -SEVERITY[self.check]


def find_faults(hosts: Sequence[Host], chips: Mapping[str, Chip]) -> list[list[Finding]]:
    """Each host's findings, worst first. `chips` are by the names in the hosts' tests."""
    best, findings = best_of(hosts), []
    for host, oddity in zip(hosts, odd_nodes(hosts), strict=True):
        verdicts = {check.__name__: check(host) for check in _OF_ONE_HOST}
        verdicts |= {"nccl_bandwidth": nccl_bandwidth(host, chips, best), "odd_node": oddity}
        own = (_finding(host, check, verdict) for check, verdict in verdicts.items())
        findings.append(sorted(own, key=lambda finding: finding.order))
    return findings


def _finding(host: Host, check: str, verdict: Verdict) -> Finding:
    known, warns = ADVICE[check], verdict.status == WARN
    advice = {WARN: known.advice, UNKNOWN: f"To tell, give: {known.look}"}
    return Finding(
        host=host.name,
        check=check,
        status=verdict.status,
        found=verdict.found,
        advice=advice.get(verdict.status),
        advised_by=known.source if warns else None,
        command=(verdict.command or known.command) if warns else None,
        measured_effect=known.effect if warns else None,
        severity=SEVERITY[check] if warns else 0,
        settings=list(verdict.settings or known.settings),
        file=host.file,
    )
