"""The group of all commands, `app`, with its own options and its help."""

import os
from pathlib import Path
from typing import Any

import click

from trainrank.answers.open_home import OpenHome
from trainrank.cli.commands.options import HOME
from trainrank.cli.jobs import JOBS, command_of
from trainrank.cli.render.table import WIDTH
from trainrank.cli.show import show
from trainrank.home import HOME_VARIABLE

_EXAMPLES = {command_of(example): example for own in JOBS.values() for example in own}
_INTERRUPTED = 130


class CommandsByJob(click.Group):
    """A group whose help lists the commands by job, and gives each its example."""

    def add_command(self, cmd: click.Command, name: str | None = None) -> None:
        # After \b, the lines are not wrapped.
        cmd.epilog = f"\b\nExample: trainrank {_EXAMPLES[str(cmd.name)]}"
        super().add_command(cmd, name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, examples in JOBS.items():
            with formatter.section(title):
                for example in examples:
                    name = command_of(example)
                    purpose = str(self.commands[name].help).partition("\n")[0]
                    formatter.write(f"  {name:10}{purpose}\n  {'':10}$ trainrank {example}\n")

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            # Click would exit with 1, which is the status of a failed run.
            ctx.exit(_INTERRUPTED)


@click.group(
    cls=CommandsByJob,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "terminal_width": WIDTH},
)
@HOME
@click.version_option(
    package_name="trainrank", message="trainrank %(version)s", help="Show the version."
)
def app(home: Path | None) -> None:
    """Which accelerators to train and serve a model on, from MLPerf results and your own runs.

    Without a command, this shows what the home holds. COMMAND --help lists a command's options.
    """
    if home:
        os.environ[HOME_VARIABLE] = str(home)
    if click.get_current_context().invoked_subcommand is None:
        from trainrank.answers.contents import contents
        from trainrank.cli.render.contents import draw_contents

        show(contents(OpenHome.locate(home)), draw_contents)
