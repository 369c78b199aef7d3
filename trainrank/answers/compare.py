"""Why equal hardware runs at different speeds: compares two sides, or lists the largest gaps."""

from dataclasses import dataclass, replace
from math import log1p

from trainrank.answers import compare_notes
from trainrank.answers.answer import NextStep, TypedAnswer, next_step
from trainrank.answers.compare_notes import CLOCK, Difference, MeasuredGap, Throttling
from trainrank.answers.largest_gaps import LargestGaps, largest_gaps
from trainrank.answers.own_runs import OwnRuns, read_own_runs
from trainrank.answers.reader import Reader, question
from trainrank.answers.sides import Side, describe, find_side
from trainrank.answers.suspects import Inquiry, inquire
from trainrank.answers.workloads import Workload, find_workload
from trainrank.errors import UserError
from trainrank.host import THROTTLED_SHARE
from trainrank.models.diagnosis.gaps import (
    Result,
    Share,
    by_hardware,
    differences,
    gap,
    paired,
)
from trainrank.models.diagnosis.run_settings import PLACES, Contrast, contrasts
from trainrank.rounds import round_number
from trainrank.rows import field_names
from trainrank.text import configuration, listed

_CLOCKS_APART = 1.05


@dataclass(frozen=True)
class Peer:
    """A result's place among those on its hardware."""

    place: int
    result_id: str
    name: str
    job_minutes: float
    is_subject: bool
    # The name, with the submitter as people write it.
    title: str


@dataclass(frozen=True, kw_only=True, repr=False)
class Comparison(TypedAnswer[MeasuredGap]):
    """The answer of `compare`: one row with the gap between two sides.

    `peers` is filled where a single result is set against its peers.
    """

    sides: tuple[Side, Side]
    peers: list[Peer]
    # What the peers' minutes are for, as in "per billion tokens".
    per_job: str


@dataclass(frozen=True)
class _Throttled:
    thermal_throttling: float | None
    power_capping: float | None
    gpu_clock_mhz: float | None


@question
def compare(
    data: Reader,
    first: str | None = None,
    second: str | None = None,
    *,
    workload: str | None = None,
) -> Comparison | LargestGaps:
    """Compares a result, run, system or provider with another, or else with its peers."""
    name = find_workload(data, workload).workload if workload else None
    if first is None and second is None:
        return largest_gaps(data, name)
    data.define_view("timed_results")
    one, *named = (find_side(data, typed, name) for typed in (first, second) if typed is not None)
    like = _on_like_hardware(data, one.results)
    other = named[0] if named else _peers(one, like)
    row, findings, diagnostics = _measure(data, one, other, like)
    peers = [] if named or one.is_provider else _standing(one, other)
    for own in (peer for peer in peers if peer.is_subject):
        row = replace(row, place=own.place, peer_count=len(peers) - 1)
    is_public = any(result.source == "mlperf" for result in one.results + other.results)
    (subject_workload,) = data.table(Workload, "workloads", workload=one.results[0].workload)
    return Comparison(
        summary=" ".join(compare_notes.summary(_for_people(row, one, other))),
        records=[row],
        columns=[n for n in field_names(row) if peers or n not in ("place", "peer_count")],
        findings=findings,
        diagnostics=diagnostics,
        next_steps=_next_steps([n for n in (first, second) if n is not None], one, other, peers),
        notices=data.notices if is_public else (),
        sides=(one, other),
        peers=peers,
        per_job=subject_workload.per_job,
    )


def _next_steps(typed: list[str], one: Side, other: Side, peers: list[Peer]) -> list[NextStep]:
    shared = [ours[0] for ours, _ in paired(one.results, other.results)] or one.results
    first = shared[0]
    if len({row.workload for row in shared}) > 1:
        return [
            next_step("To compare on one workload", "compare", *typed, "--workload", first.workload)
        ]
    steps = []
    if len(peers) > 2 and not peers[0].is_subject:
        ids = first.run_id or first.result_id, peers[0].result_id
        steps.append(next_step("To compare it with the fastest", "compare", *ids))
    division = ("--division", "all") * (first.settings.get("division") == "open")
    ranking = ("rank", first.workload, "--by", "time", "--all", *division)
    return steps or [next_step("To see where they rank", *ranking)]


