"""Which configurations are best for a workload: filters its scored results, and places them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from trainrank.answers.answer import TypedAnswer
from trainrank.answers.filters import Filters
from trainrank.answers.options import Several, objective, whole
from trainrank.answers.prices import hourly_cost_notes
from trainrank.answers.quality import Rejected
from trainrank.answers.reader import Reader, question
from trainrank.answers.workloads import (
    Workload,
    Workloads,
    find_workload,
    list_workloads,
    workload_warnings,
)
from trainrank.errors import UserError
from trainrank.models.cost.prices import is_at
from trainrank.models.ranking.pareto import Point, front_by_standing
from trainrank.models.ranking.ties import tie_groups
from trainrank.text import configuration, counted, joined

# What tells a team's own results on one accelerator and count apart.
_SETTINGS = (
    *("provider", "system", "variant", "precision", "sharding", "optimizer", "power_cap_w"),
    *("clock_mhz", "global_batch_size", "micro_batch_size", "tensor_parallel"),
    *("pipeline_parallel", "framework_version", "cuda_version"),
)
_ADD_PRICES = (
    "Write your prices as a table of provider, accelerator and price_per_accelerator_hour"
    " (or gpus and price_per_instance_hour), then: trainrank add prices.csv && trainrank run\n"
    "Or pull a cloud's list: trainrank connect prices lambda\n"
    "A run on a vague name, such as H100, needs a price under that name. A run on several linked"
    " accelerators needs a price for such machines, not for single ones."
)
_WHOSE_PROVIDER = (
    "It is where a run of yours ran or, by cost, whose price it takes. For a provider that you "
    "never ran at, see trainrank plan."
)


@dataclass(frozen=True, kw_only=True)
class RankedResult:
    """A scored result. Its place, tie and Pareto mark are among the results that were asked for."""

    workload: str
    objective: str
    rank: int = 0
    tie_group: int = 0
    is_pareto: bool = False
    cluster: str | None
    result_id: str
    score: float
    score_low: float | None
    score_high: float | None
    relative_error: float | None
    priced_by: str | None
    currency: str | None
    job_minutes: float
    job_accelerator_minutes: float | None
    accelerator: str | None
    vendor: str | None
    accelerator_count: int
    node_count: int | None
    minutes: float | None
    minutes_sd: float | None
    run_count: int
    accelerator_minutes: float | None
    round: str | None
    division: str | None
    availability: str | None
    submitter: str | None
    source: str
    is_verified: bool
    measure: str
    samples_per_second: float | None
    tokens_per_second: float | None
    throughput_spread: float | None
    refiled_of: str | None
    provider: str | None
    system: str | None
    variant: str | None
    precision: str | None
    sharding: str | None
    optimizer: str | None
    power_cap_w: float | None
    clock_mhz: float | None
    global_batch_size: int | None
    micro_batch_size: int | None
    tensor_parallel: int | None
    pipeline_parallel: int | None
    framework_version: str | None
    cuda_version: str | None
    result_count: int = 0
    site: str | None
    # The rank that it shares with the others of its tie; None if it is not tied.
    tied_rank: int | None = None

    @property
    def speed(self) -> float:
        """The result's value of the workload's measure: minutes, or a throughput."""
        return float(getattr(self, self.measure))

    @property
    def spread(self) -> float | None:
        """The standard deviation of `speed` over the result's runs, as a fraction."""
        if self.measure != "minutes":
            return self.throughput_spread
        return self.minutes_sd and self.minutes_sd / self.speed


