"""The commands that run the pipeline and look at what it published."""

import os
import signal
import sys
from pathlib import Path
from typing import Any

import click

from trainrank.answers.open_home import OpenHome
from trainrank.cli.commands.options import FORMAT, HOME, SHARED, argument, flag, option, several
from trainrank.cli.group import app
from trainrank.cli.render.output import Format, tell, write_data
from trainrank.cli.render.screen import folded
from trainrank.cli.show import ask, show
from trainrank.home import Home

_QUERY_ROWS = 500
_SCREEN_VARIABLES = {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"}


@app.command()
@several("--round", "Read 5.1 or inference-5.1 again; repeatable.", "X.Y")
@flag("--offline", "Contact no source on the network.")
@flag("--accept-changes", "Publish a large change that the quality checks stopped.")
@option("--connection", "Pull this connection's past again.", "NAME")
@option("--since", "The first day to pull again.", "DATE")
@option("--until", "The last day to pull again.", "DATE")
# Under another name, so that the ranking at the end stays brief.
@click.option("--details", "each_step", is_flag=True, help="Also tell each step.")
@HOME
def run(
    round: tuple[str, ...],
    offline: bool,
    accept_changes: bool,
    connection: str | None,
    since: str | None,
    until: str | None,
    each_step: bool,
    home: Path | None,
) -> None:
    """Read the public results, your files and your connections, and publish the answers."""
    from trainrank.server.run_once import run_once

    if not run_once(
        Home.locate(home),
        list(round),
        tell,
        offline=offline,
        accept_changes=accept_changes,
        backfill=(connection or "", since or "", until or ""),
        details=each_step,
    ):
        sys.exit(1)
    if not (opened := OpenHome.locate(home)).home.hold.exists():
        _show_outcome(opened)


def _show_outcome(opened: OpenHome) -> None:
    from trainrank.answers.contents import first_look
    from trainrank.cli.render.rank import draw_ranking

    if ranking := first_look(opened):
        print()
        show(ranking, draw_ranking)
    latest = opened.home.latest
    print(f"\nArrow files: {latest}\nDuckDB file: {latest / 'trainrank.duckdb'}")
    print(f"Report:      {latest / 'report.html'}")


@app.command()
@option(
    "--port", "Port on 127.0.0.1. Default: the setting, 4200.", "N", type=click.IntRange(1, 65535)
)
@HOME
def serve(port: int | None, home: Path | None) -> None:
    """Start the Prefect UI, the nightly schedule and backfills."""
    from trainrank.server.serve import serve_until_stopped

    sys.exit(serve_until_stopped(Home.locate(home), port, tell))


@app.command()
@argument("id", "A folder in the home's published/. Default: the one before.")
@flag("--release", "Follow the newest publication again.")
@HOME
def rollback(**options: Any) -> None:
    """Go back to an earlier publication, and stay there until --release."""
    from trainrank.answers.rollback import rollback

    tell("\n".join(folded(*ask(rollback, options))))


@app.command()
@click.argument("sql", help='DuckDB SQL; "show tables" lists the tables.')
@FORMAT
@HOME
def query(**options: Any) -> None:
    """Ask the latest publication in read-only SQL."""
    from trainrank.answers.query import query, streamed
    from trainrank.cli.render.query import print_query

    # End quietly behind `| head`, as other filters do.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    if (output := Format(options["format"])) == Format.TABLE:
        print_query(ask(query, options, top=_QUERY_ROWS))
    else:
        with ask(streamed, options) as answer:
            write_data(answer, output)


@app.command()
@click.option(
    "--open/--no-open",
    "in_browser",
    default=True,
    show_default=True,
    help="Open it, or only print where it is.",
)
@HOME
def report(in_browser: bool, home: Path | None) -> None:
    """Open the latest publication's report in a browser."""
    import webbrowser

    print(file := OpenHome.locate(home).report)
    # Without a screen, a browser for terminals would take this one over and show no chart.
    has_screen = sys.platform != "linux" or _SCREEN_VARIABLES & os.environ.keys()
    if in_browser and not (has_screen and webbrowser.open(file.as_uri())):
        tell("No browser opens here. The file stands alone, so copy it anywhere.")


@app.command()
@SHARED
def status(**options: Any) -> None:
    """Show how the last run ended, how fresh the data is, and what has become slow.

    Exits with 1 if the last run failed or the latest publication is damaged.
    """
    from trainrank.answers.status import status
    from trainrank.cli.render.status import draw_status

    show(answer := ask(status, options), draw_status)
    sys.exit(1 if answer.has_failed else 0)
