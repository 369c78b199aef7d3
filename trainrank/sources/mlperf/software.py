"""Turns the prose of a system file's software fields into names and versions."""

import re

from trainrank.agreement import sole_value
from trainrank.host import KERNEL_VERSION

_FRAMEWORKS = {
    "dgl": r"dgl",
    "hstu": r"hstu",
    "hugectr": r"hugectr",
    "jax": r"jax|\bpax|maxtext|maxdiffusion|tunix",
    "llmboost": r"llmboost",
    # "NeMo Megatron" is an old name of NeMo's.
    "megatron": r"megatron[ _-](?:lm|core|bridge)|(?<!nemo )megatron",
    "mindspore": r"mindspore",
    "mxnet": r"mxnet",
    "nemo": r"nemo",
    "paddlepaddle": r"paddle",
    "popart": r"popart",
    "primus": r"primus",
    "pytorch": r"torch",
    "tensorflow": r"tens?orflow|\btf",
    "tinygrad": r"tinygrad",
}
_VERSION = r"\d+(?:\.\d+)+"
# NVIDIA numbers its containers by year and month.
_CONTAINER = re.compile(r"(?<![\d.])(2\d\.(?:0[1-9]|1[0-2]))(?![\d.])")
# AMD's versions look the same, as in "Primus v26.10".
_AMD_RELEASE = re.compile(r"primus|rocm", re.I)
_STACK_NAMES = {
    "cuda_version": "cuda",
    "cuda_driver_version": "cuda[_ ]driver",
    "driver_version": "nvidia[_ ]kernel[_ ]driver|(?<!cuda[_ ])driver",
    "cudnn_version": "cudnn",
    "nccl_version": "nccl",
    "rocm_version": "rocm",
}
_KERNEL = re.compile(rf"\b(?:kernel(?:_version)?|linux)[: ]+(?:linux )?({KERNEL_VERSION})", re.I)
_OPERATING_SYSTEMS = {
    "Ubuntu": r"ubuntu",
    "Rocky Linux": r"rocky",
    "RHEL": r"red hat|rhel",
    "CentOS": r"centos",
    "Debian": r"debian",
    "SLES": r"suse|sles",
    "EulerOS": r"euleros",
    "AliOS": r"alios",
}


def software_versions(framework: str, stack: str, system: str) -> dict[str, str | None]:
    """A system's software columns. Where a field lists several versions, the column is null."""
    frameworks = [name for name, words in _FRAMEWORKS.items() if re.search(words, framework, re.I)]
    versions = {
        column: _version_of(names, stack) or _version_of(names, framework)
        for column, names in _STACK_NAMES.items()
    }
    containers = [] if _AMD_RELEASE.search(framework) else _CONTAINER.findall(framework)
    kernel = _KERNEL.search(stack) or _KERNEL.search(system)
    return {
        **versions,
        "kernel_version": kernel[1] if kernel else None,
        "framework": "+".join(frameworks) or None,
        "framework_version": _framework_version(frameworks, framework, containers),
        "container_version": sole_value(containers),
        "operating_system": _operating_system(system),
    }


def _version_of(names: str, text: str) -> str | None:
    """The version after a name, as in `cuda_version: 12.4` or `CUDA 12.4`."""
    # Not after a plus: "2.17.1-1+cuda12.1" says what another library was built for.
    name = rf"(?<![a-z_+])(?:{names})(?:[_ ]version)?[:, ]*v?"
    found = re.findall(rf"{name}({_VERSION})(; ?\d)?", text, re.I)
    return None if any(more for _, more in found) else sole_value([version for version, _ in found])


def _framework_version(frameworks: list[str], text: str, containers: list[str]) -> str | None:
    if len(frameworks) != 1:
        return None
    name = f"(?:{_FRAMEWORKS[frameworks[0]]})"
    versions = re.findall(rf"{name}(?: framework)?[ :-]?v?({_VERSION})", text, re.I)
    versions += re.findall(rf"\bv({_VERSION})_{name}", text, re.I)
    return sole_value([version for version in versions if version not in containers])


def _operating_system(text: str) -> str | None:
    host = text.split("container")[0]
    for name, words in _OPERATING_SYSTEMS.items():
        if found := re.search(rf"(?:{words})\D*(\d+(?:\.\d+)*)?", host, re.I):
            return f"{name} {found[1]}" if found[1] else name
    return None
