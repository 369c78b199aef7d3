"""The flow on a work pool, under systemd, and reading on a Dask cluster."""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack

import httpx
import pytest
import yaml
from prefect import flow
from prefect.utilities.annotations import quote

from tests.fleet import telemetry, write_fleet
from tests.inhouse import write
from tests.processes import (
    PROJECT,
    arrow_tables,
    ask,
    background,
    select,
    trainrank,
    wait_until,
)
from tests.remotes import commit
from tests.rounds import small_round
from tests.usage_reports import probed_environment, reports_still_on
from tests.warm import started
from trainrank.errors import UserError
from trainrank.flows.deployments import deployments
from trainrank.server.process import free_port
from trainrank.settings import Settings
from trainrank.sources.declaration import Request
from trainrank.sources.runs.source import INHOUSE
from trainrank.tasks.sources import read_source
from trainrank.warehouse.store import open_store

PREFECT = [sys.executable, "-m", "prefect"]
LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
ARRIVALS = "select entry, revision from inhouse_entries order by read_at"
# Makes a warm fork a process of Dask's. A task is given up at its second death, not its fourth.
AS_DASK = """
import dask.cli, sys
dask.config.set({"distributed.scheduler.allowed-failures": 1})
dask.cli.run_cli()
"""
# The first worker to have taken in a block of telemetry gives its id, and waits for its end.
STALLING = """
import os, time
from contextlib import suppress
from trainrank.sources.telemetry.gathering import Gathering

def add(self, block, real=Gathering.add):
    real(self, block)
    with suppress(FileExistsError):
        os.symlink(str(os.getpid()), {mark!r})
        time.sleep(600)

Gathering.add = add
"""
DYING = """
import os
from trainrank.sources.telemetry import summary

def open_log(path, options, real=summary._open):
    return os._exit(1) if path.name == "deadly.csv" else real(path, options)

summary._open = open_log
"""


def test_prefect_yaml_has_the_deployments_that_are_served():
    declared = yaml.safe_load((PROJECT / "prefect.yaml").read_text())["deployments"]
    assert [(d["name"], d["description"], d.get("schedules", [])) for d in declared] == [
        (
            d.name,
            d.description,
            [s.schedule.model_dump(include={"cron", "timezone"}) for s in d.schedules or []],
        )
        for d in deployments(Settings())
    ]


def test_prefect_deploy_and_a_worker_run_the_flow(prefect_api, home, source, tmp_path, monkeypatch):
    small_round(source)
    monkeypatch.chdir(PROJECT)
    pool = ["--pool", "trainrank", "--type", "process", "--install-policy", "never"]
    variables = probed_environment(tmp_path) | {"PREFECT_WORKER_QUERY_SECONDS": "1"}
    with background(
        [*PREFECT, "worker", "start", *pool], tmp_path / "worker.log", env=variables, cwd=tmp_path
    ):
        wait_until(lambda: ask(prefect_api, "work_pools"), "the pool")
        trainrank("--no-prompt", "deploy", "--all", command=PREFECT)
        deployed = {d["name"]: d["id"] for d in ask(prefect_api, "deployments")}
        assert deployed.keys() == {"nightly", "backfill"}
        httpx.delete(f"{prefect_api}/deployments/{deployed['nightly']}")
        watch = ["--param", 'rounds=["5.1"]', "--watch", "--watch-interval", "1"]
        trainrank("deployment", "run", "trainrank/backfill", *watch, command=PREFECT)
    assert select(home, "select count(*) from results") == [(4,)]
    assert reports_still_on(tmp_path) == [[]]


def test_a_program_that_imports_the_flow_sends_no_usage_reports(tmp_path):
    code = "import trainrank.flows.pipeline, sitecustomize; sitecustomize.asking.join()"
    subprocess.run([sys.executable, "-c", code], env=probed_environment(tmp_path), check=True)
    assert reports_still_on(tmp_path) == [[]]


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_accepts_the_manuals_unit(tmp_path):
    [unit] = re.findall(r"```ini\n(.*?)```", (PROJECT / "docs/operate.md").read_text(), re.S)
    # It checks that the program exists.
    file = write(tmp_path / "trainrank.service", unit.replace("/opt/trainrank/.venv", sys.prefix))
    done = subprocess.run(["systemd-analyze", "verify", file], capture_output=True, text=True)
    # A misspelt key is only a warning.
    assert (done.returncode, "trainrank" in done.stderr) == (0, False), done.stderr


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    """The client of a scheduler, to which each test brings workers of its own."""
    distributed = pytest.importorskip("distributed", reason="the dask extra is not installed")
    port, log = str(free_port()), tmp_path_factory.mktemp("dask") / "scheduler.log"
    with (
        started("scheduler", "--port", port, *LOOPBACK, log=log, prelude=AS_DASK),
        distributed.Client(f"tcp://127.0.0.1:{port}", timeout=120, set_as_default=False) as client,
    ):
        yield client


def worker_command(scheduler):
    return ["worker", scheduler.scheduler.address, "--nthreads", "1", "--no-nanny", *LOOPBACK]


@pytest.fixture
def add_workers(scheduler, tmp_path):
    with ExitStack() as workers:

        def add(count, prelude):
            wait_until(lambda: not scheduler.nthreads(), "the end of earlier workers")
            how = {"log": tmp_path / "workers.log", "prelude": prelude + AS_DASK}
            for _ in range(count):
                workers.enter_context(started(*worker_command(scheduler), **how))
            scheduler.wait_for_workers(count, timeout=120)

        yield add


