"""trainrank plan: predicts every configuration on offer, and keeps those within the limits."""

from trainrank.cli.output import Format, tell, write_records
from trainrank.cli.plan_text import write_plan
from trainrank.cli.training import Training
from trainrank.errors import UserError
from trainrank.models import planning
from trainrank.models.planning import Limits
from trainrank.rows import Row
from trainrank.text import listed

_SYSTEMS = """
    select distinct
        submitter, system, accelerator, accelerator_count, node_count, accelerators_per_node,
        network_fabric
    from results where accelerator_count > 0 order by all
"""
_COUNTS = [2**power for power in range(15)]
_RECENT_YEARS = 1.1
_CLOSEST = 3


def show_plan(
    training: Training, limits: Limits, typed: list[str], parameters: float | None, output: Format
) -> None:
    name = training.workload["workload"]
    if not training.work.is_stated and (limits.minutes or limits.cost):
        unit = training.workload["measure"].removesuffix("_per_second")
        raise UserError(f"Say how much {name} is to train on, as in --{unit} 100B.")
    prices = training.publication.rows("from prices")
    chips = list(dict.fromkeys(map(training.find_chip, typed))) or _on_offer(training, prices)
    rows = _judgeable(_candidates(training, chips, prices, parameters), limits)
    if not rows:
        raise UserError(f"No count of {listed(chips, 'or')} is known to hold {name} in memory.")
    is_priced = all(row["cost"] for row in rows)
    for row in rows:
        row["ordered_by"] = "cost" if is_priced else "accelerator_hours"
        row["worst_excess"] = max(limits.excess(row).values(), default=None)
        row["meets_limits"] = (row["worst_excess"] or 0) <= 1
    rows.sort(key=lambda row: row[row["ordered_by"]])
    viable = [row for row in rows if row["meets_limits"]]
    smallest = min(viable, key=lambda row: row["accelerator_count"], default=None)
    chosen = viable or sorted(rows, key=lambda row: row["worst_excess"])[:_CLOSEST]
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


def _near_miss(rows: list[Row], limits: Limits) -> Row | None:
    """The cheapest that is expected to keep the limits, if only its interval rules it out."""
    expected = (row | {"minutes_high": row["minutes"], "cost_high": row["cost"]} for row in rows)
    first = next((r for r in expected if all(x <= 1 for x in limits.excess(r).values())), None)
    return first if first and not first["meets_limits"] else None


def _on_offer(training: Training, prices: list[Row]) -> list[str]:
    """Those with a price; without any, those measured here or in the last rounds."""
    exact = {p["accelerator"] for p in prices if p["accelerator"] in training.predictor.chips}
    vague = {p["accelerator"] for p in prices if len(p["variants"]) > 1}
    priced = exact | set(map(training.find_chip, sorted(vague)))
    if priced:
        return sorted(priced)
    measured = set(training.predictor.forecaster.latest)
    last = {name: chip["last_years"] or 0 for name, chip in training.predictor.chips.items()}
    recent = {
        name for name, years in last.items() if years > max(*last.values(), 2) - _RECENT_YEARS
    }
    return sorted(measured | recent if training.predictor.is_own else measured)


def _candidates(
    training: Training, chips: list[str], prices: list[Row], parameters: float | None
) -> list[Row]:
    systems = training.publication.rows(_SYSTEMS)
    rows = []
    for name in chips:
        chip, offers = training.predictor.chips[name], planning.prices_for(name, prices)
        measured = {
            c["accelerator_count"] for c in training.predictor.cells if c["accelerator"] == name
        }
        counts = [
            n for n in sorted({*_COUNTS, *measured}) if n > training.out_of_memory.get(name, 0)
        ]
        own = [system for system in systems if system["accelerator"] == name]
        found = {
            row["accelerator_count"]: row | planning.expense(row, chip, offers)
            for row in training.predict([(name, n) for n in counts + [2 * n for n in counts]])
        }
        runnable = {n for n in found if _can_run(training, chip, n, parameters, n in measured)}
        rows += [
            found[n]
            | planning.topology(chip, n, own)
            | (planning.memory_plan(parameters, chip["memory_gb"], n) if parameters else {})
            | _doubling(found[n], found[2 * n] if 2 * n in runnable else None)
            for n in counts
            if n in runnable
        ]
    return rows


def _can_run(
    training: Training, chip: Row, count: int, parameters: float | None, was_measured: bool
) -> bool:
    """A parameter count can vouch for an own model on less than it was ever run on."""
    has_precedent = planning.why_it_may_not_run(training.predictor.cells, chip, count) is None
    if was_measured or not parameters:
        return has_precedent
    fits = planning.memory_plan(parameters, chip["memory_gb"], count)["fits_memory"]
    return bool(fits) and (has_precedent or training.predictor.is_own)


def _doubling(row: Row, doubled: Row | None) -> Row:
    spent = "cost" if row["cost"] else "accelerator_hours"
    return {
        "doubling_speedup": doubled and row["minutes"] / doubled["minutes"],
        "doubling_cost_ratio": doubled and doubled[spent] / row[spent],
    }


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
