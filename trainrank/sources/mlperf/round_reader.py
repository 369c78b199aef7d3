"""Reads an MLPerf round's folder into raw rows of systems, results, runs and rejections."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from functools import reduce
from operator import add

from trainrank.errors import BadFileError
from trainrank.files import MAX_DOCUMENT_BYTES
from trainrank.parsing.folder import Folder
from trainrank.sources.mlperf.documents import read_scaling_factor, read_stacks, read_system
from trainrank.sources.mlperf.events import MAX_LOG_BYTES, EventLog
from trainrank.sources.mlperf.power_log import node_power_w, switch_power_w
from trainrank.sources.mlperf.run_log import logged_benchmark, read_run

# Values as read, by column; the table's schema gives them their types.
RawRow = dict[str, object]
PowerLogs = dict[str, dict[str, str]]

_SYSTEM_FILE = re.compile(r"([^/]+)/systems/([^/]+)\.json", re.I)
_RUN_LOG = re.compile(r"([^/]+/results(?:/[^/]+)*)/result_[^/]*\.txt", re.I)
_POWER_LOG = re.compile(r"(.+)/power/(result_[^/]*)/(node|sw)_[^/]*\.txt", re.I)
_BENCHMARK_FOLDER = re.compile(r"([^/]+/results/[^/]+/[^/]+)/.+")


def read_rows(folder: Folder) -> dict[str, list[RawRow]]:
    """Reads a round's rows by table. What cannot be read is rejected, and the rest goes on."""
    described = list(_systems(folder))
    power_logs = find_power_logs(folder)
    results: list[RawRow] = []
    runs: list[RawRow] = []
    for path, logs in _run_logs(folder).items():
        runs += _runs(folder, logs, power_logs)
        with folder.rejecting(path):
            results.append(_result(folder, path, logs))
    return {
        "mlperf_systems": [system for system, _ in described],
        "mlperf_stacks": list(_stacks(described, results)),
        "mlperf_results": results,
        "mlperf_runs": runs,
        "mlperf_rejections": [asdict(rejection) for rejection in folder.rejections],
    }


def _systems(folder: Folder) -> Iterator[tuple[RawRow, bytes]]:
    """Each system's row, with the file that it is from."""
    for path in folder.files:
        if match := _SYSTEM_FILE.fullmatch(path):
            with folder.rejecting(path):
                data = folder.read(path, MAX_DOCUMENT_BYTES)
                names = {"path": path, "submitter": match[1], "system": match[2]}
                yield names | read_system(data), data


def _stacks(described: list[tuple[RawRow, bytes]], results: list[RawRow]) -> Iterator[RawRow]:
    # All the round's, since a correction may give a result another system's file.
    benchmarks = sorted({str(row["benchmark"]).lower() for row in results if row["benchmark"]})
    for system, data in described:
        names = {name: system[name] for name in ("path", "submitter", "system")}
        for benchmark, software in read_stacks(data, benchmarks).items():
            if not software.items() <= system.items():
                yield {**names, "benchmark": benchmark, **software}


def _run_logs(folder: Folder) -> dict[str, list[str]]:
    """Each result's logs, by its folder."""
    logs = defaultdict(list)
    for path in folder.files:
        if match := _RUN_LOG.fullmatch(path):
            logs[match[1]].append(path)
    with_files = {match[1] for path in folder.files if (match := _BENCHMARK_FOLDER.match(path))}
    with_logs = {"/".join(path.split("/")[:4]) for path in logs}
    for path in sorted(with_files - with_logs):
        folder.reject(path, "the folder has no result_*.txt logs")
    return logs


def find_power_logs(folder: Folder) -> PowerLogs:
    """The kind of each power log, by the path of its run's log without the extension."""
    logs: PowerLogs = defaultdict(dict)
    for path in folder.files:
        if match := _POWER_LOG.fullmatch(path):
            logs[f"{match[1]}/{match[2]}"][path] = match[3].lower()
    return logs


def _result(folder: Folder, path: str, logs: list[str]) -> RawRow:
    submitter, _, *below = path.split("/")
    if not below:
        raise BadFileError("the logs are not in a system's folder")
    return {
        "path": path,
        "submitter": submitter,
        "system": below[0],
        "benchmark": below[1] if len(below) == 2 else _benchmark_in_logs(folder, logs),
        "scaling_factor": scaling_factor(folder, f"{path}/scaling.json"),
        "log_count": len(logs),
    }


def _benchmark_in_logs(folder: Folder, logs: list[str]) -> object:
    """The benchmark that the logs name, for a misplaced folder whose own name may be another's."""
    names = (logged_benchmark(EventLog(folder.read(path, MAX_LOG_BYTES))) for path in logs)
    return next(filter(None, names), None)


def scaling_factor(folder: Folder, path: str) -> object:
    if path in folder.files:
        with folder.rejecting(path):
            return read_scaling_factor(folder.read(path, MAX_DOCUMENT_BYTES))
    if any(rejection.path == path for rejection in folder.rejections):
        raise BadFileError("no score: its scaling.json cannot be read")
    return 1


def _runs(folder: Folder, logs: list[str], power_logs: PowerLogs) -> Iterator[RawRow]:
    for path in logs:
        with folder.rejecting(path):
            log = EventLog(folder.read(path, MAX_LOG_BYTES))
            run = read_run(log)
            reject_garbled(folder, path, log)
            power_w = system_power_w(folder, power_logs.get(path.rpartition(".")[0], {}))
            yield {"path": path, **run, "system_power_w": power_w}


def reject_garbled(folder: Folder, path: str, log: EventLog) -> None:
    for key, line in log.garbled.items():
        folder.reject(path, f"the {key} event is not valid JSON", line)


def system_power_w(folder: Folder, logs: dict[str, str]) -> float | None:
    """The power of all nodes and switches together; None unless every log can be read."""
    watts = []
    for path, kind in logs.items():
        with folder.rejecting(path):
            log = EventLog(folder.read(path, MAX_LOG_BYTES))
            power_w = node_power_w(log) if kind == "node" else switch_power_w(log)
            for key, line in log.garbled.items():
                raise BadFileError(f"the {key} event is not valid JSON", line)
            watts.append(power_w)
    # Not sum(), whose last digit differs from Python 3.12 on, and would differ from the bundle's.
    return reduce(add, watts) if "node" in logs.values() and len(watts) == len(logs) else None
