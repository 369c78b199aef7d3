"""Turns a stretch of a log's cells, from any format, into arrays of numbers and labels."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow
from numpy.typing import NDArray
from pyarrow import compute

from trainrank.arrays import Codes, Flags, Floats
from trainrank.sources.telemetry import headings, values
from trainrank.sources.telemetry.layout import GPU_INDEX, MIG_INSTANCE, Layout

TIMES = ("timestamp", "date")
_LABELS = ("run_id", "host", "gpu", "device_id", "accelerator", "metric", "unit")

Problem = tuple[int | None, str]
# The reason for each bad cell, by its row.
Faults = dict[int, str]


@dataclass
class Block:
    """A block of parsed lines, as arrays with an element for each that is not blank or a header."""

    lines: NDArray[np.int64]
    is_usable: Flags
    numbers: dict[str, Floats] = field(default_factory=dict)
    # Each row's place in a list of distinct texts, and that list.
    labels: dict[str, tuple[NDArray[np.int32], list[str]]] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    # The unit that a heading, a cell or the log's producer gives for the utilisation.
    utilization_unit: str = ""

    @classmethod
    def without_rows(cls, problems: list[Problem]) -> "Block":
        return cls(np.zeros(0, dtype=np.int64), np.zeros(0, dtype=bool), problems=problems)

    def only(self, kept: Flags) -> "Block":
        return Block(
            self.lines[kept],
            self.is_usable[kept],
            {name: numbers[kept] for name, numbers in self.numbers.items()},
            {name: (codes[kept], texts) for name, (codes, texts) in self.labels.items()},
            self.problems,
            self.utilization_unit,
        )

    def add_label(self, name: str, cells: pyarrow.Array) -> None:
        codes, distinct = _coded(cells)
        known = zip(distinct.to_pylist(), values.says_unknown(distinct), strict=True)
        self.set_label(name, codes, ["" if unknown else text.strip() for text, unknown in known])

    def set_label(self, name: str, codes: NDArray[np.int32], texts: list[str]) -> None:
        """Sets a label, with one code for texts that are the same."""
        places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
        if len(places) < len(texts):
            codes = np.array([places[text] for text in texts], dtype=np.int32)[codes]
        self.labels[name] = codes, list(places)

    def label(self, name: str, row: int) -> str:
        if name not in self.labels:
            return ""
        codes, texts = self.labels[name]
        return texts[int(codes[row])]

    def has_label(self, name: str, wanted: list[bool]) -> Flags:
        """For each row, the element of `wanted` that stands for its label's text."""
        return np.array(wanted, dtype=bool)[self.labels[name][0]]

    def groups(self, names: tuple[str, ...], rows: Codes) -> list[Codes]:
        """Those rows, split by these labels, in the order in which the groups first appear."""
        if not len(rows):
            return []
        keys = np.zeros(len(self.lines), dtype=np.int64)
        for codes, texts in (self.labels[name] for name in names if name in self.labels):
            keys = keys * len(texts) + codes
            keys = keys if keys.max() < 2**16 else pd.factorize(keys)[0]
        # Numpy sorts 16-bit keys in linear time.
        keys = keys[rows].astype(np.uint16 if keys.max() < 2**16 else np.int64)
        order = np.argsort(keys, kind="stable")
        parts = np.split(rows[order], np.flatnonzero(np.diff(keys[order])) + 1)
        return sorted(parts, key=lambda part: part[0])


def read_columns(
    block: Block, columns: dict[str, pyarrow.Array], layout: Layout, date_order: str | None
) -> Faults:
    """Adds the cells of each field to the block. A row's first fault is the one returned."""
    faults: Faults = {}
    for name, cells in columns.items():
        heading, unit = layout.heading(name), layout.units[name]
        if name in TIMES:
            factor = values.conversion(name, unit)[0]
            block.numbers[name] = values.read_seconds(cells, factor, date_order)
            is_bad = np.isnan(block.numbers[name])
            faults = _leave_out(block, is_bad, f"{heading} is not a time") | faults
        elif name in _LABELS:
            block.add_label(name, cells)
            faults = (_check_gpus(block, layout) if name == "gpu" else {}) | faults
        elif name != "value":
            block.numbers[name], bad = _read_sensor(name, heading, cells, unit)
            faults = bad | faults
            if name == "utilization":
                block.utilization_unit = unit or _implied_unit(cells, bool(layout.producer))
    return _read_values(block, columns["value"], layout, faults) if layout.is_long else faults


