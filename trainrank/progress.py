"""Progress messages of a run. The flow sends them to Prefect's log, and `run` prints them."""

import logging

from trainrank.text import printable

PROGRESS = logging.getLogger("trainrank.progress")
PROGRESS.setLevel(logging.INFO)
PROGRESS.addHandler(logging.NullHandler())
PROGRESS.propagate = False


def say(message: str) -> None:
    PROGRESS.info(printable(message))


def warn(message: str) -> None:
    PROGRESS.warning(printable(message))


def routine(message: str) -> None:
    """A step that every run takes alike. The terminal keeps these for --details."""
    PROGRESS.info(printable(message), extra={"is_routine": True})


def is_news(record: logging.LogRecord) -> bool:
    return not hasattr(record, "is_routine")
