"""Pulls from the connections: decides what each is asked for, and tells how it went."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

from trainrank.clock import utc_now
from trainrank.connections import Connection
from trainrank.errors import SourceError, SourceRefusedError, UserError
from trainrank.files import hash_json
from trainrank.home import Home
from trainrank.progress import say
from trainrank.sources.connected.kept import Kept
from trainrank.sources.connected.kinds import KINDS
from trainrank.sources.connected.query import Query, Window
from trainrank.sources.connected.worker import Job, pull_apart
from trainrank.sources.declaration import Backfill, Request, Search
from trainrank.text import counted
from trainrank.urls import is_url

# A run may reach its tracker days after it ended, as an offline one does when it is synced.
_LOOK_BACK = timedelta(days=7)


@dataclass(frozen=True)
class Pull:
    """A connection to pull. It prints as its name, because its address may hold a password."""

    name: str
    connection: Connection
    request: Request
    windows: Sequence[Window] = ()

    def __repr__(self) -> str:
        return self.name

    @property
    def kept(self) -> Kept:
        return Kept.of(self.request.home, self.name)

    @property
    def backfill(self) -> Backfill | None:
        asked = self.request.backfill
        return asked if asked and asked.connection == self.name else None


def pull_each(search: Search, kinds: Sequence[str], windows: Sequence[Window] = ()) -> list[str]:
    """Pulls the connections of these kinds side by side. Returns a problem for each that failed."""
    request, problems = search.request, []
    every = request.settings.connections_of(*kinds)
    pulls = [Pull(name, connection, request, windows) for name, connection in every.items()]
    pulls = [p for p in pulls if not (request.offline and _is_elsewhere(p.connection))]
    for pull, outcome in zip(pulls, search.try_each(refresh, pulls), strict=True):
        if not isinstance(outcome, SourceError):
            say(f"Pulled {_amount(pull.connection.kind, outcome)} from {pull.name}.")
        elif pull.backfill:
            raise UserError(f"{pull.name} was not backfilled: {outcome}.")
        else:
            problems.append(f"{pull.name} was not pulled: {outcome}. {_what_stays(pull.kept)}")
    return problems


def refresh(pull: Pull) -> int:
    """Pulls what is new into the connection's file. Returns the count of its runs, jobs or logs."""
    kept, settings = pull.kept, pull.request.settings
    started_at = utc_now().replace(microsecond=0)
    note_connection(kept, pull.connection)
    query = replace(query_of(pull.request.home, pull.connection), windows=pull.windows)
    if pull.backfill:
        query = replace(query, since=pull.backfill.since, until=pull.backfill.until)
    else:
        reached = kept.state().reached
        query = replace(query, since=reached and reached - _LOOK_BACK, stamps=kept.stamps())
    job = Job(pull.connection.kind, query, kept, settings.pull_timeout_s)
    count = pull_apart(job, _credentials(pull))
    # Only now, because a pull that broke off may have left out runs of any age.
    if not pull.backfill:
        last_end = kept.last_end()
        kept.note(pulled_at=started_at, reached=last_end and min(last_end, started_at))
    return count


def query_of(home: Home, connection: Connection) -> Query:
    mapped = [name for typed in connection.map.values() for name in {typed, *typed.split("+")}]
    where = connection.where
    if is_path(connection.kind, where):
        where = str(home.root / Path(where).expanduser())
    return Query(where, mapped=sorted(mapped))


def is_path(kind: str, where: str) -> bool:
    """Whether this names a file or folder, and no server, program or project."""
    word = where.partition(":")[0]
    is_named = (kind, word) in (("slurm", "sacct"), ("mlflow", "databricks"))
    return kind in ("folder", "slurm", "mlflow") and not (is_named or is_url(where))


def note_connection(kept: Kept, connection: Connection) -> None:
    """Keeps the options with the runs, which stay when their connection is removed."""
    before = kept.state()
    if KINDS[before.kind or connection.kind].noun != KINDS[connection.kind].noun:
        raise SourceRefusedError(f"{kept.path} is of a {before.kind} connection; rename this one")
    # A mapped metric's history has to be fetched, so other columns mean pulling all again.
    address = address_key(connection)
    if before.kind and (before.address, before.map) != (address, connection.map):
        kept.forget_stamps()
        kept.note(reached=None)
    kept.note(kind=connection.kind, set=connection.set, map=connection.map, address=address)


def address_key(connection: Connection) -> str:
    """Identifies a source, by a hash because its path may name a person."""
    return hash_json([connection.kind, connection.shown])[:16]


def _credentials(pull: Pull) -> Mapping[str, str]:
    """The variables that a connection's secret fills: an object names them, and a text does not."""
    name, variables = pull.connection.secret, KINDS[pull.connection.kind].credentials
    if not (name and variables and pull.request.load_secret):
        return {}
    value = pull.request.load_secret(name)
    pairs = value.items() if isinstance(value, dict) else [(variables[0], value)]
    return {str(variable): str(text) for variable, text in pairs}


def _is_elsewhere(connection: Connection) -> bool:
    """Whether it is a server on another machine."""
    where = connection.where
    if connection.kind == "wandb" and not is_url(where):
        where = os.environ.get("WANDB_BASE_URL") or "https://api.wandb.ai"
    if not where.startswith(("http", "databricks")):
        return False
    try:
        host = urlsplit(where).hostname or ""
        return host != "localhost" and not ip_address(host).is_loopback
    except ValueError:
        return True


def _amount(kind: str, count: int) -> str:
    noun = KINDS[kind].noun
    return f"the telemetry of {counted(count, 'run')}" if noun == "GPU" else counted(count, noun)


def _what_stays(kept: Kept) -> str:
    try:
        pulled_at = kept.state().pulled_at
    except SourceError:
        return "The store keeps what it has."
    if pulled_at is None:
        return "The next run tries again."
    return f"Keeping what it gave up to {pulled_at:%Y-%m-%d %H:%M} UTC."
