"""Job: one allocation in Slurm's accounting, made from the cells that sacct prints for it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from trainrank.parsing.dates import parse_date
from trainrank.parsing.durations import parse_minutes
from trainrank.parsing.hosts import expand_hosts

# What is asked of sacct. None of these is free text, and none names a person.
FORMAT = "JobID,JobIDRaw,State,Submit,Start,End,ElapsedRaw,NNodes,NodeList,AllocTRES"
COLUMNS = {name.lower(): name for name in [*FORMAT.split(","), "Elapsed", "AllocNodes", "Cluster"]}
# 123, a task of an array, the tasks that still wait, or a part of a heterogeneous job.
_JOB_ID = re.compile(r"\d+(?:[_+]\d+|_\[[\d,:%.-]+\]?)?", re.ASCII)
_STEP_ID = re.compile(r"\d+(?:[_+]\d+)?\.", re.ASCII)
_STATE = re.compile(r"([A-Z_]{4,20})(?: by -?\d+|\+)?")
_UNSET = ("", "Unknown", "None", "None assigned", "(null)")


@dataclass(frozen=True, slots=True)
class Job:
    """One attempt of a job: a requeued job has several, each with its own `submitted_at`."""

    job_id: str
    array_job_id: str | None
    cluster: str | None
    state: str
    submitted_at: datetime | None
    started_at: datetime | None
    ended_at: datetime | None
    minutes: float | None
    node_count: int | None
    hosts: str | None
    accelerator: str | None
    accelerator_count: int | None
    line: int | None


def is_step(cells: Mapping[str, str]) -> bool:
    # Both, because a spreadsheet may turn the JobIDRaw 41 into 41.0.
    return all(_STEP_ID.match(cells[name]) for name in ("JobID", "JobIDRaw") if name in cells)


def job_of(cells: Mapping[str, str], line: int | None) -> Job:
    """Raises ValueError with a reason that quotes no cell, as a stray one may be a user's name."""
    # Of "CANCELLED by 1001", only the user's number is lost.
    if cut := next(
        (n for n, cell in cells.items() if cell[-1:] == "+" and cell != "CANCELLED+"), None
    ):
        raise ValueError(f"{cut} is cut off; save the dump with sacct --parsable2")
    ids = [cells[name] for name in ("JobIDRaw", "JobID") if name in cells]
    if not all(map(_JOB_ID.fullmatch, ids)):
        raise ValueError("has no job id")
    if not (state := _STATE.fullmatch(cells["State"])):
        raise ValueError("State is not a state of a job")
    stated = {name: cell for name, cell in cells.items() if cell not in _UNSET}
    # The start of a waiting job is the scheduler's guess.
    start = None if state[1] == "PENDING" else _time(stated, "Start")
    end = _time(stated, "End")
    resources = _resources(stated.get("AllocTRES"))
    accelerator, count = _gpus(resources) if "AllocTRES" in cells else (None, None)
    return Job(
        job_id=ids[0],
        array_job_id=ids[-1] if ids[-1] != ids[0] else None,
        cluster=stated.get("Cluster"),
        state=state[1].lower(),
        submitted_at=_time(stated, "Submit"),
        started_at=start,
        ended_at=end,
        minutes=_minutes(stated, start, end),
        node_count=_node_count(stated, resources),
        hosts=stated.get("NodeList"),
        accelerator=accelerator,
        accelerator_count=count,
        line=line,
    )


def _time(cells: Mapping[str, str], name: str) -> datetime | None:
    if name not in cells:
        return None
    if not (time := (parsed := parse_date(cells[name])) and parsed.value(None)):
        raise ValueError(f"{name} is not a time such as 2025-09-26T08:00:09")
    return time


def _minutes(
    cells: Mapping[str, str], start: datetime | None, end: datetime | None
) -> float | None:
    if "ElapsedRaw" in cells:
        return _count(cells, "ElapsedRaw") / 60
    if clock := cells.get("Elapsed"):
        minutes = parse_minutes(clock if clock.count(":") > 1 else f"0:{clock}")
        if minutes is None or len(clock) > 16:
            raise ValueError("Elapsed is not a duration such as 1-02:03:04")
        return minutes
    if start and end and end < start:
        raise ValueError("ends before it starts")
    return (end - start).total_seconds() / 60 if start and end else None


def _resources(tres: str | None) -> dict[str, str]:
    pairs = [pair.partition("=") for pair in tres.split(",")] if tres else []
    if not all(name and amount for name, _, amount in pairs):
        raise ValueError("AllocTRES is not a list such as cpu=8,gres/gpu=1")
    return {name: amount for name, _, amount in pairs}


def _gpus(resources: Mapping[str, str]) -> tuple[str | None, int]:
    """The type and the number of GPUs. gres/gpu is the total, and gres/gpu:TYPE a part of it."""
    typed = {
        name.removeprefix("gres/gpu:"): _count(resources, name, "a GPU count in AllocTRES")
        for name in resources
        if name.startswith("gres/gpu:")
    }
    total = sum(typed.values())
    if "gres/gpu" in resources:
        total = _count(resources, "gres/gpu")
    return next((name for name, count in typed.items() if count == total > 0), None), total


def _node_count(cells: Mapping[str, str], resources: Mapping[str, str]) -> int | None:
    if "NodeList" in cells:
        try:
            return len(expand_hosts(cells["NodeList"]))
        except ValueError as error:
            raise ValueError(f"NodeList {error}") from error
    if "node" in resources:
        return _count(resources, "node")
    return next((_count(cells, name) for name in ("AllocNodes", "NNodes") if name in cells), None)


def _count(cells: Mapping[str, str], name: str, called: str | None = None) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", cells[name]):
        raise ValueError(f"{called or name} is not a whole number")
    return int(cells[name])
