"""Draws the fleets that serve a load, or the benchmarks that one can be sized for."""

from trainrank.answers.size import InferenceWorkloads, Sizes
from trainrank.answers.size_benchmark import BenchmarkFleet
from trainrank.answers.size_fleet import Fleet
from trainrank.answers.size_model import ModelFleet
from trainrank.cli.render.table import Cells, Part, Table, with_unit
from trainrank.rows import grouped
from trainrank.text import abbreviated, counted, figure, if_known, joined, rounded

_TEXT = {
    "Accelerator",
    "Evidence",
    "Precision",
    "Priced at",
    "Benchmark",
    "What it is",
    "Scenarios",
}
_EVIDENCE = {
    "curves": "published latencies",
    "mlperf": "MLPerf results",
    "specifications": "data sheet",
}


def draw_sizes(answer: Sizes | InferenceWorkloads) -> list[Part]:
    if isinstance(answer, InferenceWorkloads):
        return [Table(_benchmark_cells(answer), _TEXT)]
    rows = answer.records
    currency = next((row.currency for row in rows if row.currency), None)
    return [
        Table([_cells(row, currency) for row in rows], _TEXT),
        Table(
            [_setup_cells(row, currency) for row in rows],
            _TEXT,
            "How each is set up",
            topic="each setup",
        ),
    ]


def _benchmark_cells(answer: InferenceWorkloads) -> list[Cells]:
    return [
        {"Benchmark": name, "What it is": own[0].title or ""}
        | {"Scenarios": joined(*(row.scenario for row in own))}
        for name, own in grouped(answer.records, lambda row: row.workload).items()
    ]


def _cells(row: Fleet, currency: str | None) -> Cells:
    million = f"million {row.unit.removesuffix('/s')}"
    return {
        "Accelerator": row.accelerator,
        **(_fleet_cells(row) if row.accelerator_count else _ranking_cells(row, million)),
        f"{currency or 'Cost'} per {million}": figure(row.cost_per_million),
        "Priced at": row.priced_by or "",
        "Evidence": _evidence(row),
    }


def _fleet_cells(row: Fleet) -> Cells:
    high = if_known(row.accelerator_count_high, ",")
    ends = f"{row.accelerator_count_low:,}{f'–{high}' if high else ' or more'}"
    return {
        "Count (90% range)": f"{row.accelerator_count:,} ({ends})",
        f"{row.unit.capitalize()} per GPU": figure(rounded(row.throughput_per_accelerator)),
        "Power (kW)": figure(row.facility_kw),
    }


def _ranking_cells(row: Fleet, million: str) -> Cells:
    ends = (row.throughput_per_accelerator_low, row.throughput_per_accelerator_high)
    rate = f"{abbreviated(row.throughput_per_accelerator)} ({'–'.join(map(abbreviated, ends))})"
    return {
        f"{row.unit.capitalize()} per GPU (90% range)": rate,
        f"kWh per {million}": figure(row.kwh_per_million),
    }


def _setup_cells(row: Fleet, currency: str | None) -> Cells:
    of_benchmark = row if isinstance(row, BenchmarkFleet) else None
    metered = of_benchmark and of_benchmark.measured_kwh_per_million
    return {
        "Accelerator": row.accelerator,
        "GPUs per copy": str(row.replica_size),
        "Precision": row.precision if isinstance(row, ModelFleet) else "",
        "MLPerf round": of_benchmark.round if of_benchmark else "",
        "Spare capacity": if_known(row.spare_capacity, ".0%"),
        "Metered kWh per million": figure(metered or None),
        with_unit("Cost per hour", currency): figure(row.cost_per_hour),
    }


def _evidence(row: Fleet) -> str:
    if not isinstance(row, BenchmarkFleet):
        return _EVIDENCE.get(row.basis) or counted(row.evidence_count, "load test")
    if row.scaled_from:
        return "other accelerators"
    results = counted(row.evidence_count, "result")
    return (
        "best of " * (row.evidence_count > 1)
        + results
        + ", not for sale then" * bool(row.is_preview)
    )
