"""Prints a command's answer as its options --format, --details and --home ask."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

import typer

from trainrank.answers.answer import Answer, NextStep
from trainrank.cli.render.output import Format, tell, write_data
from trainrank.cli.render.screen import in_brief, in_detail
from trainrank.cli.render.table import Part

Shown = TypeVar("Shown", bound=Answer)


def show(context: typer.Context, answer: Shown, draw: Callable[[Shown], Sequence[Part]]) -> None:
    """`draw` makes the answer's tables for people."""
    options = context.params
    if (output := Format(options.get("output", Format.TABLE))) != Format.TABLE:
        write_data(answer, output)
        for warning in (*answer.warnings, *answer.doubts):
            tell(warning)
        return
    if home := options.get("home") or context.find_root().params.get("home"):
        answer = replace(answer, next_steps=[_in_home(one, str(home)) for one in answer.next_steps])
    if options.get("details"):
        print(*in_detail(answer, draw(answer)), sep="\n")
    else:
        print(*in_brief(answer, draw(answer), every_row=bool(options.get("top"))), sep="\n")


def _in_home(step: NextStep, home: str) -> NextStep:
    """Pasted without it, a step would ask another home. Other programs' commands stay."""
    program, _, rest = step.command.partition(" ")
    command = f"trainrank --home {shlex.quote(home)} {rest}"
    return replace(step, command=command) if program == "trainrank" else step
