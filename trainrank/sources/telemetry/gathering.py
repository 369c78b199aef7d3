"""Goes through a log's blocks once, and hands each sample to its GPU."""

import re
from dataclasses import dataclass, field

import numpy as np

from trainrank.arrays import Codes, Floats
from trainrank.errors import BadFileError
from trainrank.parsing.options import Options
from trainrank.parsing.words import split_count
from trainrank.sources.telemetry.columns import TIMES, Block, Problem
from trainrank.sources.telemetry.gpu import Gpu
from trainrank.sources.telemetry.gpu_statistics import GpuStatistics, Samples
from trainrank.sources.telemetry.headings import SENSORS, metric_meaning
from trainrank.sources.telemetry.layout import DMON, MIG_INSTANCE, Layout
from trainrank.sources.telemetry.round_robin import RoundRobin, find_round_robin
from trainrank.sources.telemetry.utilization import UtilizationScale

MIG = "MIG-"
MAX_GPUS = 4096
MAX_HELD_ROWS = 20_000_000
MOST_PROBLEMS = 1000
_MOST_METRICS = 5000
_DMON_INTERVAL_S = 1.0
_DAY_S = 86_400
_FASTEST_S = 0.002
_MACHINE = ("run_id", "host", "launcher")
# A bus id, unlike a UUID, is the same on machines that are built alike.
_UUID = re.compile(r"(?:GPU|MIG)-|[0-9a-f]{8}-", re.I)

Key = tuple[str, ...]


