"""Reads the tables of nccl-tests, and what NCCL says of its network with NCCL_DEBUG=INFO."""

import re
from itertools import islice
from pathlib import Path

from trainrank.host import Collective, Host
from trainrank.recorder import allowed
from trainrank.sources.logs.scan import BLOCK_BYTES, raw_blocks, whole_lines

ALL_REDUCE = "all_reduce"
# NCCL sets up its network as a job starts.
_STARTS_WITHIN_BYTES = 64 * 2**20
_TELLING = re.compile(
    rb"Using network|via (?:NET|P2P|SHM)|rovider is|set by environment|nNodes|NCCL version"
)
_START = re.compile(r"^(?:# Collective test starting: (\w+?)(?:_perf)?\n)?# nThread", re.M)
_RANK = re.compile(r"# +Rank +(\d+) .{0,40}? on +(\S+) device +\d+ \[\S+\] (.+)")
# Size, count, type, perhaps the operation and the root, then time, algbw and busbw.
_ROW = re.compile(
    r"^(\d{1,15}) +\d+ +[a-z]\w+ +(?:[a-z]+ +)?(?:(-?\d+) +)?"
    r"\d[\d.e+]* +(\d{1,6}\.\d+) +(\d{1,6}\.\d+) +\S",
    re.M,
)
_FAILURE = re.compile(
    r"Test (?:NCCL|CUDA) failure \S+ '([^'(/\n]+)|Out of bounds values : \d+ FAILED|Test timeout"
)


def read_tests(text: str) -> Host:
    # NCCL's own lines land anywhere, also in the middle of a row.
    text = re.sub(r"[A-Za-z][\w.-]{0,63}:\d+:\d+ \[\d+\] NCCL INFO .*\n", "\0", text)
    head, *parts = _START.split(re.sub("(?m)^\0+", "", text).replace("\0", " "))
    sweeps = list(zip(parts[::2], parts[1::2], strict=True)) or [(None, head)]
    return Host(tests=[_sweep(name, sweep) for name, sweep in sweeps])


def _sweep(name: str | None, text: str) -> Collective:
    ranks = {rank: (node, gpu.strip()) for rank, node, gpu in _RANK.findall(text)}
    rows = {int(row[0]): row for row in _ROW.findall(text)}
    failure = _FAILURE.search(text)
    reason = failure and (failure[1] or failure[0]).strip()
    return Collective(
        name or _guess_name(text, len(ranks), rows[max(rows)] if rows else None),
        next((gpu for _, gpu in ranks.values()), None),
        len(ranks),
        list(dict.fromkeys(node for node, _ in ranks.values())),
        {size: float(row[3]) for size, row in rows.items()},
        reason or (None if rows else "it printed no result"),
        stops_early=_stops_early(text, max(rows, default=0)),
    )


def _stops_early(text: str, size: int) -> bool:
    asked = re.findall(r"maxBytes (?:to )?(\d{1,18})", text)
    return bool(asked and "# Out of bounds" not in text and 2 * size <= int(asked[-1]))


def _guess_name(text: str, ranks: int, row: tuple[str, ...] | None) -> str:
    """Older versions name no collective. Only all-reduce sums and has this ratio of bandwidths."""
    if row and float(row[2]):
        ratio = float(row[3]) / float(row[2])
        fits = abs(ratio / (2 - 2 / ranks) - 1) < 0.03 if ranks > 1 else ratio > 1.1
        if fits and row[1] in ("", "-1") and (ratio > 1.1 or " sum " in text):
            return ALL_REDUCE
    return "collective"


def read_debug_lines(text: str) -> Host:
    networks = re.findall(r"NCCL INFO Using network (\w[\w -]{0,30})", text)
    crossings = re.findall(r"\] via NET/(.{1,80})", text)
    nodes = {int(count) for count in re.findall(r" nNodes (\d{1,6}) ", text)}
    hosts = set(re.findall(r"(?<![\w.-])([\w.-]{1,64}):\d+:\d+ \[\d+\] NCCL INFO", text))
    networks = [name.strip() for name in networks] or [path.split("/")[0] for path in crossings]
    version = re.search(r"NCCL version (\d+\.\d+\.\d+)", text)
    variables = re.findall(
        r"NCCL INFO (NCCL_\w+) set by environment to (\S{1,80}?)\.?$", text, re.M
    )
    # NCCL's plugin for EFA and Slingshot can itself fall back to TCP.
    networks += ["Socket"] * bool(
        re.search(r"NET/OFI Selected [Pp]rovider is (?:tcp|sockets)", text)
    )
    is_tcp = any(name.endswith("Socket") for name in networks)
    direct = [] if is_tcp else ["GDRDMA" in path for path in crossings]
    is_local = nodes or re.search(r"\] via (?:P2P|SHM)", text)
    spans = bool(crossings) or len(hosts) > 1 or max(nodes, default=0) > 1
    return Host(
        # One process on sockets holds back all.
        transport="Socket" if "Socket" in networks else next(iter(networks), None),
        spans_nodes=spans if spans or is_local else None,
        uses_gpu_direct=any(direct) if direct else None,
        variables=allowed(dict(variables)) if networks or variables else None,
        versions={"nccl_version": version[1]} if version else {},
    )


def debug_lines(path: Path) -> str:
    """Those lines of a log of any size that `read_debug_lines` uses."""
    lines: dict[bytes, None] = {}
    with path.open("rb") as file:
        blocks = whole_lines(raw_blocks(file), file.peek(2))
        for block in islice(blocks, _STARTS_WITHIN_BYTES // BLOCK_BYTES):
            if b"NCCL " in block:
                lines |= dict.fromkeys(filter(_TELLING.search, block.splitlines()))
    return b"\n".join(line[:2000] for line in lines).decode(errors="replace")
