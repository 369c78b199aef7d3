"""Recognises the pasted output of tools, and works out which host each file describes."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path, PurePosixPath

from trainrank.decoding import preview
from trainrank.host import Gpu, Host
from trainrank.rows import grouped
from trainrank.sources.hosts import gpus, linux, nccl, pci
from trainrank.sources.hosts.environment import (
    COLLECT_ENV,
    HEAD_BYTES,
    NVIDIA_SMI,
    read_environment,
)
from trainrank.sources.logs.scan import without_colours

MAX_BYTES, _MOST_AT_START_BYTES = 64 * 2**20, 2 * 2**20
_TESTS, DEBUG_LINES = "nccl-tests output", "a log with NCCL's lines"
# What mpirun --tag-output and kubectl logs --timestamps put before each line.
_TAG = re.compile(r"^(?:\[[\w@.,-]{1,99}\]<std(?:out|err)>:|\d{4}-\d\d-\d\dT[\d:.]{8,20}Z )", re.M)
# As pdsh and clush start each line.
_PREFIX = re.compile(r"([A-Za-z\d][\w.-]{0,62}):(?: (.*))?")
# Words of a file's name that tell its tool, and not its host.
_TOOL_WORDS = re.compile(
    r"(?<![a-z\d])(?:nvidia|amd|smi|q|query|topo|topology|m|lspci|pci|v+|lscpu|cpu|numactl|numa|h"
    r"|proc|kernel|cmdline|collect|env|linux|sysfs|df|shm|ibstat|static|full|output|txt|log|out)"
    r"(?![a-z\d])",
    re.I,
)


def _read_collect_env(text: str) -> Host:
    fields = read_environment(text.replace("=NVSMI LOG=", ""))
    named = [Gpu(fields.get("accelerator", ""))] * int(fields.get("accelerators_per_node", 0))
    versions = {n: v for n, v in fields.items() if n.endswith(("_version", "_system"))}
    return Host(has_accelerators=bool(named) or None, gpus=named, versions=versions)


# Each kind's sign and reader. Where two know the same thing, the earlier one counts.
_KINDS: dict[str, tuple[str, Callable[[str], Host]]] = {
    NVIDIA_SMI: (
        rf"=NVSMI LOG=|^GPU [\dA-F]{{8}}:[\dA-F:.]{{7}}$|^{gpus.NO_HANDLE}",
        gpus.read_query,
    ),
    "amd-smi static output": (r'^MARKET_NAME: |"market_name": ', gpus.read_amd),
    COLLECT_ENV: (r"^PyTorch version: .*\n\s*Is debug build", _read_collect_env),
    "nvidia-smi topo -m output": (r"^GPU0[ \t]+X(?:\s|$)", gpus.read_topology),
    "lspci output": (rf"{pci.DEVICE.pattern}|^ACSCtl:", pci.read_lspci),
    "lscpu output": (
        r"^(?:CPU op-mode\(s\)|On-line CPU\(s\) list|Socket\(s\)):",
        linux.read_lscpu,
    ),
    "numactl -H output": (r"^available: \d+ nodes", linux.read_numactl),
    "Linux's settings": (
        r"^/(?:proc|sys)/\S+:|^kernel\.numa_balancing = |^\S{0,99}scaling_governor:",
        linux.read_files,
    ),
    "a kernel's command line": (linux.COMMAND_LINE, linux.read_command_line),
    "df output": (linux.SHARED_MEMORY, linux.read_shared_memory),
    "ibstat output": (r"^Physical state: \w+", linux.read_ibstat),
    _TESTS: (r"^# nThread|^#.* algbw +busbw", nccl.read_tests),
    DEBUG_LINES: (r"NCCL INFO ", nccl.read_debug_lines),
}


@dataclass(frozen=True)
class Evidence:
    """What one file says of one host, and the kinds of output that it holds."""

    kinds: list[str]
    host: Host

    @property
    def is_of_machine(self) -> bool:
        return not {_TESTS, DEBUG_LINES}.issuperset(self.kinds)

    @property
    def once_a_host(self) -> set[str]:
        """The kinds that a host has only one of. It may have many tests."""
        if COLLECT_ENV in self.kinds:
            # It has lscpu's output in it.
            return {COLLECT_ENV}
        return set(self.kinds) - ({_TESTS, DEBUG_LINES} if _TESTS in self.kinds else set())


def kinds_in(text: str) -> list[str]:
    """The kinds of output in a text, which may be a whole session at a terminal."""
    return list(dict.fromkeys(k for own in _texts_by_host(text).values() for k in _kinds(own)))


def _kinds(text: str) -> list[str]:
    return [kind for kind, (sign, _) in _KINDS.items() if re.search(sign, text, re.M)]


def read_evidence(text: str, file: str) -> list[Evidence]:
    found = []
    for name, own in _by_report(_texts_by_host(text), PurePosixPath(file).name):
        if kinds := _kinds(own):
            host = merged([Host(name, file), *(_KINDS[kind][1](own) for kind in kinds)])
            tests = [replace(test, file_name=PurePosixPath(file).name) for test in host.tests]
            found.append(Evidence(kinds, replace(host, tests=tests)))
    return found


def read_log(path: Path, file: str) -> Host | None:
    """What a job's log of any size says of its host: NCCL's network, and what it printed first."""
    with path.open("rb") as opened:
        start = opened.read(HEAD_BYTES)
        has_more = any(kind != DEBUG_LINES for kind in kinds_in(preview(start)))
        start = start + opened.read(_MOST_AT_START_BYTES) if has_more else b""
    said = nccl.read_debug_lines(without_colours(nccl.debug_lines(path)))
    printed = [one.host for one in read_evidence(preview(start), file)]
    if not (said.transport or printed):
        return None
    return merged([Host(PurePosixPath(file).name, file), said, *printed])


def merged(hosts: Iterable[Host]) -> Host:
    return reduce(Host.completed_by, hosts, Host())


def _texts_by_host(text: str) -> dict[str, str]:
    """The text without colours, indents and blank lines; by host, if lines start with one."""
    plain = _TAG.sub("", without_colours(text)).replace("\xa0", " ")
    lines = [line.strip() for line in plain.splitlines()]
    lines = list(filter(None, lines))
    matches = list(filter(None, map(_PREFIX.fullmatch, lines)))
    by_host = grouped(matches, lambda match: match[1])
    texts = {
        name: "\n".join((match[2] or "").strip() for match in own) for name, own in by_host.items()
    }
    if len(matches) >= 0.9 * len(lines) and any(map(_kinds, texts.values())):
        return texts
    return {"": "\n".join(lines)}


def _by_report(texts: dict[str, str], file: str) -> Iterator[tuple[str, str]]:
    """A loop over ssh writes several hosts' output with nothing to name them."""
    for name, text in texts.items():
        parts = gpus.separate_reports(text)
        for number, part in enumerate(parts, 1):
            yield f"{name or file}, report {number}" if parts[1:] else name, part


