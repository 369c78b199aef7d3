"""Reads a Hugging Face config.json into an architecture, or says why it cannot.

`transformers` counts parameters only by building the model, for which it needs PyTorch.
"""

import json
import math
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, TypeVar

from trainrank.catalog.architecture import Architecture
from trainrank.errors import BadFileError, UserError
from trainrank.text import printable

MAX_BYTES, MAX_NUMBER, MAX_LAYERS = 2**20, 2**24, 10_000
_LAYERS, _HIDDEN, _HEADS = "num_hidden_layers", "hidden_size", "num_attention_heads"
_KV, _FFN, _VOCAB = "num_key_value_heads", "intermediate_size", "vocab_size"
_TIED, _WINDOW, _CONTEXT = "tie_word_embeddings", "sliding_window", "max_position_embeddings"
_BIAS, _PATTERN, _DENSE = "attention_bias", "sliding_window_pattern", "first_k_dense_replace"
_Part = TypeVar("_Part")
_OTHER_NAMES = {
    _LAYERS: ["n_layer", "n_layers"],
    _HIDDEN: ["n_embd", "n_embed", "d_model"],
    _HEADS: ["n_head", "n_heads"],
    _FFN: ["n_inner", "ffn_dim", "ffn_hidden_size"],
    _CONTEXT: ["n_positions", "max_seq_len"],
    "num_experts": ["num_local_experts", "n_routed_experts"],
    "num_experts_per_tok": ["top_k_experts"],
}


@dataclass(frozen=True)
class _Type:
    """What a model_type's code fixes, and what it assumes for a key that is absent."""

    defaults: dict[str, Any] = field(default_factory=dict)
    # Of queries, keys and values; of attention's output; of feed-forward blocks. A text is the
    # key that decides.
    biases: tuple[bool | str, ...] = (_BIAS, _BIAS, False)
    gated: bool = True
    # Vectors of the hidden size in each layer's norms, and in those outside the layers.
    norms: tuple[int, int] = (2, 1)
    # Whether queries and keys have norms, as wide as one head or as all of them.
    qk_norm: Literal["", "head", "all"] = ""
    window: Literal["", "all", "pattern", "upper"] = ""
    experts: bool = False
    latent: bool = False
    # Whether its code reads num_key_value_heads and head_dim at all.
    grouped: bool = True
    # The only value of these keys that can be counted.
    only: dict[str, Any] = field(default_factory=dict)


