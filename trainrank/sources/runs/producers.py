"""Reads an entry's logs and run folders into records, each with the reader of its producer."""

from dataclasses import dataclass, field

from trainrank.parsing.entry import Entry
from trainrank.sources.runs import tracker_folders as trackers
from trainrank.sources.runs.contents import FileState
from trainrank.sources.runs.inventory import Inventory
from trainrank.sources.runs.mlperf_logs import LOG, log_records, share_settings, side_files
from trainrank.sources.runs.run_record import RunRecord


@dataclass(frozen=True)
class Produced:
    """What one log or run folder holds."""

    path: str
    state: FileState
    records: list[RunRecord]
    # What `add` files in the inbox: a file as it is (None), or this text in its place.
    needed: dict[str, str | None]
    notes: list[str] = field(default_factory=list)


def read_produced(entry: Entry, inventory: Inventory) -> list[Produced]:
    """Reads each log and run folder. One that cannot be read is among the entry's rejections."""
    found = []
    for path, kind in inventory.produced.items():
        with entry.guarding(path):
            found.append((_mlperf_log if kind == LOG else _run_folder)(entry, inventory, path))
    share_settings((r.path, r.cells) for one in found for r in one.records if r.format == LOG)
    return found


def _mlperf_log(entry: Entry, inventory: Inventory, path: str) -> Produced:
    power_logs = inventory.power_logs.get(path.rpartition(".")[0], {})
    attempts, near = log_records(entry, path, power_logs), inventory.environments_for(path)
    has_stop = attempts[-1][1].get("minutes") is not None
    return Produced(
        path,
        FileState(LOG, entry.files[path].st_size, ends_cleanly=has_stop),
        [RunRecord(path, LOG, cells, line, True, near) for line, cells in attempts],
        dict.fromkeys([path, *power_logs, *side_files(entry, path)]),
        [f"It holds {len(attempts):,} attempts, and each is a run."] if attempts[1:] else [],
    )


def _run_folder(entry: Entry, inventory: Inventory, path: str) -> Produced:
    kind = inventory.run_folders[path]
    documents = trackers.read_documents(entry, path, kind)
    cells, notes = trackers.record_of(path, kind, documents)
    return Produced(
        path,
        FileState(kind),
        [RunRecord(path, kind, cells, environments=inventory.environments_for(path))],
        {file: trackers.document_text(document) for file, document in documents.items()},
        notes,
    )
