"""Brings the store up to date with the inbox."""

from collections.abc import Callable
from datetime import UTC, datetime

from trainrank.home import Home
from trainrank.parsing.entry import Entry
from trainrank.sources.runs import storage as inhouse_store
from trainrank.sources.runs.inbox import inbox_entries, withdrawals
from trainrank.text import counted, storable
from trainrank.warehouse.connections import Connection

Announce = Callable[[str], object]


def sync_inbox(
    store: Connection, home: Home, say: Announce, warn: Announce, *, again: bool = False
) -> None:
    for marker in withdrawals(home):
        inhouse_store.remove_entry(store, storable(marker.name))
        marker.unlink()
        say(f"Withdrew the runs of {marker.name}.")
    held, entries = inhouse_store.held_entries(store), inbox_entries(home)
    for name in sorted(held.keys() - {entry.name for entry in entries}):
        if held[name].is_in_inbox:
            inhouse_store.mark_absent(store, name)
            say(f"{name} has left the inbox; its runs stay until trainrank withdraw.")
    for entry in entries:
        if again or entry.name not in held or held[entry.name].stamp != entry.stamp():
            _read(store, entry, say, warn)


def _read(store: Connection, entry: Entry, say: Announce, warn: Announce) -> None:
    # Here, so that a night without change never imports pandas.
    from trainrank.sources.runs.entry_reader import read_entry

    reading = read_entry(entry)
    notes = inhouse_store.replace_entry(store, reading, datetime.now(UTC))
    found = [counted(reading.run_count, "run")] if reading.run_count or not reading.logs else []
    found += [f"telemetry of {counted(reading.gpu_count, 'GPU')}"] if reading.logs else []
    outcome = f"Read inbox/{entry.name}: {' and '.join(found)}"
    if reading.rejections:
        count, first = counted(len(reading.rejections), "problem"), reading.rejections[0]
        warn(f"{outcome}, {count}. The first: {first}")
    else:
        say(f"{outcome}.")
    for note in notes:
        warn(note)
