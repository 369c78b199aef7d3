"""Opens DuckDB files, and moves rows in and out."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from trainrank.rows import Row

if TYPE_CHECKING:
    import pyarrow

Connection = duckdb.DuckDBPyConnection


def connect(
    path: Path | str, *, read_only: bool = False, **options: str | bool | int
) -> Connection:
    # Without this, naming a function of an extension would download the extension.
    config: dict[str, Any] = {"autoinstall_known_extensions": False, **options}
    return duckdb.connect(path, read_only=read_only, config=config)


def rows_of(
    connection: Connection, query: str, parameters: dict[str, Any] | None = None
) -> list[Row]:
    cursor = connection.execute(query, parameters)
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]


def execute_on(connection: Connection, statement: str, incoming: "pyarrow.Table") -> None:
    """Run a statement that reads the rows under the name `incoming`."""
    connection.register("incoming", incoming)
    connection.execute(statement)
    connection.unregister("incoming")
