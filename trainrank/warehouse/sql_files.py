"""Finds the SQL files that make tables, and which tables each one reads."""

import json
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from trainrank import sql
from trainrank.database import Connection, connect

# A file reads only tables of its own layer and of earlier ones.
LAYERS = ("staging", "features", "marts")


@dataclass(frozen=True)
class SqlFile:
    """One query, which becomes a table of the file's name."""

    layer: str
    path: Path

    @property
    def name(self) -> str:
        return self.path.stem

    @cached_property
    def query(self) -> str:
        return self.path.read_text(encoding="utf-8")

    @property
    def inputs(self) -> tuple[str, ...]:
        return tables_read_by(self.query)

    def build(self, connection: Connection, database: str = "temp") -> None:
        kind = "temp table" if database == "temp" else "table"
        connection.execute(f"create {kind} {database}.{self.name} as {self.query}")


def sql_files(*layers: str) -> dict[str, SqlFile]:
    """The files of these folders of sql/, by the names of their tables."""
    folders = ((layer, Path(root, layer)) for layer in layers for root in sql.__path__)
    return {
        path.stem: SqlFile(layer, path)
        for layer, folder in folders
        for path in sorted(folder.rglob("*.sql"))
    }


@cache
def tables_read_by(query: str) -> tuple[str, ...]:
    """From DuckDB's own parse of it, which needs none of the tables to exist."""
    tables, subqueries = set(), set()

    def visit(node: dict[str, object]) -> None:
        if node.get("type") == "BASE_TABLE":
            tables.add(str(node["table_name"]))
        elif node.keys() == {"key", "value"}:
            subqueries.add(node["key"])

    ((tree,),) = _parser().execute("select json_serialize_sql(?)", [query]).fetchall()
    json.loads(tree, object_hook=visit)
    return tuple(sorted(tables - subqueries))


@cache
def _parser() -> Connection:
    return connect(":memory:", threads=1)