def read_inbox(home, dask_address):
    @flow(persist_result=False)
    def reading():
        request = Request(home, Settings(dask_address=dask_address))
        with home.exclusive(print), open_store(home) as store:
            read_source(quote(INHOUSE), quote(request), quote(store))

    reading()


def stored(home, query):
    with home.exclusive(print), open_store(home) as store:
        return store.execute(query).fetchall()


def said(log):
    return [line for line in log.splitlines() if re.search("Read |\\.csv|\\.log", line)]


def test_a_run_that_loses_a_dask_worker_equals_a_serial_run(
    prefect_api, scheduler, add_workers, home, source, tmp_path, monkeypatch
):
    small_round(source, "5.0")
    commit(small_round(source, "5.1"))
    write_fleet(home.inbox)
    serial = trainrank("run")
    tables, arrivals = arrow_tables(home), stored(home, ARRIVALS)
    home.inbox.rename(tmp_path / "inbox")
    shutil.rmtree(home.root)
    home.root.mkdir()
    (tmp_path / "inbox").rename(home.inbox)

    mark, log = tmp_path / "reading", tmp_path / "run.log"
    add_workers(2, STALLING.format(mark=str(mark)))
    monkeypatch.setenv("TRAINRANK_DASK_ADDRESS", scheduler.scheduler.address)
    with started("run", log=log) as run:
        wait_until(lambda: mark.is_symlink() or not run.is_alive(), "a worker to be reading")
        assert run.is_alive(), log.read_text()
        os.kill(int(str(mark.readlink())), signal.SIGKILL)
        run.join(300)
        assert run.exitcode == 0, log.read_text()
    assert len(scheduler.nthreads()) == 1
    assert [name for name, table in arrow_tables(home).items() if table != tables.pop(name)] == []
    assert (tables, stored(home, ARRIVALS)) == ({}, arrivals)
    assert said(log.read_text()) == said(serial.stdout + serial.stderr)
    assert select(home, "select count(*) from quarantine") != [(0,)]
    assert select(home, "select count(*) from gpu_health") == [(12,)]


def test_a_file_that_kills_every_worker_costs_only_itself(
    prefect_api, scheduler, add_workers, home
):
    for seed, name in enumerate(["fleet/a.csv", "fleet/deadly.csv", "fleet/z.csv", "later.csv"]):
        write(home.inbox / name, telemetry(seed))
    # Two die of the task that has all four files, and two more of that file alone.
    add_workers(5, DYING)
    read_inbox(home, scheduler.scheduler.address)
    files = stored(home, "select list(distinct file order by file) from telemetry_gpus")
    assert files == [(["fleet/a.csv", "fleet/z.csv", "later.csv"],)]
    [(file, reason)] = stored(home, "select file, reason from inhouse_rejections")
    assert (file, "every Dask worker" in reason) == ("fleet/deadly.csv", True)


def test_a_worker_without_the_home_stops_the_run(prefect_api, scheduler, home, tmp_path):
    def lose_the_home(root):
        from pathlib import Path

        def open_file(path, *mode, real=Path.open, **options):
            is_mounted = not path.is_relative_to(root)
            return real(path if is_mounted else Path("/not/mounted"), *mode, **options)

        Path.open = open_file

    write(home.inbox / "gpus.csv", telemetry(0))
    wait_until(lambda: not scheduler.nthreads(), "the end of earlier workers")
    # No warm fork, so that it shows what a worker's own imports switch off.
    command = [sys.executable, "-m", "dask", *worker_command(scheduler)]
    with background(command, tmp_path / "worker.log", env=probed_environment(tmp_path)):
        scheduler.wait_for_workers(1, timeout=120)
        scheduler.run(lose_the_home, home.root)
        with pytest.raises(UserError, match=r"cannot read .*inbox/gpus.csv.*shared file system"):
            read_inbox(home, scheduler.scheduler.address)
        reports = scheduler.run(lambda: __import__("sitecustomize").still_on())
    assert list(reports.values()) == [[]]
    assert stored(home, "from inhouse_entries") == stored(home, "from inhouse_rejections") == []


def test_small_files_and_quiet_nights_need_no_dask(prefect_api, home, monkeypatch):
    write(home.inbox / "gpus.csv", telemetry(0))
    read_inbox(home, "")
    monkeypatch.setitem(sys.modules, "trainrank.tasks.cluster", None)
    address = f"tcp://127.0.0.1:{free_port()}"
    read_inbox(home, address)
    write(home.inbox / "runs.csv", "workload,gpu,gpus,minutes\nbert,A100,8,9\n")
    read_inbox(home, address)
    assert stored(home, "select count(*) from inhouse_entries") == [(2,)]
    write(home.inbox / "more.csv", telemetry(1))
    with pytest.raises(UserError, match='lacks its "dask" extra'):
        read_inbox(home, address)


def test_a_cluster_that_cannot_work_is_named(prefect_api, scheduler, home, monkeypatch):
    import dask

    write(home.inbox / "gpus.csv", telemetry(0))
    wait_until(lambda: not scheduler.nthreads(), "the end of earlier workers")
    for name in ("WAIT_FOR_WORKER_MINUTES", "_POLL_S"):
        monkeypatch.setattr(f"trainrank.tasks.cluster.{name}", 0.001)
    with pytest.raises(UserError, match="has had no worker"):
        read_inbox(home, scheduler.scheduler.address)
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "200ms"}),
        pytest.raises(UserError, match="No Dask scheduler answers"),
    ):
        read_inbox(home, f"tcp://127.0.0.1:{free_port()}")
