"""Says what was assumed or left out in a log, and refuses one whose figures would be wrong."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from trainrank.errors import BadFileError
from trainrank.sources.telemetry.gathering import MIG, Gathering, is_uuid
from trainrank.sources.telemetry.gpu import Gpu
from trainrank.sources.telemetry.headings import READINGS, looks_like_sensor, metric_meaning
from trainrank.sources.telemetry.overlap import Evidence, Overlap
from trainrank.text import counted, first_few, listed, printable

MAP_ADVICE = "--map takes temp_c, power_w and utilization, as in --map power_w=NAME"
_HOST_ADVICE = "add a host column, or give each machine its own file and --set host=NAME"
_MOST_NAMES = 12


def refuse_if_empty(log: Gathering) -> None:
    if log.gpus:
        return
    if log.parts:
        raise BadFileError(
            f"has only lines of {listed(sorted(log.parts))}, which share one GPU's power and"
            " temperature; log the GPUs themselves too"
        )
    if log.metrics and not log.problems and set(_unknown_metrics(log)) == log.metrics:
        names = some_of(sorted(log.metrics))
        raise BadFileError(f"has no metric that is known as a GPU sensor: {names}. {MAP_ADVICE}")
    line, reason = next(iter(log.problems), (None, "no line has a reading"))
    raise BadFileError(f"has no usable sample: {reason}", line)


def refuse_if_machines_mix(log: Gathering) -> None:
    """Refuses overlapping samples, unless something shows that they are of the same GPU."""
    if log.stated_count == len(log.gpus):
        return
    for gpu, overlap in _overlaps(log):
        needed = Evidence.READINGS if gpu.labels.get("host") else Evidence.TIMES
        if overlap.evidence >= needed and not _has_uuid(gpu):
            raise BadFileError(
                f"its samples overlap in time, as if from several machines: {_HOST_ADVICE}. If its"
                " clock went back, split it here. If the same GPUs were logged twice, --set"
                f" accelerator_count={len(log.gpus)} counts them once",
                overlap.line,
            )


def notes(log: Gathering) -> list[str]:
    kinds = (_on_gpus, _on_machines, _on_times, _on_sensors, _on_run)
    return [note for kind in kinds for note in kind(log)]


def some_of(names: list[str]) -> str:
    return first_few([printable(name[:60]) for name in names], _MOST_NAMES)


def _overlaps(log: Gathering) -> list[tuple[Gpu, Overlap]]:
    """Each overlap with its GPU: the plainest first, and then by line."""
    found = [(gpu, t.overlap) for gpu in log.gpus.values() for t in gpu.timelines if t.overlap]
    return sorted(found, key=lambda pair: (-pair[1].evidence, pair[1].line))


def _has_uuid(gpu: Gpu) -> bool:
    return any(is_uuid(gpu.labels.get(name, "")) for name in ("device_id", "gpu"))


def _unknown_metrics(log: Gathering) -> list[str]:
    return sorted(name for name in log.metrics if not metric_meaning(name, log.layout.mapped))


def _on_gpus(log: Gathering) -> Iterator[str]:
    if log.cycles and not log.stated_count:
        count = counted(len(log.gpus), "GPU")
        each = " for each machine" * (len(log.cycles) > 1)
        yield f"No column names the GPU. Taken for {count}; else --set accelerator_count=N{each}."
    if log.layout.is_long and not {"gpu", "device_id"} & log.layout.places.keys():
        yield "No column names the GPU, so each machine's series are taken for those of one GPU."
    if log.parts:
        parts = listed(sorted(log.parts))
        yield f"The lines of {parts} are left out: they share their GPU's power and temperature."
    ids = [gpu.labels.get(name, "") for gpu in log.gpus.values() for name in ("device_id", "gpu")]
    if sum(label.startswith(MIG) and label != MIG for label in ids) > 1:
        yield (
            "Its UUIDs are of MIG instances, which each report their whole GPU's power, so their"
            " energies must not be added. Log the GPU's index too."
        )


def _on_machines(log: Gathering) -> Iterator[str]:
    gpus = log.gpus.values()
    if any(gpu.labels.get("launcher", "").isdigit() and not _has_uuid(gpu) for gpu in gpus):
        yield (
            "Each task, by the number before its lines, is taken for a host. If tasks shared a"
            " machine, its GPUs count several times; log uuid too."
        )
    names = ("run_id", "host", "launcher", "gpu")
    indexes = Counter(tuple(g.labels.get(n) for n in names) for g in gpus if "gpu" in g.labels)
    if max(indexes.values(), default=0) > 1 and "host" not in log.layout.places:
        yield (
            "Several GPUs have one index, and are compared as if in one machine. To keep them"
            f" apart, {_HOST_ADVICE}."
        )
    for gpu, overlap in _overlaps(log)[:1]:
        if overlap.evidence > Evidence.POSSIBLE:
            yield (
                f"From line {overlap.line:,}, samples overlap in time, and that time counts once."
                " This is right for MIG instances or a GPU logged twice. If the clock went back,"
                f" split the file there; for several machines, {_HOST_ADVICE}."
            )
        elif not (_has_uuid(gpu) or gpu.labels.get("host")):
            yield (
                f"From line {overlap.line:,}, one GPU has samples with equal or interleaved times."
                f" They are taken for one machine's; if they are from several, {_HOST_ADVICE}."
            )


def _on_times(log: Gathering) -> Iterator[str]:
    timelines = [timeline for gpu in log.gpus.values() for timeline in gpu.timelines]
    changes = sorted(change for timeline in timelines for change in timeline.clock_changes.items())
    for way, is_back in (("back", True), ("forward", False)):
        if lines := [line for line, seconds in changes if (seconds < 0) == is_back]:
            yield (
                f"Its clock goes {way} an hour at line {lines[0]:,}. This is taken for a change of"
                " summer time, and the later samples follow on."
            )
    if log.is_interval_assumed:
        yield "It has no times, so dmon's usual second is assumed; else --set interval_s=N."
    elif "timestamp" not in log.layout.places and not log.interval_s:
        yield "It has no times, so its energy is unknown without --set interval_s=N."


def _on_sensors(log: Gathering) -> Iterator[str]:
    if np.isnan(log.utilization_factor):
        yield (
            "Its utilisation is never above 1, which may be a fraction or per cent; left unknown."
            ' If it is a fraction, end its name in "(fraction)".'
        )
    elif log.utilization_factor != 1:
        yield "Its utilisation is never above 1, so it is read as a fraction: 0.9 is 90%."
    names = _unknown_metrics(log) if log.layout.is_long else log.layout.unknown_headings()
    mapped = [text for name, text in log.layout.mapped.items() if name in READINGS]
    if log.layout.is_long:
        lowered = {metric.lower() for metric in log.metrics}
        yield from (f'It has no metric "{text}".' for text in mapped if text.lower() not in lowered)
    if sensors := [name for name in names if looks_like_sensor(name)]:
        yield f"Not read: {some_of(sensors)}. {MAP_ADVICE}."


def _on_run(log: Gathering) -> Iterator[str]:
    if "run_id" not in log.options.values and "run_id" not in log.layout.places:
        yield "Its run is named after the file; --set run_id=NAME ties it to a run of yours."