@dataclass
class Gathering:
    """One pass over a log. With `holds_all`, samples wait for its end, and may be in any order."""

    layout: Layout
    options: Options
    holds_all: bool
    utilization_factor: float = 1
    gpus: dict[Key, Gpu] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    problem_count: int = 0
    # The order in which each machine lists its GPUs, if no column names them.
    cycles: dict[Key, RoundRobin] = field(default_factory=dict)
    utilization: UtilizationScale = field(default_factory=UtilizationScale)
    metrics: set[str] = field(default_factory=set)
    # The kinds of parts of a GPU that had lines of their own, which were left out.
    parts: set[str] = field(default_factory=set)
    _held_rows: int = 0
    # The last time of day, with the days that have passed added.
    _last_clock: float = np.nan

    @property
    def interval_s(self) -> float | None:
        stated = self.options.values.get("interval_s")
        usual = _DMON_INTERVAL_S if self.layout.container == DMON else None
        return float(stated) if stated else usual

    @property
    def is_interval_assumed(self) -> bool:
        is_known = "timestamp" in self.layout.places or "interval_s" in self.options.values
        return self.layout.container == DMON and not is_known

    @property
    def stated_count(self) -> int | None:
        stated = self.options.values.get("accelerator_count", "")
        count = int(stated) if re.fullmatch(r"[0-9]{1,4}", stated) else None
        return count or split_count(self.options.values.get("accelerator", ""))[1]

    def add(self, block: Block) -> None:
        self.problem_count += len(block.problems)
        self.problems += block.problems[: MOST_PROBLEMS - len(self.problems)]
        self._leave_out_parts(block)
        if "metric" in block.labels and len(self.metrics) < _MOST_METRICS:
            self.metrics.update(filter(None, block.labels["metric"][1]))
        if not block.is_usable.any():
            return
        samples = {name: column for name, column in block.numbers.items() if name not in TIMES}
        if (seconds := self._seconds(block)) is not None:
            samples["seconds"] = seconds
        if not (self.layout.is_long or {"gpu", "device_id"} & block.labels.keys()):
            self._number_gpus(block, samples)
        # A GPU that is lost goes on printing lines, with no reading in them.
        has_values = [np.isfinite(samples[name]) for name in {*SENSORS, "value"} & samples.keys()]
        block.is_usable &= np.logical_or.reduce(has_values) if has_values else False
        self._scale_utilization(block, samples)
        samples["line"] = block.lines.astype(float)
        names = _key_labels(block)
        for rows in block.groups((*names, "metric"), np.flatnonzero(block.is_usable)):
            own = {name: column[rows] for name, column in samples.items()}
            self._give(self._gpu(block, names, rows), own, block.label("metric", rows[0]))

    def _gpu(self, block: Block, names: Key, rows: Codes) -> Gpu:
        key = tuple(block.label(name, rows[0]) for name in names)
        if key not in self.gpus:
            if len(self.gpus) == MAX_GPUS:
                raise BadFileError(f"has more than the limit of {MAX_GPUS:,} GPUs; split it")
            labels = {name: block.label(name, rows[0]) for name in block.labels}
            self.gpus[key] = Gpu(labels, self.layout, GpuStatistics(self.interval_s))
        return self.gpus[key]

    def _give(self, gpu: Gpu, samples: Samples, metric: str) -> None:
        if not self.holds_all:
            gpu.add(samples)
            return
        self._held_rows += len(samples["line"])
        if self._held_rows > MAX_HELD_ROWS:
            kind = "a long log" if self.layout.is_long else "a log that is not in the order of time"
            raise BadFileError(
                f"has more than the {MAX_HELD_ROWS:,} rows that {kind} may; split it"
            )
        gpu.hold(samples, metric)

    def _leave_out_parts(self, block: Block) -> None:
        """Drops the lines of a GPU's parts, which repeat the power of the whole."""
        if "gpu" in block.labels:
            texts = block.labels["gpu"][1]
            if any(is_instance := [bool(MIG_INSTANCE.match(text)) for text in texts]):
                block.is_usable &= ~block.has_label("gpu", is_instance)
                self.parts.add("MIG instances")
        if "partition" in block.numbers and (is_part := block.numbers.pop("partition") > 0).any():
            block.is_usable &= ~is_part
            self.parts.add("further partitions (XCP)")
        if {"gpu", "device_id"} <= block.labels.keys():
            codes, texts = block.labels["device_id"]
            # The instances of one GPU have UUIDs of their own, and its index.
            block.set_label("device_id", codes, [MIG if t[:4] == MIG else t for t in texts])

    def _seconds(self, block: Block) -> Floats | None:
        if (seconds := block.numbers.get("timestamp")) is None:
            return None
        known = seconds[block.is_usable]
        is_dense = 0 < np.ptp(known) < _FASTEST_S * len(known) / 100
        if not self.gpus and known.max() < 1e5 and is_dense:
            raise BadFileError(
                "its times are too close together to be seconds; write them as dates"
            )
        if known.max() >= _DAY_S:
            return seconds
        if "date" in block.numbers:
            return seconds + block.numbers["date"]
        previous = known[0] if np.isnan(self._last_clock) else self._last_clock
        unwrapped = np.unwrap([previous, *known], period=_DAY_S)
        self._last_clock, seconds[block.is_usable] = unwrapped[-1], unwrapped[1:]
        return seconds

    def _number_gpus(self, block: Block, samples: Samples) -> None:
        """Labels each line with its turn in its machine's cycle."""
        turns = np.zeros(len(block.lines), dtype=np.int32)
        for rows in block.groups(_MACHINE, np.arange(len(turns))):
            if not block.is_usable[rows].any():
                continue
            machine = tuple(block.label(name, rows[0]) for name in _MACHINE)
            own = {name: column[rows] for name, column in samples.items()}
            if machine not in self.cycles:
                self.cycles[machine] = find_round_robin(own, own.get("seconds"), self.stated_count)
            turns[rows] = self.cycles[machine].assign(len(rows), own.get("seconds"))
        block.labels["gpu"] = turns, [str(turn) for turn in range(turns.max() + 1)]

    def _scale_utilization(self, block: Block, samples: Samples) -> None:
        name, rows = "utilization", block.is_usable
        if self.layout.is_long:
            found = [metric_meaning(text, self.layout.mapped) for text in block.labels["metric"][1]]
            is_use = [meaning is not None and meaning[0] == name for meaning in found]
            name, rows = "value", rows & block.has_label("metric", is_use)
        if name in samples:
            self.utilization.add(samples[name][rows], block.utilization_unit)
            if self.utilization_factor != 1:
                samples[name][rows] *= self.utilization_factor


def is_uuid(label: str) -> bool:
    return bool(_UUID.match(label))


def _key_labels(block: Block) -> Key:
    """The labels that tell GPUs apart. Tasks on one machine see the same UUIDs."""
    has_uuids = "device_id" in block.labels and any(map(is_uuid, block.labels["device_id"][1]))
    if "launcher" in block.labels and has_uuids:
        return ("run_id", "device_id")
    return (*_MACHINE, "gpu", "device_id")
