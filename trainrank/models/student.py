"""Student's t for answers, which cannot wait for SciPy: it loads for longer than they may take."""

from functools import cache
from math import cos, pi, sin, sqrt, tan
from statistics import NormalDist

# From here on, two terms of the expansion around the normal quantile are exact to ten digits.
_MANY_DEGREES = 10_000


@cache
def student_factor(degrees: int, level: float = 0.95) -> float:
    """How many standard errors a two-sided interval reaches, at whole degrees of freedom.

    The formulas are 26.7.3 to 26.7.5 of Abramowitz and Stegun.
    """
    if degrees >= _MANY_DEGREES:
        z = NormalDist().inv_cdf((1 + level) / 2)
        return z + (z**3 + z) / (4 * degrees) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * degrees**2)
    # The angle atan(t / sqrt(degrees)) has a density in proportion to a power of its cosine. That
    # falls from 0 on, so Newton's steps approach the quantile from below.
    power = degrees - 1
    wanted, angle, step = level * _cosine_integral(power, pi / 2), 0.0, 1.0
    while step > 1e-12 * angle:
        step = (wanted - _cosine_integral(power, angle)) / cos(angle) ** power
        angle += step
    return sqrt(degrees) * tan(angle)


def _cosine_integral(power: int, angle: float) -> float:
    """The integral of cos(x) ** power from 0 to `angle`, by the reduction formula."""
    sine, cosine = sin(angle), cos(angle)
    total = sine if power % 2 else angle
    for n in range(2 + power % 2, power + 1, 2):
        total = (cosine ** (n - 1) * sine + (n - 1) * total) / n
    return total
