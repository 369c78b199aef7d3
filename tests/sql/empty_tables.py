"""Makes an empty table for each one that a SQL file can read, with its columns and types."""

from tests.sql.harness import files, load_macros
from trainrank.catalog.entries import load_catalog
from trainrank.database import connect
from trainrank.models.declaration import registered_models
from trainrank.schemas.columns import arrow_schema
from trainrank.settings import ModelSettings
from trainrank.sources.declaration import registered_sources
from trainrank.warehouse.build import Build
from trainrank.warehouse.store import scratch_store


def build_on_empty_store(catalog_folder):
    """The models are not fitted, since their schemas say what they would make."""
    declared = load_catalog(catalog_folder), registered_sources(), registered_models()
    build = Build(scratch_store(), *declared, ModelSettings())
    for step in build.steps():
        if step.kind != "model":
            step.run()
            continue
        for name in step.outputs:
            build.store.register(name, arrow_schema(build.schemas[name]).empty_table())
    return build


def copy_columns(build):
    """A database with the schemas `built` and `published`, in which every column may be null."""
    database = connect(":memory:", threads=1)
    load_macros(database)
    database.execute("create schema built; create schema published; use published")

    def create(name, like):
        columns = (f'"{c}" {kind}' for c, kind in zip(like.columns, like.types, strict=True))
        database.execute(f"create table {name} ({', '.join(columns)})")

    read = {name for file in files().values() for name in file.inputs}
    for name in read & {name for step in build.steps() for name in step.outputs}:
        create(f"built.{name}", build.store.table(name))
    for name in read:
        if schema := build.schemas.get(name.removeprefix("previous_")):
            create(name, database.from_arrow(arrow_schema(schema).empty_table()))
    database.execute("create table withdrawn_rounds (round varchar)")
    for layer in ("audits", "queries"):
        for name in read - build.schemas.keys():
            if file := files().get(f"{layer}/{name}"):
                create(name, database.sql(file.query))
    return database
