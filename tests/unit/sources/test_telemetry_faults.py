"""Logs that were once misread, each with its right value."""

from pathlib import Path

import pytest

from tests.telemetry import read_log, remarks_of, values_of
from trainrank.errors import BadFileError

FAULTS = Path(__file__).parents[2] / "faults"


def read_fault(name):
    return read_log((FAULTS / name).read_bytes())


@pytest.mark.parametrize(
    ("name", "columns", "expected", "remark"),
    [
        ("clock_goes_back.csv", ["duration_s", "energy_kj"], [[10_800, 3240]], "goes back an hour"),
        ("use_as_fraction.csv", ["idle_share", "busy_power_w"], [[0, 650]], "read as a fraction"),
        ("one_metric_per_row.csv", ["energy_kj", "mean_temp_c"], [[3, 60], [3, 60]], ""),
        ("amd_smi_metric.csv", ["energy_kj", "mean_temp_c"], [[6, 70], [6, 70]], ""),
        ("telemetry_units_row.csv", ["energy_kj"], [[8], [9]], ""),
    ],
)
def test_a_log_gives_its_right_values(name, columns, expected, remark):
    log = read_fault(name)
    assert (values_of(log, *columns), log.problems) == (expected, [])
    assert remark in remarks_of(log) if remark else not remarks_of(log)


def test_stalls_do_not_hide_the_order_of_the_gpus():
    gpus = read_fault("no_index_with_stalls.csv").gpus
    assert gpus.mean_power_w.tolist() == pytest.approx([300, 400, 500, 600], abs=0.2)
    assert gpus.sample_count.tolist() == [100] * 4


@pytest.mark.parametrize(
    ("name", "reason", "line"),
    [
        ("two_nodes_one_file.csv", "overlap in time.*--set host=NAME", 25),
        ("no_header.csv", "looks like a sensor log without a header. Put a first line", None),
        ("mig_dmon.txt", "only lines of MIG instances", None),
    ],
)
def test_a_log_is_refused_for_its_true_reason(name, reason, line):
    with pytest.raises(BadFileError, match=reason) as raised:
        read_fault(name)
    assert raised.value.line == line
