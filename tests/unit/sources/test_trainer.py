"""The Trainer's folders: the speed of the steps that were really timed."""

import json
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.inhouse import FAULTS, ONE_GPU, read, write
from trainrank.sources.runs.trainer import read_folder

# What transformers 4.57.1 and 5.27.1 wrote as they trained a linear model on batches of 8. A
# callback counted `steps_taken` in the last call of train().
STATES = [
    *map(json.loads, Path(__file__).with_name("trainer_states.jsonl").read_text().splitlines())
]
UNKNOWABLE = ("restarted_when_done", "4.57.1 resumed_sparse")


@pytest.mark.parametrize("recorded", STATES, ids=lambda recorded: recorded["name"])
def test_what_the_real_trainer_wrote(tmp_path, recorded):
    name, state = recorded["name"], recorded["state"]
    write(tmp_path / "out/trainer_state.json", json.dumps(state))
    runs, problems = read(tmp_path / "out", ONE_GPU)
    if name.endswith(UNKNOWABLE):
        assert (runs, "speed" in problems[0]) == ([], True)
        return
    seconds = state["log_history"][-1]["train_runtime"]
    rate = pytest.approx(8 * recorded["steps_taken"] / seconds, rel=0.02)
    assert (runs[0]["samples_per_second"], "minutes" in runs[0]) == (rate, "resumed" not in name)
    assert runs[0]["status"] == ("failed" if "diverged" in name else "success")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("with_sample_count", (32, 2000, "success", 1.7)),
        ("resumed", (32, 0, "success", 1.7)),
        ("stopped_early", (32, 800, "success", 2.3)),
        ("diverged", (32, 2000, "failed", None)),
    ],
)
def test_faults(name, expected):
    (run,), _ = read(FAULTS / f"trainer_{name}", ["accelerator=H100"])
    seconds = round(60 * run.get("minutes", 0))
    assert (run["samples_per_second"], seconds, run["status"], run.get("final_loss")) == expected


def test_a_restart_that_took_no_step_has_no_speed():
    runs, (problem,) = read(FAULTS / "trainer_restarted_when_done", ["accelerator=H100"])
    assert (runs, "took no step" in problem) == ([], True)


@given(
    losses=st.lists(st.floats(0.3, 3), min_size=4, max_size=20),
    every=st.integers(10, 500),
    data=st.data(),
)
def test_any_restart_and_any_early_stop_give_the_true_rate(losses, every, data):
    """Each step takes a second and 64 samples."""
    steps = every * len(losses)
    resumed_at = every * data.draw(st.integers(0, len(losses) - 1))
    planned, seconds = steps * data.draw(st.integers(1, 4)), steps - resumed_at
    ends = pairwise(range(0, steps + 1, every))
    history = [{"step": end, "loss": loss} for (_, end), loss in zip(ends, losses, strict=True)]
    summed = sum(every * entry["loss"] for entry in history if entry["step"] > resumed_at)
    history += [
        {"train_runtime": seconds, "train_loss": summed / steps}
        | {"train_samples_per_second": 64 * planned / seconds}
    ]
    state = {"global_step": steps, "max_steps": planned, "log_history": history}
    fields, _ = read_folder("out", {"trainer_state.json": state})
    assert fields["train_samples_per_second"] == pytest.approx(64)
    assert ("train_runtime" in fields) == (resumed_at == 0)


@pytest.mark.parametrize(
    ("history", "status"),
    [
        ([{"loss": 0.5, "grad_norm": 1}, {"loss": 0.0, "grad_norm": 1e-4}], "success"),
        ([{"loss": 0.5, "grad_norm": 1}, {"loss": 0.4, "grad_norm": float("inf")}], "success"),
        ([{"loss": -0.02}, {"loss": 0.0}], "success"),
        ([{"loss": 0.5}, {"loss": 0.0}], "failed"),
        ([{"loss": 0.5}, {"loss": float("nan")}], "failed"),
    ],
)
def test_a_true_loss_of_zero_is_no_divergence(tmp_path, history, status):
    state = {"log_history": [*history, {"train_runtime": 60}]}
    write(tmp_path / "out/trainer_state.json", json.dumps(state))
    assert read(tmp_path / "out", ONE_GPU)[0][0]["status"] == status