def _on_like_hardware(data: Reader, results: list[Result]) -> list[Result]:
    wanted = by_hardware(results)
    workloads, accelerators, _ = map(list, zip(*wanted, strict=True))
    rows = data.rows(Result, "like_results", workloads=workloads, accelerators=accelerators)
    return [row for row in rows if row.hardware in wanted]


def _peers(side: Side, like: list[Result]) -> Side:
    """The other results on a side's hardware: of its round, or else of the last that has any."""
    own = {name for row in side.results for name in (row.result_id, row.refiled_of)}
    peers = _same_rounds(side.results, [row for row in like if row.result_id not in own])[1]
    if not peers:
        raise UserError(
            f"{side.name} has no peer on the same workload, accelerator and count."
            " trainrank predict says what to expect there."
        )
    return Side(describe(peers[0]) if len(peers) == 1 else "its peers", peers)


def _standing(one: Side, other: Side) -> list[Peer]:
    (own,) = one.results
    ordered = enumerate(sorted([own, *other.results], key=lambda r: r.job_minutes), start=1)
    return [
        Peer(n, r.result_id, describe(r), r.job_minutes, r is own, Side(describe(r), [r]).title)
        for n, r in ordered
    ]


def _same_rounds(ours: list[Result], theirs: list[Result]) -> tuple[list[Result], list[Result]]:
    """Both sides' results in their last shared round per hardware; without any, each one's last."""
    pairs = paired(ours, theirs)
    shared = [(a, b, rounds) for a, b in pairs if (rounds := _rounds(a) & _rounds(b))]
    if shared:
        kept = [(_of_last(a, rounds), _of_last(b, rounds)) for a, b, rounds in shared]
    else:
        kept = [(_of_last(a, _rounds(a)), _of_last(b, _rounds(b))) for a, b in pairs]
    return [row for a, _ in kept for row in a], [row for _, b in kept for row in b]


def _rounds(results: list[Result]) -> set[str | None]:
    return {row.round for row in results}


def _of_last(results: list[Result], rounds: set[str | None]) -> list[Result]:
    last = max(rounds, key=lambda name: round_number(name or "0.0"))
    return [row for row in results if row.round == last]


def _measure(
    data: Reader, one: Side, other: Side, like: list[Result]
) -> tuple[MeasuredGap, list[str], list[str]]:
    """The gap, its findings and its diagnostics."""
    if [(r.result_id, r.run_id) for r in one.results] == [
        (r.result_id, r.run_id) for r in other.results
    ]:
        raise UserError(f"Both names stand for {one.name}.")
    ours, theirs = _same_rounds(one.results, other.results)
    if not (is_like := bool(ours)):
        ours, theirs = _unlike(one, other)
    is_own = is_like and all(row.source == "inhouse" for row in ours + theirs)
    is_slower = gap(ours, theirs).gap > 0
    slow, fast = (ours, theirs) if is_slower else (theirs, ours)
    own = read_own_runs(data, slow, fast, like) if is_own else OwnRuns([], set(), [], [])
    margin, shares = None, list[Share]()
    if is_own and not any(row.run_id for row in ours + theirs):
        margin, shares = _shares(own, is_slower)
    found, throttling = gap(ours, theirs, margin), _throttling(data, ours, theirs)
    shares = shares if found.verdict in ("slower", "faster") else []
    differing = _differing(slow, fast, own, are_places=one.is_provider or other.is_provider)
    name, size = (one if is_slower else other).name, abs(log1p(found.gap))
    inquiry = inquire(name, differing, own, size, shares)
    is_telling = is_like and compare_notes.is_worth_explaining(found, is_own=is_own)
    row = MeasuredGap(
        subject=one.name,
        reference=other.name,
        hardware=[f"{w} on {configuration(n, name)}" for w, name, n in by_hardware(ours)],
        is_like_hardware=is_like,
        rounds=sorted(filter(None, _rounds(ours + theirs)), key=round_number),
        is_same_round=_rounds(ours) == _rounds(theirs),
        run_count=sum(row.run_count for row in ours),
        reference_run_count=sum(row.run_count for row in theirs),
        **vars(found),
        differences=_differences(differing, inquiry, throttling, is_slower=is_slower),
        shares=shares,
        suspects=inquiry.suspects if is_telling else [],
        next_runs=inquiry.next_runs if is_telling else [],
    )
    told = _for_people(row, one, other)
    causes = compare_notes.causes(told, inquiry, throttling) if is_telling else ()
    findings = [compare_notes.evidence(told), *causes, *compare_notes.cautions(told)]
    return row, findings, list(compare_notes.diagnostics(told))


