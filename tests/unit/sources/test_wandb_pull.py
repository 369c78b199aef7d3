"""The W&B connection, with the real client and a stand-in server."""

import os
import sys
from datetime import datetime
from unittest import mock

import pytest

from tests.inhouse import read, wandb_folder
from tests.wandb_server import KEY, PROJECT, Run, wandb_server
from trainrank.errors import SourceError, SourceRefusedError, SourceTimeoutError
from trainrank.parsing.options import Options
from trainrank.sources.connected import wandb
from trainrank.sources.connected.query import Query
from trainrank.sources.runs.collector import RunCollector
from trainrank.sources.runs.contents import EntryContents
from trainrank.sources.runs.run_record import RunRecord
from trainrank.validation import to_frame

METADATA = {
    "startedAt": "2025-01-02T03:04:05Z",
    "host": "gpu07",
    "email": "alice@example.com",
    "gpu": "NVIDIA H100 80GB HBM3",
    "gpu_count": 8,
    "slurm": {"job_id": "4711", "job_user": "alice", "job_num_nodes": "1"},
}
# Two steps of warm-up, and a last one that saves a checkpoint.
STEPS = [{"train/tokens_per_second": rate, "_runtime": 90} for rate in (1, 2, 99, 100, 101, 100, 5)]


def run(name, **more):
    return Run(name, **{"history": STEPS, "metadata": METADATA} | more)


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with (
        wandb_server() as server,
        mock.patch.dict(os.environ, server.variables, HOME=str(tmp_path)),
    ):
        yield server


def pull(where=PROJECT, **query):
    return list(wandb.pull(Query(where, **query)))


def fields(pulled):
    contents, problems = EntryContents("", ""), []
    collector = RunCollector(contents, Options(), lambda *problem: problems.append(problem))
    collector.finish(collector.start_records([RunRecord(**row) for row in pulled.rows]))
    assert problems == []
    return to_frame(contents.runs[0]).iloc[0].dropna().to_dict()


def asked(server, operation):
    return [variables.get("name") for name, variables, _ in server.requests if name == operation]


def test_a_run_is_read_with_its_steady_speed_machine_and_job(server, tmp_path):
    gpus = [{"system.gpu.0.powerWatts": watts, "system.gpu.0.gpu": 95} for watts in (500, 600)]
    idle = [{"system.gpu.1.powerWatts": 70, "system.gpu.1.gpu": 0, "system.cpu": 3}]
    config = {"seq_len": 4096, "out": "/scratch/alice/x", "hub_token": "hush", "run_id": "other"}
    summary = {"best": "/scratch/alice/y", "plot": {"_type": "image-file", "path": "hush.png"}}
    server.runs = [run("abc", config=config, summary=summary, system=gpus + idle)]
    [pulled] = pull()
    expected = {
        "run_id": "abc",
        "workload": "llama",
        "status": "success",
        "tokens_per_second": 100,
        "minutes": 1.5,
        "accelerator_count": 8,
        "sequence_length": 4096,
        "job_id": "4711",
        "hosts": "gpu07",
    }
    assert expected.items() <= fields(pulled).items()
    assert pulled.rows[0]["cells"]["sampled_power_w"] == "\x02550.0"
    assert pulled.ended_at == datetime.fromisoformat("2025-03-01T11:00")
    assert not any(word in repr(pulled) for word in ("alice", "hush", "vision-team"))
    assert list(tmp_path.iterdir()) == []

    [in_folder], _ = read(wandb_folder(tmp_path / "run-20250102_030405-abc"))
    assert all(fields(pulled)[name] == in_folder[name] for name in ("run_id", "started_at"))


