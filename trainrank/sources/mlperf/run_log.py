"""Reads one run's log into a row of mlperf_runs, with its values as logged, not yet validated."""

import re

from trainrank.errors import BadFileError
from trainrank.sources.mlperf.events import Event, EventLog, finite_number

_COUNTERS = ("samples_count", "epoch_num", "step_num")
_SETTING_KEYS = {
    "global_batch_size": "global_batch_size",
    "micro_batch_size": "micro_batch_size",
    "precision": "lowest_numerical_precision_in_linear",
}
_DEGREES = ("tensor", "pipeline", "context", "expert")
# Before round 6.1 the degrees appear only in the configuration that Megatron prints.
_PRINTED_DEGREE = re.compile(
    rb"(?<!\w)(tensor_model|pipeline_model|context|expert_model)_parallel_size"
    rb"""["']? ?[:=] ?(\d{1,6})\b"""
)
# Some runs log their stop a moment before the evaluation that met the target.
_STOP_SLACK_MS = 1000


def read_run(log: EventLog) -> dict[str, object]:
    start, stop = log.first("run_start"), log.first("run_stop")
    if start is None:
        raise BadFileError("no run_start event; counted as a failed run")
    stop_ms = stop.time_ms if stop else None
    return {
        "status": _status(stop),
        "start_ms": start.time_ms,
        "stop_ms": stop_ms,
        **_progress(_final_evaluation(log, stop_ms)),
        "train_samples": _value(log.last("train_samples")),
        **{column: _value(log.first(key)) for column, key in _SETTING_KEYS.items()},
        **(_logged_degrees(log) or _printed_degrees(log)),
    }


def logged_benchmark(log: EventLog) -> object:
    return _value(log.first("submission_benchmark"))


def _value(event: Event | None) -> object:
    value = event.value if event else None
    # Some loggers write a number as an array of one.
    return value[0] if isinstance(value, list) and len(value) == 1 else value


def _status(stop: Event | None) -> str:
    if stop is None:
        return "unfinished"
    return "success" if stop.metadata.get("status") == "success" else "failed"


def _final_evaluation(log: EventLog, stop_ms: float | None) -> Event | None:
    """The last evaluation within the run's time, or the very last if all came afterwards.

    Some runs train on after their stop, and some benchmarks evaluate checkpoints offline.
    """
    timely = (
        event
        for event in log.events("eval_accuracy", backwards=True)
        if stop_ms is None or event.time_ms is None or event.time_ms <= stop_ms + _STOP_SLACK_MS
    )
    final = next(timely, None) or log.last("eval_accuracy")
    # The evaluation before a garbled one would understate the samples.
    return None if "eval_accuracy" in log.garbled else final


def _progress(evaluation: Event | None) -> dict[str, object]:
    if evaluation is None:
        return {}
    metric, quality = evaluation.metadata.get("metric"), evaluation.value
    if isinstance(quality, dict) and quality:
        metric = min(quality)
        quality = quality[metric]
    counters = {name: evaluation.metadata.get(name) for name in _COUNTERS}
    # A diverged run logs NaN or infinity, which is no fault of the file.
    if isinstance(quality, float):
        quality = finite_number(quality)
    return {"final_quality": quality, "quality_metric": metric, **counters}


def _logged_degrees(log: EventLog) -> dict[str, object]:
    # One scan rules out all four keys in the logs that have none.
    if not log.contains(b'_parallelism"'):
        return {}
    events = {f"{name}_parallel": log.first(f"{name}_parallelism") for name in _DEGREES}
    return {column: event.value for column, event in events.items() if event}


def _printed_degrees(log: EventLog) -> dict[str, int]:
    degrees: dict[str, int] = {}
    for position in log.positions(b"_parallel_size"):
        if match := _PRINTED_DEGREE.search(log.data, max(0, position - 16), position + 32):
            name = match[1].decode().removesuffix("_model")
            degrees.setdefault(f"{name}_parallel", int(match[2]))
    return degrees
