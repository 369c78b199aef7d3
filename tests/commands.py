"""Runs a command in this process."""

import json
import signal
from unittest.mock import patch

from click.testing import CliRunner

from trainrank.answers.api import Data
from trainrank.cli.command_line import app
from trainrank.warehouse.publications import latest_publication


def ask(*arguments):
    # `query` lets a closed pipe end its process, which here is that of the tests.
    before = signal.getsignal(signal.SIGPIPE)
    try:
        return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    finally:
        signal.signal(signal.SIGPIPE, before)


def answer(*arguments):
    return json.loads(ask(*arguments, "--format", "json").stdout)


def text_of(*arguments):
    """Without its line breaks."""
    return " ".join(ask(*arguments).stdout.split())


def table_of(*arguments):
    """The lines of the first table's rows."""
    return ask(*arguments).stdout.partition("─\n")[2].partition("\n\n")[0].splitlines()


def add_unseen(*files, **options):
    """`add`, without the preview of what was filed, which takes most of its time."""
    with patch("trainrank.answers.adding.check_filings"):
        Data.locate(None).add(*files, **options)


def kept_open(home):
    """A connection to hold while asking, since DuckDB takes longer to open than to answer."""
    return latest_publication(home).connect()


def screen_of(*arguments):
    """What a command prints for people, which must fit on a screen and say what to try next."""
    printed = ask(*arguments).output
    lines = printed.splitlines()
    assert len(lines) <= 25, printed
    assert max(map(len, lines)) <= 100, printed
    assert sum(set(line) == {"─"} for line in lines) <= 1, printed
    assert sum(line.startswith("- ") for line in lines) <= 3, printed
    assert any(line.startswith("To ") and ":" in line for line in lines[1:]), printed
    assert "…" not in printed, printed
    return " ".join(printed.replace("\\\n", " ").split())


def details_of(*arguments):
    """What a command prints with --details, without its line breaks."""
    return text_of(*arguments, "--details")
