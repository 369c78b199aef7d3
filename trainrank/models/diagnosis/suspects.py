"""The settings that may explain a gap: runs as trials of them, verdicts, and the next runs."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

CONFIRMED, OPEN, CLEARED = VERDICTS = ("confirmed", "open", "cleared")


@dataclass(frozen=True)
class Stratum:
    """Runs that differ in nothing that is known but the suspects."""

    where: Hashable
    # The settings in which they are like neither side, with their values.
    settings: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Trial:
    """A run, as a test of the suspects."""

    stratum: Stratum
    log_time: float
    # The suspects that it has as the slow side does.
    slow_in: frozenset[str]


@dataclass(frozen=True)
class Effect:
    """How much longer runs take with a setting, as a fraction, with its 95% interval."""

    effect: float
    effect_low: float
    effect_high: float
    run_count: int


@dataclass(frozen=True)
class Weighing:
    verdicts: Mapping[str, str]
    effects: Mapping[str, Effect]


def fewest_runs(suspects: Sequence[str]) -> list[list[str]]:
    """The settings to change in each run, so that every suspect is in its own set of runs.

    Which runs turn fast then spells the cause in binary, and none at all spells "none of these".
    The likeliest suspects get the sets with the fewest runs.
    """
    count = len(suspects).bit_length()
    codes = sorted(range(1, 2**count), key=lambda code: (code.bit_count(), code))
    return [
        [name for name, code in zip(suspects, codes, strict=False) if code >> run & 1]
        for run in range(count)
    ]
