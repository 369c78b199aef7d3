"""Pulling from local stores that MLflow's own client wrote."""

import json
import sqlite3
from datetime import UTC, datetime
from math import nan

import pytest

from tests.commands import answer, text_of
from tests.pulls import connected
from tests.servers import log_run, mlflow_server
from trainrank.errors import SourceError, SourceRefusedError, UserError
from trainrank.files import hash_file
from trainrank.parsing.sheet import number_in
from trainrank.sources.connected.query import Query

DAY = 86_400
START = datetime(2026, 3, 1, tzinfo=UTC).timestamp()
ON_GPUS = {"model": "ours", "gpu": "H100", "world_size": 8}


@pytest.fixture
def mlruns(tmp_path, monkeypatch):
    from mlflow import MlflowClient

    monkeypatch.setenv("MLFLOW_ALLOW_FILE_STORE", "true")
    return MlflowClient((tmp_path / "mlruns").as_uri()), tmp_path / "mlruns"


def pulled(where, **asked):
    from trainrank.sources.connected.mlflow import pull

    return list(pull(Query(str(where), **asked)))


def files_of(folder):
    return {path: path.is_file() and hash_file(path) for path in folder.rglob("*")}


def test_a_run_is_read_with_its_steady_speed_and_the_power_of_the_gpus_in_use(mlruns, home, night):
    client, folder = mlruns
    metrics = {"train/tokens_per_sec": [10, 5000, 990, 1000, 1010, 40, 1000], "loss": [9, 2]}
    for gpu, watts, utilization in ((0, 500, 90), (1, 600, 99), (2, 70, 0)):
        metrics[f"system/gpu_{gpu}_power_usage_watts"] = [watts - 10, watts + 10]
        metrics[f"system/gpu_{gpu}_utilization_percentage"] = [utilization]
    run_id = log_run(client, START, 600, ON_GPUS | {"status": "wip", "run_id": "x"}, metrics)
    log_run(client, START, 60, ON_GPUS, {}, status="KILLED")
    connected(home, "tracker", "mlflow", folder)
    runs = night()["inhouse_runs"].set_index("status")
    run = runs.loc["success"]
    assert (run.run_id, run.file) == (run_id, f"connected/tracker/{run_id}")
    assert (run.tokens_per_second, run.minutes, run.final_loss) == (1000, 10, 2)
    assert (run.average_power_w, run.energy_kj) == (550, 550 * 8 * 0.6)
    assert runs.loc["failed"].failure == "killed"


def test_a_frameworks_own_names_and_a_bare_step_time_give_a_rate(mlruns, home, night):
    client, folder = mlruns
    megatron = {"iteration-time": [30, 3, 2, 2, 2, 9], "lm loss": [9, 8, 7, 6, 5, 4]}
    arguments = {"world_size": 8, "global_batch_size": 32, "seq_length": 1000}
    log_run(client, START, 60, ON_GPUS | arguments, megatron)
    own = {"model": "other", "batch_size": 10, "seq_len": 100}
    log_run(client, START, 60, ON_GPUS | own, {"step_time_ms": [9000, 900, 500, 500, 700]})
    connected(home, "tracker", "mlflow", folder)
    runs = night()["pulled_runs"].set_index("workload")
    assert runs.tokens_per_second.to_dict() == pytest.approx({"ours": 16_000, "other": 2000})
    assert (runs.step_time_s["ours"], runs.final_loss["ours"]) == (2, 4)


def test_each_night_pulls_only_what_has_ended_since(mlruns, home, night, caplog, monkeypatch):
    monkeypatch.setattr("trainrank.sources.connected.mlflow._PAGE_OF_FILES", 2)
    client, folder = mlruns
    going = log_run(client, START - 90 * DAY, None, ON_GPUS, {})
    for day in range(5):
        log_run(client, START + 10 * day * DAY, 60, ON_GPUS, {})
    connected(home, "tracker", "mlflow", folder)
    assert len(night()["pulled_runs"]) == 5
    night()
    assert "Pulled 0 runs from tracker." in caplog.messages
    client.set_terminated(going, end_time=round(START + 41 * DAY) * 1000)
    assert len(night()["pulled_runs"]) == 6
    assert "Pulled 1 run from tracker." in caplog.messages


