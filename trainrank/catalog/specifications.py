"""Looks up the catalog's name and specifications for each way of spelling an accelerator."""

from collections.abc import Iterable
from functools import cache

import pandas as pd
import pyarrow

from trainrank.catalog.spellings import AcceleratorIndex, Listed, shared_name
from trainrank.rows import Values
from trainrank.schemas.catalog import SPECIFICATIONS
from trainrank.schemas.columns import NAMES, kind_of
from trainrank.validation import records, typed_rows

# A name, with the memory and the TDP that are stated beside it.
Spelling = tuple[str, float | None, float | None]

_COLUMNS = pyarrow.schema(
    {
        **dict.fromkeys(["spelling", "accelerator"], pyarrow.string()),
        "variants": NAMES.arrow,
        **dict.fromkeys(["stated_memory_gb", "stated_tdp_w"], pyarrow.float64()),
        "variant_count": pyarrow.int64(),
        **{name: kind_of(declared).arrow for name, declared in SPECIFICATIONS.items()},
    }
)


def describe_spellings(accelerators: pd.DataFrame, spellings: Iterable[Spelling]) -> pyarrow.Table:
    """A table of each spelling's specifications; of several variants, what they have in common."""
    listed = accelerators.assign(accelerator=accelerators.name)
    index = AcceleratorIndex(typed_rows(Listed, listed))
    by_name = dict(zip(listed.name, records(listed[list(SPECIFICATIONS)]), strict=True))

    @cache
    def shared(*variants: str) -> Values:
        distinct = {name: {by_name[one][name] for one in variants} for name in SPECIFICATIONS}
        return {name: values.pop() for name, values in distinct.items() if len(values) == 1}

    rows = []
    for spelling, memory_gb, tdp_w in spellings:
        variants = index.variants(spelling, memory_gb, tdp_w)
        rows.append(
            {
                "spelling": spelling,
                "stated_memory_gb": memory_gb,
                "stated_tdp_w": tdp_w,
                "accelerator": shared_name(variants) if variants else spelling,
                "variants": variants or [spelling.lower()],
                "variant_count": len(variants),
                **shared(*variants),
            }
        )
    return pyarrow.Table.from_pylist(rows, _COLUMNS)
