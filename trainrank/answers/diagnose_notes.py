"""The words of `diagnose`: each check's name and remedy in brief, and the answer's sentences."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from trainrank.answers.answer import NextStep
from trainrank.models.hosts.findings import Finding
from trainrank.models.hosts.verdict import OK, UNKNOWN, WARN
from trainrank.rows import grouped
from trainrank.text import counted


class Wording(NamedTuple):
    """What a check looks at, its advice in a few words, and what its command is for."""

    subject: str
    remedy: str
    purpose: str


WORDING = {
    "lost_gpu": Wording("lost GPUs", "Take the node out of service", "see the driver's errors"),
    "throttling": Wording(
        "GPU throttling", "Have its power supply or cooling checked", "read the server's event log"
    ),
    "nccl_transport": Wording(
        "NCCL's network", "Give the job the fast network and its plugin", "make NCCL use InfiniBand"
    ),
    "nccl_bandwidth": Wording(
        "NCCL bandwidth", "Test again, and look for TCP, ACS or a lost link", "test with NCCL's log"
    ),
    "acs": Wording(
        "PCIe access control (ACS)", "On bare metal, turn ACS off", "turn ACS off until a reboot"
    ),
    "cpu_affinity": Wording("CPU affinity", "Give the job more CPUs", "run a job on all CPUs"),
    "nccl_variables": Wording(
        "NCCL's variables", "Remove them from the job's script", "drop the debugging variables"
    ),
    "pcie_link": Wording(
        "PCIe links", "Have the card reseated; check the BIOS", "see each link's speed and width"
    ),
    "nvlink": Wording(
        "NVLink", "Check the fabric manager; reset the GPU", "see which links are down"
    ),
    "power_limit": Wording(
        "power limits", "Raise the limit, unless it is meant", "raise the limit"
    ),
    "gpu_direct": Wording("GPUDirect RDMA", "Load nvidia-peermem", "turn GPUDirect RDMA on"),
    "odd_node": Wording(
        "likeness to other nodes",
        "Make it like the others, or exclude it",
        "keep jobs off the node",
    ),
    "iommu": Wording("the IOMMU", "On bare metal, boot with iommu=pt", "add iommu=pt"),
    "hypervisor": Wording(
        "virtualization", "Ask the provider for the real PCI topology", "give NCCL that topology"
    ),
    "nic_topology": Wording(
        "network cards' placement", "Use the GPUs that have a card nearby", "use only those GPUs"
    ),
    "numa_binding": Wording(
        "NUMA binding", "Bind each process to its GPU's NUMA node", "bind the processes"
    ),
    "shared_memory": Wording(
        "shared memory", "Give the container at least 1 GB", "give a container shared memory"
    ),
    "locked_memory": Wording("locked memory", "Lift the limit", "lift the limit in a container"),
    "cpu_governor": Wording("the CPU governor", "Use the performance governor", "set the governor"),
    "numa_balancing": Wording(
        "NUMA balancing", "Turn it off if processes are bound", "turn NUMA balancing off"
    ),
}
_MOST_COMMANDS = 2


def faults_by_check(findings: Sequence[Finding]) -> list[list[Finding]]:
    """The faults that each check found, the worst check first."""
    faults = (finding for finding in findings if finding.status == WARN)
    return list(grouped(faults, lambda finding: finding.check).values())


def summary(findings: Sequence[Finding], host_count: int) -> str:
    where = findings[0].host if host_count == 1 else f"{host_count:,} hosts"
    faults = [finding for finding in findings if finding.status == WARN]
    if not faults:
        if passed := sum(finding.status == OK for finding in findings):
            return f"No fault was found on {where} by the {counted(passed, 'check')} with a result."
        return f"Nothing can be said of {where}: no check found what it needs."
    if host_count > 1:
        where = f"{len({finding.host for finding in faults}):,} of {where}"
    which = "The most serious" if faults[1:] else "It"
    subject = WORDING[faults[0].check].subject
    return f"Found {counted(len(faults), 'fault')} on {where}. {which} concerns {subject}."


def notes(findings: Sequence[Finding]) -> Iterator[str]:
    if unknown := sum(finding.status == UNKNOWN for finding in findings):
        yield (
            f"{unknown:,} of {len(findings):,} checks had too little to go on, so there may be"
            " faults that were not seen. --details says what each of them needs."
        )
    for first, *_ in faults_by_check(findings):
        if first.measured_effect:
            subject = WORDING[first.check].subject
            yield f"On {subject}, from other sources: {first.measured_effect}"


def next_steps(findings: Sequence[Finding], host_count: int) -> list[NextStep]:
    """The commands for the worst faults."""
    return [
        NextStep(purpose_of(first, names_host=host_count > 1), first.command or "")
        for first, *_ in faults_by_check(findings)[:_MOST_COMMANDS]
    ]


def purpose_of(fault: Finding, *, names_host: bool) -> str:
    return f"To {WORDING[fault.check].purpose}" + f" on {fault.host}" * names_host
