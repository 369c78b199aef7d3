"""`trainrank record` around real PyTorch jobs. `make torch` installs what these need."""

import os
import subprocess

import pytest

from tests.commands import answer, ask
from tests.inhouse import read, write
from tests.processes import PROJECT, TRAINRANK
from trainrank.server.process import free_port

TORCH = PROJECT / ".venv/torch/bin"
JOB = PROJECT / "examples/small_torch_job.py"
pytestmark = pytest.mark.skipif(not (TORCH / "torchrun").exists(), reason="needs: make torch")


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")
def test_confinement_to_one_core_is_the_first_suspect(home, publish, tmp_path):
    one_core = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    job = [TORCH / "python", JOB, "--steps", "3"]
    for name, command in (("free", job), ("confined", [*one_core, *job])):
        record = [*TRAINRANK, "record", "--to", tmp_path / "records", "--name", name]
        record += ["--set", "provider=here", "--"]
        assert "step 2 loss" in subprocess.check_output([*record, *command], text=True)
    assert ask("add", tmp_path / "records").exit_code == 0
    publish(whole=True)
    # Other tests share the cores, so either run may be the slower.
    (row,) = answer("compare", "confined", "free")
    assert row["hardware"] == ["small_torch_job_cpu on processors only"]
    assert (row["differences"][0]["setting"], row["differences"][0]["value"]) == (
        "usable_cpus",
        "1",
    )
    runs = answer("query", "from inhouse_runs")
    assert {(r["framework_version"][:6], r["provider"]) for r in runs} == {("2.13.0", "here")}


def test_the_ranks_of_torchrun_on_two_nodes_make_one_run(tmp_path):
    subprocess.run([*TRAINRANK, "record", "--write-script", tmp_path / "record.py"], check=True)
    job, port = write(tmp_path / "job.py", "print('trained')"), free_port()
    meeting = [
        "--nnodes=2",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        f"--master-port={port}",
    ]
    nodes = [
        subprocess.Popen(
            [
                TORCH / "torchrun",
                *meeting,
                f"--node-rank={n}",
                "record.py",
                "--",
                TORCH / "python",
                job,
            ],
            cwd=tmp_path,
            env=os.environ | {"SLURMD_NODENAME": f"node{n}"},
        )
        for n in range(2)
    ]
    assert [node.wait(120) for node in nodes] == [0, 0]
    (run,), problems = read(tmp_path / "trainrank-records")
    assert (run["hosts"], run["workload"], run["status"], problems) == (
        "node0,node1",
        "job",
        "success",
        [],
    )
    assert len(list(tmp_path.glob("trainrank-records/*/*/output.log"))) == 4
