"""Draws the layouts of a transformer's forecasts, and the flags that launch the best."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeAlias

from trainrank.answers.model_figures import ModelFigures
from trainrank.cli.render.cells import hardware_cells
from trainrank.cli.render.table import Cells, Part, Table
from trainrank.text import change

if TYPE_CHECKING:
    from trainrank.answers.model_plan import ModelCandidate
    from trainrank.answers.model_predict import ModelPrediction

Forecast: TypeAlias = "ModelCandidate | ModelPrediction"
_TOPIC = "launch flags"


def draw_layouts(rows: Sequence[Forecast], best: Forecast) -> list[Part]:
    cells = [
        hardware_cells(row)
        | {"Layout": row.layout, "Micro batch": str(row.micro_batch_size)}
        | memory_cells(row)
        for row in rows
    ]
    others = [
        {"Layout": one.layout, "Speed": change(one.relative_speed - 1)}
        for one in best.other_layouts
    ]
    flags = {"Megatron": best.megatron_flags, "torchtitan": best.torchtitan_flags}
    text = {"Accelerator", "Layout", "Fits"}
    return [
        Table(cells, text, "The fastest layout of each", topic=_TOPIC),
        Table(others, text, f"Other layouts for {best.configuration}", topic=_TOPIC),
        *(f"{name} flags for {best.configuration}:\n{on}" for name, on in flags.items() if on),
    ]


def memory_cells(row: Forecast) -> Cells:
    return {
        "Memory (GB)": f"{row.peak_memory_gb:,.0f} of {row.memory_gb:g}",
        "Fits": "yes" if row.basis == "measured" else _fit(row),
    }


def _fit(row: ModelFigures) -> str:
    return "probably" if row.has_headroom else "tightly" if row.fits_memory else "no"
