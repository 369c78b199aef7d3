"""Asks the questions whose answers the report shows: what to serve on, to buy and to upgrade."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

from trainrank.answers.cost import Cost, cost
from trainrank.answers.open_home import OpenHome
from trainrank.answers.reader import Reader
from trainrank.answers.size import Sizes, size
from trainrank.answers.size_benchmark import InferenceWorkload
from trainrank.answers.upgrade import Upgrades, upgrade
from trainrank.errors import UserError
from trainrank.models.planning.topology import USUAL_NODE
from trainrank.rows import grouped
from trainrank.text import configuration

Reply = TypeVar("Reply")

# Each question adds about 10 ms to a run.
_MOST_BENCHMARKS, _MOST_QUOTES = 12, 8


@dataclass(frozen=True)
class Asked(Generic[Reply]):
    """A question with its answer, or with the reason that it has none."""

    key: str
    title: str
    # The arguments of the command that asks it.
    words: tuple[str, ...]
    reply: Reply | str


@dataclass(frozen=True)
class Some(Generic[Reply]):
    """The first few of `total` questions of one kind."""

    asked: list[Asked[Reply]]
    total: int


@dataclass(frozen=True)
class Rent:
    """An hourly price of an accelerator."""

    accelerator: str
    provider: str
    term: str | None
    price_per_accelerator_hour: float
    currency: str | None


@dataclass(frozen=True)
class _Quote:
    """A row of purchase_prices. Without a count, its sums are for one accelerator."""

    provider: str
    accelerator: str
    accelerator_count: int | None
    purchase_price: float
    years: float | None
    resale: float | None
    cost_of_capital: float | None
    electricity: float | None
    pue: float | None
    colocation: float | None
    upkeep: float | None
    planned_utilization: float | None
    power_kw: float | None


@dataclass(frozen=True)
class _UpgradeSubject:
    workload: str
    accelerator: str
    total: int


def _reply(question: Callable[[], Reply]) -> Reply | str:
    try:
        return question()
    except UserError as refusal:
        return str(refusal)


def fleets(data: Reader) -> Some[Sizes]:
    """The benchmarks of MLPerf Inference: language models first, and each in one scenario."""
    every = data.table(InferenceWorkload, "inference_workloads")
    usual = [
        max(own, key=lambda row: row.scenario)
        for own in grouped(every, lambda row: row.workload).values()
    ]
    usual.sort(key=lambda row: (row.base_model is None, -row.result_count, row.workload))

    def sizes(row: InferenceWorkload) -> Sizes:
        answer = size(data, row.workload, scenario=row.scenario)
        assert isinstance(answer, Sizes)
        return answer

    asked = [
        Asked(
            row.workload,
            f"{row.title or row.workload} ({row.scenario.title()})",
            ("size", row.workload, "--scenario", row.scenario),
            _reply(partial(sizes, row)),
        )
        for row in usual[:_MOST_BENCHMARKS]
    ]
    return Some(asked, len(every))


def purchases(opened: OpenHome, data: Reader) -> Some[Cost]:
    """Each saved price to buy, against renting the same."""
    quotes, asked = data.table(_Quote, "purchase_prices"), []
    for place, quote in enumerate(quotes[:_MOST_QUOTES], start=1):
        options = _options(quote)
        words = [part for n, value in options.items() for part in (f"--{n}", value)]
        keywords = {name.replace("-", "_"): value for name, value in options.items()}
        title = f"{configuration(int(options['count']), quote.accelerator)} ({quote.provider})"
        reply = _reply(partial(cost, opened, **keywords))  # type: ignore[arg-type]
        asked.append(Asked(str(place), title, ("cost", *words), reply))
    return Some(asked, len(quotes))


def _options(quote: _Quote) -> dict[str, str]:
    """The options of `cost`. A price of each is taken for a whole machine, as rentals are."""
    times = 1 if quote.accelerator_count else USUAL_NODE

    def typed(value: float | None, factor: float = 1, unit: str = "") -> str | None:
        return None if value is None else f"{value * factor:.12g}{unit}"

    options = {
        "accelerator": quote.accelerator,
        "count": typed(quote.accelerator_count or USUAL_NODE),
        "purchase": typed(quote.purchase_price, times),
        "years": typed(quote.years),
        "utilization": typed(quote.planned_utilization, 100, "%"),
        "resale": typed(quote.resale, times),
        "cost-of-capital": typed(quote.cost_of_capital, 100, "%"),
        "electricity": typed(quote.electricity),
        "pue": typed(quote.pue),
        "colocation": typed(quote.colocation),
        "upkeep": typed(quote.upkeep, times),
        "power": typed(quote.power_kw, times, "kW"),
    }
    return {name: value for name, value in options.items() if value is not None}


def rents(data: Reader) -> list[Rent]:
    """Each provider's lowest price for each accelerator, the lowest first."""
    every = sorted(data.table(Rent, "prices"), key=lambda row: row.price_per_accelerator_hour)
    return [own[0] for own in grouped(every, lambda row: (row.accelerator, row.provider)).values()]


def upgrades(data: Reader) -> Some[Upgrades]:
    """The steps up from the accelerators that were measured most; those with a price first."""
    subjects = data.rows(_UpgradeSubject, "upgrade_subjects")
    asked = [
        Asked(
            f"{row.workload}/{row.accelerator}",
            f"{row.accelerator}, on {row.workload}",
            ("upgrade", row.workload, "--from", row.accelerator),
            _reply(partial(upgrade, data, row.workload, from_=row.accelerator)),
        )
        for row in subjects
    ]
    asked.sort(key=lambda one: isinstance(one.reply, str) or not _is_priced(one.reply))
    return Some(asked, subjects[0].total if subjects else 0)


def _is_priced(answer: Upgrades) -> bool:
    return any(row.pays for row in answer.records)
