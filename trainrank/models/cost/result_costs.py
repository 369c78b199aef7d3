"""Computes what each measured result's job costs at each provider."""

from dataclasses import dataclass
from functools import cache

import pandas as pd

from trainrank.models.cost.prices import Price, is_at, prices_for
from trainrank.validation import typed_rows


@dataclass(frozen=True)
class _Result:
    result_id: str
    workload: str
    accelerator: str
    variants: list[str]
    accelerator_count: int
    site: str | None
    job_minutes: float


def result_costs(priced_results: pd.DataFrame, price_table: pd.DataFrame) -> pd.DataFrame:
    """One row per result and provider whose price applies to it.

    An in-house result shows how fast one provider is. It takes another's price only if its own
    has none, and the other has no such result of its own.
    """
    prices = typed_rows(Price, price_table)
    results = typed_rows(_Result, priced_results) if prices else []
    matching = cache(lambda *variants: prices_for(variants, prices))
    timed = {
        (result.workload, result.accelerator, price.provider)
        for result in results
        for price in matching(*result.variants)
        if is_at(price.provider, result.site)
    }

    def applying(result: _Result) -> list[Price]:
        found = matching(*result.variants)
        if result.site is None:
            return found
        own = [price for price in found if is_at(price.provider, result.site)]
        return own or [
            p for p in found if (result.workload, result.accelerator, p.provider) not in timed
        ]

    rows = [
        (r.result_id, p.provider, p.currency, p.cost(r.accelerator_count, r.job_minutes))
        for r in results
        for p in applying(r)
    ]
    keys = ["result_id", "priced_by", "currency"]
    return pd.DataFrame(rows, columns=[*keys, "cost"]).sort_values("cost").drop_duplicates(keys)
