"""`diagnose` on made-up output of tools: each fault, and the healthy case that resembles it."""

import json
import os

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from tests import hosts as made
from tests.commands import answer, ask, details_of, screen_of, text_of
from tests.inhouse import write
from trainrank.answers.diagnose_notes import WORDING
from trainrank.cli.command_line import app
from trainrank.errors import UserError
from trainrank.host import Host
from trainrank.models.hosts.advice import ADVICE
from trainrank.models.hosts.findings import find_faults
from trainrank.sources.hosts.evidence import hosts_of, read_evidence

TWO = ("node01", "node02")
VIRTIO = "00:03.0 Ethernet controller: Red Hat, Inc. Virtio network device\n\n"
L40S = "NVIDIA L40S"
SAMPLES = [
    *(made.smi_query(2, width=8), made.lspci(2, "+"), made.lscpu("KVM"), made.topology(cut=1)),
    *(made.linux("powersave"), made.nccl_test(100), made.nccl_lines("Socket")),
]


@pytest.fixture
def diagnose(tmp_path, home):
    def findings(*texts):
        files = [write(tmp_path / f"host/{n}.txt", text) for n, text in enumerate(texts)]
        return {row["check"]: row for row in answer("diagnose", *files)}

    return findings


@pytest.mark.parametrize("escape", ["\x1b", "", "^[", "#033"])
def test_colours_are_passed_over_however_their_escape_was_saved(escape):
    plain = made.topology(cut=1)
    coloured = "".join(f"{escape}[1m{line}{escape}[0m\n" for line in plain.splitlines())
    (expected,) = read_evidence(plain, "topo.txt")
    assert read_evidence(coloured, "topo.txt") == [expected]


