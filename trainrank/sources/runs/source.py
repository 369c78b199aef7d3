"""Declares the source of a team's own runs and telemetry: the files and folders in its inbox."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from trainrank.database import Connection
from trainrank.home import Home
from trainrank.progress import say, warn
from trainrank.sources.declaration import Item, Listing, Search, Source, Storage, StoredItem
from trainrank.sources.runs import storage
from trainrank.sources.runs.inbox import inbox_entries, withdrawals
from trainrank.text import counted, storable

if TYPE_CHECKING:
    from trainrank.sources.runs.entry_reader import EntryContents


def find_entries(search: Search) -> Listing:
    """The inbox's entries, once the store has been told which were withdrawn or taken out."""
    home, store = search.request.home, search.store
    withdrawn = set()
    for marker in withdrawals(home):
        withdrawn.add(storable(marker.name))
        storage.remove_entry(store, storable(marker.name))
        marker.unlink()
        say(f"Withdrew the runs of {marker.name}.")
    items = [Item(entry.name, entry.stamp(), detail=entry) for entry in inbox_entries(home)]
    present = {item.name for item in items}
    for name in sorted(search.stored.keys() - present - withdrawn):
        if search.stored[name].origin == storage.IN_INBOX:
            storage.mark_absent(store, name)
            say(f"{name} has left the inbox; its runs stay until trainrank withdraw.")
    return Listing(items, again=present if search.request.reread_inbox else withdrawn)


def _read(item: Item) -> "EntryContents":
    from trainrank.sources.runs.entry_reader import read_entry

    return read_entry(item.detail)


def _save(store: Connection, item: Item, contents: "EntryContents") -> None:
    notes = storage.replace_entry(store, replace(contents, stamp=item.stamp), datetime.now(UTC))
    found = [counted(contents.run_count, "run")] if contents.run_count or not contents.logs else []
    found += [f"telemetry of {counted(contents.gpu_count, 'GPU')}"] if contents.logs else []
    outcome = f"Read inbox/{item.name}: {' and '.join(found)}"
    if contents.rejections:
        count, first = counted(len(contents.rejections), "problem"), contents.rejections[0]
        warn(f"{outcome}, {count}. The first: {first}")
    else:
        say(f"{outcome}.")
    for note in notes:
        warn(note)


def _describe(_: Home, stored: list[StoredItem]) -> dict[str, object]:
    return {
        "inhouse": [
            {"entry": i.name, "revision": i.revision, "is_in_inbox": i.origin == storage.IN_INBOX}
            for i in stored
        ]
    }


INHOUSE = Source(
    "inhouse",
    find_entries,
    _read,
    storage=Storage((*storage.TABLES, "held_rows"), storage.stored_entries, _save),
    describe=_describe,
)
