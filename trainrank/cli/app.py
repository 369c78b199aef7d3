"""The program, with the commands that run and look after the pipeline."""

import atexit
import gc
import os
import sys
from importlib.metadata import version
from io import TextIOWrapper
from typing import Annotated

import typer

from trainrank.cli import questions
from trainrank.cli.options import (
    FilesArgument,
    FormatOption,
    HomeOption,
    MapOption,
    SetOption,
)
from trainrank.cli.output import Format, tell
from trainrank.errors import UserError
from trainrank.home import HOME_VARIABLE, Home
from trainrank.warehouse.publications import require_publication

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.add_typer(questions.app)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"trainrank {version('trainrank')}")
        raise typer.Exit


@app.callback()
def options(
    home: HomeOption = None,
    _: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Which accelerator configuration to train on, from MLPerf Training results and your runs."""
    if home:
        os.environ[HOME_VARIABLE] = str(home)


@app.command()
def run(
    rounds: Annotated[
        list[str] | None,
        typer.Option("--round", metavar="X.Y", help="Read this round again; may be repeated."),
    ] = None,
    offline: Annotated[
        bool, typer.Option("--offline", help="Contact no source on the network.")
    ] = False,
    accept_changes: Annotated[
        bool, typer.Option("--accept-changes", help="Publish a change that the gate stopped.")
    ] = False,
    home: HomeOption = None,
) -> None:
    """Run the pipeline once."""
    from trainrank.cli.run import run_once

    raise typer.Exit(
        run_once(Home.locate(home), rounds or [], offline=offline, accept_changes=accept_changes)
    )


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

    raise typer.Exit(serve_until_stopped(Home.locate(home), port))


@app.command()
def check(
    files: FilesArgument,
    values: SetOption = None,
    columns: MapOption = None,
    output: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Show how files of in-house runs read."""
    from trainrank.cli.check import check_files
    from trainrank.parsing.options import parse_options

    given = parse_options(values or [], columns or [])
    raise typer.Exit(check_files(Home.locate(home), files, given, output))


@app.command()
def add(
    files: FilesArgument,
    values: SetOption = None,
    columns: MapOption = None,
    output: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Check files, and put them in the inbox for the next run."""
    from trainrank.cli.add import add_files
    from trainrank.parsing.options import parse_options

    given = parse_options(values or [], columns or [])
    raise typer.Exit(add_files(Home.locate(home), files, given, output))


@app.command()
def withdraw(
    names: Annotated[list[str], typer.Argument(help="Files or folders as named in the inbox.")],
    home: HomeOption = None,
) -> None:
    """Have the next run drop the runs or prices of files that were added."""
    from trainrank.cli.withdraw import withdraw_entries

    withdraw_entries(Home.locate(home), names)


@app.command()
def query(
    sql: Annotated[str, typer.Argument(help='DuckDB SQL; "show tables" lists the tables.')],
    output: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Ask the latest publication in read-only SQL."""
    from trainrank.cli.query import show_query

    show_query(Home.locate(home), sql, output)


@app.command()
def report(
    in_browser: Annotated[
        bool, typer.Option("--open/--no-open", help="Or only print where it is.")
    ] = True,
    home: HomeOption = None,
) -> None:
    """Open the latest publication's report in a browser."""
    from trainrank.cli.report import open_report

    open_report(require_publication(Home.locate(home)), in_browser=in_browser)


@app.command()
def status(output: FormatOption = Format.TABLE, home: HomeOption = None) -> None:
    """Show freshness and failures; exit 1 if the last run failed."""
    from trainrank.cli.status import show_status

    raise typer.Exit(show_status(Home.locate(home), output))


def main() -> None:
    # Collecting the libraries' objects on the way out would only delay the exit.
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        app(prog_name="trainrank")
    except OSError as error:
        tell(str(error))
        sys.exit(1)
    except UserError as error:
        tell(str(error))
        sys.exit(2)
