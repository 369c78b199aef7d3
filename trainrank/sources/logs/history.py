"""Sorts a log's events into launches, and joins the launches that continue one run."""

from collections.abc import Callable
from dataclasses import dataclass, field

from trainrank.errors import BadFileError
from trainrank.sources.logs.events import (
    FIRST_STEP,
    Clock,
    Event,
    Facts,
    Failure,
    Process,
    Save,
    Setup,
    Start,
    Step,
)
from trainrank.sources.logs.launch import Launch
from trainrank.sources.logs.pace import Steady
from trainrank.sources.logs.stamps import Stamp

MOST_RUNS = 200
# What may change at a restart that is still the same run.
_CIRCUMSTANCES = {"job_id", "hosts", "planned_steps"}
# Ranks print one step within this time of each other.
_RANKS_APART_S = 30
# Time zones are at least half an hour apart, so stamps this close are of one clock.
_SAME_CLOCK_S = 25 * 60


@dataclass
class LoggedRun:
    """Launches with the same settings, one after the other. A time is None if any lacks it."""

    line: int | None
    setup: Setup = field(default_factory=dict)
    steady: Steady = field(default_factory=Steady)
    launches: int = 0
    has_start: bool = False
    started: Stamp | None = None
    wall_s: float | None = 0
    startup_s: float | None = 0
    checkpoint_s: float | None = 0
    stall_s: float | None = None
    last_step: int | None = None
    # How many steps the last logged one stood for.
    logged_every: int = 1
    loss: float | None = None
    failure: Failure | None = None

    def is_continued_by(self, setup: Setup) -> bool:
        shared = (self.setup.keys() & setup.keys()) - _CIRCUMSTANCES
        return all(self.setup[name] == setup[name] for name in shared)

    def add(self, launch: Launch, setup: Setup, *, prints_saves: bool) -> None:
        pace = launch.pace
        has_moved = self.launches and self.setup.get("hosts") != setup.get("hosts")
        self.setup = setup | self.setup | ({"hosts": None} if has_moved else {})
        self.launches += 1
        self.has_start |= pace.has_start
        self.started = self.started or pace.started
        self._add_times(launch, prints_saves=prints_saves)
        self._add_steady(pace.steady)
        if pace.last:
            self.last_step, self.loss = pace.last.number, launch.loss
            self.logged_every = pace.logged_every
        self.failure = launch.failure

    def _add_times(self, launch: Launch, *, prints_saves: bool) -> None:
        pace, saved_s = launch.pace, launch.pace.checkpoint_s
        if pace.first is None or (prints_saves and pace.has_start and not launch.has_saved):
            saved_s = 0
        if pace.started or pace.first:
            self.wall_s = _sum(self.wall_s, pace.elapsed_s if pace.started else None)
            self.startup_s = _sum(self.startup_s, pace.startup_s)
        self.checkpoint_s = _sum(self.checkpoint_s, saved_s)
        if pace.stall_s is not None:
            self.stall_s = (self.stall_s or 0) + pace.stall_s

    def _add_steady(self, later: Steady) -> None:
        if self.steady and later.batch == self.steady.batch:
            self.steady.seconds.update(later.seconds)
            self.steady.rates.update(later.rates)
        elif later or not self.steady:
            self.steady = later


class History:
    """Takes a log's events in their order, and gives its runs.

    `opening` is the file's first stamp, with which the first launch begins if it is near.
    """

    def __init__(
        self,
        describe: Callable[[Facts], Setup],
        opening: Stamp | None = None,
        *,
        prints_saves: bool = False,
    ) -> None:
        self._describe, self._opening, self._prints_saves = describe, opening, prints_saves
        self._runs: list[LoggedRun] = []
        self._launch = Launch(describe, line=1)
        # Settings since the last step, which belong to the next launch if one follows.
        self._pending: Facts = {}

    def add(self, event: Event, stamp: Stamp | None, text: str, line: Callable[[], int]) -> None:
        """Adds an event. `line` gives the number of its line, which is seldom needed."""
        launch = self._launch
        match event:
            case Step():
                self._add_step(event, stamp, text, line)
            case Start():
                self._add_start(event, stamp, line)
            case Clock():
                self._tick(stamp)
            case Save():
                launch.add_save(event.seconds)
            case Failure():
                launch.add_failure(event)
            case Process():
                launch.add_process(event)
            case _:
                _keep_first(self._pending if self._may_have_ended() else launch.facts, event)

    def close(self) -> list[LoggedRun]:
        self._settle_pending()
        self._end_launch()
        return self._runs

    def _add_step(
        self, step: Step, stamp: Stamp | None, text: str, line: Callable[[], int]
    ) -> None:
        held = self._launch.step
        # An earlier step at a later time is a restart whose first lines are not in this file.
        is_earlier = held and stamp and step.number < held.number
        if is_earlier and stamp and (stamp.since(self._launch.stamp) or 0) > _RANKS_APART_S:
            self._begin_launch(line())
            self._launch.pace.has_start = True
        self._settle_pending()
        self._launch.facts.setdefault(FIRST_STEP, text)
        self._launch.add_step(step, stamp)

    def _add_start(self, event: Start, stamp: Stamp | None, line: Callable[[], int]) -> None:
        if self._is_echo(stamp):
            return
        if self._may_have_ended():
            self._begin_launch(line())
        launch = self._launch
        launch.earlier_facts |= launch.facts | self._pending
        launch.facts, self._pending = dict(event.facts), {}
        launch.pace.has_start = True
        self._tick(stamp)

    def _is_echo(self, stamp: Stamp | None) -> bool:
        """Whether a start is that of this launch, printed by a rank whose output came late."""
        if stamp is None or self._launch.step is None:
            return False
        after, until = stamp.since(self._launch.pace.started), stamp.since(self._launch.stamp)
        return after is not None and until is not None and after > -_RANKS_APART_S and until < 0

    def _may_have_ended(self) -> bool:
        launch = self._launch
        has_failed = launch.pace.has_start and launch.failure and launch.failure.ends_launch
        return bool(launch.step or has_failed)

    def _tick(self, stamp: Stamp | None) -> None:
        if stamp is None or self._may_have_ended():
            return
        opening, self._opening = self._opening, None
        if opening and 0 < (stamp.since(opening) or 0) < _SAME_CLOCK_S:
            self._launch.pace.tick(opening)
        self._launch.pace.tick(stamp)

    def _settle_pending(self) -> None:
        if self._pending:
            _keep_first(self._launch.facts, self._pending)
            self._pending = {}

    def _begin_launch(self, line: int) -> None:
        self._end_launch()
        self._launch, self._opening = Launch(self._describe, line), None

    def _end_launch(self) -> None:
        launch = self._launch
        launch.close()
        setup = launch.setup()
        if launch.pace.implied_batch:
            setup.setdefault("global_batch_size", launch.pace.implied_batch)
        if not (self._runs and self._runs[-1].is_continued_by(setup)):
            if len(self._runs) == MOST_RUNS:
                message = f"holds more than the limit of {MOST_RUNS} runs; split it"
                raise BadFileError(message, launch.line)
            self._runs.append(LoggedRun(launch.line))
        self._runs[-1].add(launch, setup, prints_saves=self._prints_saves)


def _keep_first(facts: Facts, more: Facts) -> None:
    for name, text in more.items():
        facts.setdefault(name, text)


def _sum(first: float | None, second: float | None) -> float | None:
    return None if first is None or second is None else first + second
