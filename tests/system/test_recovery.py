"""Losing the store, damaging a publication, going back, and telling the truth about a run."""

import os
import shutil
import subprocess
import sys

import pytest

import trainrank as api
from tests import commands
from tests.inhouse import write
from tests.processes import (
    PROJECT,
    arrow_tables,
    ask,
    assert_whole,
    manifest,
    sabotaged,
    select,
    trainrank,
)
from tests.releases.names import NO_SOURCE, unpack_released_home
from tests.remotes import commit
from tests.rounds import small_round
from trainrank.errors import GateError, UserError

RUNS = "run,model,gpu,minutes\na,w,1xT4,100\nb,w,2xT4,60\n"


def count(home, table):
    return select(home, f"select count(*) from {table}")[0][0]


def test_a_released_home_survives_the_loss_of_its_store(pipeline, home, monkeypatch, caplog):
    unpack_released_home(home.root)
    for name, value in NO_SOURCE.items():
        monkeypatch.setenv(name, value)
    pipeline(offline=True)
    before = arrow_tables(home)
    home.store.unlink()
    pipeline(offline=True, reread_inbox=True)
    assert "The store was missing; restored it" in caplog.text
    assert arrow_tables(home) == before


def test_the_gate_stops_runs_from_vanishing_and_the_manuals_backup_brings_them_back(
    pipeline, home, source, tmp_path
):
    manual = (PROJECT / "docs/operate.md").read_text()
    back_up, restore = (line for line in manual.splitlines() if "home.tar.gz" in line)
    small_round(source)
    write(home.inbox / "a.csv", RUNS)
    pipeline()
    (home.inbox / "a.csv").unlink()
    subprocess.run(back_up, shell=True, check=True, cwd=tmp_path)
    for file in (home.store, home.store_backup):
        os.truncate(file, 5000)
    with pytest.raises(GateError, match=r"inbox/a\.csv has 0 runs, down from 2"):
        pipeline()
    shutil.rmtree(home.root)
    subprocess.run(restore, shell=True, check=True, cwd=tmp_path)
    assert_whole(home)
    pipeline(reread_inbox=True)
    assert count(home, "inhouse_runs") == 2


def test_the_price_history_outlives_the_store_and_a_password_goes_nowhere(
    pipeline, home, source, price_server, caplog
):
    small_round(source)
    url = f"{price_server.url.replace('//', '//me:hunter2@')}/acme/vms.csv?token=hunter2"
    printed = commands.text_of("connect", "prices", url)
    pipeline()
    before = select(home, "from price_history order by all")
    for file in (home.store, home.store_backup):
        file.unlink()
    price_server.content = 503
    pipeline()
    assert select(home, "from price_history order by all") == before != []
    assert count(home, "prices") == 4
    printed += commands.text_of("connect") + commands.text_of("status")
    assert "Keeping the list of" in printed
    assert "hunter2" not in printed + caplog.text
    files = (path for path in home.root.rglob("*") if path.is_file())
    assert [path for path in files if b"hunter2" in path.read_bytes()] == [home.settings_file]


def test_a_damaged_publication_is_named_and_rebuilt(pipeline, home, source):
    small_round(source)
    write(home.inbox / "a.csv", RUNS)
    pipeline()
    for name, size in (
        ("manifest.json", 100),
        ("results.arrow", None),
        ("trainrank.duckdb", 30_000),
    ):
        _ = os.truncate(home.latest / name, size) if size else (home.latest / name).unlink()
        status = commands.ask("status")
        assert (status.exit_code, "is damaged" in " ".join(status.stdout.split())) == (1, True)
        if size:
            with pytest.raises(UserError, match="Rebuild it with: trainrank run"):
                commands.ask("rank")
        assert commands.ask("withdraw", "a.csv").exit_code == 0
        write(home.inbox / "a.csv", RUNS)
        pipeline()
        assert_whole(home)


def test_rollback_holds_until_released(pipeline, home, published_round, monkeypatch):
    with pytest.raises(UserError, match="No publication is kept from before"):
        commands.ask("rollback")
    good = home.latest.resolve()
    published_round.add("wrong", 1)
    commit(published_round)
    pipeline()
    commands.ask("rollback")
    monkeypatch.setenv("TRAINRANK_KEEP_PUBLICATIONS", "1")
    published_round.add("later", 50)
    commit(published_round)
    for outcome in ("1 added", "Nothing has changed"):
        pipeline()
        (status,) = commands.answer("status")
        assert (home.latest.resolve(), status["is_held"]) == (good, True)
        assert outcome in status["message"]
    api.open(home.root).rollback(release=True)
    assert (count(home, "results"), commands.answer("status")[0]["is_held"]) == (6, False)
    commands.ask("rollback", good.name[:17])
    assert home.latest.resolve() == good


