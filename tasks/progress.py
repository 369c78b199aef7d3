"""Sends a run's progress messages to its log in Prefect."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from prefect import get_run_logger

from trainrank.progress import PROGRESS


class _RunLog(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        get_run_logger().log(record.levelno, record.getMessage())


@contextmanager
def logging_progress() -> Iterator[None]:
    PROGRESS.addHandler(handler := _RunLog())
    try:
        yield
    finally:
        PROGRESS.removeHandler(handler)
