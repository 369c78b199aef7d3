"""The Slurm connection against the real Slurm. Skips where that is not installed."""

import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

from tests.inhouse import read
from tests.processes import wait_until
from tests.slurm_cluster import can_run, slurm_cluster
from trainrank import recorder
from trainrank.parsing.hosts import expand_hosts
from trainrank.sources.connected.query import Query
from trainrank.sources.connected.sacct_job import FORMAT
from trainrank.sources.connected.slurm import pull

pytestmark = pytest.mark.skipif(not can_run(), reason="needs Slurm, MUNGE and MariaDB, and root")


@pytest.fixture(scope="module")
def slurm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("slurm")
    with slurm_cluster(folder) as path, pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", path)
        patch.chdir(folder)
        yield lambda *words: subprocess.check_output(words, text=True).strip()


def jobs(where="sacct", days=1):
    since = datetime.now(UTC).replace(tzinfo=None) - timedelta(days=days)
    return {p.key: p.rows[0] | {"line": None} for p in pull(Query(where, since)) if p.rows}


def once(*states):
    def reached():
        found = jobs()
        return sorted(job["state"] for job in found.values()) == sorted(states) and found

    return wait_until(reached, f"jobs that are {states}", 90)


def test_jobs_are_followed_to_their_end(slurm, tmp_path, monkeypatch):
    # Neither the user's zone nor their formats may change what is read.
    monkeypatch.setenv("TZ", "JST-9")
    monkeypatch.setenv("SLURM_TIME_FORMAT", "relative")
    slurm("sbatch", "--nodes=2", "--gres=gpu:2", "--wrap=sleep 60")
    slurm("sbatch", "--gres=gpu:a100:1", "--array=1-2", "--wrap=exit $((SLURM_ARRAY_TASK_ID-1))")
    before = once("running", "pending")
    slurm("scontrol", "requeue", "1")
    wait_until(lambda: len(jobs()) == 4, "the second attempt", 90)
    slurm("scancel", "1")
    after = once("requeued", "cancelled", "completed", "failed")
    assert before.keys() < after.keys()

    by_state = {job["state"]: job for job in after.values()}
    first, task = by_state["requeued"], by_state["completed"]
    assert (first["job_id"], first["hosts"], first["node_count"]) == ("1", "gpu[01-02]", 2)
    assert (first["accelerator"], first["accelerator_count"]) == ("a100", 4)
    assert (task["job_id"], task["array_job_id"], task["accelerator_count"]) == ("3", "2_1", 1)
    ended = datetime.fromisoformat(task["ended_at"]).replace(tzinfo=UTC)
    assert abs(datetime.now(UTC) - ended) < timedelta(minutes=5)
    assert jobs("sacct:north", days=3) == after

    monkeypatch.setenv("TZ", "UTC0")
    monkeypatch.delenv("SLURM_TIME_FORMAT")
    wide = FORMAT.replace("AllocTRES", "JobName,AllocTRES%99")
    for style in (["-P"], ["-p"], ["-P", "--delimiter=;"], []):
        dump = slurm("sacct", "-a", "-D", "-S", "now-1hours", "-o", wide, *style)
        (tmp_path / "dump").write_text(dump)
        assert jobs(str(tmp_path / "dump")) == after


def test_a_misspelt_cluster_is_remarked_on(slurm):
    [remarks] = pull(Query("sacct:nort", datetime.now(UTC).replace(tzinfo=None) - timedelta(1)))
    assert "no job of nort" in remarks.notes[0]


def test_hosts_are_expanded_as_slurm_does(slurm):
    for text in ("node[01-04,07],gpu-a[1-2]-[1-2]", "n[9-11] m[098-100],x", "r[1,3]n[08-10,5]"):
        assert expand_hosts(text) == slurm("scontrol", "show", "hostnames", text).split()


def test_the_tasks_of_srun_make_one_recorded_run(slurm, tmp_path):
    record = [sys.executable, recorder.__file__, "--to", str(tmp_path / "records"), "--"]
    assert slurm("srun", "--nodes=2", "--ntasks=4", *record, "echo", "1").split() == ["1"] * 4
    (run,), problems = read(tmp_path / "records")
    assert (run["run_id"], run["hosts"], problems) == (
        f"slurm-{run['job_id']}.0",
        "gpu01,gpu02",
        [],
    )
