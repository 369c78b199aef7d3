"""The commands that run the pipeline and look at what it published."""

import os
import signal
import sys
from typing import Annotated

import typer

from trainrank.answers.open_home import OpenHome
from trainrank.cli.commands.options import DetailsOption, FormatOption, HomeOption
from trainrank.cli.render.output import Format, tell, write_data
from trainrank.cli.render.screen import folded
from trainrank.cli.show import show
from trainrank.home import Home

app = typer.Typer()

_QUERY_ROWS = 500
_SCREEN_VARIABLES = {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"}


@app.command()
def run(
    context: typer.Context,
    rounds: Annotated[
        list[str] | None,
        typer.Option("--round", metavar="X.Y", help="Read 5.1 or inference-5.1 again; repeatable."),
    ] = None,
    offline: Annotated[
        bool, typer.Option("--offline", help="Contact no source on the network.")
    ] = False,
    accept_changes: Annotated[
        bool,
        typer.Option(
            "--accept-changes", help="Publish a large change that the quality checks stopped."
        ),
    ] = False,
    connection: Annotated[
        str, typer.Option(metavar="NAME", help="Pull this connection's past again.")
    ] = "",
    since: Annotated[str, typer.Option(metavar="DATE", help="The first day to pull again.")] = "",
    until: Annotated[str, typer.Option(metavar="DATE", help="The last day to pull again.")] = "",
    each_step: Annotated[bool, typer.Option("--details", help="Also tell each step.")] = False,
    home: HomeOption = None,
) -> None:
    """Read the public results, your files and your connections, and publish the answers."""
    from trainrank.server.run_once import run_once

    if not run_once(
        Home.locate(home),
        rounds or [],
        tell,
        offline=offline,
        accept_changes=accept_changes,
        backfill=(connection, since, until),
        details=each_step,
    ):
        raise typer.Exit(1)
    if not (opened := OpenHome.locate(home)).home.hold.exists():
        _show_outcome(context, opened)


def _show_outcome(context: typer.Context, opened: OpenHome) -> None:
    from trainrank.answers.contents import first_look
    from trainrank.cli.render.rank import draw_ranking

    if ranking := first_look(opened):
        print()
        show(context, ranking, draw_ranking)
    latest = opened.home.latest
    print(f"\nArrow files: {latest}\nDuckDB file: {latest / 'trainrank.duckdb'}")
    print(f"Report:      {latest / 'report.html'}")


@app.command()
def serve(
    port: Annotated[
        int | None,
        typer.Option(min=1, max=65535, help="Port on 127.0.0.1. Default: the setting, 4200."),
    ] = None,
    home: HomeOption = None,
) -> None:
    """Start the Prefect UI, the nightly schedule and backfills."""
    from trainrank.server.serve import serve_until_stopped

    raise typer.Exit(serve_until_stopped(Home.locate(home), port, tell))


@app.command()
def rollback(
    publication: Annotated[
        str | None,
        typer.Argument(
            metavar="[ID]", help="A folder in the home's published/. Default: the one before."
        ),
    ] = None,
    release: Annotated[
        bool, typer.Option("--release", help="Follow the newest publication again.")
    ] = False,
    home: HomeOption = None,
) -> None:
    """Go back to an earlier publication, and stay there until --release."""
    from trainrank.answers.rollback import rollback

    tell("\n".join(folded(*rollback(OpenHome.locate(home), publication, release=release))))


@app.command()
def query(
    sql: Annotated[str, typer.Argument(help='DuckDB SQL; "show tables" lists the tables.')],
    output: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Ask the latest publication in read-only SQL."""
    from trainrank.answers.query import query, streamed
    from trainrank.cli.render.query import print_query

    # End quietly behind `| head`, as other filters do.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    if output == Format.TABLE:
        print_query(query(OpenHome.locate(home), sql, top=_QUERY_ROWS))
    else:
        with streamed(OpenHome.locate(home), sql) as answer:
            write_data(answer, output)


@app.command()
def report(
    in_browser: Annotated[
        bool, typer.Option("--open/--no-open", help="Open it, or only print where it is.")
    ] = True,
    home: HomeOption = None,
) -> None:
    """Open the latest publication's report in a browser."""
    import webbrowser

    print(file := OpenHome.locate(home).report)
    # Without a screen, a browser for terminals would take this one over and show no chart.
    has_screen = sys.platform != "linux" or _SCREEN_VARIABLES & os.environ.keys()
    if in_browser and not (has_screen and webbrowser.open(file.as_uri())):
        tell("No browser opens here. The file stands alone, so copy it anywhere.")


@app.command()
def status(
    context: typer.Context,
    details: DetailsOption = False,
    output: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Show how the last run ended, how fresh the data is, and what has become slow.

    Exits with 1 if the last run failed or the latest publication is damaged.
    """
    from trainrank.answers.status import status
    from trainrank.cli.render.status import draw_status

    show(context, answer := status(OpenHome.locate(home)), draw_status)
    raise typer.Exit(1 if answer.has_failed else 0)
