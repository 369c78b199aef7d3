"""Night after night, from a folder."""

import json
import shutil
import sys
from functools import partial

import pytest

from tests.commands import table_of
from tests.events import listening
from tests.histories import nightly_csv
from tests.inhouse import write
from tests.processes import (
    PROJECT,
    arrow_tables,
    ask,
    manifest,
    newest_artifacts,
    select,
    trainrank,
    wait_until,
)
from tests.rounds import small_round
from tests.telemetry import query_gpu_log
from trainrank.errors import UserError


def test_only_a_change_of_input_settings_or_code_publishes(pipeline, home, source, monkeypatch):
    def publishes(**parameters):
        before = home.latest.resolve()
        pipeline(**parameters)
        return home.latest.resolve() != before

    made = small_round(source)
    assert publishes()
    first = arrow_tables(home)
    assert not publishes()
    (made.path / "Acme/systems/n1.json").touch()
    assert not publishes()
    assert publishes(rounds=["v5.1"])
    assert arrow_tables(home) == first
    assert publishes(reread_inbox=True)
    monkeypatch.setattr("trainrank.warehouse.manifest.code_hash", lambda: "upgraded")
    assert publishes()
    (home.inbox / "ours.csv").write_text("a,b")
    assert publishes()
    assert select(home, "select file from quarantine") == [("inbox/ours.csv",)]
    (home.published / "mine").mkdir()
    for name, value in (("KEEP_PUBLICATIONS", "2"), ("PORT", "4321"), ("CRON", "1 2 * * *")):
        monkeypatch.setenv(f"TRAINRANK_{name}", value)
    assert not publishes()
    assert len(list(home.published.iterdir())) == 3
    monkeypatch.setenv("TRAINRANK_KNEE_EFFICIENCY", "0.6")
    assert publishes()
    assert len(list(home.published.iterdir())) == 3
    assert home.latest.resolve().is_dir()


def test_changes_are_recorded_and_shown(pipeline, prefect_api, home, source):
    made = small_round(source)
    write(home.inbox / "nightly.csv", nightly_csv())
    found, ended = "trainrank.slowdown.found", "prefect.flow-run.Completed"
    with listening(prefect_api, found, ended) as next_event:
        pipeline()
        made.add("n1", 100)
        made.add("<b>|fast", 1)
        shutil.rmtree(made.path / "Acme/results/n2")
        pipeline()
        events = [next_event() for _ in range(3)]
    # The second publication has the slowdown too.
    assert sorted(event["event"] for event in events) == [ended, ended, found]
    (event,) = (event for event in events if event["event"] == found)
    assert event["resource"]["trainrank.workload"] == "nightly"
    assert event["payload"]["changed_with"] == ["driver_version 550.54.15 → 560.35.03"]
    changes = manifest(home)["changes"]
    systems = {
        kind: [row["path"].split("/")[2] for row in changes[kind]]
        for kind in ("added", "amended", "withdrawn")
    }
    assert systems == {"added": ["<b>|fast"], "amended": ["n1"], "withdrawn": ["n2"]}
    assert {row["result_id"] for row in changes["new_leaders"]} == {
        changes["added"][0]["result_id"]
    }
    artifacts = newest_artifacts(prefect_api)
    assert artifacts.keys() == {
        "top-configurations",
        "regression-summary",
        "quality-results",
        "what-changed",
        "lineage",
        "slowdowns",
    }
    assert "8% slower since 2025-03-19" in artifacts["slowdowns"]
    assert "120 → 100 min" in artifacts["what-changed"]
    assert "<b>" not in artifacts["what-changed"]
    newest = partial(ask, prefect_api, "task_runs", sort="END_TIME_DESC")
    wait_until(lambda: "read round 5.1 (folder)" in {r["name"] for r in newest()}, "the task")


def test_a_source_that_lost_half_a_round_is_stopped_until_accepted(
    pipeline, prefect_api, home, source
):
    made = small_round(source, results=10)
    pipeline()
    good = home.latest.resolve()
    for nodes in range(1, 6):
        shutil.rmtree(made.path / f"Acme/results/n{nodes}")
    write(home.inbox / "nightly.csv", nightly_csv())
    for _night in range(2):
        message = trainrank("run", expect=1).stderr
        assert "rounds_keep_their_results" in message
        assert "round 5.1 has 5 results, down from 10" in message
        assert "slower since" not in message
    assert list(home.published.iterdir()) == [good] == [home.latest.resolve()]
    assert ask(prefect_api, "flow_runs", sort="START_TIME_DESC")[0]["state_type"] == "FAILED"
    assert "rounds_keep_their_results: failed" in newest_artifacts(prefect_api)["quality-results"]
    assert "rounds_keep_their_results" in trainrank("status", expect=1).stdout
    assert "8% slower since" in trainrank("run", "--accept-changes").stderr
    (status,) = json.loads(trainrank("status", "--format", "json").stdout)
    assert (status["last_run"], status["results"]) == ("succeeded", 5 + 2)