def by_host(found: list[Evidence]) -> list[list[Evidence]]:
    """Groups the evidence. A folder is one host, until it holds one tool's output twice."""
    named = grouped((one for one in found if one.host.name), lambda one: one.host.name)
    loose = (one for one in found if not one.host.name)
    folders = grouped(loose, lambda one: PurePosixPath(one.host.file).parent)
    return [*named.values(), *(group for own in folders.values() for group in _in_folder(own))]


def _in_folder(found: list[Evidence]) -> list[list[Evidence]]:
    if _is_one_host(found):
        return [found]
    namesakes = grouped(found, lambda one: _own_words(one.host.file)).values()
    return [g for own in namesakes for g in ([own] if _is_one_host(own) else [[e] for e in own])]


def _is_one_host(found: list[Evidence]) -> bool:
    counts = Counter(kind for one in found for kind in one.once_a_host)
    names = {one.host.accelerator for one in found if one.host.gpus}
    is_described = any(one.is_of_machine for one in found)
    return is_described and set(counts.values()) == {1} and len(names) < 2


def _own_words(file: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", _TOOL_WORDS.sub("", PurePosixPath(file).name)))


def hosts_of(found: list[Evidence]) -> list[Host]:
    """One host for each group of evidence, named by its output, its files or its folder."""
    order = list(_KINDS)
    hosts = []
    for group in by_host(found):
        ordered = sorted(group, key=lambda one: order.index(one.kinds[0]))
        host = replace(merged(one.host for one in ordered), file=group[0].host.file)
        hosts.append(replace(host, name=host.name or _name_of([one.host.file for one in group])))
    return hosts


def _name_of(files: list[str]) -> str:
    first, words = PurePosixPath(files[0]), set(map(_own_words, files))
    if len(files) == 1 and words != {""}:
        return first.name
    return (words.pop() if len(words) == 1 else "") or first.parent.name or first.name
