"""The largest gaps on equal hardware, which `compare` lists when nothing is named."""

from dataclasses import dataclass

from trainrank.answers.answer import NextStep, TypedAnswer, next_step
from trainrank.answers.reader import Reader
from trainrank.answers.workloads import Workload
from trainrank.rows import field_names
from trainrank.text import change, counted, interval


@dataclass(frozen=True)
class StackGap:
    """A result that trails its peers, or that gained on its submitter's previous round."""

    kind: str
    workload: str
    accelerator: str
    accelerator_count: int
    result_id: str
    round: str | None
    submitter: str | None
    system: str | None
    provider: str | None
    job_minutes: float
    reference_result_id: str
    reference_round: str | None
    reference_job_minutes: float
    peer_count: int
    gap: float
    gap_low: float | None
    gap_high: float | None
    exceeds_noise: bool | None
    throughput_gap: float | None
    convergence_gap: float | None
    differences: str | None


@dataclass(frozen=True, kw_only=True, repr=False)
class LargestGaps(TypedAnswer[StackGap]):
    """The answer of `compare` when nothing is named: the largest gaps on equal hardware."""

    # By workload, what its minutes are for, as in "per billion tokens".
    per_job: dict[str, str]


def largest_gaps(data: Reader, workload: str | None) -> LargestGaps:
    rows = data.rows(StackGap, "largest_gaps", workload=workload)
    slow = [row for row in rows if row.kind == "underperformer"]
    return LargestGaps(
        summary=_summary(slow, workload),
        records=rows,
        columns=field_names(StackGap),
        findings=_findings(slow, len(rows) - len(slow)),
        notices=data.notices if any(row.round for row in rows) else (),
        next_steps=[_next_step(rows, workload)],
        per_job={row.workload: row.per_job for row in data.table(Workload, "workloads")},
    )


def _summary(slow: list[StackGap], workload: str | None) -> str:
    scope = f" of {workload}" if workload else ""
    peers = "others on the same workload, accelerator and count"
    if not slow:
        return f"No result{scope} was found to be slower than {peers}."
    worst = slow[0]
    verb = "is" if len(slow) == 1 else "are"
    within = f" (95% range {interval(worst.gap_low, worst.gap_high)})" * (worst.gap_low is not None)
    return (
        f"{counted(len(slow), 'result')}{scope} {verb} slower than {peers}. The largest gap in"
        f" time is {change(worst.gap)}{within}."
    )


def _findings(slow: list[StackGap], gain_count: int) -> list[str]:
    clear = sum(bool(row.exceeds_noise) for row in slow)
    which = "Each gap is" if clear == len(slow) else f"In {clear:,} of them, the gap is"
    noise = f"{which} larger than run-to-run noise."
    gains = f"{counted(gain_count, 'result')} can be set against the submitter's previous round."
    return [noise] * bool(slow) + [gains] * bool(gain_count)


def _next_step(rows: list[StackGap], workload: str | None) -> NextStep:
    if not rows:
        return next_step("To see what there is", "rank", *filter(None, [workload]))
    first = rows[0]
    earlier = [first.reference_result_id] * (first.kind != "underperformer")
    return next_step("To see what differs in the first", "compare", first.result_id, *earlier)
