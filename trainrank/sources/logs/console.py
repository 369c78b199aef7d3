"""Recognises the console log of a training job, and reads it into runs."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from trainrank.decoding import preview
from trainrank.parsing.fields import SPEEDS
from trainrank.parsing.headings import recognise
from trainrank.sources.logs import job
from trainrank.sources.logs.events import Clock, Framework, Start, Step
from trainrank.sources.logs.history import History, LoggedRun
from trainrank.sources.logs.maxtext import MAXTEXT
from trainrank.sources.logs.megatron import MEGATRON
from trainrank.sources.logs.nanotron import NANOTRON
from trainrank.sources.logs.nemo import NEMO
from trainrank.sources.logs.scan import BLOCK_BYTES, events_in, raw_blocks, whole_lines
from trainrank.sources.logs.stamps import stamp_in
from trainrank.sources.logs.torchtitan import TORCHTITAN

FRAMEWORKS = {one.title: one for one in (NEMO, MEGATRON, TORCHTITAN, MAXTEXT, NANOTRON)}
STARTS_WITHIN_BYTES = 256 * 2**20
_HEAD_BYTES = 2**16
_HEADINGS_OF_A_TABLE, _HEADER_LINES = 3, 10
# A job may begin by printing a table of its GPUs, which has none of these.
_OF_RUNS = {"workload", "status", "error_message", "step_minutes", *SPEEDS}


def framework_of(path: Path) -> Framework | None:
    """The framework whose steps the file holds, or else whose start; None for any other file."""
    started = None
    with path.open("rb") as file:
        head = _head(file)
        for block in islice(
            whole_lines(raw_blocks(file), head), STARTS_WITHIN_BYTES // BLOCK_BYTES
        ):
            for framework in FRAMEWORKS.values():
                if any(True for _ in events_in(block, framework.steps)):
                    return None if is_table_of_runs(preview(head)) else framework
                if not started and any(True for _ in events_in(block, framework.starts)):
                    started = framework
    return None if started and is_table_of_runs(preview(head)) else started


def read_console(path: Path, framework: Framework) -> tuple[list[LoggedRun], str]:
    """The log's runs, and the SHA-256 of the bytes that were read, since it may be growing."""
    rules = (*framework.starts, *framework.others, *job.RULES, *framework.steps)
    digest, place = hashlib.sha256(), _Place()
    with path.open("rb") as file:
        head = _head(file)
        opening = stamp_in(preview(head), _HEAD_BYTES)
        history = History(framework.describe, opening, prints_saves=framework.prints_saves)
        for block in whole_lines(_hashed(file, digest), head):
            place.enter(block)
            for place.offset, text, event in events_in(block, rules):
                # A stamp on a progress bar's line is that of whatever was printed after the bar.
                is_timed = isinstance(event, Step | Start | Clock)
                is_timed = is_timed and not (isinstance(event, Step) and event.is_rough)
                history.add(event, stamp_in(text) if is_timed else None, text, place.line)
    return history.close(), digest.hexdigest()


@dataclass
class _Place:
    """Where in the file the reading is. A line's number is counted only when it is asked for."""

    block: bytes = b""
    offset: int = 0
    first_line: int = 1

    def enter(self, block: bytes) -> None:
        self.first_line += self.block.count(b"\n")
        self.block = block

    def line(self) -> int:
        return self.first_line + self.block.count(b"\n", 0, self.offset)


def _head(file: BinaryIO) -> bytes:
    head = file.read(_HEAD_BYTES)
    file.seek(0)
    return head


def _hashed(file: BinaryIO, digest: "hashlib._Hash") -> Iterator[bytes]:
    for block in raw_blocks(file):
        digest.update(block)
        yield block


def is_table_of_runs(head: str) -> bool:
    """Whether the file starts as a table of runs, which may quote a log's line in a cell."""
    for line in head.splitlines()[:_HEADER_LINES]:
        cells = re.split(r'[,;\t|"]', line[:2000])
        fields = {heading.field.name for cell in cells if (heading := recognise(cell))}
        if len(fields) >= _HEADINGS_OF_A_TABLE and fields & _OF_RUNS and "DLLL {" not in line:
            return True
    return False
