"""Brings the store up to date with one source: finds its stale items, reads and saves them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from trainrank.clock import utc_now
from trainrank.database import Connection, execute_on, rows_of, transaction
from trainrank.errors import SourceError
from trainrank.files import hash_json
from trainrank.home import Home
from trainrank.progress import routine, say, warn
from trainrank.sources.declaration import Item, Request, Search, Source, StoredItem, TryEach
from trainrank.text import counted, storable
from trainrank.urls import without_credentials
from trainrank.version import code_hash

if TYPE_CHECKING:
    from pandera.pandas import DataFrameSchema

    from trainrank.sources.batch import Batch

_STORED = """
    select item as name, * replace (strftime(read_at, '%Y-%m-%dT%H:%M:%SZ') as read_at)
    from source_items where source = $source order by item
"""


@dataclass(frozen=True)
class SourceState:
    """A source's items in the store, the names of those just read, and what went wrong."""

    items: list[StoredItem]
    read: set[str]
    problems: list[str]
    # Not a tuple: Prefect links tasks whose results share an object, and every () is the same one.
    markers: list[Path]

    def clear_markers(self) -> None:
        for marker in self.markers:
            marker.unlink(missing_ok=True)


def try_in_turn(function: Callable[[Any], Any], arguments: Sequence[Any]) -> Iterator[Any]:
    for argument in arguments:
        try:
            yield function(argument)
        except SourceError as error:
            yield error


def sync_source(
    store: Connection,
    source: Source,
    request: Request,
    look_up: TryEach = try_in_turn,
    read_each: TryEach = try_in_turn,
) -> SourceState:
    stored = {item.name: item for item in stored_items(store, source)}
    listing = source.find(Search(request, store, stored, look_up))
    for name in listing.withdrawn:
        create_tables(store, source)
        with transaction(store):
            _delete(store, source, name)
    read: set[str] = set()
    problems = list(listing.problems)

    def reached(items: list[Item], reader: TryEach) -> Iterator[tuple[Item, Any]]:
        for item, outcome in zip(items, reader(source.read, items), strict=True):
            if isinstance(outcome, SourceError):
                noun = source.noun.capitalize()
                problems.append(f"{noun} {item.name} is unreachable: {outcome}.")
            else:
                read.add(item.name)
                yield item, outcome

    for items, reader in ((listing.items, read_each), (listing.fallbacks, try_in_turn)):
        stamped = (_stamped(item, source) for item in items if item.name not in read)
        stale = [
            i for i in stamped if i.name in listing.again or _has_changed(i, stored.get(i.name))
        ]
        if stale:
            _save_all(store, request.home, source, reached(stale, reader))
    for problem in problems:
        warn(problem)
    return SourceState(stored_items(store, source), read, problems, list(listing.markers))


def stored_items(store: Connection, source: Source) -> list[StoredItem]:
    if source.storage:
        return source.storage.stored(store)
    return rows_of(store, StoredItem, _STORED, source=source.name)


def save(store: Connection, home: Home, source: Source, item: Item, contents: Any) -> None:
    _save_all(store, home, source, [(item, contents)])


def _save_all(
    store: Connection, home: Home, source: Source, read: Iterable[tuple[Item, Any]]
) -> None:
    if source.storage:
        source.storage.save(store, home, read)
    else:
        for item, batch in read:
            _save_batch(store, source, item, batch)


def _save_batch(store: Connection, source: Source, item: Item, contents: "Batch") -> None:
    batch = contents.validated(source.stored_tables(), without_credentials(item.location))
    replace_item(store, source, item, batch)
    rows, problems = sum(map(len, batch.tables.values())), len(batch.rejections)
    outcome = counted(rows, "row") + (f", {counted(problems, 'problem')}" if problems else "")
    tell = routine if item.origin == "bundle" else say
    (tell if rows else warn)(f"Read {source.noun} {item}: {outcome}.")


def replace_item(store: Connection, source: Source, item: Item, batch: "Batch") -> None:
    """Saves all of a validated batch or none of it, in place of the item's earlier rows."""
    import pyarrow

    from trainrank.schemas.columns import to_arrow

    create_tables(store, source)
    with transaction(store):
        _delete(store, source, item.name)
        for schema in (s for s in source.stored_tables() if s.name in batch.tables):
            rows = to_arrow(schema, batch.tables[str(schema.name)])
            if source.item_column not in schema.columns:
                rows = rows.append_column(source.item_column, pyarrow.repeat(item.name, len(rows)))
            execute_on(store, f"insert into {schema.name} by name from incoming", rows)
        if rejected := [
            {"source": source.name, "item": item.name, "line": one.line}
            | {"file": storable(one.path), "reason": storable(one.reason)}
            for one in batch.rejections
        ]:
            incoming = pyarrow.Table.from_pylist(rejected)
            execute_on(store, "insert into source_rejections by name from incoming", incoming)
        now = utc_now()
        location = without_credentials(item.location)
        store.execute(
            "insert into source_items values (?, ?, ?, ?, ?, ?, ?)",
            [source.name, item.name, item.origin, location, item.stamp, batch.revision, now],
        )


def create_tables(store: Connection, source: Source) -> None:
    """Adds the tables and columns that the source declares and the store still lacks."""
    item = source.item_column
    for schema in source.stored_tables():
        try:
            present = store.table(str(schema.name)).columns
        except duckdb.CatalogException:
            columns = [f"{item} varchar", *_missing_columns(store, schema, [item])]
            store.execute(f"create table {schema.name} ({', '.join(columns)})")
        else:
            for column in _missing_columns(store, schema, present):
                store.execute(f"alter table {schema.name} add column {column}")


def _missing_columns(store: Connection, schema: "DataFrameSchema", present: list[str]) -> list[str]:
    """The definitions, in SQL, of the schema's columns that are not present."""
    from trainrank.schemas.columns import arrow_schema

    if schema.columns.keys() <= set(present):
        return []
    declared = store.from_arrow(arrow_schema(schema).empty_table())
    kinds = zip(declared.columns, declared.types, strict=True)
    return [f'"{name}" {kind}' for name, kind in kinds if name not in present]


def _delete(store: Connection, source: Source, name: str) -> None:
    for schema in source.stored_tables():
        store.execute(f"delete from {schema.name} where {source.item_column} = ?", [name])
    for table in ("source_items", "source_rejections"):
        store.execute(f"delete from {table} where source = ? and item = ?", [source.name, name])


def _stamped(item: Item, source: Source) -> Item:
    return replace(item, stamp=hash_json([item.stamp, source.version or code_hash()]))


def _has_changed(item: Item, stored: StoredItem | None) -> bool:
    return stored is None or stored.stamp != item.stamp
