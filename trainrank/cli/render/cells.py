"""The cells that several tables of forecasts share."""

from trainrank.answers.training import PredictedTime
from trainrank.cli.render.table import Cells
from trainrank.text import figure, time_unit

_EVIDENCE = {
    "measured": "measured",
    "projected": "measured, with newer software",
    "interpolated": "between measured counts",
    "extrapolated": "beyond measured counts",
    "published": "published runs",
    "new_chip": "other accelerators",
}


def hardware_cells(row: PredictedTime) -> Cells:
    return {"Accelerator": row.accelerator, "Count": f"{row.accelerator_count:,}"}


def time_cell(minutes: tuple[float, float, float], typical: float) -> Cells:
    """A time and the ends of its range, in the unit of a `typical` one, so that rows compare."""
    size, unit = time_unit(typical)
    usual, low, high = (figure(one / size) for one in minutes)
    return {f"{unit.title()} (90% range)": f"{usual} ({low}–{high})"}


def evidence_cell(row: PredictedTime) -> Cells:
    return {"Evidence": _EVIDENCE[row.basis]}
