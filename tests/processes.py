"""Starts the product as users do, and waits for what it does."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pyarrow.ipc

from tests.warm import run_warm
from trainrank.files import hash_file
from trainrank.warehouse.publications import latest_publication

PROJECT = Path(__file__).parents[1]
# Real data, which lies beside the checkout. The tests on it skip where it does not.
SHARED = PROJECT.parent / "shared"
TRAINRANK = [sys.executable, "-m", "trainrank"]
# One for all requests, since making a client takes longer than most. Servers come and go, so it
# keeps no connection.
HTTP = httpx.Client(limits=httpx.Limits(max_keepalive_connections=0))
# Makes the real command do `action` as soon as `target` returns for the first time.
SABOTAGE = """
import os, pkgutil, resource, signal, sys

module, name = "{target}".rsplit(".", 1)
owner = pkgutil.resolve_name(module)
original = getattr(owner, name)

def sabotaged(*arguments, **options):
    outcome = original(*arguments, **options)
    {action}
    return outcome

setattr(owner, name, sabotaged)
"""


def sabotaged(target, action):
    return SABOTAGE.format(target=target, action=action)


def trainrank(*arguments, expect=0, command=None, prelude="", **variables):
    """With a `command`, it starts from nothing, as where imports or Prefect's settings matter."""
    words, variables = list(map(str, arguments)), os.environ | variables
    if command:
        done = subprocess.run(
            [*command, *words], env=variables, capture_output=True, text=True, timeout=600
        )
    else:
        done = run_warm(words, variables, prelude)
    assert done.returncode == expect, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


@contextmanager
def background(command, log, **options):
    """A process with its output in `log`; it and its children are gone afterwards."""
    # Started as a shell's background job, the tests ignore Ctrl-C, and the process would too.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with log.open("w") as output:
        process = subprocess.Popen(
            command, stdout=output, stderr=output, start_new_session=True, **options
        )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


def wait_until(condition, what, timeout_s=180):
    deadline = time.monotonic() + timeout_s
    while not (outcome := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return outcome


def is_up(url):
    try:
        return HTTP.get(url).is_success
    except httpx.TransportError:
        return False


def answers(api):
    return is_up(f"{api}/health")


def ask(api, kind, **filters):
    return HTTP.post(f"{api}/{kind}/filter", json=filters).raise_for_status().json()


def newest_artifacts(api):
    found = HTTP.post(f"{api}/artifacts/latest/filter", json={}).raise_for_status().json()
    return {artifact["key"]: artifact["data"] for artifact in found}


def manifest(home):
    return json.loads((home.latest / "manifest.json").read_text())


def select(home, query):
    with latest_publication(home).connect() as database:
        return database.execute(query).fetchall()


def arrow_tables(home):
    return {f.stem: pyarrow.ipc.open_file(f).read_all() for f in home.latest.glob("*.arrow")}


def assert_whole(home):
    files = manifest(home)["files"]
    assert {name: hash_file(home.latest / name) for name in files} == {
        name: entry["sha256"] for name, entry in files.items()
    }
    assert select(home, "select count(*) from results") == [(files["results.arrow"]["rows"],)]
