"""Finds the lines of a log that some rule reads, a block at a time, in constant memory."""

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import BinaryIO

from stringzilla import find

from trainrank.sources.logs.events import Event, Rule

BLOCK_BYTES = 2**19
# Of a longer line, only this much before and after a keyword is read.
_BEFORE, _AFTER = 1024, 2**15
# Also where a terminal or syslog has dropped or spelled out the escape byte, which rich needs.
_COLOUR = re.compile(r"\x1b\[[0-9;?]{0,30}[A-Za-z]|(?:\^\[|#033|\\u001b|\\x1b)?\[[0-9;]{1,30}m")
_COLOUR_END = re.compile(r"\[[0-9;]{1,30}m")


def raw_blocks(file: BinaryIO) -> Iterator[bytes]:
    return iter(partial(file.read, BLOCK_BYTES), b"")


def whole_lines(blocks: Iterable[bytes], first_bytes: bytes) -> Iterator[bytes]:
    """The blocks, cut after a line instead, unless that line is longer than a block."""
    if first_bytes.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        blocks = codecs.iterencode(codecs.iterdecode(blocks, "utf-16", "replace"), "utf-8")
    rest = b""
    for block in blocks:
        end = block.rfind(b"\n") + 1 or block.rfind(b"\r") + 1
        if end or len(rest) >= BLOCK_BYTES:
            yield rest + block[:end]
            rest = b""
        rest += block[end:]
    yield rest


def events_in(block: bytes, rules: Sequence[Rule]) -> Iterator[tuple[int, str, Event]]:
    """What the rules read in a block, in order, each with its line's offset and plain text."""
    # A search for a few bytes is a hundred times as fast as a pattern on every line.
    has_returns = b"\r" in block
    hits = {
        (start, place, end)
        for place, rule in enumerate(rules)
        for keyword in rule.keywords
        for start, end in _lines_with(block, keyword, rule.lines, has_returns)
    }
    for start, place, end in sorted(hits):
        text, rule = without_colours(block[start:end].decode(errors="replace")), rules[place]
        for match in rule.pattern.finditer(text):
            if (event := rule.read(match)) is not None:
                yield start, text, event


def without_colours(text: str) -> str:
    # Only for speed: most logs have no colour, and the full pattern tries every character.
    return _COLOUR.sub("", text) if "\x1b" in text or _COLOUR_END.search(text) else text


def _lines_with(
    block: bytes, keyword: bytes, lines: int, has_returns: bool
) -> Iterator[tuple[int, int]]:
    """The spans of the lines that hold the keyword. A carriage return ends a line too."""
    end = 0
    while (at := find(block, keyword, end)) >= 0:
        floor, end, ceiling = max(at - _BEFORE, end), at, min(at + _AFTER, len(block))
        start = block.rfind(b"\n", floor, at) + 1 or floor
        for _ in range(lines):
            end = block.find(b"\n", end, ceiling) + 1 or ceiling
        if has_returns and lines == 1:
            start = block.rfind(b"\r", start, at) + 1 or start
            end = block.find(b"\r", at, end) + 1 or end
        yield start, end
