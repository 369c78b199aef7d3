"""Reads a telemetry file into one row per GPU."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from trainrank.arrays import Codes, Floats
from trainrank.decoding import preview
from trainrank.errors import BadFileError
from trainrank.parsing.options import Options
from trainrank.parsing.words import split_count
from trainrank.schemas.telemetry import TELEMETRY_GPUS
from trainrank.sources.telemetry.blocks import LABELS, Block, LogFile
from trainrank.sources.telemetry.gpu_statistics import GpuStatistics
from trainrank.sources.telemetry.layout import SENSORS, Layout, find_layout
from trainrank.sources.telemetry.round_robin import RoundRobin, find_round_robin
from trainrank.text import counted
from trainrank.validation import conform

MAX_FILE_BYTES = 64 * 2**30
MAX_GPUS = 4096
_MOST_PROBLEMS = 1000
_HEAD_BYTES = 2**18
_DMON_INTERVAL_S = 1.0
_DAY_S = 86_400
_FASTEST_S = 0.002
_INDEX = re.compile(r"(?i)(?:(?:gpu|cuda|nvidia)[ :_-]?)?([0-9]{1,6})(?:[.,]0+)?")

Key = tuple[str, ...]


@dataclass(frozen=True)
class Telemetry:
    layout: Layout
    gpus: pd.DataFrame
    problems: list[tuple[int | None, str]]
    notes: list[str]
    sha256: str


def read_telemetry(path: Path, name: str, options: Options) -> Telemetry | None:
    """A log's summary, or None for another kind of file. `name` is its path within its entry."""
    with path.open("rb") as file:
        text = preview(file.read(_HEAD_BYTES))
    if "\0" in text[:40] or text.lstrip().startswith(("{", "[", "PK\x03")):
        return None
    lines = re.split(r"\r\n?|\n", text.replace("\0", ""))
    layout = find_layout(lines, options.sensor_columns)
    if layout is None:
        return None
    if path.stat().st_size > MAX_FILE_BYTES:
        raise BadFileError(f"larger than the limit of {MAX_FILE_BYTES // 2**30} GB; split it")
    log = LogFile(path, layout, options.values.get("dates"))
    summary = _Summary(layout, options, name)
    for block in log.blocks():
        summary.add(block)
    if log.cut_line:
        summary.problems.append((log.cut_line, "the last line looks cut off"))
    return summary.finish(log.digest.hexdigest())


