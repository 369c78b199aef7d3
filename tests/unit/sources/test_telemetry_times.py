"""Samples that overlap in time, clocks that change, and rows in any order."""

import random
import re
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.telemetry import query_gpu_lines, read_log, remarks_of, values_of
from trainrank.errors import BadFileError
from trainrank.sources.telemetry import blocks, gathering

HEADER = "timestamp, index, temperature.gpu, power.draw [W]"
MORNING = datetime(2025, 3, 4, 10, tzinfo=UTC)
AUTUMN = datetime(2025, 10, 26, 1, 30, tzinfo=UTC)
SPRING = datetime(2025, 3, 30, 1, 30, tzinfo=UTC)
FIGURES = ("gpu", "sample_count", "duration_s", "gap_s", "energy_kj", "mean_temp_c")


@pytest.fixture(params=[1500, 2**20], ids=["small blocks", "one block"])
def any_blocks(request, monkeypatch):
    monkeypatch.setattr(blocks, "_BLOCK_BYTES", request.param)


def node(times, heat=60, *, start=MORNING, watts=300, tail=""):
    """The lines of a machine with two GPUs."""
    return [
        f"{start + timedelta(seconds=float(time)):%Y/%m/%d %H:%M:%S.%f}"[:-3]
        + f", {gpu}, {heat}, {watts} W{tail.format(gpu=gpu)}"
        for time in times
        for gpu in (0, 1)
    ]


def by_time(lines):
    return sorted(lines, key=lambda line: line[:23])


def shuffled(lines):
    return random.Random(0).sample(lines, len(lines))


def in_whole_seconds(lines):
    return [re.sub(r"\.\d{3},", ",", line) for line in lines]


TIMES = np.arange(60)
MIXED = {
    "one after another": node(TIMES) + node(TIMES, 69),
    "alike": node(TIMES) * 2,
    "a later start": node(TIMES) + node(TIMES + 30.5),
    "by an hour, by day": node(np.arange(0, 7201, 60)) + node(np.arange(3660, 9000, 60)),
    "same moments": by_time(node(TIMES) * 2),
    "a moment apart": by_time(node(TIMES) + node(TIMES + 0.013)),
    "out of step": by_time(node(TIMES) + node(TIMES + 0.3)),
    "evenly in turn": by_time(node(TIMES) + node(TIMES + 0.5, 69)),
    "whole seconds": in_whole_seconds(by_time(node(TIMES) + node(TIMES, 69))),
    "whole seconds, by power": in_whole_seconds(by_time(node(TIMES) + node(TIMES, watts=400))),
    "every five seconds": in_whole_seconds(by_time(node(5 * TIMES) * 2)),
    "twenty machines": by_time([line for n in range(20) for line in node(TIMES + n / 500)]),
    "for a while": by_time(node(np.arange(3000)) + node(np.arange(1500, 1700) + 0.002)),
    "shuffled": shuffled(node(TIMES) + node(TIMES, 69)),
    "newest first": (node(TIMES) + node(TIMES, 69))[::-1],
}


@pytest.mark.usefixtures("any_blocks")
@pytest.mark.parametrize("mix", MIXED)
def test_machines_in_one_file_are_refused(mix):
    with pytest.raises(BadFileError, match=r"overlap in time.*host"):
        read_log([HEADER, *MIXED[mix]])


@pytest.mark.parametrize("arrange", [list, by_time, shuffled])
@pytest.mark.parametrize(("heading", "tail"), [("host", ", {}"), ("uuid", ", GPU-{}{{gpu}}")])
def test_a_host_or_a_uuid_separates_machines(arrange, heading, tail):
    lines = node(TIMES, tail=tail.format("a")) + node(TIMES, 69, tail=tail.format("b"))
    log = read_log([f"{HEADER}, {heading}", *arrange(lines)])
    assert sorted(values_of(log, "mean_temp_c", "energy_kj")) == [[60, 17.7]] * 2 + [[69, 17.7]] * 2
    assert ("one index" in remarks_of(log)) == (heading == "uuid")