def test_runs_of_other_shapes(server):
    server.runs = [
        run("nodes", metadata=METADATA | {"slurm": {"job_id": "5", "job_num_nodes": "4"}}),
        run("ranks", config={"world_size": 16}),
        run("newer", metadata=None, config={"_wandb": {"e": {"writer": METADATA}}}),
        run("bare", metadata=None, state="crashed"),
        run("gone", state="killed"),
        run("best", summary={"train/tokens_per_second": {"max": 101}}),
        run("own", history=[{"pace": rate} for rate in (1, 1, 7, 8, 9, 8, 1)], summary=STEPS[0]),
        run("wide", config={str(n): n for n in range(6000)}),
    ]
    server.fault = lambda operation, of: (
        404 if (operation, of) == ("download", {"name": "gone"}) else 0
    )
    found = {pulled.key: pulled for pulled in pull(mapped=["pace"])}
    assert "limit of 5,000 columns" in found.pop("wide").rejections[0].reason
    runs = {name: fields(pulled) for name, pulled in found.items()}
    assert (runs["nodes"]["accelerator_count"], runs["ranks"]["accelerator_count"]) == (32, 16)
    assert [name for name, run in runs.items() if "hosts" in run] == ["newer", "best", "own"]
    assert "newer" not in asked(server, "RunFiles")
    assert (runs["bare"]["status"], str(runs["bare"]["started_at"])) == (
        "failed",
        "2025-03-01 10:00:01",
    )
    assert runs["best"]["tokens_per_second"] == 100
    assert found["own"].rows[0]["cells"]["summary.pace"] == "\x028.0"


def test_only_what_has_ended_since_the_last_pull_is_fetched(server):
    server.page_size = 2
    server.runs = [run(f"r{day}", ended_at=f"2025-03-0{day}T11:00:00Z") for day in range(1, 6)]
    server.runs.append(long := run("long", created_at="2024-01-01T00:00:00Z", state="running"))
    stamps = {pulled.key: pulled.stamp for pulled in pull()}
    assert list(stamps) == ["r5", "r4", "r3", "r2", "r1"]

    server.requests.clear()
    long.state, long.ended_at = "finished", "2025-03-09T00:00:00Z"
    since = datetime.fromisoformat("2025-03-03")
    assert [pulled.key for pulled in pull(since=since, stamps=stamps)] == ["long"]
    assert {variables.get("name") for _, variables, _ in server.requests} == {None, "long"}
    until = datetime.fromisoformat("2025-03-05")
    assert [pulled.key for pulled in pull(since=since, until=until)] == ["r4", "r3"]


def test_a_limited_request_is_tried_again_and_a_bad_run_hides_no_other(server):
    server.runs, statuses = [run("bad"), run("good")], iter([429])
    server.fault = lambda _, of: 400 if of.get("name") == "bad" else next(statuses, None)
    pulls = wandb.pull(Query(PROJECT))
    assert next(pulls).key == "good"
    with pytest.raises(SourceError, match=r"^the server answered with status 400$"):
        next(pulls)


def test_a_url_names_the_server_and_a_login_serves_as_the_key(server, tmp_path):
    server.runs = [run("abc")]
    os.environ["WANDB_BASE_URL"] = "http://127.0.0.1:9"
    del os.environ["WANDB_API_KEY"]
    host = server.url.removeprefix("http://")
    (tmp_path / ".netrc").write_text(f"machine {host} login user password {KEY}\n")
    assert len(pull(f"{server.url}/{PROJECT}/workspace?nw=1")) == 1


@pytest.mark.parametrize(
    ("where", "site"),
    [
        ("team/my project", None),
        ("https://wandb.ai/team/my%20project/runs/abc", "https://wandb.ai"),
        ("https://forge.coreweave.com/wandb/team/my project", "https://forge.coreweave.com"),
        ("http://me:key@wandb.example:8080/team/my project/", "http://wandb.example:8080"),
    ],
)
def test_addresses_of_a_project(where, site):
    assert wandb.project_at(where) == ("team/my project", site)


def test_refusals_have_a_cause_and_never_ask_for_a_key(server, monkeypatch):
    for where, cause in (("llama", "ENTITY/PROJECT"), ("team/other", "no such project")):
        with pytest.raises(SourceRefusedError, match=cause):
            pull(where)
    server.fault = lambda *_: 503
    with pytest.raises(SourceTimeoutError, match="down or slow"):
        pull(timeout_s=1)
    os.environ["WANDB_API_KEY"] = "x" * 40
    with pytest.raises(SourceRefusedError, match=r"^the server refused access; set WANDB_API_KEY"):
        pull()
    del os.environ["WANDB_API_KEY"]
    monkeypatch.setenv("TERM", "xterm")
    for stream in ("stdin", "stderr"):
        monkeypatch.setattr(sys, stream, mock.Mock(isatty=lambda: True))
    with pytest.raises(SourceRefusedError, match="no valid key"):
        pull()
    assert sys.stdin.readline.call_count == 0
