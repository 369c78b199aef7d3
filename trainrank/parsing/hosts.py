"""Expands lists of hosts as Slurm writes them, such as node[01-04,07],login1.

python-hostlist is under the GPL. ClusterShell loses the order, and takes some signs for operators.
"""

import re
from itertools import product
from math import prod

MOST_HOSTS = 65_536
_LONGEST_TEXT = 2**20
_LONGEST_NAME = 253
_ENTRY = re.compile(r"(?:[\w.:-]|\[[^\[\]]*+\])++", re.ASCII)
_RANGE = re.compile(r"\s*(\d{1,18})(?:-(\d{1,18}))?\s*", re.ASCII)


def expand_hosts(text: str) -> list[str]:
    """Each host once, in the order written. Raises ValueError for a malformed or a huge list."""
    if len(text) > _LONGEST_TEXT:
        raise ValueError(f"is longer than {_LONGEST_TEXT:,} characters")
    if not re.fullmatch(rf"(?:{_ENTRY.pattern}|[,\s])*+", text, re.ASCII):
        raise ValueError("is not a list of hosts such as node[01-04,07]")
    hosts: list[str] = []
    for entry in _ENTRY.findall(text):
        hosts += _expand(entry, MOST_HOSTS - len(hosts))
    return list(dict.fromkeys(hosts))


def _expand(entry: str, most: int) -> list[str]:
    # Plain text and the insides of brackets alternate.
    parts = re.split(r"[\[\]]", entry)
    brackets = [[_range(item) for item in part.split(",")] for part in parts[1::2]]
    if len("0".join(parts[::2])) > _LONGEST_NAME:
        raise ValueError(f"has a name of more than {_LONGEST_NAME} characters")
    if prod(sum(len(numbers) for numbers, _ in ranges) for ranges in brackets) > most:
        raise ValueError(f"names more than {MOST_HOSTS:,} hosts")
    choices = [
        [f"{n:0{width}}" for numbers, width in ranges for n in numbers] for ranges in brackets
    ]
    template = "{}".join(parts[::2])
    return [template.format(*numbers) for numbers in product(*choices)]


def _range(text: str) -> tuple[range, int]:
    """The numbers of 07 or 01-04, and their width, which is that of the first."""
    found = _RANGE.fullmatch(text)
    if not found or not (numbers := range(int(found[1]), int(found[2] or found[1]) + 1)):
        raise ValueError("has brackets without a rising range such as [01-04]")
    return numbers, len(found[1])
