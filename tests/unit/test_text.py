import html

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from trainrank.text import (
    abbreviated,
    duration_within,
    exact_duration,
    figure,
    markdown_text,
    printable,
)


@given(st.text("ab _*`[]()<>|\\&#;:/!~\n") | st.text())
def test_markdown_shows_any_text_as_it_is(text):
    rendered = MarkdownIt("js-default", {"html": True}).renderInline(f"x{markdown_text(text)}x")
    assert "<" not in rendered
    assert html.unescape(rendered) == f"x{printable(text)}x"


def test_terminal_codes_are_spelt_out():
    assert printable("é\x1b[2J\u202e") == "é\\x1b[2J\\u202e"


def test_figures_keep_three_digits():
    values = [0.1193, 5.97, 21.5, 99.99, 12345.6, 1e-7]
    assert [figure(value) for value in values] == [
        "0.119",
        "5.97",
        "21.5",
        "100",
        "12,346",
        "1e-07",
    ]


def test_a_number_is_rounded_before_it_gets_its_suffix():
    assert [abbreviated(n) for n in (999, 1500, 999_600, 3e11)] == ["999", "1.5k", "1M", "300B"]


def test_a_range_has_the_unit_of_its_duration():
    assert duration_within(70 * 60, 50 * 60, 110 * 60) == "70.0 hours (90% range: 50.0 to 110)"


def test_a_typed_duration_is_echoed_without_rounding():
    typed = [30 * 1440, 1440, 36 * 60, 90, 0.5]
    assert [exact_duration(minutes) for minutes in typed] == [
        *("30 days", "1 day", "36 hours", "90 minutes", "0.5 minutes")
    ]
