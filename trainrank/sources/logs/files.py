"""Tells which files are training logs, by their names and their first bytes."""

import re
from pathlib import Path

from trainrank.sources.logs import event_file, tensorboard
from trainrank.sources.logs.console import framework_of

# As in x.out, x.log.1, x.log.2025-01-31, or PBS's x.o12345.
_LOG_NAME = re.compile(
    r"[^.]*|.*\.(?:txt|log|out|err|stdout|stderr|output|ou|er|[oe]\d+)(?:[.-][\d_-]+)?", re.I | re.S
)
_JSON = (".json", ".jsonl")
_DLLOGGER = b"DLLL {"


def log_format(path: Path, *, is_table: bool, is_alone: bool) -> str | None:
    """The format of a training log or an event file; None for any other file.

    `is_table` says that its name is a table's. In a folder, only likely names are opened.
    """
    name = path.name.lower()
    may_be_console = bool(_LOG_NAME.fullmatch(name)) or (is_alone and not is_table)
    if not (may_be_console or "tfevents" in name or name.endswith(_JSON)):
        return None
    with path.open("rb") as file:
        head = file.read(64)
    if event_file.is_event_file(head):
        return tensorboard.FORMAT
    framework = framework_of(path) if may_be_console or _DLLOGGER in head else None
    return framework.title if framework else None


def is_training_log(file: Path) -> bool:
    """Whether the file is one, whatever its name."""
    return log_format(file, is_table=False, is_alone=True) is not None
