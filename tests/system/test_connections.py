"""Three nights with a real MLflow server and a real Prometheus."""

import shutil
import time

import pytest

from tests.commands import answer, text_of
from tests.inhouse import write
from tests.processes import ask, select
from tests.servers import gpu_series, log_run, mlflow_server, needs_prometheus, prometheus_server

HOUR = 3600
TOKEN = "s3cr3t-0f-th3-t3am"
RUNS = "select run_id, accelerator_count, tokens_per_second, energy_kj from inhouse_runs"


def log_of(api):
    return [entry["message"] for entry in ask(api, "logs", sort="TIMESTAMP_DESC")]


@needs_prometheus
def test_runs_arrive_with_their_energy_and_outlive_their_source(
    pipeline, prefect_api, home, tmp_path, caplog, monkeypatch
):
    from mlflow import MlflowClient
    from prefect.blocks.system import Secret

    caplog.set_level("INFO")
    start = int(time.time()) - 6 * HOUR
    series = [
        line
        for host, watts in (("node01", 600), ("node02", 400))
        for gpu in range(2)
        for line in gpu_series(host, gpu, start, 3 * HOUR, watts)
    ]
    moments = [time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(start + s)) for s in (0, HOUR)]
    dump = write(
        tmp_path / "sacct.txt",
        "JobID|State|Start|End|NodeList|AllocTRES\n"
        f"41|COMPLETED|{moments[0]}|{moments[1]}|node[01-02]|gres/gpu=4,node=2\n",
    )
    with (
        prometheus_server(tmp_path / "prometheus", series) as prometheus,
        mlflow_server(tmp_path / "mlflow") as mlflow,
    ):
        client = MlflowClient(mlflow)
        # The first step is slow, and so is the last, which saves a checkpoint.
        speeds = {"tokens_per_second": [900, 39_000, 40_000, 40_100, 39_900, 40_000, 9_000]}
        settings = {"model": "ours", "note": f"ran with {TOKEN}"}
        in_a_job = log_run(client, start, HOUR, settings, speeds, {"slurm_job_id": "41"})
        alone = {"model": "ours", "gpu": "H100", "world_size": 2, "hostname": "node02.example"}
        speed = {"tokens_per_second": [21_000]}
        by_host = log_run(client, start + HOUR, HOUR / 2, alone, speed)
        going = log_run(client, start + 2 * HOUR, None, alone, {"tokens_per_second": [22_000]})

        assert "4.00 GPU-hours" in text_of("connect", "slurm", dump)
        assert "2 hosts" in text_of("connect", "prometheus", prometheus)
        Secret(value=TOKEN).save("tracker", overwrite=True)
        tried = answer("connect", "mlflow", mlflow, "--secret", "tracker")
        assert [row["run_id"] for row in tried] == [by_host]
        pipeline()
        first = {in_a_job: (4, 40_000, 7200), by_host: (2, 21_000, 1440)}
        assert {row[0]: pytest.approx(row[1:]) for row in select(home, RUNS)} == first
        ranked = answer("rank", "ours", "--by", "energy")
        assert [row["accelerator_count"] for row in ranked] == [2, 4]

        client.set_terminated(going, end_time=(start + 3 * HOUR) * 1000)
        caplog.clear()
        pipeline(connection="slurm", since=moments[0][:10], until=moments[1][:10])
        assert "Pulled 1 job from slurm." in caplog.messages
        assert "Pulled 1 run from mlflow." in caplog.messages
        assert "Pulled the telemetry of 1 run from prometheus." in caplog.messages
        whole = sorted(select(home, RUNS))
        assert pytest.approx((going, 2, 22_000, 2880)) in whole

    home.store.unlink()
    shutil.rmtree(home.store_backup.parent)
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    pipeline()
    assert sorted(select(home, RUNS)) == whole
    assert len(whole) == 3
    status = text_of("status")
    assert "mlflow was not pulled: no server answers there. Keeping what it gave up to" in status
    assert "prometheus was not pulled" in status
    assert TOKEN not in "".join(log_of(prefect_api))
    files = [file for file in home.root.rglob("*") if file.is_file()]
    assert [file for file in files if TOKEN.encode() in file.read_bytes()] == []
