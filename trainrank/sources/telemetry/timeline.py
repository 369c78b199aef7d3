"""Puts one GPU's samples in the order of time, across blocks and changes of summer time."""

from dataclasses import dataclass, field

import numpy as np

from trainrank.arrays import Floats
from trainrank.sources.telemetry.gpu_statistics import Samples, usual_step
from trainrank.sources.telemetry.overlap import WINDOW, Overlap, find_overlap, is_mostly_regular
from trainrank.sources.telemetry.values import as_datetime

_HOUR_S = 3600
_SLACK_S = 5
# A line may be this late, and a tenth of the time so far, and still be sorted within its block.
_LATE_S, _LATE_SHARE = 10, 0.1
# When countries change their clocks: at night, on a Saturday or Sunday, in these months.
_CHANGE_HOURS, _CHANGE_DAYS, _CHANGE_MONTHS = (23, 0, 1, 2, 3, 4), (5, 6), (3, 4, 9, 10, 11)


class OutOfOrderError(Exception):
    """Samples are too far out of order to be summarised block by block."""


@dataclass
class Timeline:
    """The times of one GPU so far, and what was found in them. Samples carry their `line`."""

    has_fine_times: bool
    # The lines at which summer time began or ended, and by how much the clock moved.
    clock_changes: dict[int, int] = field(default_factory=dict)
    overlap: Overlap | None = None
    _first_s: float = np.nan
    _span_s: float = 0
    # 1 for oldest first, -1 for newest first, and 0 until it is known.
    _direction: int = 0
    _recent: Floats = field(default_factory=lambda: np.zeros(0))
    _unchecked: Floats = field(default_factory=lambda: np.zeros((4, 0)))

    def follow(self, samples: Samples) -> Samples:
        """The next block's samples in order. Raises OutOfOrderError if all must be seen first."""
        seen = len(self._recent)
        seconds = self._without_summer_time(samples)
        self._direction = self._direction or _direction_of(seconds)
        # A change of summer time moves what is later, which such a log has already given.
        if self._direction < 0 and (self.clock_changes or _clock_changes(seconds[::-1])):
            raise OutOfOrderError
        onward = seconds * (self._direction or 1)
        reached = np.maximum.accumulate(onward)
        late = (reached - onward)[seen:]
        samples = self._record(samples, seconds)
        if not late.any():
            return samples
        elapsed = np.abs(reached[seen:] - self._first_s * self._direction)
        if (late > np.minimum(_LATE_S, _LATE_SHARE * elapsed)).any():
            raise OutOfOrderError
        return _sorted(samples, onward[seen:])

    def sort(self, samples: Samples) -> Samples:
        """All of the GPU's samples, oldest first."""
        if _direction_of(samples["seconds"]) < 0:
            samples = {name: column[::-1] for name, column in samples.items()}
        samples = self._record(samples, self._without_summer_time(samples))
        self.check()
        return _sorted(samples, samples["seconds"])

    def check(self) -> None:
        """Looks for overlap in the samples since the last check."""
        found = find_overlap(self._unchecked, self._span_s, has_fine_times=self.has_fine_times)
        if found and (not self.overlap or found.evidence > self.overlap.evidence):
            self.overlap = found
        # What overlaps may begin just before the next block.
        self._unchecked = self._unchecked[:, -WINDOW // 4 :].copy()

    def _without_summer_time(self, samples: Samples) -> Floats:
        """The recent times and then the new ones, as if the clock had never been changed."""
        moved = sum(self.clock_changes.values())
        seconds = np.concatenate([self._recent, samples["seconds"] - moved])
        for place, change in _clock_changes(seconds + moved if moved else seconds):
            if place >= len(self._recent):
                self.clock_changes[int(samples["line"][place - len(self._recent)])] = change
                seconds[place:] -= change
        return seconds

    def _record(self, samples: Samples, seconds: Floats) -> Samples:
        """Gives the samples their true times, and keeps what the next block and checks need."""
        samples = samples | {"seconds": seconds[len(self._recent) :]}
        self._first_s = seconds[0] if np.isnan(self._first_s) else self._first_s
        self._span_s = max(seconds.max(), self._first_s) - min(seconds.min(), self._first_s)
        self._recent = seconds[-16:].copy()
        unknown = np.full(len(samples["line"]), np.nan)
        onward = samples["seconds"] * (self._direction or 1)
        points = np.stack(
            [onward, *(samples.get(n, unknown) for n in ("line", "temp_c", "power_w"))]
        )
        # Rows of one moment that each hold another sensor are one sample.
        is_known = next((k for k in np.isfinite(points[:1:-1]) if k.any()), None)
        if is_known is not None and not is_known.all():
            points = points[:, is_known]
        self._unchecked = np.hstack([self._unchecked, points])
        if self._unchecked.shape[1] >= 2 * WINDOW:
            self.check()
        return samples


def _direction_of(seconds: Floats) -> int:
    return int(np.sign(np.sign(np.diff(seconds)).sum()))


def _sorted(samples: Samples, keys: Floats) -> Samples:
    order = np.argsort(keys, kind="stable")
    return {name: column[order] for name, column in samples.items()}


def _clock_changes(seconds: Floats) -> list[tuple[int, int]]:
    """The place of each first sample after a change of summer time, and the change in seconds."""
    steps = np.diff(seconds)
    jumps = np.flatnonzero((steps < -_LATE_S) | (steps > _HOUR_S))
    if not len(jumps) or not is_mostly_regular(steps):
        return []
    interval = usual_step(steps)
    slack = max(interval / 2, _SLACK_S)
    jumps = jumps[np.abs(np.abs(steps[jumps] - interval) - _HOUR_S) <= slack]
    return [
        (jump + 1, _HOUR_S if steps[jump] > 0 else -_HOUR_S)
        for jump in jumps.tolist()
        if interval < _HOUR_S and _may_follow_change(seconds[jump + 1], interval + slack)
    ]


def _may_follow_change(time: float, within_s: float) -> bool:
    """Whether clocks may have been changed just before this local time."""
    if time % _HOUR_S > within_s or time // _HOUR_S % 24 not in _CHANGE_HOURS:
        return False
    if (date := as_datetime(time)) is None:
        # Elapsed seconds that start again at 0 are another log, and no time of day.
        return time >= _HOUR_S
    return date.weekday() in _CHANGE_DAYS and date.month in _CHANGE_MONTHS
