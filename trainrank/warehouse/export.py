"""Writes the published tables as Arrow files and as one DuckDB file."""

from collections.abc import Iterable
from pathlib import Path

import pyarrow.ipc
from pandera.pandas import Column, DataFrameSchema

from trainrank.database import Connection, connect, execute_on, transaction
from trainrank.files import hash_file
from trainrank.rows import Values
from trainrank.schemas.columns import arrow_schema, unit_of
from trainrank.warehouse.build import Build
from trainrank.warehouse.publications import DATABASE

# Each file's rows and hash, for the manifest.
Files = dict[str, Values]


def write_arrow_files(folder: Path, build: Build) -> Files:
    return {
        f"{name}.arrow": write_arrow(folder, schema, build.slices(name))
        for name, schema in build.schemas.items()
    }


def write_arrow(folder: Path, schema: DataFrameSchema, slices: Iterable[pyarrow.Table]) -> Values:
    path, count = folder / f"{schema.name}.arrow", 0
    with pyarrow.ipc.new_file(path, arrow_schema(schema)) as file:
        for rows in slices:
            file.write_table(rows)
            count += len(rows)
    return {"rows": count, "sha256": hash_file(path)}


def write_database(folder: Path, schemas: Iterable[DataFrameSchema]) -> Files:
    """Copies the folder's Arrow files into its DuckDB file."""
    # The default storage format would shut out every DuckDB 1.x client.
    with connect(folder / DATABASE, storage_compatibility_version="v1.0.0") as database:
        with transaction(database):
            count = sum(_copy(database, folder, schema) for schema in schemas)
        # Closing would checkpoint too, but would keep quiet if the disk were full.
        database.execute("checkpoint")
    return {DATABASE: {"rows": count, "sha256": hash_file(folder / DATABASE)}}


def _copy(database: Connection, folder: Path, schema: DataFrameSchema) -> int:
    name, count = schema.name, 0
    with pyarrow.ipc.open_file(folder / f"{name}.arrow") as file:
        execute_on(database, f"create table {name} as from incoming", file.schema.empty_table())
        for number in range(file.num_record_batches):
            rows = pyarrow.table(file.get_batch(number))
            execute_on(database, f"insert into {name} from incoming", rows)
            count += len(rows)
    _comment(database, schema)
    return count


def _comment(database: Connection, schema: DataFrameSchema) -> None:
    statements = [f"comment on table {schema.name} is {_literal(str(schema.description))}"]
    statements += [
        f'comment on column {schema.name}."{name}" is {_literal(_description(declared))}'
        for name, declared in schema.columns.items()
    ]
    database.execute(";".join(statements))


def _description(declared: Column) -> str:
    unit = unit_of(declared)
    return f"{declared.description} Unit: {unit}." if unit else str(declared.description)


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
