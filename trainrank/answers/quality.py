"""Row types on data quality: the rounds read, quarantined input, unknown names and warnings."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Round:
    """An MLPerf round: where it was read from, and how many results it gave."""

    round: str
    origin: str
    revision: str
    measured_at: datetime | None
    result_count: int
    quarantine_count: int
    suite: str


@dataclass(frozen=True)
class Rejected:
    """A file or line in quarantine, with the reason."""

    file: str
    line: int | None
    reason: str

    @property
    def place(self) -> str:
        return f"{self.file}, line {self.line}" if self.line else self.file


@dataclass(frozen=True)
class UnknownName:
    """A name in the results that the catalog lacks."""

    kind: str
    name: str
    result_count: int


@dataclass(frozen=True)
class WorkloadWarning:
    """A warning about a workload's results."""

    workload: str
    kind: str
    warning: str
