"""Results that trail their peers, and what a later round's software gained on the same hardware."""

import pandas as pd

from trainrank.models.diagnosis.gaps import SETTINGS, differences, gap
from trainrank.schemas.gaps import STACK_GAPS
from trainrank.validation import conform_rows, records

# Like systems differ by a few percent at the median, and one pair in ten by a fifth.
UNDERPERFORMING = 0.15
_COLUMNS = [
    *("result_id", "workload", "accelerator", "accelerator_count", "round", "submitter", "system"),
    *("provider", "job_minutes", "relative_error", "run_count", "to_target", "measure"),
    *("samples_per_second", "tokens_per_second", *SETTINGS),
]


def find_stack_gaps(pairs: pd.DataFrame, comparable: pd.DataFrame) -> pd.DataFrame:
    """`pairs` are as sql/features/stack_pairs.sql gives them."""
    paired = comparable.result_id.isin([*pairs.result_id, *pairs.reference_result_id])
    results = {row["result_id"]: row for row in records(comparable.loc[paired, _COLUMNS])}
    rows = []
    for pair in records(pairs):
        result, reference = results[pair["result_id"]], results[pair["reference_result_id"]]
        found = gap([result], [reference])
        trails = found["gap"] > UNDERPERFORMING and found["exceeds_noise"] is not False
        if trails or pair["kind"] == "software_gain":
            changed = differences([result], [reference]).items()
            rows.append(
                result
                | pair
                | found
                | {f"reference_{name}": reference[name] for name in ("round", "job_minutes")}
                | {"differences": "; ".join(f"{n} {b} → {a}" for n, (a, b) in changed) or None}
            )
    return conform_rows(STACK_GAPS, rows)
