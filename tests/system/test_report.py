"""report.html, in a real browser."""

import pytest

from tests.browser import chromium
from tests.histories import nightly_csv
from tests.inhouse import write
from tests.processes import PROJECT, assert_whole, trainrank
from tests.rounds import Round, small_round
from tests.telemetry import query_gpu_log

HOSTILE = "</script><img src=x onerror=alert(1)><!--{job}"
SECTIONS = "best front scaling importance traits gaps power layouts thermals backtest quality"


@pytest.fixture
def opened(home):
    """Opens the report, and fails afterwards if it complained or asked for anything."""
    complaints = []
    with chromium() as browser:
        page = browser.new_page()
        page.on("console", lambda m: m.type == "error" and complaints.append(m.text))
        page.on("pageerror", complaints.append)
        page.on("dialog", complaints.append)
        page.on(
            "request", lambda r: r.url.startswith(("file:", "data:")) or complaints.append(r.url)
        )

        def open_at(width):
            page.set_viewport_size({"width": width, "height": 800})
            page.goto((home.latest / "report.html").as_uri())
            page.wait_for_selector("body[data-state=ready]")
            return page

        yield open_at
    assert complaints == []


def test_every_section_draws_and_text_stays_text(pipeline, home, source, opened):
    made = small_round(source, "5.0", results=12)
    pipeline()
    bare = opened(1200)
    for section in ("power", "layouts", "thermals"):
        assert "trainrank add" in bare.inner_text(f"#{section}")
    assert "Result not verified by MLCommons Association" in bare.inner_text("footer")

    Round(source, "5.1").add("n1", 100)
    made.add("slow", 200)
    for name in ("sweep", "layouts"):
        write(home.inbox / f"{name}.csv", (PROJECT / f"examples/made_up_{name}.csv").read_bytes())
    own = f"model,gpu,minutes,system,is_benchmark\nllama31_405b,8xH100 SXM 80GB,60,{HOSTILE},yes\n"
    write(home.inbox / "own.csv", own)
    write(home.inbox / "gpus.csv", query_gpu_log([0.06, 0.06, 0.12], seconds=200))
    write(home.inbox / "nightly.csv", nightly_csv().replace("560.35.03", HOSTILE))
    pipeline()
    assert_whole(home)
    assert trainrank("report", "--no-open").stdout.strip().endswith("report.html")

    for width in (1200, 360):
        page = opened(width)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        for section in ["slowdowns", *SECTIONS.split()[1:]]:
            chart = page.locator(f"#{section} .chart:visible svg").first
            assert 250 < chart.bounding_box()["width"] <= width, section
    assert HOSTILE in page.inner_text("#best")
    assert f"550.54.15 → {HOSTILE}" in page.inner_text("#slowdowns")
    assert "added, 0 amended" in page.inner_text("#changed")
    assert "GPU 2: hot spot" in page.inner_text("#thermals")

    page = opened(1200)
    assert page.locator("#fresh").bounding_box()["y"] < 700
    page.locator("#front .mark-symbol.role-mark").last.locator("path").first.hover(force=True)
    assert HOSTILE in page.inner_text("#vg-tooltip-element")
    page.select_option("header select", "demo_1b")
    page.wait_for_selector("body[data-state=ready] #front .chart:visible svg")
    assert "per billion tokens" in page.locator("#front .chart:visible").text_content()
    assert "training_results_v5.0/tree/HEAD/Acme/results/n1/" in page.content()