_UNIFORM = {"per_layer_config": {}, "use_bidirectional_attention": False}
_NONE, _QKV, _ALL = (False, False, False), (True, False, False), (True, True, True)
_LLAMA = _Type(biases=(_BIAS, _BIAS, "mlp_bias"))
_GPT = _Type({_TIED: True, "expansion_ratio": 4}, _ALL, gated=False, norms=(4, 2), grouped=False)
_DEEPSEEK_ONLY = {"moe_layer_freq": 1, _BIAS: False, "mlp_bias": False}
_DEEPSEEK = _Type(experts=True, latent=True, grouped=False, only=_DEEPSEEK_ONLY)
_DEEPSEEK_V2 = {"n_shared_experts": 2, "q_lora_rank": 1536}
_DEEPSEEK_V3 = replace(_DEEPSEEK, defaults=_DEEPSEEK_V2 | {"n_shared_experts": 1, _DENSE: 3})
_NO_WINDOW: dict[str, Any] = {"use_sliding_window": False}
_QWEN = _NO_WINDOW | {_KV: 32, _WINDOW: 4096, "max_window_layers": 28}
_QWEN2_MOE = _QWEN | {_KV: 16, "qkv_bias": True, "shared_expert_intermediate_size": 5632}
_GEMMA = {_TIED: True, "head_dim": 256, _KV: 4, _WINDOW: 4096, _PATTERN: 6}
# A multimodal Gemma 3 leaves out of its file even those sizes that have the default.
_GEMMA3 = {_LAYERS: 26, _HIDDEN: 2304, _HEADS: 8, _FFN: 9216, _VOCAB: 262208, _CONTEXT: 131072}
_GEMMA4 = {_WINDOW: 512, "global_head_dim": 512, "hidden_size_per_layer_input": 256}
_GEMMA_TYPE = _Type(norms=(4, 1), qk_norm="head", window="pattern")
_GEMMA4_ONLY = {"hidden_size_per_layer_input": 0, "num_kv_shared_layers": 0, _BIAS: False}
_GLM = {_KV: 8, _DENSE: 1, "n_shared_experts": 1}
_GPT_OSS = {_KV: 8, "head_dim": 64, _BIAS: True, _WINDOW: 128, _PATTERN: 2}
_MPT = {_TIED: True, "alibi": True, "expansion_ratio": 4}
_MPT_ONLY = {"no_bias": True, "qk_ln": False, "attn_type": "multihead_attention"}
_MPT_PLAIN = {"ffn_type": "mptmlp", "rope": False, "sliding_window_size": -1}
_OPT_ONLY = {"enable_bias": True, "do_layer_norm_before": True}
_STARCODER = _Type({_TIED: True, _KV: 2, "use_bias": True}, ("use_bias",) * 3, False, (4, 2))
MODEL_TYPES = {
    "bloom": replace(_GPT, norms=(4, 4)),
    "deepseek_v2": replace(_DEEPSEEK, defaults=_DEEPSEEK_V2),
    "deepseek_v3": _DEEPSEEK_V3,
    "gemma": _Type(_GEMMA | {_KV: 16}),
    "gemma2": replace(_GEMMA_TYPE, defaults=_GEMMA | {_PATTERN: 2}, qk_norm=""),
    "gemma3_text": replace(_GEMMA_TYPE, defaults=_GEMMA | _GEMMA3),
    "gemma4_text": replace(_GEMMA_TYPE, defaults=_GEMMA | _GEMMA4, only=_GEMMA4_ONLY),
    "glm4_moe": _Type(_GLM, (_BIAS, False, False), experts=True),
    "gpt2": replace(_GPT, only={"add_cross_attention": False}),
    "gpt_neox": replace(_GPT, defaults={_BIAS: True}, biases=(_BIAS, _BIAS, True)),
    "gpt_oss": _Type(_GPT_OSS, window="pattern", experts=True),
    "granite": _LLAMA,
    "kimi_k2": _DEEPSEEK_V3,
    "llama": _LLAMA,
    "mistral": _Type({_KV: 8, _WINDOW: 4096}, _NONE, window="all"),
    "mixtral": _Type({_KV: 8}, _NONE, window="all", experts=True),
    "mpt": _Type(_MPT, _NONE, gated=False, grouped=False, only=_MPT_ONLY | _MPT_PLAIN),
    "nemotron": replace(_LLAMA, gated=False, norms=(4, 2)),
    "olmo": _Type(norms=(0, 0)),
    "olmo2": _Type(qk_norm="all"),
    "olmo3": _Type({_WINDOW: 4096, _PATTERN: 4}, qk_norm="all", window="pattern"),
    "olmoe": _Type(qk_norm="all", experts=True),
    "opt": replace(_GPT, defaults={_TIED: True}, only=_OPT_ONLY),
    "phi3": _Type(biases=_NONE, window="all"),
    "qwen2": _Type(_QWEN, _QKV, window="upper"),
    "qwen2_moe": _Type(_QWEN2_MOE, ("qkv_bias", False, False), experts=True, only=_NO_WINDOW),
    "qwen3": _Type(_QWEN | {"head_dim": 128}, qk_norm="head", window="upper"),
    "qwen3_moe": _Type(_QWEN | {_KV: 4}, qk_norm="head", window="all", experts=True),
    "smollm3": replace(_LLAMA, defaults={_TIED: True, _KV: 4}, only=_NO_WINDOW),
    "starcoder2": replace(_STARCODER, window="all"),
}


@dataclass(frozen=True)
class _Config:
    """A file's keys over its type's defaults, checked as they are read."""

    keys: dict[str, Any]
    kind: _Type

    def find(self, key: str) -> tuple[str, Any]:
        """The key as the file spells it, and its value."""
        name = next((n for n in [*_OTHER_NAMES.get(key, []), key] if n in self.keys), key)
        return name, self.keys.get(name, self.kind.defaults.get(key))

    def number(self, key: str, absent: int | None = None, most: int = MAX_NUMBER) -> int:
        name, value = self.find(key)
        if value is None:
            if absent is None:
                raise BadFileError(f"{name} is missing")
            return absent
        least = 0 if absent == 0 else 1
        if type(value) not in (int, float) or not least <= value <= most or value % 1:
            wanted = f"a whole number from {least} to {most:,}"
            raise BadFileError(f"{name} must be {wanted}, not {_shown(value)}")
        return int(value)

    def flag(self, key: bool | str) -> bool:
        return key if isinstance(key, bool) else self.part(key, bool)

    def part(self, key: str, wanted: type[_Part]) -> _Part:
        value = self.find(key)[1]
        if value is not None and not isinstance(value, wanted):
            raise BadFileError(f"{key} must be a {wanted.__name__}, not {_shown(value)}")
        return value or wanted()


