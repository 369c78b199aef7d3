"""What a plan assumes about interruptions, and its price and lost time in sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from trainrank.answers.candidates import Candidate
from trainrank.answers.options import Amount
from trainrank.models.cost.interruptions import Assumed, Interruptions
from trainrank.models.planning.limits import Limits
from trainrank.parsing import amounts
from trainrank.price_terms import OWNED, RESERVED, SPOT
from trainrank.rows import grouped
from trainrank.text import counted, duration, duration_within, figure, listed, money, rounded

_MOST_NAMED = 5


def interruptions_of(
    failure_rate: Amount | None,
    spot_rate: Amount | None,
    restart_time: str | None,
    checkpoint_time: str | None,
) -> Interruptions:
    """The usual figures, but for those that the options give."""
    options = (
        ("failure_rate", "--failure-rate", failure_rate, amounts.amount_or_zero),
        ("spot_rate", "--spot-rate", spot_rate, amounts.amount_or_zero),
        ("restart_minutes", "--restart-time", restart_time, amounts.minutes),
        ("checkpoint_minutes", "--checkpoint-time", checkpoint_time, amounts.minutes),
    )
    given = {
        name: Assumed.exactly(parse(option, str(typed)))
        for name, option, typed, parse in options
        if typed is not None
    }
    return replace(Interruptions(), **given)


def where(row: Candidate) -> str:
    return f" {row.at(row.priced_by)}" if row.priced_by else ""


def time_and_cost(row: Candidate) -> str:
    """As in "takes about 13.6 days (90% range: 8.48 to 24.0) and costs about 351,000 USD"."""
    time = duration_within(row.wall_minutes, row.wall_minutes_low, row.wall_minutes_high)
    if row.cost is None:
        return f"takes about {time}"
    if row.cost_low == row.cost_high:
        return f"takes about {time} and costs {money(row.cost, row.currency)}"
    low, high = (figure(rounded(end or 0)) for end in (row.cost_low, row.cost_high))
    return f"takes about {time} and costs about {_cost(row)} ({low} to {high})"


def _cost(row: Candidate) -> str:
    return money(rounded(row.cost or 0), row.currency)


def _spot_doubt(every: Sequence[Candidate]) -> str:
    """Also names the cheapest that cannot be taken away."""
    doubt = "Spot machines can be taken away, and may not be free in that number."
    steady = (row for row in every if row.meets_limits and row.cost and row.term != SPOT)
    if other := next(steady, None):
        choice = f"{other.configuration} at {other.priced_by}"
        return f"{doubt} Without spot, the cheapest is {choice}, for {_cost(other)}."
    return doubt


def price_doubts(best: Candidate, every: Sequence[Candidate]) -> Iterator[str]:
    if best.term == SPOT:
        yield _spot_doubt(every)
    if best.cost_of_use and best.commitment_months:
        yield (
            f"The cost is that of the whole commitment of {best.commitment_months:.3g} months;"
            f" this job's hours are {money(best.cost_of_use, best.currency)} of it."
        )
    elif best.term == RESERVED and not best.commitment_months:
        yield "The reservation's length is not stated, so only the job's hours are billed."
    elif best.term == OWNED:
        yield "Owned hardware is charged its share of the purchase for the job's hours alone."
    if best.priced_by:
        several = (best.instance_count or best.node_count) > 1
        yield from best.doubts(best.priced_by, has_several_nodes=several)


def lost_time(best: Candidate, assumed: Interruptions) -> Iterator[str]:
    stops = f"{_ranged(assumed.failure_rate)} failures (--failure-rate)"
    if best.term == SPOT:
        stops += f" and {_ranged(assumed.spot_rate)} preemptions (--spot-rate) with no waiting"
    interval = best.checkpoint_interval_minutes
    yield (
        f"Time and cost include {best.lost_minutes / best.wall_minutes:.1%} lost to interruptions"
        + (f" and to a checkpoint every {duration(interval)}" if interval else "")
        + f". That assumes {stops} per 1,000 node-days, {_ranged(assumed.restart_minutes)} minutes"
        f" to restart (--restart-time) and {_ranged(assumed.checkpoint_minutes, 60)} seconds to"
        " save (--checkpoint-time)."
    )
    if best.instance and best.instance_count:
        date = f", as of {best.priced_at:%Y-%m-%d}" if best.priced_at else ""
        instances = counted(best.instance_count, "instance")
        yield f"The price is for {instances} of {best.instance}{date}."


def _ranged(one: Assumed, factor: float = 1) -> str:
    usual, low, high = (f"{factor * value:.3g}" for value in (one.usual, one.low, one.high))
    return usual if low == high else f"{usual} ({low} to {high})"


def not_on_offer(
    refused: Sequence[Candidate], offered: Sequence[Candidate], limits: Limits
) -> Iterator[str]:
    """Names the configurations that have a price, but only for machines that cannot run them."""
    priced = {row.configuration for row in offered}
    lacking = sorted(
        (row for row in refused if row.configuration not in priced),
        key=lambda row: row.accelerator_count,
    )
    if lacking:
        smallest = [own[0] for own in grouped(lacking, lambda row: row.accelerator).values()]
        names = [row.configuration for row in smallest[:_MOST_NAMED]]
        names += [counted(len(smallest) - len(names), "other")] * (len(smallest) > len(names))
        yield (
            f"Left out from this size up: {listed(names)}. The priced machines are too small, lack"
            " a fast network, or are more than you own."
        )
    would_do = (row for row in lacking if limits.minutes and limits.are_kept(row.needs))
    if not any(limits.are_kept(row.needs) for row in offered) and (row := next(would_do, None)):
        yield f"{row.configuration} would meet the deadline, but has no price."