def test_a_range_of_dates_or_an_experiment_narrows_the_pull(mlruns):
    client, folder = mlruns
    ids = [log_run(client, START + day * DAY, 60, ON_GPUS, {}) for day in range(3)]
    apart = log_run(client, START, 60, {}, {}, into=client.create_experiment("Big Model"))
    days = {
        "since": datetime.fromisoformat("2026-03-02"),
        "until": datetime.fromisoformat("2026-03-03"),
    }
    assert [one.key for one in pulled(folder, **days)] == [ids[1]]
    (one,) = pulled(f"{folder.as_uri()}#Big%20Model")
    assert (one.key, one.rows[0]["cells"]["workload"]) == (apart, "Big Model")
    with pytest.raises(SourceRefusedError, match=r'no experiment "Big"\. Did you mean Big Model'):
        pulled(f"{folder.as_uri()}#Big")


def test_connect_shows_the_runs_and_names_the_option_for_what_they_lack(mlruns, home, night):
    client, folder = mlruns
    log_run(client, START, 60, {"model": "ours"}, {"tps": [1, 1, 700, 800, 5]})
    assert "--set accelerator=8xH100" in text_of("connect", "mlflow", folder.parent)
    assert "accelerator_count are missing" in night()["quarantine"].reason.item()
    answer("connect", "mlflow", folder.parent, "--set", "accelerator=4xA100")
    (run,) = answer("connect", "mlflow", folder.parent, "--map", "tokens_per_second=tps")
    assert (run["accelerator_count"], run["tokens_per_second"]) == (4, 700)
    assert night()["inhouse_runs"].tokens_per_second.item() == 700
    assert [row["name"] for row in answer("connect")] == ["mlflow"]


def test_a_connections_hardware_is_only_for_the_runs_that_state_none(mlruns, home, night):
    client, folder = mlruns
    stated = {"bare": {}, "lightning": {"accelerator": "gpu"}, "wider": {"world_size": 16}}
    for model, params in (stated | {"newer": {"gpu": "4xB200"}}).items():
        log_run(client, START, 60, {"model": model} | params, {})
    connected(home, "tracker", "mlflow", folder, set={"accelerator": "8xA100"})
    runs = night()["pulled_runs"].set_index("workload")
    assert (runs.accelerator_count.astype(str) + runs.accelerator).to_dict() == {
        **{"bare": "8A100", "lightning": "8A100"},
        **{"wider": "16A100", "newer": "4B200"},
    }


def test_a_mapped_metric_is_asked_only_of_the_runs_that_log_it(mlruns, home, night):
    client, folder = mlruns
    log_run(client, START, 60, ON_GPUS, {"throughput": [10]})
    log_run(client, START, 60, ON_GPUS, {"tokens_per_second": [11]})
    connected(home, "tracker", "mlflow", folder, map={"tokens_per_second": "throughput"})
    assert sorted(night()["pulled_runs"].tokens_per_second) == [10, 11]
    assert 'has the column "typo"' in text_of("connect", "mlflow", folder, "--map", "mfu=typo")


def test_the_trainers_run_is_of_its_model_and_a_sweeps_parent_is_no_run(mlruns, home, night):
    client, folder = mlruns
    parent = log_run(client, START, 90, {}, {})
    params = {"model_type": "llama", "_name_or_path": "meta/Llama-1B", "bf16": True, "gpu": 0}
    params |= {"per_device_train_batch_size": 4, "per_gpu_train_batch_size": None}
    metrics = {"train_samples_per_second": [64], "train_steps_per_second": [2]}
    log_run(client, START + 1, 60, params, metrics, {"mlflow.parentRunId": parent})
    connected(home, "tracker", "mlflow", folder, set={"accelerator": "H100"})
    tables = night()
    (run,) = tables["pulled_runs"].itertuples()
    assert (run.workload, run.precision, run.accelerator) == ("meta/llama-1b", "bf16", "H100")
    assert (run.accelerator_count, run.samples_per_second) == (8, 64)
    assert tables["quarantine"].empty


