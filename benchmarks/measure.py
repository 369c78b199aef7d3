"""Runs a command, and tells what it cost."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass

TRAINRANK = [sys.executable, "-m", "trainrank"]
EMPTY_FLOW = [sys.executable, "-c", "import prefect; prefect.flow(lambda: None, name='empty')()"]
# An installed package has its bytecode, which container images forbid a checkout to write.
_NOT_INHERITED = ("PREFECT_", "TRAINRANK_", "PYTHONDONTWRITEBYTECODE")


@dataclass(frozen=True)
class Cost:
    wall_s: float
    cpu_s: float
    peak_gb: float
    output: str


def measure(command, cwd=None, **variables):
    """CPU time is user and system, children included; memory is the largest single process's."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(_NOT_INHERITED)}
    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=cwd, env=inherited | variables, stdout=output, stderr=output
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall_s = time.perf_counter() - started
        output.seek(0)
        text = output.read()
    if status != 0:
        sys.exit(f"{command} failed:\n{text}")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(wall_s, usage.ru_utime + usage.ru_stime, peak_bytes / 1e9, text)


def embedded_server(home):
    """Variables under which a run and the empty flow use the same Prefect database."""
    return {
        "TRAINRANK_HOME": str(home),
        "PREFECT_HOME": str(home / "prefect"),
        "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "180",
        # trainrank switches these off for its own flows, but not for the empty one.
        "DO_NOT_TRACK": "1",
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    }


def report(name, figure, target, is_met):
    print(f"{name}: {figure} (target {target}: {'met' if is_met else 'MISSED'})", flush=True)
