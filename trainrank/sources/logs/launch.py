"""Launch: one start of a job, with its settings and steps, each step counted once."""

from collections.abc import Callable
from dataclasses import dataclass, field

from trainrank.sources.logs import job
from trainrank.sources.logs.events import (
    RATE_OF_ONE,
    Facts,
    Failure,
    Process,
    Setup,
    Step,
    whole,
    without_unknowns,
)
from trainrank.sources.logs.pace import Pace
from trainrank.sources.logs.stamps import Stamp

_MOST_PROCESSES = 50_000


@dataclass
class Launch:
    """One start of a job. `describe` turns the settings that its framework prints into fields."""

    describe: Callable[[Facts], Setup]
    line: int | None = None
    facts: Facts = field(default_factory=dict)
    # What was printed before the launch's own start, as by a script that echoes a config file.
    earlier_facts: Facts = field(default_factory=dict)
    processes: set[Process] = field(default_factory=set)
    pace: Pace = field(default_factory=Pace)
    loss: float | None = None
    # The error since its last step, if any.
    failure: Failure | None = None
    has_saved: bool = False
    # The newest step waits here, since another rank's or logger's line may still complete it.
    step: Step | None = None
    stamp: Stamp | None = None
    _saved_before_s: float = 0
    _saved_after_s: float = 0
    _tokens_per_accelerator: float | None = None

    def setup(self) -> Setup:
        facts = self.earlier_facts | self.facts
        found = without_unknowns(self.describe(facts))
        return job.describe(facts, self.processes, whole(found.get("accelerator_count"))) | found

    def add_process(self, process: Process) -> None:
        if len(self.processes) < _MOST_PROCESSES:
            self.processes.add(process)

    def add_failure(self, failure: Failure) -> None:
        """Keeps the most telling error: the launcher's last words say only that it failed."""
        if self.failure is None or (self.failure.status == "failed" and failure.ends_launch):
            self.failure = failure

    def add_save(self, seconds: float | None) -> None:
        self.has_saved = True
        # Several ranks may report the same checkpoint.
        self._saved_after_s = max(self._saved_after_s, seconds or 0)

    def add_step(self, step: Step, stamp: Stamp | None) -> None:
        held = self.step
        if held is None:
            self._tokens_per_accelerator = _tokens_per_accelerator(self.setup())
        elif step.number > held.number:
            self._release(step.number)
        elif step.number < held.number or step.is_rough:
            return
        elif not held.is_rough:
            # Only the last stage of a pipeline knows the loss.
            self.loss = step.loss if held.loss is None and step.loss is not None else self.loss
            return
        self.step, self.stamp, self.failure = step, stamp, None
        self.loss = self.loss if step.loss is None else step.loss

    def close(self) -> None:
        self._release(None)
        self.pace.close(self._saved_before_s)

    def _release(self, next_number: int | None) -> None:
        """Hands the waiting step to the pace."""
        pace, step, tokens = self.pace, self.step, self._tokens_per_accelerator
        if step is None:
            return
        if pace.last:
            steps = step.number - pace.last.number
        else:
            # A resumed run does not count from 1, but logs at the same interval throughout.
            steps = max(min(step.number, (next_number or 0) - step.number), 1)
        if step.seconds is None and tokens and step.rate and step.rate_field == RATE_OF_ONE:
            step = step._replace(seconds=tokens / step.rate)
        pace.add(step, self.stamp, steps, self._saved_before_s)
        if self._saved_after_s:
            pace.checkpoint_s = (pace.checkpoint_s or 0) + self._saved_after_s
        self._saved_before_s, self._saved_after_s = self._saved_after_s, 0


def _tokens_per_accelerator(setup: Setup) -> float | None:
    names = ("global_batch_size", "sequence_length", "accelerator_count")
    batch, length, count = (whole(setup.get(name)) for name in names)
    return batch * length / count if batch and length and count else None
