"""Finds what several statements of one fact agree on, as those of a job's hosts or its GPUs."""

from collections.abc import Hashable, Iterable, Mapping
from typing import TypeVar

Value = TypeVar("Value", bound=Hashable)


def sole_value(values: Iterable[Value | None]) -> Value | None:
    """The value that all who state one share; None if they differ, or if none states one."""
    distinct = set(values) - {None}
    return distinct.pop() if len(distinct) == 1 else None


def agreed(stated: Mapping[str, Iterable[Value | None]]) -> dict[str, Value]:
    """The sole value under each name, without the names that have none."""
    return {n: value for n, values in stated.items() if (value := sole_value(values)) is not None}
