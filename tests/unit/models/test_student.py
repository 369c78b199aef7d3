"""Student's factor, against SciPy's."""

import pytest
from scipy.special import stdtrit

from trainrank.models.student import student_factor


@pytest.mark.parametrize("level", [0.95, 0.99])
def test_the_factor_is_scipys(level):
    degrees = [*range(1, 200), 999, 9_999, 10_000, 10**6]
    expected = stdtrit(degrees, (1 + level) / 2)
    assert [student_factor(one, level) for one in degrees] == pytest.approx(expected, rel=1e-10)
