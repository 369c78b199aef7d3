"""Draws what a model amounts to."""

from trainrank.answers.model import ModelFacts, Models
from trainrank.cli.render.table import Cells, Part, Table
from trainrank.text import abbreviated, figure


def draw_models(answer: Models) -> list[Part]:
    if len(answer.records) > 1:
        return [Table(list(map(_brief_cells, answer.records)), {"Model"})]
    figures = _whole_cells(answer.records[0]).items()
    return [Table([{"Figure": n, "Value": value} for n, value in figures], {"Figure", "Value"})]


def _brief_cells(row: ModelFacts) -> Cells:
    return {
        "Model": row.model,
        "Parameters": abbreviated(row.parameters),
        "Active parameters": abbreviated(row.active_parameters),
        "GFLOPs per token": figure(row.flops_per_token / 1e9),
        "Weights (GB)": figure(row.weights_gb),
        "Training state (GB)": figure(row.training_state_gb),
    }


def _whole_cells(row: ModelFacts) -> Cells:
    experts = (
        {"Experts": f"{row.experts}, {row.experts_per_token} per token"} if row.experts else {}
    )
    return {
        "Parameters": f"{row.parameters:,}",
        "Active parameters": f"{row.active_parameters:,}",
        "GFLOPs per token": f"{figure(row.flops_per_token / 1e9)}"
        f" ({row.task}, sequences of {row.sequence_length:,})",
        "Weights": f"{figure(row.weights_gb)} GB",
        "Training state": f"{figure(row.training_state_gb)} GB",
        "Layers": f"{row.layers}, of width {row.hidden_size:,}",
        "Attention heads": f"{row.attention_heads}, with {row.key_value_heads} for keys and values",
        "Vocabulary": f"{row.vocabulary_size:,}",
        **experts,
    }
