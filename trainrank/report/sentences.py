"""The sentences that the page and Prefect's artifacts share."""

from collections.abc import Sequence

from trainrank.answers.changes import Changes, NewLeader
from trainrank.answers.explain_notes import how_sure
from trainrank.answers.overview import Check, PlacedResult
from trainrank.answers.regressions import Regression, Term
from trainrank.answers.workloads import Workload
from trainrank.text import change, configuration, counted, figure, interval, money, more_or_less
from trainrank.units import KJ_PER_KWH

BEST_BY = {
    "balanced": "Best balance",
    "time": "Fastest",
    "efficiency": "Fewest GPU-minutes",
    "cost": "Cheapest",
    "energy": "Least energy",
}
_WINNER = {
    "balanced": "the best balance of speed and size",
    "time": "the fastest",
    "efficiency": "the one with the fewest GPU-minutes",
    "cost": "the cheapest",
    "energy": "the one that used the least energy",
}


def winner(row: PlacedResult, workload: Workload) -> str:
    """Who leads a ranking, with which settings, in what time and among how many."""
    settings = f" ({row.settings})" if row.settings else ""
    hardware = f"{row.configuration}{settings}"
    origin = f"by {row.owner}, round {row.round}" if row.is_public else "your own, unverified"
    time = f"{figure(row.job_minutes)} minutes {workload.per_job}{time_interval(row)}"
    spent = f", for {price_or_energy(row)}" if price_or_energy(row) else ""
    if row.rivals == 1:
        return f"For {row.workload}, the only ranked result is {hardware}: {time}{spent}."
    tied = f", and tied within noise with {row.tied:,} of them" if row.tied else ""
    return (
        f"For {row.workload}, {_WINNER[row.objective]} is {hardware}: {time}{spent}. The result"
        f" is {origin}. It is first of {counted(row.rivals, 'result')}{tied}."
    )


def time_interval(row: PlacedResult) -> str:
    runs = counted(row.run_count, "run")
    if not (ends := row.minutes_interval):
        return f" ({runs}, no interval)"
    return f" (95% range: {figure(ends[0])} to {figure(ends[1])}; {runs})"


def price_or_energy(row: PlacedResult) -> str:
    if row.objective == "cost":
        where = "on your own hardware" if row.priced_by == "owned" else f"at {row.priced_by}"
        return f"{money(row.score, row.currency)} {where}"
    return f"{figure(row.score / KJ_PER_KWH)} kWh" if row.objective == "energy" else ""


def outcome(term: Term | Regression) -> str:
    """As in "Throughput of all MLPerf workloads"."""
    scope = "MLPerf" if term.source == "mlperf" else "your own"
    name = f"all {scope} workloads" if term.is_pooled else f"{term.workload} ({scope})"
    return f"{capitalized(term.outcome_name)} of {name}"


def finding(term: Term) -> str:
    """What a trait is associated with, how sure that is, and whether compute explains it."""
    if term.effect is None:
        return f"The worth of {term.name} {how_sure(term)}."
    count, unit = term.evidence_count or term.chips, term.evidence_unit or "chip"
    evidence = (
        f"{counted(count, 'kind')} of accelerator" if unit == "chip" else counted(count, unit)
    )
    subject = capitalized(term.subject) + "," * ("," in term.subject)
    sentences = [
        f"{subject} is associated with {more_or_less(term.effect, term.outcome_name)}"
        f" (95% range: {interval(term.effect_low, term.effect_high)}; {evidence})."
    ]
    if term.needs_equal_compute:
        ends = interval(term.effect_at_equal_compute_low, term.effect_at_equal_compute_high)
        sentences.append(f"At equal compute it is {change(term.effect_at_equal_compute)} ({ends}).")
    if not term.is_supported:
        sentences.append(f"This is inconclusive: it {how_sure(term)}.")
    return " ".join([*sentences, *[f"{term.warning}."] * bool(term.warning)])


def changed(changes: Changes) -> str:
    if changes.since is None:
        return f"This is {changes.in_brief}."
    return f"Since the last publication: {changes.in_brief}."


def new_leader(row: NewLeader) -> str:
    hardware = configuration(row.accelerator_count, row.accelerator)
    time = f", in {figure(row.minutes)} minutes" if row.minutes else ""
    return f"For {row.workload}, {hardware} has become {_WINNER[row.objective]}{time}."


def checks_passed(checks: Sequence[Check]) -> str:
    passed = sum(check.outcome == "passed" for check in checks)
    return f"The data passed {passed} of {counted(len(checks), 'check')}."


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]
