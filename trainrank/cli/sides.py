"""Finds the results that a name on the command line stands for."""

from dataclasses import dataclass

from trainrank.errors import UserError, near_matches
from trainrank.measures import job_minutes
from trainrank.rows import Row
from trainrank.text import configuration, counted
from trainrank.warehouse.publications import Publication

RESULTS = """
    select results.*, scores.job_minutes, scores.relative_error, workloads.measure
    from results
    inner join result_scores as scores using (result_id, workload)
    inner join workloads using (workload)
    where objective = 'time' and accelerator_count > 0
        and ($workload is null or workload = $workload)
"""
COMPARABLE = "coalesce(division, 'closed') = 'closed' and refiled_of is null"
# In the order in which a name is tried. The second is a whole provider; the others one result.
_WAYS = (
    "result_id = $name or result_id in (select result_id from runs where run_id = $name)",
    f"lower($name) in (lower(provider), lower(submitter)) and {COMPARABLE}",
    "lower($name) in (lower(system), lower(path), lower(round || '/' || path))",
    "starts_with(result_id, $name) or contains(lower(concat(round, '/', path)), lower($name))",
)
_RUN = """
    select run_id, minutes, samples_per_second, tokens_per_second from runs where run_id = $name
"""
_NAMES = "select distinct coalesce(provider, submitter) as name from results where name is not null"
_MOST_LISTED = 8


@dataclass(frozen=True)
class Side:
    name: str
    results: list[Row]
    is_provider: bool = False


def describe(result: Row) -> str:
    who = [result["provider"] or result["submitter"], result["system"]]
    where = f"round {result['round']}" if result["round"] else result["result_id"]
    return f"{' '.join(filter(None, who)) or 'in-house'} ({where})"


def _as_result(run: Row, result: Row) -> Row:
    """The spread of a result's runs is no yardstick for one of them, which may be its cause."""
    minutes = job_minutes(run, result["measure"])
    if minutes is None:
        raise UserError(f"Run {run['run_id']} has no {result['measure']} to compare.")
    noise = result["relative_error"] if result["run_count"] == 1 else None
    return result | run | {"job_minutes": minutes, "run_count": 1, "relative_error": noise}


def _own_on_system(rows: list[Row], typed: str) -> list[Row]:
    """A team's system, such as a cluster, holds many results, as a provider does."""
    return [r for r in rows if not r["round"] and (r["system"] or "").lower() == typed.lower()]


def _ambiguity(typed: str, rows: list[Row]) -> str:
    options = "".join(
        f"\n  {row['result_id']}  {row['workload']} on {configuration(row)}, {describe(row)}"
        for row in rows[:_MOST_LISTED]
    )
    advice = "Add --workload, or take" if len({row["workload"] for row in rows}) > 1 else "Take"
    return f'"{typed}" fits {counted(len(rows), "result")}. {advice} an id:{options}'


def find_side(publication: Publication, typed: str, workload: str | None) -> Side:
    for way in _WAYS if typed.strip() else ():
        asked = {"workload": workload, "name": typed}
        rows = publication.rows(f"from ({RESULTS}) where {way} order by result_id", asked)
        if rows and way is _WAYS[1]:
            # A team's own runs at a cloud say more to it than the cloud's submissions.
            rows = [row for row in rows if row["provider"]] or rows
            return Side(rows[0]["provider"] or rows[0]["submitter"], rows, is_provider=True)
        if way is _WAYS[2] and len(own := _own_on_system(rows, typed)) > 1:
            return Side(own[0]["system"], own, is_provider=True)
        rows = [row for row in rows if not row["refiled_of"]] or rows
        if way is _WAYS[0] and rows and (runs := publication.rows(_RUN, {"name": typed})):
            return Side(f"run {typed}", [_as_result(runs[0], rows[0])])
        if len(rows) == 1:
            return Side(describe(rows[0]), rows)
        if rows:
            raise UserError(_ambiguity(typed, rows))
    hint = near_matches(typed, [row["name"] for row in publication.rows(_NAMES)])
    hint = hint if hint.startswith("Did") else "trainrank rank WORKLOAD --format csv lists ids."
    scope = f" of {workload}" if workload else ""
    raise UserError(f'There is no result{scope}, run, system or provider "{typed}". {hint}')
