"""Which setting of a sweep suits what a team will accept, and its facility. Free of pandas."""

from dataclasses import dataclass

from trainrank.rows import Row


@dataclass(frozen=True)
class Terms:
    """What a team will accept, and the power that it has: in all, and beside each accelerator."""

    slowdown: float
    budget_w: float | None
    overhead_w: float


def judge_sweep(sweep: list[Row], terms: Terms) -> list[Row]:
    """The highest setting comes first."""
    lowest = next(row for row in reversed(sweep) if row["slowdown"] <= terms.slowdown)
    counts = [_accelerators_in_budget(row, terms) for row in sweep]
    judged = []
    for row, count in zip(sweep, counts, strict=True):
        gain = count / counts[0] / (1 + row["slowdown"]) - 1 if count and counts[0] else None
        found = {"is_lowest_tolerated": row is lowest, "accelerators_in_budget": count}
        judged.append(row | found | {"budget_gain": gain})
    return judged


def best_in_budget(sweep: list[Row]) -> Row | None:
    fitting = [row for row in sweep if row["accelerators_in_budget"]]
    return max(
        fitting, key=lambda r: r["accelerators_in_budget"] / (1 + r["slowdown"]), default=None
    )


def _accelerators_in_budget(row: Row, terms: Terms) -> int | None:
    """In whole jobs. A cap can be overshot, so what was drawn counts if it is more."""
    cap = row["power_cap_w"] if row["lever"] == "power_cap_w" else None
    watts, size = max(cap or 0, row["average_power_w"] or 0), int(row["accelerator_count"])
    if not (terms.budget_w and watts):
        return None
    return size * int(terms.budget_w // (size * (watts + terms.overhead_w)))
