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
from trainrank.cli.render.output import Format, tell
from trainrank.cli.render.screen import folded
from trainrank.cli.show import show

if TYPE_CHECKING:
    from trainrank.answers.check import Checked

app = typer.Typer()


@app.command()
def check(
    context: typer.Context,
    files: FilesArgument,
    values: SetOption = None,
    columns: MapOption = None,
    details: DetailsOption = False,
    output: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Show how your files of runs, logs or prices are read, without keeping them."""
    from trainrank.answers.check import check

    _show(context, check(OpenHome.locate(home), files, set=values, map=columns))


@app.command()
def add(
    context: typer.Context,
    files: FilesArgument,
    values: SetOption = None,
    columns: MapOption = None,
    details: DetailsOption = False,
    output: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Check your files of runs, logs or prices, and keep them for the next run."""
    from trainrank.answers.check import add

    _show(context, add(OpenHome.locate(home), files, set=values, map=columns))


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
    """Take back a file that you added, or an MLPerf round; the next run drops it."""
    from trainrank.answers.withdraw import withdraw

    tell("\n".join(folded(*withdraw(OpenHome.locate(home), names or [], round=rounds))))


@app.command()
def connect(
    context: typer.Context,
    kind: Annotated[
        str | None,
        typer.Argument(
            help="folder, mlflow, wandb, slurm, prometheus or prices. Leave out to list them."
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
    remove: Annotated[bool, typer.Option("--remove", help="Stop pulling from it.")] = False,
    name: Annotated[str | None, typer.Option(help="What to call the connection.")] = None,
    secret: Annotated[
        str | None, typer.Option(help="The Secret block in Prefect that holds its credentials.")
    ] = None,
    details: DetailsOption = False,
    output: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Have every run pull from a folder, a tracker, Slurm, Prometheus or a price list."""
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
        show(context, answer, draw_connections)
    else:
        _show(context, answer)


def _show(context: typer.Context, answer: "Checked") -> None:
    from trainrank.cli.render.check import draw_checked

    shown = answer.in_brief() if context.params["output"] == Format.TABLE else answer
    show(context, shown, draw_checked)
    raise typer.Exit(0 if answer.is_usable else 2)
