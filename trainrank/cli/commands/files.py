"""The commands that check, add and withdraw a team's own files, and connect its sources."""

from typing import TYPE_CHECKING, Annotated

import typer

from trainrank.answers.open_home import OpenHome
from trainrank.cli.commands.options import (
    DetailsOption,
    FilesArgument,
    FormatOption,
    HomeOption,
    MapOption,
    SetOption,
)
from trainrank.cli.render.output import Format, show, tell

if TYPE_CHECKING:
    from trainrank.answers.check import Checked

app = typer.Typer()


@app.command()
def check(
    files: FilesArgument,
    values: SetOption = None,
    columns: MapOption = None,
    details: DetailsOption = False,
    output: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Show how files of in-house runs read."""
    from trainrank.answers.check import check

    _show(check(OpenHome.locate(home), files, set=values, map=columns), output, details)


@app.command()
def add(
    files: FilesArgument,
    values: SetOption = None,
    columns: MapOption = None,
    details: DetailsOption = False,
    output: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Check files, and put them in the inbox for the next run."""
    from trainrank.answers.check import add

    _show(add(OpenHome.locate(home), files, set=values, map=columns), output, details)


@app.command()
def withdraw(
    names: Annotated[
        list[str] | None,
        typer.Argument(help="Files as named in the inbox, or removed connections."),
    ] = None,
    rounds: Annotated[
        list[str] | None,
        typer.Option("--round", metavar="X.Y", help="Forget this round until it is backfilled."),
    ] = None,
    home: HomeOption = None,
) -> None:
    """Have the next run drop the runs or prices of files that were added, or a round."""
    from trainrank.answers.withdraw import withdraw

    tell("\n".join(withdraw(OpenHome.locate(home), names or [], round=rounds)))


@app.command()
def connect(
    kind: Annotated[
        str | None,
        typer.Argument(
            help="folder, mlflow, wandb, slurm, prometheus or prices. None lists the connections."
        ),
    ] = None,
    where: Annotated[
        str | None,
        typer.Argument(
            help="A path or glob, a URL, ENTITY/PROJECT, sacct, or a cloud such as lambda."
        ),
    ] = None,
    values: SetOption = None,
    columns: MapOption = None,
    remove: Annotated[bool, typer.Option("--remove", help="Pull it no more.")] = False,
    name: Annotated[str | None, typer.Option(help="What to call it.")] = None,
    secret: Annotated[
        str | None, typer.Option(help="The Secret block in Prefect that holds its credentials.")
    ] = None,
    details: DetailsOption = False,
    output: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Try a source, and have every run pull from it."""
    from trainrank.answers.connect import Connections, connect
    from trainrank.cli.render.check import draw_connections

    answer = connect(
        OpenHome.locate(home),
        kind,
        where,
        set=values,
        map=columns,
        remove=remove,
        name=name,
        secret=secret,
    )
    if isinstance(answer, Connections):
        show(answer, output, draw_connections, details=details)
    else:
        _show(answer, output, details)


def _show(answer: "Checked", output: Format, details: bool) -> None:
    from trainrank.cli.render.check import draw_checked

    shown = answer.in_brief() if output == Format.TABLE else answer
    show(shown, output, draw_checked, details=details)
    raise typer.Exit(0 if answer.is_usable else 2)