@dataclass
class _Summary:
    layout: Layout
    options: Options
    file: str
    statistics: dict[Key, GpuStatistics] = field(default_factory=dict)
    labels: dict[Key, dict[str, str]] = field(default_factory=dict)
    problems: list[tuple[int | None, str]] = field(default_factory=list)
    problem_count: int = 0
    cycle: RoundRobin | None = None
    # The last time of day, with the days that have passed added.
    last_clock: float = np.nan

    def add(self, block: Block) -> None:
        self.problem_count += len(block.problems)
        self.problems += block.problems[: _MOST_PROBLEMS - len(self.problems)]
        if not block.is_usable.any():
            return
        samples = {n: c for n, c in block.numbers.items() if n not in ("timestamp", "date")}
        if (seconds := self._seconds(block)) is not None:
            samples["seconds"] = seconds
        if not any(name in block.labels for name in ("gpu", "device_id")):
            self.cycle = self.cycle or find_round_robin(samples, seconds, self._stated_count())
            numbers = self.cycle.assign(len(block.lines), seconds).astype(np.int32)
            block.labels["gpu"] = numbers, [str(n) for n in range(self.cycle.gpu_count)]
        # A GPU that is lost goes on printing lines, with no reading in them.
        has_values = [np.isfinite(samples[name]) for name in SENSORS & samples.keys()]
        block.is_usable &= np.logical_or.reduce(has_values) if has_values else False
        for places in _by_gpu(block) if block.is_usable.any() else []:
            first = places[0]
            labels = {name: texts[codes[first]] for name, (codes, texts) in block.labels.items()}
            key = tuple(labels.get(name, "") for name in LABELS[:-1])
            if key not in self.statistics:
                if len(self.statistics) == MAX_GPUS:
                    raise BadFileError(f"has more than the limit of {MAX_GPUS:,} GPUs; split it")
                self.statistics[key], self.labels[key] = GpuStatistics(self._interval_s), labels
            self.statistics[key].add({name: column[places] for name, column in samples.items()})

    def finish(self, sha256: str) -> Telemetry:
        if not self.statistics:
            line, reason = next(iter(self.problems), (None, "no line has a reading"))
            raise BadFileError(f"has no usable sample: {reason}", line)
        if (more := self.problem_count - _MOST_PROBLEMS) > 0:
            self.problems.append((None, f"has {counted(more, 'more bad line')} than are listed"))
        seen: Counter[Key] = Counter()
        rows = []
        for key, statistics in self.statistics.items():
            rows.append(self._identity(self.labels[key], seen[key[:2]]) | statistics.summary())
            seen[key[:2]] += 1
        gpus = conform(TELEMETRY_GPUS, rows)
        return Telemetry(self.layout, gpus, self.problems, self._notes(), sha256)

    @property
    def _interval_s(self) -> float | None:
        stated = self.options.values.get("interval_s")
        return float(stated) if stated else _DMON_INTERVAL_S if self.layout.is_dmon else None

    @property
    def _is_interval_assumed(self) -> bool:
        is_known = "timestamp" in self.layout.places or "interval_s" in self.options.values
        return self.layout.is_dmon and not is_known

    def _stated_count(self) -> int | None:
        stated = self.options.values.get("accelerator_count", "")
        count = int(stated) if re.fullmatch(r"[0-9]{1,4}", stated) else None
        return count or split_count(self.options.values.get("accelerator", ""))[1]

    def _seconds(self, block: Block) -> Floats | None:
        if (seconds := block.numbers.get("timestamp")) is None:
            return None
        known = seconds[block.is_usable]
        is_dense = 0 < np.ptp(known) < _FASTEST_S * len(known) / 100
        if not self.statistics and known.max() < 1e5 and is_dense:
            raise BadFileError(
                "its times are too close together to be seconds; write them as dates"
            )
        if known.max() >= _DAY_S:
            return seconds
        if "date" in block.numbers:
            return seconds + block.numbers["date"]
        previous = known[0] if np.isnan(self.last_clock) else self.last_clock
        unwrapped = np.unwrap([previous, *known], period=_DAY_S)
        self.last_clock, seconds[block.is_usable] = unwrapped[-1], unwrapped[1:]
        return seconds

    def _identity(self, labels: dict[str, str], place: int) -> dict[str, object]:
        given = self.options.values
        index = _INDEX.fullmatch(labels.get("gpu", ""))
        accelerator = given.get("accelerator") or labels.get("accelerator", "")
        return {
            "file": self.file,
            "run_id": given.get("run_id") or labels.get("run_id") or self.file,
            "host": given.get("host") or labels.get("host") or None,
            "gpu": int(index[1]) if index else place,
            "device_id": labels.get("device_id") or (None if index else labels.get("gpu")),
            "accelerator": split_count(accelerator)[0] or None,
            "is_interval_assumed": self._is_interval_assumed,
        }

    def _notes(self) -> list[str]:
        notes = []
        if self.cycle and not self._stated_count():
            count = counted(self.cycle.gpu_count, "GPU")
            notes.append(
                f"No column names the GPU. Taken for {count}; else --set accelerator_count=N."
            )
        if self._is_interval_assumed:
            notes.append(
                "It has no times, so dmon's usual second is assumed; else --set interval_s=N."
            )
        elif "timestamp" not in self.layout.places and not self._interval_s:
            notes.append("It has no times, so its energy is unknown without --set interval_s=N.")
        if "run_id" not in self.options.values and "run_id" not in self.layout.places:
            notes.append(
                "Its run is named after the file; --set run_id=NAME ties it to a run of yours."
            )
        return notes


def _by_gpu(block: Block) -> list[Codes]:
    """The row indexes of each GPU's usable lines, in the order in which the GPUs first appear."""
    usable, keys = np.flatnonzero(block.is_usable), np.zeros(len(block.lines), dtype=np.int64)
    for name in LABELS[:-1]:
        if name in block.labels:
            codes, texts = block.labels[name]
            keys = keys * len(texts) + codes
            keys = keys if keys.max() < 2**16 else pd.factorize(keys)[0]
    # Numpy sorts 16-bit keys in linear time.
    keys = keys[usable].astype(np.uint16 if keys.max() < 2**16 else np.int64)
    order = np.argsort(keys, kind="stable")
    starts = [0, *(np.flatnonzero(np.diff(keys[order])) + 1), len(order)]
    return sorted((usable[order[a:b]] for a, b in pairwise(starts)), key=lambda places: places[0])
