"""Training logs as entries: which files are logs, their status, notes and options."""

import json

import pytest

from tests import training_logs as logs
from tests.inhouse import collect_env, read, write
from tests.training_logs import H100, OOM, megatron, megatron_start, megatron_steps
from trainrank.parsing.entry import Entry
from trainrank.parsing.options import Options
from trainrank.sources.logs.job import job_in_name
from trainrank.sources.runs.entry_reader import read_entry
from trainrank.sources.runs.inventory import take_inventory


def test_how_a_job_ended_gives_its_status(tmp_path):
    only_counted = megatron_steps([2], 59, 11).replace(" lm loss: 2.500000E+00 |", "")
    texts = {
        "running": megatron_start() + megatron_steps(logs.TIMES[:4]),
        "crashed_later": megatron() + OOM,
        "recovered": megatron_start() + megatron_steps([9], loss="nan") + megatron_steps(first=2),
        "nan": megatron() + megatron_steps([2], 59, 11, loss="NAN"),
        "nan_counted": megatron()
        + only_counted.replace("nan iterations:   0", "nan iterations: 1"),
        "too_large": megatron_start() + "Traceback (most recent call last):\n" + OOM,
        "crashed": megatron_start() + "Traceback (most recent call last):\n",
        "starting": megatron_start() + megatron_steps([30]),
    }
    for name, text in texts.items():
        write(tmp_path / "j" / name, text)
    runs, _ = read(tmp_path / "j", H100)
    assert {run["run_id"][2:]: run.get("failure", run["status"]) for run in runs} == {
        **dict.fromkeys(["running", "crashed_later", "recovered"], "success"),
        **{"nan": "diverged", "nan_counted": "diverged", "too_large": "out_of_memory"},
        **{"crashed": "failed", "starting": "unfinished"},
    }
    # It would give each length of a growing log another result.
    assert not any("steps" in run for run in runs)


def test_a_log_without_its_accelerator_is_refused_with_its_figures(tmp_path):
    file = write(tmp_path / "x.log", megatron_start(train_iters=500) + megatron_steps())
    contents = read_entry(Entry(file), Options())
    assert "--set accelerator=" in str(contents.rejections[0])
    cut, figures = contents.notes
    assert "2.000 s a step (the median of 8 logged steps), 32,000 tokens/s, on 8" in figures
    assert "ends at step 10 of 500" in cut


def test_options_complete_a_log_that_lacks_its_length_beside_one_that_has_it(tmp_path):
    write(tmp_path / "j/a.log", logs.nemo2().replace("sequence_length", "other"))
    write(tmp_path / "j/b.log", logs.nemo2())
    runs, _ = read(tmp_path / "j", [*H100, "sequence_length=1000"])
    assert [run["tokens_per_second"] for run in runs] == pytest.approx([32_000] * 2)


def test_a_files_name_gives_a_job_only_where_it_can_hardly_be_anything_else():
    jobs = {"a/slurm-123.out": "123", "slurm-12_3.err": "12_3", "x.o4567": "4567"}
    jobs |= {"llama-4671522.out": "4671522", "run_20250506.out": None, "seq_131072.out": None}
    assert {name: job_in_name(name) for name in jobs} == jobs


def test_which_files_of_a_folder_are_training_logs(tmp_path):
    step = megatron_steps([2]).strip()
    data = {"global_step": 9.0, "train_step_timing in s": 2.0}
    as_logs = dict.fromkeys(["slurm-1.out", "x.err", "x.log.1", "x.o123", "plain"], megatron())
    as_logs["late.txt"] = "NCCL INFO nothing\n" * 200_000 + megatron_steps()
    as_logs["dllogger.json"] = f"DLLL {json.dumps({'step': 9, 'data': data})}\n"
    as_logs["described.log"] = collect_env() + megatron()
    tables = dict.fromkeys(["runs.txt", "runs.csv"], f"model,gpu,seconds,note\na,8xH100,5,{step}\n")
    others = {"mlperf.log": megatron() + ":::MLLOG {}\n", "train.py": step, "notes.log": "step 1"}
    others |= {"out/trainer_state.json": "{}", "out/console.log": megatron()}
    for name, text in (as_logs | tables | others).items():
        write(tmp_path / "j" / name, text)
    found = take_inventory(Entry(tmp_path / "j"))
    assert found.training_logs.keys() == {f"j/{name}" for name in as_logs}
    assert (found.tables, found.logs) == (["j/runs.csv", "j/runs.txt"], ["j/mlperf.log"])
    assert [bool(found.environments_for(path)) for path in ("j/described.log", "j/x")] == [
        True,
        False,
    ]


def test_a_log_that_grew_has_another_revision(tmp_path):
    file = tmp_path / "x.log"
    texts = (megatron(), megatron() + megatron_steps([2], 59, 11))
    assert len({read_entry(Entry(write(file, text)), Options()).revision for text in texts}) == 2
