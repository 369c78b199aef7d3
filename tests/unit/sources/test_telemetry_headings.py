"""The names and units of the tools that log sensors, and logs that only look readable."""

import json

import pytest

from tests.telemetry import read_log, remarks_of, values_of
from trainrank.errors import BadFileError
from trainrank.sources.telemetry import blocks

START = 1_750_000_000
SENSORS = ("mean_temp_c", "max_memory_temp_c", "mean_power_w", "mean_clock_mhz", "idle_share")


def table(header, cells):
    """Eleven seconds of two GPUs."""
    return [header, *(cells.format(t=START + t, g=g) for t in range(11) for g in (0, 1))]


def amd_metric(time, gpu):
    def reading(value, unit):
        return {"value": value, "unit": unit}

    return {
        "timestamp": time,
        "gpu": gpu,
        "usage": {"gfx_activity": reading(90, "%"), "vcn_activity": ["N/A", "N/A"]},
        "power": {"socket_power": reading(600, "W")},
        "clock": {"gfx_0": {"clk": reading(2000, "MHz"), "max_clk": reading(2100, "MHz")}},
        "temperature": {"edge": "N/A", "hotspot": reading(70, "C"), "mem": reading(55, "C")},
    }


AMD_TURNS = [[amd_metric(START + t, gpu) for gpu in (0, 1)] for t in range(11)]
ROCM = {
    "Device ID": "0x738c",
    "Node ID": "{g}",
    "Temperature (Sensor edge) (C)": "50.0",
    "Temperature (Sensor junction) (C)": "70.0",
    "Temperature (Sensor memory) (C)": "55.0",
    "sclk clock speed:": "(2000Mhz)",
    "Max Graphics Package Power (W)": "750.0",
    "Current Socket Graphics Package Power (W)": "600.0",
    "GPU use (%)": "90",
}
ROCM_TURN = [",".join(["device", *ROCM])]
ROCM_TURN += [",".join([f"card{g}", *ROCM.values()]).format(g=g) for g in (0, 1)]
LOGS = {
    "DCGM's new names": table(
        "time,gpu,DCGM_FI_DEV_GPU_TEMP_CELSIUS,DCGM_FI_DEV_MEMORY_TEMP_CELSIUS,"
        "DCGM_FI_DEV_BOARD_POWER_WATTS,DCGM_FI_DEV_SM_CLOCK_HERTZ,DCGM_FI_DEV_GPU_UTIL_RATIO,"
        "DCGM_FI_DEV_MEMORY_CLOCK_HERTZ,DCGM_FI_DEV_FB_USED_BYTES",
        "{t},{g},70,55,600,2e+09,0.9,2619000000,1",
    ),
    "a row of units": table(
        "time,gpu,temp,mem_temp,power,clock,util\n,,[°F],K,mW,GHz,0-1",
        "{t},{g},158,328.15,600000,2,0.9",
    ),
    "an index of rows": table(
        "index,time,gpu,temp,mem_temp,power,clock,util", "7,{t},{g},70,55,600,2000,90"
    ),
    "amd-smi metric with lists": table(
        "timestamp,gpu,gfx_activity,vcn_activity,socket_power,gfx_0_clk,mem_0_clk,edge,hotspot,mem",
        "{t},{g},90,\"['N/A', 'N/A']\",600,2000,900,50,70,55",
    ),
    "amd-smi metric with only an edge": table(
        "timestamp,gpu,gfx_activity,socket_power,gfx_0_clk,edge,hotspot,mem",
        "{t},{g},90,600,2000,70,N/A,55",
    ),
    "amd-smi metric as JSON": "".join(json.dumps(turn, indent=4) + "\n" for turn in AMD_TURNS),
    "amd-smi metric with gpu_data": [json.dumps({"gpu_data": turn}) for turn in AMD_TURNS],
    "amd-smi monitor as CSV": table(
        "timestamp,gpu,xcp,power_usage,hotspot_temperature,memory_temperature,gfx_clk,gfx,mem",
        "{t},{g},0,600,70,55,2000,90,3",
    ),
    "amd-smi monitor": table(
        "'CTRL' + 'C' to stop watching output:\n"
        " TIMESTAMP  GPU  POWER   GPU_T   MEM_T   GFX_CLK   GFX%   MEM%   ENC%      VRAM_USAGE",
        "{t}    {g}  600 W   70 °C   55 °C  2000 MHz   90 %    1 %    N/A    2.9/ 15.9 GB",
    ),
    "an older amd-smi monitor in a loop": [
        "GPU  POWER  GPU_TEMP  MEM_TEMP  GFX_UTIL  GFX_CLOCK  MEM_UTIL  MEM_CLOCK",
        *(f"  {g}  600 W     70 °C     55 °C      90 %   2000 MHz   0 %  900 MHz" for g in (0, 1)),
    ]
    * 11,
    "rocm-smi in a loop": ["WARNING: a low-power state", *[*ROCM_TURN, ""] * 11],
    "rocm-smi as JSON": [json.dumps({"card0": ROCM, "card1": ROCM, "system": {"Driver": "6"}})]
    * 11,
}


@pytest.mark.parametrize("tool", LOGS)
def test_each_tools_names_and_units_are_known(tool):
    log = read_log(LOGS[tool], "interval_s=1")
    assert values_of(log, "host", "gpu", "energy_kj", *SENSORS) == [
        [None, gpu, 6, 70, 55, 600, 2000, 0] for gpu in (0, 1)
    ]
    assert (log.problems, remarks_of(log)) == ([], "")


