"""Reads a TensorBoard event file: its records, and the scalars, texts and settings in them.

A record is an 8-byte length, its 4-byte checksum, an Event, and that one's checksum. tensorboardX
has the messages' classes but no reader, and TensorBoard's own comes with gRPC and a server.
"""

import struct
from collections.abc import Iterator
from functools import cache
from typing import Any, BinaryIO, NamedTuple

import google_crc32c

from trainrank.errors import BadFileError

HEADER_BYTES = 12
# Larger records hold images, graphs or histograms.
_LARGEST = 2**20
# By a tensor's DataType: how its content is packed, and the field that otherwise lists its values.
_NUMBERS = {
    1: ("<f", "float_val"),
    2: ("<d", "double_val"),
    3: ("<i", "int_val"),
    9: ("<q", "int64_val"),
}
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
    classes = _protobuf_classes()
    try:
        event = classes.event.FromString(record.data)
        values = {entry.tag: v for entry in event.summary.value if (v := _value(entry)) is not None}
    except classes.decode_error:
        return None
    return Summary(event.wall_time, event.step, values)


class _ProtobufClasses(NamedTuple):
    event: Any
    hparams: Any
    decode_error: type[Exception]


@cache
def _protobuf_classes() -> _ProtobufClasses:
    # Imported here, because most inboxes hold no event file.
    from google.protobuf.message import DecodeError
    from tensorboardX.proto.event_pb2 import Event
    from tensorboardX.proto.plugin_hparams_pb2 import HParamsPluginData

    return _ProtobufClasses(Event, HParamsPluginData, DecodeError)


def _value(entry: Any) -> Value | None:
    if entry.tag == _HPARAMS_TAG:
        return _hparams(entry.metadata.plugin_data.content)
    return float(entry.simple_value) if entry.HasField("simple_value") else _scalar(entry.tensor)


def _hparams(content: bytes) -> dict[str, str]:
    """The settings in the file's order, since of model/size and data/size the first one counts."""
    stated = _protobuf_classes().hparams.FromString(content).session_start_info.hparams
    # A protobuf map forgets its order. In the file, a name follows its length.
    places = {name: content.find(bytes([len(n := name.encode()) % 256]) + n) for name in stated}
    names = sorted(stated, key=lambda name: (places[name], name))
    return {name: text for name in names if (text := _setting(stated[name])) is not None}


def _setting(value: Any) -> str | None:
    match value.WhichOneof("kind"):
        case "number_value":
            return f"{value.number_value:.15g}"
        case "string_value" | "bool_value" as kind:
            return str(getattr(value, kind))
    return None


def _scalar(tensor: Any) -> float | str | None:
    """A tensor's one value, as TensorFlow 2 writes scalars and every library writes text."""
    if tensor.string_val:
        return str(tensor.string_val[-1].decode(errors="replace"))
    if tensor.dtype not in _NUMBERS:
        return None
    form, field = _NUMBERS[tensor.dtype]
    is_packed = len(tensor.tensor_content) == struct.calcsize(form)
    values = struct.unpack(form, tensor.tensor_content) if is_packed else getattr(tensor, field)
    return float(values[0]) if len(values) == 1 else None


def _length(header: bytes) -> int | None:
    length = int.from_bytes(header[:8], "little")
    return length if _checksum(header[:8]) == header[8:] and length < 2**40 else None


def _checksum(data: bytes) -> bytes:
    """CRC-32C, masked as TFRecord has it."""
    crc: int = google_crc32c.value(data)
    return (((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF).to_bytes(4, "little")
