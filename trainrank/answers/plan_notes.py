"""A plan in sentences: what is cheapest, what to beware of, and what it assumes."""

from collections.abc import Iterator, Sequence

from trainrank.answers.answer import NextStep, next_step
from trainrank.answers.candidates import Candidate
from trainrank.answers.evidence import describe_evidence
from trainrank.answers.model_figures import narrowing_step
from trainrank.answers.model_plan import ModelCandidate
from trainrank.answers.model_training import ModelTraining
from trainrank.answers.plan_costs import price_doubts, time_and_cost, where
from trainrank.answers.prices import CONNECT_PRICES
from trainrank.answers.training import Training
from trainrank.models.cost.prices import is_at
from trainrank.models.planning import memory
from trainrank.models.planning.facility import Overhead
from trainrank.models.planning.limits import Limits
from trainrank.models.planning.topology import USUAL_NODE
from trainrank.price_terms import OWNED
from trainrank.text import abbreviated, change, duration, figure, listed

_MUCH_LESS, _MUCH_LARGER = 0.8, 4
# Forecasts of two sizes cannot be told apart within this factor.
_ABOUT_AS_MUCH = 1.15
_YEAR_MINUTES = 365 * 1440


def summary(training: Training | ModelTraining, best: Candidate, limits: Limits) -> str:
    job, choice = f"{training.name} {training.work.description}", best.configuration + where(best)
    if not best.meets_limits:
        excess = limits.excess(best.needs)
        misses = [f"{times:.3g}× the {name}" for name, times in excess.items() if times > 1]
        return (
            f"Nothing trains {job} within {limits} with 90% confidence. Closest is {choice}, which"
            f" {time_and_cost(best)}, and may need {listed(misses)}."
        )
    job += f" within {limits}" * bool(str(limits))
    if best.ordered_by == "cost":
        return f"The cheapest way to train {job} is {choice}. It {time_and_cost(best)}."
    return f"To train {job}, {choice} needs the fewest GPU-hours. It {time_and_cost(best)}."


def nearly_sure(best: Candidate, every: Sequence[Candidate], limits: Limits) -> Iterator[str]:
    """Names the cheapest that is expected to keep the limits, if only its range rules it out."""
    expected = (r for r in every if limits.are_kept(r.expected_needs))
    if (near := next(expected, None)) and not near.meets_limits:
        share = getattr(near, best.ordered_by) / getattr(best, best.ordered_by)
        if share <= _MUCH_LESS or not best.meets_limits:
            yield (
                f"{near.configuration}{where(near)} is expected to do it in"
                f" {duration(near.wall_minutes)}, for {share:.0%} of the {_expense(best)}, but not"
                " with 90% confidence."
            )


def trial(best: ModelCandidate, expected: Candidate | None) -> Iterator[str]:
    if expected and best.trial_minutes and best.trial_tokens_per_second:
        yield (
            f"{expected.configuration} will probably do too, in {duration(expected.wall_minutes)},"
            f" but is not sure to. To decide, run {best.trial_steps} steps on it"
            f" ({duration(best.trial_minutes)}): it is enough if it reaches"
            f" {abbreviated(best.trial_tokens_per_second)} tokens/s."
        )


def smaller_fleet(best: ModelCandidate, viable: Sequence[ModelCandidate]) -> Iterator[str]:
    """Names far fewer of the same accelerator, if they cost about as much."""
    cost = getattr(best, best.ordered_by)
    alike = (
        row
        for row in viable
        if (row.accelerator, row.term) == (best.accelerator, best.term)
        and row.accelerator_count <= best.accelerator_count / 2
        and getattr(row, best.ordered_by) <= _ABOUT_AS_MUCH * cost
    )
    if fewest := min(alike, key=lambda row: row.accelerator_count, default=None):
        small, large = (
            abbreviated(r.global_batch_size * r.sequence_length) for r in (fewest, best)
        )
        batch = f", at a global batch of {small} tokens in place of {large}" * (small != large)
        yield (
            f"{fewest.configuration} is nearly as good: {duration(fewest.wall_minutes)} and"
            f" {change(getattr(fewest, best.ordered_by) / cost - 1)} in {_expense(best)}{batch}."
        )


def other_sizes(chosen: list[Candidate]) -> Iterator[str]:
    best, sentences = chosen[0], []
    for smallest in (row for row in chosen if row.is_smallest):
        sentences.append(
            "No smaller configuration will do."
            if smallest is best
            else f"The smallest configuration that will do is {smallest.configuration}."
        )
        if best.doubling_speedup and best.doubling_cost_ratio:
            sentences.append(
                f"Doubling the first row would train {best.doubling_speedup:.2f}× as fast, and"
                f" change the {_expense(best)} by {change(best.doubling_cost_ratio - 1)}."
            )
        yield " ".join(sentences)


