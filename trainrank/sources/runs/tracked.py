"""Turns a run of an experiment tracker, with its parameters and metrics, into a record."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from math import isfinite
from statistics import fmean, median
from typing import Any, NamedTuple

from trainrank.parsing.headings import is_named_by, recognise
from trainrank.parsing.privacy import people_in, scrub_document
from trainrank.parsing.sheet import Record, flatten, number_in
from trainrank.schemas.inhouse import PACE
from trainrank.sources.logs.series import fields_of_series, settings_of_series, wanted_series

_WARM_UP_POINTS = 2
_MOST_METRICS = 1000
_OF_EACH_STEP = re.compile(r"(?:tokens|samples)_per_second.*|mfu")
_JOB_ID = re.compile(r"(?i)(?:^|[./])(?:slurm[._ ]?)?job[._ ]?id$")
_HOSTS = re.compile(
    r"(?i)(?:^|[./])(?:slurm[._ ]?(?:job[._ ]?)?)?"
    r"(?:host(?:[_ ]?name)?s?|node(?:[_ ]?(?:list|name)|s)?)$"
)
_KEY = re.compile(r"(?i)(?:token|key|auth|authorization)$")
# A kind of device, as Lightning's `accelerator` is, or a device's number.
_DEVICE = re.compile(r"(?i)auto|[gt]pu|cuda.*|[\W\d]{0,30}(?<!\d{3})")
_LONGEST_TEXT = 2000
# Below this mean utilisation, in per cent, a GPU is taken for one that the run did not use.
_IN_USE = 5


class Point(NamedTuple):
    """One logged value of a metric. `time_s` counts from 1970."""

    step: float
    time_s: float | None
    value: float


class GpuUse(NamedTuple):
    """The means of a tracker's samples of one GPU. Utilisation is in per cent."""

    power_w: float
    utilization: float | None


@dataclass(frozen=True)
class TrackedRun:
    """A run that has ended, as MLflow or Weights & Biases holds it."""

    run_id: str
    project: str | None
    status: str
    started_at: datetime | None
    seconds: float | None
    # Parameters, tags and the like, nested or not, under the headings of the tracker's own export.
    settings: Mapping[str, Any]
    # The last value of each metric, and the start of the metrics' headings, such as "metrics.".
    metrics: Mapping[str, Any]
    metrics_prefix: str
    # Fetches all values of the named metrics, in the order of their steps.
    histories: Callable[[Sequence[str]], Mapping[str, Sequence[Point]]]
    # Those of the machine that logged.
    gpus: Sequence[GpuUse] = field(default_factory=list)


def record_of(run: TrackedRun, mapped: Collection[str] = ()) -> Record:
    """The run's cells, with a steady value for each speed, and without personal details."""
    metrics, logged = _steady_metrics(run, mapped), _plain(flatten(dict(run.settings)))
    of_framework = _framework_fields(run, logged)
    logged |= flatten({run.metrics_prefix + name: value for name, value in metrics.items()})
    workload = of_framework.pop("workload", None)
    # The Trainer's model_type is only a family, such as llama.
    naming = (n for n, cell in logged.items() if cell and not (workload and "model_type" in n))
    names_workload = any(_field_of(name) == "workload" for name in naming)
    own = of_framework | {
        "run_id": run.run_id,
        "status": run.status,
        "started_at": run.started_at and run.started_at.isoformat(),
        "seconds": None if any(map(_is_whole_time, logged)) else run.seconds or None,
        "project": run.project,
        "workload": None if names_workload else workload or run.project,
        "slurm_job_id": _first(logged, _JOB_ID),
        "hosts": _first(logged, _HOSTS, unless=r"\W?[\d.]{1,6}|localhost|0\.0\.0\.0|127\..*"),
        "sampled_power_w": _power_w(run.gpus),
    }
    stated: Record = {name: cell for name, cell in flatten(own).items() if cell}
    return _beside(logged, stated, mapped) | stated


