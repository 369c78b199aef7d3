"""Reads a team's own MLPerf-style logs, loose or in a submission's layout, into records."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath

from trainrank.errors import BadFileError
from trainrank.files import MAX_DOCUMENT_BYTES
from trainrank.parsing.folder import Folder
from trainrank.parsing.sheet import Record, flatten
from trainrank.schemas.mlperf import TRAINING_SETTINGS
from trainrank.sources.mlperf.attempts import split_attempts
from trainrank.sources.mlperf.documents import read_system
from trainrank.sources.mlperf.events import MAX_LOG_BYTES, EventLog, finite_number
from trainrank.sources.mlperf.round_reader import reject_garbled, scaling_factor, system_power_w
from trainrank.sources.mlperf.run_log import read_run

LOG = "MLPerf-style log"
_LAYOUT = re.compile(r"(?:(.*)/)?results/([^/]+)/([^/]+)/result_[^/]*\.txt", re.I)
_LOGGED_KEYS = {
    "workload": "submission_benchmark",
    "division": "submission_division",
    "accelerator_count": "number_of_ranks",
    "node_count": "number_of_nodes",
    "accelerators_per_node": "accelerators_per_node",
}


def submission_root(path: str) -> str | None:
    """The folder that holds results/ and systems/, for a log in that layout."""
    layout = _LAYOUT.fullmatch(path)
    return layout and (layout[1] or "results")


def side_files(folder: Folder, path: str) -> list[str]:
    """The system file and the scaling factor that go with a log."""
    layout = _LAYOUT.fullmatch(path)
    system = f"{layout[1]}/systems/{layout[2]}.json" if layout else ""
    scaling = str(PurePosixPath(path).with_name("scaling.json"))
    return [file for file in (system, scaling) if file in folder.files]


def log_records(
    folder: Folder, path: str, power_logs: dict[str, str]
) -> list[tuple[int | None, Record]]:
    """A record for each attempt in the log, with its first line if there are several."""
    whole = EventLog(folder.read(path, MAX_LOG_BYTES))
    attempts, records = split_attempts(whole), []
    factor = scaling_factor(folder, str(PurePosixPath(path).with_name("scaling.json")))
    shared = _from_layout(folder, path) | {"is_benchmark": True, "scaling_factor": factor}
    for line, log in attempts:
        events = {name: log.first(key) or whole.first(key) for name, key in _LOGGED_KEYS.items()}
        logged = {name: event.value for name, event in events.items() if event}
        # Each launch writes the power logs anew.
        run = _run(folder, log, power_logs if log is attempts[-1][1] else {})
        log.garbled = {key: line - 1 + within for key, within in log.garbled.items()}
        reject_garbled(folder, path, log)
        records.append((line if attempts[1:] else None, flatten(logged | shared | run)))
    return records


def share_settings(records: Iterable[tuple[str, Record]]) -> None:
    """Gives a log that ended early the settings on which all logs of its folder agree."""
    by_folder = defaultdict(list)
    for path, record in records:
        by_folder[PurePosixPath(path).parent].append(record)
    for siblings in by_folder.values():
        known = {
            name: {value for record in siblings if (value := record.get(name))}
            for name in (*_LOGGED_KEYS, *TRAINING_SETTINGS)
        }
        if all(len(values) <= 1 for values in known.values()):
            for record in siblings:
                record |= {name: min(values) for name, values in known.items() if values}


def _from_layout(folder: Folder, path: str) -> dict[str, object]:
    layout = _LAYOUT.fullmatch(path)
    if layout is None:
        return {}
    fields: dict[str, object] = {"system": layout[2], "workload": layout[3]}
    for file in side_files(folder, path):
        if "/systems/" in file:
            try:
                fields |= read_system(folder.read(file, MAX_DOCUMENT_BYTES), layout[3])
            except BadFileError as error:
                raise BadFileError(f"its system file is {error}") from error
            # The system file counts accelerators; a log's ranks need not.
            fields |= {"accelerator": fields.pop("stated_accelerator"), "accelerator_count": None}
    return fields


def _run(folder: Folder, log: EventLog, power_logs: dict[str, str]) -> dict[str, object]:
    if log.first("run_start") is None:
        return {"status": "failed"}
    run = read_run(log)
    start_ms, stop_ms = finite_number(run.pop("start_ms")), finite_number(run.pop("stop_ms"))
    seconds = None if start_ms is None or stop_ms is None else (stop_ms - start_ms) / 1000
    power_w = system_power_w(folder, power_logs)
    return run | {
        "started_at": start_ms,
        "minutes": seconds and seconds / 60,
        "energy_kj": finite_number(power_w * seconds / 1000) if power_w and seconds else None,
    }
