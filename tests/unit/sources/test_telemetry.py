import re
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.inhouse import write
from tests.telemetry import HEADER, query_gpu_log, simulate
from trainrank.errors import BadFileError
from trainrank.parsing.options import parse_options
from trainrank.sources.telemetry import blocks
from trainrank.sources.telemetry.summary import read_telemetry

RISES = [0.06, 0.07, 0.12]
CLEAN = query_gpu_log(RISES, seconds=400)
FIGURES = [
    *("gpu", "sample_count", "energy_kj", "mean_temp_c", "mean_power_w", "mean_clock_mhz"),
    *("idle_share", "power_capped_share", "thermal_throttled_share"),
]


@pytest.fixture
def read(tmp_path):
    def read_text(content, *values, columns=()):
        options = parse_options(list(values), list(columns))
        return read_telemetry(write(tmp_path / "log", content), "log", options)

    return read_text


def figures(log):
    return log.gpus[FIGURES].to_numpy(float, na_value=np.nan)


@pytest.fixture(scope="module")
def clean_figures(tmp_path_factory):
    path = write(tmp_path_factory.mktemp("clean") / "log", CLEAN)
    return figures(read_telemetry(path, "log", parse_options([], [])))


def test_figures_match_a_plain_calculation(read):
    samples = np.array(list(simulate(RISES, 400)))
    heat, power, used, clock, mask = samples.transpose(2, 0, 1)
    energy = np.trapezoid(power, axis=0) / 1000
    means = [
        column.mean(axis=0) for column in (heat, power, clock, used == 0, mask == 4, mask == 32)
    ]
    log = read(CLEAN)
    assert figures(log) == pytest.approx(np.transpose([range(3), [400] * 3, energy, *means]), 1e-4)
    assert (log.problems, log.gpus.thermal_throttled_share[2] > 0.1) == ([], True)


def without_column(text, place):
    return re.sub(rf"(?m)^((?:[^,\n]*,){{{place}}})[^,\n]*,", r"\1", text)


def as_words(text):
    names = ["gpu_idle", "sw_power_cap", "sw_thermal_slowdown"]
    text = text.replace(
        "clocks_event_reasons.active", ", ".join(f"clocks_throttle_reasons.{n}" for n in names)
    )
    for place, mask in enumerate(("01", "04", "20")):
        words = ", ".join("Active" if n == place else "Not Active" for n in range(3))
        text = text.replace(f"0x00000000000000{mask}", words)
    return text


def as_dcgm(text):
    names = ["GPU_TEMP", "POWER_USAGE", "GPU_UTIL", "SM_CLOCK", "CLOCKS_EVENT_REASONS"]
    text = text.replace(HEADER, ",".join(["time", "gpu", *(f"DCGM_FI_DEV_{n}" for n in names)]))
    text = re.sub(r"0x\w+", lambda mask: str(int(mask[0], 16)), re.sub(r" (W|%|MHz)", "", text))
    return re.sub(r"(?m)^2[^,]*", lambda t: f"{pd.Timestamp(t[0]).timestamp() * 1000:.0f}", text)


def as_dmon(text):
    header = "#Time gpu gtemp pwr sm pclk pviol tviol\n#HH:MM:SS Idx C W % MHz % bool\n"
    text = re.sub(r"(?m)^\S+ |\.\d{3}(?=,)| (W|%|MHz)", "", text.removeprefix(HEADER + "\n"))
    for mask, cells in {"01": "0 0", "04": "100 0", "20": "0 1"}.items():
        text = text.replace(f"0x00000000000000{mask}", cells)
    return header + text.replace(",", "  ").replace("\n", " \n" + header, 5)


VARIANTS = {
    "no units": lambda text: re.sub(r" (W|%|MHz),", ",", text),
    "repeated headers": lambda text: text.replace("\n", f"\n{HEADER}\n\n", 30),
    "title and CRLF": lambda text: f"GPU log\n\n{text}".replace("\n", "\r\n"),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 without a mark": lambda text: text.encode("utf-16-be"),
    "padded Windows-1252": lambda text: text.replace(" W", "\xa0W").encode("cp1252") + bytes(4001),
    "mark": lambda text: text.encode("utf-8-sig"),
    "decimal commas": lambda text: re.sub(r"\.(\d\d W)", r",\1", text.replace(",", ";")),
    "upper case": str.upper,
    "padded": lambda text: text + "\0" * 4000,
    "no last break": str.rstrip,
    "no index": lambda text: without_column(text, 1),
    "old names as words": as_words,
    "DCGM": as_dcgm,
    "dmon past midnight": as_dmon,
    "day first": lambda text: re.sub(r"2026/01/0(\d)", r"1\1.01.2026", text),
    "newest first": lambda text: "\n".join([HEADER, *text.splitlines()[:0:-1], ""]),
}


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("block_bytes", [5000, 2**20])
def test_a_log_as_it_is_really_saved(read, clean_figures, monkeypatch, variant, block_bytes):
    monkeypatch.setattr(blocks, "_BLOCK_BYTES", block_bytes)
    log = read(VARIANTS[variant](CLEAN))
    assert (figures(log), log.problems) == (pytest.approx(clean_figures, rel=1e-6), [])


