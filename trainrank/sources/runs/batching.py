"""Puts small files into batches, which share the fixed costs of validating and of saving."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

MOST_ROWS = 20_000
MOST_ITEMS = 500
# What is read from a file takes room even where it is no row, as notes and rejected lines do.
BYTES_PER_ROW = 500


def in_batches(items: Iterable[T], row_count: Callable[[T], int]) -> Iterator[list[T]]:
    """Splits items into batches of few rows, in their order. A large item is a batch of its own."""
    batch: list[T] = []
    rows = 0
    for item in items:
        size = row_count(item)
        if batch and rows + size > MOST_ROWS:
            yield batch
            batch, rows = [], 0
        batch.append(item)
        rows += size
        # At once, or the next item would be read while a large one is still held.
        if is_full(len(batch), rows):
            yield batch
            batch, rows = [], 0
    if batch:
        yield batch


def is_full(item_count: int, row_count: int) -> bool:
    return item_count >= MOST_ITEMS or row_count >= MOST_ROWS
