"""Reads the records of a .wandb file, in which W&B's client logs all that a run does.

The file is a LevelDB log: blocks of 32 KB, filled with checksummed pieces of protobuf messages.
The client has the messages' classes, but its reader is in Go.
"""

import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from trainrank.errors import BadFileError, missing_extra
from trainrank.usage_reports import switch_off_usage_reports

MAX_FILE_BYTES = 8 * 2**30
MAX_RECORD_BYTES = 64 * 2**20
_START = b":W&B\xe1\xbe\x00"
_BLOCK_BYTES = 32_768
# The checksum, length and kind of a piece.
_HEADER = struct.Struct("<IHB")
_WHOLE, _FIRST, _LAST = 1, 2, 4


def read_records(path: Path) -> Iterator[Any]:
    """Each whole record. The file may end within one, as it does while the run is going."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise BadFileError(f"is larger than the limit of {MAX_FILE_BYTES >> 30} GB")
    with path.open("rb") as file:
        if not _START.startswith(file.read(len(_START))):
            raise BadFileError("is not a log of Weights & Biases")
        switch_off_usage_reports()
        try:
            from google.protobuf.message import DecodeError
            from wandb.proto.wandb_internal_pb2 import Record  # type: ignore[attr-defined]
        except ModuleNotFoundError as error:
            raise BadFileError(f"is W&B's own format, and {missing_extra('wandb')}") from error
        try:
            yield from map(Record.FromString, _messages(file))
        except DecodeError as error:
            raise BadFileError(f"is damaged before byte {file.tell():,}") from error


def _messages(file: BinaryIO) -> Iterator[bytes]:
    message = bytearray()
    for kind, piece in _pieces(file):
        if kind in (_WHOLE, _FIRST):
            message.clear()
        message += piece
        if len(message) > MAX_RECORD_BYTES:
            raise BadFileError(f"has a record past the limit of {MAX_RECORD_BYTES >> 20} MB")
        if kind in (_WHOLE, _LAST):
            yield bytes(message)


def _pieces(file: BinaryIO) -> Iterator[tuple[int, bytes]]:
    while True:
        # A block's last bytes are padding if no header fits there.
        if (left := -file.tell() % _BLOCK_BYTES) < _HEADER.size:
            file.read(left)
        start, header = file.tell(), file.read(_HEADER.size)
        # After a machine's crash, a file can end in zeros.
        if len(header) < _HEADER.size or not (any(header) or _has_more(file)):
            return
        checksum, length, kind = _HEADER.unpack(header)
        piece = file.read(length)
        fits_block = start % _BLOCK_BYTES + _HEADER.size + length <= _BLOCK_BYTES
        if fits_block and len(piece) < length:
            return
        if zlib.crc32(bytes([kind]) + piece) != checksum:
            raise BadFileError(f"is damaged at byte {start:,}")
        yield kind, piece


def _has_more(file: BinaryIO) -> bool:
    """Whether anything but zeros follows."""
    return any(block.strip(b"\0") for block in iter(lambda: file.read(_BLOCK_BYTES), b""))
