"""The configurations that `plan` chooses from, each with its time, its cost and its needs."""

from collections import defaultdict
from collections.abc import Iterator

from trainrank.cli.training import Training
from trainrank.models.planning import requirements as planning
from trainrank.rows import Row

_SYSTEMS = """
    select distinct
        submitter, system, accelerator, accelerator_count, node_count, accelerators_per_node,
        network_fabric
    from results where accelerator_count > 0 order by all
"""
_COUNTS = [2**power for power in range(15)]


def find_candidates(
    training: Training, chips: list[str], prices: list[Row], parameters: float | None
) -> list[Row]:
    """A chip comes once for each provider at which the team timed it, and once for all others."""
    systems = training.publication.rows(_SYSTEMS)
    rows: list[Row] = []
    for name in chips:
        chip = training.predictor.chips[name]
        own = [system for system in systems if system["accelerator"] == name]
        for site, offers in _offers_by_site(training, name, prices).items():
            rows += _at_each_count(training, chip, own, site, offers, parameters)
    return rows


def _offers_by_site(
    training: Training, chip: str, prices: list[Row]
) -> dict[str | None, list[Row]]:
    sites, offers = sorted(training.sites(chip)), defaultdict(list)
    for price in planning.prices_for(chip, prices):
        fitting = [site for site in sites if planning.is_at(price["provider"], site)]
        # The longest name that the provider's begins with, as "aws east" before "aws".
        best = max(fitting, key=lambda site: (site in price["provider"], len(site)), default=None)
        offers[best].append(price)
    return offers or {None: []}


def _at_each_count(
    training: Training,
    chip: Row,
    systems: list[Row],
    site: str | None,
    offers: list[Row],
    parameters: float | None,
) -> Iterator[Row]:
    name = chip["accelerator"]
    measured = {
        c["accelerator_count"] for c in training.predictor.cells if c["accelerator"] == name
    }
    counts = [n for n in sorted({*_COUNTS, *measured}) if n > training.out_of_memory.get(name, 0)]
    there = training.at(site, name) if site else training
    predicted = there.predict([(name, n) for n in counts + [2 * n for n in counts]])
    # Where the team never ran, it may be as slow as the slowest place where it did.
    doubt = training.gap_between_sites(name) if offers and not site else 1
    stretched = (row | {"minutes_high": row["minutes_high"] * doubt} for row in predicted)
    found = {r["accelerator_count"]: r | planning.expense(r, chip, offers) for r in stretched}
    runnable = {n for n in found if _can_run(training, chip, n, parameters, n in measured)}
    for n in sorted(runnable.intersection(counts)):
        yield (
            found[n]
            | planning.topology(chip, n, systems)
            | (planning.memory_plan(parameters, chip["memory_gb"], n) if parameters else {})
            | _doubling(found[n], found[2 * n] if 2 * n in runnable else None)
            | {"timed_at": site}
        )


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
