"""Recognises the result of a load test, and reads each tool's figures under the same names."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from math import isfinite
from pathlib import Path
from typing import Any

from trainrank.clock import from_epoch
from trainrank.decoding import preview
from trainrank.errors import BadFileError
from trainrank.parsing.tables import REMARK
from trainrank.rows import Values

VLLM, VLLM_CONSOLE = "vllm bench serve", "vllm bench serve (console)"
AIPERF, GUIDELLM, INFERENCE_PERF = "aiperf", "guidellm", "inference-perf"
# Progress bars come before the console's result, and a long configuration before guidellm's.
_HEAD_BYTES = 2**20
_CONSOLE_TITLE = "Serving Benchmark Result"
_KEYS = {
    VLLM: ("total_output_tokens", "output_throughput"),
    AIPERF: ("output_token_throughput", "request_throughput"),
    GUIDELLM: ("benchmarks", "strategy"),
    INFERENCE_PERF: ("load_summary", "successes"),
}
_CONSOLE_KEYS = {
    **{"successful requests": "completed", "failed requests": "failed"},
    **{"total input tokens": "total_input_tokens", "total generated tokens": "total_output_tokens"},
    "output token throughput (tok/s)": "output_throughput",
    **{
        f"{statistic} {latency} (ms)": f"{statistic}_{latency}_ms"
        for statistic in ("mean", "median", "p99")
        for latency in ("ttft", "tpot")
    },
}
_CONSOLE_LINE = re.compile(
    rf"(?<!peak )({'|'.join(map(re.escape, _CONSOLE_KEYS))}):"
    r" *+(\d{1,18}(?:\.\d+)?)[ \t]*(?:\r|$)",
    re.I | re.M,
)
_MILLISECONDS = {"ns": 1e-6, "us": 1e-3, "ms": 1, "s": 1000, "sec": 1000}


def tool_of(file: Path) -> str | None:
    with file.open("rb") as opened:
        head = preview(opened.read(_HEAD_BYTES)).replace("\xa0", " ")
    if _CONSOLE_TITLE in head:
        return VLLM_CONSOLE
    found = (tool for tool, keys in _KEYS.items() if all(f'"{key}":' in head for key in keys))
    return next(found, None)


def read_tests(text: str, tool: str) -> list[Values]:
    """Rows of stated_load_tests, as far as the file says. What it lacks is None."""
    if tool == VLLM_CONSOLE:
        blocks = text.replace("\xa0", " ").split(_CONSOLE_TITLE)[1:]
        return [_vllm(_console_figures(block)) for block in blocks]
    documents = list(_documents(REMARK.sub("", text)))
    if tool == GUIDELLM:
        lists = (_at(document, "benchmarks") for document in documents)
        documents = [one for some in lists if isinstance(some, list) for one in some]
    return list(map(_READERS[tool], documents))


def _documents(text: str) -> Iterator[object]:
    """One JSON value after another, as --append-result writes them."""
    decoder, end = json.JSONDecoder(), 0
    while start := re.compile(r"\S").search(text, end):
        try:
            document, end = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", "too deep or too large")
            raise BadFileError(
                f"not valid JSON: {reason}", getattr(error, "lineno", None)
            ) from error
        yield from document if isinstance(document, list) else [document]


def _console_figures(block: str) -> dict[str, float]:
    return {_CONSOLE_KEYS[key.lower()]: float(value) for key, value in _CONSOLE_LINE.findall(block)}


def _vllm(result: object) -> Values:
    """Its total throughput includes the input, and its ITL is per chunk; neither is read."""

    def milliseconds(*names: str) -> float | None:
        # InferenceX's version of the tool drops the _ms, and writes seconds.
        found = (_number(result, f"{n}_ms") or _number(result, n, times=1000) for n in names)
        return next(filter(None, found), None)

    count, sent = _number(result, "completed"), _number(result, "num_prompts")
    return {
        "stated_model": _at(result, "model_id"),
        "tested_at": _moment(_at(result, "date")),
        "request_count": count,
        "failed_count": max(sent - count, 0) if sent and count else _number(result, "failed"),
        "input_tokens": _number(result, "total_input_tokens", times=count and 1 / count),
        "output_tokens": _number(result, "total_output_tokens", times=count and 1 / count),
        "throughput": _at(result, "output_throughput"),
        "ttft_ms": milliseconds("mean_ttft", "median_ttft"),
        "tpot_ms": milliseconds("mean_tpot", "median_tpot"),
        "p99_ttft_ms": milliseconds("p99_ttft"),
        "p99_tpot_ms": milliseconds("p99_tpot"),
    }


def _aiperf(result: object) -> Values:
    """Its inter_token_latency is the time per output token."""

    def milliseconds(name: str, statistic: str) -> float | None:
        unit = _MILLISECONDS.get(str(_at(result, name, "unit")))
        return _number(result, name, statistic, times=unit)

    hosts = _values(_at(result, "telemetry_data", "endpoints"))
    names = {str(_at(gpu, "gpu_name")) for host in hosts for gpu in _values(_at(host, "gpus"))}
    models = _at(result, "input_config", "endpoint", "model_names")
    return {
        "stated_model": models[0] if isinstance(models, list) and len(models) == 1 else None,
        # The telemetry lists every GPU of a host, so it does not say how many served.
        "stated_accelerator": names.pop() if len(names) == 1 and "None" not in names else None,
        "tested_at": _moment(_at(result, "start_time")),
        "request_count": _at(result, "request_count", "avg"),
        "failed_count": _at(result, "error_request_count", "avg") or 0,
        "input_tokens": _at(result, "input_sequence_length", "avg"),
        "output_tokens": _at(result, "output_sequence_length", "avg"),
        "throughput": _at(result, "output_token_throughput", "avg"),
        "ttft_ms": milliseconds("time_to_first_token", "avg"),
        "tpot_ms": milliseconds("inter_token_latency", "avg"),
        "p99_ttft_ms": milliseconds("time_to_first_token", "p99"),
        "p99_tpot_ms": milliseconds("inter_token_latency", "p99"),
    }


def _guidellm(result: object) -> Values:
    """Its time_per_output_token includes the first token, so inter_token_latency is read."""

    def metric(name: str, *statistic: str) -> object:
        return _at(result, "metrics", name, "successful", *(statistic or ["mean"]))

    totals = _at(result, "metrics", "request_totals") or _at(result, "request_totals")
    return {
        "stated_model": _at(result, "config", "backend", "model")
        or _at(result, "worker", "backend_model"),
        "tested_at": _moment(_at(result, "start_time")),
        "request_count": _at(totals, "successful"),
        "failed_count": _at(totals, "errored"),
        "input_tokens": metric("prompt_token_count"),
        "output_tokens": metric("output_token_count"),
        "throughput": metric("output_tokens_per_second"),
        "ttft_ms": metric("time_to_first_token_ms"),
        "tpot_ms": metric("inter_token_latency_ms"),
        "p99_ttft_ms": metric("time_to_first_token_ms", "percentiles", "p99"),
        "p99_tpot_ms": metric("inter_token_latency_ms", "percentiles", "p99"),
    }


def _inference_perf(result: object) -> Values:
    def milliseconds(name: str, statistic: str) -> float | None:
        return _number(result, "successes", "latency", name, statistic, times=1000)

    if _at(result, "load_summary", "requested_rate") is None:
        raise BadFileError("a summary over stages of different loads; add the stages' own files")
    return {
        "request_count": _at(result, "successes", "count"),
        "failed_count": _at(result, "failures", "count"),
        "input_tokens": _at(result, "successes", "prompt_len", "mean"),
        "output_tokens": _at(result, "successes", "output_len", "mean"),
        "throughput": _at(result, "successes", "throughput", "output_tokens_per_sec"),
        "ttft_ms": milliseconds("time_to_first_token", "mean"),
        "tpot_ms": milliseconds("time_per_output_token", "mean"),
        "p99_ttft_ms": milliseconds("time_to_first_token", "p99"),
        "p99_tpot_ms": milliseconds("time_per_output_token", "p99"),
    }


_READERS: dict[str, Callable[[object], Values]] = {
    VLLM: _vllm,
    AIPERF: _aiperf,
    GUIDELLM: _guidellm,
    INFERENCE_PERF: _inference_perf,
}


def _at(document: object, *keys: str) -> Any:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def _values(document: object) -> list[object]:
    return list(document.values()) if isinstance(document, dict) else []


def _number(document: object, *keys: str, times: float | None = 1) -> float | None:
    with suppress(ValueError):
        value = float(str(_at(document, *keys)))
        return value * times if times and isfinite(value) else None
    return None


def _moment(stamp: object) -> datetime | None:
    """From seconds since 1970, ISO 8601, or vLLM's 20250513-050054."""
    with suppress(ValueError, OverflowError, OSError):
        if isinstance(stamp, int | float):
            return from_epoch(stamp)
        return datetime.fromisoformat(str(stamp)).replace(tzinfo=None)
    return None
