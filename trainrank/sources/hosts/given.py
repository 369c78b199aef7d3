"""Reads the hosts that `diagnose` is given: records, folders, files, or this host itself."""

import os
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from trainrank import recorder
from trainrank.decoding import preview
from trainrank.errors import UserError
from trainrank.host import Host
from trainrank.parsing.entry import Entry
from trainrank.sources.hosts import evidence, records
from trainrank.sources.hosts.evidence import DEBUG_LINES, Evidence
from trainrank.text import counted, storable

_READS = (
    "diagnose reads a record; the output of nvidia-smi -q, nvidia-smi topo -m, lspci -vvv, lscpu,"
    " numactl -H, ibstat, collect_env or nccl-tests; /proc/cmdline; and a job's log with"
    " NCCL_DEBUG=INFO."
)
_STANDARD_INPUT = "standard input"


def this_host() -> Host:
    """As the recorder would see it, with this process for the job."""
    with tempfile.TemporaryDirectory() as scratch:
        recorder.describe_host(folder := Path(scratch))
        files = [folder / name for name in records.DESCRIPTIONS if (folder / name).exists()]
        found = [one.host for file in files for one in _evidence(file, "")]
    cpus = [sorted(os.sched_getaffinity(0))] if sys.platform == "linux" else []
    own = Host(recorder.host_name(), "this host", variables=recorder.allowed(dict(os.environ)))
    host = evidence.merged([own, *found])
    # A shell that is not confined says nothing of how a job would be bound.
    return replace(host, worker_cpus=cpus) if cpus and len(cpus[0]) != host.cpu_count else host


def hosts_in(paths: list[Path]) -> tuple[list[Host], list[str]]:
    """The hosts, and a sentence on whatever could not be used."""
    hosts, found, problems = list[Host](), list[Evidence](), list[str]()
    for path in dict.fromkeys(paths):
        if str(path) == "-":
            found += _of_text(sys.stdin.buffer.read(evidence.MAX_BYTES + 1), _STANDARD_INPUT)
        elif path.exists():
            whole = path.resolve() if path.name in ("", "..") else path
            entry = Entry(whole.parent if whole.name == recorder.SUMMARY else whole)
            hosts += _recorded(entry)
            found += _pasted(entry, problems)
            problems += map(str, entry.rejections)
        else:
            raise UserError(f"There is no file or folder {path}.")
    if not (hosts or found):
        raise UserError("\n".join([*problems, _READS]))
    return [*hosts, *evidence.hosts_of(found)], problems


def _recorded(entry: Entry) -> list[Host]:
    return [
        replace(node.host, file=_shown(entry, node.host.file))
        for path, parts in records.record_folders(entry.files).items()
        for launch in records.read_launches(entry, path, parts)
        for node in records.read_nodes(entry, launch)
    ]


def _pasted(entry: Entry, problems: list[str]) -> Iterator[Evidence]:
    recorded = {part for parts in records.record_folders(entry.files).values() for part in parts}
    unused = []
    for path in (path for path in entry.files if path.rpartition("/")[0] not in recorded):
        with entry.rejecting(path):
            found = _evidence(entry.locate(path), _shown(entry, path))
            if not found and "/" not in path and _is_log(entry.locate(path)):
                found = [Evidence([DEBUG_LINES], Host(file=_shown(entry, path)))]
                problems.append(f"NCCL says nothing in {path}; run with NCCL_DEBUG=INFO.")
            unused += [] if found else [_shown(entry, path)]
            yield from found
    if unused:
        more = f" and {counted(len(unused) - 1, 'more file')}" * (len(unused) > 1)
        problems.append(f"Nothing of a host is in {unused[0]}{more}.")


def _is_log(path: Path) -> bool:
    # Here, because the readers of logs need pandas.
    from trainrank.sources.logs.files import is_training_log

    return is_training_log(path)


def _shown(entry: Entry, path: str) -> str:
    return storable(str(entry.locate(path)))


def _evidence(path: Path, file: str) -> list[Evidence]:
    if path.stat().st_size <= evidence.MAX_BYTES:
        return _of_text(path.read_bytes(), file)
    host = evidence.read_log(path, file)
    return [Evidence([DEBUG_LINES], replace(host, name=""))] if host else []


def _of_text(data: bytes, file: str) -> list[Evidence]:
    if len(data) > evidence.MAX_BYTES:
        raise UserError(f"{file} has more than the limit of 64 MB; give a file.")
    # A job's log may hold any bytes between its lines.
    return evidence.read_evidence(preview(data), file)
