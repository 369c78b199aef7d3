"""What a connected source is asked for, and what it gives back.

Each kind of source is a module with a function `pull(query) -> Iterator[Pulled]`. It runs in a
process of its own, writes nothing to its source, and raises SourceError with a cause for people.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from trainrank.parsing.folder import Rejection


@dataclass(frozen=True)
class Window:
    """The hosts and hours of a run, for which telemetry is wanted."""

    key: str
    hosts: str
    started_at: datetime
    ended_at: datetime
    accelerator_count: int | None = None
    job_id: str | None = None


@dataclass(frozen=True)
class Query:
    """What to pull: all that ended from `since` to `until`. All times are UTC, without a zone."""

    where: str
    since: datetime | None = None
    until: datetime | None = None
    # The stamp of all that is kept already, by key. What has the same stamp is not pulled again.
    stamps: Mapping[str, str] = field(default_factory=dict)
    # The longest wait for one answer.
    timeout_s: float = 60
    # The columns that --map names.
    mapped: Sequence[str] = ()
    windows: Sequence[Window] = ()
    # Whether `connect` only wants to see how the source reads.
    is_trial: bool = False


@dataclass(frozen=True)
class Pulled:
    """One run, log or job of a source. It replaces what is kept under the same key."""

    key: str
    stamp: str
    # As JSON can hold them: RunRecords, jobs, or each GPU's telemetry.
    rows: Sequence[Mapping[str, Any]]
    # The next pull starts some days before the latest of these.
    ended_at: datetime | None = None
    rejections: Sequence[Rejection] = ()
    notes: Sequence[str] = ()
