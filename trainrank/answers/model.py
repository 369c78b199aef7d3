"""What an architecture amounts to: its parameters, its arithmetic and its memory."""

from dataclasses import dataclass
from os import PathLike

from trainrank.answers.answer import TypedAnswer, next_step
from trainrank.answers.open_home import OpenHome
from trainrank.answers.options import require_text
from trainrank.answers.recipe import Recipe, Whole
from trainrank.catalog.architecture import Architecture
from trainrank.catalog.models import find_architecture, is_alias, listed_architectures
from trainrank.models.planning.memory import GRADIENT_BYTES, OPTIMIZER_BYTES, WEIGHT_BYTES
from trainrank.models.transformer.shares import LORA_SHARE
from trainrank.text import abbreviated, counted

# A catalog name, a size such as 8B or 30B-A3B, or a Hugging Face config.json or its folder.
ModelName = str | PathLike[str]


@dataclass(frozen=True)
class ModelFacts:
    """A model's sizes. Its FLOPs and its training state are for `task` at `sequence_length`."""

    model: str
    parameters: int
    active_parameters: int
    flops_per_token: float
    task: str
    sequence_length: int
    weights_gb: float
    training_state_gb: float
    layers: int
    hidden_size: int
    attention_heads: int
    key_value_heads: int
    vocabulary_size: int
    experts: int
    experts_per_token: int
    is_shape_assumed: bool


class Models(TypedAnswer[ModelFacts]):
    """The answer of `model`: one row, or one for each model of the catalog."""


def model(
    _: OpenHome,
    model: ModelName | None = None,
    *,
    task: str | None = None,
    sequence_length: Whole = None,
) -> Models:
    """Shows a model's parameters, FLOPs per token and memory; without one, the catalog's."""
    require_text(model, task)
    recipe = Recipe.of({"task": task, "sequence_length": sequence_length})
    found = listed_architectures().values() if model is None else [find_architecture(str(model))]
    rows = [_facts(one, recipe) for one in found]
    named = ("--model", rows[0].model if model is None else model)
    return Models(
        summary=f"The catalog has {counted(len(rows), 'model')}. Any other can be named by its"
        " config.json, or by a size such as 8B."
        if model is None
        else _sum(rows[0]),
        records=rows,
        findings=[
            "The training state is the 16-bit weights, their gradients and Adam's state, over all"
            " accelerators together. Activations come on top."
        ],
        diagnostics=[
            "These figures are counted from the architecture. FLOPs count"
            " the forward and backward pass with causal attention, and no recomputation. Active"
            " parameters include both embedding tables."
        ],
        next_steps=[
            next_step(
                "To plan its training", "plan", *named, "--tokens", "1T", "--deadline", "30d"
            ),
            next_step("To serve 100 requests a second", "size", *named, "--load", 100),
        ],
        warnings=[] if model is None else read_as(model, *found),
    )


def read_as(typed: ModelName, model: Architecture) -> list[str]:
    """Says so if a name stands for another model's architecture, or a size for a typical one."""
    if is_alias(str(typed), model):
        return [f"{typed} is read as {model.name}, which has the same architecture."]
    experts = f", with {model.top_k} of {model.experts} experts" * bool(model.experts)
    shape = f"{model.layers} layers of width {model.hidden:,}{experts}"
    warning = f"{model.name} is assumed to have a typical shape: {shape}. A config.json is exact."
    return [warning] * model.is_assumed


def _facts(model: Architecture, recipe: Recipe) -> ModelFacts:
    task, length = recipe.task or "pretrain", recipe.sequence_length or model.usual_sequence_length
    trained = (GRADIENT_BYTES + OPTIMIZER_BYTES) * (LORA_SHARE if task == "lora" else 1)
    return ModelFacts(
        *(model.name, model.parameters, model.active_parameters),
        *(float(model.flops_per_token(length, task)), task, length),
        WEIGHT_BYTES * model.parameters / 1e9,
        (WEIGHT_BYTES + trained) * model.parameters / 1e9,
        *(model.layers, model.hidden, model.heads, model.kv_heads, model.vocab),
        *(model.experts, model.top_k, model.is_assumed),
    )


def _sum(row: ModelFacts) -> str:
    active = f", of which {abbreviated(row.active_parameters)} are active" * bool(row.experts)
    return (
        f"{row.model} has {abbreviated(row.parameters)} parameters{active}, and takes"
        f" {row.flops_per_token / 1e9:,.3g} GFLOPs to train on a token."
    )
