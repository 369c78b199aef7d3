"""Opens and migrates the store: the DuckDB file that holds all that was read, with its origin."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from trainrank.database import Connection, connect, transaction
from trainrank.errors import UserError
from trainrank.home import Home
from trainrank.sql import SQL
from trainrank.warehouse.store_backup import back_up, restore_if_lost

MOST_ROWS_IN_MEMORY = 200_000


@contextmanager
def open_store(home: Home) -> Iterator[Connection]:
    """The store, restored, created or migrated as needed. The caller holds the home's lock."""
    restore_if_lost(home)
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
        # Closing would checkpoint too, but would keep quiet if the disk were full.
        store.execute("checkpoint")
    back_up(home)


def scratch_store() -> Connection:
    """An empty store in memory."""
    store = connect(":memory:", temp_directory="")
    _migrate(store, Path(":memory:"))
    return store


def database_for_tables(store: Connection, scratch: Path | None) -> str:
    """Where to build tables from the store: in `temp`, or for a large one in a file in `scratch`.

    A temporary table is not compressed, so a million runs take a gigabyte in each wide one, mostly
    for nulls. In a file they take 40 MB, and three times as long to write.
    """
    largest = "select current_database(), max(estimated_size) from duckdb_tables()"
    ((name, rows),) = store.execute(largest).fetchall()
    if scratch is None or rows <= MOST_ROWS_IN_MEMORY:
        return "temp"
    path = str(scratch / "build.duckdb").replace("'", "''")
    store.execute(f"""
        attach '{path}' as build (recovery_mode no_wal_writes);
        set search_path = '{name}.main,build.main';
        set write_buffer_row_group_count = 1;
    """)
    return "build"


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
