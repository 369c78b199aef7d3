"""Sums up checked runs by workload and hardware, so that a misread speed stands out."""

from collections.abc import Sequence

import pyarrow
import pyarrow.compute as pc

from trainrank.answers.check import CheckedSpeed, CheckedWorkload

_UNITS = {"tokens_per_second": "tokens/s", "samples_per_second": "samples/s", "minutes": "minutes"}
_KEYS = ["workload", "accelerator", "accelerator_count", "outcome"]


def speeds_of(runs: pyarrow.Table, workloads: Sequence[CheckedWorkload]) -> list[CheckedSpeed]:
    """Each speed is in the measure by which its workload is compared, where the runs have it."""
    is_confirmed = pc.fill_null(runs["confirmed"], False)
    is_held = pc.and_not(runs["implausible"].is_valid(), is_confirmed)
    outcomes = runs.append_column("outcome", pc.if_else(is_held, "implausible", runs["status"]))
    ends = [(name, end) for name in _UNITS for end in ("min", "max")]
    # On one thread, the groups keep the order of the files.
    groups = outcomes.group_by(_KEYS, use_threads=False).aggregate([([], "count_all"), *ends])
    measures, speeds = {row.workload: row.measure for row in workloads}, []
    for row in groups.to_pylist():
        names = (measures.get(row["workload"], "tokens_per_second"), *_UNITS)
        name = next((name for name in names if row[f"{name}_min"] is not None), "minutes")
        speeds.append(
            CheckedSpeed(
                **{key: row[key] for key in _KEYS},
                run_count=row["count_all"],
                lowest=row[f"{name}_min"],
                highest=row[f"{name}_max"],
                unit=_UNITS[name],
            )
        )
    return sorted(speeds, key=lambda row: row.outcome != "implausible")
