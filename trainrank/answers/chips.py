"""Reads the accelerators as the formulas of training and serving see them."""

from trainrank.answers.reader import Tables
from trainrank.models.transformer.job import Chip


def load_chips(data: Tables) -> dict[str, Chip]:
    return {chip.accelerator: chip for chip in data.table(Chip, "forecast_chips")}
