"""Reads an offline or unfinished W&B run, which has only its .wandb file, by way of a digest.

The digest is what `add` files in the inbox. It names no person, and needs no client to be read.
"""

from array import array
from collections.abc import Collection, Iterable
from dataclasses import asdict, fields
from math import isfinite
from pathlib import Path
from random import Random
from statistics import median
from typing import Any

from trainrank.errors import BadFileError
from trainrank.parsing.headings import recognise
from trainrank.parsing.json_records import parse_document
from trainrank.parsing.sheet import MAX_NESTING, Record, number_in
from trainrank.sources.runs import wandb_run
from trainrank.sources.runs.tracked import GpuUse, past_warm_up
from trainrank.sources.runs.wandb_log import read_records
from trainrank.sources.runs.wandb_run import GpuMeans, WandbRun

DIGEST = "wandb-digest.json"
MOST_NAMES = 50_000
_MOST_SERIES = 1000
_SAMPLE_SIZE = 4096
_LONGEST_METRIC = 1000
_LONGEST_SETTING = 2**20


def digest_of(path: Path, metadata: dict[str, Any]) -> dict[str, Any]:
    """What is needed of a .wandb file. Older clients wrote the `metadata` only beside it."""
    replay = _Replay()
    try:
        for record in read_records(path):
            replay.take(record)
        return replay.digest(metadata)
    except BadFileError as error:
        raise BadFileError(f"{path.name} {error}") from error


def record_of(digest: dict[str, Any], mapped: Collection[str]) -> tuple[Record, list[str]]:
    try:
        run = WandbRun(*(digest[field.name] for field in fields(WandbRun))).scrubbed()
        gpus = [GpuUse(number_in(power) or 0, number_in(use)) for power, use in digest["gpus"]]
        medians = {name: [number_in(value) or 0] for name, value in digest["medians"].items()}
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise BadFileError(f"{DIGEST} is not as trainrank wrote it; add the run again") from error
    # Each median stands for a steady history, which outlasts any warm-up.
    return wandb_run.record_of(run, lambda name: medians.get(name, []) * 10, gpus, mapped)


class _Values:
    """The latest value under each name of a config or a summary, as JSON until it is needed."""

    def __init__(self, longest: int) -> None:
        self._texts: dict[tuple[str, ...], str] = {}
        self._longest = longest
        self._size = 0

    def apply(self, change: Any) -> None:
        self.update(change.update)
        for gone in map(_path, change.remove):
            self._texts = {p: text for p, text in self._texts.items() if p[: len(gone)] != gone}

    def update(self, items: Iterable[Any]) -> None:
        for item in items:
            path, text = _path(item), item.value_json
            # Moved to the end, so that it overrides the values above and below it.
            self._size -= len(self._texts.pop(path, ""))
            if len(text) <= self._longest:
                self._texts[path] = text
                self._size += len(text)
        if len(self._texts) > MOST_NAMES or self._size > MOST_NAMES * _LONGEST_METRIC:
            raise BadFileError(f"has more than the limit of {MOST_NAMES:,} metrics or settings")

    def document(self) -> dict[str, Any]:
        document: dict[str, Any] = {}
        for path, text in self._texts.items():
            holder = document
            for key in path[:-1][:MAX_NESTING]:
                if not isinstance(holder.get(key), dict):
                    holder[key] = {}
                holder = holder[key]
            holder[path[-1]] = parse_document(text or "null")
        return document


class _Samples:
    """A sample of each metric's values, of a size that does not grow with the run."""

    def __init__(self) -> None:
        self._values: dict[str, array[float]] = {}
        self._counts: dict[str, int] = {}
        # At random, as every n-th step could be one that saves a checkpoint.
        self._random = Random(0)

    def add(self, name: str, text: str) -> None:
        if text.startswith("{") and len(text) <= _LONGEST_METRIC:
            # Older clients log nested metrics as one object.
            for key, value in parse_document(text).items():
                self.add(f"{name}.{key}", str(value) if isinstance(value, str) else "")
        elif (value := number_in(text)) is not None and isfinite(value):
            self._add(name, value)

    def medians(self) -> dict[str, float]:
        steady = {name: past_warm_up(values) for name, values in self._values.items()}
        return {name: median(values) for name, values in steady.items() if values}

    def _add(self, name: str, value: float) -> None:
        if name not in self._values:
            if len(self._values) >= _MOST_SERIES and not recognise(name):
                return
            self._values[name], self._counts[name] = array("d"), 0
        self._counts[name] += 1
        if self._counts[name] <= _SAMPLE_SIZE:
            self._values[name].append(value)
        elif (place := int(self._random.random() * self._counts[name])) < _SAMPLE_SIZE:
            self._values[name][place] = value


class _Replay:
    """What the server would hold of a run, after the records taken so far."""

    def __init__(self) -> None:
        self._run: Any = None
        self._exit: Any = None
        self._environment: Any = None
        self._config, self._summary = _Values(_LONGEST_SETTING), _Values(_LONGEST_METRIC)
        self._samples, self._gpus = _Samples(), GpuMeans()

    def take(self, record: Any) -> None:
        match record.WhichOneof("record_type"):
            case "run":
                self._run = record.run
                self._config.apply(record.run.config)
                self._summary.apply(record.run.summary)
            case "config":
                self._config.apply(record.config)
            case "summary":
                self._summary.apply(record.summary)
            case "history":
                self._summary.update(record.history.item)
                for item in record.history.item:
                    self._samples.add(".".join(_path(item)), item.value_json)
            case "stats":
                self._gpus.add((item.key, item.value_json) for item in record.stats.item)
            case "environment":
                self._environment = self._environment or type(record.environment)()
                self._environment.MergeFrom(record.environment)
            case "exit" if not record.exit.not_complete:
                self._exit = record.exit

    def digest(self, metadata: dict[str, Any]) -> dict[str, Any]:
        if self._run is None:
            raise BadFileError("holds no run yet; its client writes it 32 KB at a time")
        from google.protobuf.json_format import MessageToDict

        known = {"startedAt": self._run.start_time.ToJsonString(), "host": self._run.host}
        known |= MessageToDict(self._environment) if self._environment else {}
        summary = self._summary.document()
        if self._exit and self._exit.runtime:
            summary["_wandb"] = {"runtime": self._exit.runtime}
        code = str(self._exit.exit_code) if self._exit else None
        run = WandbRun(
            self._run.run_id,
            self._run.project or None,
            # The exit code tells whether it failed.
            "finished" if self._exit else "unfinished",
            code,
            known | metadata,
            self._config.document(),
            summary,
        ).scrubbed(self._run.entity)
        medians = {name: v for name, v in self._samples.medians().items() if name in run.summary}
        return asdict(run) | {"medians": medians, "gpus": list(map(list, self._gpus.gpus()))}


def _path(item: Any) -> tuple[str, ...]:
    return tuple(item.nested_key) or (item.key,)
