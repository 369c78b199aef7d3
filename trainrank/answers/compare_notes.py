"""The row that `compare` returns, and its wording: how large the gap is, and what to try next."""

from collections.abc import Iterator
from dataclasses import dataclass

from trainrank.models.diagnosis.gaps import Gap, Share
from trainrank.text import change, counted, interval, listed

# By cause, the share of time on each side, where these differ.
Throttling = dict[str, tuple[float | None, float | None]]

_THROTTLES = {
    "thermal_throttling": "throttled by heat",
    "power_capping": "held back by its power cap",
}
_VERDICTS = {
    "equal": "They are equal: any gap is too small to matter.",
    "unclear": "That is within run-to-run noise; more runs would tell.",
    "slower": "That exceeds run-to-run noise.",
    "faster": "That exceeds run-to-run noise.",
}


@dataclass(frozen=True)
class Difference:
    """A setting that differs between the two sides of a comparison."""

    setting: str
    value: str
    reference_value: str


@dataclass(frozen=True)
class _Sides:
    subject: str
    reference: str
    hardware: list[str]
    is_like_hardware: bool
    rounds: list[str]
    is_same_round: bool
    run_count: int
    reference_run_count: int


@dataclass(frozen=True)
class MeasuredGap(Gap, _Sides):
    """The gap between a subject and its reference, what differs, and what the gap goes with."""

    differences: list[Difference]
    shares: list[Share]
    place: int | None = None
    peer_count: int | None = None


def time_share(share: float | None) -> str:
    return "unknown" if share is None else f"{share:.0%} of the time"


def summary(row: MeasuredGap) -> Iterator[str]:
    count = len(row.hardware)
    where = listed(row.hardware) if count <= 3 else f"{count} like configurations"
    yield f"For {where}," if row.is_like_hardware else "On different hardware,"
    runs = f"{row.run_count:,} against {counted(row.reference_run_count, 'run')}"
    size, more = change(row.gap).lstrip("+−"), "more" if row.gap > 0 else "less"
    longer = f"{size} as long as" if "×" in size else f"{size} {more} time than"
    yield f"{row.subject} takes {longer} {row.reference}"
    if row.gap_low is None:
        yield f"({runs}). Their noise is unknown, so that may be chance."
    else:
        yield f"(95% interval {interval(row.gap_low, row.gap_high)}; {runs})."
        yield _VERDICTS[row.verdict]
    if row.convergence_gap is not None and row.verdict != "equal":
        yield (
            f"Throughput alone makes {change(row.throughput_gap)}, and the work needed to"
            f" converge {change(row.convergence_gap)}."
        )
    if row.peer_count:
        yield f"It is in place {row.place} of {row.peer_count + 1}."


def advice(row: MeasuredGap, throttling: Throttling) -> Iterator[str]:
    unestimated = [share for share in row.shares if share.effect is None]
    total = sum(share.share or 0 for share in row.shares)
    if row.shares and not unestimated and abs(total - 1) > 0.05:
        yield f"The parts make {total:.0%}, since the gap differs between the configurations."
    if not row.is_same_round and len(row.rounds) > 1:
        yield f"These are of rounds {listed(row.rounds)}, so the later has newer software."
    if row.verdict == "equal" or row.exceeds_noise is False or not row.is_like_hardware:
        return
    changed = [d.setting for d in row.differences if d.setting not in _THROTTLES]
    yield from (throttled := list(_throttled(row, throttling)))
    if changed or not throttled:
        lead = next(
            iter([share for share in row.shares if share.is_supported] or unestimated), None
        )
        yield from _likely_cause(row, lead, lead.recorded if lead else changed)


def _likely_cause(row: MeasuredGap, lead: Share | None, names: list[str]) -> Iterator[str]:
    if not names:
        yield (
            "No recorded setting accounts for it. Record more of each machine, as with"
            " torch.utils.collect_env and nvidia-smi -q."
        )
    elif lead and lead.is_supported and len(lead.settings) == 1:
        yield f"{lead.share:.0%} of the gap goes with {names[0]}, which varies by itself."
    elif len(names) == 1:
        yield f"The gap goes with {names[0]}, unless something unrecorded differs too."
        yield _next_run(row, names[0])
    else:
        yield f"These change together, so their parts cannot be told apart: {listed(names)}."
        yield _next_run(row, names[0])


def _throttled(row: MeasuredGap, throttling: Throttling) -> Iterator[str]:
    """Names throttling only where it is the slower side that was throttled more."""
    slow = row.subject if row.gap > 0 else row.reference
    for cause, shares in throttling.items():
        own, other = shares if row.gap > 0 else shares[::-1]
        if (own or 0) > (other or 0):
            yield (
                f"Throttling differs: a GPU of {slow} was {_THROTTLES[cause]}"
                f" {time_share(own)}, against {time_share(other)}. See trainrank health."
            )


def _next_run(row: MeasuredGap, setting: str) -> str:
    slow, fast = (row.subject, row.reference) if row.gap > 0 else (row.reference, row.subject)
    values = {d.setting: d.reference_value if row.gap > 0 else d.value for d in row.differences}
    target = f"set to {values[setting]}" if setting in values else f"as on {fast}"
    return f"A run that would separate it: {slow} again, with only {setting} {target}."
