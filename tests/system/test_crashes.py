"""Whatever befalls a run, `latest` stays whole and the next run needs no help."""

import os
import signal

import duckdb
import pytest

from tests import commands
from tests.processes import ask, assert_whole, sabotaged, select, trainrank, wait_until
from tests.remotes import commit
from tests.warm import started

STAGES = {
    "fetch": "trainrank.sources.mlperf.git._prepare",
    "read": "trainrank.sources.mlperf.round_reader.read_run",
    "validate": "trainrank.sources.batch.screen",
    "store, inside the transaction": "trainrank.warehouse.ingest.execute_on",
    "store, before the checkpoint": "trainrank.warehouse.ingest.replace_item",
    "features": "trainrank.warehouse.sql_files.SqlFile.build",
    "model": "trainrank.models.ranking.scores.pareto_set",
    "write": "trainrank.warehouse.export.execute_on",
    "gate": "trainrank.tasks.publish.audit_draft",
    "report": "trainrank.tasks.publish.render_report",
    "publish, before the switch": "pathlib.Path.symlink_to",
    "publish, after the switch": "trainrank.warehouse.publications.promote",
}


@pytest.fixture
def amended(published_round):
    """Four results are published, and the source has a fifth."""
    published_round.add("fifth", 50)
    commit(published_round)


def assert_failed_but_whole(home, results):
    assert_whole(home)
    assert select(home, "select count(*) from results") == [(results,)]
    assert commands.ask("status").exit_code == 1


def assert_recovers(pipeline, home):
    pipeline()
    assert_whole(home)
    assert select(home, "select count(*) from results") == [(5,)]
    assert not home.scratch.exists()


def test_kill_9_at_every_stage(amended, pipeline, prefect_api, home):
    """Each run starts from what the one before left behind, and must get past where that died."""
    for stage, target in STAGES.items():
        prelude = sabotaged(target, "os.kill(os.getpid(), signal.SIGKILL)")
        trainrank("run", prelude=prelude, expect=-signal.SIGKILL)
        assert_failed_but_whole(home, results=5 if "after" in stage else 4)
    assert_recovers(pipeline, home)
    runs = ask(prefect_api, "flow_runs", sort="START_TIME_DESC", limit=len(STAGES) + 1)
    assert [run["state_type"] for run in runs] == ["COMPLETED", *["CRASHED"] * len(STAGES)]


def test_writes_that_fail(amended, pipeline, home):
    for after in ("sources.batch.Batch.validated", "warehouse.publications.new_draft"):
        limit = "resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))"
        failed = trainrank("run", prelude=sabotaged(f"trainrank.{after}", limit), expect=1)
        assert "The run failed" in failed.stderr
        assert_failed_but_whole(home, results=4)
    assert_recovers(pipeline, home)


def test_the_second_of_two_runs_waits_and_says_so(amended, home, tmp_path):
    first_log, second_log = tmp_path / "first.log", tmp_path / "second.log"
    paused = sabotaged(
        "trainrank.warehouse.publications.new_draft", "os.kill(os.getpid(), signal.SIGSTOP)"
    )
    with started("run", log=first_log, prelude=paused) as first:
        wait_until(lambda: "Scored" in first_log.read_text(), "the first run")
        with started("run", log=second_log) as second:
            wait_until(lambda: "waiting" in second_log.read_text(), "the second run")
            assert "Running" in commands.text_of("status")
            wait_until(
                lambda: not first.is_alive() or os.kill(first.pid, signal.SIGCONT), "the end"
            )
            second.join(180)
            assert (first.exitcode, second.exitcode) == (0, 0)
    assert "1 added" in first_log.read_text()
    assert "Nothing has changed" in second_log.read_text()
    assert_whole(home)


def test_an_open_connection_never_blocks_a_run(amended, home):
    for read_only, results in ((True, 4), (False, 5)):
        with duckdb.connect(home.latest / "trainrank.duckdb", read_only=read_only) as reader:
            opened = home.latest.resolve()
            trainrank("run", "--round", "5.1", TRAINRANK_KEEP_PUBLICATIONS="1")
            assert not opened.exists()
            assert reader.sql("select count(*) from results").fetchall() == [(results,)]
    assert select(home, "select count(*) from results") == [(5,)]
