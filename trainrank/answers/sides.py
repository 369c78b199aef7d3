"""Finds the results on each side of a comparison, from the names that a user gives."""

from dataclasses import dataclass, replace

from trainrank.answers.reader import Reader
from trainrank.errors import UserError, near_matches
from trainrank.models.diagnosis.gaps import Result
from trainrank.submitters import proper_name
from trainrank.text import configuration, counted

_MOST_LISTED = 8


@dataclass(frozen=True)
class Side:
    """One side of a comparison: a single result, or all of a provider, a system or the peers."""

    name: str
    results: list[Result]
    is_provider: bool = False
    # What the user called a result of the team's, whose own name may be a mere id.
    typed: str | None = None

    @property
    def title(self) -> str:
        """The name for people, in which a submitter's folder gives way to its proper name."""
        first = self.results[0]
        if first.source == "mlperf" and first.submitter and self.name.startswith(first.submitter):
            return proper_name(first.submitter) + self.name.removeprefix(first.submitter)
        return self.typed or self.name


@dataclass(frozen=True)
class TimedRun:
    """One run of a result, with its speed."""

    run_id: str
    result_id: str
    status: str
    job_minutes: float | None
    samples_per_second: float | None
    tokens_per_second: float | None
    # Its file's other columns, as JSON.
    other: str | None


@dataclass(frozen=True)
class _Named(Result):
    named_as: str = ""


def describe(result: Result) -> str:
    who = " ".join(filter(None, [result.provider or result.submitter, result.system]))
    where = f"round {result.round}" if result.source == "mlperf" else result.result_id
    return f"{who or 'in-house'} ({where})"


def find_side(data: Reader, typed: str, workload: str | None) -> Side:
    found = (
        data.rows(_Named, "named_results", name=typed, workload=workload) if typed.strip() else []
    )
    if not found:
        hint = near_matches(typed, data.column("providers"))
        hint = hint if hint.startswith("Did") else "trainrank rank WORKLOAD --format csv lists ids."
        scope = f" of {workload}" if workload else ""
        raise UserError(f'There is no result{scope}, run, system or provider "{typed}". {hint}')
    named_as, rows = found[0].named_as, list[Result](found)
    if named_as == "provider":
        # A team's own runs at a cloud say more to it than the cloud's submissions.
        rows = [row for row in rows if row.provider] or rows
        return Side(rows[0].provider or str(rows[0].submitter), rows, is_provider=True)
    # A team's system, such as a cluster, holds many results, as a provider does.
    own = [r for r in rows if r.source == "inhouse" and (r.system or "").lower() == typed.lower()]
    if named_as == "system" and len(own) > 1:
        return Side(str(own[0].system), own, is_provider=True)
    rows = [row for row in rows if not row.refiled_of] or rows
    runs = data.rows(TimedRun, "timed_runs", ids=[rows[0].result_id]) if named_as == "id" else []
    if run := next((run for run in runs if run.run_id == typed), None):
        return Side(f"run {typed}", [_as_result(run, rows[0])])
    if len(rows) > 1:
        raise UserError(_ambiguity(typed, rows))
    is_own_name = rows[0].source == "inhouse" and typed != rows[0].result_id
    return Side(describe(rows[0]), rows, typed=typed if is_own_name else None)


def _as_result(run: TimedRun, result: Result) -> Result:
    if run.job_minutes is None:
        raise UserError(f"Run {run.run_id} has no {result.measure} to compare.")
    return replace(
        result,
        run_id=run.run_id,
        run_count=1,
        job_minutes=run.job_minutes,
        samples_per_second=run.samples_per_second,
        tokens_per_second=run.tokens_per_second,
        # The spread of a result's runs is no yardstick for one of them, which may be its cause.
        relative_error=result.relative_error if result.run_count == 1 else None,
    )


def _ambiguity(typed: str, rows: list[Result]) -> str:
    options = "".join(
        f"\n  {row.result_id}  {row.workload} on"
        f" {configuration(row.accelerator_count, row.accelerator)}, {describe(row)}"
        for row in rows[:_MOST_LISTED]
    )
    advice = "Add --workload, or take" if len({row.workload for row in rows}) > 1 else "Take"
    return f'"{typed}" fits {counted(len(rows), "result")}. {advice} an id:{options}'
