"""A plan as two tables of 80 columns, and what they assume."""

import re
from collections.abc import Iterator

from trainrank.cli.output import paragraph, write_filled
from trainrank.cli.training import Training
from trainrank.models.planning import requirements as planning
from trainrank.models.planning.requirements import Limits
from trainrank.rows import Row
from trainrank.text import (
    abbreviated,
    change,
    configuration,
    duration,
    duration_range,
    figure,
    listed,
)

_SHOWN = 5
_MUCH_LESS, _MUCH_LARGER = 0.8, 4
_DRAWN = """
    select count(*) as systems, min(ratio) as least, max(ratio) as most
    from (
        select energy_kj * 1000 / 60 / minutes / accelerator_count / tdp_w as ratio
        from results where is_verified and refiled_of is null and ratio is not null
    )
"""


def write_plan(
    training: Training,
    rows: list[Row],
    near_miss: Row | None,
    limits: Limits,
    parameters: float | None,
) -> None:
    shown = _varied(rows)
    paragraph(
        " ".join([*_opening(training, rows, limits), *_cautions(training, rows[0], near_miss)])
    )
    print()
    write_filled(
        [_time_cells(row) for row in shown],
        text={"#", "Accelerator", "Basis"},
        clip=["Accelerator"],
    )
    print()
    write_filled(
        [_build_cells(row) for row in shown],
        text={"#", "Scales", "Tier", "Fabric", "Sharding", "At"},
        clip=["At"],
    )
    print()
    for note in _notes(training, shown, parameters):
        paragraph(note)


def _varied(rows: list[Row]) -> list[Row]:
    """Each accelerator's cheapest before any other, and the smallest in any case."""
    firsts = {row["accelerator"]: row["rank"] for row in reversed(rows)}
    picked = sorted(rows, key=lambda row: row["rank"] != firsts[row["accelerator"]])[:_SHOWN]
    return [row for row in rows if row in picked or row["is_smallest"]]


def _opening(training: Training, rows: list[Row], limits: Limits) -> Iterator[str]:
    best, job = rows[0], f"{training.workload['workload']} {training.work.description}"
    stated = [
        limits.minutes and duration(limits.minutes),
        limits.cost and f"a budget of {figure(limits.cost)}",
        limits.power_kw and f"{figure(limits.power_kw)} kW",
    ]
    within = listed([text for text in stated if isinstance(text, str)])
    if not best["meets_limits"]:
        misses = [f"{x:.3g}× the {name}" for name, x in limits.excess(best).items() if x > 1]
        yield f"Nothing on offer trains {job} within {within} with 90% confidence."
        yield f"Closest is {configuration(best)}, which may need {listed(misses)}."
        return
    prices = " in ".join(filter(None, ["your prices", best["currency"]]))
    by = prices if best["ordered_by"] == "cost" else "accelerator-hours, for want of prices"
    yield f"To train {job}" + (within and f" within {within}, with 90% confidence") + ","
    where = f" at {best['priced_by']}" if best["priced_by"] else ""
    yield f"{configuration(best)}{where} is cheapest by {by}."
    (smallest,) = (row for row in rows if row["is_smallest"])
    yield (
        "It is also the smallest that will do."
        if smallest is best
        else f"The smallest that will do is {configuration(smallest)}."
    )
    if best["doubling_speedup"]:
        yield (
            f"Doubling the cheapest would train {best['doubling_speedup']:.2f}× as fast for"
            f" {change(best['doubling_cost_ratio'] - 1)} in cost."
        )


def _cautions(training: Training, best: Row, near_miss: Row | None) -> Iterator[str]:
    spent = best["ordered_by"]
    if near_miss and not (best["meets_limits"] and near_miss[spent] > _MUCH_LESS * best[spent]):
        yield (
            f"{configuration(near_miss)} is expected to do it ({duration(near_miss['minutes'])}) at"
            f" {near_miss[spent] / best[spent]:.0%} of that cost, but not with 90% confidence."
        )
    yield from doubts(training, best)


