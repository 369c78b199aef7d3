"""Declares the source of a team's own runs and telemetry: the files and folders in its inbox."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from math import inf
from typing import TYPE_CHECKING

from trainrank.database import Connection
from trainrank.home import Home
from trainrank.parsing.entry import Entry
from trainrank.progress import say
from trainrank.sources.declaration import Item, Listing, Part, Search, Source, Storage, StoredItem
from trainrank.sources.runs import storage
from trainrank.sources.runs.inbox import inbox_entries, withdrawals
from trainrank.sources.runs.inbox_log import InboxLog, say_absent
from trainrank.text import storable

if TYPE_CHECKING:
    from trainrank.sources.runs.entry_reader import StartedEntry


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
    missing = sorted(search.stored.keys() - present - withdrawn)
    if absent := [name for name in missing if search.stored[name].origin == storage.IN_INBOX]:
        storage.mark_absent(store, absent)
        say_absent(absent)
    again = present if search.request.reread_inbox else withdrawn
    return Listing(items, again=again, markers=markers)


def _arrival(entry: Entry) -> tuple[float, str]:
    """Orders one night's entries: as `add` filed them, then by name with 10 after 9."""
    added_at = entry.options_file.stat().st_mtime if entry.options_file.exists() else inf
    return added_at, re.sub(r"\d+", lambda digits: digits[0].zfill(20), entry.name)


def _parts(item: Item) -> list[Part]:
    from trainrank.sources.runs.parts import parts_of

    return parts_of(item.detail)


def _read(item: Item) -> "StartedEntry":
    from trainrank.sources.runs.parts import start_entry

    return start_entry(item.detail, item.parts)


def _save(store: Connection, home: Home, read: Iterable[tuple[Item, "StartedEntry"]]) -> None:
    from trainrank.sources.runs.entry_reader import finish_in_batches

    def stamped() -> Iterator["StartedEntry"]:
        for item, entry in read:
            entry.contents.stamp = item.stamp
            yield entry

    log = InboxLog()
    try:
        for batch in finish_in_batches(stamped()):
            warnings = storage.replace_entries(store, batch, datetime.now(UTC), home.replaced)
            log.add(batch, warnings)
    finally:
        log.close()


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
    parts=_parts,
    storage=Storage(
        (*storage.TABLES, "held_rows", "inhouse_departures"), storage.stored_entries, _save
    ),
    describe=_describe,
)
