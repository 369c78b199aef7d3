"""Finds :::MLLOG events in a log without parsing the rest: a run needs ten of its many lines."""

import json
from collections.abc import Iterator
from sys import float_info
from typing import Any, NamedTuple

from stringzilla import find, rfind

from trainrank.decoding import preview

MAX_LOG_BYTES = 512 * 2**20
MAX_EVENT_BYTES = 8192
_MARKER = b":::MLLOG "
_DECODER = json.JSONDecoder(strict=False)


class Event(NamedTuple):
    time_ms: float | None
    value: Any
    metadata: dict[str, Any]


class EventLog:
    def __init__(self, data: bytes) -> None:
        # A log may hold any junk, so it is decoded only if its bytes show no event, as in UTF-16.
        self.data = data if find(data, _MARKER) >= 0 else preview(data).encode()
        # The line of the first unreadable event of each key that was asked for.
        self.garbled: dict[str, int] = {}

    def first(self, key: str) -> Event | None:
        return next(self.events(key), None)

    def last(self, key: str) -> Event | None:
        return next(self.events(key, backwards=True), None)

    def events(self, key: str, *, backwards: bool = False) -> Iterator[Event]:
        return (event for _, event in self.placed_events(key, backwards=backwards))

    def placed_events(self, key: str, *, backwards: bool = False) -> Iterator[tuple[int, Event]]:
        """Each event of that key, with its offset in the log."""
        for position in self.positions(f'"{key}"'.encode(), backwards=backwards):
            text = self._event_text(position)
            if text is None:
                continue
            try:
                fields, _ = _DECODER.raw_decode(text)
            except (ValueError, RecursionError):
                if key not in self.garbled:
                    self.garbled[key] = self.data.count(b"\n", 0, position) + 1
                continue
            if isinstance(fields, dict) and fields.get("key") == key:
                yield position, _event(fields)

    def positions(self, needle: bytes, *, backwards: bool = False) -> Iterator[int]:
        """Each offset of `needle`, found by StringZilla, four times as fast as `bytes.find`."""
        data = self.data
        position = rfind(data, needle) if backwards else find(data, needle)
        while position >= 0:
            yield position
            position = (
                rfind(data, needle, 0, position) if backwards else find(data, needle, position + 1)
            )

    def contains(self, needle: bytes) -> bool:
        return next(self.positions(needle), None) is not None

    def _event_text(self, position: int) -> str | None:
        """What follows the last marker before `position` on its line, if there is one."""
        marker = self.data.rfind(_MARKER, max(0, position - MAX_EVENT_BYTES), position)
        if marker < 0:
            return None
        limit = position + MAX_EVENT_BYTES
        line_end = self.data.find(b"\n", marker, limit)
        if 0 <= line_end < position:
            return None
        event = self.data[marker + len(_MARKER) : line_end if line_end >= 0 else limit]
        return event.decode(errors="replace").lstrip()


def finite_number(value: Any) -> float | None:
    # Exact types, because True is an int too.
    is_number = type(value) is int or type(value) is float
    return float(value) if is_number and abs(value) <= float_info.max else None


def _event(fields: dict[str, Any]) -> Event:
    time_ms = finite_number(fields.get("time_ms"))
    if time_ms is None and (time_s := finite_number(fields.get("time_s"))) is not None:
        time_ms = time_s * 1000
    metadata = fields.get("metadata")
    return Event(time_ms, fields.get("value"), metadata if isinstance(metadata, dict) else {})