def read_step_by_step(metrics: Collection[str]) -> list[str]:
    """The metrics that tell the speed and the stalls of a run that logs no plain rate."""
    has_rate = any("_per_second" in (_field_of(name) or "") for name in metrics)
    return [] if has_rate else wanted_series(metrics)


def _framework_fields(run: TrackedRun, settings: Record) -> dict[str, object]:
    """What a run tells in its framework's own names. Its speed too, if it logs no plain rate."""
    facts = {name: cell for name, cell in settings.items() if cell}
    names = read_step_by_step(run.metrics)
    series = run.histories(names) if names else {}
    last = {name: n for name, value in run.metrics.items() if (n := number_in(value)) is not None}
    fields = fields_of_series(series, facts) or settings_of_series(last, facts)
    # Values without their times are a sample of the history, which tells only the median.
    is_sample = any(point.time_s is None for points in series.values() for point in points)
    unknown = {*PACE, "final_loss"} - {"step_time_s"} if is_sample else set()
    left_out = {*unknown, "run_name", "step_minutes"}
    return {name: value for name, value in fields.items() if name not in left_out}


def _plain(settings: Record) -> Record:
    """The settings without people and secrets, and with long texts cut short."""
    kept = {
        name: cell and cell[:_LONGEST_TEXT]
        for name, cell in settings.items()
        # MLflow turns every parameter into text.
        if cell != "None"
        and not (_KEY.search(name) and re.fullmatch(r"[\w./+=-]{16,}", cell or ""))
    }
    return dict(scrub_document(kept, people_in(settings)))


def _first(cells: Record, heading: re.Pattern[str], unless: str = "") -> str | None:
    """The value under such a heading. Slurm's own come first, and a list before one name."""
    fitting = [name for name, cell in cells.items() if cell and heading.search(name)]
    named = sorted(
        fitting, key=lambda name: ("slurm" not in name.lower(), "list" not in name.lower())
    )
    return next((cells[n] for n in named if not re.fullmatch(unless, cells[n] or "")), None)


def _is_whole_time(heading: str) -> bool:
    """Whether a run logs its own time, as the Trainer's train_runtime is, and with a unit."""
    known = recognise(heading)
    is_time = known and known.field.name == "minutes" and known.unit
    return bool(is_time and re.search(r"(?i)runtime|train|total|wall|duration|elapsed", heading))


def _beside(logged: Record, stated: Record, mapped: Collection[str]) -> Record:
    """Renames what only looks like a field: one that the tracker states, or a kind of device."""
    taken = {_field_of(name) for name in stated} - {None}

    def heading(name: str, cell: str | None) -> str:
        is_device = _field_of(name) == "accelerator" and _DEVICE.fullmatch(cell or "")
        is_rival = (_field_of(name) in taken or is_device) and not is_named_by(name, mapped)
        return f"{name} as logged" if is_rival else name

    return {heading(name, cell): cell for name, cell in logged.items()}


def _steady_metrics(run: TrackedRun, mapped: Collection[str]) -> dict[str, Any]:
    """A last value is of one step, which may have saved a checkpoint; a median is of the run."""
    named = [name for name in run.metrics if is_named_by(run.metrics_prefix + name, mapped)]
    speeds = [n for n in run.metrics if n in named or _OF_EACH_STEP.fullmatch(_field_of(n) or "")]
    known = [name for name in run.metrics if name in named or _field_of(name)]
    kept = {name: run.metrics[name] for name in [*known, *run.metrics][:_MOST_METRICS]}
    for name, points in run.histories(speeds).items() if speeds else ():
        if values := past_warm_up(point.value for point in points):
            kept[name] = median(values)
    return kept


def past_warm_up(logged: Iterable[float]) -> list[float]:
    values = [value for value in logged if isfinite(value) and value > 0]
    return values[_WARM_UP_POINTS:] or values[-1:]


def _field_of(heading: str) -> str | None:
    return (known := recognise(heading)) and known.field.name


def _power_w(gpus: Sequence[GpuUse]) -> float | None:
    used = [g.power_w for g in gpus if g.utilization is None or g.utilization >= _IN_USE]
    return fmean(used) if used else None
