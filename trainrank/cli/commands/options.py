"""The arguments and options that several commands share."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

from trainrank.answers.options import Objective
from trainrank.cli.render.output import Format
from trainrank.home import HOME_VARIABLE

# A decorator that adds arguments or options to a command.
Parameter = Callable[[Callable[..., None]], Callable[..., None]]

PATH = click.Path(path_type=Path)


def argument(name: str, help_text: str, **settings: Any) -> Parameter:
    """An argument that may be left out."""
    return click.argument(name, required=False, help=help_text, **settings)


def option(name: str, help_text: str, metavar: str = "TEXT", **settings: Any) -> Parameter:
    """An option with a value. It is passed on as text, for the answer to check."""
    # `from` is a keyword of Python.
    keyword = ["from_"] if name == "--from" else []
    return click.option(
        name, *keyword, help=help_text, metavar=metavar, show_default=True, **settings
    )


def several(name: str, help_text: str, metavar: str = "NAMES", **settings: Any) -> Parameter:
    """An option that may be repeated."""
    return option(name, help_text, metavar, multiple=True, **settings)


def choice(name: str, help_text: str, values: Iterable[str], default: str) -> Parameter:
    kind = click.Choice(list(map(str, values)), case_sensitive=False)
    return click.option(name, help=help_text, type=kind, default=str(default), show_default=True)


def flag(name: str, help_text: str) -> Parameter:
    return click.option(name, is_flag=True, help=help_text)


def together(*parameters: Parameter) -> Parameter:
    """Several parameters as one decorator. The help lists them in this order."""

    def add(command: Callable[..., None]) -> Callable[..., None]:
        for parameter in reversed(parameters):
            command = parameter(command)
        return command

    return add


HOME = option(
    "--home",
    f"The folder of the data. Default: {HOME_VARIABLE}, else ./trainrank-data.",
    "PATH",
    type=PATH,
)
FORMAT = choice("--format", "For people, or all rows for programs.", Format, Format.TABLE)
# What every command that prints an answer takes.
SHARED = together(
    flag("--details", "Add the remaining rows and notes, and the evidence."), FORMAT, HOME
)

BY = choice("--by", "What to rank by.", Objective, Objective.BALANCED)
ACCELERATORS = several("--accelerator", "Only these accelerators, as in H100,B200.")
COUNTS = several("--count", "Only these accelerator counts, as in 8, 4-16 or 64-.", "RANGE")
ROUNDS = several("--round", "Only these MLPerf rounds, as in 5.1, 4.0-4.1 or 5.0-.", "RANGE")
SOURCES = several("--source", "Only public results (mlperf), or only yours (inhouse).")
PRICE_FILTERS = together(
    several("--provider", "Only the prices of these providers."),
    several("--region", "Only the prices of regions that begin so, as in eu."),
    several("--term", "Only prices that are on-demand, spot, reserved or owned."),
)
PUE = option("--pue", "The facility's power divided by its computers', as in 1.3.", "N")
