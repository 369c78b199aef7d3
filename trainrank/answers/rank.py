"""Which configurations are best for a workload: filters its scored results, and places them."""

from collections import Counter
from dataclasses import dataclass, replace

from trainrank.answers import rank_notes
from trainrank.answers.answer import TypedAnswer
from trainrank.answers.filters import Filters
from trainrank.answers.options import Several, objective, whole
from trainrank.answers.rank_rows import RankedResult, varying_settings
from trainrank.answers.reader import Reader, question
from trainrank.answers.workloads import Workload, Workloads, find_workload, list_workloads
from trainrank.errors import UserError
from trainrank.models.ranking.pareto import Point, front_by_standing
from trainrank.models.ranking.ties import tie_groups

_WHOSE_PROVIDER = (
    "It is where a run of yours ran or, by cost, whose price it takes. For a provider that you "
    "never ran at, see trainrank plan."
)


@dataclass(frozen=True, kw_only=True, repr=False)
class Ranking(TypedAnswer[RankedResult]):
    """The answer of `rank`: a workload's configurations or results, best first.

    `total` counts the rows before `top`, and `varying` names the settings that differ.
    """

    workload: Workload
    total: int
    varying: list[str]


@question
def rank(
    data: Reader,
    workload: str | None = None,
    *,
    by: str = "balanced",
    accelerator: Several = None,
    vendor: Several = None,
    count: Several = None,
    round: Several = None,
    availability: Several = None,
    division: Several = None,
    source: Several = None,
    provider: Several = None,
    all: bool = False,
    top: int | None = None,
) -> Ranking | Workloads:
    """Ranks a workload's configurations, or with `all` its results. Without one, lists them."""
    by, top = objective(by), whole("--top", top)
    options = {"accelerator": accelerator, "vendor": vendor, "count": count, "round": round}
    options |= {"availability": availability, "division": division, "source": source}
    asked = Filters(**options, provider=provider)
    if workload is None:
        if asked or by != "balanced":
            data.warnings.append(
                "These are all workloads. --by and the filters apply once you name one."
            )
        return list_workloads(data, "rank", top)
    found = find_workload(data, workload)
    filters = Filters(**options | {"division": division or "closed"})
    if by == "balanced" and found.workload.endswith("_cpu") and _has_no_balance(data, found):
        by = "time"
    rows, front = _select(data, found.workload, by, filters, Filters(provider=provider))
    if not rows:
        kind = "closed-division result" if found.is_benchmark and not division else "result"
        given = f" with {asked}" if asked else ""
        raise UserError(f"{found.workload} has no {kind}{given} that can be ranked by {by}.")
    placed = _placed(rows, front, every_result=all)
    varying = varying_settings(rows)
    warnings, lesser = rank_notes.cautions(data, found, placed[:top])
    return Ranking(
        summary=rank_notes.summary(data, found, asked, placed, varying),
        records=placed[:top],
        findings=[rank_notes.evidence(rows, placed), *rank_notes.caveats(data, found, placed, top)],
        diagnostics=[*rank_notes.methods(found, is_closed=not division, every_result=all), *lesser],
        warnings=warnings,
        notices=data.notices if found.is_benchmark else (),
        next_steps=rank_notes.next_steps(found, asked, placed, every_result=all),
        workload=found,
        total=len(placed),
        varying=varying,
    )


def _has_no_balance(data: Reader, found: Workload) -> bool:
    """Balance counts accelerators, and CPU runs have none."""
    return not data.column("scored_results", workload=found.workload, objective="balanced")


def _select(
    data: Reader, workload: str, by: str, filters: Filters, providers: Filters
) -> tuple[list[RankedResult], set[tuple[Point, bool]]]:
    """The scored results that pass the filters, and the Pareto front of all that pass."""
    timed = scored = data.rows(RankedResult, "scored_results", workload=workload, objective=by)
    # Only these two scores are missing for results that could be on the Pareto front.
    if by in ("cost", "energy") or not scored:
        timed = data.rows(RankedResult, "scored_results", workload=workload, objective="time")
    if not scored:
        raise UserError(rank_notes.why_no_score(workload, by, timed))
    # Names are checked against all of the workload's results, also those without this score.
    passing = filters.apply(timed)
    data.warnings.extend(rank_notes.unscored(data, by, _each_once(passing), _ids(scored)))
    if providers:
        try:
            at_providers = providers.apply(scored if by == "cost" else timed)
        except UserError as error:
            raise UserError(f"{error} {_WHOSE_PROVIDER}") from error
        scored, ids = at_providers if by == "cost" else scored, _ids(at_providers)
        passing = [row for row in passing if row.result_id in ids]
    ids = _ids(passing)
    front = front_by_standing([*filter(None, map(_point, _each_once(passing)))])
    return _each_once([row for row in scored if row.result_id in ids]), front


def _ids(rows: list[RankedResult]) -> set[str]:
    return {row.result_id for row in rows}


def _each_once(rows: list[RankedResult]) -> list[RankedResult]:
    """Each result at its best price, and a re-filing only if its first filing is filtered out."""
    ids, by_runs = _ids(rows), dict[str, RankedResult]()
    for row in rows:
        if row.refiled_of not in ids:
            by_runs.setdefault(row.refiled_of or row.result_id, row)
    return list(by_runs.values())


def _point(row: RankedResult) -> tuple[Point, bool] | None:
    if not row.job_accelerator_minutes:
        return None
    return (row.job_minutes, row.job_accelerator_minutes), row.is_verified


def _placed(
    rows: list[RankedResult], front: set[tuple[Point, bool]], *, every_result: bool
) -> list[RankedResult]:
    def key(row: RankedResult) -> tuple[object, ...]:
        return row.accelerator, row.accelerator_count, row.source, row.division

    peers, best = Counter(map(key, rows)), {key(row): row for row in reversed(rows)}
    shown = [row for row in rows if every_result or best[key(row)] is row]
    ties = tie_groups((row.score for row in shown), (row.relative_error for row in shown))
    sizes, first = Counter(ties), {tie: n for n, tie in reversed(list(enumerate(ties, start=1)))}
    return [
        replace(
            row,
            rank=place,
            tie_group=tie,
            tied_rank=first[tie] if sizes[tie] > 1 else None,
            is_pareto=_point(row) in front,
            result_count=peers[key(row)],
        )
        for place, (row, tie) in enumerate(zip(shown, ties, strict=True), start=1)
    ]
