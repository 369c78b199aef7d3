"""Draws predicted times, and the measurements behind them."""

from trainrank.answers.model_predict import ModelPrediction
from trainrank.answers.predict import Predictions
from trainrank.answers.prediction_rows import Measured, Prediction
from trainrank.cli.render.cells import evidence_cell, hardware_cells, time_cell
from trainrank.cli.render.layout_details import draw_layouts, memory_cells
from trainrank.cli.render.table import Cells, Part, Table
from trainrank.text import abbreviated, as_text, change, duration, figure, interval

_TEXT = {"Accelerator", "Evidence", "Layout", "Fits", "Last measured", "Fastest result"}
_TOPIC = "the nearest measurements"


def draw_predictions(answer: Predictions) -> list[Part]:
    best = answer.best
    if isinstance(best, ModelPrediction):
        rows = [row for row in answer.records if isinstance(row, ModelPrediction)]
        return [Table([_model_cells(row, best) for row in rows], _TEXT), *draw_layouts(rows, best)]
    nearest, ages = map(_measured_cells, answer.nearest), map(_age_cells, answer.per_accelerator)
    gains = "How old the evidence is, and what newer software has gained at that accelerator's age"
    return [
        Table([_workload_cells(row, best) for row in answer.records], _TEXT),
        Table(list(nearest), _TEXT, "The nearest measurements", topic=_TOPIC),
        Table(list(ages), _TEXT, gains, topic=_TOPIC),
    ]


def _time_cells(row: Prediction, best: Prediction) -> Cells:
    minutes = (row.minutes, row.minutes_low, row.minutes_high)
    return hardware_cells(row) | time_cell(minutes, best.minutes)


def _model_cells(row: ModelPrediction, best: Prediction) -> Cells:
    speed = {"Tokens/s": abbreviated(row.tokens_per_second or 0)}
    return _time_cells(row, best) | speed | memory_cells(row) | {"Layout": row.layout}


def _workload_cells(row: Prediction, best: Prediction) -> Cells:
    rates = {"Tokens/s": figure(row.tokens_per_second), "Samples/s": figure(row.samples_per_second)}
    gain = {"Software gain included": change(row.gain_applied) if row.rounds_ahead else ""}
    return _time_cells(row, best) | rates | gain | evidence_cell(row)


def _age_cells(row: Prediction) -> Cells:
    gain, low, high = row.gain_per_round, row.gain_per_round_low, row.gain_per_round_high
    own = "never" if row.basis == "new_chip" else "by you"
    return {
        "Accelerator": row.accelerator,
        "Last measured": f"round {row.evidence_round}" if row.evidence_round else own,
        "Rounds ago": as_text(row.evidence_age_rounds),
        "Months ago": as_text(row.evidence_age_months),
        "Gain per round (95% range)": ""
        if gain is None
        else f"{change(gain)} ({interval(low, high)})",
    }


def _measured_cells(row: Measured) -> Cells:
    return {
        "Accelerator": row.accelerator,
        "Count": f"{row.accelerator_count:,}",
        "Median time": duration(row.minutes),
        "Round": row.round or "",
        "Results": str(row.result_count) if row.round else "",
        "Fastest result": row.result_id,
    }
