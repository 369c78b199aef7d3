"""Finds the job within a recorded command line: its script, its options, and its launcher's."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from trainrank.host_settings import FLAG
from trainrank.recorder import HIDDEN

# These hand the job to a daemon, so the recorder sees only them.
_REMOTE = {"srun", "ssh", "docker", "podman", "kubectl", "pdsh"}
_WRAPPER = re.compile(
    r"python[\d.]*|(?:ba|z)?sh|env|nice|time|timeout|nohup|stdbuf|taskset|numactl|srun|mpirun"
    r"|mpiexec|torchrun|deepspeed|accelerate|uv|torch\.distributed\.\w+|[-\d\[].*|.*=.*"
)


@dataclass(frozen=True)
class Job:
    """A job as its command line names it. It runs elsewhere if srun or the like starts it."""

    name: str
    arguments: dict[str, str]
    # The options before the script, as torchrun's --nnodes.
    launcher: dict[str, str]
    runs_elsewhere: bool


def job_of(command: list[str]) -> Job:
    names = [PurePosixPath(word).name for word in command]
    own = [n for n, name in enumerate(names) if name and not _WRAPPER.fullmatch(name)]
    scripts = [n for n in own if names[n].endswith((".py", ".sh")) or command[n - 1] == "-m"]
    programs = [n for n in own if not (n and command[n - 1].startswith("--"))]
    place = next(iter(scripts or programs), 0)
    return Job(
        re.sub(r"\.(?:py|sh)$", "", names[place]) if names else "job",
        _options(command[place + 1 :]),
        {name.replace("_", "-"): value for name, value in _options(command[:place]).items()},
        not _REMOTE.isdisjoint(names[: place + 1]),
    )


def _options(words: list[str]) -> dict[str, str]:
    """Each option's value, with Hydra's a.b=c as --a.b. Bare words are the `arguments`."""
    values: dict[str, list[str]] = {}
    option = "arguments"
    for word in words:
        name, equals, value = word.partition("=")
        if equals:
            values[name if name.startswith("-") else f"--{name.lstrip('+')}"] = [value]
            option = "arguments"
        elif re.match(r"--?[A-Za-z]", word):
            values[option := word] = []
        else:
            values.setdefault(option, []).append(word)
    joined = {name: " ".join(own) or FLAG for name, own in values.items()}
    return {name: value for name, value in joined.items() if value.replace(HIDDEN, "").strip()}
