"""How a source is declared, and how the declared ones are found.

A night without change loads every declaration, so none imports pandas until it has to read.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from os import stat_result
from pathlib import Path
from typing import TYPE_CHECKING, Any

from trainrank.database import Connection
from trainrank.home import Home
from trainrank.plugins import declarations_in
from trainrank.settings import Settings

if TYPE_CHECKING:
    from pandera.pandas import DataFrameSchema

Schemas = Callable[[], Sequence["DataFrameSchema"]]
# Calls a function on each argument. Gives each outcome in turn, or the SourceError that it raised.
TryEach = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]


@dataclass(frozen=True)
class Item:
    """One thing that a source can read, such as a round or a file."""

    name: str
    # Cheap to get, and different whenever reading the item would give other rows.
    stamp: str
    origin: str = "file"
    location: str = ""
    # Whatever else the source's reader needs.
    detail: Any = None
    # What Dask's workers made of its parts, by their names: what `read` gave, or a SourceError.
    parts: Mapping[str, Any] = field(default_factory=dict, compare=False)

    def __str__(self) -> str:
        return self.name if self.origin == "file" else f"{self.name} ({self.origin})"


@dataclass(frozen=True)
class Part:
    """A large file of an item. A Dask worker calls `read`, which gives a small summary of it."""

    name: str
    file: Path
    stat: stat_result
    read: Callable[[], Any]


@dataclass(frozen=True)
class StoredItem:
    """An item in the store. `revision` is the commit or hash of what was read."""

    name: str
    stamp: str
    origin: str
    location: str
    revision: str
    read_at: str


@dataclass(frozen=True)
class Listing:
    """What a source has now. An item is read if its stamp has changed or `again` names it."""

    items: Sequence[Item]
    # Each stands in for the item of its name, if that was not read.
    fallbacks: Sequence[Item] = ()
    again: Collection[str] = ()
    # Stored items to forget. One that is merely missing from `items` is kept.
    withdrawn: Collection[str] = ()
    problems: Sequence[str] = ()
    # Files that asked for a change of the store. They are deleted once it is backed up.
    markers: Sequence[Path] = ()


@dataclass(frozen=True)
class Backfill:
    """A connection to pull again, for what ended from `since` to `until`. Both are in UTC."""

    connection: str
    since: datetime | None = None
    until: datetime | None = None


@dataclass(frozen=True)
class Request:
    """What one run of the pipeline was asked to do."""

    home: Home
    settings: Settings
    rounds: Sequence[str] = ()
    reread_inbox: bool = False
    offline: bool = False
    backfill: Backfill | None = None
    # Gives the value of a secret, by its name. Only a flow has secrets.
    load_secret: Callable[[str], object] | None = None


@dataclass(frozen=True)
class Search:
    """What a source may use to find its items. `try_each` makes its calls as tasks with retries."""

    request: Request
    store: Connection
    stored: Mapping[str, StoredItem]
    try_each: TryEach


@dataclass(frozen=True)
class Storage:
    """A source's own way to store its items, where replacing an item's rows whole does not do."""

    tables: tuple[str, ...]
    stored: Callable[[Connection], list[StoredItem]]
    # Saves each item with what was read of it. They are read as it takes them, so it may batch.
    save: Callable[[Connection, Home, Iterable[tuple[Item, Any]]], None]


@dataclass(frozen=True)
class Source:
    """A data source, which finds and reads items.

    Its task, store tables, quarantine and manifest follow from this declaration.
    """

    name: str
    find: Callable[[Search], Listing]
    # Gives a Batch, or whatever the source's own `storage` saves.
    read: Callable[[Item], Any]
    # The tables of the store that a Batch fills. They are created as needed.
    stored_tables: Schemas = tuple
    # Those of its stored tables, or of its staging SQL, that are published.
    published_tables: Schemas = tuple
    # Items are read again when this changes. With None, they are after any upgrade.
    version: str | None = None
    noun: str = "item"
    # The column of its stored tables that names the item.
    item_column: str = "item"
    # Whether reading can fail for a while. Each item is then a task, with retries, and on Dask.
    is_remote: bool = False
    # For a source that is not remote: the files of an item that Dask's workers read for it.
    parts: Callable[[Item], Sequence[Part]] = lambda _: ()
    storage: Storage | None = None
    # Its part of the manifest's inputs. By default that lists its items under its name.
    describe: Callable[[Home, list[StoredItem]], Mapping[str, object]] | None = None


def registered_sources() -> list[Source]:
    """Every Source in a module sources/NAME/source.py."""
    return declarations_in("trainrank.sources", "source", Source)
