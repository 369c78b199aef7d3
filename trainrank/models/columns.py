"""A frame's columns as arrays, for models that are fitted to many subsets of its rows."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trainrank.arrays import Codes, Flags


class _Column:
    """A whole column: floats with NaN for unknown, or texts with "". It is read when first used."""

    def __init__(self, series: "pd.Series[Any]") -> None:
        self.series = series
        self.is_text = not pd.api.types.is_numeric_dtype(series)

    @cached_property
    def levels(self) -> tuple[Codes, NDArray[Any]]:
        """Each row's place among the distinct values, and those."""
        if not self.is_text:
            return pd.factorize(self.values, use_na_sentinel=False)
        codes, texts = pd.factorize(self.series.astype("string").fillna(""))
        return codes, texts.to_numpy(dtype=object)

    @cached_property
    def values(self) -> NDArray[Any]:
        if not self.is_text:
            return self.series.to_numpy(dtype=float, na_value=np.nan)
        codes, texts = self.levels
        return texts[codes]

    @cached_property
    def is_known(self) -> Flags:
        is_known: Flags = (
            (self.levels[1] != "")[self.levels[0]] if self.is_text else np.isfinite(self.values)
        )
        return is_known


class Columns:
    """Some rows of a frame. To index a frame takes longer than to fit a small model."""

    def __init__(self, columns: dict[str, _Column], places: Codes) -> None:
        self._columns, self._places = columns, places
        self._values: dict[str, NDArray[Any]] = {}
        self._known: dict[str, Flags] = {}
        self._codes: dict[tuple[str, ...], Codes] = {}

    @classmethod
    def of(cls, frame: pd.DataFrame) -> "Columns":
        columns = {str(name): _Column(values) for name, values in frame.items()}
        return cls(columns, np.arange(len(frame)))

    def __len__(self) -> int:
        return len(self._places)

    def __contains__(self, name: str) -> bool:
        return name in self._columns

    def __getitem__(self, name: str) -> NDArray[Any]:
        """A column: floats with NaN for unknown, or texts with ""."""
        if name not in self._values:
            self._values[name] = self._columns[name].values[self._places]
        return self._values[name]

    def is_text(self, name: str) -> bool:
        return self._columns[name].is_text

    def known(self, name: str) -> Flags:
        if name not in self._known:
            self._known[name] = self._columns[name].is_known[self._places]
        return self._known[name]

    def take(self, rows: Codes | Flags) -> "Columns":
        return Columns(self._columns, self._places[rows])

    def codes(self, *names: str) -> Codes:
        """Numbers the combinations of these columns' values, in the order in which they appear."""
        if names not in self._codes:
            codes, levels = self._columns[names[-1]].levels
            outer = self.codes(*names[:-1]) if len(names) > 1 else 0
            self._codes[names] = pd.factorize(outer * len(levels) + codes[self._places])[0]
        return self._codes[names]

    def count(self, *names: str, among: Flags | None = None) -> int:
        """How many combinations of values the rows have, or those `among` them."""
        codes = self.codes(*names)
        return int(np.count_nonzero(np.bincount(codes if among is None else codes[among])))

    def commonest(self, name: str) -> list[tuple[str, int]]:
        """The known texts with their counts, by falling count and then by first appearance."""
        codes = self.codes(name)
        counts, firsts = np.bincount(codes), _firsts(codes)
        order = np.argsort(-counts, kind="stable")
        texts = self.take(firsts[order])[name]
        return [pair for pair in zip(texts, counts[order].tolist(), strict=True) if pair[0]]

    def groups(self, name: str) -> Iterator[tuple[Any, "Columns"]]:
        """Each known value as the frame has it, in rising order, with the rows that share it."""
        codes = self.codes(name)
        places = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
        firsts = self.take(_firsts(codes))
        values = list(self._columns[name].series.array[self._places[_firsts(codes)]])
        for code in np.argsort(firsts[name]):
            if firsts.known(name)[code]:
                yield values[code], self.take(places[code])


def _firsts(codes: Codes) -> Codes:
    """Where each code first appears, if they are numbered in that order."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))
