"""The search for slowdowns, on histories whose truth is planted."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from tests.histories import START, history_runs, nightly
from trainrank.models.slowdowns.model import slower_than_before
from trainrank.models.slowdowns.steps import compare
from trainrank.schemas.slowdowns import SLOWDOWNS
from trainrank.validation import conform

DRIVER = ["driver_version 550 → 560"]


def planted(*levels, nights=15, noise="1%", seed=0):
    """A history that keeps each level for so many nights, and has a new driver from the second."""
    speeds = nightly(np.repeat(levels, nights), noise, seed)
    return history_runs([speeds], new_driver_from=np.ravel(nights)[0])


def found(runs):
    return list(slower_than_before(runs))


def night(moment):
    return None if moment is None else (pd.Timestamp(moment) - START).days


def spans(runs):
    return [(night(row["first_slow_at"]), night(row["recovered_at"])) for row in found(runs)]


def objects(**values):
    """A JSON object for each run, without the values that are None."""
    rows = (dict(zip(values, row, strict=True)) for row in zip(*values.values(), strict=True))
    return [json.dumps({k: v for k, v in row.items() if v is not None}) for row in rows]


def test_a_slowdown_is_sized_dated_and_tied_to_the_driver():
    (row,) = found(planted(1, 0.92))
    assert 0.06 < row["speed_loss_low"] < 0.08 < row["speed_loss_high"] < 0.1
    assert (row["last_normal_run_id"], row["first_slow_run_id"]) == ("run-14", "run-15")
    assert (row["runs_before"], row["runs_after"], night(row["found_at"])) == (15, 15, 17)
    assert row["changed_with"] == DRIVER


@pytest.mark.parametrize("noise", ["none", "1%"])
def test_ten_runs_can_be_enough(noise):
    assert spans(planted(1, 0.92, nights=[7, 3], noise=noise)) == [(7, None)]


@pytest.mark.parametrize(
    "noise", ["none", "1%", "3%", "heavy tails", "very slow runs", "five runs a night"]
)
def test_a_team_has_one_alarm_in_sixty_quiet_nights_at_most_yet_finds_a_slowdown(noise):
    assert len(found(history_runs([nightly(np.ones(60), noise, n) for n in range(20)]))) <= 1
    levels = np.repeat([1, 0.92], [30, 10])
    rows = found(history_runs([nightly(levels, noise, n) for n in range(20)], new_driver_from=30))
    assert sum(row["changed_with"] == DRIVER for row in rows) >= 18
    assert np.median([night(row["found_at"]) for row in rows]) <= 34


@pytest.mark.parametrize(
    ("levels", "nights", "expected"),
    [
        ([1, 0.92, 1], 15, [(15, 30)]),
        ([1, 0.92, 1], [15, 3, 15], [(15, 18)]),
        ([1, 0.5, 1], [15, 2, 15], []),
        ([1, 0.92, 1, 0.92], 10, [(10, 20), (30, None)]),
        ([1, 1.1], 15, []),
        ([1, 1.1, 1.01], 15, [(30, None)]),
        ([1, 0.92, 0.84], 15, [(15, None), (30, None)]),
        ([1, 0.7, 0.9], 15, [(15, None)]),
        ([1, 0.98], 30, []),
    ],
)
def test_levels_that_come_and_go(levels, nights, expected):
    assert spans(planted(*levels, nights=nights)) == expected


def test_the_id_stays_while_the_date_moves_and_runs_come_late():
    runs = planted(1, 0.92, nights=20, noise="3%", seed=17).assign(facts="{}")
    nightly_rows = [found(runs[:count]) for count in range(26, 41)] + [found(runs[3:])]
    assert len({row["first_slow_at"] for (row,) in nightly_rows}) > 1
    assert len({row["slowdown_id"] for (row,) in nightly_rows}) == 1


def test_only_what_goes_with_the_step_is_named():
    runs = planted(1, 0.92)
    runs["other"] = objects(
        image=["a"] * 15 + ["b"] * 10 + ["c"] * 5,
        earlier=["a"] * 13 + ["b"] * 17,
        later=["a"] * 16 + ["b"] * 14,
        every_other_night=[n // 2 for n in range(1, 31)],
        rarely_stated=[n if n in (10, 20) else None for n in range(30)],
        new_field=[None] * 15 + ["x"] * 15,
        driver=["550"] * 15 + ["560"] * 15,
    )
    assert found(runs)[0]["changed_with"] == [*DRIVER, "image a → b"]


def test_a_fact_counts_though_some_runs_lack_it_or_it_only_appears():
    runs = planted(1, 0.92)
    runs.loc[13:16, "facts"] = "{}"
    assert [(r["first_slow_run_id"], r["changed_with"]) for r in found(runs)] == [
        ("run-15", DRIVER)
    ]
    runs = runs.assign(facts="{}", other=objects(NCCL_IB_DISABLE=[None] * 15 + ["1"] * 15))
    assert found(runs)[0]["changed_with"] == ["NCCL_IB_DISABLE not stated → 1"]


def test_a_very_slow_run_just_before_does_not_move_the_date():
    (row,) = found(planted(1, 0.6, 0.92, nights=[14, 1, 15]).assign(facts=planted(1, 1).facts))
    assert (row["first_slow_run_id"], row["changed_with"]) == ("run-15", DRIVER)


def test_the_first_slow_run_may_be_in_the_middle_of_a_night():
    speeds = np.repeat([1000.0, 920], [62, 38]).reshape(20, 5)
    (row,) = found(history_runs([speeds]))
    assert (row["first_slow_run_id"], row["changed_with"]) == ("run-62", [])


@pytest.mark.parametrize(
    ("batches", "expected"),
    [
        ([None] * 15 + [64] * 15, [(15, None)]),
        ([None, 64] * 15, [(15, None)]),
        ([None] * 15 + [64] * 14 + [8], [(15, None)]),
        ([32] * 15 + [64] * 15, []),
    ],
)
def test_a_setting_parts_runs_only_where_they_state_different_values(batches, expected):
    assert spans(planted(1, 0.92).assign(settings=objects(global_batch_size=batches))) == expected


def test_rates_compare_across_lengths_and_times_only_for_equal_work():
    runs, lengths = planted(1, 0.92), np.repeat([100, 500], 15)
    timed = runs.assign(minutes=1e5 / runs.tokens_per_second, tokens_per_second=np.nan)
    (row,) = found(timed)
    assert (row["measure"], row["expected"]) == ("minutes", pytest.approx(100, rel=0.01))
    assert found(timed.assign(work=lengths.astype(str))) == []
    assert found(planted(1, 1).assign(minutes=lengths)) == []


@pytest.mark.parametrize("lesser", ["samples_per_second", "step_time_s", "minutes"])
def test_a_measure_that_appears_with_the_slowdown_hides_nothing(lesser):
    runs = planted(1, 0.92)
    runs[lesser] = (runs.tokens_per_second / 50) ** (1 if lesser == "samples_per_second" else -1)
    (without,) = found(runs.assign(tokens_per_second=np.nan))
    runs.loc[:14, "tokens_per_second"] = np.nan
    (row,) = found(runs)
    assert (row["measure"], row["slowdown_id"]) == ("tokens_per_second", without["slowdown_id"])
    assert row["speed_loss"] == pytest.approx(without["speed_loss"])


def test_without_outliers_or_correlation_the_score_is_students_t():
    before, after = 0.01 * np.array([1, -2, 2, -1, 0, 1, -1.0]), 0.01 * np.array([-7, -9, -6, -8.0])
    levels = compare(before[None], after[None])
    assert levels.size / levels.error == pytest.approx(stats.ttest_ind(after, before).statistic)


@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.sampled_from([1e-6, 0.5, 0.92, 1, 1e9]), st.integers(1, 9)), min_size=1),
    st.sampled_from(["none", "heavy tails", "five runs a night"]),
)
def test_any_history_gives_valid_rows_in_any_order(levels, noise):
    runs = planted(*(at for at, _ in levels), nights=[n for _, n in levels], noise=noise)
    rows = conform(SLOWDOWNS, found(runs))
    assert rows.equals(conform(SLOWDOWNS, found(runs[::-1])))
    assert (rows.last_normal_at < rows.first_slow_at).all()
    assert (rows.first_slow_at <= rows.found_at).all()
    assert (rows.speed_loss > 0).all()
    assert (rows.recovered_at > rows.first_slow_at)[rows.recovered_at.notna()].all()
