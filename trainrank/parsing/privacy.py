"""Keeps e-mail addresses, user names, home paths and secrets out of what is stored."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import pyarrow.compute as pc

from trainrank.parsing.sheet import Cells, Sheet, map_cells

_PERSON = re.compile(
    r"(?:^|[\W_])(?:(?:user|owner|author)(?:[ _.]?(?:name|id))?|logname|login|entity|contact"
    r"|(?:created|run|started|submitted)[ _]?by)$|username",
    re.I,
)
_SECRET = re.compile(
    r"e-?mail|passw(?:or)?d|secret|credential|(?:api|access)[ _-]?key"
    r"|(?:^|[./]|(?:hub|hf|auth|access|api)[ _-]?)token$",
    re.I,
)
# Written so that both Arrow's RE2 and Python's re can run them.
_REDACTIONS = [
    (r"(?i)((?:_token|api[_-]?key|secret|password)[= ])[^\s\"',]+", r"\1[secret]"),
    (r"\bhf_[A-Za-z0-9]{30,}", "[secret]"),
    (r"://[^/@\s]{1,500}@", "://"),
    (r"[\w.+-]{1,64}@[A-Za-z][\w-]{0,62}(?:\.[\w-]{1,63}){0,8}\.[A-Za-z]{2,24}", "[e-mail]"),
    (r"(?i)(?:[a-z]:)?[/\\]{1,2}(?:home\d?|users)[/\\]{1,2}[^/\\\s\"',;]+", "~"),
]
_MOST_NAMES = 1000


def is_private(name: str) -> bool:
    return bool(_PERSON.search(name) or _SECRET.search(name))


def scrub_sheet(sheet: Sheet) -> tuple[Sheet, list[str]]:
    """The sheet without personal details, and the names of the columns that were left out."""
    named = list(zip(sheet.header, sheet.columns, strict=True))
    people = (p for n, cells in named if _PERSON.search(n) for p in cells.unique().to_pylist())
    redactions = _redactions(people)
    kept = [(name, cells) for name, cells in named if not is_private(name)]
    header = [_scrub_text(name, redactions) for name, _ in kept]
    columns = map_cells(lambda cells: _redact(cells, redactions), [cells for _, cells in kept])
    scrubbed = replace(sheet, header=header, columns=columns)
    return scrubbed, [name for name in sheet.header if is_private(name)]


def scrub_document(document: Any, people: Iterable[str]) -> Any:
    redactions = _redactions(people)

    def scrub(value: Any) -> Any:
        if isinstance(value, dict):
            return {k: scrub(item) for k, item in value.items() if not is_private(str(k))}
        if isinstance(value, list):
            return [scrub(item) for item in value]
        return _scrub_text(value, redactions) if isinstance(value, str) else value

    return scrub(document)


def people_in(document: dict[str, Any]) -> Iterator[str]:
    return (v for k, v in document.items() if isinstance(v, str) and _PERSON.search(k))


def _scrub_text(text: str, redactions: list[tuple[str, str]]) -> str:
    for pattern, replacement in redactions:
        text = re.sub(pattern, replacement, text)
    return text


def _redactions(people: Iterable[str | None]) -> list[tuple[str, str]]:
    """Patterns and their replacements, also for these users in paths such as /scratch/NAME."""
    names = sorted({name for name in people if name and re.fullmatch(r"[\w.-]{2,64}", name, re.A)})
    choices = "|".join(name.replace(".", r"\.") for name in names[:_MOST_NAMES])
    return [*_REDACTIONS, *([(rf"/(?:{choices})\b", "/[user]")] if names else [])]


def _redact(cells: Cells, redactions: list[tuple[str, str]]) -> Cells:
    suspects = pc.match_substring_regex(cells, r"[@/\\=]|(?i)hf_|token|key|secret|password")
    if pc.any(suspects).as_py():
        for pattern, replacement in redactions:
            cells = pc.replace_substring_regex(cells, pattern, replacement)
    return cells
