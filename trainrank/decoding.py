"""Turns the bytes of users' files into text, and refuses a file that mixes encodings."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

from trainrank.errors import BadFileError

BLOCK_BYTES = 4 * 2**20
NOT_TEXT = "has zero bytes: it is half written, or not text"
_MIXED = "mixes two encodings, UTF-8 and Windows-1252; retype this line's accents and symbols"
_CODECS = "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be cp1252"
_ASCII_AS_LETTERS = bytes.maketrans(bytes(range(1, 128)), b"x" * 127)
# Latin, Greek, a symbol, or a word in any script. Any other lone character can be Windows-1252
# that is valid UTF-8 by chance, as the end of „groß“ is.
_SURELY_UTF8 = (
    r"[\x80-\u021f\u0300-\u033f\u0380-\u03ff\u1e00-\u2bff\ufeff\U0001f000-\U0001ffff]"
    r"|[^\0-\x7f\ufffd]{2}"
)


def _detect_encoding(data: bytes) -> str | None:
    """The name of the data's codec; None for binary data, and for ASCII, which settles nothing."""
    if data.isascii() and b"\0" not in data:
        return None
    # Imported here, because most commands read nothing but ASCII.
    from chardet import detect

    # chardet expects prose: it takes a file for binary by zero padding, or by a start like "BM".
    prose = data.translate(_ASCII_AS_LETTERS).replace(b"\0" * 4, b"")
    found = detect(prose, max_bytes=len(data), include_encodings=_CODECS.split())["encoding"]
    return None if found in (None, "ascii") else codecs.lookup(str(found)).name


class Decoder:
    """Decodes a file block by block, in the encoding of its first block that is not ASCII."""

    def __init__(self) -> None:
        self.encoding: str | None = None
        self._codec: codecs.IncrementalDecoder = codecs.getincrementaldecoder("utf-8")()

    def decode(self, block: bytes, line: int = 1, *, is_last: bool = False) -> str:
        """The text of a block that starts on `line`. Mixed encodings raise BadFileError."""
        if not self.encoding and (found := _detect_encoding(block)):
            errors = "strict" if found.startswith("utf-8") else "replace"
            self.encoding, self._codec = found, codecs.getincrementaldecoder(found)(errors)
        if self.encoding == "cp1252" and not block.decode(errors="ignore").isascii():
            _refuse_if_mixed(block, line)
        try:
            return self._codec.decode(block, is_last)
        except UnicodeDecodeError as error:
            is_cut = error.reason == "unexpected end of data"
            reason = "is cut off within a character, or mixes encodings" if is_cut else _MIXED
            line += error.object.count(b"\n", 0, error.start)
            raise BadFileError(NOT_TEXT if b"\0" in block[:4096] else reason, line) from error


def _refuse_if_mixed(block: bytes, line: int) -> None:
    """Raises if a block of Windows-1252 holds UTF-8 too, naming a line in the rarer of the two."""
    text = block.decode(errors="replace")
    if utf8 := re.search(_SURELY_UTF8, text):
        is_mostly_utf8 = 0 < text.count("\ufffd") <= len(re.findall(_SURELY_UTF8, text))
        line += text.count("\n", 0, text.index("\ufffd") if is_mostly_utf8 else utf8.start())
        raise BadFileError(NOT_TEXT if b"\0" in block[:4096] else _MIXED, line)


def decode(data: bytes) -> str:
    """The text of a whole file in UTF-8, UTF-16, UTF-32 or Windows-1252."""
    return Decoder().decode(data, is_last=True)


def preview(data: bytes) -> str:
    """Decodes data for a keyword search. It never raises, so `data` may be cut off or binary."""
    return data.decode(_detect_encoding(data) or "utf-8", errors="replace")


def read_blocks(path: Path, size: int) -> Iterator[bytes]:
    """Reads a file in blocks, each extended past a non-ASCII end so that its encoding shows."""
    with path.open("rb") as file:
        while block := file.read(size):
            while block[-1] > 127 and len(block) < size + 4 and (more := file.read(1)):
                block += more
            yield block


def file_encoding(path: Path) -> str:
    """The codec in which to open a text file, after a check that all of it is in that one."""
    decoder, line = Decoder(), 1
    for block in read_blocks(path, BLOCK_BYTES):
        line += decoder.decode(block, line).count("\n")
    decoder.decode(b"", line, is_last=True)
    return decoder.encoding or "utf-8"
