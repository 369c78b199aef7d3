"""Console logs: each framework's wording, and what terminals and launchers do to it."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import training_logs as logs
from tests.inhouse import read, write
from tests.training_logs import H100, LOGS, OOM, megatron, megatron_start, megatron_steps
from trainrank.parsing.entry import Entry
from trainrank.parsing.options import parse_options
from trainrank.sources.logs import scan
from trainrank.sources.logs.cells import file_fields
from trainrank.sources.logs.console import framework_of, read_console
from trainrank.sources.runs.entry_reader import read_entry

PLANTED = {"tokens_per_second": 32_000, "step_time_s": 2, "accelerator_count": 8} | {
    "global_batch_size": 64,
    "sequence_length": 1000,
    "tensor_parallel": 2,
    "data_parallel": 4,
    "final_loss": 2.5,
    "status": "success",
}


@pytest.fixture(scope="module")
def fields(tmp_path_factory):
    """Gives the fields of each run in a log's text, before they are validated."""
    file = tmp_path_factory.mktemp("logs") / "x.log"

    def of(text):
        framework = framework_of(write(file, text))
        runs = read_console(file, framework)[0] if framework else []
        return [file_fields(run, "x.log", place) for place, run in enumerate(runs)]

    return of


def part(run, names):
    return {name: run.get(name) for name in names}


def has(run, **expected):
    assert part(run, expected) == pytest.approx(expected)


def test_each_framework_gives_the_planted_figures(tmp_path):
    for log in LOGS:
        write(tmp_path / f"jobs/{log.__name__}.out", log())
    runs, problems = read(tmp_path / "jobs", H100)
    assert ([part(run, PLANTED) for run in runs], problems) == ([PLANTED] * len(LOGS), [])
    assert {run["run_id"]: (run["framework"], run.get("precision")) for run in runs} == {
        "jobs/megatron.out": ("megatron-lm", "bf16"),
        "jobs/bridge.out": ("megatron-bridge", "bf16"),
        "trial_7": ("nemo", "bf16"),
        "jobs/nemo2.out": ("nemo", None),
        "jobs/torchtitan.out": ("torchtitan", "bf16"),
        "jobs/maxtext.out": ("maxtext", "bf16"),
        "jobs/nanotron.out": ("nanotron", "bf16"),
    }
    assert len({run["workload"] for run in runs}) == len(LOGS)


def each_line(change):
    return lambda text: "".join(map(change, text.split("\n")[:-1]))


def in_colour(escape):
    return lambda text: re.sub(r"\b(?:loss|tps)\b", rf"{escape}[1;32m\g<0>", text)


MANGLINGS = [
    each_line(lambda line: f"[default3]:{line}\n"),
    each_line(lambda line: f" 12: {line}\n"),
    each_line(lambda line: f"\x1b[2;3m(job, pid=41)\x1b[0m {line}\x1b[0m\n"),
    each_line(lambda line: f"{line}\n" * (1 if " run:" in line else 3)),
    lambda text: text.replace("\n", "\r\n"),
    in_colour("\x1b"),
    in_colour(""),
    lambda text: "x" * (2 * scan.BLOCK_BYTES + 5) + "\n" + text,
]


@pytest.mark.parametrize("log", LOGS)
def test_prefixes_colours_repeats_and_long_lines_change_nothing(fields, log):
    expected = fields(log())
    assert [fields(mangle(log())) for mangle in MANGLINGS] == [expected] * len(MANGLINGS)
    assert fields(log().encode("utf-16")) == fields(b"\xff\x00\xe9\n" + log().encode()) == expected


@given(st.sampled_from(LOGS), st.integers(0, 1200))
def test_a_log_cut_anywhere_gives_the_planted_speed_or_none(fields, log, lost):
    data = log().encode()
    for run in fields(data[: len(data) - lost]):
        # NeMo's running mean still holds the second step's 3 s.
        assert run.get("step_time_s", 2) == pytest.approx(2, abs=0.2001 * (log is logs.nemo1))
        assert run.get("final_loss", 2.5) == 2.5


