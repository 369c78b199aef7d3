"""Reads the folders of `trainrank record`: one for each process, within one for the run."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from trainrank import recorder
from trainrank.decoding import decode
from trainrank.errors import BadFileError
from trainrank.files import MAX_DOCUMENT_BYTES
from trainrank.host import HARDWARE_SLOWDOWN, HEAT, THROTTLED_SHARE, UNUSED_IDLE_SHARE, Gpu, Host
from trainrank.parsing.folder import Folder
from trainrank.rows import grouped
from trainrank.sources.hosts.command import Job, job_of
from trainrank.sources.hosts.evidence import MAX_BYTES, merged, read_evidence, read_log

if TYPE_CHECKING:
    import pandas as pd

FORMAT = "record of a job"
DESCRIPTIONS = ("linux.txt", *recorder.TOOLS)
FILES = (recorder.SUMMARY, recorder.OUTPUT, *DESCRIPTIONS)
# Nodes start a little apart, and their clocks differ.
_SAME_LAUNCH_S = 60
_SAMPLES_PAST_START = 6
_PACKAGES = {
    "framework_version": r"(?:torch|jax|tensorflow)-(.+)\.dist-info",
    "cuda_version": r"nvidia_cuda_runtime\w*-(\d+\.\d+)",
    "cudnn_version": r"nvidia_cudnn_cu\d+-(\d+\.\d+\.\d+)",
    "nccl_version": r"nvidia_nccl\w*-(\d+\.\d+\.\d+)",
}
# As NVIDIA's containers state them. A package that the job loaded comes first.
_VARIABLES = {
    "container_version": "NVIDIA_PYTORCH_VERSION",
    **{f"{name}_version": f"{name.upper()}_VERSION" for name in ("cuda", "cudnn", "nccl")},
}


class Summary(BaseModel):
    """A process's trainrank-record.json. One that was killed has no `seconds`."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    format: int = Field(le=1)
    host: str
    command: list[str]
    started_at: float = Field(gt=0, lt=1e11)
    seconds: float | None = None
    exit_status: int | None = None
    set: list[str] = []
    variables: dict[str, str] = {}
    worker_cpus: list[list[int]] = []
    packages: list[str] = []

    @property
    def stated(self) -> dict[str, str]:
        """The fields that --set gave."""
        pairs = (pair.partition("=") for pair in self.set)
        return {name.lower().replace("-", "_"): value for name, _, value in pairs}

    def number(self, *names: str) -> int | None:
        """The first of these variables that is a whole number."""
        values = (self.variables.get(name, "") for name in names)
        return next((int(text) for text in values if re.fullmatch(r"[0-9]{1,9}", text)), None)


@dataclass(frozen=True)
class Process:
    """One recorded process: its folder, and what the recorder wrote of it."""

    path: str
    summary: Summary

    @property
    def host_and_rank(self) -> tuple[str, int | None]:
        """What no two processes of one launch share."""
        return self.summary.host, self.summary.number("RANK", "SLURM_PROCID")

    @property
    def ended_at(self) -> float:
        return self.summary.started_at + (self.summary.seconds or 0)


@dataclass(frozen=True)
class Launch:
    """The processes that ran together. They make one run."""

    name: str
    processes: list[Process]

    @property
    def first(self) -> Summary:
        return self.processes[0].summary

    @cached_property
    def job(self) -> Job:
        return job_of(self.first.command)

    @cached_property
    def by_node(self) -> dict[str, list[Process]]:
        return grouped(self.processes, lambda process: process.summary.host)

    def labels(self, process: Process) -> dict[str, str]:
        """The run and the host of a process's telemetry, as --set would give them."""
        return {"run_id": self.name, "host": process.summary.host}


def record_folders(paths: Iterable[str]) -> dict[str, list[str]]:
    """The folders of processes, by their run's folder. One that is given alone is its own run."""
    files = (PurePosixPath(path) for path in paths if path.endswith(f"/{recorder.SUMMARY}"))
    parts = [str(file.parent) for file in files]
    return grouped(parts, lambda part: part.rpartition("/")[0] or part)


def read_launches(folder: Folder, path: str, parts: list[str]) -> list[Launch]:
    """A name that was used again holds several launches: NAME, NAME#2 and so on."""
    processes = []
    for part in parts:
        with folder.rejecting(file := f"{part}/{recorder.SUMMARY}"):
            processes.append(Process(part, _summary(folder, file)))
    groups: list[dict[object, Process]] = []
    end = 0.0
    for process in sorted(processes, key=lambda process: process.summary.started_at):
        is_late = process.summary.started_at > end + _SAME_LAUNCH_S
        if is_late or process.host_and_rank in groups[-1]:
            groups.append({})
        groups[-1][process.host_and_rank] = process
        end = max(end, process.ended_at)
    name = PurePosixPath(path).name
    return [
        Launch(f"{name}#{n}" if n > 1 else name, sorted(group.values(), key=_rank))
        for n, group in enumerate(groups, 1)
    ]


