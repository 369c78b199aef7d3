"""Schemas of what connections pull: runs, a scheduler's jobs, and the telemetry of runs."""

from trainrank.schemas.columns import (
    MOMENT,
    NOT_NEGATIVE,
    NUMBER,
    POSITIVE,
    TEXT,
    WHOLE,
    between,
    borrow,
    column,
    table,
)
from trainrank.schemas.inhouse import RATES_OF_EACH, SCHEDULED, STATED_RUNS
from trainrank.schemas.telemetry import TELEMETRY_GPUS

_CONNECTION = {"connection": column(TEXT, "The connection's name.", required=True)}

PULLED_RUNS = table(
    "pulled_runs",
    "One row per run of a tracker or a connected folder. It may lack its accelerator and count.",
    {
        **STATED_RUNS.columns,
        **_CONNECTION,
        "format": column(TEXT, "What produced it.", required=True),
        **RATES_OF_EACH,
        "sampled_power_w": column(
            NUMBER, "Mean power of a GPU, by the tracker's samples.", between(1, 10_000), unit="W"
        ),
    },
)

_JOB = {
    **_CONNECTION,
    "line": column(WHOLE, "Its line, if it is from a saved dump.", POSITIVE),
    "job_id": column(TEXT, "Its number, as SLURM_JOB_ID gives it.", required=True),
    "array_job_id": column(TEXT, "Its other name in an array or a group, such as 123_4."),
    "state": column(TEXT, "Such as completed, timeout or running.", required=True),
    **borrow(STATED_RUNS, "started_at"),
    "ended_at": column(MOMENT, "End.", unit="UTC"),
    "minutes": column(NUMBER, "Wall time so far.", NOT_NEGATIVE, unit="min"),
    "node_count": column(WHOLE, "Nodes that it was given.", NOT_NEGATIVE),
    "hosts": SCHEDULED["hosts"],
    "accelerator": column(TEXT, "The type of its GPUs, as the scheduler names it."),
    "accelerator_count": column(WHOLE, "GPUs that it was given.", NOT_NEGATIVE),
}
PULLED_JOBS = table("pulled_jobs", "One row per job that a connection gave.", _JOB)
SLURM_JOBS = table("slurm_jobs", "One row per job of a connected Slurm, without its steps.", _JOB)

PULLED_GPUS = table(
    "pulled_gpus",
    "One row per GPU and run whose telemetry was pulled.",
    {
        **TELEMETRY_GPUS.columns,
        "window_key": column(TEXT, "Identifies the hosts and hours asked for.", required=True),
        **borrow(STATED_RUNS, "driver_version"),
    },
)
