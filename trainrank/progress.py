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
