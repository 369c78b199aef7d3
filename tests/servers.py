"""Real MLflow and Prometheus servers on loopback, and made-up runs and telemetry for them."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.processes import background, is_up, wait_until
from trainrank.server.process import free_port
from trainrank.usage_reports import switch_off_usage_reports

switch_off_usage_reports()

needs_prometheus = pytest.mark.skipif(
    not (shutil.which("prometheus") and shutil.which("promtool")), reason="needs Prometheus"
)


@contextmanager
def mlflow_server(folder):
    """`mlflow server` on the store folder/mlflow.db. Gives its address."""
    folder.mkdir(exist_ok=True)
    url = f"http://127.0.0.1:{(port := free_port())}"
    command = [sys.executable, "-m", "mlflow", "server", f"--port={port}", "--workers=1"]
    command += ["--host=127.0.0.1", f"--backend-store-uri=sqlite:///{folder / 'mlflow.db'}"]
    variables = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with background(command, folder / "server.log", cwd=folder, env=variables) as process:
        wait_until(lambda: process.poll() is not None or is_up(f"{url}/health"), "MLflow")
        assert process.poll() is None, (folder / "server.log").read_text()
        yield url


def log_run(client, start_s, seconds, params, metrics, tags=None, status="FINISHED", into="0"):
    """Logs a run as a job would. `metrics` has a list of values, one a step, for each name."""
    from mlflow.entities import Metric, Param

    run_id = client.create_run(into, round(start_s * 1000), tags).info.run_id
    logged = [
        Metric(name, value, round((start_s + (seconds or 60) * step / len(values)) * 1000), step)
        for name, values in metrics.items()
        for step, value in enumerate(values)
    ]
    client.log_batch(run_id, logged, [Param(name, str(value)) for name, value in params.items()])
    if seconds is not None:
        client.set_terminated(run_id, status, round((start_s + seconds) * 1000))
    return run_id


def gpu_series(host, gpu, start_s, seconds, watts, every_s=15, **more):
    """dcgm-exporter's series of one GPU that draws steadily, and is idle below 100 W."""
    labels = {"Hostname": host, "gpu": gpu, "UUID": f"GPU-{host}-{gpu}"}
    labels |= {"modelName": "NVIDIA H100 80GB HBM3", "DCGM_FI_DRIVER_VERSION": "550.54.15"} | more
    text = ",".join(f'{name}="{value}"' for name, value in labels.items())
    readings = {"POWER_USAGE": watts, "GPU_TEMP": 60, "GPU_UTIL": 95 * (watts >= 100)}
    return [
        f"DCGM_FI_DEV_{name}{{{text}}} {value} {moment}\n"
        for name, value in readings.items()
        for moment in range(start_s, start_s + seconds + 1, every_s)
    ]


@contextmanager
def prometheus_server(folder, samples):
    """A Prometheus that holds these lines of OpenMetrics. Gives its address."""
    folder.mkdir(exist_ok=True)
    by_metric = sorted(samples, key=lambda line: line.partition("{")[0])
    (folder / "samples.txt").write_text("".join(by_metric) + "# EOF\n")
    (folder / "prometheus.yml").write_text("scrape_configs: []\n")
    fill = ["promtool", "tsdb", "create-blocks-from", "openmetrics", "samples.txt", "data"]
    subprocess.run(fill, cwd=folder, check=True, capture_output=True)
    address = f"127.0.0.1:{free_port()}"
    command = ["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data"]
    with background([*command, f"--web.listen-address={address}"], folder / "log", cwd=folder):
        wait_until(lambda: is_up(f"http://{address}/-/ready"), "Prometheus")
        yield f"http://{address}"
