"""Looks up the catalog's name and specifications for each way of spelling an accelerator."""

from collections.abc import Iterable
from functools import cache

import pandas as pd
import pyarrow

from trainrank.catalog.spellings import AcceleratorIndex, Listed, shared_name
from trainrank.rows import Values
from trainrank.schemas.catalog import HOST_LINK, SPECIFICATIONS
from trainrank.schemas.columns import NAMES, kind_of
from trainrank.validation import records, typed_rows

# A name, with the memory and the TDP that are stated beside it.
Spelling = tuple[str, float | None, float | None]

_TRAITS = SPECIFICATIONS | HOST_LINK
_COLUMNS = pyarrow.schema(
    {
        **dict.fromkeys(["spelling", "accelerator"], pyarrow.string()),
        **dict.fromkeys(["variants", "candidates"], NAMES.arrow),
        **dict.fromkeys(["stated_memory_gb", "stated_tdp_w"], pyarrow.float64()),
        "variant_count": pyarrow.int64(),
        **{name: kind_of(declared).arrow for name, declared in _TRAITS.items()},
    }
)


def describe_spellings(accelerators: pd.DataFrame, spellings: Iterable[Spelling]) -> pyarrow.Table:
    """A table of each spelling's specifications; of several variants, what they have in common.

    `candidates` are all that a spelling may mean, and `variant_count` counts them. `variants` are
    those whose prices and forecasts it may take, which one of several generations never does.
    """
    listed = accelerators.assign(accelerator=accelerators.name)
    index = AcceleratorIndex(typed_rows(Listed, listed))
    by_name = dict(zip(listed.name, records(listed[list(_TRAITS)]), strict=True))

    @cache
    def shared(*variants: str) -> Values:
        # A variant that lacks a figure differs from one that has it.
        distinct = {name: {by_name[one][name] for one in variants} for name in _TRAITS}
        return {name: values.pop() for name, values in distinct.items() if len(values) == 1}

    rows = []
    for spelling, memory_gb, tdp_w in spellings:
        variants = index.variants(spelling, memory_gb, tdp_w)
        generations = index.generations(spelling, memory_gb)
        candidates = variants or (generations if len(generations) > 1 else [])
        rows.append(
            {
                "spelling": spelling,
                "stated_memory_gb": memory_gb,
                "stated_tdp_w": tdp_w,
                "accelerator": shared_name(variants) if variants else spelling,
                "variants": variants or [spelling.lower()],
                "candidates": candidates,
                "variant_count": len(candidates),
                **shared(*variants),
            }
        )
    return pyarrow.Table.from_pylist(rows, _COLUMNS)
