import json

import pytest

from tests.rounds import system_fields
from trainrank.sources.mlperf.documents import read_system

IB, ETHERNET = "infiniband", "ethernet"


def read(text, cards="", mbit=""):
    fields = system_fields(
        host_networking=text, host_network_card_count=cards, network_speed_mbit=mbit
    )
    row = read_system(json.dumps(fields).encode())
    return row["network_fabric"], row["network_gbit_s"]


@pytest.mark.parametrize(
    ("text", "fabric", "gbit_s"),
    [
        # Counts of cards and of ports.
        ("4x ConnectX-8 Ethernet NDR 4x200 Gb/s", ETHERNET, 3200),
        ("4× NVIDIA ConnectX-7 RoCE 400 Gb/s", ETHERNET, 1600),
        ("2x ConnectX-6, 100Gb/s Ethernet", ETHERNET, 200),
        ("8x Pollara 400 AI NIC (ionic) per node, 400 Gb/s each, RoCE v2", ETHERNET, 3200),
        ("8x Thor2, Single-Port 400 Gb/s PCI Express 5.0 x16 Ethernet", ETHERNET, 3200),
        ("8x NVIDIA NDR (400Gb/s)", IB, 3200),
        ("8x ConnectX-9 (RoCE, 4x 200 Gb/s)", ETHERNET, 6400),
        ("4x ConnectX-8 (RoCE, 4x 200 Gb/s breakout per card)", ETHERNET, 3200),
        ("8x ConnectX-7 (8x 400G RoCE)", ETHERNET, 3200),
        ("8 X 400G InfiniBand", IB, 3200),
        ("8*400gbps RoCE", ETHERNET, 3200),
        ("8 ConnectX-7 400GbE", ETHERNET, 3200),
        ("Eight ConnectX-7 NDR 400 Gbit/s", IB, 3200),
        ("InfiniBand 400Gb/s x8", IB, 3200),
        ("InfiniBand 4X EDR 100 Gb/s", IB, 100),
        ("RoCE (4 cards x 4x200 Gb/s)", ETHERNET, 3200),
        ("2x 200G RoCE, 4 per NIC", ETHERNET, 400),
        # Totals.
        ("RoCE v2 RDMA 3200 Gbps (8x 400 Gb) + 175 Gbps VPC + 25 Gbps storage", ETHERNET, 3200),
        ("16x 200 Gb/s ConnectX-8 RoCE ports (4 cards x 4x200 Gb/s breakout)", ETHERNET, 3200),
        ("400 Gbps DCN per host (100 Gbps per chip), gVNIC Ethernet", ETHERNET, 400),
        ("3.2 Tb/s InfiniBand (8x ConnectX-7)", IB, 3200),
        ("8x ConnectX-7 RoCE, 3,200 Gbps", ETHERNET, 3200),
        ("4x ConnectX-6 HDR, 800 Gb/s in total", IB, 800),
        ("8x ConnectX-7 IB 400 Gb/s for 3200 Gb/s", IB, 3200),
        # Several networks.
        ("Storage: 2x IB 400Gb/s, Compute: 8x IB NDR 400Gb/s, Management: 1Gb", IB, 3200),
        ("1x Ethernet 40Gb/Sec, 4 x HDR 200 Gb/Sec", IB, 800),
        ("8x ConnectX-7 IB 400Gb/s, 100Gb/s Ethernet", IB, 3200),
        ("8x XDR at 800 Gb/s each, one rail per GPU; plus 5 CAs (100 Gb/s) for storage", IB, 6400),
        ("2x 100GbE; 4x 200 Gb/s InfiniBand for storage", ETHERNET, 200),
        ("8x 400G RoCE (no InfiniBand)", ETHERNET, 3200),
        ("8x NDR 400Gb/s, 32x Quantum-2 400Gb/s switches", IB, 3200),
        # What is left open.
        ("RoCE; GPU-PCIe: 504 GB/s", ETHERNET, None),
        ("10Gb/25Gb Ethernet", ETHERNET, None),
        ("400 Gb/s RoCE per GPU", ETHERNET, None),
        ("8x ConnectX-8 adapters; 2x ConnectX-7 dual-200G adapters", None, None),
        ("1x ConnectX-7 IB, 2x 10GbE", IB, None),
        ("Management: 1x Ethernet 1Gb/s", None, None),
    ],
)
def test_the_compute_network_is_read_from_prose(text, fabric, gbit_s):
    assert read(text) == (fabric, gbit_s)


@pytest.mark.parametrize(
    ("text", "cards", "mbit", "fabric", "gbit_s"),
    [
        ("InfiniBand NDR 400 Gb/s", "8x ConnectX-7 400G IB, 9x 100G Ethernet", 400000, IB, 3200),
        ("InfiniBand NDR 400 Gb/s", 8, "", IB, 3200),
        ("Ethernet(RoCEv2)", "for each 8-GPU node: 8x GPUBoost", "400,000", ETHERNET, 3200),
        ("RoCE", "4 GPU-attached + 2 control plane", 400000, ETHERNET, 1600),
        ("8x ConnectX-7 InfiniBand", "", 400000, IB, 3200),
        ("Ethernet, Infiniband", "8x B3140 400GbE, 1x ConnectX-7 400Gb/s IB", "", ETHERNET, 3200),
        ("Ethernet, Infiniband", "1x X710 10GbE, 8x ConnectX-7 400GbE/NDR", "None", IB, 3200),
        # The text has settled it.
        ("32x 200 Gb/s RoCE ports", "8x ConnectX-9, 1x BlueField-4", 200000, ETHERNET, 6400),
        ("RoCE 3200 Gbps (8x 400 Gb)", 8, 400000, ETHERNET, 3200),
        ("Ethernet, 800 Gb/s per node", 4, "", ETHERNET, 800),
        ("RoCE 800 Gbps (4x 200 Gb)", 4, "", ETHERNET, 800),
        # They do not settle it.
        ("RoCE", "", 400000, ETHERNET, None),
        ("RoCE", 8, 400, ETHERNET, None),
        ("Infiniband", "1x Intel X710 10GbE", "", IB, None),
        ("8x ConnectX-7 RoCE", "2x 10GbE", "", ETHERNET, None),
    ],
)
def test_the_fields_on_cards_settle_what_the_prose_leaves_open(text, cards, mbit, fabric, gbit_s):
    assert read(text, cards, mbit) == (fabric, gbit_s)
