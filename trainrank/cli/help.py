"""Writes `trainrank --help`, and gives each command's own help its example."""

from typing import Any

from typer.core import TyperGroup

from trainrank.cli.jobs import JOBS, command_of

_EXAMPLES = {command_of(example): example for own in JOBS.values() for example in own}


class CommandsByJob(TyperGroup):
    """The group of all commands. Typer keeps its context and formatter private, hence `Any`."""

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if command := super().get_command(ctx, cmd_name):
            # After \b, the lines are not wrapped.
            command.epilog = f"\b\nExample: trainrank {_EXAMPLES[cmd_name]}"
        return command

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for title, examples in JOBS.items():
            with formatter.section(title):
                for example in examples:
                    purpose = (self.commands[name := command_of(example)].help or "").splitlines()[
                        0
                    ]
                    formatter.write(f"  {name:10}{purpose}\n  {'':10}$ trainrank {example}\n")
