"""`trainrank.open()`: each command's answer as a value, for programs and notebooks."""

import inspect
import json
import keyword
import shutil
import subprocess
import sys
from dataclasses import fields, is_dataclass
from datetime import timedelta
from functools import cache
from typing import get_type_hints

import duckdb
import pytest
from pydantic import ConfigDict, TypeAdapter

import trainrank
from tests.commands import ask, kept_open, text_of
from tests.inhouse import write
from tests.releases.names import assert_answers_as_released, unpack_released_home
from tests.releases.record import QUESTIONS, words_of
from trainrank.answers.api import Data
from trainrank.cli.command_line import app

# These two run the pipeline, and this one opens a file; none of them answers.
OPERATIONS = {"record", "run", "serve", "report"}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """A home as a release wrote it, before any new run."""
    home = unpack_released_home(tmp_path_factory.mktemp("home"))
    with kept_open(home):
        yield trainrank.open(home.root)


def as_keyword(option):
    name = option.removeprefix("--").replace("-", "_")
    return f"{name}_" if keyword.iskeyword(name) else name


def called(data, words):
    """The command line as a call of the method of its name."""
    name, *rest = map(str, words)
    first = next((place for place, word in enumerate(rest) if word[:2] == "--"), len(rest))
    options = rest[first:] + [True] * (len(rest[first:]) % 2)
    keywords = dict(zip(map(as_keyword, options[::2]), options[1::2], strict=True))
    return getattr(data, name)(*rest[:first], **keywords)


@cache
def field_checks(kind):
    config = ConfigDict(strict=True, arbitrary_types_allowed=True)
    return {
        name: TypeAdapter(tuple[hint], config=config) for name, hint in get_type_hints(kind).items()
    }


def assert_typed_as_declared(record):
    for field in fields(record):
        value = getattr(record, field.name)
        field_checks(type(record))[field.name].validate_python((value,))
        for inner in filter(is_dataclass, value if isinstance(value, list) else [value]):
            assert_typed_as_declared(inner)


def test_each_command_is_a_method_with_its_options():
    for name, command in app.commands.items():
        if name not in OPERATIONS:
            signature = inspect.signature(getattr(Data, name))
            options = {o for p in command.params for o in p.opts if o[:2] == "--"}
            wanted = set(map(as_keyword, options - {"--format", "--details", "--home"}))
            assert wanted <= signature.parameters.keys(), name
            assert signature.return_annotation is not signature.empty, name


@pytest.mark.parametrize("question", QUESTIONS)
def test_an_answer_is_what_its_command_prints_and_what_the_release_printed(data, question):
    words = words_of(question, data.home.root)
    reply, printed = called(data, words), assert_answers_as_released(data.home, question)
    unaged = [[row | {"age_hours": None} for row in rows] for rows in (reply.rows, printed)]
    assert unaged[0] == unaged[1] != []
    assert text_of(*words, "--home", data.home.root).startswith(reply.summary)
    assert reply.to_arrow().column_names == list(reply.to_pandas().columns) == list(printed[0])
    assert reply.to_arrow().num_rows == len(printed)
    assert "<table" in reply._repr_html_()
    for record in getattr(reply, "records", ()):
        assert_typed_as_declared(record)


def test_options_may_be_python_values(data):
    as_text = data.plan("demo_7b", tokens="10B", deadline="36h", accelerator="H100,H200")
    as_values = data.plan(
        "demo_7b", tokens=1e10, deadline=timedelta(hours=36), accelerator=["H100", "H200"]
    )
    assert as_values.rows == as_text.rows
    assert data.power(slowdown=0.0, overhead=0).rows == data.power(slowdown="0%").rows
    assert {row.accelerator_count for row in data.rank("demo_7b", count=[8, 16]).records} == {8, 16}


def test_a_mistake_is_a_user_error(data, tmp_path):
    for mistake, message in (
        (lambda: trainrank.open(tmp_path), "Nothing is published"),
        (lambda: data.rank("demo_7c"), "Did you mean demo_7b"),
        (lambda: data.rank("demo_7b", by="tim"), "Did you mean time"),
        (lambda: data.rank("demo_7b", top=0), "whole number"),
        (lambda: data.plan("demo_7b", tokens="lots"), "--tokens"),
        (lambda: data.query("from runs", top=0), "whole number"),
        (lambda: data.query("from nowhere"), "nowhere"),
    ):
        with pytest.raises(trainrank.UserError, match=message):
            mistake()


def test_a_notebook_shows_users_text_as_text(data, tmp_path):
    runs = write(tmp_path / "<i>.csv", "model,gpu,minutes\nw,1x<script>,5\n")
    shown = data.check(runs)._repr_html_()
    assert ("&lt;script&gt;" in shown, "<script>" in shown, "<i>" in shown) == (True, False, False)


def test_it_keeps_its_publication_and_holds_no_lock(tmp_path):
    home = unpack_released_home(tmp_path)
    opened, folder = trainrank.open(home.root), home.latest.resolve()
    before = opened.rank().rows
    home.latest.unlink()
    duckdb.connect(folder / "trainrank.duckdb").close()
    assert opened.rank().rows == before
    shutil.rmtree(folder)
    with pytest.raises(trainrank.UserError, match="Open the home again"):
        opened.rank()


def test_importing_and_asking_change_nothing_and_load_no_prefect(data):
    code = """
import gc, json, os, sys
def state():
    return [dict(os.environ), gc.get_threshold(), gc.isenabled(), gc.get_freeze_count()]
before = state()
import trainrank
data = trainrank.open(sys.argv[1])
data.rank("demo_7b"), data.plan("demo_7b"), data.status()
print(json.dumps([state() == before, sorted({"prefect", "pandas"} & sys.modules.keys())]))
"""
    done = subprocess.run(
        [sys.executable, "-c", code, data.home.root], env={}, capture_output=True, check=True
    )
    assert json.loads(done.stdout) == [True, []]


@pytest.mark.parametrize(
    "words",
    [
        ["rank", "a\udcff"],
        ["rank", "demo_7b", "--accelerator", "\udcff"],
        ["compare", "\0"],
        ["query", "select '\udcff'"],
        ["query", "select interval 9999999 year"],
        ["query", "select [interval 9999999 year]", "--format", "csv"],
    ],
    ids=ascii,
)
def test_an_argument_that_python_or_duckdb_cannot_hold_is_a_mistake(data, words):
    with pytest.raises(trainrank.UserError):
        ask(*words, "--home", data.home.root)


def test_so_is_a_home_that_is_not_text():
    for home in ("\udcff", "\0", "~nobody-at-all"):
        with pytest.raises(trainrank.UserError, match="cannot be the home folder"):
            trainrank.open(home)
