"""Asks a command's question, and prints the answer as --format, --details and --home say."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import click

from trainrank.answers.answer import Answer, NextStep
from trainrank.answers.open_home import OpenHome
from trainrank.cli.render.output import Format, tell, write_data
from trainrank.cli.render.screen import in_brief, in_detail
from trainrank.cli.render.table import Part

Reply = TypeVar("Reply")
Shown = TypeVar("Shown", bound=Answer)


def ask(
    question: Callable[..., Reply], options: Mapping[str, Any], *arguments: object, **more: object
) -> Reply:
    """Calls a question with its command's options, which it takes under the same names."""
    given = {
        name: (list(value) or None) if isinstance(value, tuple) else value
        for name, value in options.items()
        if name not in ("format", "details", "home")
    }
    return question(OpenHome.locate(options["home"]), *arguments, **given | more)


def show(answer: Shown, draw: Callable[[Shown], Sequence[Part]]) -> None:
    """`draw` makes the answer's tables for people."""
    context = click.get_current_context()
    options = context.params
    if (output := Format(options.get("format", Format.TABLE))) != Format.TABLE:
        write_data(answer, output)
        for warning in (*answer.warnings, *answer.doubts):
            tell(warning)
        return
    if home := options.get("home") or context.find_root().params.get("home"):
        answer = replace(answer, next_steps=[_in_home(one, str(home)) for one in answer.next_steps])
    if options.get("details"):
        print(*in_detail(answer, draw(answer)), sep="\n")
    else:
        asked = {"every_row": bool(options.get("top")), "has_details": "details" in options}
        print(*in_brief(answer, draw(answer), **asked), sep="\n")


def _in_home(step: NextStep, home: str) -> NextStep:
    """Pasted without it, a step would ask another home. Other programs' commands stay."""
    program, _, rest = step.command.partition(" ")
    command = f"trainrank --home {shlex.quote(home)} {rest}"
    return replace(step, command=command) if program == "trainrank" else step
