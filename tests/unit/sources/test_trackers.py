"""Trackers' exports and folders, in the shapes that the libraries write, with made-up values."""

import json

import pandas as pd
import pytest

from tests.inhouse import ONE_GPU, collect_env, read, wandb_folder, write

SMI = """
==============NVSMI LOG==============
Driver Version                : 550.54.15
CUDA Version                  : 13.0
GPU 00000000:01:00.0
    Product Name              : NVIDIA H100 80GB HBM3
    GPU Power Readings
        Power Draw            : 300.00 W
        Current Power Limit   : 500.00 W
        Max Power Limit       : 700.00 W
    Module Power Readings
        Current Power Limit   : 900.00 W
"""


def picked(run, expected):
    return {name: run.get(name) for name in expected} == expected


@pytest.mark.parametrize(
    "table",
    [
        ",run_id,status,start_time,end_time,artifact_uri,metrics.loss,params.model,params.gpu,"
        "params.num_gpus,tags.mlflow.user\n0,r,FINISHED,2025-01-02 03:00:00.000+00:00,"
        "2025-01-02 03:01:30.000+00:00,file:///home/someone/mlruns,2,m,T4,8,someone\n",
        "Start Time,Duration,Run ID,Name,Source Type,Source Name,User,Status,model,gpu,gpus,loss\n"
        "2025-01-02 03:00:00,1.5min,r,eel,LOCAL,C:\\Users\\someone\\t.py,someone,"
        "FINISHED,m,T4,8,2\n",
        '"Name","State","Notes","User","Created","Runtime","GPU Count","GPU Type","model","loss"\n'
        '"r","finished","ask someone@example.com","someone","2025-01-02T03:00:00Z","90","8","T4",'
        '"m","2"\n',
        pd.DataFrame(
            {
                "summary": [{"_runtime": 90, "loss": 2, "grad": float("nan")}],
                "config": [{"model": "m", "gpu": "T4", "n_gpus": 8, "wandb_entity": "someone"}],
                "name": ["r"],
            }
        ).to_csv(),
    ],
    ids=["search_runs", "MLflow UI", "W&B UI", "W&B API"],
)
def test_exports_need_no_option_and_leave_people_out(tmp_path, table):
    (run,), problems = read(write(tmp_path / "export.csv", table))
    expected = {"run_id": "r", "workload": "m", "accelerator_count": 8, "minutes": 1.5}
    assert (picked(run, expected | {"final_loss": 2}), problems) == (True, [])
    assert "someone" not in str(run)


def test_a_folder_of_wandb_runs(tmp_path):
    first = wandb_folder(tmp_path / "wandb/run-20250102_030405-abc")
    write(first / "files/env.txt", collect_env())
    wandb_folder(tmp_path / "wandb/run-20250103_030405-def")
    write(tmp_path / "wandb/offline-run-20250104_030405-ghi/run-ghi.wandb", b"\0")
    (tmp_path / "wandb/latest-run").symlink_to(first)
    (one, two), (problem,) = read(tmp_path / "wandb")
    expected = {"run_id": "abc", "workload": "~/m", "accelerator_count": 16, "minutes": 1.5}
    assert picked(one, expected | {"final_loss": 2, "cuda_version": "12.8"})
    assert picked(two, {"run_id": "def", "cuda_version": "13.0", "driver_version": None})
    assert ("is not a log of" in problem, "someone" in str([one, two])) == (True, False)


def test_a_trainer_folder_gives_its_last_loss_and_not_the_mean(tmp_path):
    history = [{"loss": 3, "epoch": 1}, {"loss": 2, "epoch": 2}]
    write(tmp_path / "out/checkpoint-8/trainer_state.json", json.dumps({"log_history": history}))
    assert "save_state" in read(tmp_path / "out", ONE_GPU)[1][0]
    history += [{"train_runtime": 30.0, "train_samples_per_second": 1.125, "train_loss": 2.5}]
    write(tmp_path / "out/trainer_state.json", json.dumps({"log_history": history}))
    write(tmp_path / "out/config.json", '{"model_type": "gpt2"}')
    write(tmp_path / "out/README.md", "- num_devices: 4\n- total_train_batch_size: 32\n")
    write(tmp_path / "out/training_args.bin", b"never unpickled")
    (run,), problems = read(tmp_path / "out", ["accelerator=T4"])
    expected = {"workload": "gpt2", "accelerator_count": 4, "global_batch_size": 32, "epochs": 2}
    assert picked(run, expected | {"minutes": 0.5, "samples_per_second": 1.125, "final_loss": 2})
    assert problems == []


def test_environments_fill_in_only_the_runs_on_their_accelerator(tmp_path):
    table = write(
        tmp_path / "r.csv", "gpu,gpus,minutes,cuda\nh100,8,1,\nA100,8,2,\nH100,8,3,11.8\n"
    )
    beside = [write(tmp_path / "a", collect_env()), write(tmp_path / "b", SMI)]
    (h100, a100, stated), _ = read(table, ["workload=w"], beside=beside)
    expected = {"accelerator": "NVIDIA H100 80GB HBM3", "accelerator_count": 8, "power_cap_w": 500}
    assert picked(h100, expected | {"cuda_version": "12.8", "framework_version": "2.10.0+cu128"})
    assert picked(a100, {"accelerator": "A100", "driver_version": None})
    assert stated["cuda_version"] == "11.8"


def test_environments_that_disagree_leave_the_field_unknown(tmp_path):
    write(tmp_path / "f/r.csv", "model,minutes\nw,1\n")
    write(tmp_path / "f/a.txt", collect_env())
    write(tmp_path / "f/b.txt", collect_env(driver="535.1"))
    (run,), _ = read(tmp_path / "f")
    assert picked(run, {"accelerator_count": 4, "driver_version": None})
    write(tmp_path / "f/c.txt", collect_env("Tesla T4"))
    assert "accelerator is missing" in read(tmp_path / "f")[1][0]
    assert read(tmp_path / "f/c.txt") == ([], [])
