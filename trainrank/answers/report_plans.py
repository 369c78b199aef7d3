"""The planner's grid: what `plan --model` answers for a few models, token budgets and deadlines."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from trainrank.answers import model_plan, plan_choice, plan_costs, plan_notes
from trainrank.answers.expenses import Market
from trainrank.answers.model_figures import (
    model_assumptions,
    model_sureness,
    model_warnings,
    own_runs_doubt,
)
from trainrank.answers.model_plan import ModelCandidate
from trainrank.answers.model_training import Found, ModelTraining
from trainrank.answers.plan import Conditions, forecastable, priced_accelerators
from trainrank.answers.prices import load_prices, pue_of
from trainrank.answers.reader import Reader
from trainrank.answers.recipe import Recipe
from trainrank.answers.work import BILLION, find_tokens
from trainrank.catalog.models import listed_architectures
from trainrank.errors import UserError
from trainrank.models.cost.interruptions import Interruptions
from trainrank.models.cost.prices import Price
from trainrank.models.planning.facility import Overhead
from trainrank.models.planning.limits import Limits
from trainrank.models.planning.topology import System
from trainrank.models.prediction.software import SoftwareTrend
from trainrank.models.transformer.candidates import sensible_batch
from trainrank.models.transformer.forecasts import Fitted
from trainrank.rows import grouped
from trainrank.units import MINUTES_PER_DAY

# A spread of sizes and kinds comes first, because the grid may have room for only a few.
_MODELS = (
    *("llama-3.1-8b", "llama-3.1-70b", "llama-3.2-1b", "qwen3-32b", "qwen3-30b-a3b"),
    *("llama-3.1-405b", "llama-3.2-3b", "deepseek-v3"),
)
TOKENS, DEADLINE_DAYS = ("300B", "1T", "2T", "15T"), (7, 14, 30, 60, 90)
USUAL_TOKENS, USUAL_DAYS = "2T", 30
# Interruptions lengthen a job that is not on spot by less than this factor.
_MOST_INTERRUPTED = 1.5
# Each pair of a model and an accelerator adds about 20 ms to a run, and a price half of that.
_MOST_PAIRS, _FEWEST_MODELS, _MOST_OWN_MODELS = 48, 2, 2
_FASTEST, _MOST_USED = 6, 4
_NO_LIMITS = Limits(None, None, None, None)


@dataclass(frozen=True)
class GridPlan:
    """Each accelerator's cheapest configuration within a deadline, the cheapest of all first.

    If none keeps the deadline, `rows` has the one that comes closest.
    """

    model: str
    tokens: str
    deadline_days: int
    summary: str
    rows: list[ModelCandidate]
    notes: list[str]
    assumptions: list[str]
    # The accelerators that were considered and have no row.
    left_out: list[str]


@dataclass(frozen=True)
class ForecastError:
    """How far the forecast missed the runs of publishers that it was not fitted on."""

    publisher: str | None
    hard_case: str | None
    predictions: int
    median_error: float | None
    coverage: float | None


@dataclass(frozen=True)
class PlanGrid:
    """The plans that the report can show. `refusals` has the reason for each model without any."""

    plans: list[GridPlan]
    refusals: dict[str, str]
    # Those that `plan` also considers.
    other_accelerators: list[str]
    error: ForecastError | None
    has_prices: bool
    assumptions: list[str]


@dataclass(frozen=True)
class _GridTraining(ModelTraining):
    """A training that shares the fit and the searches for layouts with the rest of the grid."""

    first: ModelTraining
    searches: dict[tuple[str, int], list[Found]]
    has_prices: bool

    @cached_property
    def fitted(self) -> Fitted:
        return self.first.fitted

    @cached_property
    def systems(self) -> dict[str, list[System]]:
        return self.first.systems

    @cached_property
    def trend(self) -> SoftwareTrend:
        return self.first.trend

    def find(self, accelerator: str, counts: Iterable[int], site: str | None = None) -> list[Found]:
        # The token budget bears on a layout only through the largest sensible batch.
        key = accelerator, sensible_batch(self.job(accelerator, 1))[1]
        if key not in self.searches:
            self.searches[key] = super().find(accelerator, counts, site)
        # Whole instances and commitments can make any count the cheapest.
        return self.searches[key] if self.has_prices else self._contenders(self.searches[key])

    def _contenders(self, found: list[Found]) -> list[Found]:
        """Drops the counts that are too slow for any deadline, or that fewer beat for them all."""
        kept, to_beat = [], 0.0
        runnable = list(filter(model_plan.can_run, found))
        fastest = max(runnable, key=lambda one: one.forecast.low, default=None)
        for one in runnable:
            forecast = one.forecast
            each = forecast.tokens_per_second / forecast.estimate.job.count
            days, most_days = (
                self.tokens / speed / 60 / MINUTES_PER_DAY
                for speed in (forecast.tokens_per_second, forecast.low)
            )
            if each > to_beat and (days <= max(DEADLINE_DAYS) or one is fastest):
                kept.append(one)
            if most_days * _MOST_INTERRUPTED <= min(DEADLINE_DAYS):
                to_beat = max(to_beat, each)
        return kept


def plan_grid(data: Reader) -> PlanGrid:
    data = replace(data, warnings=[])
    prices, (overhead,) = _cheapest_regions(load_prices(data)), data.table(Overhead, "drawn_power")
    conditions = Conditions(_NO_LIMITS, Market(prices, Interruptions()), overhead, pue_of(None))
    first, error = _training(data, _MODELS[0], USUAL_TOKENS), _forecast_error(data)
    try:
        every = forecastable(first, priced_accelerators(first, prices))
    except UserError as refusal:
        return PlanGrid([], {first.name: str(refusal)}, [], error, bool(prices), [])
    names = every if prices else _notable(first, every)
    room = max(_MOST_PAIRS // (len(names) + len(prices) // 2), _FEWEST_MODELS)
    plans, refusals = [], {}
    for model in _models(first)[:room]:
        try:
            plans += list(_plans(first, model, names, conditions))
        except UserError as refusal:
            refusals[model] = str(refusal)
    assumed = plan_notes.conditions(_within(USUAL_DAYS), overhead, conditions.pue)
    others = [name for name in every if name not in names]
    return PlanGrid(plans, refusals, others, error, bool(prices), [*assumed, *data.warnings])


def _notable(first: ModelTraining, names: list[str]) -> list[str]:
    """Without prices the fastest accelerators win, so these are kept, with the most used."""
    runs = {name: count.run_count for name, count in first.published.items()}
    own = Counter(run.accelerator for run in first.fitted.own_runs)
    fastest = sorted(names, key=lambda name: -first.fitted.chips[name].tflops("fp8"))
    most_used = sorted(names, key=lambda name: (-own[name], -runs.get(name, 0)))
    return sorted({*fastest[:_FASTEST], *most_used[:_MOST_USED]})


def _training(data: Reader, model: str, tokens: str) -> ModelTraining:
    architecture = listed_architectures()[model]
    work = find_tokens(tokens, None, architecture.usual_sequence_length)
    return ModelTraining(data, model, architecture, Recipe.of({}), work, work.jobs * BILLION, None)


def _models(first: ModelTraining) -> list[str]:
    """The catalog's models that the team has run most, and then the usual ones."""
    runs = grouped(first.fitted.own_runs, lambda run: run.base_model)
    own = sorted(runs.keys() & listed_architectures(), key=lambda name: (-len(runs[name]), name))
    return list(dict.fromkeys([*own[:_MOST_OWN_MODELS], *_MODELS]))