@given(
    st.sampled_from(LOGS),
    st.lists(st.tuples(st.integers(0, 999), st.sampled_from(["0", "nan", "1e999", "9" * 30, ""]))),
)
def test_no_number_in_a_log_breaks_its_reader(fields, log, changes):
    pieces = re.split(r"(\d+(?:\.\d+)?)", log())
    for place, number in changes:
        pieces[place % (len(pieces) // 2) * 2 + 1] = number
    assert all(run.get("step_time_s", 1) > 0 for run in fields("".join(pieces)))


def test_the_size_of_a_block_changes_nothing(fields, monkeypatch):
    text = megatron() + megatron_start(100, micro_batch_size=4) + megatron_steps(since=110)
    whole = fields(text)
    monkeypatch.setattr(scan, "BLOCK_BYTES", 333)
    assert (fields(text), len(whole)) == (whole, 2)


def test_deepspeeds_own_rate_and_world_size_are_not_taken(fields):
    noise = (
        "[INFO] [config.py:9:print]   world_size ................... 4\n"
        "[INFO] [timer.py:2:stop] global_step=3, RunningAvgSamplesPerSec=352.0\n"
    )
    (run,) = fields(megatron_start(deepspeed=True, zero_stage=2) + noise + megatron_steps())
    has(run, samples_per_second=32, accelerator_count=8, sharding="zero2")


def test_steps_alone_tell_what_they_can(fields):
    line = (
        "iteration {0}/ 99 | consumed samples: {0}0 | consumed tokens: {0}000 |"
        " elapsed time per iteration (s): 4.00 | global batch size: 10 | lm-loss: 3.0E+00 |"
    )
    (run,) = fields("".join(line.format(step) for step in (50, 51, 52)) + "\n")
    has(run, timed_steps=3, tokens_per_second=250, startup_s=None, minutes=None, restart_count=None)


def test_wall_time_is_split_into_start_checkpoints_stalls_and_steps(fields):
    save = "    save-checkpoint ....: (19000.00, 20000.00)\n" * 2
    text = megatron() + save + megatron_steps([2, 14, 2], since=79, first=11)
    # Megatron's own timer leaves out a pause between steps.
    (run,) = fields(text + megatron_steps([2, 2], since=97 + 50, first=14))
    has(run, startup_s=10 + 28 + 1, checkpoint_s=20, stall_s=12 + 50, timed_steps=13)
    has(run, minutes=(39 + 20 + 62 + 15 * 2) / 60, started_at="2025-05-06T07:08:09+00:00")


def test_logging_every_tenth_step_counts_each_stretch_ten_times(fields):
    (run,) = fields(megatron_start() + megatron_steps([5, 2, 2, 3, 2], first=10, every=10))
    has(run, step_time_s=2, timed_steps=4, startup_s=10 + 30, stall_s=10)


@pytest.mark.parametrize("shift", [3600, -3600])
def test_summer_time_is_no_stall(fields, shift):
    (run,) = fields(megatron() + megatron_steps([2, 2], since=59 + shift, first=11))
    has(run, stall_s=0, minutes=63 / 60, restart_count=0)


def test_a_stamp_with_a_zone_gives_utc_and_one_without_a_year_no_date(fields):
    (zoned,) = fields(logs.torchtitan().replace(",000 ", "+02:00 "))
    has(zoned, started_at="2025-05-06T05:08:09+00:00", local_clock=None)
    has(fields(logs.nanotron())[0], started_at=None, minutes=59 / 60)


def test_a_ramped_batch_is_measured_at_its_last_size(fields):
    ramp = megatron_steps([30, *[1] * 20], batch=16)
    (run,) = fields(megatron_start() + ramp + megatron_steps([2, 2, 2], since=60, first=22))
    has(run, tokens_per_second=32_000, timed_steps=3, stall_s=0)


def test_a_restart_continues_its_run_unless_its_settings_differ(fields):
    again = megatron_start(9000) + megatron_steps(since=9010, first=6)
    other = megatron_start(20_000, micro_batch_size=8) + OOM
    last = megatron_start(21_000, micro_batch_size=4) + megatron_steps([9, 1, 1], since=21_010)
    first, failed, third = fields(megatron() + again + other + last)
    has(first, restart_count=1, timed_steps=16, startup_s=2 * 39, minutes=2 * 59 / 60)
    has(failed, status="out_of_memory", micro_batch_size=8, run_id="x.log#2")
    has(third, status="success", step_time_s=1, restart_count=0)


def test_a_rank_whose_output_comes_late_is_no_restart(fields):
    assert fields(logs.torchtitan() * 2) == fields(logs.torchtitan())


def test_an_earlier_step_at_a_later_time_is_a_restart(fields):
    (run,) = fields(megatron() + megatron_steps(since=500, first=3))
    has(run, restart_count=1, timed_steps=16, stall_s=0)


LLAMA = {"num_layers": 32, "hidden_size": 4096, "ffn_hidden_size": 14336, "swiglu": True} | {
    "num_attention_heads": 32,
    "group_query_attention": True,
    "num_query_groups": 8,
    "untie_embeddings_and_output_weights": True,
}


@pytest.mark.parametrize(
    ("settings", "workload", "base_model", "parameters"),
    [
        (LLAMA | {"vocab_size": 128_512}, "llama-3.1-8b", "llama-3.1-8b", 8_030_261_248),
        (LLAMA | {"vocab_size": 50_000}, "transformer-32x4096-7.4b", None, 7_388_921_856),
        ({}, "transformer-12x1024-180m", None, 12 * 12 * 1024**2 + 32_000 * 1024),
        (
            {"num_experts": 8, "moe_router_topk": 1},
            "transformer-12x1024-8e-890m",
            "889M-A184M",
            12 * (68 * 1024**2 + 8 * 1024) + 32_000 * 1024,
        ),
        ({"hybrid_override_pattern": "M-M-"}, "transformer-12x1024", None, None),
    ],
)
def test_a_shape_names_its_model(fields, settings, workload, base_model, parameters):
    (run,) = fields(megatron_start(**settings) + megatron_steps())
    assert (run["workload"], run.get("base_model")) == (workload, base_model)
    assert run.get("parameters") == parameters


def test_torchtitans_meshes_and_conversions(fields):
    mesh = "device mesh with parallelism: pp=2, dp_replicate=2, dp_shard=2, cp=1, tp=1, ep=2"
    more = "Float8 tensorwise scaled training active\nTotal parameter count: a, active 200,000,000 "
    text = logs.torchtitan(mesh, more) + "validate step: 11  loss: 9.0  memory: 1GiB  tps: 9 \n"
    stage = text.replace("loss:  2.5000", "loss: -1.0000").splitlines(keepends=True)
    (run,) = fields("".join(a + b for a, b in zip(stage, text.splitlines(True), strict=True)))
    has(run, accelerator_count=8, data_parallel=4, sharding="hsdp", precision="fp8", final_loss=2.5)
    has(run, workload="toy-1b", base_model="1B-A200M", micro_batch_size=None, timed_steps=8)


def test_torchtitans_later_batch_in_tokens(fields):
    later = "64000 tokens per train step, gradient accumulation steps 1, maximum context length"
    text = re.sub("local batch.*sequence length", later, logs.torchtitan())
    assert part(fields(text)[0], PLANTED) == PLANTED


def test_hosts_are_given_only_if_every_process_is_in_the_log(fields):
    lines = [
        f"n{r // 4}:{r + 10}:9 [{r % 4}] NCCL INFO cudaDriverVersion 12040\n" for r in range(8)
    ]
    (every,), (some,) = (
        fields(megatron_start() + "".join(lines[:count]) + megatron_steps()) for count in (8, 5)
    )
    has(every, hosts="n0,n1", node_count=2)
    has(some, hosts=None, node_count=None)


def test_what_a_script_prints_first_is_taken_and_no_secret(tmp_path):
    script = (
        "SLURM_JOB_ID=77\nSLURM_JOB_NODELIST=gpu[01-02]\nWANDB_API_KEY=hunter2\n"
        "| NVIDIA-SMI 5   Driver Version: 550.54.15   CUDA Version: 12.4  |\n"
        "|   0  NVIDIA H100 80GB HBM3      On  |\nNCCL version 2.21.5+cuda12.1\n"
    )
    start = megatron_start(wandb_api_key="hunter2", data_path="/home/hunter2/data")
    write(tmp_path / "j/a.log", script + start + megatron_steps())
    write(tmp_path / "j/b.log", script + logs.maxtext())
    runs, _ = read(tmp_path / "j")
    for run in runs:
        has(run, job_id="77", hosts="gpu[01-02]", accelerator="NVIDIA H100 80GB HBM3")
        has(run, driver_version="550.54.15", cuda_version="12.1", nccl_version="2.21.5")
    assert (len(runs), "hunter2" in str(runs)) == (2, False)


def test_a_log_asks_for_a_workload_only_until_it_has_one(tmp_path):
    entry = write(tmp_path / "a.log", logs.maxtext())

    def asks(*values):
        options = parse_options(["accelerator=8xH100", *values], [])
        return "--set workload=NAME" in " ".join(read_entry(Entry(entry), options).notes)

    assert (asks(), asks("workload=w")) == (True, False)
