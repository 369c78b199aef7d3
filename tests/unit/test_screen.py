"""How an answer is laid out for people."""

import shlex
from dataclasses import dataclass

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trainrank.answers.answer import TypedAnswer, next_step
from trainrank.cli.render.screen import in_brief, in_detail
from trainrank.cli.render.table import Table, table_lines
from trainrank.submitters import proper_name


@dataclass(frozen=True)
class Row:
    name: str


def answer(**parts):
    return TypedAnswer(summary="The answer.", records=[Row("a")], **parts)


def table(count, **more):
    return Table([{"Name": f"row-{n}", "Empty": ""} for n in range(count)], {"Name"}, **more)


def test_the_table_gives_up_rows_and_the_screen_says_what_it_left_out():
    long = [f"{name} {'word ' * 30}" for name in ("doubt", "sure", "warning", "finding")]
    reply = answer(
        doubts=long[:1],
        findings=[long[1], long[3]],
        warnings=[long[2], "Another warning."],
        diagnostics=["A method."],
        notices=["A notice."],
        next_steps=[next_step("To go on", "rank", "a b")],
    )
    parts = [table(40), table(2, title="Evidence", topic="the evidence"), "--flag"]
    brief = in_brief(reply, parts)
    assert len(brief) == 25
    assert [line.split()[1] for line in brief if line[:2] == "- "] == ["doubt", "sure", "warning"]
    hidden = 40 - sum(line.startswith("row-") for line in brief)
    assert brief[-3:] == [
        "To go on: trainrank rank 'a b'",
        f"Add --details for {hidden} more rows, 1 more warning, 2 more notes and the evidence.",
        "A notice.",
    ]
    whole = "\n".join(in_detail(reply, parts))
    for text in ("row-39", "Evidence", "--flag", "- finding", "Another warning.", "A method."):
        assert whole.count(text) == 1
    assert "Empty" not in whole
    assert "row-39" in in_brief(reply, parts, every_row=True)
    assert "--details" not in " ".join(in_brief(reply, parts, has_details=False))


def test_no_number_of_doubts_hides_how_sure_an_answer_is():
    assert answer(doubts=[*"abcd"], findings=["sure", "e"]).main_notes == ["a", "b", "sure"]


def test_an_answer_that_hides_nothing_offers_no_details():
    assert "--details" not in " ".join(in_brief(answer(findings=["Sure."]), [table(3)]))


def test_long_names_are_folded_and_stay_apart():
    names = [f"{'x' * 150}-{end}" for end in ("first", "second")]
    lines = table_lines(Table([{"Name": name, "Count": "1"} for name in names], {"Name"}), 2)
    assert max(map(len, lines)) <= 100
    assert "".join(line.split()[0] for line in lines[2:]) == "".join(names)


@given(st.lists(st.text("ab -'\"\\$;=", max_size=25), max_size=20))
def test_a_long_next_step_means_the_same_to_a_shell(words):
    lines = in_brief(answer(next_steps=[next_step("To go on", *words)]), [])
    command = "\n".join(lines[2:]).removeprefix("To go on:").replace(" \\\n", " ")
    assert shlex.split(command) == ["trainrank", *words]


@pytest.mark.parametrize(
    ("folder", "name"),
    [
        ("Quanta_Cloud_Technology", "Quanta Cloud Technology"),
        ("smc", "Sustainable Metal Cloud"),
        ("ORACLE", "Oracle"),
        ("Supermicro-RedHat", "Supermicro + Red Hat"),
        ("IBM+CoreWeave+NVIDIA", "IBM + CoreWeave + NVIDIA"),
        ("NVIDIA", "NVIDIA"),
    ],
)
def test_submitters_have_their_proper_names(folder, name):
    assert proper_name(folder) == name


def test_a_sentence_folds_before_a_name_does():
    row = {"Host": "h" * 60, "Found": "word " * 12, "Time": "1.0 (0.5–2.0)"}
    lines = table_lines(Table([row], {"Host", "Found"}), 1)
    assert (max(map(len, lines)), row["Host"] in lines[2], row["Time"] in lines[2]) == (100, 1, 1)
