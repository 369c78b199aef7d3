"""Orders the suspects that no run has told apart yet."""

from collections.abc import Mapping

from trainrank.host_settings import REDIRECTS
from trainrank.models.hosts.advice import ADVICE, SEVERITY

# No run on the slow machine can change these.
OF_THE_MACHINE = {
    *("hypervisor", "host_processor", "host_processors_per_node", "host_processor_cores"),
    *("host_memory_gb", "numa_nodes", "node_count", "network_fabric", "network_gbit_s", "cooling"),
    *("rdma_gbit_s", "gpu_paths", "nic_paths", "pcie_max_generation", "pcie_generation"),
    *("host_link_gb_s", "memory_gb", "link_gb_s", "tdp_w", "stated_power_w"),
}
# These change the work of a step itself.
_OF_THE_JOB = (
    *("precision", "activation_checkpointing", "tensor_parallel", "pipeline_parallel", "sharding"),
    *("context_parallel", "expert_parallel", "data_parallel", "micro_batch_size"),
    *("global_batch_size", "gradient_accumulation", "epochs", "steps", "clock_mhz", "framework"),
)
_JUDGED = [name for advice in ADVICE.values() for name in advice.settings]


def likelihood_order(
    name: str, slow_value: str, slow: Mapping[str, int], fast: Mapping[str, int]
) -> tuple[int, int]:
    """Sorts the likeliest first. `slow` and `fast` have the severity of each side's warnings."""
    # ACS is no fault in a virtual machine, and yet it has halved the bandwidth of some.
    severity = SEVERITY["acs"] if (name, slow_value) == ("acs", REDIRECTS) else slow.get(name, 0)
    if severity:
        return 0, -severity
    if name in fast:
        return 5, 0
    if name in _OF_THE_JOB:
        return 1, _OF_THE_JOB.index(name)
    if name.lower() in _JUDGED and name not in OF_THE_MACHINE:
        return 2, _JUDGED.index(name.lower())
    return 4 if name in OF_THE_MACHINE else 3, name.endswith(("_version", "_system"))
