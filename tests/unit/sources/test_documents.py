import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.rounds import system_fields
from trainrank.errors import BadFileError
from trainrank.sources.mlperf import hardware
from trainrank.sources.mlperf.documents import read_system

CLEAN = json.dumps(system_fields(system_name="Café, ]"), indent=1, ensure_ascii=False)


def read(**fields):
    return read_system(json.dumps(system_fields(**fields)).encode())


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n}", ",\n}").encode(),
        CLEAN.replace('"division": "closed"', '"divison": "Close"').encode(),
        CLEAN.replace("number_of_nodes", "Number of nodes").encode(),
        CLEAN.replace('"8"', "8").encode(),
    ],
)
def test_the_way_a_file_is_saved_makes_no_difference(saved):
    assert read_system(saved) == read_system(CLEAN.encode())
    assert read_system(saved)["system_name"] == "Café, ]"


@pytest.mark.parametrize(
    ("content", "reason", "line"),
    [
        (b'{\n"a": 1\n"b": 2}', "not valid JSON", 3),
        (b"[]", "not a JSON object", None),
        (b"[" * 100_000, "nested too deeply", None),
    ],
)
def test_a_broken_file_says_why(content, reason, line):
    with pytest.raises(BadFileError, match=reason) as raised:
        read_system(content)
    assert raised.value.line == line


FIELDS = [
    *system_fields(),
    "host_networking",
    "host_network_card_count",
    "network_speed_mbit",
    "hw_notes",
    "other_software_stack",
    "operating_system",
    "host_processor_model_name",
]
PROSE = st.text() | st.text("0123456789.,x GTBWb:")
VALUES = st.recursive(
    st.none() | st.floats() | PROSE, lambda v: st.lists(v) | st.dictionaries(PROSE, v), max_leaves=4
)


@given(st.dictionaries(st.sampled_from(FIELDS), VALUES))
def test_any_fields_give_a_row_of_plain_values(fields):
    row = read_system(json.dumps(fields).encode())
    assert row.keys() == read().keys()
    assert all(value is None or isinstance(value, str | int | float) for value in row.values())


@pytest.mark.parametrize(
    ("typed", "gb"),
    [
        ("512GB", 512),
        ("2T GB", 2048),
        ("1,5 TB", 1536),
        ("1,536 GB", 1536),
        ("1.024 TB", 1024),
        ("81920 MiB", 80),
        ("24 x 32GB RDIMM, 3200MT/s, Dual Rank", 768),
        ("Node1: 2.2 TB, Node2: 1.5 TB", None),
        ("SSD", None),
    ],
)
def test_host_memory(typed, gb):
    assert hardware.host_memory_gb(typed) == gb


def test_accelerator_memory_is_per_accelerator():
    assert hardware.accelerator_memory_gb("2x 24 GB") == 24


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"status": "Available in cloud"}, {"availability": "cloud"}),
        ({"status": "onprem"}, {"availability": "on_premise"}),
        ({"status": "Rented"}, {"availability": "rented"}),
        ({"cooling": "liquid-assisted air"}, {"cooling": "hybrid"}),
        (
            {"cooling": "TODO", "hw_notes": "Water cooled, 500W"},
            {"cooling": "liquid", "stated_power_w": 500},
        ),
        (
            {"accelerator_model_name": "A100 (400W)", "hw_notes": "3000W PSU"},
            {"stated_power_w": 400},
        ),
        (
            {"accelerator_model_name": "N/A", "accelerators_per_node": "-"},
            {"accelerators_per_node": 0},
        ),
        (
            {"host_processor_model_name": "INTEL(R) XEON(R) PLATINUM 8480+ CPU @ 2GHz"},
            {"host_processor": "Xeon Platinum 8480+"},
        ),
        ({}, {"framework": "pytorch", "framework_version": "2.10", "container_version": None}),
        (
            {"framework": "NeMo NVIDIA Release 25.04"},
            {"framework_version": None, "container_version": "25.04"},
        ),
        (
            {"framework": "MXNet 23.04, PyTorch 23.09"},
            {"framework": "mxnet+pytorch", "container_version": None},
        ),
        (
            {"other_software_stack": "CUDA 12.8, NCCL 2.25.1"},
            {"cuda_version": "12.8", "nccl_version": "2.25.1"},
        ),
        ({"other_software_stack": {"nccl_version": "2.17.1-1+cuda12.1"}}, {"cuda_version": None}),
        ({"other_software_stack": {"cuda_version": "12.2; 12.4"}}, {"cuda_version": None}),
        (
            {
                "other_software_stack": {
                    "cuda_driver_version": "550.54",
                    "nvidia_kernel_driver": "535.10.4",
                }
            },
            {"cuda_driver_version": "550.54", "driver_version": "535.10.4", "kernel_version": None},
        ),
        (
            {"operating_system": "Ubuntu 20.04 LTS (GNU/Linux 5.4.0-73-generic)"},
            {"operating_system": "Ubuntu 20.04", "kernel_version": "5.4.0-73"},
        ),
    ],
)
def test_fields_are_normalised(fields, expected):
    row = read(**fields)
    assert {name: row[name] for name in expected} == expected
