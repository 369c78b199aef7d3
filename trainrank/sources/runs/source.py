"""Declares the source of a team's own runs and telemetry: the files and folders in its inbox."""

import re
from dataclasses import replace
from datetime import UTC, datetime
from math import inf
from typing import TYPE_CHECKING

from trainrank.database import Connection
from trainrank.home import Home
from trainrank.parsing.entry import Entry
from trainrank.progress import say, warn
from trainrank.sources.declaration import Item, Listing, Search, Source, Storage, StoredItem
from trainrank.sources.runs import storage
from trainrank.sources.runs.inbox import inbox_entries, withdrawals
from trainrank.text import counted, storable

if TYPE_CHECKING:
    from trainrank.sources.runs.contents import EntryContents

_MOST_NOTES = 3


def find_entries(search: Search) -> Listing:
    """The inbox's entries, once the store has been told which were withdrawn or taken out."""
    home, store = search.request.home, search.store
    markers = withdrawals(home)
    withdrawn = {storable(marker.name) for marker in markers}
    for name in sorted(withdrawn):
        storage.remove_entry(store, name, datetime.now(UTC))
        say(f"Withdrew the runs of {name}.")
    entries = sorted(inbox_entries(home), key=_arrival)
    items = [Item(entry.name, entry.stamp(), detail=entry) for entry in entries]
    present = {item.name for item in items}
    for name in sorted(search.stored.keys() - present - withdrawn):
        if search.stored[name].origin == storage.IN_INBOX:
            storage.mark_absent(store, name)
            say(f"{name} has left the inbox; its runs stay until trainrank withdraw.")
    again = present if search.request.reread_inbox else withdrawn
    return Listing(items, again=again, markers=markers)


def _arrival(entry: Entry) -> tuple[float, str]:
    """Orders one night's entries: as `add` filed them, then by name with 10 after 9."""
    added_at = entry.options_file.stat().st_mtime if entry.options_file.exists() else inf
    return added_at, re.sub(r"\d+", lambda digits: digits[0].zfill(20), entry.name)


def _read(item: Item) -> "EntryContents":
    from trainrank.sources.runs.entry_reader import read_entry

    return read_entry(item.detail)


def _save(store: Connection, home: Home, item: Item, contents: "EntryContents") -> None:
    stamped = replace(contents, stamp=item.stamp)
    notes = storage.replace_entry(store, stamped, datetime.now(UTC), home.replaced)
    found = [counted(contents.run_count, "run")] if contents.run_count or not contents.logs else []
    found += [f"telemetry of {counted(contents.gpu_count, 'GPU')}"] if contents.logs else []
    outcome = f"Read inbox/{item.name}: {' and '.join(found)}"
    if contents.rejections:
        count, first = counted(len(contents.rejections), "problem"), contents.rejections[0]
        warn(f"{outcome}, {count}. The first: {first}")
    else:
        say(f"{outcome}.")
    for note in contents.notes[:_MOST_NOTES]:
        say(note)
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
    storage=Storage(
        (*storage.TABLES, "held_rows", "inhouse_departures"), storage.stored_entries, _save
    ),
    describe=_describe,
)