def _for_people(row: MeasuredGap, one: Side, other: Side) -> MeasuredGap:
    return replace(row, subject=one.title, reference=other.title)


def _differing(
    slow: list[Result], fast: list[Result], own: OwnRuns, *, are_places: bool
) -> dict[str, Contrast]:
    if not own.runs:
        return {name: Contrast(*two) for name, two in differences(slow, fast).items()}
    # That two providers' runs have other ids and notes is no news.
    is_many = are_places or sum(bool(run.side) for run in own.runs) > 2
    dull = own.labels - (set() if are_places else set(PLACES)) if is_many else set()
    return {name: both for name, both in contrasts(own.runs).items() if name not in dull}


def _differences(
    differing: dict[str, Contrast], inquiry: Inquiry, throttling: Throttling, *, is_slower: bool
) -> list[Difference]:
    """Throttling, the suspects in their order, the labels, and what only one side states."""
    rest = sorted(differing, key=lambda name: not differing[name].is_known)
    rows = [
        Difference(name, compare_notes.reading(name, own), compare_notes.reading(name, other))
        for name, (own, other) in throttling.items()
    ]
    for name in dict.fromkeys([*(suspect.setting for suspect in inquiry.suspects), *rest]):
        both = differing[name]
        slow = f"{both.slow} ({both.remark})" if both.remark else both.slow
        rows.append(Difference(name, *((slow, both.fast) if is_slower else (both.fast, slow))))
    return rows


def _throttling(data: Reader, ours: list[Result], theirs: list[Result]) -> Throttling:
    one, other = (
        vars(data.rows(_Throttled, "throttling", ids=[r.run_id or r.result_id for r in side])[0])
        for side in (ours, theirs)
    )
    clocks = one.pop(CLOCK), other.pop(CLOCK)
    apart = (name for name in one if abs((one[name] or 0) - (other[name] or 0)) > THROTTLED_SHARE)
    found = {name: (one[name], other[name]) for name in apart}
    # A lowered clock sets no sign of throttling on some GPUs.
    is_apart = all(clocks) and max(clocks) > _CLOCKS_APART * min(clocks)
    return found | ({CLOCK: clocks} if is_apart else {})


def _unlike(one: Side, other: Side) -> tuple[list[Result], list[Result]]:
    """Pairs two results of one workload on different hardware, which is then part of their gap."""
    if one.is_provider or other.is_provider:
        chips = [{r.accelerator or "CPU" for r in side.results} for side in (one, other)]
        names = [listed(sorted(own)[:5]) for own in chips]
        raise UserError(
            f"{one.name} and {other.name} share no workload, accelerator and count. The first has"
            f" {names[0]}, the second {names[1]}. Only equal names count as one accelerator."
        )
    (ours,), (theirs,) = one.results, other.results
    if ours.workload != theirs.workload:
        raise UserError(f"{ours.workload} and {theirs.workload} are different workloads.")
    count = ours.accelerator_count
    return [ours], [replace(theirs, accelerator=ours.accelerator, accelerator_count=count)]


def _shares(own: OwnRuns, is_slower: bool) -> tuple[float | None, list[Share]]:
    """The margin of the whole gap's interval, if the runs can tell it, and the gap's parts."""
    from trainrank.models.diagnosis.attribution import Run, attribute

    whole, parts = attribute(
        [
            Run(
                run.hardware,
                run.side if is_slower else -run.side,
                run.job_minutes,
                {name: value for name, value in run.settings.items() if name not in own.labels},
            )
            for run in own.runs
        ]
    )
    return (whole.high - whole.value if whole else None), parts
