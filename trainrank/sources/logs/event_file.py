"""Decodes a TensorBoard event file: records of protocol buffers, of which few fields are needed.

A record is an 8-byte length, its 4-byte checksum, an Event, and that one's checksum. The field
numbers are those of TensorFlow's event.proto, summary.proto and tensor.proto, and of the hparams
plugin's plugin_data.proto.
"""

import struct
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, BinaryIO, NamedTuple

from trainrank.errors import BadFileError

HEADER_BYTES = 12
# Larger records hold images, graphs or histograms.
_LARGEST = 2**20
_WALL_TIME, _STEP, _SUMMARY = 1, 2, 5
_TAG, _SIMPLE_VALUE, _TENSOR, _METADATA = 1, 2, 8, 9
_DTYPE, _CONTENT, _STRINGS = 1, 4, 8
# By a tensor's type: how its content is packed, and the field that otherwise lists its values.
_NUMBERS = {1: ("<f", 5), 2: ("<d", 6), 3: ("<i", 7), 9: ("<q", 10)}
_HPARAMS_TAG = "_hparams_/session_start_info"

# A number, a text, or the hyperparameters of the run.
Value = float | str | dict[str, str]


class Record(NamedTuple):
    """One Event's bytes, and the checksum that the file gives for them."""

    data: bytes
    checksum: bytes

    def is_intact(self) -> bool:
        return _checksum(self.data) == self.checksum


class Summary(NamedTuple):
    """What one Event holds, by tag."""

    time_s: float
    step: int
    values: dict[str, Value]


def is_event_file(head: bytes) -> bool:
    return len(head) >= HEADER_BYTES and _length(head[:HEADER_BYTES]) is not None


def records(file: BinaryIO) -> Iterator[Record]:
    """The file's records. A cut last one is left out, since the file may be growing."""
    while len(header := file.read(HEADER_BYTES)) == HEADER_BYTES:
        if (length := _length(header)) is None:
            raise damaged(file.tell() - HEADER_BYTES)
        if length > _LARGEST:
            file.seek(length + 4, 1)
        elif len(data := file.read(length + 4)) == length + 4:
            yield Record(data[:-4], data[-4:])


def damaged(offset: int) -> BadFileError:
    return BadFileError(f"is damaged near byte {offset:,}, and is read only up to there")


def summary_of(record: Record) -> Summary | None:
    """What the record holds; None if it is no Event."""
    try:
        event = dict(_fields(record.data))
        entries = (dict(_fields(entry)) for _, entry in _fields(event.get(_SUMMARY, b"")))
        values = {tag: value for tag, value in map(_tagged, entries) if value is not None}
        (time_s,) = struct.unpack("<d", event.get(_WALL_TIME, bytes(8)))
        return Summary(time_s, int(event.get(_STEP, 0)), values)
    except (IndexError, TypeError, ValueError, AttributeError, struct.error):
        return None


def _tagged(entry: dict[int, Any]) -> tuple[str, Value | None]:
    tag = entry.get(_TAG, b"").decode(errors="replace")
    if tag == _HPARAMS_TAG:
        # The metadata's plugin data, its content, and in that the start of the session.
        return tag, _hparams(_inside(entry.get(_METADATA, b""), 1, 2, 3))
    if _SIMPLE_VALUE in entry:
        return tag, struct.unpack("<f", entry[_SIMPLE_VALUE])[0]
    return tag, _scalar(dict(_fields(entry.get(_TENSOR, b""))))


def _scalar(tensor: dict[int, Any]) -> float | str | None:
    """A tensor's one value, as TensorFlow 2 writes scalars and every library writes text."""
    if _STRINGS in tensor:
        return str(tensor[_STRINGS].decode(errors="replace"))
    if tensor.get(_DTYPE) not in _NUMBERS:
        return None
    form, listed = _NUMBERS[tensor[_DTYPE]]
    data = tensor.get(_CONTENT) or tensor.get(listed, b"")
    if form in ("<i", "<q") and _CONTENT not in tensor:
        return float(data if isinstance(data, int) else _varint(data, 0)[0]) if data else None
    return float(struct.unpack(form, data)[0]) if len(data) == struct.calcsize(form) else None


def _hparams(session: bytes) -> dict[str, str]:
    found = {}
    for entry in (dict(_fields(data)) for number, data in _fields(session) if number == 1):
        name, value = entry.get(1, b"").decode(errors="replace"), dict(_fields(entry.get(2, b"")))
        if 2 in value:
            found[name] = f"{struct.unpack('<d', value[2])[0]:.15g}"
        elif 3 in value:
            found[name] = value[3].decode(errors="replace")
        elif 4 in value:
            found[name] = str(bool(value[4]))
    return found


def _inside(message: bytes, *numbers: int) -> bytes:
    for number in numbers:
        message = dict(_fields(message)).get(number, b"")
    return message


def _fields(message: bytes) -> Iterator[tuple[int, Any]]:
    """Each field's number, and its value: a whole number, or bytes."""
    place = 0
    while place < len(message):
        key, place = _varint(message, place)
        if key & 7 in (0, 2):
            size, place = _varint(message, place)
        else:
            size = 8 if key & 7 == 1 else 4
        if key & 7 == 0:
            yield key >> 3, size
        else:
            yield key >> 3, message[place : place + size]
            place += size


def _varint(data: bytes, place: int) -> tuple[int, int]:
    if (value := data[place]) < 128:
        return value, place + 1
    value = 0
    for count, byte in enumerate(data[place : place + 10]):
        value |= (byte & 127) << (7 * count)
        if byte < 128:
            return value, place + count + 1
    raise ValueError("a number without an end")


@lru_cache(maxsize=4096)
def _length(header: bytes) -> int | None:
    length = int.from_bytes(header[:8], "little")
    return length if _checksum(header[:8]) == header[8:] and length < 2**40 else None


def _crc_of_byte(crc: int) -> int:
    for _ in range(8):
        crc = (crc >> 1) ^ (0x82F63B78 if crc & 1 else 0)
    return crc


_CRC_TABLE = [_crc_of_byte(byte) for byte in range(256)]


def _checksum(data: bytes) -> bytes:
    """CRC-32C, masked as TFRecord has it. The standard library has only the other CRC-32."""
    crc = 0xFFFFFFFF
    for byte in data:
        crc = _CRC_TABLE[(crc ^ byte) & 255] ^ (crc >> 8)
    crc ^= 0xFFFFFFFF
    return (((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF).to_bytes(4, "little")