def test_amd_has_no_usual_interval():
    log = read_log(LOGS["an older amd-smi monitor in a loop"])
    assert values_of(log, "energy_kj") == [[None], [None]]
    assert log.layout.format == "amd-smi monitor telemetry as text"


def test_the_partitions_of_an_amd_gpu_count_once():
    log = read_log(table("timestamp,gpu,xcp,power_usage", "{t},{g},{g},600"))
    assert (values_of(log, "energy_kj"), "partitions" in remarks_of(log)) == ([[6]], True)


def test_a_repeated_row_of_units_is_no_fault():
    lines = table("time,gpu,power\n,,W", "{t},{g},600")
    log = read_log([*lines[:5], lines[0], *lines[5:]])
    assert (values_of(log, "energy_kj"), log.problems) == ([[6], [6]], [])


@pytest.mark.parametrize(
    "heading", ["DCGM_FI_DEV_SOCKET_WATTS", "rail_power_avg", "power (%)", "Leistung [W]"]
)
def test_a_sensor_that_is_not_understood_is_named(heading):
    log = read_log(table(f"time,gpu,temp,{heading},memory.used [MiB]", "{t},{g},60,50,9"))
    assert values_of(log, "mean_power_w") == [[None], [None]]
    assert remarks_of(log).startswith(f"Not read: {heading}. --map")


@pytest.mark.parametrize(
    ("heading", "cell", "idle_share", "remark"),
    [
        ("util", "0.9", 0, "read as a fraction"),
        ("util", "1", None, "left unknown"),
        ("util (fraction)", "1", 0, ""),
        ("utilization.gpu [%]", "0.9", None, "left unknown"),
        ("utilization.gpu [%]", "1", 1, ""),
        ("util", "1 %", 1, ""),
        ("util", "0", 1, ""),
    ],
)
def test_utilisation_up_to_one(heading, cell, idle_share, remark):
    log = read_log(table(f"time,gpu,power,{heading}", "{t},{g},650," + cell))
    assert values_of(log, "idle_share") == [[idle_share]] * 2
    assert remark in remarks_of(log) if remark else not remarks_of(log)


def test_an_idle_start_does_not_make_per_cent_a_fraction(monkeypatch):
    monkeypatch.setattr(blocks, "_BLOCK_BYTES", 200)
    lines = [f"{START + t},0,300,{0.5 if t < 75 else 90}" for t in range(100)]
    log = read_log(["time,gpu,power,util", *lines])
    assert (values_of(log, "idle_share"), remarks_of(log)) == ([[0.75]], "")


@pytest.mark.parametrize(
    ("heading", "cells", "expected"),
    [
        ("clock", ["1,980", "1.980", "990"], 1650),
        ("clock", ["1 980", "1\u202f980", "1'980", "990"], 1732.5),
        ("clock (GHz)", ["1.980"], 1980),
        ("power", ["1,200", "900"], 1050),
        ("power", ["1.200", "900"], 1050),
        ("power (mW)", ["300,000"], 300),
        ("power", ["1,200", "16,400"], 8.8),
        ("power", ["1.200", "1.400"], 1.3),
    ],
)
def test_thousands_are_not_taken_for_decimals(heading, cells, expected):
    log = read_log([f"time;{heading}", *(f"{START + t};{cell}" for t, cell in enumerate(cells))])
    column = "mean_clock_mhz" if "clock" in heading else "mean_power_w"
    assert values_of(log, column) == [[expected]]


def test_a_stray_text_among_the_indexes_is_no_gpu():
    header, *lines = table("time,gpu,power", "{t},{g},600")
    log = read_log([header, f"{START},#DIV/0!,600", *lines])
    assert (len(log.gpus), log.problems) == (2, [(2, "gpu is not an index")])


NO_HEADER = "sensor log without a header"


@pytest.mark.parametrize(
    ("lines", "reason"),
    [
        (["2025/03/04 10:00:00.000, NVIDIA H100, 0, 60, 300.00, [N/A], P0"] * 3, NO_HEADER),
        (["0, 300.00 W, 100 %"], NO_HEADER),
        (["0, 60, 300.00", "1, 61, 310.00"], NO_HEADER),
        (["1: 2025/03/04 10:00:00.000;0;300,00 W"] * 3, NO_HEADER),
        (["    0   300    60     -   100"] * 3, NO_HEADER),
        (["2025-03-04T10:00:00Z,DCGM_FI_DEV_GPU_TEMP,0,node-a,60"] * 3, NO_HEADER),
        (table("time,gpu0_power,gpu1_power", "{t},1,2"), "not known: gpu0_power and gpu1_power"),
        (table("time,gpu,metric,y", "{t},{g},DCGM_FI_DEV_GPU_TEMP,2"), "a row per metric"),
        (["GPU: 0", "    POWER:", "        SOCKET_POWER: 600 W"], "amd-smi metric.*--csv"),
        (["===== ROCm System Management Interface ====="], "rocm-smi.*--csv"),
    ],
)
def test_what_looks_like_a_log_is_told_so(lines, reason):
    with pytest.raises(BadFileError, match=reason):
        read_log(lines)


@pytest.mark.parametrize(
    "lines",
    [
        ["bert,H100,8,2025-03-04 10:00:00,12.5"] * 3,
        ["1,2,3", "4,5,6"],
        ["timestamp,workload,avg_power,peak_power", "2025-03-04 10:00:00,bert,300,400"],
        ["run,metric,value", "a,throughput,100", "a,power,300"],
        ["time,metric,value", "2025-03-04 10:00:00,loss,2.5"],
    ],
)
def test_other_tables_are_left_to_the_readers_of_runs(lines):
    assert read_log(lines) is None