def read_config(file: Path) -> Architecture:
    """The architecture in a config.json. Of a multimodal model, the text part."""
    # Only the folder is resolved: in Hugging Face's cache the file is a link to a nameless blob.
    name = file.parent.resolve().name if file.name == "config.json" else file.stem
    try:
        if not file.is_file() or file.stat().st_size > MAX_BYTES:
            raise BadFileError("it is larger than 1 MB" if file.is_file() else "no such file")
        return parse_config(json.loads(file.read_bytes()), printable(name))
    except (BadFileError, OSError) as error:
        raise UserError(printable(f"{file} cannot be used: {error}.")) from error
    except (ValueError, RecursionError) as error:
        raise UserError(printable(f"{file} is not valid JSON: {error}.")) from error


def parse_config(keys: object, name: str) -> Architecture:
    if not isinstance(keys, dict):
        raise BadFileError("it is not a JSON object")
    if (outer := keys.get("model_type")) in ("gemma3", "gemma4"):
        if not isinstance(text := keys.get("text_config"), dict):
            raise BadFileError("it has no text_config")
        keys = keys | text | {"model_type": f"{outer}_text"}
    model_type = keys.get("model_type")
    if not isinstance(model_type, str) or model_type not in MODEL_TYPES:
        raise _uncountable("model_type", model_type)
    config = _Config(keys, MODEL_TYPES[model_type])
    nested = config.part("attn_config", dict) | config.part("ffn_config", dict)
    config = replace(config, keys=nested | keys)
    only = config.kind.only
    if model_type != "gemma4_text":
        only = only | _UNIFORM | ({} if config.kind.experts else {"num_experts": 0})
    for key, value in only.items():
        if config.find(key)[1] not in (None, value):
            raise _uncountable(*config.find(key))
    shape = _with_window(_plain_shape(config, name), config)
    shape = _with_latent_attention(shape, config) if config.kind.latent else shape
    shape = _with_experts(shape, config) if config.kind.experts else shape
    shape = _with_peculiarities(shape, config, model_type)
    return replace(shape, norms_and_biases=shape.norms_and_biases + _vectors(shape, config))


