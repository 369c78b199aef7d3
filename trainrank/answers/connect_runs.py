"""Tries a source of runs, jobs or telemetry for `connect`, and saves its connection."""

import re
import tempfile
from dataclasses import replace
from itertools import count
from pathlib import Path

from pydantic import ValidationError

from trainrank.answers import trial_notes
from trainrank.answers.base_models import with_model_found
from trainrank.answers.check import Checked
from trainrank.answers.trial_pull import check_pulled
from trainrank.connections import Connection, absolute_path, name_from, save_connection
from trainrank.errors import SourceError, UserError
from trainrank.files import before_glob
from trainrank.home import Home
from trainrank.parsing.fields import PRICE_FIELDS
from trainrank.parsing.options import Options
from trainrank.settings import Settings, load_settings
from trainrank.sources.connected.kept import Kept
from trainrank.sources.connected.kinds import KINDS
from trainrank.sources.connected.pulls import address_key, is_path, note_connection, query_of
from trainrank.sources.connected.worker import Job, pull_apart
from trainrank.urls import is_url

_LONGEST_TRIAL_S = 120


def connect_runs(
    home: Home, kind: str, typed: str, given: Options, name: str | None, secret: str | None
) -> Checked:
    settings, connection = load_settings(home), _located(kind, typed)
    _refuse_unfit(kind, given, secret)
    typed_options = {"--name": name, "--secret": secret}
    named = [word for option, value in typed_options.items() if value for word in (option, value)]
    name = _name_of(home, settings, connection, name)
    earlier = settings.connections.get(name, connection)
    options = with_model_found(home, given, keep=True).over(Options(earlier.set, earlier.map))
    stated = {"set": options.values, "map": options.columns, "secret": secret or earlier.secret}
    connection = connection.model_copy(update=stated)
    checked = _trial(home, settings, name, connection)
    again = trial_notes.connecting_again(checked, [kind, connection.shown, *named], given)
    if not checked.is_usable:
        return checked.concluded(f"{connection.shown} is not connected.", again)
    home.create()
    save_connection(home.settings_file, name, connection)
    steps = [trial_notes.PUBLISH, *[again] * bool(checked.brief_problems)]
    return checked.concluded(f"Connected as {name}: every run will pull what is new.", *steps)


def _trial(home: Home, settings: Settings, name: str, connection: Connection) -> Checked:
    """Pulls a little into a scratch file, and reads it as a run would."""
    query = replace(query_of(home, connection), is_trial=True)
    with tempfile.TemporaryDirectory() as folder:
        kept = Kept.of(Home(Path(folder)), name)
        note_connection(kept, connection)
        limit_s = min(settings.pull_timeout_s, _LONGEST_TRIAL_S)
        try:
            pulled = pull_apart(Job(connection.kind, query, kept, limit_s), {})
        except SourceError as error:
            raise UserError(f"{connection.shown} cannot be pulled: {error}.") from None
        return check_pulled(home, kept, connection.kind, pulled)


def _located(kind: str, typed: str) -> Connection:
    """The connection, with an address that means the same from any folder."""
    where = typed.strip()
    if kind == "mlflow" and where.startswith("sqlite:///"):
        where = where.removeprefix("sqlite:///")
    elif re.fullmatch(r"[\w.-]+:\d+(?:/.*)?", where) and kind in ("mlflow", "prometheus"):
        where = f"http://{where}"
    if where and (is_path(kind, where) or where.startswith("file://")):
        where = absolute_path(where)
    is_web = where.startswith(("http://", "https://"))
    is_wrong = {"prometheus": not is_web, "folder": is_url(where), "slurm": is_url(where)}
    try:
        if not is_wrong.get(kind):
            return Connection.model_validate({"kind": kind, "where": where})
    except ValidationError:
        pass
    raise UserError(f"Say where it is, as in: trainrank connect {kind} {KINDS[kind].example}")


def _refuse_unfit(kind: str, given: Options, secret: str | None) -> None:
    named = {*given.values, *given.columns}
    if named and KINDS[kind].noun != "run":
        raise UserError(f"A {kind} connection has no runs of its own, and takes no --set or --map.")
    for field in sorted(named & PRICE_FIELDS.keys()):
        raise UserError(f"{field} is a field of price lists, and this source has runs.")
    if secret and not KINDS[kind].credentials:
        raise UserError(f"A {kind} connection needs no secret.")


def _name_of(home: Home, settings: Settings, new: Connection, typed: str | None) -> str:
    """The name that the source has already, or a free one. A typed one may change address."""
    connections = settings.connections
    if typed is not None:
        if typed != name_from(typed) or not typed:
            raise UserError(f'--name is "{typed}"; expected small letters, digits, "_" and "-".')
        if (kind := connections.get(typed, new).kind) != new.kind:
            raise UserError(f"{typed} is the name of a {kind} connection; choose another.")
        return typed
    for name, one in connections.items():
        if (one.kind, one.shown) == (new.kind, new.shown):
            return name
    last = name_from(before_glob(Path(new.shown)).name)[:50]
    stem = last if last and new.kind in ("folder", "wandb") else new.kind
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(n for n in names if n not in connections and _may_take(Kept.of(home, n), new))


def _may_take(kept: Kept, new: Connection) -> bool:
    """A source that was removed takes up its own file again, and no other's."""
    try:
        return kept.state().address in (None, address_key(new))
    except SourceError:
        return False
