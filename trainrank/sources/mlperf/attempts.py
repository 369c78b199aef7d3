"""Splits a log into the attempts that it holds: the logger appends when a job is launched again."""

from itertools import pairwise

from trainrank.sources.mlperf.events import EventLog

# Every rank may log the same event. These are the longest waits between such copies.
_STARTS_WITHIN_MS = 60_000
_INITS_WITHIN_MS = 600_000


def split_attempts(log: EventLog) -> list[tuple[int, EventLog]]:
    """Each attempt's first line and events. A log of one attempt is returned as it is."""
    cuts = _later_attempts(log)
    if not cuts:
        return [(1, log)]
    attempts, line = [], 1
    for start, end in pairwise([0, *(log.data.rfind(b":::MLLOG", 0, at) for at in cuts), None]):
        attempts.append((line, EventLog(part := log.data[start:end])))
        line += part.count(b"\n")
    return attempts


def _later_attempts(log: EventLog) -> list[int]:
    """The offset of the event that opens each attempt after the first."""
    marks = sorted(
        (position, key, event.time_ms)
        for key in ("init_start", "run_start")
        for position, event in log.placed_events(key)
        if event.time_ms is not None
    )
    cuts, first = [], dict[str, float]()
    for position, key, time_ms in marks:
        if _opens_another(key, time_ms, first):
            cuts.append(position)
            first = {}
        first.setdefault(key, time_ms)
    return cuts


def _opens_another(key: str, time_ms: float, first: dict[str, float]) -> bool:
    """`first` has the time of the present attempt's first init_start and run_start, if any."""
    apart = abs(time_ms - first.get(key, time_ms))
    if key == "run_start":
        return apart > _STARTS_WITHIN_MS
    # Ranks' logs may follow one another in a file, so a later line need not be a later event.
    follows_the_start = time_ms > first.get("run_start", time_ms) + _STARTS_WITHIN_MS / 6
    return follows_the_start or apart > _INITS_WITHIN_MS