def doubts(training: Training, best: Row) -> Iterator[str]:
    if best.get("fits_memory") is False:
        yield (
            f"Beware: {configuration(best)} has run this workload, yet that many trained parameters"
            f" would need {figure(best['state_gb'])} GB on each. Check --parameters."
        )
    sites = training.sites(best["accelerator"])
    if sites and best["priced_by"] and not best["timed_at"]:
        yield (
            f"Beware: the price is at {best['priced_by']}, but the speed is the best of your runs"
            f" at {listed(sorted(sites))}."
        )
    if re.search("spot|preempt", best["priced_by"] or ""):
        yield "Spot instances can be taken away; the time leaves out interruptions."
    for failure in training.memory_failures:
        is_like = failure["accelerator"] == best["accelerator"]
        is_there = failure["site"] and planning.is_at(best["priced_by"] or "", failure["site"])
        if is_like and is_there and failure["most"] >= best["accelerator_count"]:
            yield f"Beware: a run on {failure['most']:,} ran out of memory at {failure['site']}."
    largest = max(cell["global_batch_size"] or 0 for cell in training.predictor.cells)
    if (best["implied_global_batch_size"] or 0) > _MUCH_LARGER * largest:
        yield (
            f"Beware: {configuration(best)} implies a global batch of"
            f" {best['implied_global_batch_size']:,}, where your largest was {largest:,.0f}."
            " Check that the model converges so."
        )


def _time_cells(row: Row) -> dict[str, str]:
    return {
        "#": str(row["rank"]),
        "Accelerator": row["accelerator"],
        "Count": f"{row['accelerator_count']:,}",
        "Time": duration(row["minutes"]),
        "90% interval": duration_range(row["minutes_low"], row["minutes_high"]),
        "Acc-h": figure(row["accelerator_hours"]),
        "Cost": figure(row["cost"]) if row["cost"] else "",
        "Basis": row["basis"].replace("_", " "),
    }


def _build_cells(row: Row) -> dict[str, str]:
    fabric = row["fabric"] and f"{row['fabric']} {row['fabric_systems']}/{row['like_systems']}"
    unfit = {False: "no fit", None: "", True: ""}[row.get("fits_memory")]
    return {
        "#": str(row["rank"]),
        "Nodes": f"{row['node_count']:,}" + "?" * row["is_node_size_assumed"],
        "Scales": row["scaling"],
        "Tier": row["tier"],
        "Fabric": fabric or "",
        "Sharding": row.get("sharding") or unfit,
        "kW": figure(row["power_kw"]) if row["power_kw"] else "",
        "BTU/h": abbreviated(row["heat_btu_per_hour"]) if row["power_kw"] else "",
        "2× buys": f"{row['doubling_speedup']:.2f}×" if row["doubling_speedup"] else "",
        "At": row["priced_by"] or "",
    }


def _notes(training: Training, rows: list[Row], parameters: float | None) -> Iterator[str]:
    assumed = f" ?: if a node has {planning.USUAL_NODE}." * any(
        row["is_node_size_assumed"] for row in rows
    )
    yield (
        "Limits hold at the slow end of the interval. Scales: up within a node or link domain, out"
        f" over a fabric, or both. Fabric: what that many of the like systems used.{assumed}"
    )
    (drawn,) = training.publication.rows(_DRAWN)
    measured = drawn["systems"] and (
        f" {drawn['systems']} measured MLPerf systems drew {drawn['least']:.1f} to"
        f" {drawn['most']:.1f} times that on average, hosts and network included."
    )
    yield f"Power and heat are estimates from the accelerators' TDP alone.{measured or ''}"
    if parameters:
        yield (
            f"Memory assumes {abbreviated(parameters)} trained parameters, mixed precision and Adam:"
            f" {planning.WEIGHT_BYTES} bytes each of weights, {planning.GRADIENT_BYTES} of"
            f" gradients and {planning.OPTIMIZER_BYTES} of optimizer state, in"
            f" {planning.USABLE_MEMORY:.0%} of memory. Activations must fit in the rest."
        )
    yield from training.caveats(is_anywhere=not any(row["timed_at"] for row in rows))
