"""Reads what any job's log may hold around its framework: hardware, versions, nodes and errors."""

import re
from pathlib import PurePosixPath

from trainrank.sources.logs.events import (
    Facts,
    Failure,
    Process,
    Setup,
    always,
    rule,
    whole,
)

_VERSION = r"\d{1,4}(?:\.\d{1,4}){1,3}"
_CHIP = r"(?P<accelerator>[A-Za-z][\w ()-]{2,60}?)"
_HOST = r"[A-Za-z0-9][\w.-]{0,62}"
_AS_PRINTED = (
    *("accelerator", "job_id", "driver_version", "cuda_version", "nccl_version"),
    "container_version",
)
# Slurm's default name, PBS's, and the usual --output=%x-%j.out.
_JOB_IN_NAME = re.compile(
    r"slurm[-_](\d+(?:_\d+)?)\b|.+\.[oe](\d{3,})$|(?:.*[-_.])?(\d{5,9})\.(?:out|err)$"
)
_DATE = re.compile(r"(?:20)?[23]\d(?:0\d|1[012])[0-3]\d")

RULES = (
    rule("GPU 0: ", rf"GPU 0: {_CHIP}(?: \(UUID|[\r\n])"),
    rule("using a CUDA device", rf"using a CUDA device \('{_CHIP}'\)"),
    # nvidia-smi cuts a long name short with dots, which this leaves alone.
    rule("|   0  ", rf"\|   0  (?=NVIDIA|Tesla){_CHIP} +O(?:n|ff) +\|"),
    rule(
        "Driver Version: ",
        rf"Driver Version: (?P<driver_version>{_VERSION}) +CUDA Version: (?P<smi>{_VERSION})",
    ),
    rule(
        "NCCL version ",
        rf"NCCL version (?P<nccl_version>{_VERSION})(?:\+cuda(?P<cuda_version>{_VERSION}))?",
    ),
    rule("NVIDIA Release ", r"NVIDIA Release (?P<container_version>\d\d\.\d\d)\b"),
    rule(
        "cudaDriverVersion",
        rf"(?<![\w.-])({_HOST}):(\d{{1,9}}):\d+ \[\d+\] NCCL INFO cudaDriverVersion",
        lambda match: Process(match[1], int(match[2])),
    ),
    rule("WORLD INFO DICT", r"WORLD INFO DICT: \{(?P<deepspeed_hosts>[^{}]+)\}"),
    rule("SLURM_", r"\bSLURM_JOB_?ID ?[=:] ?(?P<job_id>\d{1,12})\s"),
    rule("SLURM_", r"\bSLURM_(?:JOB_)?NODELIST ?[=:] ?(?P<hosts>\w[\w.,\[\]-]{0,400})\s"),
    rule(" CANCELLED AT ", r"\*\*\* (?:JOB|STEP) (?P<job_id>\d{1,12})\b"),
    rule(
        ("out of memory", "OutOfMemoryError", "RESOURCE_EXHAUSTED"),
        r"(?:CUDA|HIP|XPU|NPU)(?: error:)? out of memory|OutOfMemoryError"
        r"|RESOURCE_EXHAUSTED.{0,200}(?:memory|allocat)",
        always(Failure("out_of_memory")),
    ),
    rule(
        ("found NaN in local", "Unexpected result nan", "Unexpected result inf"),
        read=always(Failure("diverged")),
    ),
    rule(
        ("ChildFailedError", "exits with return code", "Exited with exit code", " CANCELLED AT "),
        read=always(Failure("failed")),
    ),
    rule("Traceback (most recent call last)", read=always(Failure("failed", ends_launch=False))),
)


def describe(facts: Facts, processes: set[Process], count: int | None) -> Setup:
    setup: Setup = {name: facts[name] for name in _AS_PRINTED if name in facts}
    if "smi" in facts:
        setup["cuda_supported"] = facts["smi"]
    hosts = re.findall(rf"'({_HOST})': \[", facts.get("deepspeed_hosts", ""))
    # A file may hold one node's output only, so NCCL's lines count if every process is there.
    if len(processes) == count:
        hosts = sorted({process.host for process in processes})
    if hosts:
        return setup | {"hosts": ",".join(hosts), "node_count": len(hosts)}
    return setup | ({"hosts": facts["hosts"]} if "hosts" in facts else {})


def job_in_name(path: str) -> str | None:
    found = _JOB_IN_NAME.match(PurePosixPath(path).name)
    if found is None or found[3] is None:
        return found and (found[1] or found[2])
    # A name may as well end in a date, a sequence length or a count of steps.
    number = whole(found[3]) or 0
    return None if _DATE.fullmatch(found[3]) or not (number % 1000 and number % 1024) else found[3]
