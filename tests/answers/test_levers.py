"""power, layouts and health, from files to answers."""

import itertools

import numpy as np
import pytest

from tests.commands import answer, ask, details_of, screen_of
from tests.inhouse import write
from tests.telemetry import AMBIENT_C, TIME_CONSTANT_S, query_gpu_log
from trainrank.errors import UserError

# At 600 W these span 12 °C.
HEALTHY = [0.06, 0.06, 0.06, 0.06, 0.06, 0.06, 0.06, 0.08]
FAILING = [0.06, 0.06, 0.06, 0.125, 0.06, 0.06, 0.06, 0.08]


def faults(run):
    names = ("is_hot_spot", "is_straggler", "is_cooling_worse", "is_lost", "is_throttled")
    return {(row["gpu"], name) for row in answer("health", run) for name in names if row[name]}


def test_a_failing_cooler_is_found_and_a_healthy_node_raises_nothing(home, publish, tmp_path):
    runs = "run,model,gpu,minutes\ngood,w,8xH100,15\nbad,w,8xH100,18\nbrief,v,8xH100,2\n"
    write(home.inbox / "runs.csv", runs)
    logs = {"good": HEALTHY, "brief": HEALTHY, "bad": FAILING}
    for day, (run, rises) in enumerate(logs.items()):
        file = write(tmp_path / "gpus.csv", query_gpu_log(rises, day=day, seed=day))
        assert ask("add", file, "--set", f"run_id={run}").exit_code == 0
    write(home.inbox / "steady.csv", query_gpu_log(HEALTHY, seconds=60, is_steady=True, day=-1))
    lines = (
        f"lost,{t},{n},{'[GPU is lost]' if n and t > 40 else 60},0x88"
        for t in range(99)
        for n in (0, 1)
    )
    write(home.inbox / "lost.csv", "\n".join(["run_id,time,gpu,temp,throttle_reasons", *lines]))
    publish()
    assert faults("good") == faults("brief") == faults("steady.csv") == set()
    assert faults("bad") == {
        (3, f"is_{f}") for f in ("hot_spot", "straggler", "cooling_worse", "throttled")
    }
    assert faults("lost") == {(1, "is_lost"), (0, "is_throttled"), (1, "is_throttled")}
    unfitted = screen_of("health", "steady.csv", "--power", 700)
    assert "no forecast of temperature: power never varied" in unfitted
    assert "a fault in 2 of your 5 runs" in screen_of("health")
    assert "1 of 8 GPUs had a fault: GPU 3 ran" in screen_of("health", "bad")
    assert "GPU 3 held the others back" in screen_of("health", "bad")
    assert "Throttled by heat" in details_of("health", "bad")
    assert "no fault was found on 8 GPUs" in screen_of("health", "good")

    gpus = answer("health", "good", "--power", "900W", "--limit", 85)
    for gpu, rise in zip(gpus, HEALTHY, strict=True):
        assert (gpu["rise_c_per_w"], gpu["held_out_error_c"] < 0.7) == (
            pytest.approx(rise, rel=0.03),
            True,
        )
        assert gpu["time_constant_low"] <= TIME_CONSTANT_S <= gpu["time_constant_high"]
        assert gpu["expected_temp_low"] <= AMBIENT_C + 900 * rise <= gpu["expected_temp_high"]
        assert 0.93 < gpu["highest_cap_w"] / (60 / rise) < 1
    assert gpus[0]["seconds_to_limit"] is None
    assert gpus[7]["seconds_to_limit"] == pytest.approx(TIME_CONSTANT_S * np.log(6), rel=0.15)
    planned = screen_of("health", "good", "--power", 900)
    assert "remove 7.20 kW" in planned
    assert "°C on GPU 7 (95% interval" in planned
    assert "which is over the limit of 83 °C" in planned
    assert "which is under the limit of 120 °C" in screen_of("health", "good", "--limit", 120)

    energy = {r["run_id"]: r["energy_kj"] for r in answer("query", "from inhouse_runs")}
    assert energy["good"] == pytest.approx(sum(gpu["energy_kj"] for gpu in gpus))
    mean_w = np.mean([gpu["mean_power_w"] for gpu in answer("health", "bad")])
    assert (energy["bad"], energy["brief"]) == (pytest.approx(8 * mean_w * 18 * 0.06), None)
    assert "a GPU of run bad was throttled by heat" in details_of("compare", "good", "bad")

    for file in home.inbox.glob("gpus*"):
        file.unlink()
    publish()
    assert len(answer("health")) == 34
    with pytest.raises(UserError, match="Did you mean good"):
        ask("health", "goood")


def grid():
    """Pipelines cost 20% and tensor parallelism 10%; a large micro-batch gains 15% if it fits."""
    random, lines = np.random.default_rng(0), ["model,gpu,tp,pp,mbs,sharding,tokens/s"]
    for tp, pp, mbs, sharding in itertools.product((1, 2), (1, 2), (1, 4), ("zero1", "zero3")):
        speed = 1e5 * 0.9 ** (tp - 1) * 0.8 ** (pp - 1) * (1.15 if mbs == 4 else 1)
        for _ in range(2):
            cell = "OOM" if mbs == 4 and tp == 1 else speed * np.exp(random.normal(0, 0.004))
            lines.append(f"w,16xH100,{tp},{pp},{mbs},{sharding},{cell}")
    return "\n".join([*lines, "w,16xH100,8,1,1,zero1,crashed", "w,8xH100,1,1,1,zero1,50000"])


