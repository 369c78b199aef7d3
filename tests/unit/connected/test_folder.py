"""Pulling from a folder whose files stay where they are."""

import os
import shutil
from datetime import datetime

import pytest

from tests.commands import answer, text_of
from tests.inhouse import collect_env, wandb_folder, write
from tests.pulls import connected
from trainrank.errors import UserError
from trainrank.sources.connected.folder import pull
from trainrank.sources.connected.query import Query
from trainrank.sources.connected.source import CONNECTED


def mllog(start_s, minutes=10):
    events = {"submission_benchmark": '"bert"', "number_of_ranks": 4, "run_start": "null"}
    line = ':::MLLOG {{"time_ms": {}, "key": "{}", "value": {},'
    line += ' "metadata": {{"status": "success"}}}}\n'
    lines = [line.format(1000 * start_s, key, value) for key, value in events.items()]
    return "".join([*lines, line.format(1000 * (start_s + 60 * minutes), "run_stop", "null")])


@pytest.fixture
def logs(tmp_path):
    write(tmp_path / "logs/env.txt", collect_env())
    write(tmp_path / "logs/a/job.log", mllog(1_700_000_000))
    write(tmp_path / "logs/notes.txt", "nothing of a run\n")
    return tmp_path / "logs"


def test_only_new_files_are_read_and_with_the_environment_beside_them(logs, home, night, caplog):
    wandb_folder(logs / "wandb/run-20250102_030405-abc")
    connected(home, "logs", "folder", logs)
    assert sorted(night()["pulled_runs"].file) == [
        "connected/logs/logs/a/job.log",
        "connected/logs/logs/wandb/run-20250102_030405-abc",
    ]
    write(logs / "b/job.log", mllog(1_700_090_000))
    tables = night()
    assert "Pulled 1 run from logs." in caplog.messages
    assert list(tables["pulled_runs"].driver_version) == ["550.54.15"] * 3
    assert list(home.inbox.iterdir()) == []


def test_a_run_stays_when_its_log_is_written_over_or_purged(logs, home, night):
    connected(home, "logs", "folder", logs)
    night()
    write(logs / "a/job.log", mllog(1_700_090_000, minutes=100))
    night()
    shutil.rmtree(logs)
    tables = night()
    assert sorted(tables["pulled_runs"].minutes) == [10, 100]
    (problem,) = tables.states[CONNECTED].problems
    assert problem.startswith(f"logs was not pulled: there is no folder {logs}. Keeping what")


def test_a_glob_takes_only_what_it_matches(logs, home, night):
    write(logs / "b/job.log", mllog(1_700_090_000))
    write(logs / "b/other.log", mllog(1_700_190_000))
    rows = answer("connect", "folder", logs / "*/job.log", "--set", "accelerator=H100")
    assert [row["file"] for row in rows] == [f"connected/logs/logs/{n}/job.log" for n in "ab"]


def test_a_bad_file_is_in_quarantine_for_as_long_as_it_is_there(logs, home, night):
    broken = write(logs / "out/trainer_state.json", "{")
    connected(home, "logs", "folder", logs)
    assert list(night()["quarantine"].file) == ["connected/logs/logs/out"]
    broken.replace(packed := logs / "old.log.gz")
    assert list(night()["quarantine"].file) == ["connected/logs/logs/old.log.gz"]
    packed.unlink()
    assert night()["quarantine"].empty


def test_a_backfill_reads_again_the_files_of_its_days(logs):
    os.utime(write(logs / "old.log", mllog(1_600_000_000)), (0, 1_600_000_000))
    things = pull(Query(str(logs), until=datetime.fromisoformat("2021-01-01")))
    (row,) = (row for thing in things for row in thing.rows)
    assert (row["path"], len(row["environments"])) == ("logs/old.log", 1)


def test_the_runs_of_a_removed_connection_stay_until_they_are_withdrawn(logs, home, night):
    connected(home, "logs", "folder", logs, set={"provider": "here"})
    night()
    with pytest.raises(UserError, match="would be pulled again"):
        text_of("withdraw", "logs")
    assert "stays until you run trainrank withdraw logs" in text_of("connect", "logs", "--remove")
    assert list(night()["pulled_runs"].provider) == ["here"]
    text_of("withdraw", "logs")
    assert night()["pulled_runs"].empty
    assert len(list(home.withdrawn.glob("*/logs.sqlite"))) == 1
