"""Reads tables from JSON and JSON Lines, in the shapes that scripts and pandas write."""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from trainrank.errors import BadFileError
from trainrank.parsing import sheet
from trainrank.parsing.grid import IsHeading, read_grid
from trainrank.parsing.sheet import EXACT, MAX_NESTING, MAX_ROWS, Contents, Record, check_size

LineValue = tuple[int | None, Any]

_SPACE = re.compile(r"\s*")
_SPACE_OR_COMMA = re.compile(r"\s*,?\s*")
_NOT_BRACKET_OR_QUOTE = bytes(set(range(256)) - set(b'"[]{}'))
_LINE = re.compile(r"^.*$", re.M)


class _DuplicateKeys(dict[str, object]):
    """An object that gives one name two values."""


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    has_clash = len(fields) < len(pairs) and any(fields[name] != value for name, value in pairs)
    return _DuplicateKeys(fields) if has_clash else fields


# Numbers keep their digits, so that version 2.10 does not become 2.1.
_DECODER = json.JSONDecoder(
    strict=False, parse_float=EXACT.__add__, parse_int=EXACT.__add__, object_pairs_hook=_object
)


def parse_document(text: str) -> Any:
    value, end = _decode(text, _skip(_SPACE, text, 0))
    _expect_end(text, end)
    return value


def read_json(text: str, is_heading: IsHeading) -> Contents:
    contents = Contents("JSON")
    start = _skip(_SPACE, text, 0)
    if _is_json_lines(text):
        contents.format, contents.ends_cleanly = "JSON Lines", text.endswith("\n")
        check_size(text.count("\n"), 1)
        values = _lines(text, contents)
    elif re.match(r"\[\s*\[", text[start : start + 1000]):
        return _read_rows(contents, text, start, is_heading)
    elif text[start] == "[":
        values = _elements(text, start, is_whole_text=True)
    else:
        values = _within_object(text, is_heading)
    table = sheet.sheet_of_records(_records(values, contents))
    contents.sheets += [table] if table.lines else []
    return contents


def _is_json_lines(text: str) -> bool:
    opening = [line.strip() for line in text[: 2**20].split("\n") if line.strip()][:2]
    return len(opening) == 2 and opening[0].endswith("}") and opening[1].startswith("{")


def _lines(text: str, contents: Contents) -> Iterator[LineValue]:
    for line, match in enumerate(_LINE.finditer(text), start=1):
        if match[0].strip():
            try:
                yield line, parse_document(match[0].rstrip().removesuffix(","))
            except BadFileError as error:
                contents.rejected.append((line, str(error)))


def _elements(text: str, bracket: int, *, is_whole_text: bool) -> Iterator[LineValue]:
    """A list's elements with their lines, parsed one at a time to keep memory small."""
    _check_length(text, bracket)
    line, counted_to = 1, 0
    position = _skip(_SPACE, text, bracket + 1)
    while not text.startswith("]", position):
        line, counted_to = line + text.count("\n", counted_to, position), position
        value, end = _decode(text, position)
        yield line, value
        position = _skip(_SPACE_OR_COMMA, text, end)
    if is_whole_text:
        _expect_end(text, position + 1)


def _check_length(text: str, bracket: int) -> None:
    """Refuses a list that is too long by counting brackets, a tenth of the work of parsing it."""
    if text.count("{", bracket) + text.count("[", bracket) <= MAX_ROWS:
        return
    unescaped = text[bracket:].encode().replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(unescaped.translate(None, _NOT_BRACKET_OR_QUOTE), np.uint8)
    is_quote = marks == ord('"')
    brackets = marks[~(np.logical_xor.accumulate(is_quote) | is_quote)]
    opens = (brackets == ord("[")) | (brackets == ord("{"))
    depths = np.where(opens, 1, -1).astype(np.int32).cumsum(dtype=np.int32)
    is_within = np.minimum.accumulate(depths) > 0
    check_size(int((opens & is_within & (depths == 2)).sum()), 1)


def _read_rows(contents: Contents, text: str, start: int, is_heading: IsHeading) -> Contents:
    """Reads a list of lists that has a header among them."""
    rows = (
        (line or 1, [sheet.cell_of(c) or "" for c in (row if isinstance(row, list) else [row])])
        for line, row in _elements(text, start, is_whole_text=True)
    )
    read_grid(contents, rows, is_heading, is_separated=True)
    return contents


def _within_object(text: str, is_heading: IsHeading) -> Iterator[LineValue]:
    document = parse_document(text)
    if isinstance(document.get("columns"), list) and _is_list_of(document.get("data"), list):
        return ((None, _named(document["columns"], row)) for row in document["data"])
    lists = [name for name, value in document.items() if _is_list_of(value, dict)]
    if len(lists) > 1:
        raise BadFileError(f"has several lists of objects ({', '.join(lists)}); keep one")
    if lists:
        return _listed(text, document, lists[0], is_heading)
    parts = [dict(enumerate(v)) if isinstance(v, list) else v for v in document.values()]
    if not _is_list_of(parts, dict):
        return iter([(1, document)])
    if sum(map(is_heading, document)) >= 2 and all(p.keys() == parts[0].keys() for p in parts):
        return ((None, _named(list(document), [p[row] for p in parts])) for row in parts[0])
    if all(sum(map(is_heading, sheet.flatten(part))) >= 2 for part in parts) and (
        len(parts) == 1 or set.intersection(*map(set, parts))
    ):
        return ((None, {"name": name, **run}) for name, run in zip(document, parts, strict=True))
    return iter([(1, document)])


def _listed(
    text: str, document: dict[str, Any], name: str, is_heading: IsHeading
) -> Iterator[LineValue]:
    """The runs of the document's list `name`, each with the known fields that stand beside it."""
    shared = {k: v for k, v in document.items() if isinstance(v, str) and is_heading(k)}
    found = list(re.finditer(rf"{re.escape(json.dumps(name))}\s*:\s*\[", text))
    runs: Iterator[LineValue] = (
        _elements(text, found[0].end() - 1, is_whole_text=False)
        if len(found) == 1
        else ((None, run) for run in document[name])
    )
    return ((line, r if isinstance(r, _DuplicateKeys) else shared | r) for line, r in runs)


def _named(names: list[Any], values: list[Any]) -> dict[str, object] | None:
    return dict(zip(map(str, names), values, strict=True)) if len(names) == len(values) else None


def _is_list_of(value: Any, kind: type) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, kind) for v in value)


def _records(
    values: Iterator[LineValue], contents: Contents
) -> Iterator[tuple[int | None, Record]]:
    for line, value in values:
        if isinstance(value, _DuplicateKeys):
            contents.rejected.append((line, "gives one name two values"))
        elif not isinstance(value, dict):
            contents.rejected.append((line, "is not an object of names and values"))
        elif value:
            yield line, sheet.flatten(value)


def _decode(text: str, position: int) -> tuple[Any, int]:
    try:
        return _DECODER.raw_decode(text, position)
    except json.JSONDecodeError as error:
        is_cut = not text[error.pos :].strip() or error.msg.startswith("Unterminated")
        cause = "it ends too soon" if is_cut else error.msg
        raise BadFileError(f"not valid JSON: {cause}", error.lineno) from error
    except RecursionError as error:
        raise BadFileError(f"nested deeper than the limit of {MAX_NESTING} levels") from error


def _expect_end(text: str, position: int) -> None:
    rest = _skip(_SPACE, text, position)
    if rest < len(text):
        raise BadFileError("not valid JSON: more follows its end", text.count("\n", 0, rest) + 1)


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position
