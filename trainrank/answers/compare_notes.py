"""The row that `compare` returns, and its wording: how large the gap is, and what to try next."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from trainrank.answers.column_names import in_words
from trainrank.answers.suspects import Inquiry, NextRun, Suspect
from trainrank.host_settings import FLAG, NOT_SET
from trainrank.models.diagnosis.gaps import NEGLIGIBLE, Gap, Share
from trainrank.models.diagnosis.run_settings import THE_PLACE
from trainrank.models.diagnosis.suspects import CLEARED, CONFIRMED, OPEN
from trainrank.text import change, counted, first_few, interval, listed

CLOCK = "gpu_clock_mhz"
# By cause, the share of time on each side, and their clocks, where these differ.
Throttling = dict[str, tuple[float | None, float | None]]

_MOST_NAMED = 3
_THROTTLES = {
    "thermal_throttling": "throttled by heat",
    "power_capping": "held back by its power cap",
}
_VERDICTS = {
    "equal": "They are equal: any gap is too small to matter.",
    "unclear": "That may be no more than noise; more runs would tell.",
}
# A note of this length fills two lines.
_LONGEST_PROPOSAL = 190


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
    suspects: list[Suspect] = field(default_factory=list)
    next_runs: list[NextRun] = field(default_factory=list)

    @property
    def slow_side(self) -> str:
        return self.subject if self.gap > 0 else self.reference


def reading(name: str, value: float | None) -> str:
    if value is None:
        return "unknown"
    return f"{value:,.0f} MHz" if name == CLOCK else f"{value:.0%} of the time"


def summary(row: MeasuredGap) -> Iterator[str]:
    count = len(row.hardware)
    where = listed(row.hardware) if count <= 2 else f"{count} configurations that both ran"
    yield f"For {where}," if row.is_like_hardware else "On different hardware,"
    size, more = change(row.gap).lstrip("+−"), "more" if row.gap > 0 else "less"
    longer = f"{size} as long as" if "×" in size else f"{size} {more} time than"
    longer = "the same time as" if size == "0%" else longer
    within = f" (95% range {interval(row.gap_low, row.gap_high)})" * (row.gap_low is not None)
    reference = "the average of its peers" if row.reference == "its peers" else row.reference
    yield f"{row.subject} takes {longer} {reference}{within}."
    if confirmed := [suspect for suspect in row.suspects if suspect.verdict == CONFIRMED]:
        yield _confirmation(confirmed[0])
    elif row.gap_low is None:
        yield "Without repeated runs, that may be chance."
    elif row.verdict in _VERDICTS:
        yield _VERDICTS[row.verdict]
    elif row.peer_count:
        yield f"It is in place {row.place} of {row.peer_count + 1}."


def evidence(row: MeasuredGap) -> str:
    basis = f"Based on {counted(row.run_count, 'run')} against {row.reference_run_count:,}"
    if row.verdict in ("slower", "faster"):
        basis += "; the gap exceeds run-to-run noise"
    if row.convergence_gap is None or row.verdict == "equal":
        return f"{basis}."
    return (
        f"{basis}. Throughput accounts for {change(row.throughput_gap)}, and the work needed to"
        f" reach the target quality for {change(row.convergence_gap)}."
    )


def cautions(row: MeasuredGap) -> Iterator[str]:
    unestimated = [share for share in row.shares if share.effect is None]
    total = sum(share.share or 0 for share in row.shares)
    if row.shares and not unestimated and abs(total - 1) > 0.05:
        yield f"The parts make {total:.0%}, since the gap differs between the configurations."
    if not row.is_same_round and len(row.rounds) > 1:
        yield f"These are of rounds {listed(row.rounds)}, so the later has newer software."


def is_worth_explaining(found: Gap, *, is_own: bool) -> bool:
    """A team can settle an unclear gap by the very runs that would explain it."""
    is_large = found.verdict != "equal" and abs(found.gap) > NEGLIGIBLE
    return is_large and (is_own or found.exceeds_noise is not False)


def causes(row: MeasuredGap, inquiry: Inquiry, throttling: Throttling) -> Iterator[str]:
    yield from (throttled := list(_throttled(row, throttling)))
    # The summary has the first.
    yield from map(_confirmation, (confirmed := inquiry.named(CONFIRMED))[1:])
    if commands := [in_words(suspect.setting) for suspect in confirmed if suspect.command]:
        yield f"--details gives the command that changes {listed(commands)}."
    if confirmed and not inquiry.next_runs:
        return
    if suspects := inquiry.named(OPEN):
        is_tried = THE_PLACE not in inquiry.rivals and bool(inquiry.rivals)
        yield " ".join(_suspicion(suspects, is_tried=is_tried))
    elif not throttled:
        yield _none_left(row, inquiry)
    if row.next_runs:
        yield _proposal(row)
    for fault in inquiry.other_faults[:_MOST_NAMED]:
        yield f"On {row.slow_side}, trainrank diagnose also warns of {fault.check}: {fault.found}"
    if inquiry.unlike:
        names = listed(sorted(inquiry.unlike)[:_MOST_NAMED])
        yield f"Some of your other runs there tell nothing, as they also differ in {names}."


def _confirmation(suspect: Suspect) -> str:
    within = interval(suspect.effect_low, suspect.effect_high)
    return (
        f"Your runs confirm that {in_words(suspect.setting)} matters: {suspect.slow_value},"
        f" against {suspect.fast_value},"
        f" is associated with {change(suspect.effect).lstrip('+')} more time (95% range"
        f" {within}; {counted(suspect.run_count or 0, 'run')})."
    )


def _suspicion(suspects: list[Suspect], *, is_tried: bool) -> Iterator[str]:
    first, names = suspects[0], [in_words(suspect.setting) for suspect in suspects]
    if len(names) == 1 and is_tried:
        yield f"Your runs point to {names[0]}, unless the one slow run was a fluke."
    elif len(names) == 1:
        yield f"The gap is associated with {names[0]}, unless something unrecorded differs too."
    else:
        few = first_few(names, _MOST_NAMED)
        yield f"These differ at once, so their parts cannot be told apart: {few}."
    if first.finding:
        yield f"The likeliest is {names[0]}, since diagnose warns of it: {first.finding}"


def _none_left(row: MeasuredGap, inquiry: Inquiry) -> str:
    cleared = "Your runs clear every setting that differs. " * bool(inquiry.named(CLEARED))
    several = len({hardware.partition(" on ")[0] for hardware in row.hardware}) > 1
    return (
        f"{cleared}No recorded setting accounts for it."
        + " Each workload may have its own cause." * several
        + " Run trainrank record as root, run nccl-tests on both, and time their storage."
    )


def _proposal(row: MeasuredGap) -> str:
    runs = row.next_runs
    if len(runs) == 1:
        return f"A run that would test it: {row.slow_side} again, {_changes(runs[0], 'with only')}."
    aim = "tell these apart" if all(run.changes for run in runs) else "test it"
    opening = f"{len(runs)} more runs would {aim}"
    changes = "; then ".join(_changes(run, "with") for run in runs)
    whole = f"{opening}: repeat {row.slow_side} {changes}."
    return whole if len(whole) <= _LONGEST_PROPOSAL else f"{opening}; --details lists them."


def diagnostics(row: MeasuredGap) -> Iterator[str]:
    if len(row.hardware) > 2:
        yield f"Both ran {first_few(row.hardware, _MOST_NAMED)}."
    if len(row.next_runs) > 1:
        for number, run in enumerate(row.next_runs, 1):
            yield f"Proposed run {number}: repeat {row.slow_side} {_changes(run, 'with')}."


def _changes(run: NextRun, opening: str) -> str:
    words = {NOT_SET: "left out", FLAG: "added"}
    changes = [
        f"{in_words(c.setting)} {words.get(c.value) or f'set to {c.value}'}" for c in run.changes
    ]
    return f"{opening} {listed(changes)}" if changes else "unchanged, to rule out a fluke"


def _throttled(row: MeasuredGap, throttling: Throttling) -> Iterator[str]:
    """Names throttling only where it is the slower side that was throttled more."""
    slow = row.slow_side
    for cause, shares in throttling.items():
        own, other = shares if row.gap > 0 else shares[::-1]
        if cause == CLOCK and (own or 0) < (other or 0):
            yield f"A GPU of {slow} ran at {reading(cause, own)}, against {reading(cause, other)}."
        elif cause != CLOCK and (own or 0) > (other or 0):
            yield (
                f"Throttling differs: a GPU of {slow} was {_THROTTLES[cause]}"
                f" {reading(cause, own)}, against {reading(cause, other)}. See trainrank health."
            )