@dataclass(frozen=True, kw_only=True, repr=False)
class Ranking(TypedAnswer[RankedResult]):
    """The answer of `rank`: a workload's configurations or results, best first.

    `total` counts the rows before `top`, and `varying` names the settings that differ.
    """

    workload: Workload
    total: int
    varying: list[str]
    has_every_result: bool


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
        return list_workloads(data, top)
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
    scope = "" if division else "closed division"
    subject = joined(found.workload, scope if found.is_benchmark else "in-house, unverified", asked)
    return Ranking(
        summary=f"{subject}, by {_meaning(data, found, placed[0])}: {_leader(placed)}.",
        records=placed[:top],
        findings=list(_caveats(data, found, placed[:top])),
        warnings=workload_warnings(data, found.workload, with_vague_names=True),
        notices=data.notices if found.is_benchmark else (),
        workload=found,
        total=len(placed),
        has_every_result=all,
        varying=[name for name in _SETTINGS if len({getattr(row, name) for row in rows}) > 1],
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
        raise UserError(_why_no_score(workload, by, timed))
    # Names are checked against all of the workload's results, also those without this score.
    passing = filters.apply(timed)
    data.warnings.extend(_unscored(data, by, _each_once(passing), _ids(scored)))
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


def _meaning(data: Reader, workload: Workload, best: RankedResult) -> str:
    job = workload.job and f"a {workload.job}"
    currency = f", in {best.currency}" if best.currency else ""
    return {
        "balanced": "balance (a doubling must be"
        f" {data.setting('doubling_efficiency'):.0%} efficient)",
        "time": "throughput" if job else "time to train",
        "efficiency": "throughput of each accelerator" if job else "accelerator-minutes",
        "cost": f"cost of {job or 'training'} at your prices{currency}",
        "energy": f"measured energy for {job or 'training'}",
    }[best.objective]


def _leader(placed: list[RankedResult]) -> str:
    best, others = placed[0], sum(row.tied_rank == 1 for row in placed) - 1
    tie = f", tied with {counted(others, 'other')}" if others > 0 else ""
    return f"the best is {configuration(best.accelerator_count, best.accelerator)}{tie}"


def _caveats(data: Reader, workload: Workload, rows: list[RankedResult]) -> Iterator[str]:
    if rows[0].objective == "cost":
        yield from hourly_cost_notes(data, [(row.priced_by, row.accelerator_count) for row in rows])
    if not workload.is_benchmark:
        if any(row.site and row.priced_by and not is_at(row.priced_by, row.site) for row in rows):
            yield "Some ran elsewhere than they are priced; that assumes an equal speed there."
        return
    if workload.last_round and workload.last_round != data.column("rounds")[-1]:
        yield f"Its last round was {workload.last_round}, so newer accelerators are missing."
    if any(row.division == "open" for row in rows):
        yield "Open results change the model or the method, so their times do not compare."
    if rows[0].objective == "cost":
        yield "A cost assumes that the provider's machines are as fast as the submitter's."


def _unscored(data: Reader, by: str, rows: list[RankedResult], scored: set[str]) -> Iterator[str]:
    lacking = [row for row in rows if row.result_id not in scored]
    share = f"{len(lacking):,} of {counted(len(rows), 'result')}"
    if lacking and by == "cost":
        yield (
            f"{share} have no price: {_commonest(lacking)}. A price counts if its machines can"
            " run the job. Add prices with trainrank add FILE."
        )
    if by == "cost" and data.table(Rejected, "quarantine", source="prices"):
        yield 'Some prices were refused; see trainrank query "from quarantine".'
    if lacking and by == "energy":
        yield f"{share} have no measured energy, so the best may be missing."


def _why_no_score(workload: str, by: str, timed: list[RankedResult]) -> str:
    if by == "cost":
        return f"No accelerator of {workload} has a price: {_commonest(timed)}.\n{_ADD_PRICES}"
    if by == "energy":
        return (
            f"No result of {workload} has measured energy, and none is estimated from TDP."
            " Runs of your own workloads give it as energy_kj or average_power_w."
        )
    return f"{workload} has no result that can be ranked by {by}."


def _commonest(rows: list[RankedResult], most: int = 8) -> str:
    names = [name for name, _ in Counter(row.accelerator for row in rows).most_common() if name]
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")
