"""Draws buying against renting."""

from trainrank.answers.cost import Cost
from trainrank.answers.cost_options import CostOption
from trainrank.cli.render.table import Cells, Part, Table, with_unit
from trainrank.text import figure, rounded


def draw_cost(answer: Cost) -> list[Part]:
    text = {"Option", "Region", "Buying pays off", "Buying is cheaper"}
    return [Table(list(map(_cells, answer.records)), text)]


def _cells(row: CostOption) -> Cells:
    low, high = map(figure, (row.cost_per_accelerator_hour_low, row.cost_per_accelerator_hour_high))
    hourly = figure(row.cost_per_accelerator_hour) + f" ({low}–{high})" * (low != high)
    is_rental, month = row.price_per_accelerator_hour is not None, row.break_even_month
    return {
        "Option": _option(row) if is_rental else "buy",
        "Region": row.region or "",
        with_unit("Per GPU-hour", row.currency): hourly,
        with_unit(f"Over {row.years:g} years", row.currency): figure(rounded(row.total_cost)),
        "Buying pays off": (f"in month {month}" if month else "never") * is_rental,
        "Buying is cheaper": _least_use(row) * is_rental,
    }


def _option(row: CostOption) -> str:
    return "rent at your quote" if row.option == "rental" else f"rent at {row.option}"


def _least_use(row: CostOption) -> str:
    return f"above {row.break_even_utilization:.0%} use" if row.can_break_even else "never"
