"""The slowdowns that a publication has found, and which of them are news."""

from dataclasses import dataclass, field
from datetime import datetime

from trainrank.answers.reader import Reader, reading
from trainrank.clock import utc_now
from trainrank.text import configuration, counted, figure, first_few, joined
from trainrank.warehouse.publications import Publication

_UNITS = {
    "tokens_per_second": "tokens/s",
    "samples_per_second": "samples/s",
    "step_time_s": "s a step",
    "minutes": "min",
}
_MOST_NAMED = 3


@dataclass(frozen=True)
class Slowdown:
    """A row of the table slowdowns, with a sentence that tells it."""

    slowdown_id: str
    kind: str
    workload: str
    accelerator: str | None
    accelerator_count: int | None
    site: str | None
    setup: str | None
    result_id: str | None
    base_model: str | None
    measure: str
    expected: float
    measured: float
    speed_loss: float
    speed_loss_low: float
    speed_loss_high: float
    runs_before: int | None
    runs_after: int
    last_normal_run_id: str | None
    last_normal_at: datetime | None
    first_slow_run_id: str
    first_slow_at: datetime | None
    found_at: datetime | None
    recovered_at: datetime | None
    changed_with: list[str]
    summary: str = field(init=False)

    def __post_init__(self) -> None:
        told = self._against_forecast() if self.is_below_forecast else self._against_history()
        object.__setattr__(self, "summary", f"{self.subject} {told}.")

    @property
    def is_below_forecast(self) -> bool:
        return self.kind == "below_forecast"

    @property
    def subject(self) -> str:
        count, name = self.accelerator_count, self.accelerator
        hardware = configuration(count, name) if count else name
        details = joined(self.site, self.setup)
        return self.workload + f" on {hardware}" * bool(hardware) + f" ({details})" * bool(details)

    @property
    def loss_range(self) -> str:
        return f"{self.speed_loss_low:.0%} to {self.speed_loss_high:.0%}"

    @property
    def speeds(self) -> str:
        return f"{figure(self.measured)} {_UNITS[self.measure]} against {figure(self.expected)}"

    def _against_history(self) -> str:
        changes = first_few(self.changed_with, _MOST_NAMED)
        return (
            f"is {self.speed_loss:.0%} slower since {self.first_slow_at:%Y-%m-%d}"
            f" ({self.loss_range}; {counted(self.runs_after, 'run')} against {self.runs_before:,}),"
            f" {f'associated with {changes}' if changes else 'with no change on record'}"
        )

    def _against_forecast(self) -> str:
        return (
            f"is {self.speed_loss:.0%} below the forecast for {self.base_model} ({self.loss_range};"
            f" {counted(self.runs_after, 'run')}): {self.speeds}"
        )


@dataclass(frozen=True)
class Nights:
    """The nights around a slowdown, in days from its start, and their share of the old speed."""

    slowdown_id: str
    night_days: list[float]
    night_speeds: list[float]


def current_slowdowns(publication: Publication) -> list[Slowdown]:
    with reading(publication) as data:
        return read_current(data)


def read_current(data: Reader) -> list[Slowdown]:
    return data.rows(Slowdown, "current_slowdowns", now=f"{utc_now():%Y-%m-%d %H:%M:%S}")
