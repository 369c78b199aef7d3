"""Turns a logged run into the fields of a run, and into notes on how it went."""

from math import isfinite, nan
from pathlib import PurePosixPath

from trainrank.sources.logs.events import (
    RATE_OF_ONE,
    Setup,
    whole,
    without_unknowns,
)
from trainrank.sources.logs.history import LoggedRun
from trainrank.sources.logs.job import job_in_name
from trainrank.sources.logs.model_shape import named_model
from trainrank.text import counted

_DEGREES = ("tensor_parallel", "pipeline_parallel", "context_parallel")
_OF_ONE = "_per_accelerator"
_OF_TOKENS = {"tokens_per_second", RATE_OF_ONE}
# Stands in for a speed where the log lacks the batch or the length, so that --set can add them.
STEP_TIME = "step_minutes"
NAMES_NO_MODEL = "It names no model; to compare it with other runs, add --set workload=NAME."


def measured_fields(run: LoggedRun) -> Setup:
    """What the run trained, how, and how fast."""
    setup = named_model(without_unknowns(run.setup))
    if run.steady.batch:
        setup["global_batch_size"] = run.steady.batch
    setup = _layout(setup) | setup
    has_diverged = run.failure and run.failure.status == "diverged"
    fields = setup | _rates(run, setup) | _pace(run)
    return without_unknowns(fields | {"final_loss": nan if has_diverged else run.loss})


def file_fields(run: LoggedRun, path: str, place: int) -> Setup:
    """All fields of the run that is at this place, from 0, in the file at this path."""
    fields = measured_fields(run)
    name = str(fields.pop("run_name", path))
    # Wall time is no measure of speed here, and beside it a step's time would not be used.
    wall = "wall_minutes" if STEP_TIME in fields else "minutes"
    defaults = {"workload": _own_workload(path), "job_id": job_in_name(path)}
    return without_unknowns(defaults) | without_unknowns(
        fields
        | {
            "run_id": f"{name}#{place + 1}" if place else name,
            "status": _status(run),
            "started_at": run.started and run.started.as_text(),
            wall: run.wall_s / 60 if run.wall_s else None,
            "local_clock": True if run.started and not run.started.has_zone else None,
            # Not `steps`: that would tell results apart by how far each log had got.
            "last_logged_step": run.last_step,
        }
    )


def notes_on(run: LoggedRun, fields: Setup, path: str) -> list[str]:
    if not run.steady:
        steps = "no timed step" if run.last_step is None else "no step past its warm-up"
        return [f"It has {steps}, so it tells no speed."]
    notes, reached = [], run.last_step or 0
    if STEP_TIME in fields and "global_batch_size" in fields:
        notes.append("For its tokens a second, add --set sequence_length=N.")
    if fields["workload"] == _own_workload(path):
        notes.append(NAMES_NO_MODEL)
    if run.failure and run.failure.status != "diverged":
        error = "ran out of memory" if run.failure.status == "out_of_memory" else "logged an error"
        notes.append(f"It {error} after step {reached:,}; its steady speed still counts.")
    elif (planned := whole(fields.get("planned_steps")) or 0) > reached + run.logged_every:
        notes.append(f"It ends at step {reached:,} of {planned:,}; its steady speed still counts.")
    return notes


def _status(run: LoggedRun) -> str:
    if run.steady:
        # If its loss is not finite, the reader of tables marks it, unless its team confirms it.
        return "success"
    if not isfinite(run.loss or 0):
        return "diverged"
    return run.failure.status if run.failure else "unfinished"


def _own_workload(path: str) -> str:
    """A workload that no other file has, since runs of unknown models must not be compared."""
    return str(PurePosixPath(path).with_suffix(""))[-200:].replace("/", "_")


def _layout(setup: Setup) -> Setup:
    """The data parallelism and the accumulation that the other settings leave."""
    count, replicas = whole(setup.get("accelerator_count")), whole(setup.get("data_parallel"))
    if count and not replicas and "tensor_parallel" in setup:
        tensor, pipeline, context = (whole(setup.get(name)) or 1 for name in _DEGREES)
        replicas = whole(count / (tensor * pipeline * context))
    batch, micro = whole(setup.get("global_batch_size")), whole(setup.get("micro_batch_size"))
    passes = whole(batch / (micro * replicas)) if batch and micro and replicas else None
    return {"data_parallel": replicas, "gradient_accumulation": passes}


def _rates(run: LoggedRun, setup: Setup) -> Setup:
    """The framework's rate for the whole job, or else the one that the step's time gives."""
    steady, count = run.steady, whole(setup.get("accelerator_count"))
    batch, length = whole(setup.get("global_batch_size")), whole(setup.get("sequence_length"))
    seconds, rate, name = steady.seconds.median(), steady.rates.median(), steady.rate_field
    if rate and count and name.endswith(_OF_ONE):
        name, rate = name.removesuffix(_OF_ONE), rate * count
    if seconds and batch and length and (rate is None or name.endswith(_OF_ONE)):
        name, rate = "samples_per_second", batch / seconds
    if rate is None:
        return {STEP_TIME: seconds and seconds / 60}
    if length and not name.endswith(_OF_ONE):
        samples = rate / length if name == "tokens_per_second" else rate
        return {"samples_per_second": samples, "tokens_per_second": samples * length}
    return {name: rate}


def _pace(run: LoggedRun) -> Setup:
    times = run.steady.seconds
    if not run.steady:
        return {"restart_count": run.launches - 1}
    low, high = times.interval() or (None, None)
    lost = {"startup_s": run.startup_s, "checkpoint_s": run.checkpoint_s, "stall_s": run.stall_s}
    return {
        "step_time_s": times.median(),
        "step_time_low_s": low,
        "step_time_high_s": high,
        "timed_steps": times.size or None,
        "restart_count": run.launches - 1 if run.has_start else None,
    } | {name: None if s is None else round(s, 3) for name, s in lost.items()}


def steady_figures(fields: Setup) -> str:
    """A sentence for a log that is refused, so that checking it is of use all the same."""
    figures = []
    if isinstance(seconds := fields.get("step_time_s"), float):
        timed = counted(whole(fields["timed_steps"]) or 0, "logged step")
        figures.append(f"{seconds:,.3f} s a step (the median of {timed})")
    for name in fields.keys() & _OF_TOKENS:
        each = " per accelerator" if name == RATE_OF_ONE else ""
        figures.append(f"{fields[name]:,.0f} tokens/s{each}")
    if count := whole(fields.get("accelerator_count")):
        figures.append(f"on {counted(count, 'accelerator')}")
    return f"Its steady speed is {', '.join(figures) or 'logged'}."
