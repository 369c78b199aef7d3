"""Tells which accelerators to train on, from MLPerf Training results and a team's own runs."""

import os
from typing import TYPE_CHECKING

from trainrank.errors import UserError

if TYPE_CHECKING:
    from trainrank.answers.api import Data

__all__ = ["UserError", "open"]


def open(home: str | os.PathLike[str] | None = None) -> "Data":
    """Opens the latest publication in `home`: by default TRAINRANK_HOME, else ./trainrank-data."""
    from trainrank.answers.api import Data

    return Data.open(home)
