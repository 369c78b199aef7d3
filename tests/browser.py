"""Headless Chromium, with nothing but loopback to talk to."""

import shutil
from contextlib import contextmanager

import pytest

ONLY_LOOPBACK = [
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
]


@contextmanager
def chromium():
    playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=ONLY_LOOPBACK)


@contextmanager
def report_page(browser, file, address="", width=1280, **context):
    """Opens a report, and fails afterwards if it complained or asked for anything."""
    complaints = []
    page = browser.new_page(viewport={"width": width, "height": 800}, **context)
    page.on("console", lambda m: m.type == "error" and complaints.append(m.text))
    for event in ("pageerror", "dialog", "popup"):
        page.on(event, complaints.append)
    page.on("request", lambda r: r.url.startswith(("file:", "data:")) or complaints.append(r.url))
    page.goto(file.as_uri() + address)
    yield drawn(page)
    page.context.close()
    assert complaints == []


def drawn(page):
    """The page, once its charts follow the last choice."""
    page.evaluate("new Promise(requestAnimationFrame)")
    page.wait_for_selector("body[data-state=ready]")
    return page


def serious_violations(page):
    """What axe finds serious or critical, with the folded parts opened."""
    axe = pytest.importorskip("axe_playwright_python.sync_playwright", reason="axe is missing")
    page.evaluate("document.querySelectorAll('details').forEach((one) => (one.open = true))")
    return [
        (found["id"], [node["html"] for node in found["nodes"][:3]])
        for found in axe.Axe().run(page).response["violations"]
        if found["impact"] in ("serious", "critical")
    ]
