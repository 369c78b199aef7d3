"""The system of record: what was read, round by round, with its origin."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb

from trainrank.errors import UserError
from trainrank.home import Home
from trainrank.rounds import round_number
from trainrank.sources.mlperf.bundle import RoundVersion
from trainrank.sql import SQL
from trainrank.warehouse.connections import Connection, connect, execute_on

if TYPE_CHECKING:
    import pyarrow

_ROUND_TABLES = ("rounds", "systems", "results", "runs", "rejections")


@dataclass(frozen=True)
class HeldRound(RoundVersion):
    read_at: str


Held = dict[str, HeldRound]


@contextmanager
def open_store(home: Home) -> Iterator[Connection]:
    """The store, created or migrated as needed. The caller holds the home's lock."""
    if not home.store.exists():
        # DuckDB cannot open a file whose creation was cut short.
        draft = home.scratch / home.store.name
        connect(draft).close()
        draft.replace(home.store)
    try:
        store = connect(home.store)
    except duckdb.IOException as error:
        raise UserError(
            f"{home.store} cannot be opened. Only the pipeline should use it; query"
            f" {home.latest / 'trainrank.duckdb'} instead. DuckDB says: {error}"
        ) from error
    with store:
        _migrate(store, home.store)
        yield store


def scratch_store() -> Connection:
    """An empty store in memory."""
    store = connect(":memory:", temp_directory="")
    _migrate(store, Path(":memory:"))
    return store


def held_rounds(store: Connection) -> Held:
    rows = store.execute(
        "select round, origin, location, stamp, revision, strftime(read_at, '%Y-%m-%dT%H:%M:%SZ')"
        " from mlperf_rounds"
    ).fetchall()
    return {row[0]: HeldRound(*row) for row in sorted(rows, key=lambda row: round_number(row[0]))}


def replace_round(
    store: Connection, version: RoundVersion, tables: dict[str, "pyarrow.Table"], read_at: datetime
) -> None:
    """All of the round or none of it; doing it twice leaves the same rows."""
    with transaction(store):
        _delete_round(store, version.round)
        for name, rows in tables.items():
            execute_on(store, f"insert into {name} by name from incoming", rows)
        store.execute(
            "insert into mlperf_rounds (round, origin, location, stamp, revision, read_at)"
            " values ($round, $origin, $location, $stamp, $revision, $read_at)",
            {**asdict(version), "read_at": read_at.replace(tzinfo=None)},
        )


def remove_round(store: Connection, name: str) -> None:
    with transaction(store):
        _delete_round(store, name)


def _delete_round(store: Connection, name: str) -> None:
    for table in _ROUND_TABLES:
        store.execute(f"delete from mlperf_{table} where round = ?", [name])


def _migrate(store: Connection, path: Path) -> None:
    store.execute("create table if not exists migrations (name varchar primary key)")
    applied = {name for (name,) in store.execute("select name from migrations").fetchall()}
    known = {file.stem: file for file in sorted((SQL / "migrations").glob("*.sql"))}
    if applied - known.keys():
        raise UserError(f"{path} was written by a newer trainrank; upgrade this one.")
    for name, file in known.items():
        if name not in applied:
            with transaction(store):
                store.execute(file.read_text(encoding="utf-8"))
                store.execute("insert into migrations values (?)", [name])


@contextmanager
def transaction(store: Connection) -> Iterator[None]:
    store.begin()
    try:
        yield
    except BaseException:
        store.rollback()
        raise
    store.commit()