@pytest.mark.usefixtures("any_blocks")
@pytest.mark.parametrize(
    ("prefix", "host"), [("{:2}: ", "task {}"), ("n-{}: ", "n-{}"), ("[1,{}]<stdout>:", "task {}")]
)
@pytest.mark.parametrize("has_index", [True, False])
def test_a_launchers_prefixes_separate_machines(prefix, host, has_index):
    logs = [[HEADER, *node(TIMES + 0.1, heat)] for heat in (60, 69)]
    lines = [
        prefix.format(n) + line for pair in zip(*logs, strict=True) for n, line in enumerate(pair)
    ]
    log = read_log(lines if has_index else [re.sub(r", (\d|index),", ",", line) for line in lines])
    assert sorted(values_of(log, "host", "gpu", "mean_temp_c", "energy_kj")) == [
        [host.format(n), gpu, heat, 17.7] for n, heat in enumerate((60, 69)) for gpu in (0, 1)
    ]
    assert log.problems == []


def test_dmon_is_read_behind_prefixes():
    lines = ["# gpu pwr gtemp", "# Idx W C", *["  0  300  60"] * 11]
    log = read_log([f"{task}: {line}" for line in lines for task in (0, 1)])
    assert values_of(log, "host", "energy_kj") == [["task 0", 3], ["task 1", 3]]


def test_tasks_that_see_the_same_uuids_count_them_once():
    lines = [f"{HEADER}, uuid", *node(TIMES, tail=", GPU-{gpu}")]
    log = read_log([f"{task}: {line}" for line in lines for task in (0, 1)])
    assert values_of(log, "energy_kj") == [[17.7], [17.7]]


@pytest.mark.usefixtures("any_blocks")
@pytest.mark.parametrize("arrange", [list, by_time])
@pytest.mark.parametrize("uuid", ["GPU-{{gpu}}", "MIG-{{gpu}}{}"])
def test_mig_rows_of_one_gpu_count_once(arrange, uuid):
    lines = [line for n in range(3) for line in node(TIMES, tail=", " + uuid.format(n))]
    log = read_log([f"{HEADER}, uuid", *arrange(lines)])
    assert values_of(log, "energy_kj", "mean_power_w", "duration_s") == [[17.7, 300, 59]] * 2


def test_mig_instances_beside_their_gpu_get_one_remark():
    rows = ["GPU 0     60    300.0", "GPU-I 0   60    300.0", "GPU-CI 12  N/A    N/A"]
    log = read_log(["#Entity   TMPTR  POWER", "ID  C  W", *rows * 11])
    assert (values_of(log, "gpu", "energy_kj"), log.problems) == ([[0, 3]], [])
    assert remarks_of(log).count("MIG instances") == 1


def test_a_stated_count_says_that_the_same_gpus_were_logged_twice():
    log = read_log([HEADER, *MIXED["alike"]], "accelerator_count=2")
    assert values_of(log, "energy_kj") == [[17.7], [17.7]]
    assert "counts once" in remarks_of(log)


def test_fast_samples_in_whole_seconds_are_one_machine_and_are_named():
    log = read_log([HEADER, *in_whole_seconds(node(np.arange(241) / 4))])
    assert values_of(log, "energy_kj", "mean_power_w") == [[18, 300]] * 2
    assert "taken for one machine's" in remarks_of(log)


@pytest.mark.parametrize(
    "lines",
    [
        in_whole_seconds(node(TIMES * 1.5)),
        node([60 * minute + second for minute in range(20) for second in range(5)]),
        node(np.random.default_rng(0).uniform(0.2, 2, 600).cumsum()),
        node([*TIMES, 59]),
        node(TIMES + 60) + node(TIMES),
    ],
    ids=["rounded", "in bursts", "uneven", "last line twice", "parts swapped"],
)
def test_one_machine_with_odd_times_is_no_overlap(lines):
    log = read_log([HEADER, *lines])
    assert (len(log.gpus), remarks_of(log)) == (2, "")


@pytest.mark.usefixtures("any_blocks")
@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("interval", [10, 300])
@pytest.mark.parametrize(("start", "at", "change"), [(AUTUMN, 5400, -3600), (SPRING, 1800, 3600)])
def test_summer_time_is_undone(direction, interval, start, at, change):
    times = np.arange(0, 10_801, interval)
    lines = node(np.where(times < at, times, times + change), start=start)
    log = read_log([HEADER, *lines[::direction]])
    assert values_of(log, "duration_s", "gap_s", "energy_kj") == [[10_800, 0, 3240]] * 2
    assert set(log.gpus.started_at) == {start.replace(tzinfo=None)}
    assert remarks_of(log).count("summer time") == 1


