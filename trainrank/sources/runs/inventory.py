"""Sorts an entry's files by what they hold: tables, logs, run folders, records, hosts, tests."""

from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from trainrank.decoding import decode, preview
from trainrank.host import Environment, Host
from trainrank.parsing.entry import Entry
from trainrank.rows import grouped
from trainrank.sources.hosts import environment, evidence
from trainrank.sources.hosts.files import evidence_kind
from trainrank.sources.hosts.records import FORMAT as RECORD
from trainrank.sources.hosts.records import Launch, read_launches, record_folders, telemetry_of
from trainrank.sources.load_tests.rows import is_side_file
from trainrank.sources.load_tests.tools import tool_of
from trainrank.sources.logs.files import is_training_log, log_format
from trainrank.sources.mlperf.round_reader import find_power_logs
from trainrank.sources.runs.mlperf_logs import LOG, side_files, submission_root
from trainrank.sources.runs.tracker_folders import may_be_tracker_link, run_folders

# Within a folder only these are opened; a file given by itself is read whatever its name.
_TEXT_SUFFIXES = {"", ".txt", ".log", ".out", ".mllog"}
_TABLE_SUFFIXES = {
    *(".txt", ".csv", ".tsv", ".tab", ".xlsx", ".xlsm", ".xls", ".ods", ".json", ".jsonl"),
    *(".ndjson", ".parquet", ".pq", ".arrow", ".arrows", ".feather", ".dmon", ".prom"),
}
_LOG_STARTS_WITHIN_BYTES, _BLOCK_BYTES = 64 * 2**20, 2**20
_MLLOG = ":::MLLOG "


@dataclass
class Inventory:
    """An entry's files, by what they hold. All paths are within the entry."""

    run_folders: dict[str, str]
    power_logs: dict[str, dict[str, str]]
    tables: list[str] = field(default_factory=list)
    # MLPerf-style logs; and the format of each console log and event file, by its path.
    logs: list[str] = field(default_factory=list)
    training_logs: dict[str, str] = field(default_factory=dict)
    # The launches in each folder of `trainrank record`, and the run and host of their telemetry.
    records: dict[str, list[Launch]] = field(default_factory=dict)
    recorded_telemetry: dict[str, dict[str, str]] = field(default_factory=dict)
    # The kind of each file that describes a machine, by its path, and what they all say.
    environment_files: dict[str, str] = field(default_factory=dict)
    host_evidence: list[evidence.Evidence] = field(default_factory=list)
    # The tool of each load test, by its path.
    load_tests: dict[str, str] = field(default_factory=dict)
    unread: list[str] = field(default_factory=list)
    _by_folder: dict[str, list[Environment]] = field(default_factory=lambda: defaultdict(list))

    @property
    def produced(self) -> dict[str, str]:
        """The format of each log and run folder, by its path."""
        logs = dict.fromkeys(self.logs, LOG) | self.training_logs
        return self.run_folders | logs | dict.fromkeys(self.records, RECORD)

    def hosts(self) -> Iterator[tuple[Host, list[str]]]:
        """Each host that files describe, and the tables, logs and run folders nearest to those."""
        hosts = grouped(evidence.hosts_of(self.host_evidence), lambda h: self._owner(h.file))
        paths = (path for path in (*self.tables, *self.produced) if path not in self.records)
        near = grouped(paths, lambda p: _nearest(p, hosts))
        return ((host, near.get(folder, [])) for folder, own in hosts.items() for host in own)

    def environments_for(self, path: str) -> list[Environment]:
        """The environments of the nearest folder at or above `path` that has any."""
        nearest = _nearest(path, self._by_folder)
        return environment.by_accelerator(self._by_folder[nearest]) if nearest else []

    def add_own_environment(self, path: str, text: str) -> None:
        """Adds what a job printed at the start of its log, which holds for that job alone."""
        self._by_folder[path].append(environment.read_environment(text))

    def add_environment(self, path: str, kind: str, text: str) -> None:
        self.environment_files[path] = kind
        self.host_evidence += evidence.read_evidence(text, path)
        # Only these fill in fields, from which the ids of results are made.
        if kind in (environment.COLLECT_ENV, environment.NVIDIA_SMI):
            self._by_folder[self._owner(path)].append(environment.read_environment(text))

    def add_record(self, entry: Entry, path: str, parts: list[str]) -> None:
        self.records[path] = read_launches(entry, path, parts)
        for launch in self.records[path]:
            for process in launch.processes:
                if file := telemetry_of(entry, process):
                    self.recorded_telemetry[file] = launch.labels(process)

    def _owner(self, path: str) -> str:
        """The folder whose runs a file describes."""
        return _nearest(path, self.run_folders) or str(PurePosixPath(path).parent)


