"""The report's sections on what to serve on, whether to buy or rent, and which upgrade pays."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from trainrank.answers.answer import Answer, next_step
from trainrank.answers.cost import Cost
from trainrank.answers.prices import CONNECT_PRICES
from trainrank.answers.report_contents import ReportContents
from trainrank.answers.report_decisions import Asked, Rent, Some
from trainrank.answers.size import Sizes
from trainrank.answers.upgrade import Upgrades
from trainrank.price_terms import ON_DEMAND
from trainrank.report import cells
from trainrank.report.blocks import (
    Block,
    Cell,
    Chart,
    Command,
    Lead,
    Notes,
    Picker,
    Remainder,
    Row,
    Section,
    Table,
)

Reply = TypeVar("Reply", bound=Answer)

_MOST_RENTS = 200
_FIRST = ("First choice", "Others")
_GAINS = ("Surely faster", "May gain nothing", "Surely slower")


def _asked(
    section: Section, picker: Picker, some: Some[Reply], table: Callable[[Reply], Table]
) -> Section:
    """The section with a view of each answer: its own sentences around a table of its rows."""
    return replace(
        section,
        pickers=[replace(picker, options={one.key: one.title for one in some.asked})],
        views={(one.key,): _view(one, table) for one in some.asked},
    )


def _view(asked: Asked[Reply], table: Callable[[Reply], Table]) -> list[Block]:
    command = Command("The same answer, with more options", next_step("", *asked.words).command)
    if isinstance(answer := asked.reply, str):
        return [answer, command]
    rest = [note for note in answer.notes if note not in (*answer.main_notes, *answer.notices)]
    notes = Notes(answer.main_notes), Notes(rest, "What else this answer assumes")
    return [Lead(answer.summary), table(answer), *notes, command]


def serving_section(report: ReportContents) -> Section:
    command = "trainrank size BENCHMARK --scenario SCENARIO"
    purpose = "To count the accelerators for your own model and load"
    section = Section(
        "inference",
        "Inference",
        "What should we serve on?",
        remainder=Remainder(report.fleets.total, "benchmarks and scenarios", command),
        always=[
            *["There are no MLPerf Inference results here."] * (not report.fleets.total),
            Command(purpose, "trainrank size --model llama-3.1-8b --load 200"),
        ],
    )
    return _asked(section, Picker("benchmark", "Benchmark", {}), report.fleets, _fleets)


def _fleets(answer: Sizes) -> Table:
    best = answer.records[0]
    what = best.unit.removesuffix("/s")
    speed = f"{what.capitalize()} a second on one (90% range)"
    rows = [
        Row(
            {
                "Rank": cells.whole(rank),
                "Accelerator": row.accelerator,
                speed: cells.estimate(
                    row.throughput_per_accelerator,
                    row.throughput_per_accelerator_low,
                    row.throughput_per_accelerator_high,
                ),
                f"{best.currency or 'Cost'} per million {what}": cells.amount(
                    row.cost_per_million, row.cost_per_million_low, row.cost_per_million_high
                ),
                "Priced at": row.priced_by or "",
                f"kWh per million {what}": cells.amount(row.kwh_per_million),
                "Results": cells.whole(row.evidence_count),
            },
            series=_FIRST[row is not best],
            is_best=row is best,
        )
        for rank, row in enumerate(answer.records, start=1)
    ]
    caption = "What one accelerator serves within the benchmark's limits, with its 90% range."
    order = "cheapest" if best.cost_per_million else "fastest"
    chart = Chart("ranges", speed, "Accelerator", caption, verdicts=_FIRST)
    return Table(f"Accelerators, the {order} first", rows, chart)


def buying_section(report: ReportContents) -> Section:
    command = "trainrank cost --accelerator NAME --count N --purchase PRICE"
    section = Section(
        "buy-or-rent",
        "Buy or rent",
        "Should we buy or rent?",
        remainder=Remainder(report.purchases.total, "quotes", command),
        always=[] if report.purchases.total else _without_quote(report.rents, command),
    )
    return _asked(section, Picker("quote", "Quote", {}), report.purchases, _options)


def _without_quote(rents: Sequence[Rent], command: str) -> list[Block]:
    save = Command("To save a vendor's quote", f"{command} --save && trainrank run")
    if not rents:
        lacking = "This needs a price to buy and a price to rent. Add your prices, and it appears."
        return [lacking, Command(CONNECT_PRICES.purpose, CONNECT_PRICES.command), save]
    heading = f"{rents[0].currency or 'Price'} per GPU-hour"
    rows = [
        Row(
            {
                "Accelerator": row.accelerator,
                "Provider": Cell(row.provider, "on demand" * (row.term == ON_DEMAND)),
                heading: cells.amount(row.price_per_accelerator_hour),
            }
        )
        for row in rents[:_MOST_RENTS]
    ]
    more = f"These are the lowest {_MOST_RENTS} of {len(rents):,} prices. For all"
    return [
        "You have prices to rent, but none to buy, so there is nothing to compare yet.",
        save,
        Table("Each provider's lowest rent", rows),
        *[Command(more, 'trainrank query "from prices"')] * (len(rents) > _MOST_RENTS),
    ]


def _options(answer: Cost) -> Table:
    buy = answer.records[0]
    money = buy.currency or "Cost"
    hourly = f"{money} per GPU-hour of work"
    rows = [
        Row(
            {
                "Option": "Buy" if row is buy else f"Rent at {row.option}",
                hourly: cells.amount(
                    row.cost_per_accelerator_hour,
                    row.cost_per_accelerator_hour_low,
                    row.cost_per_accelerator_hour_high,
                ),
                f"{money} over {buy.years:g} years": cells.estimate(row.total_cost),
                "Buying is cheaper above (% in use)": cells.percent(
                    row.break_even_utilization,
                    row.break_even_utilization_low,
                    row.break_even_utilization_high,
                )
                if row.can_break_even
                else "never" * (row is not buy),
                "Buying has paid off in month": cells.whole(row.break_even_month),
            },
            series="Buy" if row is buy else "Rent",
        )
        for row in sorted(answer.records, key=lambda row: row.cost_per_accelerator_hour)
    ]
    caption = "What an hour of work on one accelerator costs. A range is that of the power drawn."
    chart = Chart("ranges", hourly, "Option", caption, verdicts=("Buy", "Rent"))
    return Table("Options, the cheapest first", rows, chart)


def upgrades_section(report: ReportContents) -> Section:
    command = "trainrank upgrade WORKLOAD --from ACCELERATOR"
    lacking: list[Block] = [
        "To measure an upgrade, add runs of one job on two kinds of accelerator.",
        Command("To forecast one without runs", "trainrank upgrade --model 8B --from H100"),
    ]
    section = Section(
        "upgrades",
        "Upgrades",
        "Which upgrade pays?",
        remainder=Remainder(report.upgrades.total, "starting points", command),
        always=[] if report.upgrades.total else lacking,
    )
    return _asked(section, Picker("from", "Starting from", {}), report.upgrades, _steps)


def _steps(answer: Upgrades) -> Table:
    gain = "Speed gained (%, 95% range)"
    priced = next((row for row in answer.records if row.present_price), None)
    money = f"{priced.currency or 'money'}{' an hour' * (priced.pay == 'rent')}" if priced else ""
    rows = [
        Row(
            {
                "Step up to": Cell(row.to_accelerator, row.step)
                if row.to_accelerator != row.from_accelerator
                else row.step,
                gain: cells.percent_change(row.gain, row.gain_low, row.gain_high) or "unknown",
                f"Extra price ({money})": cells.amount(row.step_price),
                f"Worth paying ({money})": cells.amount(
                    row.worth_paying, row.worth_paying_low, row.worth_paying_high
                ),
                "Pays": row.pays or "",
                "Evidence": row.evidence_in_words,
            },
            series=_GAINS[0 if (row.gain_low or 0) > 0 else 2 if (row.gain_high or 0) < 0 else 1],
        )
        for row in answer.records
    ]
    caption = "The speed that is associated with each step, with its 95% range."
    return Table("Steps up", rows, Chart("ranges", gain, "Step up to", caption, 0, _GAINS))
