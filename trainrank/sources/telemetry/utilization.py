"""Tells whether a log gives its utilisation in per cent or as a fraction of 1."""

from dataclasses import dataclass

import numpy as np

from trainrank.arrays import Floats
from trainrank.sources.telemetry.values import conversion, is_unit


@dataclass
class UtilizationScale:
    """What a log's utilisation has been so far. Only the whole log shows that none is above 1."""

    highest: float = 0
    has_decimals: bool = False
    unit: str = ""

    def add(self, readings: Floats, unit: str) -> None:
        if self.highest <= 1 and len(readings):
            self.highest = np.fmax.reduce(readings, initial=self.highest)
            self.has_decimals |= bool((readings % 1 > 0).any())
            self.unit = unit if is_unit(unit) else self.unit

    @property
    def factor(self) -> float:
        """What turns the readings into per cent; NaN if they can be either."""
        if not 0 < self.highest <= 1 or conversion("utilization", self.unit)[0] != 1:
            return 1
        if self.unit:
            # A spreadsheet saves "90 %" as 0.9, and keeps the heading.
            return np.nan if self.has_decimals else 1
        return 100 if self.has_decimals else np.nan
