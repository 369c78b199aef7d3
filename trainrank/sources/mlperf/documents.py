"""Reads an MLPerf round's hand-written JSON files: system descriptions and scaling factors."""

import json
import re
from collections.abc import Collection, Mapping
from functools import lru_cache

from trainrank.decoding import decode
from trainrank.errors import BadFileError
from trainrank.sources.mlperf import hardware
from trainrank.sources.mlperf.benchmark_labels import BenchmarkLabels
from trainrank.sources.mlperf.network import network
from trainrank.sources.mlperf.software import software_versions

# Real fields stay under 1,000 characters; the bound keeps the patterns quick on anything.
MAX_FIELD_CHARACTERS = 2000
_MISSPELT_KEYS = {"divison": "division"}
_SOFTWARE_KEYS = ("framework", "other_software_stack", "operating_system")
_UNKNOWN = {"", "-", "n/a", "na", "none", "null", "tbd", "todo", "cpuname", "core_count"}
_TRAILING_COMMA = r",(?=\s*+[}\]])"
_STRING_OR_TRAILING_COMMA = re.compile(rf'("(?:[^"\\]|\\.)*+"?)|{_TRAILING_COMMA}', re.S)


def read_system(data: bytes, benchmark: str = "") -> dict[str, object]:
    """Reads a system file into a row of mlperf_systems. Counts stay as typed, for validation.

    Of software that is listed per benchmark, the row has that of `benchmark`, or none.
    """
    fields = read_object(data)

    def text(key: str) -> str:
        return _text(fields.get(key))

    accelerator, notes = text("accelerator_model_name"), text("hw_notes")
    fabric, gbit_s = network(
        text("host_networking"), text("host_network_card_count"), text("network_speed_mbit")
    )
    cores = text("host_processor_core_count")
    return {
        **common_fields(fields),
        "division": hardware.division(text("division")),
        "host_processor": hardware.host_processor(text("host_processor_model_name")),
        "host_processors_per_node": text("host_processors_per_node") or None,
        "host_processor_cores": cores or None,
        "host_memory_gb": hardware.host_memory_gb(text("host_memory_capacity")),
        "network_fabric": fabric,
        "network_gbit_s": gbit_s,
        "cooling": hardware.cooling(text("cooling"), notes),
        "stated_power_w": hardware.stated_power_w(accelerator, notes),
        **software_versions(*_software_texts(fields, benchmark, BenchmarkLabels([benchmark]))),
    }


def common_fields(fields: Mapping[str, object]) -> dict[str, object]:
    """A system's name and accelerators, which both suites' system files and tables state alike."""
    accelerator = _text(fields.get("accelerator_model_name"))
    per_node = _text(fields.get("accelerators_per_node"))
    memory = _text(fields.get("accelerator_memory_capacity"))
    return {
        "system_name": _text(fields.get("system_name")) or None,
        "availability": hardware.availability(_text(fields.get("status"))),
        "node_count": _text(fields.get("number_of_nodes")) or None,
        # Systems of processors alone say 0, or leave both accelerator fields open.
        "accelerators_per_node": per_node or (None if accelerator else 0),
        "stated_accelerator": accelerator or None,
        "stated_memory_gb": hardware.accelerator_memory_gb(memory),
    }


def is_datacenter(system_type: str) -> bool:
    """Whether a system is more than one of the edge. Some are entered as both."""
    return system_type.strip().lower() != "edge"


def read_stacks(data: bytes, benchmarks: Collection[str]) -> dict[str, dict[str, str | None]]:
    """The software of each of a round's benchmarks, if a system file lists it per benchmark."""
    fields, labels = read_object(data), BenchmarkLabels(benchmarks)
    if not any(labels.is_labelled(_text(fields.get(key))) for key in _SOFTWARE_KEYS):
        return {}
    return {name: software_versions(*_software_texts(fields, name, labels)) for name in benchmarks}


def read_scaling_factor(data: bytes) -> object:
    return read_object(data).get("scaling_factor")


def _software_texts(
    fields: dict[str, object], benchmark: str, labels: BenchmarkLabels
) -> list[str]:
    return [labels.text_for(benchmark, _text(fields.get(key))) for key in _SOFTWARE_KEYS]


def read_object(data: bytes, *, keep_keys: bool = False) -> dict[str, object]:
    """A JSON object as people write it. Its keys are tidied, unless they are names to keep."""
    text = decode(data)
    if re.search(_TRAILING_COMMA, text):
        text = _STRING_OR_TRAILING_COMMA.sub(lambda match: match[1] or "", text)
    try:
        # Numbers stay text, so that version 2.10 does not become 2.1.
        document = json.loads(text, strict=False, parse_float=str, parse_int=str)
    except json.JSONDecodeError as error:
        raise BadFileError(f"not valid JSON: {error.msg}", error.lineno) from error
    except RecursionError as error:
        raise BadFileError("nested too deeply to be read") from error
    if not isinstance(document, dict):
        raise BadFileError("not a JSON object")
    return document if keep_keys else {_key(key): value for key, value in document.items()}


@lru_cache(maxsize=1024)
def _key(typed: str) -> str:
    key = re.sub(r"[\s-]+", "_", typed.strip().lower())
    return _MISSPELT_KEYS.get(key, key)


def _text(value: object) -> str:
    """A field as one line of text; empty where it says that it is unknown."""
    if isinstance(value, dict):
        value = " | ".join(f"{key}: {_joined(entry)}" for key, entry in value.items())
    text = " ".join(_joined(value)[:MAX_FIELD_CHARACTERS].split())
    return "" if text.lower() in _UNKNOWN else text


def _joined(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{k}: {v}" for k, v in value.items() if isinstance(v, str))
    if isinstance(value, list):
        return ", ".join(item for item in value if isinstance(item, str))
    return str(value)
