"""The commands that check, add and withdraw a team's own files, and connect its sources."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from trainrank.cli.commands.options import (
    HOME,
    PATH,
    SHARED,
    argument,
    flag,
    option,
    several,
    together,
)
from trainrank.cli.group import app
from trainrank.cli.render.output import Format, tell
from trainrank.cli.render.screen import folded
from trainrank.cli.show import ask, show

if TYPE_CHECKING:
    from trainrank.answers.check import Checked

_FILES = click.argument(
    "files",
    nargs=-1,
    required=True,
    type=PATH,
    help="Tables of runs or prices, logs, run folders, environments.",
)
_FIELDS = together(
    several("--set", "One value for all runs; may be repeated.", "FIELD=VALUE"),
    several("--map", "A field's column, or A+B to join two.", "FIELD=COLUMN"),
)


@app.command()
@_FILES
@_FIELDS
@SHARED
def check(files: tuple[Path, ...], **options: Any) -> None:
    """Show how your files of runs, logs or prices are read, without keeping them."""
    from trainrank.answers.check import check

    _show(ask(check, options, files), options["format"])


@app.command()
@_FILES
@_FIELDS
@SHARED
def add(files: tuple[Path, ...], **options: Any) -> None:
    """Check your files of runs, logs or prices, and keep them for the next run."""
    from trainrank.answers.check import add

    _show(ask(add, options, files), options["format"])


@app.command()
@argument("names", "Files as named in the inbox, or removed connections.", nargs=-1)
@several("--round", "Forget this round until it is backfilled.", "X.Y")
@HOME
def withdraw(names: tuple[str, ...], **options: Any) -> None:
    """Take back a file that you added, or an MLPerf round; the next run drops it."""
    from trainrank.answers.withdraw import withdraw

    tell("\n".join(folded(*ask(withdraw, options, names))))


@app.command()
@argument("kind", "folder, mlflow, wandb, slurm, prometheus or prices. Leave out to list them.")
@argument("where", "A path or glob, a URL, ENTITY/PROJECT, sacct, or a cloud such as lambda.")
@_FIELDS
@flag("--remove", "Stop pulling from it.")
@option("--name", "What to call the connection.")
@option("--secret", "The Secret block in Prefect that holds its credentials.")
@SHARED
def connect(**options: Any) -> None:
    """Have every run pull from a folder, a tracker, Slurm, Prometheus or a price list."""
    from trainrank.answers.connect import Connections, connect
    from trainrank.cli.render.check import draw_connections

    if isinstance(answer := ask(connect, options), Connections):
        show(answer, draw_connections)
    else:
        _show(answer, options["format"])


def _show(answer: "Checked", output: str) -> None:
    from trainrank.cli.render.check import draw_checked

    show(answer.in_brief() if output == Format.TABLE else answer, draw_checked)
    sys.exit(0 if answer.is_usable else 2)
