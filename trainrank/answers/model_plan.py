"""The configurations that `plan` chooses from for a transformer, and the trial that decides."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from trainrank.answers.candidates import Candidate, markets_by_site, site_doubt
from trainrank.answers.evidence import Evidence
from trainrank.answers.expenses import Market, expenses
from trainrank.answers.model_figures import (
    ModelFigures,
    model_evidence,
    model_figures,
    predicted_time,
)
from trainrank.answers.model_training import Found, ModelTraining
from trainrank.answers.plan_choice import varied
from trainrank.models.planning.limits import Limits
from trainrank.models.planning.topology import System, lacks_fabric
from trainrank.models.prediction.cells import Traits
from trainrank.models.transformer.candidates import is_possible, is_sensible
from trainrank.models.transformer.forecasts import REPEAT_FACTOR
from trainrank.rows import grouped

# Powers of two, and from three nodes on the counts halfway between them.
_COUNTS = sorted([*(2**power for power in range(15)), *(3 * 2**power for power in range(3, 13))])
_TRIAL_STEPS, _SHORTLIST = 50, 6
_SAME_COST = 1.05


@dataclass(frozen=True, kw_only=True)
class ModelCandidate(ModelFigures, Candidate):
    """A configuration that `plan` can choose for a transformer, with its layout."""

    # The fewest of this accelerator that are expected to keep the limits, if not surely.
    expected_count: int | None = None
    # On the first row: a short run on that many, which will do if it is at least this fast.
    trial_steps: int | None = None
    trial_minutes: float | None = None
    trial_tokens_per_second: float | None = None


def usual_accelerators(training: ModelTraining) -> list[str]:
    """Those with a published run and a link to train over, and those that the team has used."""
    chips, own = training.fitted.chips, {run.accelerator for run in training.fitted.own_runs}
    return sorted(own | {n for n in training.published if n in chips and chips[n].has_link})


def find_model_candidates(
    training: ModelTraining, accelerators: list[str], market: Market
) -> Iterator[ModelCandidate]:
    """Yields the configurations that probably fit, keep a sensible batch and have a network."""
    workload = training.workload
    for name in accelerators:
        own = training.systems.get(name, [])
        evidence = model_evidence(training, name, training.trend)
        sites = sorted(workload.sites(name)) if workload else []
        for site, there in markets_by_site(sites, name, market).items():
            found = filter(can_run, training.find(name, _counts(training, name, own), site))
            doubt = site_doubt(workload, name, site, there.prices) if workload else 1
            traits = training.catalog[name]
            yield from _at_each_count(
                training, traits, list(found), evidence, own, site, there, doubt
            )


def _counts(training: ModelTraining, name: str, systems: list[System]) -> list[int]:
    measured = {run.accelerator_count or 1 for run in training.own_runs if run.accelerator == name}
    too_few = training.workload.out_of_memory.get(name, 0) if training.workload else 0
    has_network = bool(training.recipe.network_gbit_s)
    return [
        count
        for count in sorted({*_COUNTS, *measured})
        if count > too_few
        and (
            has_network
            or count in measured
            or not lacks_fabric(training.catalog[name], count, systems)
        )
    ]


def can_run(found: Found) -> bool:
    one = found.forecast.estimate
    is_sound = is_possible(one.job, one.layout) and is_sensible(one.job, one.layout)
    return bool(found.measured) or (one.has_headroom and is_sound)


def _at_each_count(
    training: ModelTraining,
    traits: Traits,
    runnable: list[Found],
    evidence: Evidence,
    systems: list[System],
    site: str | None,
    market: Market,
    doubt: float,
) -> Iterator[ModelCandidate]:
    times = {
        time.accelerator_count: replace(time, minutes_high=time.minutes_high * doubt)
        for time in (predicted_time(training, found) for found in runnable)
    }
    by_count = dict(zip(times, runnable, strict=True))
    figures = {n: vars(model_figures(training, found)) for n, found in by_count.items()}
    for n, fields in expenses(times, traits, systems, market):
        yield ModelCandidate(
            rank=0,
            **fields | vars(evidence) | figures[n],
            state_gb=by_count[n].forecast.estimate.state_bytes / 1e9,
            timed_at=site,
        )


def expected_instead(
    sure: Candidate, every: list[ModelCandidate], limits: Limits
) -> ModelCandidate | None:
    """The fewest of its accelerator that cost no more, and are only expected to keep the limits."""
    expected = (
        row
        for row in every
        if row.accelerator == sure.accelerator
        and row.term == sure.term
        and not row.meets_limits
        and limits.are_kept(row.expected_needs)
        and (row.accelerator_count < sure.accelerator_count or not sure.meets_limits)
        and getattr(row, row.ordered_by) <= _SAME_COST * getattr(sure, row.ordered_by)
    )
    return min(expected, key=lambda row: row.accelerator_count, default=None)


def with_trial(sure: ModelCandidate, expected: ModelCandidate, limits: Limits) -> ModelCandidate:
    """Adds the short run that decides. It is at full size, as no smaller one shows the scaling."""
    excess = replace(limits, power_kw=None, facility_kw=None).excess(expected.expected_needs)
    speed = (expected.tokens_per_second or 0) * max(excess.values()) * REPEAT_FACTOR
    tokens = _TRIAL_STEPS * expected.global_batch_size * expected.sequence_length
    return replace(
        sure,
        trial_steps=_TRIAL_STEPS,
        trial_minutes=tokens / speed / 60,
        trial_tokens_per_second=speed,
    )


def without_needless(rows: list[ModelCandidate]) -> list[ModelCandidate]:
    """Drops the counts that are cheaper than a smaller one by less than a forecast can tell."""
    needless = set()
    viable = (row for row in rows if row.meets_limits)
    for own in grouped(viable, lambda row: (row.accelerator, row.term)).values():
        costs = [(getattr(row, row.ordered_by), row.accelerator_count, id(row)) for row in own]
        needless |= {
            key
            for cost, count, key in costs
            if any(fewer < count and cost < other <= _SAME_COST * cost for other, fewer, _ in costs)
        }
    return [row for row in rows if id(row) not in needless]


def shortlist(training: ModelTraining, rows: list[ModelCandidate]) -> list[ModelCandidate]:
    """A varied few, and the cheapest on the two accelerators that most people train on."""
    runs = {name: count.run_count for name, count in training.published.items()}
    firsts = [own[0] for own in grouped(rows, lambda row: row.accelerator).values()]
    common = sorted(firsts, key=lambda row: -runs.get(row.accelerator, 0))[:2]
    shown = {row.rank for row in (*varied(rows, _SHORTLIST), *common)}
    return [row for row in rows if row.rank in shown]
