"""How the report of a first run behaves in a real browser: addresses, tables, touch and print."""

import csv
from math import log

import pytest

import trainrank
from tests.browser import chromium, drawn, report_page, serious_violations
from tests.commands import kept_open

PHONE = {"width": 390, "has_touch": True, "is_mobile": True}


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def file(bundled):
    return bundled.latest / "report.html"


def column(page, section, heading):
    table = page.locator(f"#{section} table").first
    place = [text.startswith(heading) for text in table.locator("th").all_inner_texts()].index(True)
    return table.locator(f"td:nth-child({place + 1}) > span").all_inner_texts()


def top_of(page, section):
    return page.locator(f"#{section}").bounding_box()["y"]


def test_the_planner_opens_the_page_and_says_what_plan_says(bundled, browser, file):
    assert file.stat().st_size < 5_000_000
    questions = [
        ("llama-3.1-8b", "2T", "30d"),
        ("llama-3.2-1b", "300B", "90d"),
        ("qwen3-30b-a3b", "300B", "7d"),
        ("llama-3.1-405b", "15T", "7d"),
    ]
    with report_page(browser, file) as page, kept_open(bundled):
        assert page.locator("#plan .cards").bounding_box()["y"] < 600
        for question in questions:
            options = dict(zip(("model", "tokens", "deadline"), question, strict=True))
            for name, value in options.items():
                page.select_option(f"#plan [name={name}]", value)
            plan = trainrank.open(bundled.root).plan(**options)
            assert page.inner_text("#plan .lead") == plan.summary
            shown = column(page, "plan", "Configuration")
            firsts = {row.accelerator: row for row in reversed(plan.records)}
            rows = [firsts[name.partition(" × ")[2]] for name in shown]
            assert shown == [row.configuration for row in sorted(rows, key=lambda row: row.rank)]
            days = [float(text) for text in column(page, "plan", "Days")]
            assert days == pytest.approx([row.wall_minutes / 1440 for row in rows], rel=0.006)
            command = "trainrank plan --model {} --tokens {} --deadline {}".format(*question)
            assert command in page.inner_text("#plan")
        assert not plan.records[0].meets_limits

        page.select_option("#plan [name=model]", label="Another…")
        page.fill("#plan input:visible", "my model's/config.json")
        page.keyboard.press("Enter")
        command = """--model 'my model'"'"'s/config.json' --tokens 15T --deadline 7d"""
        assert command in page.inner_text("#plan")
        assert page.locator("#plan table").count() == 0


def test_back_forward_and_reload_keep_each_picker_with_its_figures(browser, file):
    def showing():
        pickers = drawn(page).locator("[name=workload]").all()
        (name,) = {picker.input_value() for picker in pickers}
        assert f"For {name}," in page.inner_text("#ranking .lead")
        return name

    with report_page(browser, file, "#ranking?workload=bert") as page:
        assert (showing(), 0 < top_of(page, "ranking") < 100) == ("bert", True)
        page.select_option("#ranking select", "llama31_8b")
        page.click("nav >> text=Scaling")
        assert (showing(), 0 < top_of(page, "scaling") < 100) == ("llama31_8b", True)
        page.select_option("#scaling select", "resnet")
        assert (showing(), 0 < top_of(page, "scaling") < 100) == ("resnet", True)
        page.go_back()
        page.go_back()
        assert (showing(), 0 < top_of(page, "ranking") < 100) == ("llama31_8b", True)
        page.go_back()
        assert showing() == "bert"
        page.go_forward()
        page.reload()
        assert showing() == "llama31_8b"
        page.evaluate("location.hash = '#ranking?workload=gone'")
        assert "trainrank rank gone" in drawn(page).inner_text("#ranking")


