"""trainrank plan: predicts every configuration on offer, and keeps those within the limits."""

from trainrank.cli.candidates import find_candidates
from trainrank.cli.filters import Filters
from trainrank.cli.output import Format, tell, write_records
from trainrank.cli.plan_text import doubts, write_plan
from trainrank.cli.training import Training
from trainrank.errors import UserError
from trainrank.models.planning.requirements import Limits
from trainrank.parsing.amounts import currencies_of
from trainrank.rows import Row, grouped
from trainrank.text import listed
from trainrank.warehouse.publications import Publication

_RECENT_YEARS = 1.1
_CLOSEST = 3


def show_plan(
    training: Training,
    limits: Limits,
    typed: list[str],
    prices: list[Row],
    parameters: float | None,
    output: Format,
) -> None:
    name = training.workload["workload"]
    if not training.work.is_stated and (limits.minutes or limits.cost):
        unit = training.workload["measure"].removesuffix("_per_second")
        raise UserError(f"Say how much {name} is to train on, as in --{unit} 100B.")
    chips = list(dict.fromkeys(map(training.find_chip, typed))) or _on_offer(training, prices)
    rows = _judgeable(find_candidates(training, chips, prices, parameters), limits)
    if not rows:
        raise UserError(f"No count of {listed(chips, 'or')} is known to hold {name} in memory.")
    is_priced = all(row["cost"] for row in rows)
    for row in rows:
        row["ordered_by"] = "cost" if is_priced else "accelerator_hours"
        row["worst_excess"] = max(limits.excess(row).values(), default=None)
        row["meets_limits"] = (row["worst_excess"] or 0) <= 1
    rows.sort(key=lambda row: row[row["ordered_by"]])
    viable = _each_once([row for row in rows if row["meets_limits"]])
    smallest = min(viable, key=lambda row: row["accelerator_count"], default=None)
    chosen = viable or _each_once(sorted(rows, key=lambda row: row["worst_excess"]))[:_CLOSEST]
    chosen = [
        {"rank": rank, **row, "is_smallest": row is smallest}
        for rank, row in enumerate(chosen, start=1)
    ]
    if output == Format.TABLE:
        write_plan(training, chosen, _near_miss(rows, limits), limits, parameters)
        return
    write_records(output, list(chosen[0]), chosen)
    if not viable:
        tell("Nothing meets the limits; these come closest.")
    for doubt in doubts(training, chosen[0]):
        tell(doubt)


def prices_on_offer(
    publication: Publication, providers: list[str], budget: str | None
) -> list[Row]:
    prices = publication.rows("from prices")
    typed, stated = currencies_of(budget or ""), {p["currency"] for p in prices} - {None}
    if typed and stated and stated.isdisjoint(typed):
        raise UserError(
            f'--budget is "{budget}", but your prices are in {min(stated)}; convert it.'
        )
    return Filters(provider=providers).apply(prices)


def _each_once(rows: list[Row]) -> list[Row]:
    """The first of each chip and count, which several providers may offer."""
    return [alike[0] for alike in grouped(rows, "accelerator", "accelerator_count").values()]


def _near_miss(rows: list[Row], limits: Limits) -> Row | None:
    """The cheapest that is expected to keep the limits, if only its interval rules it out."""
    expected = (row | {"minutes_high": row["minutes"], "cost_high": row["cost"]} for row in rows)
    first = next((r for r in expected if all(x <= 1 for x in limits.excess(r).values())), None)
    return first if first and not first["meets_limits"] else None


def _on_offer(training: Training, prices: list[Row]) -> list[str]:
    """Those with a price; without any, those measured here or in the last rounds."""
    exact = {p["accelerator"] for p in prices if p["accelerator"] in training.predictor.chips}
    vague = {p["accelerator"] for p in prices if len(p["variants"]) > 1}
    measured = set(training.predictor.forecaster.latest)
    for name in sorted(vague):
        # To take a price for the variant that was measured is no guess worth a line.
        is_plain = training.find_chip(name, quietly=True) in measured
        exact.add(training.find_chip(name, quietly=is_plain))
    if exact:
        return sorted(exact)
    last = {name: chip["last_years"] or 0 for name, chip in training.predictor.chips.items()}
    recent = {
        name for name, years in last.items() if years > max(*last.values(), 2) - _RECENT_YEARS
    }
    return sorted(measured | recent if training.predictor.is_own else measured)


def _judgeable(rows: list[Row], limits: Limits) -> list[Row]:
    """Without a price or a TDP, a configuration cannot be shown to keep such a limit."""
    for limit, column, lack in (
        (limits.cost, "cost", "--budget needs a price (trainrank add prices.csv)"),
        (limits.power_kw, "power_kw", "--power needs a TDP in the catalog"),
    ):
        if lacking := sorted({row["accelerator"] for row in rows if limit and not row[column]}):
            rows = [row for row in rows if row[column]]
            if not rows:
                raise UserError(f"{lack}; there is none for {listed(lacking[:8], 'or')}.")
            tell(f"Left out: {listed(lacking)}, because {lack}.")
    return rows
