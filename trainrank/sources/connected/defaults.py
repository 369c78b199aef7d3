"""Applies a connection's --set accelerator and count only to the runs that state none.

A file's options are given with its runs in view. A connection's also meet runs that do not exist
yet, and those may be on other hardware.
"""

import re
from dataclasses import replace

from trainrank.parsing.headings import recognise
from trainrank.parsing.options import Options
from trainrank.parsing.sheet import Record, number_in
from trainrank.parsing.words import split_count

# Unlike "gpu", "auto" and "cuda:0", every chip's name has a letter and then a digit.
_CHIP = re.compile(r"(?i)(?!cuda).*[a-z].*\d")


def options_for(cells: Record, options: Options) -> Options:
    """The options to read one run with."""
    values = dict(options.values)
    if "accelerator" in values:
        values["accelerator"], count = split_count(values["accelerator"])
        if count and "accelerator_count" not in options.columns:
            values.setdefault("accelerator_count", str(count))
    own = _stated_hardware(cells)
    return replace(options, values={name: v for name, v in values.items() if name not in own})


def _stated_hardware(cells: Record) -> set[str]:
    fields = [
        (h.field.name, cell) for name, cell in cells.items() if cell and (h := recognise(name))
    ]
    chips = [c for n, c in fields if n in ("accelerator", "accelerator_count") and _CHIP.match(c)]
    counted = {name for name, cell in fields if number_in(cell)}
    has_count = (
        "accelerator_count" in counted
        or {"node_count", "accelerators_per_node"} <= counted
        or any(split_count(chip)[1] for chip in chips)
    )
    return {*["accelerator"] * bool(chips), *["accelerator_count"] * has_count}
