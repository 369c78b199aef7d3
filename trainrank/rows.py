"""Helpers for rows of tables, which are frozen dataclasses wherever code reads them."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, TypeVar

Row = TypeVar("Row")
Key = TypeVar("Key", bound=Hashable)

# A row on its way into a table, whose schema then checks it. No code reads values out of it.
Values = dict[str, object]


def grouped(rows: Iterable[Row], key: Callable[[Row], Key]) -> dict[Key, list[Row]]:
    """The rows by their key, in the order in which each key first appears."""
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return dict(groups)


def field_names(kind: Any) -> list[str]:
    return list(kind.__dataclass_fields__)


def fields_of(row: object, kind: type) -> Mapping[str, Any]:
    """The values that a row has for the fields of another dataclass."""
    return {name: getattr(row, name) for name in field_names(kind) if hasattr(row, name)}