def with_host(text, host):
    return text.replace("\n", f", {host}\n").replace(f", {host}\n", ", host\n", 1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_character_across_the_end_of_the_head_costs_nothing(read, encoding):
    clean = query_gpu_log(RISES, seconds=1200)
    data = with_host(clean, "nœud").encode(encoding)
    shift = 2**18 - 1 - data.rindex("œ".encode(), 0, 2**18)
    data = data.replace(b" host", b" " * shift + b" host")
    assert data[2**18 - 1 : 2**18 + 1] == "œ".encode()
    log, expected = read(data), read(clean)
    assert figures(log) == pytest.approx(figures(expected))
    assert (set(log.gpus.host), set(log.gpus.duration_s.round())) == ({"nœud"}, {1199})


@pytest.mark.parametrize("encodings", [("utf-8", "cp1252"), ("cp1252", "utf-8")])
def test_a_late_accent_is_read_and_a_second_encoding_is_refused(read, monkeypatch, encodings):
    monkeypatch.setattr(blocks, "_BLOCK_BYTES", 5000)
    lines = with_host(CLEAN, "a").encode().splitlines(keepends=True)
    lines[500] = lines[500].replace(b"a\n", "é\n".encode(encodings[0]))
    assert set(read(b"".join(lines)).gpus.host) == {"a", "é"}
    lines[999] = lines[999].replace(b"a\n", "é\n".encode(encodings[1]))
    with pytest.raises(BadFileError, match="mixes two encodings") as raised:
        read(b"".join(lines))
    assert raised.value.line == 1000


def test_without_times_the_gpus_show_in_the_temperatures_and_energy_needs_an_interval(read):
    bare = without_column(without_column(CLEAN, 0), 0)
    assert read(bare).gpus.energy_kj.isna().tolist() == [True] * 3
    assert figures(read(bare, "interval_s=1")) == pytest.approx(figures(read(CLEAN)))
    alone = without_column(query_gpu_log([0.07], seconds=100), 1)
    assert len(read(alone).gpus) == len(read(without_column(alone, 0)).gpus) == 1


def test_a_lost_line_does_not_shift_the_gpus(read):
    lines = without_column(CLEAN, 1).splitlines(keepends=True)
    found = read("".join(lines[:30] + lines[31:])).gpus
    assert found.sample_count.tolist() == [400, 400, 399]


def test_a_gpu_that_drops_out_of_the_cycle_is_refused(read):
    lines = [line for n, line in enumerate(CLEAN.splitlines()) if n < 400 or n % 3]
    with pytest.raises(BadFileError, match="which GPU is missing"):
        read(without_column("\n".join(lines), 1))


def test_gaps_unknowns_and_faults(read):
    log = read(
        "time,gpu,power (mW),temp\n0,0,100000,50\n1,0,[N/A],50\n2,0,300000,[Not Supported]\n"
        "3,0,hot,50\n4,0\nsoon,0,1,1\n4,0,300000,999\n1000,0,500000,50\n1001,0,500000,50\n1002,0,5"
    )
    (gpu,) = log.gpus.itertuples()
    assert (gpu.energy_kj, gpu.gap_s, gpu.mean_temp_c) == (pytest.approx(1.5), 996, 50)
    assert [(line, reason[:18]) for line, reason in log.problems] == [
        (5, 'power (mW) is "hot'),
        (6, "does not have the "),
        (7, "time is not a time"),
        (8, 'temp is "999"; exp'),
        (11, "the last line look"),
    ]


def test_dcgmi_dmon_hosts_and_mapped_columns(read):
    text = "#Entity   TMPTR  POWER\nID          C      W\nGPU 1     45   100.5\nGPU 0     N/A  50\n"
    assert read(text * 3).gpus[["gpu", "energy_kj"]].to_numpy().tolist() == [[0, 0.1], [1, 0.201]]
    text = "when,node,gpu,heat\n2026-01-01T01:00:00+01:00,a,0,50\n2026-01-01T00:00:00Z,b,0,60\n"
    gpus = read(text, columns=["timestamp=when", "temp_c=heat"]).gpus
    assert gpus[["host", "mean_temp_c"]].to_numpy().tolist() == [["a", 50], ["b", 60]]
    assert set(gpus.started_at) == {datetime.fromisoformat("2026-01-01")}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "timestamp, index, power.draw [W], temperature.gpu\n", "columns change"),
        (
            CLEAN.replace("2026/01/", "01/")
            .replace(" 23:", "/2026 23:")
            .replace(" 00:", "/2026 00:"),
            "--set dates",
        ),
        (HEADER + "\n", "no usable sample"),
    ],
    ids=["changed", "ambiguous", "empty"],
)
def test_what_cannot_be_read_is_named(read, text, message):
    with pytest.raises(BadFileError, match=message):
        read(text)


@pytest.mark.parametrize(
    "table",
    [
        "model,gpu,time,power,temp\nbert,0,5,300,60\n",
        "gpu,time,power,temp\nH100,5,300,60\n",
        "power_limit,time,power\n250,5,230\n",
    ],
)
def test_a_table_of_runs_is_no_telemetry(read, table):
    assert read(table) is None


CELLS = st.sampled_from(
    ["", "1", "2026/01/05 10:00:00", "1e999", "-5", '"', "[N/A]", "\0", "é", "#"]
)


@given(st.lists(st.lists(CELLS | st.text(max_size=4), min_size=6, max_size=8), max_size=8))
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_any_lines_give_a_summary_or_a_reason(read, rows):
    text = "\n".join([*CLEAN.splitlines()[:4], *map(",".join, rows), ""])
    try:
        assert read(text).gpus.sample_count.sum() >= 3
    except BadFileError as error:
        assert re.search("quote|columns change|dates", str(error))  # noqa: PT017
