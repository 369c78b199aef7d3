"""The cheapest way to train within a deadline, a budget and a power limit."""

from dataclasses import dataclass, replace
from datetime import timedelta

from trainrank.answers import plan_notes
from trainrank.answers.answer import TypedAnswer
from trainrank.answers.candidates import Candidate, find_candidates
from trainrank.answers.filters import Filters
from trainrank.answers.options import Amount, Several, parts
from trainrank.answers.reader import Reader, question
from trainrank.answers.training import Training, find_training
from trainrank.errors import UserError
from trainrank.models.cost.prices import Price
from trainrank.models.planning.limits import Limits
from trainrank.models.planning.memory import MemoryPlan
from trainrank.parsing import amounts
from trainrank.rows import field_names, grouped
from trainrank.text import listed

_RECENT_YEARS = 1.1
_CLOSEST = 3
_SHORTLIST = 5


@dataclass(frozen=True, kw_only=True, repr=False)
class Plan(TypedAnswer[Candidate]):
    """The answer of `plan`: the configurations within the limits, cheapest first.

    If there is none, it has those that come closest. `shortlist` has a varied few of the rows.
    """

    shortlist: list[Candidate]


@question
def plan(
    data: Reader,
    workload: str,
    *,
    deadline: str | timedelta | None = None,
    budget: Amount | None = None,
    power: str | None = None,
    accelerator: Several = None,
    provider: Several = None,
    tokens: Amount | None = None,
    samples: Amount | None = None,
    parameters: Amount | None = None,
) -> Plan:
    """Lists the configurations that keep the limits with 90% confidence, the cheapest first."""
    deadline = f"{deadline.total_seconds()}s" if isinstance(deadline, timedelta) else deadline
    limits = Limits(
        None if deadline is None else amounts.minutes("--deadline", str(deadline)),
        None if budget is None else amounts.amount("--budget", str(budget)),
        None if power is None else amounts.kilowatts("--power", str(power)),
    )
    size = None if parameters is None else amounts.amount("--parameters", str(parameters))
    training = find_training(data, workload, tokens, samples)
    prices = _prices(data, provider, budget)
    name = training.workload.workload
    if not training.work.is_stated and (limits.minutes or limits.cost):
        raise UserError(
            f"Say how much {name} is to train on, as in --{training.workload.unit} 100B."
        )
    names = list(dict.fromkeys(map(training.find_accelerator, parts(accelerator))))
    names = names or _available(training, prices)
    rows = _ordered(data, list(find_candidates(training, names, prices, size)), limits)
    if not rows:
        raise UserError(f"No count of {listed(names, 'or')} is known to hold {name} in memory.")
    chosen = _chosen(rows)
    shortlist = _varied(chosen)
    return Plan(
        summary=" ".join(plan_notes.summary(training, chosen, rows, limits)),
        records=chosen,
        columns=[n for n in field_names(Candidate) if size or n not in field_names(MemoryPlan)],
        findings=list(plan_notes.assumptions(training, shortlist, size)),
        doubts=list(plan_notes.doubts(training, chosen[0])),
        notices=training.notices,
        shortlist=shortlist,
    )


def _prices(data: Reader, providers: Several, budget: Amount | None) -> list[Price]:
    prices = data.table(Price, "prices")
    typed, stated = amounts.currencies_of(str(budget)), {p.currency for p in prices if p.currency}
    if typed and stated and stated.isdisjoint(typed):
        raise UserError(
            f'--budget is "{budget}", but your prices are in {min(stated)}; convert it.'
        )
    return Filters(provider=providers).apply(prices)


def _available(training: Training, prices: list[Price]) -> list[str]:
    """The accelerators with a price; without any, those measured here or in the last rounds."""
    exact = {price.accelerator for price in prices if price.accelerator in training.traits}
    measured = set(training.predictor.forecaster.latest)
    for name in sorted({price.accelerator for price in prices if len(price.variants) > 1}):
        # To take a price for the variant that was measured is no guess worth a line.
        is_plain = training.find_accelerator(name, quietly=True) in measured
        exact.add(training.find_accelerator(name, quietly=is_plain))
    if exact:
        return sorted(exact)
    last = {name: accelerator.last_years for name, accelerator in training.catalog.items()}
    recent = {
        name for name, years in last.items() if years > max(*last.values(), 2) - _RECENT_YEARS
    }
    return sorted(measured | recent if training.predictor.is_own else measured)


def _ordered(data: Reader, rows: list[Candidate], limits: Limits) -> list[Candidate]:
    """Judges the candidates that have the figures which the limits need, the cheapest first."""
    for limit, column, lack in (
        (limits.cost, "cost", "--budget needs a price (trainrank add prices.csv)"),
        (limits.power_kw, "power_kw", "--power needs a TDP in the catalog"),
    ):
        if lacking := sorted({r.accelerator for r in rows if limit and not getattr(r, column)}):
            rows = [row for row in rows if getattr(row, column)]
            if not rows:
                raise UserError(f"{lack}; there is none for {listed(lacking[:8], 'or')}.")
            data.warnings.append(f"Left out: {listed(lacking)}, because {lack}.")
    by = "cost" if all(row.cost for row in rows) else "accelerator_hours"
    judged = []
    for row in sorted(rows, key=lambda row: getattr(row, by)):
        needs = row.minutes_high, row.cost_high, row.power_kw
        worst = max(limits.excess(*needs).values(), default=None)
        is_viable = limits.are_kept(*needs)
        judged.append(replace(row, ordered_by=by, worst_excess=worst, meets_limits=is_viable))
    return judged


def _chosen(rows: list[Candidate]) -> list[Candidate]:
    viable = _each_once([row for row in rows if row.meets_limits])
    smallest = min(viable, key=lambda row: row.accelerator_count, default=None)
    chosen = viable or _each_once(sorted(rows, key=lambda row: row.worst_excess or 0))[:_CLOSEST]
    return [replace(r, rank=n, is_smallest=r is smallest) for n, r in enumerate(chosen, start=1)]


def _each_once(rows: list[Candidate]) -> list[Candidate]:
    """The first candidate for each accelerator and count, which several providers may offer."""
    return [alike[0] for alike in grouped(rows, lambda row: row.configuration).values()]


def _varied(rows: list[Candidate]) -> list[Candidate]:
    """A shortlist that prefers each accelerator's cheapest, and always has the smallest."""
    firsts = {row.accelerator: row.rank for row in reversed(rows)}
    picked = sorted(rows, key=lambda row: row.rank != firsts[row.accelerator])[:_SHORTLIST]
    return [row for row in rows if row.is_smallest or any(row is one for one in picked)]
