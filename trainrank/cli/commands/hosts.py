"""The commands that record a job and diagnose a host."""

from pathlib import Path
from typing import Any

import click

from trainrank.cli.commands.options import PATH, SHARED, argument
from trainrank.cli.group import app
from trainrank.cli.show import ask, show

# The recorder parses its own options, since it must also work without this package.
_UNPARSED = {
    "allow_extra_args": True,
    "ignore_unknown_options": True,
    "allow_interspersed_args": False,
    "help_option_names": [],
}


@app.command(context_settings=_UNPARSED)
def record() -> None:
    """Run a job, and keep its output, time, telemetry and host."""
    from trainrank import recorder

    recorder.main(click.get_current_context().args, "trainrank record")


@app.command()
@argument(
    "files",
    "Records, tools' output, or - for standard input. None: this host.",
    nargs=-1,
    type=PATH,
)
@SHARED
def diagnose(files: tuple[Path, ...], **options: Any) -> None:
    """Say what is wrong with a host, and what to change."""
    from trainrank.answers.diagnose import diagnose
    from trainrank.cli.render.diagnose import draw_diagnosis

    show(ask(diagnose, options, files), draw_diagnosis)