def test_people_and_keys_are_not_kept(mlruns):
    client, folder = mlruns
    params = {
        "out": "/scratch/alice/x",
        "slack_token": "xoxb-0123456789abcdef",
        "eos_token": "</s>",
    }
    log_run(client, START, 60, params, {}, {"mlflow.user": "alice", "mail": "alice@example.com"})
    text = json.dumps(pulled(folder)[0].rows)
    assert [word for word in ("alice", "xoxb", "</s>") if word in text] == ["</s>"]


@pytest.mark.slow
def test_a_local_store_is_not_written_to_even_if_it_is_of_an_older_version(mlruns, tmp_path):
    from alembic import command
    from mlflow import MlflowClient
    from mlflow.store.db.utils import _get_alembic_config

    client, folder = mlruns
    log_run(client, START, 60, {}, {})
    (folder / ".trash").rmdir()
    database = tmp_path / "old" / "mlflow.db"
    database.parent.mkdir()
    log_run(MlflowClient(f"sqlite:///{database}"), START, 60, {}, {})
    command.downgrade(_get_alembic_config(f"sqlite:///{database}"), "-1")
    before = files_of(tmp_path)
    assert [len(pulled(where)) for where in (folder, database, database.parent)] == [1, 1, 1]
    assert files_of(tmp_path) == before


def test_what_is_no_store_is_refused_and_not_made_one(tmp_path, home, night):
    sqlite3.connect(tmp_path / "other.db").execute("create table t (a)").connection.close()
    for where in (tmp_path / "missing", tmp_path / "other.db"):
        with pytest.raises(SourceError, match="no MLflow store"):
            pulled(where)
    with pytest.raises(UserError, match="give its server's URL") as refusal:
        answer("connect", "mlflow", "postgresql://me:hunter2@127.0.0.1/mlflow")
    assert "hunter2" not in str(refusal.value)
    assert not (tmp_path / "missing").exists()
    assert answer("connect") == []


@pytest.mark.slow
def test_a_server_gives_the_same_histories_whichever_request_fetches_them(tmp_path, monkeypatch):
    from mlflow import MlflowClient
    from mlflow.entities import Metric

    from trainrank.sources.connected import mlflow_history

    def cells():
        return {one.key: one.rows[0]["cells"] for one in pulled(url)}

    def speed(run):
        return number_in(run["metrics.tokens_per_second"])

    with mlflow_server(tmp_path / "server") as url:
        client = MlflowClient(url)
        short = log_run(client, START, 60, ON_GPUS, {"tokens_per_second": [1, nan, 2, 30, 40, 90]})
        rising = log_run(client, START, 60, ON_GPUS, {"tokens_per_second": range(3000, 6000)})
        stalls = {"iteration-time": [2, 2, 2, 2, 2, 60] * 500, "lm loss": [4]}
        stalling = log_run(client, START, 35_000, ON_GPUS | {"global_batch_size": 32}, stalls)
        by_tokens = log_run(client, START, 60, ON_GPUS, {})
        values = enumerate([1, 2, 30, 40, 90])
        client.log_batch(by_tokens, [Metric("tokens_per_second", v, 0, n << 30) for n, v in values])
        charted = cells()
        monkeypatch.setattr(mlflow_history, "_CHART", "/api/2.0/mlflow/lacking")
        whole = cells()
    assert [speed(charted[run]) for run in (short, by_tokens)] == [40, 40]
    assert number_in(charted[stalling]["stall_s"]) > 25_000
    sampled = speed(charted.pop(rising))
    assert sampled != speed(whole.pop(rising)) == 4500.5
    assert sampled == pytest.approx(4500.5, rel=0.1)
    assert charted == whole
