"""Reads a TensorBoard event file into runs."""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from trainrank.errors import BadFileError
from trainrank.parsing.sheet import flatten
from trainrank.sources.logs import event_file
from trainrank.sources.logs.event_file import Value
from trainrank.sources.logs.history import LoggedRun
from trainrank.sources.logs.series import SeriesReader
from trainrank.sources.logs.series_names import producer_of
from trainrank.sources.logs.stamps import is_plausible

FORMAT = "TensorBoard event file"
# Every series that matters has begun within this many records, and every setting is written.
_OPENING_RECORDS = 100_000
_MOST_TAGS, _MOST_NAMED = 20_000, 8
_TEXT = "/text_summary"
# The Trainer writes these only when it ends.
_CLOSING_TAGS = ("train/train_samples_per_second", "train/train_steps_per_second")


def read_events(path: Path) -> tuple[list[LoggedRun], BadFileError | None]:
    """The file's runs, and the damage at which the reading stopped, if any."""
    with path.open("rb") as file:
        tags, settings, started = _opening(file)
        producer = producer_of(tags)
        if producer is None:
            raise BadFileError(_without_speed(tags))
        reader = SeriesReader(producer, [*tags, *_CLOSING_TAGS], started)
        reader.add_settings(settings)
        file.seek(0)
        try:
            _feed(reader, file)
        except BadFileError as damage:
            return reader.close(), damage
    return reader.close(), None


def _opening(file: BinaryIO) -> tuple[list[str], dict[str, object], float | None]:
    """The tags of the scalars, the settings, and the time of the first event."""
    tags: dict[str, None] = {}
    settings: dict[str, object] = {}
    started = None
    # The second reading reports the damage.
    with suppress(BadFileError):
        for record in islice(event_file.records(file), _OPENING_RECORDS):
            if (summary := event_file.summary_of(record)) is None:
                break
            started = started or summary.time_s
            for tag, value in summary.values.items():
                if isinstance(value, float) and len(tags) < _MOST_TAGS:
                    tags[tag] = None
                elif len(settings) < _MOST_TAGS and record.is_intact():
                    settings |= {n: text[:1000] for n, text in _settings_in(tag, value) if text}
    return list(tags), settings, started if started and is_plausible(started) else None


def _settings_in(tag: str, value: Value) -> Iterator[tuple[str, str | None]]:
    """Hyperparameters, a text for each setting as Megatron writes, or the Trainer's JSON."""
    if isinstance(value, dict):
        yield from value.items()
    elif isinstance(value, str):
        yield tag.removesuffix(_TEXT), value
        with suppress(ValueError, RecursionError, BadFileError):
            yield from flatten(json.loads(value)).items() if value.startswith("{") else ()


def _feed(reader: SeriesReader, file: BinaryIO) -> None:
    tags = [tag.encode() for tag in reader.roles]
    for record in event_file.records(file):
        # Most records are of other series, and decoding is what takes the time.
        if not any(map(record.data.__contains__, tags)):
            continue
        summary = event_file.summary_of(record) if record.is_intact() else None
        if summary is None:
            raise event_file.damaged(file.tell() - len(record.data))
        for tag, value in summary.values.items():
            if tag in reader.roles and isinstance(value, float):
                reader.add(tag, summary.step, summary.time_s, value)


def _without_speed(tags: list[str]) -> str:
    if not tags:
        return "is a TensorBoard event file without scalars"
    named = ", ".join(tag[:40] for tag in tags[:_MOST_NAMED]) + ", …" * (len(tags) > _MOST_NAMED)
    return (
        f"is a TensorBoard event file, but none of its scalars is known as a speed: {named}."
        " Log one such as tokens_per_second or step_time_s"
    )
