"""How much faster an accelerator is expected to become in later rounds, through software."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import log1p, sqrt

from trainrank.models.prediction.cells import Cell
from trainrank.rounds import round_number

# Gains are measured for each age up to this one, which stands for all later ages too.
OLDEST_AGE = 4
# How many rounds ahead the backtest looks.
BACKTESTED_ROUNDS = 2


@dataclass(frozen=True)
class Gain:
    """A row of software_gains: the rise in speed in the round that takes a chip to this age."""

    age_rounds: int
    gain: float
    gain_low: float | None
    gain_high: float | None
    gain_spread: float
    pair_count: int
    accelerator_round_count: int
    round_count: int


@dataclass(frozen=True)
class Appearance:
    """A round in which an accelerator has a public result."""

    accelerator: str
    round: str


@dataclass(frozen=True)
class Speedup:
    """The log of the speed-up that is expected over some rounds, and its standard deviation."""

    mean: float
    deviation: float


@dataclass(frozen=True)
class SoftwareTrend:
    """The gain per round at each age, and the accelerators' ages in the newest round."""

    gains: list[Gain]
    first_rounds: dict[str, str]
    newest_round: str | None

    @classmethod
    def of(cls, gains: list[Gain], appearances: Iterable[Appearance | Cell]) -> "SoftwareTrend":
        seen = sorted(appearances, key=lambda row: round_number(str(row.round)))
        first_rounds = {row.accelerator: str(row.round) for row in reversed(seen)}
        return cls(gains, first_rounds, seen[-1].round if seen else None)

    def rounds_since(self, name: str | None) -> int | None:
        """How many rounds the newest is after this one."""
        return rounds_between(name, self.newest_round) if name and self.newest_round else None

    def age(self, accelerator: str) -> int | None:
        """Rounds since the accelerator's first public result, if it has one."""
        return self.rounds_since(self.first_rounds.get(accelerator))

    def next_gain(self, accelerator: str) -> Gain | None:
        """The gain that is typical of the next round for an accelerator of this one's age."""
        return self._at((self.age(accelerator) or 0) + 1) if self.gains else None

    def speedup(self, accelerator: str, rounds: int) -> Speedup:
        """The gains of that many rounds after the newest, compounded as the accelerator ages.

        One without any result is taken to have its first in the next round, and to gain after that.
        """
        age = self.age(accelerator)
        next_age = 0 if age is None else age + 1
        steps = {age: self._at(age) for age in range(next_age, next_age + rounds)}
        mean = sum(log1p(step.gain) for age, step in steps.items() if age > 0)
        # A forecast's own interval was sized one round ahead, so it has the first round's luck.
        luck = sum(step.gain_spread**2 for age, step in steps.items() if age > next_age)
        # Each round's luck is its own, but an error in the typical gain repeats in every round.
        error = sum(s.gain_spread / sqrt(s.accelerator_round_count) for s in steps.values())
        return Speedup(mean, sqrt(luck + error**2))

    def _at(self, age: int) -> Gain:
        """The gain at the nearest age that was measured; of two as near, the older."""
        return min(self.gains, key=lambda row: (abs(row.age_rounds - age), -row.age_rounds))


def rounds_between(earlier: str, later: str) -> int:
    """Counted from the names, so that rounds which a home lacks count too."""
    return _position(later) - _position(earlier)


def _position(name: str) -> int:
    """Each major number has two rounds, X.0 and X.1. Round 0.7 is the one before 1.0."""
    major, minor = map(int, name.split("."))
    return 2 * major + min(minor, 1)
