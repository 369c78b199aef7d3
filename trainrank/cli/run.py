"""trainrank run."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from shlex import quote

from trainrank import journal
from trainrank.cli.filters import Filters
from trainrank.cli.output import Format, paragraph, tell
from trainrank.cli.rank import Objective, show_ranking
from trainrank.errors import GateError, UserError
from trainrank.home import Home
from trainrank.report.summaries import headline_workload
from trainrank.rounds import parse_rounds
from trainrank.server.environment import configure_prefect
from trainrank.server.process import HOST, free_port, start_server
from trainrank.settings import load_settings
from trainrank.text import listed
from trainrank.urls import without_credentials
from trainrank.warehouse.publications import DATABASE, REPORT, require_publication

_OWN_WORKLOADS = """
    select workload from inhouse_runs where result_id is not null
    group by workload order by count(*) desc, workload limit 3
"""


def run_once(home: Home, rounds: list[str], *, offline: bool, accept_changes: bool) -> int:
    """Returns the exit status."""
    rounds = parse_rounds(rounds)
    try:
        # The flow does both too, but only once Prefect is up, and that start can clash or fail.
        with home.exclusive(tell), journal.watching(home):
            load_settings(home)
            with _prefect_server(home):
                from trainrank.flows.pipeline import pipeline

                _print_progress()
                pipeline(rounds, accept_changes=accept_changes, offline=offline)
    except UserError:
        raise
    except Exception as error:
        tell(journal.describe_failure(error))
        if not isinstance(error, GateError):
            tell(f"Details are in {home.last_run}.")
        return 1
    _show_outcome(home)
    return 0


@contextmanager
def _prefect_server(home: Home) -> Iterator[None]:
    """That of `serve` while it is up, else the configured one, else an embedded one."""
    configure_prefect(home, home.served_at())
    # Prefect's log still reaches its UI; the terminal gets the progress messages alone.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    from prefect import get_client
    from prefect.settings import PREFECT_API_URL, get_current_settings, temporary_settings

    url = get_current_settings().api.url
    if url:
        tell(f"Using the Prefect server at {without_credentials(url)}.")
        with get_client(sync_client=True) as client:
            if error := client.api_healthcheck():
                raise UserError(f"That Prefect server does not answer: {error}")
        yield
        return
    tell("Starting Prefect's embedded server.")
    port = free_port()
    start_server(home, port, embedded=True)
    with temporary_settings({PREFECT_API_URL: f"http://{HOST}:{port}/api"}):
        yield


def _print_progress() -> None:
    from trainrank.tasks.progress import PROGRESS_MARK

    handler = logging.StreamHandler(sys.stderr)
    handler.addFilter(lambda record: hasattr(record, PROGRESS_MARK))
    logger = logging.getLogger("prefect")
    logger.addHandler(handler)
    logger.setLevel(min(logger.getEffectiveLevel(), logging.INFO))


def _show_outcome(home: Home) -> None:
    publication = require_publication(home)
    with publication.connect():
        if workload := headline_workload(publication):
            print()
            show_ranking(publication, workload, Objective.BALANCED, Filters(), Format.TABLE, top=5)
        if own := [row["workload"] for row in publication.rows(_OWN_WORKLOADS)]:
            print()
            paragraph(f"You have most runs of {listed(own)}. Try: trainrank rank {quote(own[0])}")
    print(f"\nArrow files: {home.latest}\nDuckDB file: {home.latest / DATABASE}")
    print(f"Report:      {home.latest / REPORT}")
