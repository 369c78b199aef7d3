"""Shows how the things of a trial pull read, as `check` does for files."""

from dataclasses import replace

from trainrank.answers.check import Checked, CheckedJob, CheckedTable
from trainrank.answers.gpus import GpuSummary
from trainrank.answers.reader import Tables
from trainrank.answers.trial_notes import in_brief
from trainrank.answers.trial_read import check_store
from trainrank.database import Connection
from trainrank.home import Home
from trainrank.parsing.folder import Rejection
from trainrank.rows import field_names
from trainrank.sources.connected.kept import Kept
from trainrank.sources.connected.kinds import KINDS
from trainrank.sources.connected.parts import items_of, kept_items
from trainrank.sources.connected.reading import read_part
from trainrank.sources.connected.source import CONNECTED
from trainrank.sources.runs.contents import EntryContents
from trainrank.sources.telemetry.source import PULLED_TELEMETRY
from trainrank.text import counted
from trainrank.warehouse.ingest import save
from trainrank.warehouse.store import scratch_store

_MOST_TABLES = 3
_BY_TIME = (
    "Runs without a rate are compared by their time from start to end. If a metric is their speed,"
    " name it, as in --map tokens_per_second=throughput or --map step_seconds=step_time."
)


def check_pulled(home: Home, kept: Kept, kind: str, pulled: int) -> Checked:
    """`pulled` counts what the trial gave. The jobs that the home has complete the runs."""
    noun, found = KINDS[kind].noun, []
    with scratch_store() as store:
        for item in items_of(kept, [kind]):
            part = read_part(item)
            save(store, home, PULLED_TELEMETRY if noun == "GPU" else CONNECTED, item, part.batch)
            found.append(part.contents)
        problems = [problem for contents in found for problem in contents.rejections]
        if noun != "run":
            return (_jobs if noun == "job" else _gpus)(store, found, problems)
        for item in kept_items(home, ["slurm"])[0]:
            save(store, home, CONNECTED, item, CONNECTED.read(item))
        checked = check_store(home, store, found, [], problems)
    if not pulled:
        return replace(checked, summary=f"{checked.summary} It has no run that has ended yet.")
    more = " That is a sample; the pipeline will pull all." * (pulled >= KINDS[kind].trial_size)
    is_by_time = kind != "folder" and any(row.measure == "minutes" for row in checked.workloads)
    checked = replace(checked, summary=checked.summary + more, tables=checked.tables[:_MOST_TABLES])
    return checked.warning_of([_BY_TIME] * is_by_time)


def _jobs(store: Connection, found: list[EntryContents], problems: list[Rejection]) -> Checked:
    jobs = Tables(store).table(CheckedJob, "pulled_jobs")
    with_gpus = [job for job in jobs if job.accelerator_count]
    hours = sum((job.minutes or 0) * (job.accelerator_count or 0) for job in with_gpus) / 60
    summary = f"Read {counted(len(jobs), 'job')}, {len(with_gpus):,} with GPUs"
    advice = "A run that names its job, as in slurm_job_id, takes that job's GPUs, nodes and times."
    return Checked(
        summary=f"{summary}: {hours:,.2f} GPU-hours.",
        columns=field_names(CheckedJob),
        cells=lambda: ([*vars(job).values()] for job in jobs),
        findings=[advice],
        jobs=jobs,
        is_usable=bool(jobs or not problems),
    ).warning_of(_remarks(found, problems))


def _gpus(store: Connection, found: list[EntryContents], problems: list[Rejection]) -> Checked:
    gpus = Tables(store).table(GpuSummary, "pulled_gpus")
    advice = "A run gets its energy if it names its hosts, or a job of a connected Slurm."
    return Checked(
        summary=f"Read the last minutes of {counted(len(gpus), 'GPU')}."
        if gpus
        else "It answers, but has no sample of the last minutes.",
        columns=field_names(GpuSummary),
        cells=lambda: ([*vars(gpu).values()] for gpu in gpus),
        findings=[advice],
        tables=[CheckedTable(str(gpus[0].host), [], gpus=gpus)] if gpus else [],
    ).warning_of(_remarks(found, problems))


def _remarks(found: list[EntryContents], problems: list[Rejection]) -> list[str]:
    return [*in_brief(problems), *(note for contents in found for note in contents.notes)]
