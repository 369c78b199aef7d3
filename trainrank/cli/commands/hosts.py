"""The commands that record a job and diagnose a host."""

from pathlib import Path
from typing import Annotated

import typer

from trainrank.answers.open_home import OpenHome
from trainrank.cli.commands.options import DetailsOption, FormatOption, HomeOption
from trainrank.cli.render.output import Format
from trainrank.cli.show import show

app = typer.Typer()
# The recorder parses its own options, since it must also work without this package.
_UNPARSED = {
    "allow_extra_args": True,
    "ignore_unknown_options": True,
    "allow_interspersed_args": False,
    "help_option_names": [],
}


@app.command(context_settings=_UNPARSED)
def record(context: typer.Context) -> None:
    """Run a job, and keep its output, time, telemetry and host."""
    from trainrank import recorder

    recorder.main(context.args, "trainrank record")


@app.command()
def diagnose(
    context: typer.Context,
    files: Annotated[
        list[Path] | None,
        typer.Argument(help="Records, tools' output, or - for standard input. None: this host."),
    ] = None,
    details: DetailsOption = False,
    output: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Say what is wrong with a host, and what to change."""
    from trainrank.answers.diagnose import diagnose
    from trainrank.cli.render.diagnose import draw_diagnosis

    show(context, diagnose(OpenHome.locate(home), files or []), draw_diagnosis)