def _expense(row: Candidate) -> str:
    return "cost" if row.ordered_by == "cost" else "GPU-hours"


def next_steps(training: Training | ModelTraining, best: Candidate) -> Iterator[NextStep]:
    if best.cost is None:
        yield CONNECT_PRICES
    elif best.term != OWNED:
        hardware = ("--accelerator", best.accelerator, "--count", best.accelerator_count)
        yield next_step("To weigh buying", "cost", *hardware, "--purchase", "PRICE")
    if isinstance(training, ModelTraining):
        yield from narrowing_step(training)
    if best.term == OWNED or not isinstance(training, ModelTraining):
        has_results = not isinstance(training, ModelTraining) or training.workload
        words = ("scaling", training.name) if has_results else ("report",)
        yield next_step("To see the results behind it", *words)


def nothing_runs(name: str, accelerators: list[str]) -> str:
    return (
        f"No count of {listed(accelerators, 'or')} is known to hold {name} in memory and to have"
        " the network for it. trainrank predict says what stands in the way."
    )


def doubts(training: Training | None, best: Candidate, every: Sequence[Candidate]) -> Iterator[str]:
    if not best.meets_limits:
        yield "No row meets the limits: these are the configurations that come closest."
    yield from price_doubts(best, every)
    if best.minutes > _YEAR_MINUTES and best.meets_limits:
        yield "That takes over a year. A --deadline gives the cheapest way that is fast enough."
    if training:
        yield from _by_own_runs(training, best)


def _by_own_runs(training: Training, best: Candidate) -> Iterator[str]:
    yield from training.misfit()
    if best.fits_memory is False and best.state_gb:
        yield (
            f"Beware: {best.configuration} has run this workload, yet that many trained parameters"
            f" would need {figure(best.state_gb)} GB on each. Check --parameters."
        )
    sites, provider = training.sites(best.accelerator), best.priced_by or ""
    if sites and provider and not best.timed_at:
        yield (
            f"Beware: the price is at {provider}, but the speed is the best of your runs"
            f" at {listed(sorted(sites))}."
        )
    for failure in training.memory_failures:
        count, is_like = failure.accelerator_count, failure.accelerator == best.accelerator
        if is_like and is_at(provider, failure.site) and count >= best.accelerator_count:
            yield f"Beware: a run on {count:,} ran out of memory at {failure.site}."
    largest = max(cell.global_batch_size or 0 for cell in training.predictor.cells)
    if largest and (best.implied_global_batch_size or 0) > _MUCH_LARGER * largest:
        yield (
            f"Beware: {best.configuration} implies a global batch of"
            f" {best.implied_global_batch_size:,}, where your largest was {largest:,.0f}."
            " Check that the model converges so."
        )


def assumptions(
    training: Training, rows: list[Candidate], parameters: float | None
) -> Iterator[str]:
    if any(row.is_node_size_assumed for row in rows):
        yield f"A machine of unknown size is assumed to hold {USUAL_NODE} accelerators."
    if parameters:
        yield (
            f"Memory assumes {abbreviated(parameters)} trained parameters, mixed precision and"
            f" Adam: {memory.WEIGHT_BYTES} bytes each of weights, {memory.GRADIENT_BYTES} of"
            f" gradients and {memory.OPTIMIZER_BYTES} of optimizer state, in"
            f" {memory.USABLE_MEMORY:.0%} of memory. Activations must fit in the rest."
        )
    yield from training.method(is_anywhere=not any(row.timed_at for row in rows))
    if evidence := " ".join(describe_evidence(rows[0].accelerator, rows[0])):
        yield evidence


def conditions(limits: Limits, overhead: Overhead, pue: float) -> Iterator[str]:
    if limits.minutes or limits.cost:
        yield "A configuration is listed only if it keeps the limits at the slow end of its range."
    yield f"Power is the facility's: {overhead}, times {pue:g} for cooling (--pue)."


def power_warning(best: Candidate, limits: Limits) -> Iterator[str]:
    if limits.power_kw and not limits.facility_kw:
        yield (
            f"--power limits the accelerators alone. With hosts, network and cooling,"
            f" {best.configuration} draws about {figure(best.facility_kw)} kW; --facility-power"
            " limits that."
        )