def test_caps_that_a_job_never_reaches_have_no_winner(home, publish):
    rows = [f"w,1xH100,{cap},{minutes},39" for cap, minutes in ((700, 10), (500, 8.7), (300, 10))]
    write(home.inbox / "r.csv", "\n".join(["model,gpu,power_cap,minutes,average_power", *rows]))
    publish()
    assert "no cap was reached: each accelerator drew at most 39 W" in screen_of("power", "w")


def test_a_planted_layout_grid(home, publish):
    write(home.inbox / "grid.csv", grid())
    publish()
    rows = answer("layouts", "w", "--count", 16)
    names = ("tensor_parallel", "pipeline_parallel", "micro_batch_size", "data_parallel")
    assert [rows[0][name] for name in ("rank", *names)] == [1, 2, 1, 4, 8]
    failed = {
        (r["tensor_parallel"], r["micro_batch_size"], r["outcome"]) for r in rows if not r["rank"]
    }
    assert failed == {(1, 4, "out_of_memory"), (8, 1, "failed")}
    effects = {(e["choice"], e["level"]): e for e in answer("query", "from layout_effects")}
    assert {key: (e["effect"], e["matches"]) for key, e in effects.items()} == {
        ("tensor_parallel", "2"): (pytest.approx(-0.1, abs=0.01), 4),
        ("tensor_parallel", "8"): (None, 0),
        ("pipeline_parallel", "2"): (pytest.approx(-0.2, abs=0.01), 6),
        ("micro_batch_size", "4"): (pytest.approx(0.15, abs=0.01), 4),
        ("sharding", "zero3"): (pytest.approx(0, abs=0.01), 6),
    }
    assert effects["micro_batch_size", "4"]["out_of_memory_count"] == 4
    shown = screen_of("layouts", "w")
    assert "17 layouts, of which 5 failed" in shown
    assert "The fastest has tensor parallel 2, pipeline parallel 1, sharding zero" in shown
    assert "pipeline parallel from 1 to 2 is associated with −20% in speed" in shown
    assert "4 of 8 layouts" in details_of("layouts")
    assert "only one parallel layout" in screen_of("layouts", "w", "--count", 8)


def test_power_sweeps(home, publish):
    caps = [(400, 1900, 100), (300, 1700, 104), (250, 1500, 115), (200, 1200, 160)]
    lines = [
        f"w,2xH100,{batch},{cap},{clock * wobble},{minutes * wobble},{cap}"
        for cap, clock, minutes in caps
        for batch, wobble in ((8, 1), (16, 0.99), (16, 1.01))
    ]
    lines += [f"w,2xH100,32,400,{clock},{minutes}," for _, clock, minutes in caps]
    header = "model,gpu,batch,power_cap,clock,minutes,average_power"
    write(
        home.inbox / "r.csv",
        "\n".join([header, *lines, "w,4xH100,8,400,,50,400", "w,2xH100,8,,,90,"]),
    )
    publish()

    def marked(rows, mark):
        return [row["setting"] for row in rows if row[mark]]

    rows = answer("power", "w", "--batch", 8, "--budget", "12kW", "--overhead", 200)
    assert [row["energy_saving"] for row in rows] == pytest.approx([0, 0.22, 0.28125, 0.2])
    marks = ("is_pareto", "is_lowest_energy", "is_lowest_energy_time", "is_lowest_tolerated")
    assert [marked(rows, mark) for mark in marks] == [[400, 300, 250], [250], [300], [300]]
    assert [row["accelerators_in_budget"] for row in rows] == [20, 24, 26, 30]
    assert rows[1]["budget_gain"] == pytest.approx(24 / 20 / 1.04 - 1)
    assert "1 similar result with no stated power cap" in screen_of("power", "w", "--batch", 8)
    repeated = answer("power", "--batch", 16, "--slowdown", "20%")
    assert marked(repeated, "is_lowest_tolerated") == [250]
    assert repeated[1]["slowdown_low"] < 0.04 < repeated[1]["slowdown_high"] < 0.1
    assert repeated[1]["energy_saving_low"] < 0.22 < repeated[1]["energy_saving_high"]
    clocks = answer("power", "--batch", 32)
    assert {(row["lever"], row["is_lowest_energy"]) for row in clocks} == {("clock_mhz", None)}
    assert len(answer("power")) == 12

    assert "In your 3 sweeps" in screen_of("power")
    assert "least at a power cap of 250 W: 28% less energy (95%" in screen_of(
        "power", "--batch", 16
    )
    assert "9.00 kW trains most with" in screen_of("power", "w", "--batch", 16, "--budget", "9kW")
    assert "the energy is unknown" in screen_of("power", "--batch", 32)
    for typed, read in (("0.5", "50%"), ("1", "1%")):
        assert f"{read} more time" in screen_of("power", "--batch", 8, "--slowdown", typed)
        warned = ask("power", "--slowdown", typed, "--format", "csv").stderr
        assert f"--slowdown {typed} is read as {read}." in warned
    for plain in ("0", "5", "10", "0.5%"):
        assert "is read as" not in ask("power", "--slowdown", plain).output


def test_a_cap_that_saves_nothing_and_a_workload_without_a_sweep(home, publish):
    runs = ["w,1xV100,250,10,190", "w,1xV100,200,11,190", "v,1xV100,,9,"]
    write(home.inbox / "r.csv", "\n".join(["model,gpu,power_cap,minutes,average_power", *runs]))
    publish()
    shown = screen_of("power", "w")
    assert "no lower power cap saves energy against 250 W" in shown
    assert "Every lower power cap takes over 5% more time" in shown
    assert "You have no runs of v at several power caps" in screen_of("power", "v")
    header = ask("power", "w", "--format", "csv").stdout.splitlines()[0]
    assert ask("power", "v", "--format", "csv").stdout.splitlines() == [header]