def take_inventory(entry: Entry) -> Inventory:
    inventory = Inventory(run_folders(entry), find_power_logs(entry))
    claimed = {path for logs in inventory.power_logs.values() for path in logs}
    for path, parts in (records := record_folders(entry.files)).items():
        with entry.guarding(path):
            inventory.add_record(entry, path, parts)
    processes = {part for parts in records.values() for part in parts}
    claimed |= {path for path in entry.files if path.rpartition("/")[0] in processes}
    rest = []
    for path in entry.files:
        if path not in claimed:
            with entry.guarding(path):
                rest += [] if _classify(entry, path, inventory) else [path]
    claimed |= {file for log in inventory.logs for file in side_files(entry, log)}
    closed = {*inventory.run_folders, *filter(None, map(submission_root, inventory.logs))}
    for path in rest:
        if path in entry.companions:
            entry.reject(path, "not the output of collect_env, nvidia-smi -q or a like tool")
        elif path not in claimed and closed.isdisjoint(_self_and_above(path)):
            with entry.rejecting(path):
                _sort(entry, path, inventory)
    _set_side_files_apart(inventory)
    if inventory.run_folders:
        entry.rejections = [r for r in entry.rejections if not may_be_tracker_link(r.path)]
    return inventory


def _classify(entry: Entry, path: str, inventory: Inventory) -> bool:
    """Adds the file if it is an MLPerf-style log or an environment, and returns whether so."""
    if "/" in path and PurePosixPath(path).suffix.lower() not in _TEXT_SUFFIXES:
        return False
    with entry.locate(path).open("rb") as file:
        head = preview(file.read(environment.HEAD_BYTES))
    is_log = _MLLOG in head or entry.scan(_has_mllog, path)
    # A run that crashed before its first event still counts, as a failed one.
    is_log = is_log or submission_root(path) is not None
    if is_log and inventory.run_folders.keys().isdisjoint(_self_and_above(path)):
        inventory.logs.append(path)
        return True
    kind = evidence_kind(entry.locate(path), head)
    if kind and path not in entry.companions and entry.scan(is_training_log, path):
        if environment.environment_kind(head):
            inventory.add_own_environment(path, head)
        return False
    if kind:
        inventory.add_environment(path, kind, decode(entry.read(path, evidence.MAX_BYTES)))
    return kind is not None


def _has_mllog(path: Path) -> bool:
    """Whether an event starts early enough in the file."""
    block = b""
    with path.open("rb") as file:
        while _MLLOG.encode() not in block:
            more = file.read(min(_BLOCK_BYTES, _LOG_STARTS_WITHIN_BYTES - file.tell()))
            if not more:
                return False
            block = block[-len(_MLLOG) :] + more
    return True


def _sort(entry: Entry, path: str, inventory: Inventory) -> None:
    """Adds a file that belongs to no run folder or submission as a log, a load test or a table."""
    is_alone, is_table = "/" not in path, PurePosixPath(path).suffix.lower() in _TABLE_SUFFIXES
    is_text = PurePosixPath(path).suffix.lower() in (*_TEXT_SUFFIXES, ".json", ".jsonl")
    if (is_alone or is_text) and (tool := tool_of(entry.locate(path))):
        inventory.load_tests[path] = tool
    elif kind := entry.scan(log_format, path, is_table=is_table, is_alone=is_alone):
        inventory.training_logs[path] = kind
    else:
        (inventory.tables if is_table or is_alone else inventory.unread).append(path)


def _set_side_files_apart(inventory: Inventory) -> None:
    """A load test's tool also writes its figures as CSV, and a line for each request."""
    folders = {str(PurePosixPath(path).parent) for path in inventory.load_tests}
    if folders:
        tables = grouped(inventory.tables, lambda p: is_side_file(p, inventory.load_tests, folders))
        inventory.tables = tables.get(False, [])
        inventory.unread += tables.get(True, [])


def _nearest(path: str, folders: Container[str]) -> str | None:
    return next((folder for folder in _self_and_above(path) if folder in folders), None)


def _self_and_above(path: str) -> list[str]:
    return [path, *map(str, PurePosixPath(path).parents)]
