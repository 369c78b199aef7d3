"""Made-up output of the tools that describe a host, and made-up records that hold it."""

import json

from tests.inhouse import write

H100 = "NVIDIA H100 80GB HBM3"
START = 1_790_000_000


def smi_query(count=8, name=H100, driver="550.54.15", mode="None", **odd):
    """`odd` gives the last GPU other values."""
    usual = {"brake": "Not Active", "heat": "Not Active", "width": 16, "generation": 5}
    usual |= {"utilization": 0, "limit": 700}
    text = f"==============NVSMI LOG==============\n\nDriver Version   : {driver}\n\n"
    for number in range(count):
        own = usual | (odd if number == count - 1 else {})
        text += f"""GPU 00000000:{0x11 + 0x10 * number:02X}:00.0
    Product Name                          : {name}
    GPU Virtualization Mode
        Virtualization Mode               : {mode}
    PCI
        GPU Link Info
            PCIe Generation
                Max                       : 5
                Current                   : {own["generation"]}
                Device Max                : 5
            Link Width
                Max                       : 16x
                Current                   : {own["width"]}x
    Clocks Event Reasons
        SW Power Cap                      : Active
        HW Slowdown                       : {own["brake"]}
            HW Thermal Slowdown           : Not Active
            HW Power Brake Slowdown       : {own["brake"]}
        SW Thermal Slowdown               : {own["heat"]}
    Utilization
        Gpu                               : {own["utilization"]} %
    GPU Power Readings
        Current Power Limit               : {own["limit"]}.00 W
        Default Power Limit               : 700.00 W
        Max Power Limit                   : 700.00 W
    Module Power Readings
        Current Power Limit               : N/A

"""
    return text


def lspci(count=8, switch="-", root="-", width=16, speed="2.5", is_root=True, more=""):
    """Each GPU is below a switch port, below a root port. On these two, "+" redirects."""

    def device(title, kind, lines):
        shown = f"\tCapabilities: [68] Express (v2) {kind}, MSI 00\n{lines}"
        return f"{title}\n" + (shown if is_root else "\tCapabilities: <access denied>\n") + "\n"

    def port(bus, last, kind, sign):
        title = f"{bus:02x}:00.0 PCI bridge: Acme Switch (rev b0)"
        buses = f"\n\tBus: primary={bus:02x}, secondary={bus + 1:02x}, subordinate={last:02x}"
        control = f"SrcValid+ TransBlk- ReqRedir{sign} CmpltRedir{sign} UpstreamFwd+"
        return device(title + buses, f"{kind} Port", link(32, 16) + f"\t\tACSCtl:\t{control}\n")

    def link(now, lanes):
        return (
            "\t\tLnkCap:\tPort #0, Speed 32GT/s, Width x16, ASPM L1\n"
            f"\t\tLnkSta:\tSpeed {now}GT/s (downgraded), Width x{lanes}\n"
        )

    # This switch has no GPU below it, so its redirection does not matter.
    text = port(0xF0, 0xF1, "Downstream", "+") + more
    for bus in range(0x11, 0x11 + 0x10 * count, 0x10):
        text += port(bus - 2, bus, "Root", root) + port(bus - 1, bus, "Downstream", switch)
        title = f"{bus:02x}:00.0 3D controller: NVIDIA Corporation GH100 (rev a1)"
        text += device(title, "Endpoint", link(speed, width))
    return text


def lscpu(hypervisor=None, nodes=2):
    flags = "fpu vme sse2 " + "hypervisor " * bool(hypervisor) + "lahf_lm avx2"
    return (
        "Architecture:        x86_64\nCPU op-mode(s):      64-bit\nCPU(s):              64\n"
        "Model name:          AMD EPYC 9354 32-Core Processor\nThread(s) per core:  1\n"
        f"Core(s) per socket:  32\nSocket(s):           2\nFlags:               {flags}\n"
        + f"Hypervisor vendor:   {hypervisor}\n" * bool(hypervisor)
        + "".join(
            f"NUMA node{n} CPU(s):   {64 // nodes * n}-{64 // nodes * (n + 1) - 1}\n"
            for n in range(nodes)
        )
    )


def topology(count=4, link="NV18", nics=("PIX",) * 4, cut=None):
    """One network card, which each GPU reaches as `nics` says. GPU `cut` has no NVLink."""
    lines = [
        "\t\x1b[4m" + "\t".join(f"GPU{n}" for n in range(count)) + "\tNIC0\tCPU Affinity\x1b[0m"
    ]
    for row in range(count):
        paths = (" X " if n == row else "SYS" if cut in (n, row) else link for n in range(count))
        cpus = "0-31\t0" if row < count / 2 else "32-63\t1"
        lines.append("\t".join([f"GPU{row}", *paths, nics[row], cpus, "", "N/A"]))
    return "\n".join([*lines, "NIC0\t" + "\t".join(nics) + "\t X "]) + "\n"


