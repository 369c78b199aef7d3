"""Reads the samples in JSON and in Prometheus's text as flat records of names and texts."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from trainrank.decoding import Decoder, read_blocks
from trainrank.errors import BadFileError
from trainrank.sources.telemetry.headings import metric_meaning
from trainrank.sources.telemetry.layout import is_value_heading

Record = dict[str, str]
# A line's number, and a record that starts on it or the reason why it has none.
Item = tuple[int, Record | str]

MAX_OBJECT_BYTES = 128 * 2**20
PROMETHEUS_LINE = re.compile(r"([A-Za-z_:][\w:]*)(?:\{(.*)\})? +(\S+)(?: +(\d+))? *")
# Comment lines, and the fence around JSON that was pasted from a page.
REMARK = re.compile(r"(?://|#).*(?=\n)|```(?:json\w*)?")
_BLOCK_BYTES = 2**20
_MOST_LEVELS = 8
_LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')
_NEXT_VALUE = re.compile(r"[^\s,\[\]\ufeff\x1a]")
_NEXT_OBJECT = re.compile(r"\n(?=[ \t\[]*\{)")
# Objects that only group a record's names, as Telegraf's and Prometheus's do.
GROUPS = {"tags", "fields", "labels", "metric", "metrics", "attributes"}
# Numbers stay texts, as in every other format.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)


def json_items(path: Path) -> Iterator[Item]:
    for line, value in _objects(_texts(path)):
        if isinstance(value, dict):
            yield from ((line, record) for record in _records(value, {}, 0))
        else:
            yield line, value


def prometheus_items(path: Path) -> Iterator[Item]:
    """The samples of one or more scrapes of an exporter.

    prometheus_client's parser is several times slower, and stops at the first bad line.
    """
    for number, line in enumerate(_lines(_texts(path)), start=1):
        if found := PROMETHEUS_LINE.fullmatch(line):
            record = dict(_LABEL.findall(found[2] or "")) | {"metric": found[1], "value": found[3]}
            yield number, record | ({"timestamp": found[4]} if found[4] else {})
        elif line and not line.startswith("#"):
            yield number, "is not a metric with its labels and value"


def _texts(path: Path) -> Iterator[str]:
    decoder, line = Decoder(), 1
    for raw in read_blocks(path, _BLOCK_BYTES):
        text = decoder.decode(raw, line).replace("\0", "")
        line += text.count("\n")
        yield text


def _lines(texts: Iterable[str]) -> Iterator[str]:
    rest = ""
    for text in texts:
        *lines, rest = re.split(r"\r?\n|\r(?!\Z)", rest + text)
        if len(rest) > _BLOCK_BYTES:
            raise BadFileError(f"a line is longer than {_BLOCK_BYTES // 2**20} MB")
        yield from map(str.strip, lines)
    yield rest.strip()


def _objects(texts: Iterator[str]) -> Iterator[tuple[int, dict[str, Any] | str]]:
    """The outermost objects, one at a time, whether they are in a list or follow one another."""
    text, place, line, has_more = "", 0, 1, True
    while True:
        start = found.start() if (found := _NEXT_VALUE.search(text, place)) else len(text)
        line += text.count("\n", place, start)
        if remark := REMARK.match(text, start):
            place = remark.end()
            continue
        try:
            value, place = _DECODER.raw_decode(text, start)
            yield line, value if isinstance(value, dict) else "is not an object of names and values"
        except RecursionError as error:
            raise BadFileError("nested deeper than any log is", line) from error
        except json.JSONDecodeError as error:
            # The longest token that is no string, a cut \u escape or "false", is this short.
            is_cut = error.pos >= len(text) - 6 or error.msg.startswith("Unterminated")
            if is_cut and has_more:
                (text, has_more), place = _with_more(text[start:], texts, line), 0
                continue
            if start == len(text):
                return
            yield line, "looks cut off" if is_cut else f"is not valid JSON: {error.msg}"
            following = None if is_cut else _NEXT_OBJECT.search(text, start)
            place = following.end() if following else len(text)
        line += text.count("\n", start, place)


def _with_more(text: str, texts: Iterator[str], line: int) -> tuple[str, bool]:
    """The text made four times as long, so that a large object is parsed only a few times."""
    if len(text) > MAX_OBJECT_BYTES:
        limit = MAX_OBJECT_BYTES // 2**20
        raise BadFileError(f"has an object of over {limit} MB; split it, or write JSON Lines", line)
    parts, size = [text], len(text)
    for more in texts:
        parts.append(more)
        size += len(more)
        if size >= 4 * len(text) or size > MAX_OBJECT_BYTES:
            return "".join(parts), True
    return "".join(parts), False


def _records(value: dict[str, Any], shared: Record, level: int) -> Iterator[Record]:
    """The samples in an object. Those within it also get the names that stand beside them."""
    points = value.get("values", value.get("value"))
    if isinstance(value.get("metric"), dict) and isinstance(points, list):
        yield from _series(value, points if "values" in value else [points])
        return
    inner = _inner_objects(value) if level < _MOST_LEVELS else []
    if not inner:
        yield shared | _flat(value)
        return
    beside = shared | {name: cell for name, cell in value.items() if isinstance(cell, str)}
    for item in inner:
        yield from _records(item, beside, level + 1)


def _series(series: dict[str, Any], points: list[Any]) -> Iterator[Record]:
    """The points of a series, as Prometheus answers a query and as VictoriaMetrics exports."""
    labels = _flat(series["metric"])
    if "__name__" not in labels:
        raise BadFileError("its series have no __name__; query the metrics without a function")
    labels["metric"] = labels.pop("__name__")
    if isinstance(times := series.get("timestamps"), list):
        points = list(map(list, zip(times, points, strict=False)))
    for point in points:
        time, reading = point if isinstance(point, list) and len(point) == 2 else ("", point)
        yield labels | {"timestamp": _text(time), "value": _text(reading)}


def _inner_objects(value: dict[str, Any]) -> list[dict[str, Any]]:
    """The objects that hold the samples, if this one is not itself a sample."""
    nested = {name: part for name, part in value.items() if isinstance(part, dict | list) and part}
    if not nested:
        return []
    cards = {n: p for n, p in nested.items() if re.fullmatch(r"card\d+", n) and isinstance(p, dict)}
    if cards:
        return [{"device": name, **card} for name, card in cards.items()]
    if table := _table_rows(value, nested):
        return table
    if any(metric_meaning(name, {}) or is_value_heading(name) for name in value):
        return []
    if isinstance(reply := value.get("data"), dict) and "result" in reply:
        return [reply]
    lists = (p for p in nested.values() if isinstance(p, list) and _are_all(p, dict))
    return max(lists, key=len, default=[])


def _table_rows(value: dict[str, Any], nested: dict[str, Any]) -> list[dict[str, Any]]:
    """The rows of a table that is stored by columns, or in another of pandas's orientations."""
    if isinstance(value.get("columns"), list) and _are_all(value.get("data"), list):
        names = list(map(_text, value["columns"]))
        return [dict(zip(names, row, strict=False)) for row in value["data"]]
    if len(nested) < max(len(value), 2):
        return []
    if all(map(str.isdigit, nested)) and _are_all(list(nested.values()), dict):
        return list(nested.values())
    columns = [list(p.values()) if _is_numbered(p) else p for p in nested.values()]
    if not _are_all(columns, list) or len(set(map(len, columns))) > 1:
        return []
    return [dict(zip(nested, row, strict=True)) for row in zip(*columns, strict=True)]


def _is_numbered(part: Any) -> bool:
    return isinstance(part, dict) and all(map(str.isdigit, part))


def _are_all(items: Any, kind: type) -> bool:
    return isinstance(items, list) and all(isinstance(item, kind) for item in items)


def _flat(value: dict[str, Any], prefix: str = "") -> Record:
    record: Record = {}
    for name, part in value.items():
        if isinstance(part, str):
            record[prefix + name] = part
        elif not isinstance(part, dict):
            record[prefix + name] = _text(part)
        elif part.keys() == {"value", "unit"}:
            # amd-smi's way to write a reading.
            reading = _text(part["value"])
            record[prefix + name] = f"{reading} {part['unit']}" if reading[-1:].isdigit() else ""
        elif prefix.count(".") < _MOST_LEVELS:
            record |= _flat(part, prefix if name in GROUPS else f"{prefix}{name}.")
    return record


def _text(value: Any) -> str:
    return str(value) if isinstance(value, str | bool) else ""