def _check_gpus(block: Block, layout: Layout) -> Faults:
    """Leaves out the rows that name no GPU, each of which would else be a GPU of its own."""
    heading, texts = layout.heading("gpu"), block.labels["gpu"][1]
    faults: Faults = {}
    if layout.has_indexes:
        is_stray = [not (GPU_INDEX.fullmatch(t) or MIG_INSTANCE.match(t)) for t in texts]
        faults = _leave_out(block, block.has_label("gpu", is_stray), f"{heading} is not an index")
    is_missing = block.has_label("gpu", [not text for text in texts])
    return faults | _leave_out(block, is_missing, f"{heading} is missing")


def _leave_out(block: Block, is_bad: Flags, reason: str) -> Faults:
    block.is_usable &= ~is_bad
    return dict.fromkeys(np.flatnonzero(is_bad).tolist(), reason)


def _coded(cells: pyarrow.Array) -> tuple[NDArray[np.int32], pyarrow.Array]:
    """Each cell's place among the distinct texts, and those texts. A null is an empty text."""
    coded = cells.dictionary_encode()
    distinct = pyarrow.concat_arrays([coded.dictionary.cast("string"), pyarrow.array([""])])
    return coded.indices.cast("int32").fill_null(len(distinct) - 1).to_numpy(), distinct


def _read_sensor(name: str, heading: str, cells: pyarrow.Array, unit: str) -> tuple[Floats, Faults]:
    codes, distinct = _coded(cells)
    if name in values.THROTTLES:
        numbers, expected = values.read_throttle_states(name, distinct), "a throttle state"
    else:
        numbers = values.read_numbers(name, distinct, unit)
        factor, offset = values.conversion(name, unit)
        low, high = ((limit - offset) / factor for limit in values.RANGES[name][:2])
        expected = f"{low:,.0f} to {high:,.0f}"
    is_bad = np.isnan(numbers) & ~values.says_unknown(distinct)
    return numbers[codes], {
        row: f'{heading} is "{distinct[codes[row]].as_py().strip()[:40]}"; expected'
        f" {expected}; left unknown"
        for row in (np.flatnonzero(is_bad[codes]).tolist() if is_bad.any() else [])
    }


def _implied_unit(cells: pyarrow.Array, is_from_tool: bool) -> str:
    """The unit of a utilisation whose heading has none: the GPU makers' tools write per cent."""
    has_sign = is_from_tool or compute.any(compute.match_substring(_coded(cells)[1], "%")).as_py()
    return "%" if has_sign else ""


def _read_values(block: Block, cells: pyarrow.Array, layout: Layout, faults: Faults) -> Faults:
    """Reads a long log's values, each as its metric demands. Other metrics' faults are dropped."""
    numbers = block.numbers["value"] = np.full(len(block.lines), np.nan)
    is_wanted = np.zeros(len(numbers), dtype=bool)
    for rows in block.groups(("metric", "unit"), np.arange(len(numbers))):
        metric = block.label("metric", rows[0])
        found = headings.metric_meaning(metric, layout.mapped)
        unit = values.unit_key(block.label("unit", rows[0])) or headings.split_unit(metric)[1]
        # A repeated header keeps its fault, by which it is found.
        is_wanted[rows] = bool(found) or metric in layout.header
        if not found:
            continue
        if not values.unit_fits(found[0], unit):
            faults = dict.fromkeys(rows.tolist(), f'{metric} cannot be in "{unit}"') | faults
            continue
        own = cells.take(rows)
        own = own.dictionary_decode() if pyarrow.types.is_dictionary(own.type) else own
        numbers[rows], bad = _read_sensor(found[0], metric, own, unit)
        faults = {int(rows[row]): reason for row, reason in bad.items()} | faults
        if found[0] == "utilization":
            block.utilization_unit = unit or _implied_unit(
                own, bool(headings.producer_of([metric]))
            )
    return {row: reason for row, reason in faults.items() if is_wanted[row]}
