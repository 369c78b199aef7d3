"""Runs a model so that a workload on which it fails costs only that workload's rows."""

from collections.abc import Callable, Collection, Mapping, Sequence

import pandas as pd

from trainrank.models.declaration import Model

Tables = dict[str, pd.DataFrame]
Fit = Callable[[Collection[str]], Tables]
# A model's tables, and the error for each workload that had to be left out.
Outcome = tuple[Tables, dict[str, str]]
# `run_isolating`, in this process or another.
Fitter = Callable[[Model, Sequence[pd.DataFrame], Mapping[str, object]], Outcome]
# These are faults of the machine, and of no workload.
_OF_THE_MACHINE = (MemoryError, OSError)
_NO_WORKLOAD = ""


def run_isolating(
    model: Model,
    inputs: Sequence[pd.DataFrame],
    settings: Mapping[str, object],
) -> Outcome:
    """A model that fails on most workloads is itself at fault, and raises."""
    try:
        return model.run(*inputs, **settings), {}
    except _OF_THE_MACHINE:
        raise
    except Exception:
        owners = [_workloads_of(rows, inputs) for rows in inputs]

        def fit(workloads: Collection[str]) -> Tables:
            pairs = zip(inputs, owners, strict=True)
            some = (rows if of is None else rows[of.isin(workloads)] for rows, of in pairs)
            return model.run(*some, **settings)

        workloads = sorted({name for of in owners if of is not None for name in of.unique()})
        failures = _failures(fit, workloads) if workloads else {}
        if not failures or len(failures) > max(len(workloads) / 2, 2):
            raise
        return fit(set(workloads) - failures.keys()), failures


def _workloads_of(rows: pd.DataFrame, inputs: Sequence[pd.DataFrame]) -> "pd.Series[str] | None":
    """Each row's workload; None for a table such as prices, which all workloads share."""
    if "workload" in rows:
        return rows.workload.astype("string").fillna(_NO_WORKLOAD)
    results = next((t for t in inputs if {"result_id", "workload"} <= {*t.columns}), None)
    if results is None or "result_id" not in rows:
        return None
    workloads = dict(zip(results.result_id, results.workload, strict=True))
    return rows.result_id.map(workloads).fillna(_NO_WORKLOAD)


def _failures(fit: Fit, workloads: list[str]) -> dict[str, str]:
    """Finds the workloads that fail by halving, which takes few fits however many there are."""
    try:
        fit(workloads)
    except _OF_THE_MACHINE:
        raise
    except Exception as error:
        if len(workloads) == 1:
            return {workloads[0]: f"{type(error).__name__}: {error}"[:200]}
        middle = len(workloads) // 2
        return _failures(fit, workloads[:middle]) | _failures(fit, workloads[middle:])
    return {}
