"""Pulls jobs from Slurm's accounting: from the sacct program, or from a dump that it wrote."""

import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from io import BufferedReader
from pathlib import Path

from trainrank.clock import utc_now
from trainrank.errors import SourceError, SourceRefusedError, SourceTimeoutError
from trainrank.files import hash_json
from trainrank.parsing.folder import Rejection
from trainrank.sources.connected.query import Pulled, Query
from trainrank.sources.connected.sacct_job import FORMAT, Job
from trainrank.sources.connected.sacct_table import COMMAND, read_table
from trainrank.sources.logs.scan import raw_blocks, whole_lines
from trainrank.text import listed, printable

FIRST_PULL = timedelta(days=90)
MAX_DUMP_BYTES = 256 * 2**20
# The key of the one Pulled that is no job. It has no rows, and holds the bad lines and the notes.
REMARKS = "remarks"
# Sites limit the span of one question with MaxQueryTimeRange, to a day or more. A span of
# exactly that length is refused.
_SPAN = timedelta(hours=23)
_MOST_REJECTIONS = 1000


def pull(query: Query) -> Iterator[Pulled]:
    """Each job that is new or has changed, newest first."""
    if live := re.fullmatch(r"sacct(?::(\w[\w.-]*))?", query.where):
        found = _from_sacct(query, live[1])
    elif Path(query.where).is_absolute():
        found = _from_dump(query, Path(query.where))
    else:
        raise SourceRefusedError("name sacct, sacct:CLUSTER, or the file of a dump")
    return (pulled for pulled in found if query.stamps.get(pulled.key) != pulled.stamp)


def _from_sacct(query: Query, cluster: str | None) -> Iterator[Pulled]:
    now = utc_now()
    end = min(query.until or now, now)
    since = query.since or end - FIRST_PULL
    # A job is listed in every span in which it waited or ran.
    seen: set[str] = set()
    rejections = []
    while end > since:
        start = max(since, end - _SPAN)
        table = read_table(_ask_sacct(start, end, cluster, query.timeout_s), "sacct")
        for job in reversed(list(table.jobs)):
            if isinstance(job, Rejection):
                rejections.append(job)
            elif (key := _key(job)) not in seen:
                seen.add(key)
                yield _pulled(key, replace(job, line=None))
        end = start
    # sacct answers for a cluster that does not exist as for an idle one.
    notes = [f"sacct lists no job of {cluster}. Is that its name?"] if cluster and not seen else []
    yield from _remarks(query, rejections, notes)


def _ask_sacct(start: datetime, end: datetime, cluster: str | None, timeout_s: float) -> list[str]:
    # --allocations leaves out the steps, and --duplicates adds the earlier attempts of a job.
    command = ["sacct", "--allusers", "--allocations", "--duplicates", "--parsable2", "--noconvert"]
    command += [f"--format={FORMAT}", f"--starttime={start:%FT%T}", f"--endtime={end:%FT%T}"]
    command += [f"--clusters={cluster}"] if cluster else []
    # Without SLURM_BITSTR_LEN, the waiting tasks of an array are cut off.
    variables = {"TZ": "UTC0", "SLURM_TIME_FORMAT": "standard", "SLURM_BITSTR_LEN": "0"}
    try:
        done = subprocess.run(
            command,
            env=os.environ | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=timeout_s,
        )
    except subprocess.TimeoutExpired as error:
        raise SourceTimeoutError(f"sacct gave no answer in {timeout_s:g} s") from error
    except FileNotFoundError as error:
        raise SourceRefusedError(
            f"sacct is not on the PATH. Connect a dump from: {COMMAND}"
        ) from error
    except OSError as error:
        raise SourceError(f"sacct cannot be run: {error.strerror}") from error
    if done.returncode or not done.stdout.strip():
        said = done.stderr.strip().splitlines() or [f"exit status {done.returncode}"]
        cause = printable(said[-1].removeprefix("sacct: ").removeprefix("error: "))
        raise SourceError(f"sacct failed: {cause}")
    return done.stdout.splitlines()


def _from_dump(query: Query, path: Path) -> Iterator[Pulled]:
    jobs: dict[str, Job] = {}
    rejections = []
    try:
        if not path.is_file():
            raise SourceError(f"{path.name} is missing, or is not a file")
        if path.stat().st_size > MAX_DUMP_BYTES:
            raise SourceRefusedError(
                f"{path.name} is larger than the limit of {MAX_DUMP_BYTES >> 20} MB"
            )
        with path.open("rb") as file:
            table = read_table(_lines(file), path.name)
            for job in table.jobs:
                if isinstance(job, Rejection):
                    rejections.append(job)
                else:
                    # A later line of the same job is the newer one.
                    jobs[_key(job, jobs.get(_key(job)))] = job
    except OSError as error:
        raise SourceError(f"{path.name} cannot be read: {error.strerror}") from error
    missing = [
        name for name in ("Start", "End", "NodeList", "AllocTRES") if name not in table.columns
    ]
    notes = [f"{path.name} lacks {listed(missing)}. For all columns: {COMMAND}"] if missing else []
    yield from _remarks(query, rejections, notes)
    yield from (_pulled(key, job) for key, job in reversed(jobs.items()) if _is_asked(job, query))


def _lines(file: BufferedReader) -> Iterator[str]:
    """A dump's lines, read as a log's are: the names of its jobs may hold any bytes."""
    for block in whole_lines(raw_blocks(file), file.peek(2)):
        yield from (line.decode("utf-8-sig", "surrogateescape") for line in block.splitlines())


def _is_asked(job: Job, query: Query) -> bool:
    """Whether the job was there during a backfill's dates, which is how sacct chooses too."""
    if query.until is None:
        return True
    began = job.started_at or job.submitted_at
    is_earlier = query.since and job.ended_at and job.ended_at < query.since
    return not is_earlier and not (began and began > query.until)


def _key(job: Job, namesake: Job | None = None) -> str:
    """Ids wrap around and a requeued job keeps its id, but each has its own time of submission."""
    time = job.submitted_at
    # In a dump without Submit, only another start shows that it is another job.
    if not time and namesake and namesake.started_at not in (None, job.started_at):
        time = job.started_at
    return " ".join(filter(None, [job.cluster, job.job_id, _iso(time)]))


def _pulled(key: str, job: Job) -> Pulled:
    row = {
        "job_id": job.job_id,
        "array_job_id": job.array_job_id,
        "state": job.state,
        "started_at": _iso(job.started_at),
        "ended_at": _iso(job.ended_at),
        "minutes": job.minutes,
        "node_count": job.node_count,
        "hosts": job.hosts,
        "accelerator": job.accelerator,
        "accelerator_count": job.accelerator_count,
        "line": job.line,
    }
    return Pulled(key, hash_json(row), [row], job.ended_at)


def _remarks(query: Query, rejections: Sequence[Rejection], notes: list[str]) -> Iterator[Pulled]:
    """Under one key, so that the remarks on a dump are gone once it is put right."""
    if len(rejections) > _MOST_REJECTIONS:
        first = rejections[_MOST_REJECTIONS]
        rest = f"is bad, as are {len(rejections) - _MOST_REJECTIONS - 1:,} later lines"
        rejections = [*rejections[:_MOST_REJECTIONS], replace(first, reason=rest)]
    if rejections or notes or REMARKS in query.stamps:
        stamp = hash_json([*map(str, rejections), *notes])
        yield Pulled(REMARKS, stamp, [], rejections=rejections, notes=notes)


def _iso(time: datetime | None) -> str | None:
    return time.isoformat() if time else None
