"""Prints docs/data-dictionary.md: python -m trainrank.warehouse.dictionary."""

from pandera.pandas import DataFrameSchema

from trainrank.models.declaration import registered_models
from trainrank.schemas.columns import kind_of, unit_of
from trainrank.sources.declaration import registered_sources
from trainrank.warehouse.build import published_schemas

_OPENING = """# Data dictionary

Each table is an Arrow IPC file, `latest/<table>.arrow`, and a table in `latest/trainrank.duckdb`.
Unknown is null, never zero. `make dictionary` writes this page from `schemas/`.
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


if __name__ == "__main__":
    print(data_dictionary(), end="")
