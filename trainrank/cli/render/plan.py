"""Draws a plan: its shortlist, and what each configuration costs and needs."""

from trainrank.answers.candidates import Candidate
from trainrank.answers.model_plan import ModelCandidate
from trainrank.answers.plan import Plan
from trainrank.cli.render.cells import evidence_cell, hardware_cells, time_cell
from trainrank.cli.render.layout_details import draw_layouts
from trainrank.cli.render.table import Cells, Part, Table, with_unit
from trainrank.text import abbreviated, figure, rounded

_TEXT = {"Accelerator", "Provider", "Region", "Evidence", "Layout", "Network", "Sharding"}
_FABRICS = {"infiniband": "InfiniBand", "ethernet": "Ethernet", "omnipath": "Omni-Path"}


def draw_plan(answer: Plan) -> list[Part]:
    rows = answer.shortlist
    currency = next((row.currency for row in rows if row.currency), None)
    is_priced = any(row.cost for row in rows)
    prices = [_price_cells(row, currency) for row in rows if row.cost]
    parts: list[Part] = [
        Table([_cells(row, rows[0], currency, is_priced=is_priced) for row in rows], _TEXT),
        Table(prices, _TEXT, "Where the prices hold", topic="prices"),
    ]
    if of_model := [row for row in rows if isinstance(row, ModelCandidate)]:
        return [*parts, *draw_layouts(of_model, of_model[0])]
    title = "What each needs; the network is the one that most MLPerf systems of that size used"
    growth = "Power and heat of the accelerators alone, and what twice as many would gain"
    return [
        *parts,
        Table(list(map(_network_cells, rows)), _TEXT, title, topic="networks"),
        Table(list(map(_heat_cells, rows)), _TEXT, growth, topic="heat"),
    ]


def _cells(row: Candidate, best: Candidate, currency: str | None, *, is_priced: bool) -> Cells:
    minutes = (row.wall_minutes, row.wall_minutes_low, row.wall_minutes_high)
    cells = hardware_cells(row) | time_cell(minutes, best.wall_minutes)
    cells |= {
        "GPU-hours": "" if best.ordered_by == "cost" else figure(rounded(row.accelerator_hours)),
        with_unit("Cost", currency): figure(row.cost and rounded(row.cost)),
        "Provider": row.priced_by or "",
        "Power (kW)": figure(row.facility_kw),
    }
    if isinstance(row, ModelCandidate):
        # Beside the prices it would not fit on a line, and --details has it.
        return cells | {"Layout": "" if is_priced else row.layout}
    return cells | evidence_cell(row)


def _price_cells(row: Candidate, currency: str | None) -> Cells:
    cost, low, high = (abbreviated(one or 0) for one in (row.cost, row.cost_low, row.cost_high))
    term = (row.term or "").replace("_", " ")
    return hardware_cells(row) | {
        with_unit("Cost", currency, "90% range"): cost if low == high else f"{cost} ({low}–{high})",
        "Provider": f"{(row.priced_by or '').removesuffix(f' {term}')} {term}".strip(),
        "Region": row.region or "",
    }


def _network_cells(row: Candidate) -> Cells:
    return hardware_cells(row) | {
        "Machines": f"{row.node_count:,}" + " (assumed)" * row.is_node_size_assumed,
        "Network": _network(row),
        "Sharding": row.sharding or "does not fit" * (row.fits_memory is False),
    }


def _network(row: Candidate) -> str:
    if row.scaling == "up":
        return "none needed"
    if not row.fabric:
        return "needed, kind unknown"
    name = _FABRICS.get(row.fabric, row.fabric)
    return f"{name} ({row.fabric_systems} of {row.like_systems} systems)"


def _heat_cells(row: Candidate) -> Cells:
    return hardware_cells(row) | {
        "Rated power (kW)": figure(row.power_kw),
        "Heat (BTU/hour)": abbreviated(row.heat_btu_per_hour) if row.heat_btu_per_hour else "",
        "Speed-up if doubled": f"{row.doubling_speedup:.2f}×" if row.doubling_speedup else "",
    }