def test_summer_time_is_undone_at_every_block_boundary(monkeypatch):
    times = np.arange(0, 10_801, 300)
    lines = node(np.where(times < 5400, times, times - 3600), start=AUTUMN)
    for size in range(60, 2000, 97):
        monkeypatch.setattr(blocks, "_BLOCK_BYTES", size)
        assert values_of(read_log([HEADER, *lines]), "energy_kj") == [[3240]] * 2


def test_elapsed_seconds_that_start_again_are_no_summer_time():
    with pytest.raises(BadFileError, match="overlap in time"):
        read_log(["elapsed,gpu,temp", *[f"{t},0,60" for t in range(0, 3600, 60)] * 2])


def test_a_pause_of_an_hour_by_day_stays_a_gap():
    log = read_log([HEADER, *node([*range(3540, 3600), *range(7200, 7260)])])
    assert (values_of(log, "gap_s"), remarks_of(log)) == ([[3601]] * 2, "")


@pytest.mark.usefixtures("any_blocks")
@pytest.mark.parametrize("back_s", [4, 40])
def test_a_clock_that_is_set_back_a_little_is_named(back_s):
    times = np.arange(1000)
    log = read_log([HEADER, *node(np.where(times < 600, times, times - back_s))])
    assert re.search("From line 1,202, samples overlap.*clock went back", remarks_of(log))
    assert log.gpus.energy_kj.tolist() == pytest.approx([0.3 * (999 - back_s)] * 2)


SIMULATED = query_gpu_lines([0.06, 0.07, 0.12], seconds=120)


@pytest.fixture(scope="module")
def in_order():
    return values_of(read_log(SIMULATED), *FIGURES)


@pytest.mark.slow
@given(st.integers(0, 2**32), st.sampled_from([900, 2**20]), st.sampled_from([1, 7, 90]))
def test_the_order_of_the_rows_changes_nothing(in_order, seed, block_bytes, part):
    header, *lines = SIMULATED
    parts = [lines[start : start + part] for start in range(0, len(lines), part)]
    random.Random(seed).shuffle(parts)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "_BLOCK_BYTES", block_bytes * 4)
        log = read_log([header, *(line for lines in parts for line in lines)])
    assert np.array(sorted(values_of(log, *FIGURES))) == pytest.approx(np.array(in_order))
    assert remarks_of(log) == ""


def test_several_rounds_in_a_whole_second_are_not_more_gpus():
    lines = [f"{1_750_000_000 + n // 32},{40 + 3 * (n % 8)}" for n in range(640)]
    assert len(read_log(["timestamp,temperature.gpu", *lines]).gpus) == 8


def test_only_a_log_out_of_order_is_limited_in_rows(monkeypatch):
    monkeypatch.setattr(gathering, "MAX_HELD_ROWS", 100)
    assert len(read_log([HEADER, *node(TIMES)[::-1]]).gpus) == 2
    with pytest.raises(BadFileError, match="100 rows that a log that is not in the order of time"):
        read_log([HEADER, *shuffled(node(TIMES))])


@pytest.mark.slow
@given(
    st.integers(2, 8),
    st.dictionaries(st.integers(5, 79), st.tuples(st.integers(1, 7), st.sampled_from([0.23, 2]))),
    st.sampled_from([1500, 2**20]),
)
def test_stalls_in_mid_turn_keep_each_line_with_its_gpu(count, stalls, block_bytes):
    stalls = dict(list(stalls.items())[:12])
    lines, clock = ["timestamp, power.draw [W]"], 1.75e9
    for turn in range(80):
        place, wait = stalls.get(turn, (0, 0))
        for gpu in range(count):
            clock += 0.001 + wait * (gpu == place)
            lines.append(f"{clock:.3f}, {100 * (gpu + 1)} W")
        clock = (clock // 0.5 + 1) * 0.5
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "_BLOCK_BYTES", block_bytes * count)
        log = read_log(lines)
    assert values_of(log, "mean_power_w") == [[100 * (gpu + 1)] for gpu in range(count)]
