"""Times as the tables hold them: in UTC, without a zone."""

from datetime import UTC, datetime


def utc_now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def from_epoch(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC).replace(tzinfo=None)


def to_epoch(moment: datetime) -> float:
    """Its seconds since 1970. A plain `timestamp()` would take it for local time."""
    return moment.replace(tzinfo=UTC).timestamp()
