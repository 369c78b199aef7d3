"""The name and specifications of the accelerator behind each spelling."""

from collections.abc import Iterable
from functools import cache

import pandas as pd

from trainrank.catalog.spellings import AcceleratorIndex, shared_name
from trainrank.rows import Row
from trainrank.schemas.catalog import SPECIFICATIONS

Spelling = tuple[str, float | None, float | None]


def describe_spellings(accelerators: pd.DataFrame, spellings: Iterable[Spelling]) -> list[Row]:
    """A spelling that fits several variants gets only the specifications that they share."""
    index, by_name = (
        AcceleratorIndex(accelerators.to_dict("records")),
        accelerators.set_index("name"),
    )

    @cache
    def shared(variants: tuple[str, ...]) -> Row:
        rows = by_name.loc[list(variants), list(SPECIFICATIONS)]
        alike = rows.loc[:, rows.nunique(dropna=False) == 1]
        return {str(k): v for record in alike[:1].to_dict("records") for k, v in record.items()}

    described = []
    for spelling, memory_gb, tdp_w in spellings:
        variants = index.variants(spelling, memory_gb, tdp_w)
        described.append(
            {
                "spelling": spelling,
                "stated_memory_gb": memory_gb,
                "stated_tdp_w": tdp_w,
                "accelerator": shared_name(variants) if variants else spelling,
                "variants": variants or [spelling.lower()],
                "variant_count": len(variants),
                **shared(tuple(variants)),
            }
        )
    return described
