"""Puts the commands together as one command line, with the options that precede them."""

import os
from typing import Annotated

import typer

from trainrank.answers.open_home import OpenHome
from trainrank.cli.commands import files, forecasts, hosts, operations, questions, size, upgrade
from trainrank.cli.commands.options import HomeOption
from trainrank.cli.help import CommandsByJob
from trainrank.cli.render.table import WIDTH
from trainrank.cli.show import show
from trainrank.home import HOME_VARIABLE

app = typer.Typer(
    cls=CommandsByJob,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "terminal_width": WIDTH},
)
app.add_typer(operations.app)
app.add_typer(files.app)
app.add_typer(forecasts.app)
app.add_typer(upgrade.app)
app.add_typer(size.app)
app.add_typer(questions.app)
app.add_typer(hosts.app)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"trainrank {version('trainrank')}")
        raise typer.Exit


@app.callback(invoke_without_command=True)
def options(
    context: typer.Context,
    home: HomeOption = None,
    _: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Which accelerators to train and serve a model on, from MLPerf results and your own runs.

    Without a command, this shows what the home holds. COMMAND --help lists a command's options.
    """
    if home:
        os.environ[HOME_VARIABLE] = str(home)
    if context.invoked_subcommand is None:
        from trainrank.answers.contents import contents
        from trainrank.cli.render.contents import draw_contents

        show(context, contents(OpenHome.locate(home)), draw_contents)
