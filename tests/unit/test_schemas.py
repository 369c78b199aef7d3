import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandera.errors import SchemaErrors

from trainrank.schemas.columns import to_arrow
from trainrank.schemas.marts import UNKNOWN_NAMES
from trainrank.schemas.mlperf import MLPERF_RUNS
from trainrank.validation import conform, screen

GOOD_RUN = {"round": "5.1", "status": "success", "start_ms": 0, "stop_ms": 5}
ANYTHING = (
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.lists(st.integers())
)


@given(
    st.lists(
        st.dictionaries(st.sampled_from(list(MLPERF_RUNS.columns)), ANYTHING, max_size=2),
        max_size=4,
    )
)
def test_every_row_is_either_kept_or_rejected_with_a_reason(changes):
    rows = [GOOD_RUN | {"path": f"log {n}"} | change for n, change in enumerate([{}, *changes])]
    kept, problems = screen(MLPERF_RUNS, pd.DataFrame(rows, dtype=object))
    rejected = {problem.row for problem in problems if problem.rejects_row}
    assert 0 not in rejected
    assert to_arrow(MLPERF_RUNS, kept).num_rows == len(rows) - len(rejected)


def test_one_bad_cell_does_not_hide_another():
    sizes = ["many", -1, 8.5, "8"]
    rows = [GOOD_RUN | {"path": str(size), "global_batch_size": size} for size in sizes]
    kept, problems = screen(MLPERF_RUNS, pd.DataFrame(rows, dtype=object))
    assert sorted(problem.row for problem in problems) == [0, 1, 2]
    assert kept.global_batch_size.dropna().tolist() == [8]


@pytest.mark.parametrize("names", [["a", "a"], ["a", None]])
def test_a_fault_in_a_computed_table_raises(names):
    with pytest.raises(SchemaErrors):
        conform(
            UNKNOWN_NAMES, pd.DataFrame({"kind": "benchmark", "name": names, "result_count": 1})
        )
