"""trainrank rank: picks and orders the rows. Scores are the publication's; places are of these."""

from collections import Counter
from dataclasses import replace
from enum import StrEnum

from trainrank.cli.filters import Filters
from trainrank.cli.output import Format, tell, write_records
from trainrank.cli.rank_table import SETTINGS, write_ranking
from trainrank.cli.workloads import find_workload, tell_warnings
from trainrank.errors import UserError
from trainrank.models.ranking.pareto import Point, pareto_front
from trainrank.models.ranking.ties import tie_groups
from trainrank.rows import Row
from trainrank.text import counted
from trainrank.warehouse.publications import Publication

_TABLE_ROWS = 20
_SETTING_COLUMNS = ", ".join(f"results.{name}" for name in SETTINGS)
_SCORED = f"""
    select
        scores.workload, scores.objective, null as rank, null as tie_group, null as is_pareto,
        ranked.cluster, scores.* exclude (workload, objective), results.accelerator, results.vendor,
        results.accelerator_count, results.node_count, results.minutes, results.minutes_sd,
        results.run_count, results.accelerator_minutes, results.round, results.division,
        results.availability, results.submitter, results.source,
        results.is_verified, $measure as measure, results.samples_per_second,
        results.tokens_per_second, results.throughput_spread, results.refiled_of,
        {_SETTING_COLUMNS}
    from result_scores as scores
    inner join results using (result_id)
    left join ranked_configurations as ranked using (result_id, objective)
    where scores.workload = $workload and scores.objective = $objective
    order by scores.score, scores.job_accelerator_minutes, scores.result_id, scores.priced_by
"""
_ADD_PRICES = (
    "Write your prices as a table of provider, accelerator and price_per_accelerator_hour"
    " (or gpus and price_per_instance_hour), then: trainrank add prices.csv && trainrank run\n"
    "A run on a vague chip, such as H100, needs a price under that name."
)
_WHOSE_PROVIDER = (
    "It is where a run of yours ran or, by cost, whose price it takes. For a provider that you "
    "never ran at, see trainrank plan."
)


class Objective(StrEnum):
    BALANCED = "balanced"
    TIME = "time"
    EFFICIENCY = "efficiency"
    COST = "cost"
    ENERGY = "energy"


def show_ranking(
    publication: Publication,
    typed: str,
    objective: Objective,
    filters: Filters,
    output: Format,
    *,
    every_result: bool = False,
    top: int | None = None,
) -> None:
    workload = find_workload(publication, typed)
    name = workload["workload"]
    asked = {"workload": name, "measure": workload["measure"]}
    timed = publication.rows(_SCORED, asked | {"objective": "time"})
    scored = publication.rows(_SCORED, asked | {"objective": objective.value})
    if not scored:
        raise UserError(_why_no_score(name, objective, timed))
    closed = replace(filters, division=filters.division or ["closed"])
    # Names are checked against all of the workload's results, also those without this score.
    passing = replace(closed, provider=[]).apply(timed)
    candidates, ids = _each_once(passing), {row["result_id"] for row in passing}
    offered = _at_providers(scored, filters.provider)
    rows = _each_once([row for row in offered if row["result_id"] in ids])
    if not rows:
        kind = (
            "result"
            if filters.division or not workload["is_benchmark"]
            else "closed-division result"
        )
        given = f" with {filters}" if str(filters) else ""
        raise UserError(f"{name} has no {kind}{given} that can be ranked by {objective}.")
    front = pareto_front(_point(row) for row in candidates if row["job_accelerator_minutes"])
    ranking = _placed(rows, front, every_result=every_result)
    if output == Format.TABLE:
        top = top or _TABLE_ROWS
        varying = [name for name in SETTINGS if len({row[name] for row in rows}) > 1]
        write_ranking(
            publication, workload, ranking, top, filters, varying, every_result=every_result
        )
        if len(ranking) > top:
            tell(f"Showing {top} of {len(ranking)}; trainrank rank takes --top N for more.")
    else:
        write_records(output, list(ranking[0]), ranking[:top])
    _tell_caveats(publication, name, objective, candidates, {row["result_id"] for row in scored})


def _at_providers(scored: list[Row], providers: list[str]) -> list[Row]:
    try:
        return Filters(provider=providers).apply(scored)
    except UserError as error:
        raise UserError(f"{error} {_WHOSE_PROVIDER}") from error


def _why_no_score(workload: str, objective: Objective, timed: list[Row]) -> str:
    if objective == Objective.COST:
        return f"No accelerator of {workload} has a price: {_chips(timed)}.\n{_ADD_PRICES}"
    if objective == Objective.ENERGY:
        return (
            f"No result of {workload} has measured energy, and none is estimated from TDP."
            " Runs of your own workloads give it as energy_kj or average_power_w."
        )
    return f"{workload} has no result that can be ranked by {objective}."


def _chips(rows: list[Row], most: int = 8) -> str:
    names = [name for name, _ in Counter(row["accelerator"] for row in rows).most_common() if name]
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")


def _each_once(rows: list[Row]) -> list[Row]:
    """At its best price, and a re-filing only where the filters shut the first filing out."""
    ids = {row["result_id"] for row in rows}
    by_runs: dict[str, Row] = {}
    for row in rows:
        if row["refiled_of"] not in ids:
            by_runs.setdefault(row["refiled_of"] or row["result_id"], row)
    return list(by_runs.values())


def _point(row: Row) -> Point:
    return row["job_minutes"], row["job_accelerator_minutes"]


def _configuration(row: Row) -> tuple[object, ...]:
    return row["accelerator"], row["accelerator_count"], row["source"], row["division"]


def _placed(rows: list[Row], front: set[Point], *, every_result: bool) -> list[Row]:
    peers = Counter(map(_configuration, rows))
    best = {_configuration(row): row for row in reversed(rows)}
    shown = [row for row in rows if every_result or best[_configuration(row)] is row]
    ties = tie_groups((row["score"] for row in shown), (row["relative_error"] for row in shown))
    return [
        row
        | {"rank": rank, "tie_group": tie, "is_pareto": _point(row) in front}
        | {"result_count": peers[_configuration(row)]}
        for rank, (row, tie) in enumerate(zip(shown, ties, strict=True), start=1)
    ]


def _tell_caveats(
    publication: Publication,
    workload: str,
    objective: Objective,
    candidates: list[Row],
    scored_ids: set[str],
) -> None:
    lacking = [row for row in candidates if row["result_id"] not in scored_ids]
    share = f"{len(lacking):,} of {counted(len(candidates), 'result')}"
    if lacking and objective == Objective.COST:
        tell(f"{share} have no price: {_chips(lacking)}. Add prices with trainrank add FILE.")
    if objective == Objective.COST and publication.rows(
        "from quarantine where file glob 'prices*'"
    ):
        tell('Some prices were refused; see trainrank query "from quarantine".')
    if lacking and objective == Objective.ENERGY:
        tell(f"{share} have no measured energy, so the best may be missing.")
    tell_warnings(publication, workload, with_vague_chips=True)