def test_a_sources_round_replaces_the_bundles_and_outlasts_it(
    pipeline, home, source, small_bundle, monkeypatch
):
    made = small_round(source, "5.1")
    pipeline()
    assert select(home, "select origin, count(*) from rounds group by all order by all") == [
        ("bundle", 1),
        ("folder", 1),
    ]
    made.path.rename(source / "training_results_v6.0")
    monkeypatch.setenv("TRAINRANK_BUNDLED", "false")
    pipeline()
    assert select(home, "select round, result_count from rounds") == [("5.1", 4), ("6.0", 4)]
    assert "Round 5.1 is no longer at" in manifest(home)["source_problems"][0]


def test_results_that_cannot_be_ranked_are_still_published(pipeline, home, source):
    small_round(source, results=0).add("a", 10, division="open")
    pipeline()
    assert select(home, "select count(*) from results") == [(1,)]
    assert "no closed-division result" in trainrank("rank", "llama31_405b", expect=2).stderr


def test_with_nothing_to_publish_the_run_says_why(pipeline, source):
    with pytest.raises(UserError, match="No round was read"):
        pipeline()
    small_round(source, results=0).add("a", [1])
    with pytest.raises(UserError, match=r"No result could be scored.* 1 of 1 logs"):
        pipeline()
    with pytest.raises(UserError, match=r"Round 9\.9 was not read"):
        pipeline(rounds=["9.9"])


def test_in_house_runs_are_checked_added_ranked_and_withdrawn(pipeline, home, source):
    made = small_round(source, results=0)
    for nodes, minutes in ((1, 30), (2, 20)):
        made.add(f"n{nodes}", [minutes] * 10, "llama2_70b_lora", number_of_nodes=str(nodes))
    example = PROJECT / "examples/made_up_runs.csv"
    command = [sys.executable, "-X", "importtime", "-m", "trainrank"]
    checked = trainrank("check", example, "--format", "json", command=command)
    assert (len(json.loads(checked.stdout)), " prefect" in checked.stderr) == (9, False)
    assert "(h)" in trainrank("add", example).stdout
    pipeline()
    ranking = table_of("rank", "llama2_70b_lora", "--by", "time")
    assert ["unverified" in line for line in ranking] == [False, True, False]
    assert "470,000" in trainrank("rank", "demo_7b").stdout
    assert "9 runs" in trainrank("status").stdout
    (home.inbox / example.name).unlink()
    trainrank("withdraw", example.name)
    pipeline()
    assert manifest(home)["changes"]["counts"] == {"added": 0, "amended": 0, "withdrawn": 7}


def test_one_added_file_refits_only_what_it_touches(pipeline, home, source, caplog):
    small_round(source, "5.0", results=12)
    small_round(source, "5.1")
    write(home.inbox / "a.csv", "model,gpu,gpus,tokens/s\na,T4,1,10\na,T4,2,19\n")
    write(home.inbox / "gpus.csv", query_gpu_log([0.06, 0.12], seconds=200))
    pipeline()
    caplog.clear()
    write(home.inbox / "b.csv", "model,gpu,gpus,tokens/s\nb,A10,1,10\n")
    pipeline()
    assert "ranking model for 1 of 3 workloads" in caplog.text
    assert "prediction model for 1 of 2 sources" in caplog.text
    assert "health model" not in caplog.text
    patched = arrow_tables(home)
    home.latest.unlink()
    shutil.rmtree(home.published)
    pipeline()
    assert [name for name, table in arrow_tables(home).items() if table != patched[name]] == []


def test_telemetry_alone_is_published(pipeline, home):
    write(home.inbox / "gpus.csv", query_gpu_log([0.06, 0.06, 0.12], seconds=200))
    assert "1 hot spot" in trainrank("run").stderr
    assert "had a fault: GPU 2 ran" in trainrank("health").stdout
    assert "no workload" in trainrank("rank", expect=2).stderr