def _plain_shape(config: _Config, name: str) -> Architecture:
    hidden, heads = config.number(_HIDDEN), config.number(_HEADS)
    grouped = config if config.kind.grouped else _Config({}, _Type())
    return Architecture(
        name=name,
        layers=config.number(_LAYERS, most=MAX_LAYERS),
        hidden=hidden,
        heads=heads,
        kv_heads=grouped.number(_KV, heads, most=heads),
        head_dim=grouped.number("head_dim", hidden // heads or None),
        ffn=config.number(_FFN, hidden * config.number("expansion_ratio", 0) or None),
        vocab=config.number(_VOCAB),
        gated=config.kind.gated,
        tied=config.flag(_TIED),
        context_length=config.number(_CONTEXT, 0),
    )


def _with_window(shape: Architecture, config: _Config) -> Architecture:
    rule, layers = config.kind.window, shape.layers
    is_off = "use_sliding_window" in config.kind.defaults and not config.flag("use_sliding_window")
    window = config.number(_WINDOW, 0) if rule and not is_off else 0
    if kinds := config.part("layer_types", list):
        layers = kinds.count("sliding_attention")
        if len(kinds) != shape.layers or layers + kinds.count("full_attention") != len(kinds):
            raise _uncountable("layer_types", kinds)
    elif rule == "pattern":
        # Gemma 4 also ends an unfinished pattern with a full layer.
        rounded = math.ceil if "global_head_dim" in config.kind.defaults else math.floor
        layers -= rounded(layers / config.number(_PATTERN))
    elif rule == "upper":
        layers = max(0, layers - config.number("max_window_layers", 0))
    return replace(shape, window=window, window_layers=layers) if window and layers else shape


def _with_latent_attention(shape: Architecture, config: _Config) -> Architecture:
    head_dim = config.number("qk_nope_head_dim")
    if config.number("v_head_dim") != head_dim:
        raise _uncountable("v_head_dim", config.number("v_head_dim"))
    ranks = config.number("q_lora_rank", 0), config.number("kv_lora_rank")
    shape = replace(shape, head_dim=head_dim, rope_dim=config.number("qk_rope_head_dim"))
    return replace(shape, q_lora_rank=ranks[0], kv_lora_rank=ranks[1])


def _with_experts(shape: Architecture, config: _Config) -> Architecture:
    experts, width = config.number("num_experts"), config.number("moe_intermediate_size", shape.ffn)
    top_k = config.number("num_experts_per_tok", most=experts)
    shared = config.number("n_shared_experts", 0) * width
    shared += config.number("shared_expert_intermediate_size", 0)
    first, step = config.number(_DENSE, 0), config.number("decoder_sparse_step", 1)
    sparse = {i for i in range(first, shape.layers) if (i + 1) % step == 0}
    sparse -= {i for i in config.part("mlp_only_layers", list) if isinstance(i, int)}
    shape = replace(shape, experts=experts, top_k=top_k, expert_ffn=width, shared_ffn=shared)
    return replace(shape, dense_layers=shape.layers - len(sparse))


def _with_peculiarities(shape: Architecture, config: _Config, model_type: str) -> Architecture:
    """The shape with the parts that only its own model_type has."""
    match model_type:
        case "gpt2" | "mpt" if not config.flag("alibi"):
            return replace(shape, positions=config.number(_CONTEXT))
        case "opt" if (width := config.number("word_embed_proj_dim", shape.hidden)) != shape.hidden:
            raise _uncountable("word_embed_proj_dim", width)
        case "opt":
            return replace(shape, positions=config.number(_CONTEXT) + 2)
        case "gpt_oss":
            sinks_and_router_biases = shape.layers * (shape.heads + shape.experts)
            return replace(shape, expert_bias=True, norms_and_biases=sinks_and_router_biases)
        case "qwen2_moe":  # The shared expert's gate.
            return replace(shape, norms_and_biases=shape.expert_layers * shape.hidden)
        case "glm4_moe" if config.flag("use_qk_norm"):
            return replace(shape, norms_and_biases=shape.layers * 2 * shape.head_dim)
        case "gemma4_text":
            return _as_gemma4(shape, config)
    return shape


def _as_gemma4(shape: Architecture, config: _Config) -> Architecture:
    # Newer files list the heads of each full-attention layer, all alike.
    listed = [*config.part("per_layer_config", dict).values()]
    if listed and not (isinstance(listed[0], dict) and listed == listed[:1] * shape.full_layers):
        raise _uncountable("per_layer_config", listed)
    full, is_shared = _Config(listed[0] if listed else {}, _Type()), config.flag("attention_k_eq_v")
    kv_heads = full.number(_KV, config.number("num_global_key_value_heads", 0) if is_shared else 0)
    head_dim = full.number("head_dim", config.number("global_head_dim"))
    shape = replace(shape, full_head_dim=head_dim, full_kv_heads=kv_heads)
    shape = replace(shape, full_keys_are_values=is_shared)
    if not config.flag("enable_moe_block"):
        return shape
    shape = _with_experts(shape, config)
    # Each layer keeps its plain block beside the experts, with three more norms and two scales.
    vectors = shape.layers * (4 * shape.hidden + shape.experts)
    return replace(shape, shared_ffn=shape.ffn, norms_and_biases=vectors)


def _vectors(shape: Architecture, config: _Config) -> int:
    """The weights of the norms and biases."""
    kind, heads = config.kind, shape.heads + shape.kv_heads
    layer = kind.norms[0] * shape.hidden + shape.q_lora_rank + shape.kv_lora_rank
    layer += heads * shape.head_dim if kind.qk_norm == "all" else 0
    ffn = (2 if shape.gated else 1) * shape.ffn + shape.hidden
    biases = (heads + shape.kv_heads) * shape.head_dim, shape.hidden, ffn
    layer += sum(size for size, key in zip(biases, kind.biases, strict=True) if config.flag(key))
    head_dims = shape.window_layers * shape.head_dim
    head_dims += shape.full_layers * (shape.full_head_dim or shape.head_dim)
    head_norms = 2 * head_dims if kind.qk_norm == "head" else 0
    return shape.layers * layer + head_norms + kind.norms[1] * shape.hidden


def _uncountable(key: str, value: object) -> BadFileError:
    cause = "is missing" if value is None else f"{_shown(value)} is not supported"
    return BadFileError(f"{key} {cause}; give a size such as 8B instead")


def _shown(value: object) -> str:
    return "as given" if isinstance(value, list | dict) else json.dumps(value)[:40]
