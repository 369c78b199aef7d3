"""Reads the output of torch.utils.collect_env and nvidia-smi -q into fields of runs."""

import re
from pathlib import Path

from trainrank.agreement import agreed
from trainrank.catalog.spellings import is_same_accelerator
from trainrank.decoding import decode
from trainrank.errors import BadFileError, UserError
from trainrank.files import MAX_DOCUMENT_BYTES
from trainrank.host import KERNEL_VERSION, Environment
from trainrank.sources.mlperf.hardware import host_processor
from trainrank.sources.mlperf.software import software_versions

COLLECT_ENV, NVIDIA_SMI = "torch.utils.collect_env output", "nvidia-smi -q output"
# How much of a file `environment_kind` needs.
HEAD_BYTES = 2**16
_VERSION = r"(\d+(?:\.\d+)+)"
# Where a field has several patterns, the first that is found counts.
_COLLECT_ENV = {
    "accelerator": [r"^(?:GPU \d+|GPU models and configuration): *(?!Could not|No CUDA)(\S.*)"],
    "framework_version": [r"^PyTorch version: (\d\S*)"],
    "cuda_version": [rf"^CUDA used to build PyTorch: {_VERSION}"],
    "rocm_version": [rf"^ROCM used to build PyTorch: {_VERSION}"],
    "driver_version": [rf"^Nvidia driver version: {_VERSION}"],
    "cudnn_version": [rf"nvidia-cudnn-cu\d+=={_VERSION}", rf"libcudnn\.so\.{_VERSION}"],
    "nccl_version": [rf"nvidia-nccl-cu\d+=={_VERSION}"],
    "kernel_version": [rf"^Python platform: Linux-({KERNEL_VERSION})"],
    "operating_system": [r"^OS: (.+)"],
    "hypervisor": [r"^Hypervisor vendor: +(.+)"],
    "host_processor": [r"^Model name: +(.+)"],
    "host_processors_per_node": [r"^Socket\(s\): +(\d+)"],
    "host_processor_cores": [r"^Core\(s\) per socket: +(\d+)"],
}
# Only the first limit under "Power Readings" is the GPU's; the next is the whole module's.
_POWER = r"^    (?:GPU )?Power Readings *\n(?: {8}.*\n){0,9}? {8}%s +: (\d+)(?:\.\d+)? W"
_NVIDIA_SMI = {
    "accelerator": [r"^ +Product Name +: (.+)"],
    "driver_version": [rf"^Driver Version +: {_VERSION}"],
    "cuda_supported": [rf"^CUDA Version +: {_VERSION}"],
    "power_cap_w": [_POWER % "(?:Current )?Power Limit"],
    "tdp_w": [_POWER % "Max Power Limit"],
}


def environment_kind(head: str) -> str | None:
    if re.search(r"^PyTorch version: .*\nIs debug build", head.replace("\r", ""), re.M):
        return COLLECT_ENV
    return NVIDIA_SMI if "=NVSMI LOG=" in head else None


def read_environment_files(paths: list[Path]) -> list[Environment]:
    environments = []
    for path in (path for path in paths if path.stat().st_size < MAX_DOCUMENT_BYTES):
        try:
            environments.append(read_environment(decode(path.read_bytes())))
        except BadFileError as error:
            raise UserError(f"{path}, line {error.line}: {error}.") from error
    return by_accelerator(environments)


def read_environment(text: str) -> Environment:
    text = text.replace("\r", "")
    is_smi = "=NVSMI LOG=" in text
    found = {
        name: next(filter(None, (re.findall(pattern, text, re.M) for pattern in patterns)), [])
        for name, patterns in (_NVIDIA_SMI if is_smi else _COLLECT_ENV).items()
    }
    fields = agreed({name: map(str.strip, values) for name, values in found.items()})
    if "accelerator" in fields:
        # nvidia-smi may have been run in a loop.
        reports = max(text.count("=NVSMI LOG="), 1)
        fields["accelerators_per_node"] = str(len(found["accelerator"]) // reports)
    if "framework_version" in fields:
        fields["framework"] = "pytorch"
    return with_short_names(fields)


def with_short_names(fields: Environment) -> Environment:
    """The fields with the system and the processor named as in MLPerf's results: Ubuntu 22.04."""
    system = software_versions("", "", fields.get("operating_system", ""))["operating_system"]
    short = {
        "operating_system": system,
        "host_processor": host_processor(fields.get("host_processor", "")),
    }
    return fields | {field: name for field, name in short.items() if name}


def by_accelerator(environments: list[Environment]) -> list[Environment]:
    """One environment for each kind of accelerator, with the fields that its files agree on."""
    groups: list[list[Environment]] = []
    for environment in environments:
        for group in groups:
            names = [e["accelerator"] for e in (*group, environment) if "accelerator" in e]
            if all(is_same_accelerator(names[0], name) for name in names):
                group.append(environment)
                break
        else:
            groups.append([environment])
    return [_merged(group) for group in groups]


def _merged(group: list[Environment]) -> Environment:
    names = dict.fromkeys(name for environment in group for name in environment)
    return agreed({name: [e.get(name) for e in group] for name in names})
