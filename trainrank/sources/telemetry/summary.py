"""Reads a telemetry file into one row per GPU."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from trainrank.decoding import preview
from trainrank.errors import BadFileError
from trainrank.parsing.options import Options
from trainrank.parsing.words import split_count
from trainrank.schemas.telemetry import TELEMETRY_GPUS
from trainrank.sources.telemetry import record_logs, remarks
from trainrank.sources.telemetry.blocks import INVISIBLE, TextLog
from trainrank.sources.telemetry.columns import Problem
from trainrank.sources.telemetry.gathering import MIG, MOST_PROBLEMS, Gathering
from trainrank.sources.telemetry.layout import GPU_INDEX, Layout
from trainrank.sources.telemetry.lookalikes import refuse_lookalike
from trainrank.sources.telemetry.record_logs import ParquetLog, RecordLog
from trainrank.sources.telemetry.records import REMARK
from trainrank.sources.telemetry.text_layout import find_text_layout, unmapped
from trainrank.sources.telemetry.timeline import OutOfOrderError
from trainrank.text import counted
from trainrank.validation import conform

MAX_FILE_BYTES = 64 * 2**30
_HEAD_BYTES = 2**18
_JSON_START = re.compile(r"\s*(?:\{|\[\s*[\[\]{])")

Log = TextLog | RecordLog | ParquetLog


@dataclass(frozen=True)
class Telemetry:
    """What was read from a sensor log: a row per GPU, its bad lines, and what was assumed."""

    layout: Layout
    gpus: pd.DataFrame
    problems: list[Problem]
    notes: list[str]
    sha256: str


def read_telemetry(path: Path, name: str, options: Options) -> Telemetry | None:
    """A log's summary, or None for another kind of file. `name` is its path within its entry."""
    log = _open(path, options)
    if log is None:
        return None
    if path.stat().st_size > MAX_FILE_BYTES:
        raise BadFileError(f"larger than the limit of {MAX_FILE_BYTES // 2**30} GB; split it")
    try:
        gathered = _gather(log, options, holds_all=log.layout.is_long)
    except OutOfOrderError:
        gathered = _gather(log, options, holds_all=True)
    remarks.refuse_if_empty(gathered)
    for gpu in gathered.gpus.values():
        gpu.finish()
    remarks.refuse_if_machines_mix(gathered)
    problems = gathered.problems
    if (more := gathered.problem_count - MOST_PROBLEMS) > 0:
        problems.append((None, f"has {counted(more, 'more bad line')} than are listed"))
    gpus = conform(TELEMETRY_GPUS, _rows(gathered, name))
    return Telemetry(log.layout, gpus, problems, remarks.notes(gathered), log.sha256)


def _open(path: Path, options: Options) -> Log | None:
    mapped, order = options.sensor_columns, options.values.get("dates")
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if head.startswith(b"PAR1"):
        return record_logs.open_parquet(path, mapped, order)
    text = preview(head)
    if "\0" in text[:40] or text.startswith("PK\x03"):
        return None
    if _JSON_START.match(REMARK.sub("", text[:4096])):
        return record_logs.open_json(path, text, mapped, order)
    lines = re.split(r"\r\n?|\n", text.translate(str.maketrans(INVISIBLE | {"\0": ""})))
    if record_logs.is_scrape(lines):
        return record_logs.open_scrape(path, mapped, order)
    if found := find_text_layout(lines, mapped):
        return TextLog(path, found, order)
    if mapped:
        raise unmapped(lines, mapped)
    # Who maps a run's columns, or names its workload, has said that this is a table of runs.
    if not options.run_columns and "workload" not in options.values:
        refuse_lookalike(lines)
    return None


def _gather(log: Log, options: Options, *, holds_all: bool, factor: float = 1) -> Gathering:
    """Goes through the log, and once more if its utilisation turns out not to be in per cent."""
    gathered = Gathering(log.layout, options, holds_all, factor)
    for block in log.blocks():
        gathered.add(block)
    if factor != 1 or gathered.utilization.factor == 1:
        return gathered
    gathered.gpus.clear()
    return _gather(log, options, holds_all=holds_all, factor=gathered.utilization.factor)


def _rows(gathered: Gathering, file: str) -> list[dict[str, object]]:
    given = gathered.options.values
    seen: Counter[tuple[str, str]] = Counter()
    rows = []
    for gpu in gathered.gpus.values():
        labels = gpu.labels
        index = GPU_INDEX.fullmatch(labels.get("gpu", ""))
        device_id = labels.get("device_id") or (None if index else labels.get("gpu"))
        accelerator = given.get("accelerator") or labels.get("accelerator", "")
        launcher = labels.get("launcher", "")
        host = labels.get("host") or (f"task {launcher}" if launcher.isdigit() else launcher)
        machine = (labels.get("run_id", ""), host)
        identity = {
            "file": file,
            "run_id": given.get("run_id") or labels.get("run_id") or file,
            "host": given.get("host") or host or None,
            "gpu": int(index[1]) if index else seen[machine],
            "device_id": None if device_id == MIG else device_id,
            "accelerator": split_count(accelerator)[0] or None,
            "is_interval_assumed": gathered.is_interval_assumed,
        }
        rows.append(identity | gpu.statistics.summary())
        seen[machine] += 1
    return rows
