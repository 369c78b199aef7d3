"""Recognises sensor logs that cannot be read as they are, and says what to do about them."""

import re

from trainrank.errors import BadFileError
from trainrank.sources.telemetry import headings
from trainrank.sources.telemetry.layout import Layout, Rows, has_clock, layout_of, names_runs
from trainrank.sources.telemetry.remarks import MAP_ADVICE, some_of
from trainrank.sources.telemetry.text_layout import (
    ALIGNED,
    HEADER_WITHIN_LINES,
    SEPARATORS,
    cells_of,
    rows_under,
    without_prefixes,
)

_NO_HEADER = (
    "looks like a sensor log without a header. Put a first line above it that names its columns,"
    " such as timestamp, index, temperature.gpu, power.draw; or log without noheader"
)
_TIME = re.compile(r"\d\d:\d\d:\d\d|^1\d{9}")
_READING = re.compile(r"\d ?(?:W|MHz|MiB)$")
# A number with its unit, a time, or one of the few words that nvidia-smi prints.
_VALUE = re.compile(
    r"(?i)|[-+]?\d[\d.,:/ TZ+-]*(?:W|MHz|MiB|%|°?C)?|0x[0-9a-f]+|[0-9a-f]+:[0-9a-f:.]+|P\d+"
    r"|\[.*\]|N/A|-|(?:Not )?Active|(?:En|Dis)abled|GPU|(?:GPU-|NVIDIA|Tesla|Quadro|GeForce|card).*"
)
_SCREENS = {
    r"(?m)^GPU: \d+\n(?:.*\n){0,200}? +(?:SOCKET_POWER|GFX_ACTIVITY|HOTSPOT):": "amd-smi metric",
    r"(?m)^=+ ROCm System Management Interface =+": "rocm-smi",
}


def refuse_lookalike(lines: list[str]) -> None:
    """Raises if the first lines of a text file, in which no log was found, still look like one."""
    for pattern, tool in _SCREENS.items():
        if re.search(pattern, "\n".join(lines[:300])):
            raise BadFileError(f"is what {tool} prints for reading; run it with --csv or --json")
    lines = without_prefixes(lines) or lines
    filled = [line for line in lines[:HEADER_WITHIN_LINES] if line.strip()]
    if not filled:
        return
    # A comma comes last, since it may also be a decimal mark.
    separator = next((s for s in reversed(SEPARATORS) if s in filled[-1]), ALIGNED)
    widths = [sum(map(bool, cells_of(line, separator))) for line in filled]
    # Titles above the table have few cells.
    filled = [line for line, width in zip(filled, widths, strict=True) if 2 * width >= widths[-1]]
    rows = [cells_of(line, separator) for line in filled[:5]]
    if all(map(_is_sample, rows)) and _has_sign_of_gpus(rows, is_padded=" " in filled[0]):
        raise BadFileError(_NO_HEADER)
    below = rows_under(rows[0], filled[1:], separator)
    refuse_unknown_sensors(layout_of("CSV", rows[0], below, {}), below)


def refuse_unknown_sensors(layout: Layout, rows: Rows) -> None:
    """Raises for a table of clock times and sensors' readings under names that are not known."""
    if names_runs(layout.header) or not has_clock(layout, rows):
        return
    if any(headings.producer_of([cell]) for cell in rows[0]):
        raise BadFileError('looks like a log with a row per metric; head its readings "value"')
    sensors = [name for name in layout.unknown_headings() if headings.looks_like_sensor(name)]
    if len(sensors) > 1 or (sensors and "device_id" in layout.places):
        raise BadFileError(
            f"looks like a sensor log, but these headings are not known: {some_of(sensors)}."
            f" Each GPU needs rows of its own, and {MAP_ADVICE}"
        )


def _is_sample(cells: list[str]) -> bool:
    """Whether a line is of readings, with at most a host's name and a metric's among them."""
    words = [cell for cell in cells if not _VALUE.fullmatch(cell)]
    if any(headings.metric_meaning(word, {}) for word in words):
        return any(map(_TIME.search, cells))
    return len(cells) > 1 and len(words) <= any(map(_READING.search, cells))


def _has_sign_of_gpus(rows: Rows, *, is_padded: bool) -> bool:
    """Whether lines of numbers have a sensor's unit, times, or GPU 0 as nvidia-smi pads it."""
    if any(map(_READING.search, rows[0])):
        return True
    is_numbered = is_padded and rows[0][0] in ("0", "GPU")
    return len(rows) > 1 and (is_numbered or any(map(_TIME.search, rows[0])))
