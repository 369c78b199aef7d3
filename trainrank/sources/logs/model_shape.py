"""Names the model of a run from the shape, the size or the name that its log prints."""

import re
from typing import Any

from trainrank.catalog.architecture import Architecture
from trainrank.catalog.models import listed_architectures
from trainrank.sources.logs.events import Setup, whole
from trainrank.text import abbreviated

# The column under which each part of a shape is kept, and its name in an Architecture.
SHAPE = {
    "layers": "layers",
    "hidden_size": "hidden",
    "attention_heads": "heads",
    "kv_heads": "kv_heads",
    "head_size": "head_dim",
    "ffn_size": "ffn",
    "vocab_size": "vocab",
    "experts": "experts",
    "experts_per_token": "top_k",
    "expert_ffn_size": "expert_ffn",
    "shared_ffn_size": "shared_ffn",
    "gated_ffn": "gated",
    "tied_embeddings": "tied",
}
_NEEDED = {"layers", "hidden", "heads", "ffn", "vocab"}
# A vocabulary is padded for the GPU's sake: in the catalog to a multiple of this at most, and in a
# log by up to that share.
_PADDED_TO, _MOST_PADDING = 128, 0.01
# Latent attention has no such heads, and frameworks print their defaults there.
_NOT_OF_LATENT = ("kv_heads", "head_dim")


def named_model(setup: Setup) -> Setup:
    """The setup with a workload, a base model and parameters, as far as the log tells them.

    `is_irregular` in it says that the model has more to it than its shape, as a hybrid has.
    """
    setup = dict(setup)
    name, is_irregular = setup.pop("model_name", None), setup.pop("is_irregular", False)
    shape, total = _shape(setup), whole(setup.pop("parameters", None))
    active = whole(setup.pop("active_parameters", None))
    if listed := _listed(shape, total):
        model = {"base_model": listed.name, "parameters": listed.parameters}
        return {"workload": listed.name} | setup | model
    if shape.keys() >= _NEEDED and "gated" in shape and not is_irregular:
        built = Architecture(name="", **shape)
        total = total or built.parameters
        active = built.active_parameters if built.experts else None
    workload = re.sub(r"[^a-z0-9.]+", "-", str(name).lower()) if name else _made_up(shape, total)
    return {"workload": workload} | setup | _size(total, active, bool(shape.get("experts")))


def _shape(setup: Setup) -> dict[str, Any]:
    shape: dict[str, Any] = {part: setup[name] for name, part in SHAPE.items() if name in setup}
    if "hidden" in shape and "heads" in shape:
        shape = {"kv_heads": shape["heads"], "head_dim": shape["hidden"] // shape["heads"]} | shape
    if shape.get("experts") and "ffn" in shape:
        shape.setdefault("expert_ffn", shape["ffn"])
    return shape


def _listed(shape: dict[str, Any], total: int | None) -> Architecture | None:
    """The catalog's model of this shape, or of exactly this many parameters."""
    for model in listed_architectures().values():
        is_near = total is None or abs(total / model.parameters - 1) < 0.05
        if total == model.parameters or (is_near and _has_shape(model, shape)):
            return model
    return None


def _has_shape(model: Architecture, shape: dict[str, Any]) -> bool:
    if not shape.keys() >= _NEEDED:
        return False
    if not -_PADDED_TO < shape["vocab"] - model.vocab <= _MOST_PADDING * model.vocab:
        return False
    unused = {"vocab", *(["ffn"] if model.experts else [])}
    unused |= set(_NOT_OF_LATENT if model.kv_lora_rank else ())
    compared = {"experts": 0} | shape
    return all(getattr(model, part) == compared[part] for part in compared.keys() - unused)


def _made_up(shape: dict[str, Any], total: int | None) -> str | None:
    """A name such as transformer-32x4096-6.7b, for 32 layers of width 4,096."""
    parts = [
        f"{shape['layers']}x{shape['hidden']}" if {"layers", "hidden"} <= shape.keys() else None,
        f"{shape['experts']}e" if shape.get("experts") else None,
        abbreviated(float(f"{total:.2g}")).lower() if total else None,
    ]
    return "-".join(["transformer", *filter(None, parts)]) if any(parts) else None


def _size(total: int | None, active: int | None, has_experts: bool) -> Setup:
    """`parameters` alone would stand for a dense model, and overstate a sparse one's work."""
    if total and active and active < total:
        return {"parameters": total, "base_model": f"{abbreviated(total)}-A{abbreviated(active)}"}
    return {"parameters_with_experts" if has_experts else "parameters": total}
