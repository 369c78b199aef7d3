"""The spellings of precisions: in frameworks' settings, and in the names of served models.

`plain_precision` in sql/macros.sql reads a run's spelling; a test holds it to the same names.
"""

import re

# The types as PyTorch and JAX name them.
DTYPES = {"bfloat16": "bf16", "float16": "fp16", "float32": "fp32"}
# Formats that count as the plain precision of their width.
LOW_PRECISIONS = {"mxfp8": "fp8", "float8": "fp8", "nvfp4": "fp4", "mxfp4": "fp4"}
_NAMED = {
    "fp4": r"(?:nv|mx)?fp4|float4",
    "int4": r"int4|awq|gptq|w4a16",
    "fp8": r"(?:mx)?fp8|float8",
    "int8": r"int8|w8a(?:8|16)",
    "bf16": r"bf(?:loat)?16",
    "fp16": r"fp16|float16|half",
}
_SUFFIX = re.compile(rf"[-_.](?:quantized|{'|'.join(_NAMED.values())})(?![a-z0-9]).*", re.I)
_RELEASED = {"fp4": r"gpt-oss", "fp8": r"deepseek-(?:v3|r1)(?!-distill)|kimi-k2|minimax-m2"}


def named_precision(text: str) -> str | None:
    """The precision that a text such as Llama-3.1-8B-FP8 or nvfp4 names."""
    found = (name for name, words in _NAMED.items() if re.search(words, text, re.I))
    return next(found, None)


def without_precision(model: str) -> str:
    return _SUFFIX.sub("", model)


def released_precision(model: str) -> str:
    """The precision in which its maker released a model's weights."""
    found = (name for name, words in _RELEASED.items() if re.search(words, model, re.I))
    return next(found, "bf16")
