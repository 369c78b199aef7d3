"""The time that a job loses to failures, restarts and checkpoints. See docs/methods/costs.md."""

from dataclasses import dataclass
from math import ceil, exp, expm1, hypot, inf, log, sqrt
from statistics import NormalDist
from typing import NamedTuple

# Rates are per 1,000 node-days.
_RATE_MINUTES = 1000 * 1440
# A stop that is less likely than this lies outside a 90% interval.
_TAIL = 0.05
_Z_90 = NormalDist().inv_cdf(1 - _TAIL)
# Keeps the time finite for a job that is interrupted faster than it can restart.
_LARGEST_EXPONENT = 20


@dataclass(frozen=True)
class Assumed:
    """A figure, and the range that its sources span."""

    usual: float
    low: float
    high: float

    @classmethod
    def exactly(cls, value: float) -> "Assumed":
        return cls(value, value, value)


@dataclass(frozen=True)
class Interruptions:
    """How often a node stops a job, and what a stop and a checkpoint cost."""

    # Meta's RSC-1 and RSC-2, and what its jobs on 1,024 GPUs really met (arXiv 2410.21680).
    failure_rate: Assumed = Assumed(6.5, 2.34, 23.7)
    # Google saw 5% to 15% preempted a day, and AWS 10% of its H100 instances a month.
    spot_rate: Assumed = Assumed(50, 3.3, 150)
    # The same paper's range, and its geometric middle.
    restart_minutes: Assumed = Assumed(10, 5, 20)
    # The pause for a 7B model with and without PyTorch's asynchronous checkpoints, and its middle.
    checkpoint_minutes: Assumed = Assumed(30 / 60, 6.3 / 60, 148.8 / 60)


@dataclass(frozen=True, kw_only=True)
class WallTime:
    """A job's time from start to end with its 90% interval, and what it loses on the way."""

    wall_minutes: float
    wall_minutes_low: float
    wall_minutes_high: float
    lost_minutes: float
    expected_interruptions: float
    checkpoint_interval_minutes: float | None


class _Job(NamedTuple):
    minutes: float
    nodes: int
    failure_rate: float
    spot_rate: float
    restart_minutes: float
    checkpoint_minutes: float

    @property
    def stops_per_minute(self) -> float:
        return self.nodes * (self.failure_rate + self.spot_rate) / _RATE_MINUTES

    @property
    def stretches(self) -> int:
        """The parts between checkpoints, at Young's interval, which loses least."""
        rate = self.stops_per_minute
        return ceil(self.minutes / (sqrt(2 * self.checkpoint_minutes / rate) if rate else inf)) or 1

    @property
    def wall_minutes(self) -> float:
        rate, stretches = self.stops_per_minute, self.stretches
        work = self.minutes / stretches
        saved = self._to_get_through(work + self.checkpoint_minutes, rate)
        return (stretches - 1) * saved + self._to_get_through(work, rate)

    def _to_get_through(self, minutes: float, rate: float) -> float:
        """Daly's expected time for a stretch that begins anew, after a restart, at each stop."""
        if not rate:
            return minutes
        restart = min(rate * self.restart_minutes, _LARGEST_EXPONENT)
        return exp(restart) * expm1(min(rate * minutes, _LARGEST_EXPONENT)) / rate

    @property
    def luck(self) -> float:
        """The standard deviation of the time as a share of it: stops come by chance.

        It errs on the wide side where most of the time is lost.
        """
        if self.stops_per_minute * self.minutes < _TAIL:
            return 0
        stretch, restart = self.minutes / self.stretches, self.restart_minutes
        mean_square_loss = stretch**2 / 3 + stretch * restart + restart**2
        return sqrt(self.stops_per_minute * mean_square_loss / self.minutes)


def wall_time(
    time: Assumed, nodes: int, interruptions: Interruptions, *, is_spot: bool
) -> WallTime:
    """Adds the lost time to a training time and its interval, both in minutes.

    The doubts about the speed, each assumption and luck are independent, so add in quadrature.
    """
    assumed = dict(vars(interruptions)) | ({} if is_spot else {"spot_rate": Assumed.exactly(0)})
    job = _Job(time.usual, nodes, **{name: one.usual for name, one in assumed.items()})
    wall = job.wall_minutes

    def margin(end: str) -> float:
        ends = {name: getattr(one, end) for name, one in {"minutes": time, **assumed}.items()}
        moved = (job._replace(**{name: value}).wall_minutes for name, value in ends.items())
        return exp(hypot(_Z_90 * job.luck, *(log(other / wall) for other in moved)))

    return WallTime(
        wall_minutes=wall,
        wall_minutes_low=max(wall / margin("low"), time.low),
        wall_minutes_high=wall * margin("high"),
        lost_minutes=wall - time.usual,
        expected_interruptions=job.stops_per_minute * wall,
        checkpoint_interval_minutes=job.minutes / job.stretches if job.stretches > 1 else None,
    )
