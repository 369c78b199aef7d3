"""Finds results that trail their peers, and what newer software gained on the same hardware."""

import pandas as pd

from trainrank.models.diagnosis.gaps import SETTINGS, Result, differences, gap
from trainrank.rows import Values
from trainrank.validation import records, typed_rows

# Similar systems differ by a few percent at the median, and one pair in ten by a fifth.
UNDERPERFORMING = 0.15


def find_stack_gaps(pairs: pd.DataFrame, comparable: pd.DataFrame) -> list[Values]:
    """Computes the rows of stack_gaps from the pairs of sql/features/stack_pairs.sql."""
    paired = comparable[comparable.result_id.isin([*pairs.result_id, *pairs.reference_result_id])]
    settings = pd.Series(records(paired[list(SETTINGS)]), paired.index, object)
    results = {r.result_id: r for r in typed_rows(Result, paired.assign(settings=settings))}
    rows = []
    for pair in records(pairs):
        result, reference = (results[str(pair[n])] for n in ("result_id", "reference_result_id"))
        found = gap([result], [reference])
        trails = found.gap > UNDERPERFORMING and found.exceeds_noise is not False
        if trails or pair["kind"] == "software_gain":
            changed = differences([result], [reference]).items()
            row = vars(result) | pair | vars(found) | {"reference_round": reference.round}
            row["reference_job_minutes"] = reference.job_minutes
            row["differences"] = "; ".join(f"{n} {b} → {a}" for n, (a, b) in changed) or None
            rows.append(row)
    return rows
