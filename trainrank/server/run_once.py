"""Runs the flow once for `trainrank run`, with a Prefect server of its own if it needs one."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from trainrank import journal
from trainrank.errors import GateError, UserError
from trainrank.home import Home
from trainrank.progress import PROGRESS, is_news
from trainrank.rounds import parse_rounds
from trainrank.server.environment import configure_prefect
from trainrank.server.process import HOST, Tell, free_port, start_server
from trainrank.settings import load_settings
from trainrank.sources.connected.backfill import parse_backfill
from trainrank.urls import without_credentials


def run_once(
    home: Home,
    rounds: list[str],
    tell: Tell,
    *,
    offline: bool,
    accept_changes: bool,
    backfill: tuple[str, str, str] = ("", "", ""),
    details: bool = False,
) -> bool:
    """Runs the pipeline, and returns whether it succeeded.

    `backfill` has a connection to pull again, and the first and last day.
    """
    rounds = parse_rounds(rounds)
    try:
        # The flow does this too, but only once Prefect is up, and that start can clash or fail.
        with journal.running(home, tell):
            parse_backfill(load_settings(home), *backfill)
            with _prefect_server(home, tell), _forgiving_a_late_fault(home, tell):
                from trainrank.flows.pipeline import pipeline

                PROGRESS.addHandler(terminal := logging.StreamHandler(sys.stderr))
                terminal.addFilter(lambda record: details or is_news(record))
                pipeline(rounds, False, accept_changes, offline, *backfill)
    except UserError:
        raise
    except Exception as error:
        tell(journal.describe_failure(error))
        if not (isinstance(error, GateError) or home.unrecorded_failure.exists()):
            tell(f"Details are in {home.last_run}.")
        return False
    return True


@contextmanager
def _forgiving_a_late_fault(home: Home, tell: Tell) -> Iterator[None]:
    """Once the flow has recorded its success, only telling Prefect of it can still go wrong."""
    try:
        yield
    except Exception as error:
        if (ended := journal.read_journal(home)).running_since or ended.state != "succeeded":
            raise
        tell(f"The run succeeded, but Prefect's server could not be told: {error}")
        # At a normal exit, Prefect would try for many minutes to deliver each of its events.
        os._exit(0)


@contextmanager
def _prefect_server(home: Home, tell: Tell) -> Iterator[None]:
    """Uses the server of `serve` while it is up, else the configured one, else an embedded one."""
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
    tell("Starting Prefect's embedded server. A run on the bundle takes under a minute.")
    port = free_port()
    start_server(home, port, embedded=True, meanwhile=_load_libraries)
    with temporary_settings({PREFECT_API_URL: f"http://{HOST}:{port}/api"}):
        yield


def _load_libraries() -> None:
    """Imports what a run that publishes needs, which takes about as long as the server's start."""
    from trainrank.flows import pipeline, publishing  # noqa: F401
    from trainrank.models.declaration import registered_models

    registered_models()