def _rank(process: Process) -> tuple[int, str]:
    return process.host_and_rank[1] or 0, process.summary.host


def _summary(folder: Folder, file: str) -> Summary:
    try:
        return Summary.model_validate_json(decode(folder.read(file, MAX_DOCUMENT_BYTES)))
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"]))
        raise BadFileError(f"damaged, or from a newer recorder: {where} {fault['msg']}") from error


@dataclass(frozen=True)
class Node:
    """A recorded host, and how many of its GPUs worked, if telemetry tells."""

    host: Host
    busy_gpus: int | None = None


def read_nodes(folder: Folder, launch: Launch) -> list[Node]:
    logs = (f"{process.path}/{recorder.OUTPUT}" for process in launch.processes)
    said = {log: folder.scan(read_log, log, log) for log in logs if log in folder.files}
    nodes = []
    for name, processes in launch.by_node.items():
        own = [said.get(f"{process.path}/{recorder.OUTPUT}") for process in processes]
        seen = [_job_host(launch, name, processes), *_descriptions(folder, processes)]
        host = merged([*seen, *(replace(log, variables=None) for log in own if log)])
        nodes.append(_with_telemetry(folder, host, launch, processes))
    return nodes


def _descriptions(folder: Folder, processes: list[Process]) -> list[Host]:
    # What Linux itself says of the IOMMU and the kernel is the last word, so it comes first.
    files = (f"{process.path}/{name}" for process in processes for name in DESCRIPTIONS)
    hosts = []
    for file in (file for file in files if file in folder.files):
        with folder.rejecting(file):
            hosts += [e.host for e in read_evidence(decode(folder.read(file, MAX_BYTES)), file)]
    return hosts


def _job_host(launch: Launch, name: str, processes: list[Process]) -> Host:
    summary, job = processes[0].summary, launch.job
    stated = {field: summary.variables.get(variable) for field, variable in _VARIABLES.items()}
    loaded = {
        field: found[1]
        for package in summary.packages
        for field, pattern in _PACKAGES.items()
        if (found := re.match(pattern, package))
    }
    workers = [cpus for process in processes for cpus in process.summary.worker_cpus]
    return Host(
        name,
        f"{processes[0].path}/{recorder.SUMMARY}",
        launch.name,
        summary.started_at,
        summary.stated.get("provider") or summary.stated.get("system"),
        container="Enroot" if "ENROOT_PID" in summary.variables else None,
        versions={field: version for field, version in stated.items() if version} | loaded,
        worker_cpus=[] if job.runs_elsewhere else workers,
        variables=summary.variables,
        arguments=job.arguments,
        spans_nodes=len(launch.by_node) > 1 or None,
    )


def _with_telemetry(folder: Folder, host: Host, launch: Launch, processes: list[Process]) -> Node:
    """Adds what slowed the GPUs while the job ran, which one look at them may have missed."""
    file = next(filter(None, (telemetry_of(folder, process) for process in processes)), None)
    if file is None:
        return Node(host)
    # Here, because it needs pandas.
    from trainrank.parsing.options import Options
    from trainrank.sources.telemetry.summary import read_telemetry

    try:
        # The very call that reads it as telemetry, so that it is parsed once.
        log = folder.scan(read_telemetry, file, file, Options(launch.labels(processes[0])))
    except BadFileError:
        # Its faults are told where it is read as telemetry.
        log = None
    if log is None:
        return Node(host)
    rows = log.gpus.sort_values("gpu")
    shares = {HEAT: "thermal_throttled_share", HARDWARE_SLOWDOWN: "hardware_slowdown_share"}
    slowed = {why: list(rows[n].fillna(0) > THROTTLED_SHARE) for why, n in shares.items()}
    gpus = host.gpus or [Gpu(name) for name in rows.accelerator.fillna("")]
    if len(gpus) == len(rows):
        during = ([why for why, flags in slowed.items() if flags[n]] for n in range(len(gpus)))
        gpus = [
            replace(gpu, slowdowns=gpu.slowdowns or more) if more else gpu
            for gpu, more in zip(gpus, during, strict=True)
        ]
    return Node(replace(host, gpus=gpus), _busy_gpus(rows))


def _busy_gpus(gpus: "pd.DataFrame") -> int | None:
    """How many worked. It is 0 only if each was idle throughout, for longer than a job's start."""
    is_unused = ((gpus.idle_share == 1) & (gpus.sample_count >= _SAMPLES_PAST_START)).fillna(False)
    return 0 if is_unused.all() else int((gpus.idle_share < UNUSED_IDLE_SHARE).sum()) or None


def telemetry_of(folder: Folder, process: Process) -> str | None:
    """Its telemetry's file, unless the sampler printed no sample."""
    file = f"{process.path}/{recorder.TELEMETRY}"
    if file not in folder.files:
        return None
    with folder.locate(file).open("rb") as opened:
        return file if re.search(rb"^\d", opened.read(2**16), re.M) else None
