"""Pace: the steady speed of one launch's steps, and where the rest of its wall time went."""

from dataclasses import dataclass, field
from math import inf

from trainrank.sources.logs.events import RATE_OF_ONE, Step
from trainrank.sources.logs.stamps import Stamp, is_clock_change
from trainrank.sources.logs.tally import Tally

# A stretch of steps counts as stalled once it takes this many times the median.
_STALLED = 1.25
# Many stamps have whole seconds, so a gap this close to the logged time only confirms it.
_RESOLUTION_S = 2
# A log without its start, whose first step is later than this, begins in steady training.
_LAST_EARLY_STEP = 10


@dataclass
class Steady:
    """The times and rates of steps past the warm-up, at one batch size."""

    batch: int | None = None
    seconds: Tally = field(default_factory=Tally)
    rates: Tally = field(default_factory=Tally)
    rate_field: str = RATE_OF_ONE

    def __bool__(self) -> bool:
        return bool(self.seconds.size or self.rates.size)


@dataclass
class Pace:
    """Takes a launch's stamps, steps and checkpoints in their order."""

    has_start: bool = False
    started: Stamp | None = None
    # The wall time so far, and the moment at which it ends.
    elapsed_s: float = 0
    now: Stamp | None = None
    steady: Steady = field(default_factory=Steady)
    first: Step | None = None
    last: Step | None = None
    logged_every: int = 1
    # The batch that the counts of consumed samples imply.
    implied_batch: int | None = None
    checkpoint_s: float | None = None
    startup_s: float | None = None
    stall_s: float | None = None
    _has_stamp_before_steps: bool = False
    _warm_up_steps: int = 0
    _warm_up_end_s: float | None = None
    # Wall seconds per step, counted once for each step that they stand for.
    _wall: Tally = field(default_factory=Tally)

    def tick(self, stamp: Stamp) -> None:
        """Notes the time of a line before the first step."""
        self._has_stamp_before_steps = True
        if self.started is None:
            self.started = self.now = stamp
        elif (gap := stamp.since(self.now)) and gap > 0:
            self.elapsed_s, self.now = self.elapsed_s + gap, stamp

    def add(self, step: Step, stamp: Stamp | None, steps: int, saved_s: float) -> None:
        """Adds a logged step, which ends a stretch of `steps` with a checkpoint of `saved_s`."""
        seconds = step.seconds if step.seconds and 0 < step.seconds < inf else None
        wall_s = self._advance(stamp, seconds and seconds * steps + saved_s)
        self._compare_with_last(step, steps)
        if self._is_warm_up(step):
            self._warm_up_steps += steps
            # A running mean would count the slow first step several times over.
            self._warm_up_end_s = None if step.is_rough else self.elapsed_s - saved_s
        else:
            each_s = None if wall_s is None else max(wall_s - saved_s, 0) / steps
            self._add_steady(step, seconds, each_s, steps)
        self.first, self.last, self.logged_every = self.first or step, step, steps

    def close(self, saved_s: float) -> None:
        """Ends the launch, with a checkpoint of `saved_s` after its last step."""
        self.elapsed_s += saved_s
        median, end_s = self.steady.seconds.median(), self._warm_up_end_s
        is_timed = self.has_start and self._has_stamp_before_steps
        if is_timed and not self.steady:
            # A launch that ended in its warm-up did nothing but start.
            self.startup_s = self.elapsed_s
        elif is_timed and median and end_s is not None:
            self.startup_s = max(end_s - self._warm_up_steps * median, 0)
        self._count_stalls()

    def _advance(self, stamp: Stamp | None, logged_s: float | None) -> float | None:
        """Moves the clock to the end of a stretch, and returns the wall time that it took."""
        gap = stamp and stamp.since(self.now)
        if stamp and gap is not None and (gap < 0 or is_clock_change(stamp, gap - (logged_s or 0))):
            gap = None
        passed_s = logged_s if gap is None else gap
        self.elapsed_s += passed_s or 0
        if stamp and self.started is None:
            self.started = stamp.plus(-self.elapsed_s)
        self.now = stamp or (self.now and self.now.plus(passed_s or 0))
        is_confirmed = logged_s and gap is not None and abs(gap - logged_s) < _RESOLUTION_S
        return logged_s if is_confirmed else passed_s

    def _compare_with_last(self, step: Step, steps: int) -> None:
        if step.batch and step.batch != self.steady.batch:
            # The batch is being ramped up, and only its last size is what the job trains at.
            self._count_stalls()
            self.steady = Steady(step.batch)
        if step.samples and self.last and self.last.samples:
            batch, rest = divmod(step.samples - self.last.samples, steps)
            self.implied_batch = batch if batch > 0 and not rest else self.implied_batch

    def _is_warm_up(self, step: Step) -> bool:
        first = self.first or step
        is_early = self.has_start or first.number <= _LAST_EARLY_STEP
        return is_early and step.number < first.number + step.warm_up

    def _add_steady(
        self, step: Step, seconds: float | None, wall_s: float | None, steps: int
    ) -> None:
        steady = self.steady
        if step.seconds is None and step.counts_steps and self.last:
            seconds = wall_s
        if seconds:
            steady.seconds.add(seconds)
        if step.rate and 0 < step.rate < inf:
            steady.rates.add(step.rate)
            steady.rate_field = step.rate_field
        if wall_s is not None:
            self._wall.add(wall_s, steps)

    def _count_stalls(self) -> None:
        if (median := self.steady.seconds.median()) and self._wall.size:
            slow = ((s, n) for s, n in self._wall.counts.items() if s > _STALLED * median)
            self.stall_s = (self.stall_s or 0) + sum((s - median) * n for s, n in slow)
        self._wall = Tally()
