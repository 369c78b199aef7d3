"""`trainrank serve`, as a real process with a real browser."""

import os
import signal
import socket
from contextlib import contextmanager
from functools import partial
from importlib import import_module

import httpx

from tests.browser import chromium
from tests.commands import text_of
from tests.processes import (
    TRAINRANK,
    answers,
    ask,
    background,
    manifest,
    trainrank,
    wait_until,
)
from tests.rounds import small_round
from trainrank.server.main import BATCH_WRITERS
from trainrank.server.process import free_port


@contextmanager
def served(home, port, **variables):
    log = home.root.parent / "serve.log"
    variables |= {"PREFECT_RUNNER_POLL_FREQUENCY": "1", "PREFECT_HOME": str(home.prefect)}
    with background(
        [*TRAINRANK, "serve", "--port", str(port)], log, env=os.environ | variables
    ) as process:
        wait_until(
            lambda: f"http://127.0.0.1:{port}" in log.read_text() or process.poll() is not None,
            "the address",
        )
        assert process.poll() is None, log.read_text()
        yield process
    assert "Traceback" not in log.read_text()


def completed(api, prefix):
    runs = ask(api, "flow_runs", flow_runs={"state": {"type": {"any_": ["COMPLETED"]}}})
    return [run for run in runs if run["name"].startswith(prefix)]


def schedules(api):
    return {
        deployment["name"]: [
            (s["schedule"]["cron"], s["schedule"]["timezone"], s["active"])
            for s in deployment["schedules"]
        ]
        for deployment in ask(api, "deployments")
    }


def test_a_served_home_from_start_to_end(home, source, tmp_path):
    """Stopped by Ctrl-C, kill -9 and SIGTERM in one story, as each start takes many seconds."""
    small_round(source, "7.3")
    port = free_port()
    address, api = f"http://127.0.0.1:{port}", f"http://127.0.0.1:{port}/api"
    home.settings_file.write_text('cron = "0 2 1 1 *"\ntimezone = "Asia/Tokyo"')
    with served(home, port) as process:
        assert schedules(api) == {"nightly": [("0 2 1 1 *", "Asia/Tokyo", True)], "backfill": []}
        assert "already served" in trainrank("serve", expect=2, command=TRAINRANK).stderr
        foreign = httpx.get(f"{api}/health", headers={"Origin": "https://elsewhere.invalid"})
        assert "access-control-allow-origin" not in foreign.headers
        assert_a_backfill_from_the_form_reads_the_round(home, address, tmp_path)
        assert address in trainrank("run", command=TRAINRANK).stderr
        assert completed(api, "manual")
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
        assert not answers(api)
    with served(home, port, TRAINRANK_CRON="* * * * * */5") as process:
        assert schedules(api)["nightly"] == [("* * * * * */5", "Asia/Tokyo", True)]
        (run, *_) = wait_until(lambda: completed(api, "nightly"), "a scheduled run")
        assert run["auto_scheduled"]
        process.kill()
        wait_until(lambda: not answers(api), "the orphaned server to end")
    assert "serve is not running" in text_of("status")
    with served(home, port) as process:
        assert schedules(api)["nightly"] == [("0 2 1 1 *", "Asia/Tokyo", True)]
        assert completed(api, "backfill")
        assert address in text_of("status")
        process.terminate()
        assert process.wait(60) == 0
        assert not answers(api)
    assert not home.serve_address.exists()


def assert_a_backfill_from_the_form_reads_the_round(home, address, tmp_path):
    with chromium() as browser:
        page = browser.new_page()
        page.goto(address)
        page.get_by_role("link", name="Deployments").first.click()
        page.get_by_role("link", name="backfill").first.click()
        page.get_by_role("button", name="Run", exact=True).first.click()
        page.get_by_text("Custom run", exact=True).click()
        form = page.get_by_role("tabpanel", name="Form")
        form.get_by_role("button", name="Add item").click()
        form.get_by_role("textbox").first.fill("7.3")
        for field in ("connection", "since", "until"):
            assert form.get_by_role("textbox", name=field).is_editable()
        form.get_by_role("switch", name="reread_inbox").click()
        page.screenshot(path=tmp_path / "form.png")
        submit(page)

        (run,) = wait_until(
            lambda: completed(f"{address}/api", "backfill round 7.3"), "the backfill"
        )
        page.goto(f"{address}/v2/runs/flow-run/{run['id']}")
        page.get_by_text("Read round 7.3 (folder)").wait_for()
        page.screenshot(path=tmp_path / "run.png")
    assert run["parameters"]["reread_inbox"]
    assert manifest(home)["files"]["results.arrow"]["rows"] == 4


def submit(page):
    """On a busy machine, Prefect's form has been seen to ignore a click."""
    sent = []
    page.on("request", lambda request: "create_flow_run" in request.url and sent.append(request))

    def is_sent():
        page.get_by_role("button", name="Submit").click()
        for _ in range(30):
            if not sent:
                page.wait_for_timeout(100)
        return sent

    wait_until(is_sent, "the form to be sent", timeout_s=60)


def test_mistakes_are_named_before_anything_starts(home):
    refused = partial(trainrank, "serve", expect=2, command=TRAINRANK)
    assert "Europe/Berlin" in refused(TRAINRANK_TIMEZONE="Mars/Base").stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in refused("--port", taken.getsockname()[1]).stderr


def test_the_server_filters_the_loggers_that_prefect_writes_to():
    assert [import_module(name).logger.name for name in BATCH_WRITERS] == list(BATCH_WRITERS)
