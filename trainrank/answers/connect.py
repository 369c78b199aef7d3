"""The `connect` command: tries a source, and has every run pull from it."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from trainrank.answers.answer import NextStep, TypedAnswer, next_step
from trainrank.answers.check import Checked, File, Pairs, options_of
from trainrank.answers.open_home import OpenHome
from trainrank.answers.options import require_text
from trainrank.errors import SourceError, UserError, near_matches
from trainrank.home import Home
from trainrank.rows import field_names
from trainrank.sources.connected.kinds import KINDS
from trainrank.text import counted

if TYPE_CHECKING:
    from trainrank.connections import Connection

_KINDS = (
    "trainrank can pull runs from a folder, mlflow or wandb, jobs from slurm, GPU telemetry from"
    " prometheus, and a cloud's prices."
)


@dataclass(frozen=True)
class Connected:
    """A source that every run pulls from."""

    kind: str
    name: str
    where: str
    pulled_at: datetime | None


@dataclass(frozen=True, kw_only=True, repr=False)
class Connections(TypedAnswer[Connected]):
    """The answer of `connect` without a source, or after one was removed."""


def connect(
    opened: OpenHome,
    kind: str | None = None,
    where: File | None = None,
    *,
    set: Pairs = None,
    map: Pairs = None,
    remove: bool = False,
    name: str | None = None,
    secret: str | None = None,
) -> Checked | Connections:
    """Connects a source and shows how it reads, as `check` does. Without one, lists them."""
    require_text(kind, str(where), name, secret)
    # Here and below, because the settings take pydantic, and reading a source takes pandas.
    from trainrank.answers.disconnecting import disconnect
    from trainrank.connections import ALL_KINDS

    home, kind = opened.home, kind and kind.lower()
    if remove and (where or kind):
        return _connections(home, disconnect(home, str(where or kind), kind if where else None))
    if kind is not None and kind not in ALL_KINDS:
        raise UserError(f'There is no kind of source "{kind}". {near_matches(kind, ALL_KINDS)}')
    if kind is None or where is None:
        if remove or set or map or name or secret:
            raise UserError(f"Say which source, as in: {_example(kind or 'folder')}")
        return _connections(home, only=kind)
    if kind == "prices":
        from trainrank.answers.connect_prices import connect_prices

        if name or secret:
            raise UserError("A price list is named by --set provider=NAME, and takes no secret.")
        return connect_prices(home, where, options_of(set, map))
    from trainrank.answers.connect_runs import connect_runs

    return connect_runs(home, kind, str(where), options_of(set, map), name, secret)


def _connections(home: Home, done: str = "", only: str | None = None) -> Connections:
    from trainrank.settings import load_settings

    rows = [
        Connected(one.kind, name, one.shown, _pulled_at(home, name, one))
        for name, one in sorted(load_settings(home).connections.items())
        if only in (None, one.kind)
    ]
    nothing = "Nothing of that kind" if only else "Nothing"
    state = f"Every run pulls from {counted(len(rows), 'source')}."
    example = NextStep("To connect a source, with your own address", _example(only or "folder"))
    return Connections(
        summary=done + (state if rows else f"{nothing} is connected."),
        findings=[_KINDS] * (not rows),
        next_steps=[
            next_step("To bring the publication up to date", "run") if rows or done else example
        ],
        records=rows,
        columns=field_names(Connected),
    )


def _pulled_at(home: Home, name: str, connection: "Connection") -> datetime | None:
    from trainrank.sources.connected.kept import Kept
    from trainrank.sources.prices.lists import connected_list

    if connection.kind == "prices":
        return connected_list(home, name, connection).pulled_at
    with suppress(SourceError):
        return Kept.of(home, name).state().pulled_at
    return None


def _example(kind: str) -> str:
    return f"trainrank connect {kind} {KINDS[kind].example if kind in KINDS else 'lambda'}"
