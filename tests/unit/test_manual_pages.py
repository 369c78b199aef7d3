"""The manual's links, command lines and generated pages, none of which needs a run."""

import re

import click
import pytest

from tests.manual import pages
from tests.manual.examples import abridged, agrees
from tests.manual.generated import GENERATED, recorder_parser
from tests.processes import PROJECT
from trainrank.cli.command_line import app

CODE_FOLDERS = (".ci", "benchmarks", "flows", "schemas", "sql", "tasks", "tests", "trainrank")
CODE_SUFFIXES = {"", ".py", ".toml", ".yaml", ".sql", ".html", ".js"}
each_page = pytest.mark.parametrize(
    "page", pages.PAGES, ids=lambda page: str(page.relative_to(PROJECT))
)


def leads_somewhere(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in pages.anchors_of(target))


def parse(arguments, *, is_whole):
    """Raises if the command line would refuse them. Prose may leave out what is required."""
    name, *rest = arguments or ["--help"]
    if name.startswith("-") or name == "COMMAND":
        return
    command = app.commands[name]
    if name == "record":
        recorder_parser().parse_args(rest)
    elif is_whole and "--help" not in rest:
        command.make_context(name, rest)
    else:
        command.make_parser(click.Context(command)).parse_args(rest)


@each_page
def test_every_link_leads_to_a_file_and_a_heading(page):
    assert [link for link in pages.links_of(page) if not leads_somewhere(link, page)] == []


@each_page
def test_every_command_line_parses(page):
    for arguments in pages.commands_in_blocks(page):
        parse(arguments, is_whole=True)
    for arguments in pages.commands_in_prose(page):
        parse(arguments, is_whole=False)


def test_every_page_that_the_code_names_exists():
    files = [*PROJECT.glob("*"), *(f for top in CODE_FOLDERS for f in (PROJECT / top).rglob("*"))]
    texts = [f.read_text() for f in files if f.suffix in CODE_SUFFIXES and f.is_file()]
    named = set(re.findall(r"(?<![\w/])docs/[\w/-]+\.md(?:#[\w-]+)?", "\n".join(texts)))
    assert len(named) > 5
    assert [link for link in named if not leads_somewhere(link, PROJECT / "README.md")] == []


def test_the_index_lists_every_page():
    index = pages.DOCS / "README.md"
    listed = {pages.DOCS / link.partition("#")[0] for link in pages.links_of(index)}
    assert set(pages.DOCS.rglob("*.md")) - listed == {index}


def test_every_command_is_shown_on_a_job_page():
    calls = [call for page in pages.JOB_PAGES for call in pages.commands_in_blocks(page)]
    assert app.commands.keys() - {call[0] for call in calls if call} == set()


@pytest.mark.parametrize("page", GENERATED, ids=lambda page: page.name)
def test_a_generated_page_is_up_to_date(page):
    assert page.read_text() == GENERATED[page](), "Run `make docs`."


def test_command_lines_are_found_behind_pipes_and_over_several_lines(tmp_path):
    (page := tmp_path / "page.md").write_text(
        "```sh\nls | trainrank diagnose - && A=1 trainrank run \\\n  --offline  # why\n"
        'trainrank query "from a\n  where b > 1"\n```\n'
    )
    assert pages.commands_in_blocks(page) == [
        ["diagnose", "-"],
        ["run", "--offline"],
        ["query", "from a\n  where b > 1"],
    ]


@pytest.mark.parametrize(
    ("printed", "is_same"),
    [
        ("64 GPUs take\n13.6   days. To go on: trainrank run", True),
        ("64 GPUs take 13.7 days.", True),
        ("64 GPUs take 14.0 days.", False),
        ("65 GPUs take 13.6 days.", False),
        ("64 GPUs take 13.6 hours.", False),
    ],
)
def test_an_output_may_differ_only_in_spaces_omissions_and_a_last_digit(printed, is_same):
    assert agrees("64 GPUs take 13.6 days.\n\n...\n", printed) == is_same


def test_a_rewritten_output_keeps_its_length_and_hides_what_changes():
    printed = "Made 20260102T020000Z-0a1b2c3d.\n\nA table.\n\nNotes.\n"
    shown = abridged("Old.\n\nOld.\n\n...\n", printed)
    assert shown == "Made ....\n\nA table.\n\n...\n"
    assert agrees(shown, printed)


def test_the_architecture_page_shows_the_toys_as_they_are():
    page = (pages.DOCS / "architecture.md").read_text()
    toys = [f for f in (PROJECT / "tests/toys").rglob("*.py") if f.name != "__init__.py"]
    assert len(toys) == 4
    assert [f.name for f in toys if f.read_text().split("\n", 2)[2] not in page] == []
