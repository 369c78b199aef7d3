"""What holds for every kind of connection: limits, secrets, faults and what is kept."""

import socket
import sys
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.commands import answer
from tests.inhouse import wandb_folder, write
from tests.modelled import Derived
from tests.pulls import connected
from trainrank.errors import SourceError, SourceRefusedError, SourceTimeoutError, UserError
from trainrank.settings import load_settings
from trainrank.sources.connected.backfill import parse_backfill
from trainrank.sources.connected.kept import Kept
from trainrank.sources.connected.query import Pulled, Query
from trainrank.sources.connected.source import CONNECTED
from trainrank.sources.connected.worker import Job, pull_apart, pull_here
from trainrank.sources.declaration import Backfill, Request
from trainrank.warehouse.ingest import sync_source
from trainrank.warehouse.store import scratch_store


def day(text):
    return datetime.fromisoformat(text)


@pytest.fixture
def tracker(monkeypatch, home, night):
    """Puts a function in the place of the folder's pull, and gives what a night then says."""
    connected(home, "runs", "folder", "anywhere")

    def one_night(pull, **asked):
        monkeypatch.setattr("trainrank.sources.connected.folder.pull", pull)
        with scratch_store() as store:
            return sync_source(store, CONNECTED, Request(home, load_settings(home), **asked))

    return one_night


def test_a_source_that_never_answers_is_stopped_at_the_time_limit(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        query = Query(f"http://127.0.0.1:{silent.getsockname()[1]}")
        with pytest.raises(SourceTimeoutError, match=r"over the limit of 1\.5 s"):
            pull_apart(Job("prometheus", query, Kept(tmp_path / "p.sqlite"), 1.5), {})


def test_a_missing_client_gets_its_install_command(tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "trainrank.sources.connected.mlflow", raising=False)
    monkeypatch.setitem(sys.modules, "mlflow", None)
    fault = pull_here(Job("mlflow", Query("x"), Kept(tmp_path / "m.sqlite"), 1), [])
    assert isinstance(fault, SourceRefusedError)
    assert str(fault).endswith("pip install '.[mlflow]'")


def test_no_credential_is_kept_or_quoted_in_a_fault(tmp_path, monkeypatch):
    def pull(query):
        yield Pulled("a", "", [{"note": "token-from-a-variable, token-from-a-secret"}])
        raise RuntimeError(f"{query.where} refused token-from-a-variable, pw1 and bWU6cHcx")

    monkeypatch.setenv("PROMETHEUS_TOKEN", "token-from-a-variable")
    monkeypatch.setattr("trainrank.sources.connected.prometheus.pull", pull)
    kept, query = Kept(tmp_path / "p.sqlite"), Query("http://me:pw1@127.0.0.1/?key=k3y")
    fault = pull_here(Job("prometheus", query, kept, 1), ["token-from-a-secret"])
    assert str(fault) == (
        "RuntimeError: http://127.0.0.1/?[secret] refused [secret], [secret] and [secret]"
    )
    assert kept.part(0, 9)[0].rows == [{"note": "[secret], [secret]"}]


def test_a_pull_that_breaks_off_keeps_what_it_got_and_is_not_taken_for_whole(tracker):
    asked = []

    def breaking(query):
        yield Pulled("new", "1", [], day("2026-03-20"))
        raise SourceError("it went away")

    def whole(query):
        asked.append((query.since, dict(query.stamps)))
        yield from ()

    assert tracker(breaking).problems == [
        "runs was not pulled: it went away. The next run tries again."
    ]
    tracker(whole)
    tracker(whole)
    tracker(whole, backfill=Backfill("runs", day("2026-01-01")))
    known = {"new": "1"}
    assert asked == [(None, known), (day("2026-03-13"), known), (day("2026-01-01"), {})]
    with pytest.raises(UserError, match="runs was not backfilled: it went away"):
        tracker(breaking, backfill=Backfill("runs"))


def test_offline_leaves_out_the_servers_on_other_machines(home, monkeypatch):
    tried = []
    monkeypatch.setattr(
        "trainrank.sources.connected.pulls.refresh", lambda p: tried.append(p.name) or 0
    )
    monkeypatch.delenv("WANDB_BASE_URL", raising=False)
    connected(home, "far", "mlflow", "https://mlflow.invalid")
    connected(home, "cloud", "wandb", "team/project")
    connected(home, "near", "mlflow", "http://127.0.0.1:5000")
    connected(home, "store", "mlflow", "/data/mlruns")
    with scratch_store() as store:
        sync_source(store, CONNECTED, Request(home, load_settings(home), offline=True))
    assert tried == ["near", "store"]


def test_a_damaged_file_costs_only_its_own_news(home, night, tmp_path):
    for name in ("a", "b"):
        connected(home, name, "folder", wandb_folder(tmp_path / name))
    with scratch_store() as store:
        Derived(home, store.cursor())
        write(Kept.of(home, "a").path, "not a database" * 100)
        tables = Derived(home, store.cursor())
        assert sorted(tables["pulled_runs"].connection) == ["a", "b"]
        (problem,) = tables.states[CONNECTED].problems
    assert "a.sqlite cannot be used" in problem


@settings(max_examples=20)
@given(st.lists(st.tuples(st.sampled_from("abcdefg"), st.sampled_from([None, 1, 2]))))
def test_the_parts_hold_the_last_version_of_each_thing(tmp_path_factory, versions):
    kept = Kept(tmp_path_factory.mktemp("kept") / "k.sqlite")
    kept.add(Pulled(key, "", [{"n": n}] if n else []) for key, n in versions)
    things = [thing for number in kept.parts(2) for thing in kept.part(number, 2)]
    expected = [(key, n) for key, n in sorted(dict(versions).items()) if n]
    assert sorted((thing.key, thing.rows[0]["n"]) for thing in things) == expected


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        (("run", "", ""), "Did you mean runs"),
        (("", "2026-01-01", ""), "Name the connection"),
        (("runs", "03/04/2026", ""), "expected a date such as"),
        (("runs", "2026-02-01", "2026-01-01"), "before since"),
    ],
)
def test_a_mistake_in_a_backfill_is_named(home, asked, message):
    connected(home, "runs", "folder", "anywhere")
    with pytest.raises(UserError, match=message):
        parse_backfill(load_settings(home), *asked)


def test_a_backfill_includes_its_last_day(home):
    connected(home, "runs", "folder", "anywhere")
    backfill = parse_backfill(load_settings(home), "runs", "2026-01-01", "2026-01-01")
    assert backfill == Backfill("runs", day("2026-01-01"), day("2026-01-02"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["mlfow", "x"], "Did you mean mlflow"),
        (["prometheus", "/a/path"], "as in: trainrank connect prometheus http"),
        (["slurm", "sacct", "--set", "provider=a"], "takes no --set"),
        (["folder", ".", "--secret", "a"], "needs no secret"),
        (["folder", ".", "--name", "../up"], "expected small letters"),
    ],
)
def test_a_mistake_in_connect_is_named(home, arguments, message):
    with pytest.raises(UserError, match=message):
        answer("connect", *arguments)