def linux(
    governor="performance", balancing=0, pages="madvise", kernel="6.8.0-45", iommu="identity"
):
    return f"""/proc/meminfo:MemTotal:       1056000000 kB
/proc/self/limits:Max locked memory         unlimited            unlimited            bytes
/proc/sys/kernel/osrelease:{kernel}-generic
/proc/sys/kernel/numa_balancing:{balancing}
/sys/devices/system/cpu/cpufreq/policy0/scaling_governor:{governor}
/sys/kernel/iommu_groups/0/type:{iommu}
/sys/kernel/mm/transparent_hugepage/enabled:never [{pages}]
/dev/nvidia0:present
"""


def ports(count, rate):
    port = "/sys/class/infiniband/mlx5_{}/ports/1"
    return "".join(f"{port.format(n)}/rate:{rate} Gb/sec (4X NDR)\n" for n in range(count))


def nccl_test(rate, nodes=("node01",), each=8, name=H100, size=2**33):
    ranks = len(nodes) * each
    devices = "".join(
        f"#  Rank {n:2} Group  0 Pid 100 on {nodes[n // each]} device  {n % each} [0x1b] {name}\n"
        for n in range(ranks)
    )
    algorithm = rate / (2 - 2 / ranks)
    half = f"{size / algorithm / 1000:9.1f} {algorithm:7.2f} {rate:7.2f}      0"
    return (
        f"# nThread 1 nGpus 1 minBytes {size} maxBytes {size} step: 2(factor)\n{devices}"
        "#  size  count  type  redop  root  time  algbw  busbw #wrong  time  algbw  busbw #wrong\n"
        f"{size:12} {size // 4:12}  float  sum  -1 {half} {half}\n# Out of bounds values : 0 OK\n"
    )


def nccl_lines(network, nodes=2):
    via = f"node01:7:9 [0] NCCL INFO Channel 00/0 : 8[0] -> 0[0] [receive] via NET/{network}/0\n"
    return (
        f"node01:7:9 [0] NCCL INFO Using network {network}\n"
        f"node01:7:9 [0] NCCL INFO comm 0x1 rank 0 nRanks 16 nNodes {nodes} localRanks 8\n"
        + via
        * (nodes > 1)
    )


def write_record(run, seconds, host="node01", files=(), start=START, **summary):
    """The folder of one process, in the folder `run`."""
    folder = run / f"{host}-{start}"
    usual = {"format": 1, "host": host, "command": ["python", "train.py"], "started_at": start}
    usual |= {"seconds": seconds, "exit_status": 0, "worker_cpus": [list(range(64))]}
    write(folder / "trainrank-record.json", json.dumps(usual | summary))
    for name, text in ({"nvidia-smi-q.txt": smi_query()} | dict(files)).items():
        write(folder / name, text)
    return folder


# The made-up clouds, by the names under which `compare` knows their settings.
FAST_CLOUD = {
    **{"acs": "off", "cpu_governor": "performance", "numa_balancing": "off"},
    **{"transparent_huge_pages": "madvise", "kernel_version": "6.8.0-45"},
    **{"driver_version": "560.35.03", "NCCL_ALGO": "not set"},
}
SLOW_CLOUD = {
    **{"acs": "redirects", "cpu_governor": "powersave", "numa_balancing": "on"},
    **{"transparent_huge_pages": "always", "kernel_version": "5.15.0-91"},
    **{"driver_version": "535.161.08", "NCCL_ALGO": "Tree"},
}


def cloud_record(run, settings, seconds, provider, start=START):
    files = {
        "nvidia-smi-q.txt": smi_query(driver=settings["driver_version"]),
        "lspci.txt": lspci(switch="+" if settings["acs"] == "redirects" else "-"),
        "lscpu.txt": lscpu(settings.get("hypervisor")),
        "linux.txt": linux(
            settings["cpu_governor"],
            int(settings["numa_balancing"] == "on"),
            settings["transparent_huge_pages"],
            settings["kernel_version"],
        ),
    }
    variables = {n: v for n, v in settings.items() if n.startswith("NCCL") and v != "not set"}
    host, stated = f"{provider}-{start % 97}", [f"provider={provider}"]
    return write_record(run, seconds, host, files, start, variables=variables, set=stated)
