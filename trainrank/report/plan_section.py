"""The planner, with which the report opens."""

from trainrank.answers.model_plan import ModelCandidate
from trainrank.answers.prices import CONNECT_PRICES
from trainrank.answers.report_plans import USUAL_DAYS, USUAL_TOKENS, GridPlan, PlanGrid
from trainrank.report import cells
from trainrank.report.blocks import (
    Block,
    Cards,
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
from trainrank.text import counted, duration, figure, listed, money, rounded, time_unit
from trainrank.units import MINUTES_PER_DAY

_COMMAND = "trainrank plan --model {model} --tokens {tokens} --deadline {deadline}"
_DAYS = "Days (90% range)"
_CHOSEN, _OTHER = "First choice", "Others in time"


def plan_section(grid: PlanGrid) -> Section:
    plans = grid.plans
    models = [*(plan.model for plan in plans), *grid.refusals]
    tokens = [plan.tokens for plan in plans] or [USUAL_TOKENS]
    days = [plan.deadline_days for plan in plans] or [USUAL_DAYS]
    pickers = (
        Picker("model", "Model", {name: name for name in models}, example="13B"),
        Picker("tokens", "Token budget", {n: f"{n} tokens" for n in tokens}, USUAL_TOKENS, "500B"),
        Picker(
            "deadline", "Deadline", {f"{n}d": f"{n} days" for n in days}, f"{USUAL_DAYS}d", "45d"
        ),
    )
    views: dict[tuple[str, ...], list[Block]] = {
        (plan.model, plan.tokens, f"{plan.deadline_days}d"): _view(grid, plan) for plan in plans
    }
    for model, reason in grid.refusals.items():
        views[model, USUAL_TOKENS, f"{USUAL_DAYS}d"] = [reason]
    always = [] if grid.has_prices else [Command(CONNECT_PRICES.purpose, CONNECT_PRICES.command)]
    remainder = Remainder(0, "plans", _COMMAND)
    return Section("plan", "Plan", "What should we train on?", pickers, views, remainder, always)


def _view(grid: PlanGrid, plan: GridPlan) -> list[Block]:
    command = _COMMAND.format(
        model=plan.model, tokens=plan.tokens, deadline=f"{plan.deadline_days}d"
    )
    return [
        Lead(plan.summary),
        _cards(plan.rows[0]),
        _table(plan),
        Notes([*plan.notes, *accuracy(grid), *_scope(grid, plan)]),
        Notes([*plan.assumptions, *grid.assumptions], "What this plan assumes"),
        Command("The same plan, with more sizes and other limits", command),
    ]


def _cards(best: ModelCandidate) -> Cards:
    size, unit = time_unit(best.wall_minutes)
    ends = f"{figure(best.wall_minutes_low / size)} to {figure(best.wall_minutes_high / size)}"
    title = "Configuration" if best.meets_limits else "Closest, but may be late"
    cards = {
        title: Cell(best.configuration, best.layout),
        "Time": Cell(duration(best.wall_minutes), f"90% range: {ends} {unit}"),
    }
    if best.cost is None:
        cards["GPU-hours"] = Cell(figure(rounded(best.accelerator_hours)), "No price is known")
    else:
        low, high = (figure(rounded(end or 0)) for end in (best.cost_low, best.cost_high))
        note = "A fixed commitment" if low == high else f"90% range: {low} to {high}"
        cards["Cost"] = Cell(money(rounded(best.cost), best.currency), note)
    if best.facility_kw:
        power = f"{figure(rounded(best.facility_kw))} kW"
        cards["Power"] = Cell(power, "With hosts, network and cooling")
    return Cards(cards)


def _table(plan: GridPlan) -> Table:
    best = plan.rows[0]
    cost = f"Cost ({best.currency or 'your currency'}, 90% range)"
    rows = [
        Row(
            {
                "Rank": cells.whole(rank),
                "Configuration": Cell(row.configuration, row.layout),
                _DAYS: cells.in_unit(
                    MINUTES_PER_DAY, row.wall_minutes, row.wall_minutes_low, row.wall_minutes_high
                ),
                cost: cells.estimate(row.cost, row.cost_low, row.cost_high),
                "GPU-hours": ""
                if best.ordered_by == "cost"
                else cells.estimate(row.accelerator_hours),
                "Power (kW)": cells.estimate(row.facility_kw),
                "Provider": row.priced_by or "",
            },
            series=_CHOSEN if row is best else _OTHER,
            is_best=row is best and row.meets_limits,
        )
        for rank, row in enumerate(plan.rows, start=1)
    ]
    if best.ordered_by == "cost" and best.meets_limits:
        caption = "The expected cost of each, with its 90% range."
        chart = Chart("ranges", cost, "Configuration", caption, verdicts=(_CHOSEN, _OTHER))
    else:
        caption = "The expected time of each, with its 90% range. The dashed line is the deadline."
        verdicts = (_CHOSEN, _OTHER)
        chart = Chart("ranges", _DAYS, "Configuration", caption, plan.deadline_days, verdicts)
    title = "Each accelerator's best size" if best.meets_limits else "The closest to the deadline"
    return Table(title, rows, chart)


def accuracy(grid: PlanGrid) -> list[str]:
    if not grid.error or grid.error.median_error is None or grid.error.coverage is None:
        return []
    return [
        f"Tested on {counted(grid.error.predictions, 'published run')} that it had not seen, the"
        f" forecast missed the speed by {grid.error.median_error:.0%} at the median, and"
        f" {grid.error.coverage:.0%} of them fell within its 90% range."
    ]


def _scope(grid: PlanGrid, plan: GridPlan) -> list[str]:
    """Which accelerators have no row, and why."""
    sentences = ["Only accelerators with a price are compared."] * grid.has_prices
    if plan.left_out and plan.rows[0].meets_limits:
        sentences.append(f"No size of {listed(plan.left_out, 'or')} is sure to be in time.")
    if others := grid.other_accelerators:
        sentences.append(
            "This page compares the fastest and the most used accelerators; the command below"
            f" also has {counted(len(others), 'other')}."
        )
    return [" ".join(sentences)] if sentences else []
