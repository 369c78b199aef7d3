"""Rows as dictionaries, for all code that works without pandas."""

from collections import defaultdict
from collections.abc import Iterable
from operator import itemgetter
from typing import Any

Row = dict[str, Any]


def grouped(rows: Iterable[Row], *names: str) -> dict[Any, list[Row]]:
    """By the value of one column, or by the tuple of several, in the order of first appearance."""
    key, groups = itemgetter(*names), defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return dict(groups)
