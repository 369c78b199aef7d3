"""The cheapest way to train within a deadline, a budget and limits on power."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from trainrank.answers import model_plan, plan_choice, plan_costs, plan_notes
from trainrank.answers.answer import TypedAnswer
from trainrank.answers.candidates import Candidate, find_candidates
from trainrank.answers.expenses import Bill, Market
from trainrank.answers.model import ModelName
from trainrank.answers.model_figures import (
    model_assumptions,
    model_sureness,
    model_warnings,
    own_runs_doubt,
)
from trainrank.answers.model_training import ModelTraining
from trainrank.answers.options import Amount, Several, parts
from trainrank.answers.plan_choice import Chosen, with_fields
from trainrank.answers.prices import load_prices, pue_of, require_currency
from trainrank.answers.reader import Reader, question
from trainrank.answers.recipe import Recipe, Whole
from trainrank.answers.subject import find_subject
from trainrank.answers.training import Training
from trainrank.catalog.spellings import shared_name
from trainrank.errors import UserError
from trainrank.models.cost.prices import Price, prices_for
from trainrank.models.planning.facility import Overhead, facility_power
from trainrank.models.planning.limits import Limits
from trainrank.models.planning.memory import RELEASED_SHARDINGS, MemoryPlan
from trainrank.parsing import amounts
from trainrank.rows import field_names
from trainrank.text import listed

_RECENT_YEARS = 1.1
_SHORTLIST, _PER_ACCELERATOR = 5, 3


@dataclass(frozen=True, kw_only=True, repr=False)
class Plan(TypedAnswer[Candidate]):
    """The answer of `plan`: the configurations within the limits, cheapest first.

    If there is none, it has those that come closest. `shortlist` has a varied few of the rows.
    """

    shortlist: list[Candidate]
    # For a transformer: fewer of the first row's accelerator, expected to do but not sure to.
    expected: Candidate | None = None


@dataclass(frozen=True)
class Conditions:
    """What a plan must keep, and what it counts money and power with."""

    limits: Limits
    market: Market
    overhead: Overhead
    pue: float

    def judge(self, data: Reader, rows: Sequence[Chosen]) -> list[Chosen]:
        powers = (
            facility_power(r.accelerator_count, r.power_kw, self.overhead, self.pue) for r in rows
        )
        rows = [with_fields(row, **vars(power)) for row, power in zip(rows, powers, strict=True)]
        return plan_choice.judged(data, self._on_offer(data, rows), self.limits)

    def _on_offer(self, data: Reader, rows: list[Chosen]) -> list[Chosen]:
        """The rows without those of a priced accelerator that no price can run."""
        priced = {n for n in {r.accelerator for r in rows} if prices_for([n], self.market.prices)}
        offered = [row for row in rows if row.cost or row.accelerator not in priced]
        refused = [row for row in rows if not row.cost and row.accelerator in priced]
        notes = list(plan_costs.not_on_offer(refused, offered, self.limits))
        if refused and not offered:
            raise UserError(" ".join(["No price is for machines that can run this job.", *notes]))
        data.warnings.extend(notes)
        return offered


@question
def plan(
    data: Reader,
    workload: str | None = None,
    *,
    deadline: str | timedelta | None = None,
    budget: Amount | None = None,
    power: str | None = None,
    accelerator: Several = None,
    provider: Several = None,
    tokens: Amount | None = None,
    samples: Amount | None = None,
    parameters: Amount | None = None,
    facility_power: str | None = None,
    pue: Amount | None = None,
    model: ModelName | None = None,
    task: str | None = None,
    sequence_length: Whole = None,
    precision: str | None = None,
    global_batch_size: Whole = None,
    micro_batch_size: Whole = None,
    tensor_parallel: Whole = None,
    pipeline_parallel: Whole = None,
    virtual_pipeline: Whole = None,
    context_parallel: Whole = None,
    expert_parallel: Whole = None,
    sharding: str | None = None,
    activation_checkpointing: str | None = None,
    attention: str | None = None,
    network_gbit_s: Amount | None = None,
    tuned: bool = False,
    region: Several = None,
    term: Several = None,
    failure_rate: Amount | None = None,
    spot_rate: Amount | None = None,
    restart_time: str | None = None,
    checkpoint_time: str | None = None,
) -> Plan:
    """Lists the configurations that keep the limits with 90% confidence, the cheapest first."""
    recipe = Recipe.of(locals())
    limits = _limits(deadline, budget, power, facility_power)
    size = None if parameters is None else amounts.amount("--parameters", str(parameters))
    if size and model is not None:
        raise UserError("--parameters does not go with --model, which says how many there are.")
    training = find_subject(data, workload, model, recipe, tokens, samples)
    (overhead,) = data.table(Overhead, "drawn_power")
    prices = load_prices(data, provider=provider, region=region, term=term)
    require_currency("--budget", budget, prices)
    assumed = plan_costs.interruptions_of(failure_rate, spot_rate, restart_time, checkpoint_time)
    conditions = Conditions(limits, Market(prices, assumed), overhead, pue_of(pue))
    if not training.work.is_stated and (limits.minutes or limits.cost or model is not None):
        unit = training.work.unit
        raise UserError(f"Say how much {training.name} is to train on, as in --{unit} 100B.")
    names = training.names.find_each(parts(accelerator)) or priced_accelerators(training, prices)
    if isinstance(training, ModelTraining):
        answer = _plan_model(training, names, conditions, as_released=bool(size))
    else:
        answer = _plan_workload(training, names, conditions, size)
    first = answer.records[0]
    return replace(
        answer,
        # Last, because some programs read a CSV file's columns by position.
        columns=sorted(answer.columns, key=lambda name: name in field_names(Bill)),
        diagnostics=[
            *answer.diagnostics,
            *plan_costs.lost_time(first, assumed),
            *plan_notes.conditions(limits, overhead, conditions.pue),
        ],
        warnings=[*answer.warnings, *plan_notes.power_warning(first, limits)],
        next_steps=list(plan_notes.next_steps(training, first)),
    )


def _plan_workload(
    training: Training, names: list[str], conditions: Conditions, size: float | None
) -> Plan:
    names = names or _measured(training)
    rows = conditions.judge(
        training.data, list(find_candidates(training, names, conditions.market, size))
    )
    if not rows:
        raise UserError(plan_notes.nothing_runs(training.name, names))
    chosen = plan_choice.chosen(rows, None)
    shortlist = plan_choice.varied(chosen, _SHORTLIST)
    return Plan(
        summary=plan_notes.summary(training, chosen[0], conditions.limits),
        records=chosen,
        columns=[n for n in field_names(Candidate) if size or n not in field_names(MemoryPlan)],
        findings=[
            training.sureness(chosen[0], chosen[0].evidence_age_months),
            *plan_notes.nearly_sure(chosen[0], rows, conditions.limits),
            *plan_notes.other_sizes(chosen),
        ],
        diagnostics=list(plan_notes.assumptions(training, shortlist, size)),
        doubts=list(plan_notes.doubts(training, chosen[0], rows)),
        notices=training.notices,
        shortlist=shortlist,
    )


def _plan_model(
    training: ModelTraining, names: list[str], conditions: Conditions, *, as_released: bool
) -> Plan:
    limits, names = conditions.limits, forecastable(training, names)
    candidates = list(model_plan.find_model_candidates(training, names, conditions.market))
    if as_released:
        candidates = [replace(row, sharding=RELEASED_SHARDINGS[row.sharding]) for row in candidates]
    if not (rows := conditions.judge(training.data, candidates)):
        raise UserError(plan_notes.nothing_runs(training.name, names))
    most = None if training.workload else _PER_ACCELERATOR
    picked = plan_choice.chosen(model_plan.without_needless(rows), most)
    fewer = [model_plan.expected_instead(row, rows, limits) for row in picked]
    chosen = [
        replace(row, expected_count=other.accelerator_count if other else None)
        for row, other in zip(picked, fewer, strict=True)
    ]
    if expected := fewer[0]:
        chosen[0] = model_plan.with_trial(chosen[0], expected, limits)
    best, shortlist = chosen[0], model_plan.shortlist(training, chosen)
    return Plan(
        summary=plan_notes.summary(training, best, limits),
        records=chosen,
        findings=[
            model_sureness(training, best, best.accelerator),
            *plan_notes.trial(best, expected),
        ],
        diagnostics=list(model_assumptions(training, best, best.accelerator)),
        doubts=[
            *own_runs_doubt(training, *shortlist),
            *plan_notes.doubts(training.workload, best, rows),
            *plan_notes.smaller_fleet(best, [row for row in rows if row.meets_limits]),
        ],
        warnings=list(model_warnings(training, sorted({row.accelerator for row in chosen}))),
        notices=training.notices,
        shortlist=[*shortlist],
        expected=expected,
    )


def _limits(
    deadline: str | timedelta | None, budget: Amount | None, power: str | None, facility: str | None
) -> Limits:
    deadline = f"{deadline.total_seconds()}s" if isinstance(deadline, timedelta) else deadline
    return Limits(
        None if deadline is None else amounts.minutes("--deadline", str(deadline)),
        None if budget is None else amounts.amount("--budget", str(budget)),
        None if power is None else amounts.kilowatts("--power", str(power)),
        None if facility is None else amounts.kilowatts("--facility-power", str(facility)),
    )


def priced_accelerators(training: Training | ModelTraining, prices: list[Price]) -> list[str]:
    """The accelerators that have a price."""
    names = training.names
    kinds = sorted({tuple(filter(names.is_known, price.likely_variants)) for price in prices})
    priced = {price.accelerator for price in prices if names.is_known(price.accelerator)}
    priced |= {variants[0] for variants in kinds if len(variants) == 1}
    for variants in (variants for variants in kinds if len(variants) > 1):
        likeliest = max(variants, key=names.evidence)
        # To take a price for the variant that was measured is no guess worth a line.
        if likeliest not in priced and not names.evidence(likeliest)[0]:
            names.warnings.append(
                f"The priced {shared_name(list(variants))} is read as {likeliest}."
            )
        priced.add(likeliest)
    return sorted(priced)


def _measured(training: Training) -> list[str]:
    """The accelerators measured on the workload; for a team's own, also the last rounds'."""
    measured = set(training.predictor.forecaster.latest)
    last = {name: accelerator.last_years for name, accelerator in training.catalog.items()}
    recent = {
        name for name, years in last.items() if years > max(*last.values(), 2) - _RECENT_YEARS
    }
    return sorted(measured | recent if training.predictor.is_own else measured)


def forecastable(training: ModelTraining, named: list[str]) -> list[str]:
    """The named accelerators that can be forecast, or the usual ones."""
    names = named or model_plan.usual_accelerators(training)
    reasons = {name: reason for name in names if (reason := training.why_not_on(name))}
    if len(reasons) == len(names):
        cause = listed([*reasons.values()][:3]) or "no accelerator has a run here; name some"
        raise UserError(f"There is nothing to plan on: {cause}.")
    training.data.warnings.extend(f"Left out: {reason}." for reason in reasons.values() if named)
    return [name for name in names if name not in reasons]
