"""Writes the published tables as Arrow files and as one DuckDB file."""

from pathlib import Path

import pandas as pd
import pyarrow.ipc
from pandera.pandas import Column, DataFrameSchema

from trainrank.database import Connection, connect, execute_on
from trainrank.files import hash_file
from trainrank.rows import Values
from trainrank.schemas.columns import to_arrow, unit_of
from trainrank.warehouse.build import Build
from trainrank.warehouse.publications import DATABASE


def export_tables(folder: Path, build: Build) -> dict[str, Values]:
    """Returns each file's rows and hash, for the manifest."""
    rows_by_file = {}
    # The default storage format would shut out every DuckDB 1.x client.
    with connect(folder / DATABASE, storage_compatibility_version="v1.0.0") as database:
        for name, schema in build.schemas.items():
            rows = write_arrow(folder, schema, build.frame(name))
            execute_on(database, f"create table {name} as from incoming", rows)
            _comment(database, schema)
            rows_by_file[f"{name}.arrow"] = rows.num_rows
        # Closing would checkpoint too, but would keep quiet if the disk were full.
        database.execute("checkpoint")
    rows_by_file[DATABASE] = sum(rows_by_file.values())
    return {
        name: {"rows": count, "sha256": hash_file(folder / name)}
        for name, count in rows_by_file.items()
    }


def write_arrow(folder: Path, schema: DataFrameSchema, frame: pd.DataFrame) -> pyarrow.Table:
    rows = to_arrow(schema, frame)
    with pyarrow.ipc.new_file(folder / f"{schema.name}.arrow", rows.schema) as file:
        file.write_table(rows)
    return rows


def _comment(database: Connection, schema: DataFrameSchema) -> None:
    statements = [f"comment on table {schema.name} is {_literal(str(schema.description))}"]
    statements += [
        f'comment on column {schema.name}."{name}" is {_literal(_description(declared))}'
        for name, declared in schema.columns.items()
    ]
    database.execute(";".join(["begin", *statements, "commit"]))


def _description(declared: Column) -> str:
    unit = unit_of(declared)
    return f"{declared.description} Unit: {unit}." if unit else str(declared.description)


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