EFA = made.nccl_lines("AWS Libfabric").replace("c/0", "c/0/GDRDMA")
INTERRUPTED = made.nccl_test(470).replace("-1 ", "-1node01:7:9 [0] NCCL INFO Launch mode\n")
HUNG = made.nccl_test(470, size=2**28).replace("maxBytes ", "maxBytes 9").partition("# Out")[0]
CASES = [
    (
        "lost_gpu",
        "warn",
        "1 GPU",
        ["Unable to determine the device handle for GPU3: Unknown Error"],
    ),
    ("lost_gpu", "warn", "1 GPU", [made.smi_query().replace(made.H100, "GPU is lost", 1)]),
    ("throttling", "unknown", "2 of 8", ["Attached GPUs : 8\n" + made.smi_query(2)]),
    ("throttling", "warn", "brake", [made.smi_query(brake="Active") + made.smi_query()]),
    ("pcie_link", "unknown", "", [made.smi_query(1, "NVIDIA GH200 480GB", width=1)]),
    ("nvlink", "unknown", "part of a board", [made.topology(3, nics=("PIX",) * 3, cut=2)]),
    ("nic_topology", "unknown", "", [made.topology(nics=("PIX", "SYS", "PIX", "SYS"))]),
    ("nic_topology", "unknown", "", [made.topology(nics=("SYS",) * 4)]),
    ("gpu_direct", "ok", "uses", [EFA]),
    (
        "nccl_transport",
        "warn",
        "TCP",
        [EFA + "a:1:1 [0] NCCL INFO NET/OFI Selected provider is tcp"],
    ),
    ("nccl_bandwidth", "ok", "470", [INTERRUPTED]),
    ("nccl_bandwidth", "unknown", "hang", [HUNG]),
    ("nccl_bandwidth", "ok", "NVLink", [made.nccl_test(120, each=2)]),
    ("throttling", "warn", "power brake on 1 of 8 GPUs (GPU 7)", [made.smi_query(brake="Active")]),
    ("throttling", "warn", "heat", [made.smi_query(heat="Active")]),
    ("throttling", "ok", "8 GPUs", [made.smi_query()]),
    ("throttling", "unknown", "", [made.smi_query().replace("Not Active", "N/A")]),
    ("power_limit", "warn", "500 W", [made.smi_query(limit=500)]),
    ("pcie_link", "warn", "x8 of x16", [made.smi_query(width=8)]),
    ("pcie_link", "warn", "x4 of x16", [made.lspci(width=4)]),
    ("pcie_link", "warn", "generation 3 of 5", [made.smi_query(generation=3, utilization=99)]),
    ("pcie_link", "unknown", "idle", [made.smi_query(generation=1)]),
    ("pcie_link", "unknown", "idle", [made.lspci()]),
    ("pcie_link", "ok", "generation 5", [made.lspci(speed=32)]),
    ("acs", "warn", "8 of 8", [made.lspci(switch="+"), made.lscpu()]),
    ("acs", "warn", "In a virtual machine", [made.lspci(switch="+")]),
    ("acs", "warn", "1 of 1", ["\t\tACSCtl:\tSrcValid+ TransBlk- ReqRedir+ CmpltRedir+\n"]),
    ("acs", "ok", "none of 8", [made.lspci()]),
    ("acs", "ok", "none of 8", [made.lspci(root="+")]),
    ("acs", "ok", "virtual", [made.lspci(switch="+"), made.lscpu("KVM")]),
    ("acs", "ok", "virtual", [made.lspci(switch="+"), made.smi_query(mode="Pass-Through")]),
    ("acs", "ok", "virtual", [made.lspci(switch="+", more=VIRTIO), made.smi_query()]),
    ("acs", "unknown", "", [made.lspci(switch="+", is_root=False), made.lscpu()]),
    ("nvlink", "warn", "(GPU 2)", [made.topology(cut=2)]),
    ("nvlink", "warn", "No NVLink", [made.topology(link="SYS"), made.smi_query(4)]),
    ("nvlink", "ok", "PCIe", [made.topology(link="SYS"), made.smi_query(4, L40S)]),
    ("nic_topology", "warn", "GPU 2 and 3", [made.topology(nics=("PIX", "NODE", "SYS", "SYS"))]),
    ("hypervisor", "warn", "KVM", [made.topology(nics=("PHB",) * 4), made.lscpu("KVM")]),
    ("hypervisor", "ok", "KVM", [made.topology(), made.lscpu("KVM")]),
    ("hypervisor", "unknown", "", ["Socket(s): 2\nModel name: Neoverse-V2\n"]),
    ("cpu_governor", "warn", "powersave", [made.linux("powersave")]),
    ("cpu_governor", "ok", "performance", [made.linux()]),
    ("numa_balancing", "warn", "on", ["kernel.numa_balancing = 1", made.lscpu()]),
    ("numa_balancing", "ok", "one node", [made.linux(balancing=1), made.lscpu(nodes=1)]),
    ("iommu", "warn", "translates", [made.linux(iommu="DMA-FQ")]),
    ("iommu", "warn", "translates", ["BOOT_IMAGE=/vmlinuz ro intel_iommu=on"]),
    ("iommu", "ok", "pass-through", ["root=/dev/sda1 intel_iommu=on iommu=pt"]),
    ("iommu", "unknown", "", ["BOOT_IMAGE=/vmlinuz ro quiet"]),
    ("shared_memory", "warn", "64 MB", ["shm   64M  0  64M  0% /dev/shm"]),
    ("shared_memory", "ok", "2 GB", ["tmpfs  2097152  0  2097152  0% /dev/shm"]),
    (
        "locked_memory",
        "warn",
        "8 MB",
        [made.linux().replace("unlimited", "8388608") + made.ports(1, 400)],
    ),
    ("nccl_transport", "warn", "between nodes", [made.nccl_lines("Socket")]),
    ("nccl_transport", "ok", "one node", [made.nccl_lines("Socket", nodes=1)]),
    ("nccl_transport", "ok", "IB", [made.nccl_lines("IB")]),
    ("gpu_direct", "warn", "without", [made.nccl_lines("IB")]),
    ("gpu_direct", "ok", "uses", [made.nccl_lines("IB").replace("IB/0", "IB/0/GDRDMA")]),
    (
        "nccl_variables",
        "warn",
        "=1",
        ["a:1:1 [0] NCCL INFO NCCL_IB_DISABLE set by environment to 1."],
    ),
    ("nccl_bandwidth", "ok", "of the 450 GB/s of NVLink", [made.nccl_test(470)]),
    ("nccl_bandwidth", "warn", "10% of the 450", [made.nccl_test(45)]),
    ("nccl_bandwidth", "ok", "of PCIe", [made.nccl_test(12, name=L40S)]),
    ("nccl_bandwidth", "unknown", "128 MiB", [made.nccl_test(45, size=2**20)]),
    ("nccl_bandwidth", "unknown", "catalog", [made.nccl_test(45, name="Acme Zeta")]),
    ("nccl_bandwidth", "unknown", "ibstat", [made.nccl_test(45, TWO)]),
    ("nccl_bandwidth", "warn", "of the 400", [made.nccl_test(45, TWO), made.ports(8, 400)]),
    ("nccl_bandwidth", "ok", "of the 50.0", [made.nccl_test(45, TWO), made.ports(1, 400)]),
    ("nccl_bandwidth", "ok", "of the 50.0", [made.nccl_test(45, TWO, 1), made.ports(8, 400)]),
    ("nccl_bandwidth", "warn", "TCP", [made.nccl_test(2, TWO)]),
    ("nccl_bandwidth", "warn", "failed", [made.nccl_test(470).replace("0 OK", "9 FAILED")]),
]