def test_a_table_is_sorted_filtered_and_downloaded_by_keyboard(browser, file):
    with report_page(browser, file, "#ranking?workload=llama2_70b_lora") as page:
        dots = page.locator("#ranking .dots_marks path")
        assert len({dot.get_attribute("fill") for dot in dots.all()[::4]}) > 4
        assert "Fastest: " in page.locator("#ranking .chart").text_content()
        page.focus("#ranking select")
        page.keyboard.press("Tab")
        page.keyboard.type("mi300x")
        # Past the button that downloads and the table's frame, to the third heading.
        for key in [*["Tab"] * 5, "Enter", "Enter"]:
            page.keyboard.press(key)
        assert page.inner_text("#ranking th[aria-sort=descending]").startswith("Minutes")
        for _ in range(4):
            page.keyboard.press("Shift+Tab")
        with page.expect_download() as download:
            page.keyboard.press("Enter")
        rows = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
        minutes = [float(row["Minutes to train"]) for row in rows]
        assert minutes == sorted(minutes, reverse=True)
        assert float(rows[0]["Minutes to train: low"]) < minutes[0]
        assert {row["Configuration"].partition(" × ")[2] for row in rows} == {"MI300X"}
        drawn(page)
        assert dots.count() == len(rows) > 3


def test_each_trait_is_printed_once_and_drawn_where_it_is(browser, file):
    with report_page(browser, file, "#traits") as page:
        findings = page.locator("#traits .view > .notes li").all_inner_texts()
        for trait in ("Doubling memory is", "Doubling link bandwidth is", "tensor cores is"):
            (sentence,) = [text for text in findings if trait in text]
            assert "associated with" in sentence
            assert "95% range" in sentence
        lines = page.locator("#traits .role-mark line").evaluate_all(
            "(all) => all.map(({__data__: line}) => [line.datum.high, line.x2])"
        )
        ends = sorted((high, place) for high, place in lines if high and place)
        (low, left), (middle, between), (high, right) = ends[0], ends[-2], ends[-1]
        assert high > 8
        share = log(middle / low) / log(high / low)
        assert between == pytest.approx(left + share * (right - left), abs=1)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_nothing_serious(browser, file, scheme):
    with report_page(browser, file, color_scheme=scheme) as page:
        paper = page.evaluate("getComputedStyle(document.body).backgroundColor")
        assert (paper == "rgb(255, 255, 255)") == (scheme == "light")
        assert serious_violations(page) == []


def test_on_a_phone_all_fits_and_a_tap_on_a_point_stays_on_the_page(browser, file):
    with report_page(browser, file, "#ranking", **PHONE) as page:
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert all(330 < svg.bounding_box()["width"] < 390 for svg in page.locator("svg").all())
        best, address = page.locator("#ranking .dots_marks path").last, page.url
        best.scroll_into_view_if_needed()
        box = best.bounding_box()
        page.touchscreen.tap(box["x"] - 4, box["y"] + 12)
        details = page.locator("#ranking .details")
        assert column(page, "ranking", "Configuration")[0] in details.inner_text()
        assert "training_results_v5.1/tree" in details.locator("a").get_attribute("href")
        assert page.url == address


def test_print_is_on_white_without_controls_and_cuts_no_table(browser, file):
    with report_page(browser, file, width=690, color_scheme="dark") as page:
        page.emulate_media(media="print")
        assert page.evaluate("getComputedStyle(document.body).color") == "rgb(23, 33, 43)"
        assert drawn(page).locator("nav:visible, .toolbar button:visible").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 690
        assert page.locator("#plan svg").is_visible()
        page.pdf()
        assert page.locator("#plan details li").first.is_visible()


def test_without_data_or_scripts_each_section_still_says_something(browser, file):
    with report_page(browser, file) as page:
        assert "Add your prices" in page.inner_text("#buy-or-rent")
        for section in ("buy-or-rent", "hosts", "thermals"):
            assert "trainrank" in page.inner_text(f"#{section} code")
        assert "Result not verified by MLCommons Association" in page.inner_text("footer")
        lead = page.inner_text("#plan .lead")
    plain = browser.new_page(java_script_enabled=False)
    plain.goto(file.as_uri())
    assert lead in plain.locator("#plan").text_content()
