import numpy as np
import pandas as pd

from trainrank.models.columns import Columns

ROWS = Columns.of(
    pd.DataFrame(
        {
            "chip": pd.array(["b", None, "a", "c", "a", "c"], "str"),
            "count": pd.array([8, 8, None, 2, None, 8], "Int64"),
            "is_on": pd.array([True, None, False, True, False, True], "boolean"),
        }
    )
)


def test_what_is_unknown_is_nan_or_an_empty_text():
    some = ROWS.take(np.array([1, 2, 3]))
    assert list(some["chip"]) == ["", "a", "c"]
    np.testing.assert_equal(some["count"], [8, np.nan, 2])
    assert list(some.known("chip") & some.known("count")) == [False, False, True]


def test_combinations_are_numbered_as_they_appear_in_the_rows_that_were_taken():
    assert list(ROWS.codes("chip", "count")) == [0, 1, 2, 3, 2, 4]
    assert list(ROWS.take(np.array([5, 2, 4])).codes("chip", "count")) == [0, 1, 1]
    assert ROWS.count("chip", among=ROWS.known("count")) == 3


def test_groups_have_the_frames_own_values_in_order_and_leave_out_the_unknown():
    def sizes(name):
        return [(str(value), len(rows)) for value, rows in ROWS.groups(name)]

    assert sizes("chip") == [("a", 2), ("b", 1), ("c", 2)]
    assert sizes("count") == [("2", 1), ("8", 3)]
    assert sizes("is_on") == [("False", 2), ("True", 3)]
    assert not list(ROWS.take(np.zeros(6, bool)).groups("chip"))


def test_of_texts_that_are_equally_common_the_first_to_appear_leads():
    assert ROWS.commonest("chip") == [("a", 2), ("c", 2), ("b", 1)]
