"""`diagnose` on real output of tools, which the tests find beside the checkout."""

import pytest

from tests.commands import answer
from tests.processes import SHARED

SAMPLES = SHARED / "samples"
pytestmark = pytest.mark.skipif(not SAMPLES.is_dir(), reason="needs ../shared/samples")


def found(status, *paths):
    rows = answer("diagnose", *(SAMPLES / path for path in paths))
    return {(row["host"], row["check"]): row["found"] for row in rows if row["status"] == status}


def test_the_real_faults_are_found_and_no_others(home):
    faults = found("warn", "host", "nccl", "logs")
    expected = {
        ("nvidia_smi_q_8xh100_power_brake.txt", "throttling"): "power brake on all 8 GPUs",
        ("nvidia_smi_q_8xh100_vm.txt", "throttling"): "power brake on 1 of 8 GPUs",
        ("megatron_llama8b_tp2_dp4.log", "nccl_transport"): "sockets between nodes",
        ("megatron_llama8b_tp4_dp2.log", "nccl_transport"): "sockets between nodes",
        ("a100_2nodes_slow_tcp.log", "nccl_bandwidth"): "3.10 GB/s at 1 GiB, 11.8 times slower",
        ("a100_2nodes_failed.log", "nccl_bandwidth"): "failed",
    }
    assert faults.keys() == expected.keys()
    assert [key for key, words in expected.items() if words not in faults[key]] == []


def test_healthy_tests_are_read_at_their_largest_size(home):
    rates = {host: text for (host, check), text in found("ok", "nccl").items() if "band" in check}
    expected = {"h100_1node_healthy.log": 482, "h100_10nodes.log": 321, "old_format_8gpu.log": 235}
    assert {host: int(text.split("reaches ")[1][:3]) for host, text in rates.items()} == expected


def test_the_real_server_with_redirection_turned_on_is_flagged(home, tmp_path):
    text = (SAMPLES / "host/pcie_server/lspci_vvv.txt").read_text()
    (tmp_path / "lspci.txt").write_text(
        text.replace("ReqRedir- CmpltRedir-", "ReqRedir+ CmpltRedir+")
    )
    assert list(found("warn", tmp_path / "lspci.txt").values()) == [
        "ACS redirects on 8 of 8 PCIe ports."
    ]
