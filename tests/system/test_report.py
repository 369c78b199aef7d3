"""What report.html says of a team's own data, in a real browser."""

import csv
import html
from dataclasses import replace

import trainrank as api
from tests.browser import chromium, drawn, report_page, serious_violations
from tests.histories import nightly_csv
from tests.hosts import smi_query
from tests.inhouse import write
from tests.processes import PROJECT, assert_whole, newest_artifacts, trainrank
from tests.rounds import Round, small_round
from tests.telemetry import query_gpu_log
from trainrank.answers.report_contents import report_contents
from trainrank.report.page import render_report
from trainrank.report.vega import vega_script

MARKUP = "=</script><img src=x onerror=alert(1)><!--{x}"
QUOTE = {"accelerator": "H100-SXM5-80GB", "count": 16, "purchase": 500_000, "years": 3}
QUOTE |= {"utilization": "70%", "electricity": 0.1, "cost_of_capital": "1%"}
FILES = {
    "own.csv": "model,gpu,minutes,system,is_benchmark\n"
    f"llama31_405b,8xH100 SXM 80GB,60,{MARKUP},yes\n",
    "timed.csv": "model,gpu,power_cap_w,tokens/s\ntimed,8xL40S,350,9000\ntimed,8xL40S,250,8000\n",
    "gpus.csv": query_gpu_log([0.06, 0.06, 0.12], seconds=200),
    "short.csv": query_gpu_log([0.06], seconds=3, day=2),
    "nightly.csv": nightly_csv().replace("560.35.03", MARKUP),
}


def test_a_teams_own_data_is_told_in_full_and_its_text_stays_text(
    pipeline, prefect_api, home, source, tmp_path
):
    made = small_round(source, "5.0", results=12)
    pipeline()
    api.open(home.root).cost(**QUOTE, save=True)
    Round(source, "5.1").add("n1", 100)
    made.add("slow", 200)
    for name, folder in {"sweep": home.inbox, "layouts": home.inbox, "prices": home.prices}.items():
        write(folder / f"{name}.csv", (PROJECT / f"examples/made_up_{name}.csv").read_bytes())
    write(home.inbox / "smi.txt", smi_query(width=8))
    for name, text in FILES.items():
        write(home.inbox / name, text)
    pipeline()
    assert_whole(home)
    assert trainrank("report", "--no-open").stdout.strip().endswith("report.html")

    data = api.open(home.root)
    with chromium() as browser:
        with report_page(browser, data.report, "#plan?workload=llama31_405b") as page:
            assert serious_violations(page) == []
            check_decisions(page, data)
            check_own_runs(page)
            check_artifacts(page, html.unescape("\n".join(newest_artifacts(prefect_api).values())))
            check_nothing_is_left_out(page)
            page.set_viewport_size({"width": 690, "height": 800})
            page.emulate_media(media="print")
            assert drawn(page).evaluate("document.documentElement.scrollWidth") == 690
        check_a_large_home(browser, data, tmp_path / "large.html")


def check_decisions(page, data):
    plan = data.plan(model="llama-3.1-8b", tokens="2T", deadline="30d")
    assert plan.records[0].cost
    assert page.inner_text("#plan .lead") == plan.summary
    assert page.inner_text("#buy-or-rent .lead") == data.cost(**QUOTE).summary
    assert "add your prices" not in page.inner_text("main").lower()
    assert "x8" in page.inner_text("#hosts")


def check_own_runs(page):
    assert f"550.54.15 → {MARKUP}" in page.inner_text("#slowdowns .lead")
    assert "GPU 2 (hot spot" in page.inner_text("#thermals .lead")
    assert "took 60.0 minutes" in page.inner_text("#ranking")
    assert "it ranks 1 for balance and 11 for speed" in page.inner_text("#ranking")
    page.locator("#ranking .dots_marks path").last.hover(force=True)
    assert MARKUP in page.inner_text("#vg-tooltip-element")
    with page.expect_download() as download:
        page.click("#ranking >> text=Download CSV")
    first, *_ = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert first["By"] == f"'{MARKUP}"
    page.select_option("#ranking select", "demo_1b")
    assert "W cap" in drawn(page).inner_text("#ranking .lead")
    assert "per billion tokens" in page.locator("#ranking .chart").text_content()


def check_artifacts(page, artifacts):
    for section in ("ranking", "slowdowns"):
        assert page.inner_text(f"#{section} .lead") in artifacts


def check_nothing_is_left_out(page):
    page.select_option("#power select", index=1)
    assert "timed" in drawn(page).inner_text("#power .lead")
    assert page.locator("#power .dots_marks path").count() == 2
    page.select_option("#thermals select", "short.csv")
    assert "This log has only" in page.inner_text("#thermals")


def check_a_large_home(browser, data, file):
    report = report_contents(data)
    first = report.workloads[0]
    renamed = (replace(first.workload, workload=f"w{n}") for n in range(150))
    large = [replace(first, workload=one, points=first.points * 30) for one in renamed]
    brief = replace(report.overview, workloads={one.workload.workload: None for one in large})
    write(
        file,
        render_report(replace(report, workloads=large, overview=brief), vega_script(data.report)),
    )
    assert 4_500_000 < file.stat().st_size < 5_000_000
    with report_page(browser, file, "#ranking?workload=w149") as page:
        kept = page.locator("#ranking option:not([hidden])").count()
        assert f"This page has {kept} of 150 workloads" in page.inner_text("#ranking")
        assert "trainrank rank w149" in page.inner_text("#ranking")
        assert page.locator("#scaling option:not([hidden])").count() == 150
