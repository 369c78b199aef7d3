"""Offline and unfinished W&B runs, in folders that the real library writes."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.commands import answer
from tests.inhouse import read, unplaced, wandb_folder, write
from trainrank.errors import BadFileError
from trainrank.parsing.entry import Entry
from trainrank.sources.runs import tracker_folders, wandb_log, wandb_offline

# This machine has no GPU, so the client is told of two, as its monitor of the system would.
TRAINING = """
import time, wandb
from wandb.proto.wandb_internal_pb2 import EnvironmentRecord

def start(name):
    config = {"seq_len": 2048, "out": "/scratch/alice/x", "hub_token": "hush", "opt": {"a": 1}}
    settings = wandb.Settings(x_disable_stats=True, username="alice", host="gpu07")
    run = wandb.init("vision-team", "llama", id=name, config=config, settings=settings)
    run._interface.publish_environment(EnvironmentRecord(gpu_type="Tesla T4", gpu_count=2))
    return run

run = start("good-1")
run.config.update({"seq_len": 4096, "long": "x" * 70_000}, allow_val_change=True)
run.define_metric("loss", summary="min")
print("hush")
for step in range(300):
    rate = 5 if step < 2 or step % 4 == 3 else 1000
    run.log({"train": {"tokens_per_second": rate}, "pace": rate, "loss": 1 + step % 7})
for watts in (60, 70):
    run._interface.publish_stats({"gpu.0.powerWatts": watts, "gpu.0.gpu": 90})
run.log({"weights": wandb.Histogram([1, 2, 3])})
run.summary["dropped"] = 1
del run.summary["dropped"]
time.sleep(1)
run.finish()

run = start("bad")
time.sleep(1)
run.finish(exit_code=3)
"""


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("offline")
    variables = {
        "PATH": os.environ["PATH"],
        "HOME": str(folder),
        "SLURM_JOB_ID": "4711",
        "SLURM_JOB_USER": "alice",
        "WANDB_MODE": "offline",
        "WANDB_BASE_URL": "http://127.0.0.1:9",
        "WANDB_ERROR_REPORTING": "false",
    }
    subprocess.run([sys.executable, "-c", TRAINING], cwd=folder, env=variables, check=True)
    return folder / "wandb"


@pytest.fixture
def good(written, tmp_path):
    [folder] = written.glob("offline-run-*-good-1")
    return shutil.copytree(folder, tmp_path / folder.name, ignore=shutil.ignore_patterns("logs"))


@pytest.fixture(scope="module")
def log(written):
    return next(written.glob("offline-run-*/run-good-1.wandb")).read_bytes()


def test_a_folder_of_offline_runs(written):
    runs, problems = read(written)
    good, bad = sorted(runs, key=lambda run: run["run_id"], reverse=True)
    expected = {
        "run_id": "good-1",
        "workload": "llama",
        "status": "success",
        "accelerator": "Tesla T4",
        "accelerator_count": 2,
        "tokens_per_second": 1000,
        "sequence_length": 4096,
        "final_loss": 6,
        "job_id": "4711",
        "hosts": "gpu07",
    }
    assert (problems, {name: good.get(name) for name in expected}) == ([], expected)
    assert 1 <= good["minutes"] * 60 < 120
    other = json.loads(good["other"])
    assert (other["config.opt.a"], other["sampled_power_w"]) == ("1", "65.0")
    assert not [name for name in other if "dropped" in name or "weights" in name]
    assert (bad["status"], bad["failure"]) == ("failed", "exit code 3")


def test_what_add_files_names_nobody_and_gives_the_same_run(home, good, monkeypatch):
    runs, _ = read(good)
    answer("add", good)
    [filed] = (home.inbox / good.name).rglob("*")
    assert not [word for word in ("alice", "hush", "vision-team") if word in filed.read_text()]
    monkeypatch.setitem(sys.modules, "wandb.proto.wandb_internal_pb2", None)
    assert unplaced(read(filed.parent)[0]) == unplaced(runs)
    assert "pip install '.[wandb]'" in read(good)[1][0]
    write(filed, '{"run_id": "edited"}')
    assert "is not as trainrank wrote it" in read(filed.parent)[1][0]


def test_a_mapped_metric_of_a_long_run_has_the_median_of_a_sample(good, monkeypatch):
    monkeypatch.setattr(wandb_offline, "_SAMPLE_SIZE", 32)
    documents = tracker_folders.read_documents(Entry(good), good.name, tracker_folders.WANDB)
    cells, _ = tracker_folders.record_of(good.name, tracker_folders.WANDB, documents, ["pace"])
    assert cells["summary.pace"] == "\x021000.0"


@pytest.mark.parametrize("end", [b"", b"\0" * 50_000])
def test_a_run_without_its_end_is_unfinished(good, log, end):
    (good / "run-good-1.wandb").write_bytes(log[: 32_768 * 4] + end)
    [run], _ = read(good)
    assert (run["status"], run["tokens_per_second"]) == ("unfinished", 1000)


@given(st.floats(0, 1))
def test_a_file_that_is_cut_anywhere_gives_its_first_records(written, log, share):
    (written.parent / "cut").write_bytes(log[: int(len(log) * share)])
    numbers = [record.num for record in wandb_log.read_records(written.parent / "cut")]
    assert numbers == list(range(1, len(numbers) + 1))
    assert numbers or share < 0.01


def test_bad_files_are_refused(good, log, monkeypatch):
    for data, reason in (
        (b"", "holds no run yet"),
        (b"some text", "is not a log"),
        (log[:40_000] + b"?" + log[40_001:], "is damaged at byte 32,768"),
        (log[:32_768] + bytes(32_768) + log[65_536:], "is damaged at byte 32,768"),
    ):
        (good / "run-good-1.wandb").write_bytes(data)
        runs, [problem] = read(good)
        assert (runs, f"run-good-1.wandb {reason}" in problem) == ([], True)
    (good / "run-good-1.wandb").write_bytes(log)
    for module, limit in (
        (wandb_offline, "MOST_NAMES"),
        (wandb_log, "MAX_RECORD_BYTES"),
        (wandb_log, "MAX_FILE_BYTES"),
    ):
        with monkeypatch.context() as patch, pytest.raises(BadFileError, match="the limit of"):  # noqa: PT012
            patch.setattr(module, limit, 3)
            wandb_offline.digest_of(good / "run-good-1.wandb", {})


def test_a_summary_is_read_as_it_always_was(tmp_path, log):
    folder = wandb_folder(tmp_path / "run-20250102_030405-abc")
    before = read(folder)
    write(folder / "run-abc.wandb", log)
    assert read(folder) == before


def test_metadata_beside_the_file_counts(good):
    metadata = {"startedAt": "2025-01-02T03:04:05.5", "slurm": {"job_num_nodes": "3"}}
    write(good / "files/wandb-metadata.json", json.dumps(metadata))
    [run], _ = read(good)
    assert (str(run["started_at"]), run["accelerator_count"]) == ("2025-01-02 03:04:05.500000", 6)
    assert "hosts" not in run
