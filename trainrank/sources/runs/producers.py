"""Reads an entry's logs, run folders and records, each with the reader of its producer."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from trainrank.files import hash_file
from trainrank.parsing.entry import Entry
from trainrank.parsing.sheet import flatten
from trainrank.sources.hosts import records as recordings
from trainrank.sources.hosts.evidence import read_log
from trainrank.sources.hosts.rows import host_row
from trainrank.sources.logs import tensorboard
from trainrank.sources.logs.cells import STEP_TIME, file_fields, notes_on, steady_figures
from trainrank.sources.logs.console import FRAMEWORKS, read_console
from trainrank.sources.runs import recorded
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
    # Said only if it is refused.
    figures: list[str] = field(default_factory=list)


def read_produced(
    entry: Entry, inventory: Inventory, mapped: Collection[str] = ()
) -> Iterator[Produced]:
    """Reads each log and run folder. One that cannot be read is among the entry's rejections.

    `mapped` has the columns that --map names.
    """
    yield from _each(entry, inventory, inventory.run_folders, partial(_run_folder, mapped=mapped))
    logs = list(_each(entry, inventory, inventory.logs, _mlperf_log))
    share_settings((record.path, record.cells) for log in logs for record in log.records)
    yield from logs
    yield from _each(entry, inventory, inventory.training_logs, _training_log)
    yield from _each(entry, inventory, inventory.records, _record)


def _each(
    entry: Entry,
    inventory: Inventory,
    paths: Iterable[str],
    read: Callable[[Entry, Inventory, str], Produced],
) -> Iterator[Produced]:
    for path in paths:
        with entry.guarding(path):
            yield read(entry, inventory, path)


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


def _training_log(entry: Entry, inventory: Inventory, path: str) -> Produced:
    found, damage = entry.scan(_read_training_log, path, path, inventory.training_logs[path])
    if damage:
        entry.reject(path, damage)
    entry.count_as_read(str(found.state.sha256))
    near = inventory.environments_for(path)
    return replace(
        found,
        state=replace(found.state, size_bytes=entry.files[path].st_size),
        records=[replace(record, environments=near) for record in found.records],
    )


def _read_training_log(file: Path, path: str, kind: str) -> tuple[Produced, str | None]:
    """What a console log or an event file says by itself, and the damage at which it ended."""
    if kind == tensorboard.FORMAT:
        (runs, damage), sha256, host = tensorboard.read_events(file), hash_file(file), None
    else:
        (runs, sha256), damage = read_console(file, FRAMEWORKS[kind]), None
        host = read_log(file, path)
    records, notes = [], [f"It holds {len(runs):,} runs with different settings."] * (len(runs) > 1)
    figures = []
    for place, run in enumerate(runs):
        fields = file_fields(run, path, place)
        # Records of one format share a sheet, in which a stated rate displaces a step's time.
        title = f"{kind} without a token rate" if STEP_TIME in fields else kind
        line = run.line if runs[1:] else None
        hosts = [host_row(host, [path])] if host and not place else []
        records.append(RunRecord(path, title, flatten(fields), line, True, hosts=hosts))
        where = f"From line {line:,}: " if line else ""
        notes += [where + note for note in notes_on(run, fields, path)]
        figures += [where + steady_figures(fields)] if run.steady else []
    state = FileState(kind, sha256=sha256)
    return Produced(path, state, records, {path: None}, notes, figures), str(
        damage
    ) if damage else None


def _record(entry: Entry, inventory: Inventory, path: str) -> Produced:
    runs, notes, files = [], [], []
    for launch in inventory.records[path]:
        nodes, steady = recordings.read_nodes(entry, launch), recorded.steady_run(entry, launch)
        fields = recorded.recorded_fields(launch, nodes, steady)
        hosts = [host_row(node.host, [path]) for node in nodes]
        runs.append(RunRecord(path, recordings.FORMAT, flatten(fields), None, True, [], hosts))
        notes += recorded.notes_on(launch, nodes, steady)
        files += [f"{one.path}/{name}" for one in launch.processes for name in recordings.FILES]
    needed = dict.fromkeys(file for file in files if file in entry.files)
    return Produced(path, FileState(recordings.FORMAT), runs, needed, list(dict.fromkeys(notes)))


def _run_folder(entry: Entry, inventory: Inventory, path: str, mapped: Collection[str]) -> Produced:
    kind = inventory.run_folders[path]
    documents = trackers.read_documents(entry, path, kind)
    cells, notes = trackers.record_of(path, kind, documents, mapped)
    texts = {file: trackers.document_text(document) for file, document in documents.items()}
    for file in texts.keys() - entry.files.keys():
        entry.count_as_read(texts[file])
    return Produced(
        path,
        FileState(kind),
        [RunRecord(path, kind, cells, environments=inventory.environments_for(path))],
        dict(texts),
        notes,
    )
