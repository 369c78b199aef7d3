"""Opens DuckDB files, and moves rows in and out."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from trainrank.rows import Row, Values, field_names

if TYPE_CHECKING:
    import pyarrow

Connection = duckdb.DuckDBPyConnection


def connect(
    path: Path | str, *, read_only: bool = False, **options: str | bool | int
) -> Connection:
    # Without this, naming a function of an extension would download the extension.
    config: dict[str, Any] = {"autoinstall_known_extensions": False, **options}
    return duckdb.connect(path, read_only=read_only, config=config)


def records_of(connection: Connection, query: str, /, **parameters: object) -> list[Values]:
    """The query's rows with all their columns, for passing on."""
    cursor = connection.execute(query, parameters or None)
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]


def rows_of(
    connection: Connection, kind: type[Row], query: str, /, **parameters: object
) -> list[Row]:
    """The query's rows as a dataclass, whose fields say which columns are wanted."""
    wanted = f"select columns(lambda name: name in {field_names(kind)}) from ({query})"
    return [kind(**row) for row in records_of(connection, wanted, **parameters)]


def execute_on(connection: Connection, statement: str, incoming: "pyarrow.Table") -> None:
    """Run a statement that reads the rows under the name `incoming`."""
    connection.register("incoming", incoming)
    connection.execute(statement)
    connection.unregister("incoming")


@contextmanager
def transaction(store: Connection) -> Iterator[None]:
    store.begin()
    try:
        yield
    except BaseException:
        store.rollback()
        raise
    store.commit()