@pytest.mark.parametrize(("check", "status", "words", "texts"), CASES)
def test_each_check(diagnose, check, status, words, texts):
    row = diagnose(*texts)[check]
    assert (row["status"], words in row["found"]) == (status, True), row["found"]
    assert bool(row["advised_by"] and row["command"]) == (status == "warn")


def test_what_is_not_seen_is_unknown_and_the_worst_comes_first(diagnose):
    found = diagnose("available: 2 nodes (0-1)\nnode 0 cpus: 0 1\nnode 1 cpus: 2 3\n")
    assert (found.keys(), {row["status"] for row in found.values()}) == (ADVICE.keys(), {"unknown"})
    found = diagnose(made.linux("powersave"), made.lspci(switch="+"), made.smi_query(heat="Active"))
    assert list(found)[:3] == ["throttling", "acs", "cpu_governor"]
    assert found["acs"]["command"].startswith("for port in 0000:10:00.0 0000:20:00.0")


@pytest.mark.parametrize(
    "pasted",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.expandtabs().replace("\n", " \n\n"),
        lambda text: "\n".join(line.strip() for line in text.splitlines()),
        lambda text: f"Here it is:\n```\nme@node:~$ the-tool\n{text}```\n",
        lambda text: "".join(f"    {line}\n" for line in text.splitlines()),
        lambda text: "".join(f"[1,0]<stdout>:{line}\n" for line in text.splitlines()),
        lambda text: "".join(f"node01: {line}\n" for line in text.splitlines()),
    ],
)
def test_pasting_changes_no_finding(diagnose, pasted):
    def verdicts(*texts):
        return {check: (row["status"], row["found"]) for check, row in diagnose(*texts).items()}

    assert (
        verdicts(*map(pasted, SAMPLES)) == verdicts(pasted("".join(SAMPLES))) == verdicts(*SAMPLES)
    )


@given(st.sampled_from(SAMPLES), st.data())
def test_a_cut_or_garbled_output_is_read_without_a_fault_and_can_be_stored(text, data):
    start, end = sorted(data.draw(st.integers(0, len(text))) for _ in range(2))
    garbled = text[:start] + data.draw(st.text(max_size=5)) + text[end:]
    hosts = hosts_of(read_evidence(garbled, "file"))
    assert [len(findings) for findings in find_faults(hosts, {})] == [len(ADVICE)] * len(hosts)
    assert [Host.from_json(host.as_json()) for host in hosts] == hosts


@pytest.mark.parametrize("layout", ["{node}/{tool}.txt", "{node}-{tool}.txt", "{tool}_{node}.log"])
def test_the_odd_node_is_named(tmp_path, home, layout):
    for number in range(4):
        files = {
            "smi": made.smi_query(driver="535.1" if number == 2 else "550.2"),
            "lscpu": made.lscpu(),
        }
        for tool, text in files.items():
            write(tmp_path / "fleet" / layout.format(node=f"node{number}", tool=tool), text)
    (odd,) = (row for row in answer("diagnose", tmp_path / "fleet") if row["status"] == "warn")
    assert (odd["host"], odd["check"]) == ("node2", "odd_node")
    assert "driver_version is 535.1, against 550.2 on 3 of 4 hosts" in odd["found"]


def test_reports_of_other_gpus_in_one_file_are_other_hosts(tmp_path, home):
    text = made.smi_query(brake="Active") + made.smi_query(driver="535.1")
    rows = answer("diagnose", write(tmp_path / "all", text))
    assert {row["host"]: row["status"] for row in rows if row["check"] == "throttling"} == {
        "all, report 1": "warn",
        "all, report 2": "ok",
    }