def test_a_withdrawn_round_stays_away_until_it_is_backfilled(pipeline, home, source, small_bundle):
    def rounds():
        return [name for (name,) in select(home, "select round from rounds order by all")]

    small_round(source, "6.0")
    pipeline()
    with pytest.raises(UserError, match=r"The rounds are 4\.0, 5\.1, 6\.0"):
        commands.ask("withdraw", "--round", "3.0")
    commands.ask("withdraw", "--round", "4.0", "--round", "v6.0")
    pipeline()
    assert (rounds(), manifest(home)["source_problems"]) == (["5.1"], [])
    pipeline(rounds=["4.0"])
    assert (rounds(), manifest(home)["inputs"]["withdrawn_rounds"]) == (["4.0", "5.1"], ["6.0"])


def test_a_backfill_that_cannot_read_its_round_fails(
    pipeline, prefect_api, source, published_round
):
    shutil.rmtree(source)
    with pytest.raises(UserError):
        pipeline(rounds=["5.1"])
    state = ask(prefect_api, "flow_runs", sort="START_TIME_DESC")[0]["state"]
    assert (state["type"], state["message"][:23]) == ("FAILED", "Round 5.1 was not read ")
    assert state["message"].endswith("there is no such folder. The rounds here are 5.1.")
    assert commands.ask("status").exit_code == 1


def test_a_full_disk_is_a_failure(pipeline, published_round):
    full = sabotaged(
        "trainrank.home.Home.create", "resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))"
    )
    trainrank("run", prelude=full, expect=1)
    status = commands.ask("status")
    assert (status.exit_code, "Is the disk full?" in status.stdout) == (1, True)
    pipeline()
    assert commands.ask("status").exit_code == 0


def test_a_run_that_published_and_then_lost_its_server_has_succeeded(
    pipeline, prefect_api, home, source
):
    cut_off = sabotaged(
        "trainrank.warehouse.publications.promote",
        "import httpx; from unittest.mock import Mock;"
        " httpx.Client.send = Mock(side_effect=httpx.ConnectError('gone'))",
    )
    small_round(source)
    assert (
        "The run succeeded, but"
        in trainrank("run", prelude=cut_off, PREFECT_CLIENT_MAX_RETRIES="0").stderr
    )
    assert commands.ask("status").exit_code == 0
    pipeline()
    runs = ask(prefect_api, "flow_runs", sort="START_TIME_DESC", limit=2)
    assert [run["state_type"] for run in runs] == ["COMPLETED"] * 2


def test_the_flow_waits_long_for_an_embedded_server_even_if_prefect_was_imported_first(tmp_path):
    program = (
        "import sys; from prefect.server.api.server import SubprocessASGIServer as Server;"
        " from prefect.settings import get_current_settings as settings;"
        " Server.start = lambda *_: sys.exit(settings().server.ephemeral.startup_timeout_seconds);"
        " from trainrank.flows.pipeline import pipeline; pipeline()"
    )
    variables = {n: v for n, v in os.environ.items() if n != "PREFECT_API_URL"}
    assert (
        subprocess.run([sys.executable, "-c", program], env=variables, cwd=tmp_path).returncode
        == 180
    )


def test_a_failed_model_is_visible_and_no_escape_byte_reaches_the_report(
    pipeline, home, source, monkeypatch
):
    from trainrank.models.ranking import model

    def failing(results, wanted, original=model.find_clusters):
        return original(results, wanted) if "w" not in set(results.workload) else 1 / 0

    monkeypatch.setattr(model, "find_clusters", failing)
    small_round(source).add("red\x1b[31m", 5)
    odd = "\x1b]0;title\x07\x9b"
    write(home.inbox / f"a{odd}.csv", RUNS + f"c{odd},v{odd},1xChip{odd},5\nd,v,T4,{odd}\n")
    pipeline()
    assert "A model failed on w" in commands.answer("status")[0]["message"]
    assert select(home, "select workload from warnings where kind = 'model_failed'") == [("w",)]
    page = (home.latest / "report.html").read_text().partition('<script id="vega-')[0]
    assert "The ranking model failed on it" in page
    assert [sign for sign in ("\x1b", "\x07", "\x9b", "\\u001b") if sign in page] == []
    with pytest.raises(UserError, match="The ranking model failed on it"):
        commands.ask("rank", "w")
