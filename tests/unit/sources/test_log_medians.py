"""The median of step times, and its interval, against NumPy, SciPy and a planted truth."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

from trainrank.sources.logs.tally import MOST_VALUES, Tally


def tally_of(values):
    tally = Tally()
    for value in values:
        tally.add(float(value))
    return tally


@given(st.lists(st.floats(1e-3, 1e4), min_size=1))
def test_the_median_is_numpys(values):
    assert tally_of(values).median() == pytest.approx(np.median(values))


@pytest.mark.parametrize("size", [1, 5, 6, 9, 48, 500, 501, 4000])
def test_the_interval_is_of_the_binomials_ranks(size):
    rank = int(np.sum(binom.cdf(np.arange(size), size, 0.5) <= 0.025))
    expected = pytest.approx([rank, size + 1 - rank], abs=int(size > 500)) if rank else None
    assert tally_of(range(1, size + 1)).interval() == expected


def test_the_interval_holds_a_planted_median_as_often_as_it_says():
    samples = np.random.default_rng(0).lognormal(np.log(2), 0.3, (1000, 40))
    intervals = [tally_of(sample).interval() for sample in samples]
    assert 0.945 <= np.mean([low <= 2 <= high for low, high in intervals]) <= 0.98


def test_many_different_times_take_bounded_room_and_keep_their_median():
    values = np.random.default_rng(0).lognormal(np.log(2), 0.5, 3 * MOST_VALUES)
    tally = tally_of(values)
    assert len(tally.counts) <= MOST_VALUES
    assert tally.median() == pytest.approx(np.median(values), rel=5e-4)