def test_a_runs_nodes_are_one_fleet_and_another_cloud_is_none_of_it(tmp_path, home):
    for number, algorithm in enumerate(["Ring", "Ring", "Tree"]):
        made.write_record(tmp_path / "all/job", 9, f"n{number}", variables={"NCCL_ALGO": algorithm})
        made.cloud_record(tmp_path / f"all/{number}", made.SLOW_CLOUD, 9, "b", made.START + number)
    made.cloud_record(tmp_path / "all/other", made.FAST_CLOUD, 9, "a")
    rows = (row for row in answer("diagnose", tmp_path / "all") if row["check"] == "odd_node")
    assert [row["host"] for row in rows if row["status"] == "warn"] == ["n2"]


def test_the_slow_node_among_tests_is_named(tmp_path, home):
    files = [write(tmp_path / f"n{rate}.log", made.nccl_test(rate)) for rate in (481, 482, 400)]
    assert [r["host"] for r in answer("diagnose", *files) if r["status"] == "warn"] == ["n400.log"]


def test_a_fleet_comes_through_standard_input(home):
    lines = (
        f"n{n}: {line}\n" for n in range(3) for line in made.linux(balancing=n // 2).split("\n")
    )
    printed = CliRunner().invoke(app, ["diagnose", "-", "--format", "json"], input="".join(lines))
    faults = [(r["host"], r["check"]) for r in json.loads(printed.stdout) if r["status"] == "warn"]
    assert faults == [("n2", "odd_node"), ("n2", "numa_balancing")]


def test_a_record_shows_how_its_job_was_bound(tmp_path, home):
    files = {"lscpu.txt": made.lscpu(), "nvidia-smi-topo.txt": made.topology()}
    near, far = list(range(32)), list(range(32, 64))
    bindings = {"well": [near, near, far, far], "lopsided": [near] * 4, "starved": [[0]]}
    for name, cpus in (bindings | {"roaming": [near + far]}).items():
        made.write_record(tmp_path / "records" / name, 60, name, files, worker_cpus=cpus)
    rows = answer("diagnose", tmp_path / "records")
    assert [(row["host"], row["check"]) for row in rows if row["status"] == "warn"] == [
        ("starved", "cpu_affinity"),
        ("lopsided", "numa_binding"),
        ("roaming", "numa_binding"),
    ]


def test_this_host_needs_no_file_and_no_publication(home):
    found = {row["check"]: row for row in answer("diagnose")}
    size = os.statvfs("/dev/shm")
    assert (found["shared_memory"]["status"] == "ok") == (size.f_blocks * size.f_frsize >= 2**30)
    assert found["nccl_bandwidth"]["status"] == "unknown"


def test_a_screen_has_each_fault_once_and_the_commands_for_the_worst(tmp_path, home):
    for number in range(12):
        write(tmp_path / f"fleet/n{number}.txt", made.smi_query(heat="Active", limit=500))
        write(tmp_path / f"fleet/n{number}-linux.txt", made.linux("powersave"))
    shown = screen_of("diagnose", tmp_path / "fleet")
    assert "The most serious concerns GPU throttling" in shown
    assert (shown.count("and 11 more"), "sudo ipmitool sel elist" in shown) == (3, True)
    assert "cpupower" not in shown
    assert "sudo cpupower frequency-set -g performance" in details_of(
        "diagnose", tmp_path / "fleet"
    )
    assert WORDING.keys() == ADVICE.keys()


def test_a_healthy_host_is_told_with_what_was_not_seen(tmp_path, home):
    file = write(tmp_path / "n.txt", made.smi_query())
    shown = screen_of("diagnose", file)
    assert "No fault was found on n.txt" in shown
    assert "of 20 checks had too little to go on" in shown
    assert "sudo lspci -vvv" in details_of("diagnose", file)


def test_other_files_are_named_and_text_stays_text(tmp_path, home):
    with pytest.raises(UserError, match=r"Nothing of a host is in .*notes\.txt"):
        ask("diagnose", write(tmp_path / "notes.txt", "hello"))
    file = write(tmp_path / "\x1b[2Jx.txt", made.smi_query(brake="Active"))
    assert "\\x1b[2Jx.txt" in text_of("diagnose", file)
    assert "power brake" in text_of("check", file) + ask("check", file).stderr
