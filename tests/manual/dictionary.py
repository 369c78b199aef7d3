"""The text of docs/reference/tables.md: every published table and column, from the schemas."""

from pandera.pandas import DataFrameSchema

from trainrank.models.declaration import registered_models
from trainrank.schemas.columns import kind_of, unit_of
from trainrank.sources.declaration import registered_sources
from trainrank.warehouse.build import published_schemas

_OPENING = """# Tables

This page lists every table that a run publishes. Each is an Arrow IPC file, `latest/<table>.arrow`,
and a table in `latest/trainrank.duckdb`; [the SQL page](sql.md) shows how to query them. A value
that is unknown is null, never zero. `make docs` writes this page from `schemas/`.
"""


def data_dictionary() -> str:
    schemas = published_schemas(registered_sources(), registered_models())
    return "\n".join([_OPENING, *map(_section, schemas.values())])


def _section(schema: DataFrameSchema) -> str:
    lines = [f"## {schema.name}", "", str(schema.description), ""]
    lines += ["| Column | Type | Unit | Meaning |", "|---|---|---|---|"]
    lines += [
        f"| `{name}` | {kind_of(column).arrow} | {unit_of(column) or ''} | {column.description} |"
        for name, column in schema.columns.items()
    ]
    return "\n".join(lines) + "\n"
