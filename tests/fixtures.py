"""Homes, sources and servers for the tests."""

import logging
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest

from tests.homes import empty_home
from tests.inhouse import write
from tests.modelled import Derived
from tests.price_lists import PriceServer
from tests.processes import PROJECT, TRAINRANK, answers, background, trainrank, wait_until
from tests.publications import published_on_demand, published_whole
from tests.pulls import pull_in_this_process
from tests.remotes import GitServer, commit, serving
from tests.rounds import Round, small_round
from tests.steps import hurried_pipeline
from trainrank.home import Home
from trainrank.server.process import BATCHING
from trainrank.sources.mlperf.build_bundle import build_bundle
from trainrank.warehouse.store import scratch_store


@pytest.fixture(scope="session")
def prefect_api(tmp_path_factory):
    """One real server for all tests of a process: a start takes longer than most of them."""
    api = os.environ["PREFECT_API_URL"]
    command = [
        sys.executable,
        "-m",
        "trainrank.server.main",
        str(urlsplit(api).port),
        "embedded",
    ]
    log = tmp_path_factory.mktemp("prefect") / "server.log"
    # No test looks at the UI, the feed of events or automations here.
    unused = ("UI", "SERVICES_EVENT_PERSISTER", "SERVICES_TRIGGERS")
    variables = os.environ | BATCHING | {f"PREFECT_SERVER_{n}_ENABLED": "false" for n in unused}
    with background(command, log, stdin=subprocess.PIPE, env=variables):
        wait_until(lambda: answers(api), "the Prefect server")
        yield api
        # Or the flows that ran in this process would send their last logs to a stopped server.
        logging.shutdown()


@pytest.fixture
def source(tmp_path):
    folder = tmp_path / "source"
    folder.mkdir()
    return folder


@pytest.fixture
def home(tmp_path, source, monkeypatch):
    """An empty home that reads `source` and leaves the bundle out."""
    return empty_home(tmp_path, monkeypatch)


@pytest.fixture
def pipeline(prefect_api, home, monkeypatch):
    """The flow in this process, which spares each run the seconds of importing."""
    return hurried_pipeline(monkeypatch)


@pytest.fixture(scope="session")
def first_night(prefect_api, tmp_path_factory):
    """A folder with a round in git as its `source`, and the `home` that has published it."""
    folder = tmp_path_factory.mktemp("first-night")
    with pytest.MonkeyPatch.context() as patch:
        empty_home(folder, patch)
        commit(small_round(folder / "source"))
        hurried_pipeline(patch)()
    return folder


@pytest.fixture
def published_round(first_night, home, source, tmp_path):
    """The source's round 5.1, in git. The home has published its four results."""
    shutil.copytree(first_night, tmp_path, symlinks=True, dirs_exist_ok=True)
    return Round(source, "5.1")


@pytest.fixture
def small_bundle(home, tmp_path, monkeypatch):
    """Rounds 4.0 and 5.1 stand in for the bundle. Gives the prelude that does so in a fork."""
    for name in ("4.0", "5.1"):
        small_round(tmp_path / "bundled", name, results=3)
    bundle = tmp_path / "bundle"
    build_bundle(tmp_path / "bundled", bundle)
    monkeypatch.setenv("TRAINRANK_BUNDLED", "true")
    monkeypatch.setattr("trainrank.sources.mlperf.bundle.BUNDLE", bundle)
    return (
        "from pathlib import Path; from trainrank.sources.mlperf import bundle;"
        f" bundle.BUNDLE = Path({str(bundle)!r})"
    )


@pytest.fixture
def git_server(source, home, monkeypatch):
    with serving(GitServer(source)) as server:
        monkeypatch.setenv("TRAINRANK_MLPERF_SOURCE", server.url)
        yield server
        server.closing.set()


@pytest.fixture
def price_server(home, monkeypatch):
    """Stands in for SkyPilot's catalog."""
    with serving(PriceServer()) as server:
        monkeypatch.setenv("TRAINRANK_PRICE_CATALOG", server.url)
        yield server


@pytest.fixture
def publish(home, tables):
    """Publishes the home as it is. With `whole`, also the tables that no question reads."""
    with ExitStack() as published:

        def publish_now(*, whole=False):
            published.close()
            publishing = published_whole if whole else published_on_demand
            published.enter_context(publishing(home, tables()))

        yield publish_now


@pytest.fixture
def tables(home, source):
    """Reads the source and the home into a store in memory, and gives the derived tables."""
    with scratch_store() as store:
        yield lambda: Derived(home, store.cursor())


@pytest.fixture(scope="session")
def first_run(tmp_path_factory):
    """As on a fresh machine: no server, default settings but for staying offline."""
    home = Home(tmp_path_factory.mktemp("it's a home"))
    with pytest.MonkeyPatch.context() as fresh:
        for name in ("PREFECT_API_URL", "PREFECT_HOME", "TRAINRANK_MLPERF_SOURCE"):
            fresh.delenv(name)
        for name in ("sweep", "layouts"):
            write(
                home.inbox / f"{name}.csv", (PROJECT / f"examples/made_up_{name}.csv").read_bytes()
            )
        fresh.setenv("HOME", str(tmp_path_factory.mktemp("user")))
        # What a first start leaves behind when it is killed.
        home.prefect.mkdir()
        (home.prefect / "first-start").touch()
        (home.prefect / "prefect.db").write_text("half a database")
        return home, trainrank("run", "--offline", "--home", home.root, command=TRAINRANK)


@pytest.fixture
def bundled(first_run, monkeypatch):
    monkeypatch.setenv("TRAINRANK_HOME", str(first_run[0].root))
    return first_run[0]


@pytest.fixture
def night(home, monkeypatch, caplog):
    """Pulls the home's connections into a new store, and gives the derived tables."""
    pull_in_this_process(monkeypatch)
    caplog.set_level("INFO")
    with ExitStack() as stores:

        def one_night():
            caplog.clear()
            return Derived(home, stores.enter_context(scratch_store()))

        yield one_night
