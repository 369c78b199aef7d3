"""Declares the model of what each step up from an accelerator gains."""

from collections.abc import Iterator
from itertools import permutations

import pandas as pd

from trainrank.models.declaration import Model, Outputs
from trainrank.models.upgrades.gains import upgrade_row
from trainrank.models.upgrades.own_pairs import HOST, LAYOUT, SETTINGS, WORK, OwnResult, own_gains
from trainrank.models.upgrades.public_pairs import PublicPairs, PublicResult, matched_gaps
from trainrank.models.upgrades.specifications import fit_regression
from trainrank.models.upgrades.steps import Machine, Step
from trainrank.rows import Values, grouped
from trainrank.schemas.upgrades import UPGRADES
from trainrank.validation import records, typed_rows


def fit_upgrades(results: pd.DataFrame, machines: pd.DataFrame) -> Outputs:
    catalog = {machine.accelerator: machine for machine in typed_rows(Machine, machines)}
    is_public = results.source == "mlperf"
    public = typed_rows(PublicResult, results[is_public & results.accelerator.isin(catalog)])
    return {"upgrades": [*_public_rows(public, catalog), *_own_rows(results[~is_public])]}


def _public_rows(results: list[PublicResult], catalog: dict[str, Machine]) -> Iterator[Values]:
    """Each step for any workload, and again for each workload with its own comparisons of it."""
    gaps = matched_gaps(results)
    pairs, regression = PublicPairs(gaps), fit_regression(gaps, catalog)
    by_name = grouped(results, lambda result: result.accelerator)
    workloads = {name: {one.workload for one in own} for name, own in by_name.items()}
    steps = (Step(*pair) for pair in permutations(catalog.values(), 2))
    for step in (step for step in steps if step.kinds):
        old, new = step.present.accelerator, step.other.accelerator
        if gain := pairs.gain(None, old, new) or (regression and regression.gain(step)):
            yield upgrade_row(None, step, gain)
        for workload in sorted(pairs.workloads(old, new) & workloads.get(old, set())):
            if (gain := pairs.gain(workload, old, new)) and gain.workload_comparison_count:
                yield upgrade_row(workload, step, gain)


def _own_rows(results: pd.DataFrame) -> Iterator[Values]:
    conditions = records(results[[*WORK, *SETTINGS, *HOST, *LAYOUT]])
    speeds = (results[name].tolist() for name in ("run_count", "log_speed", "squares"))
    own = map(OwnResult, typed_rows(Machine, results), conditions, *speeds)
    by_workload = grouped(zip(results.workload, own, strict=True), lambda pair: pair[0])
    for workload, some in by_workload.items():
        for step, gain in own_gains([result for _, result in some]):
            yield upgrade_row(workload, step, gain)


UPGRADE = Model(
    "upgrades",
    inputs=("upgrade_results", "catalog_machines"),
    outputs=(UPGRADES,),
    fit=fit_upgrades,
    refit_by="source",
)
