"""Fits a connection's --set and --map to each of its runs.

A file's options are given with its runs in view. A connection's also meet runs that do not exist
yet, which may be on other hardware, or log under other names.
"""

from dataclasses import replace

from trainrank.catalog.spellings import may_name_a_chip
from trainrank.parsing.headings import is_named_by, recognise
from trainrank.parsing.options import Options
from trainrank.parsing.sheet import Record, number_in
from trainrank.parsing.words import split_count


def options_for(cells: Record, options: Options) -> Options:
    """The options without the hardware that the run states, and the columns that it lacks."""
    values = dict(options.values)
    if "accelerator" in values:
        values["accelerator"], count = split_count(values["accelerator"])
        if count and "accelerator_count" not in options.columns:
            values.setdefault("accelerator_count", str(count))
    own = _stated_hardware(cells)
    return replace(
        options,
        values={name: value for name, value in values.items() if name not in own},
        columns={
            name: typed for name, typed in options.columns.items() if has_column(cells, typed)
        },
    )


def has_column(cells: Record, typed: str) -> bool:
    """Whether a run has a value in the column that --map names, or in all that it joins."""
    filled = [name for name, cell in cells.items() if cell]
    whole, *parts = (
        any(is_named_by(n, [part]) for n in filled) for part in (typed, *typed.split("+"))
    )
    return whole or all(parts)


def _stated_hardware(cells: Record) -> set[str]:
    fields = [
        (h.field.name, cell) for name, cell in cells.items() if cell and (h := recognise(name))
    ]
    chips = [
        c for n, c in fields if n in ("accelerator", "accelerator_count") and may_name_a_chip(c)
    ]
    counted = {name for name, cell in fields if number_in(cell)}
    has_count = (
        "accelerator_count" in counted
        or {"node_count", "accelerators_per_node"} <= counted
        or any(split_count(chip)[1] for chip in chips)
    )
    return {*["accelerator"] * bool(chips), *["accelerator_count"] * has_count}
