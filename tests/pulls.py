"""Makes pulls in the tests' own process, which spares each the seconds of importing its client."""

import os

import pytest

from trainrank.errors import SourceError
from trainrank.sources.connected.worker import pull_here


def _pull(job, credentials):
    with pytest.MonkeyPatch.context() as environment:
        environment.setattr(os, "environ", os.environ | credentials)
        outcome = pull_here(job, list(credentials.values()))
    if isinstance(outcome, SourceError):
        raise outcome
    return outcome


def pull_in_this_process(monkeypatch):
    monkeypatch.setattr("trainrank.sources.connected.pulls.pull_apart", _pull)
    monkeypatch.setattr("trainrank.answers.connect_runs.pull_apart", _pull)


def connected(home, name, kind, where, **tables):
    """Writes a connection into the settings, without the trial."""
    from trainrank.connections import Connection, save_connection

    save_connection(home.settings_file, name, Connection(kind=kind, where=str(where), **tables))
