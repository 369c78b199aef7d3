"""Each check's advice, whose it is, and what the fault has been measured to cost.

The checks stand worst first: those that have cost a multiple, then a share, then nothing known.
"""

from dataclasses import dataclass

_NCCL = "NVIDIA, NCCL user guide: Troubleshooting"
_NVML = "NVIDIA, NVML reference: clock event reasons"
_OWN = "trainrank's own rule"
_ONE_SERVER = "one server, reported in local-inference-lab/rtx6kpro"
_POLARIS = (
    "All-reduce over TCP was 11.8 times slower than over the fabric (two nodes of Polaris,"
    " argonne-lcf/alcf-nccl-tests)."
)
_TEST = "all_reduce_perf -b 8M -e 8G -f 2"


@dataclass(frozen=True)
class Advice:
    advice: str
    source: str
    # Changes the setting; for a fault of hardware, looks closer.
    command: str
    # Shows what the check needs.
    look: str
    # The names under which `compare` knows what is judged.
    settings: tuple[str, ...] = ()
    effect: str | None = None


ADVICE = {
    "lost_gpu": Advice(
        "Take the node out of service, and look for the driver's Xid errors.",
        _OWN,
        "sudo dmesg | grep Xid",
        "nvidia-smi -q",
    ),
    "throttling": Advice(
        "A power brake comes from the server: have its power supplies and feeds checked. For heat,"
        " check its cooling. Keep jobs off the node until then.",
        _NVML,
        "sudo ipmitool sel elist",
        "nvidia-smi -q",
        ("gpu_slowdown", "thermal_throttling"),
        "A hardware slowdown cuts the clock by half or more, says NVIDIA.",
    ),
    "nccl_transport": Advice(
        "If the nodes have InfiniBand, RoCE, EFA or Slingshot, give the job its devices and NCCL's"
        " plugin for it. With NCCL_NET set to that network's name, NCCL stops with an error"
        " where it would fall back to sockets.",
        "NVIDIA, NCCL user guide: Environment variables",
        "export NCCL_NET=IB NCCL_DEBUG=INFO",
        "NCCL_DEBUG=INFO, in the job's log",
        ("nccl_transport",),
        _POLARIS,
    ),
    "nccl_bandwidth": Advice(
        "Bus bandwidth should come near the rate of the slowest link. Test again with NCCL's log:"
        " between nodes look for sockets, and within one for ACS or a lost link.",
        "NVIDIA, nccl-tests: doc/PERFORMANCE.md",
        f"NCCL_DEBUG=INFO {_TEST}",
        _TEST,
    ),
    "acs": Advice(
        "On bare metal, turn ACS off on the PCIe switches, in the BIOS or after each boot. It sends"
        " traffic between GPUs and network cards through the processor.",
        _NCCL,
        "for port in $(lspci -d ::0604 | cut -d' ' -f1); do"
        " sudo setpci -s $port ECAP_ACS+0x6.w=0000; done",
        "sudo lspci -vvv",
        ("acs",),
        f"Two GPUs under one switch: 50 GB/s with it, 103 without ({_ONE_SERVER}).",
    ),
    "cpu_affinity": Advice(
        "Give the job more CPUs. Look for taskset, srun's --cpus-per-task and --cpu-bind, mpirun's"
        " --bind-to, and the container's limit.",
        _OWN,
        "taskset -c 0-$(($(nproc --all) - 1)) COMMAND",
        "trainrank record -- COMMAND",
        ("usable_cpus",),
    ),
    "nccl_variables": Advice(
        "These are for debugging, and should not stay in a job's script.",
        "NVIDIA, NCCL user guide: Environment variables",
        "unset NAME",
        "trainrank record -- COMMAND",
    ),
    "pcie_link": Advice(
        "Have the card reseated, or its riser changed; check the slot's setting in the BIOS.",
        _OWN,
        "sudo lspci -vvv | grep -E 'LnkCap:|LnkSta:'",
        "nvidia-smi -q, while a job runs",
        ("pcie_width",),
    ),
    "nvlink": Advice(
        "Check that the fabric manager runs, and have a GPU that has lost links reset or replaced.",
        _OWN,
        "nvidia-smi nvlink --status",
        "nvidia-smi topo -m",
        ("gpu_paths",),
    ),
    "power_limit": Advice(
        "Raise the limit, unless it is meant: trainrank power tells what a cap costs and saves.",
        _OWN,
        "sudo nvidia-smi -pl WATTS",
        "nvidia-smi -q",
        ("gpu_power_limit_w", "power_cap_w", "power_capping"),
    ),
    "gpu_direct": Advice(
        "Load nvidia-peermem, or use a kernel and driver with DMA-BUF.",
        _NCCL,
        "sudo modprobe nvidia-peermem",
        "NCCL_DEBUG=INFO, in the log of a job on several nodes",
        ("gpu_direct_rdma",),
    ),
    "odd_node": Advice(
        "Make it like the others, or keep it out of jobs that span nodes: they go at the pace of"
        " the slowest.",
        _OWN,
        "sbatch --exclude=NODE",
        "the same output from three or more nodes",
    ),
    "iommu": Advice(
        "On bare metal, have the IOMMU pass devices through: add iommu=pt to the kernel's command"
        " line, and reboot.",
        f"{_NCCL}; AMD, MI300X system optimization",
        "sudoedit /etc/default/grub && sudo update-grub",
        "grep -H . /proc/cmdline /sys/kernel/iommu_groups/*/type",
        ("iommu",),
        f"Translation cost 15% of one flow's PCIe bandwidth ({_ONE_SERVER}).",
    ),
    "hypervisor": Advice(
        "A virtual PCI topology can slow NCCL. Ask the provider for the real one, as a file.",
        _NCCL,
        "export NCCL_TOPO_FILE=FILE",
        "lscpu and nvidia-smi topo -m",
        ("hypervisor",),
        "Two virtual machines reached 155 GB/s together and 474 each, with RDMA at its full rate"
        " (NVIDIA/nccl, issues 1464 and 2171).",
    ),
    "nic_topology": Advice(
        "Between nodes, GPUs do best with a network card under their own PCIe switch. Use the GPUs"
        " that have one, or have cards moved.",
        _OWN,
        "export CUDA_VISIBLE_DEVICES=LIST",
        "nvidia-smi topo -m",
        ("nic_paths",),
    ),
    "numa_binding": Advice(
        "Bind each process to the NUMA node of its GPU.",
        f"{_NCCL}; PyTorch, NUMA binding",
        "torchrun --numa-binding=node",
        "trainrank record -- COMMAND",
        ("numa_binding",),
        "Typically 1 to 10% of a job's speed, sometimes more or nothing, says PyTorch.",
    ),
    "shared_memory": Advice(
        "Give the container at least 1 GB of shared memory. Too little makes NCCL fail.",
        _NCCL,
        "docker run --shm-size=1g",
        "df /dev/shm",
        ("shared_memory_gb",),
    ),
    "locked_memory": Advice(
        "RDMA pins memory, so lift the limit on it.",
        _NCCL,
        "docker run --ulimit memlock=-1",
        "grep -H . /proc/self/limits",
        ("locked_memory",),
    ),
    "cpu_governor": Advice(
        "Use the performance governor.",
        "NVIDIA, dgxc-benchmarking's host checklist",
        "sudo cpupower frequency-set -g performance",
        "grep -H . /sys/devices/system/cpu/cpufreq/*/scaling_governor",
        ("cpu_governor",),
    ),
    "numa_balancing": Advice(
        "Turn it off if processes are bound, and test it: some workloads lose.",
        "Linux, sysctl documentation; AMD, MI300X system optimization",
        "sudo sysctl kernel.numa_balancing=0",
        "sysctl kernel.numa_balancing",
        ("numa_balancing",),
    ),
}
SEVERITY = {check: len(ADVICE) - place for place, check in enumerate(ADVICE)}