def _cheapest_regions(prices: list[Price]) -> list[Price]:
    """The prices without those that another region offers for less: no plan would take them."""

    def offer(price: Price) -> str:
        return repr(replace(price, region=None, priced_at=None, price_per_instance_hour=0))

    offers = grouped(prices, offer).values()
    kept = {id(min(alike, key=lambda price: price.price_per_instance_hour)) for alike in offers}
    return [price for price in prices if id(price) in kept]


def _plans(
    first: ModelTraining, model: str, names: list[str], conditions: Conditions
) -> Iterator[GridPlan]:
    searches: dict[tuple[str, int], list[Found]] = {}
    has_prices = bool(conditions.market.prices)
    for tokens in TOKENS:
        alone = _training(replace(first.data, warnings=[]), model, tokens)
        training = _GridTraining(
            **vars(alone), first=first, searches=searches, has_prices=has_prices
        )
        candidates = list(model_plan.find_model_candidates(training, names, conditions.market))
        if not (rows := conditions.judge(training.data, candidates)):
            raise UserError(plan_notes.nothing_runs(model, names))
        yield from (_plan(training, tokens, days, rows, names) for days in DEADLINE_DAYS)


def _within(days: int) -> Limits:
    return replace(_NO_LIMITS, minutes=days * MINUTES_PER_DAY)


def _plan(
    training: ModelTraining, tokens: str, days: int, rows: list[ModelCandidate], names: list[str]
) -> GridPlan:
    """Chooses as `plan` does, without the copy of every row that it makes for a deadline."""
    limits = _within(days)
    in_time = [row for row in rows if row.wall_minutes_high <= days * MINUTES_PER_DAY]
    by_accelerator = grouped(model_plan.without_needless(in_time), lambda row: row.accelerator)
    picked = [own[0] for own in by_accelerator.values()]
    if not picked:
        picked = [replace(min(rows, key=lambda row: row.wall_minutes_high), meets_limits=False)]
    best, shown = picked[0], sorted({row.accelerator for row in picked})
    alike = [row for row in rows if row.accelerator == best.accelerator]
    judged = plan_choice.judged(training.data, alike, limits)
    if expected := model_plan.expected_instead(best, judged, limits):
        best = model_plan.with_trial(best, expected, limits)
    notes = [
        *own_runs_doubt(training, *picked),
        *plan_costs.price_doubts(best, in_time),
        *plan_notes.smaller_fleet(best, in_time),
        model_sureness(training, best, best.accelerator),
        *plan_notes.trial(best, expected),
        *model_warnings(training, shown),
    ]
    assumptions = [
        *model_assumptions(training, best, best.accelerator),
        *plan_costs.lost_time(best, Interruptions()),
        *training.data.warnings,
    ]
    summary, left_out = plan_notes.summary(training, best, limits), sorted({*names} - {*shown})
    return GridPlan(training.name, tokens, days, summary, picked, notes, assumptions, left_out)


def _forecast_error(data: Reader) -> ForecastError | None:
    test = {"evidence": "literature", "measure": "speed", "situation": "layout_chosen"}
    rows = data.table(ForecastError, "model_backtest", **test, is_anchored=False)
    return next((row for row in rows if not (row.publisher or row.hard_case)), None)
