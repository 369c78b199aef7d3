"""Runs the SQL files, in order, on the store and the catalog."""

from collections.abc import Sequence
from dataclasses import asdict

import pandas as pd
import pyarrow
from pandera.pandas import DataFrameSchema

from trainrank.catalog.chips import describe_spellings
from trainrank.catalog.entries import Catalog
from trainrank.models.regression.terms import Specification
from trainrank.schemas.catalog import (
    ACCELERATOR_ENTRIES,
    CORRECTION_ENTRIES,
    SPECIFICATIONS,
    WORKLOAD_ENTRIES,
)
from trainrank.schemas.columns import NAMES, arrow_schema, kind_of, to_arrow
from trainrank.schemas.prices import PRICES
from trainrank.schemas.published import MARTS
from trainrank.sources.prices.price_files import Prices
from trainrank.validation import conform
from trainrank.warehouse.connections import Connection
from trainrank.warehouse.observations import read_observations
from trainrank.warehouse.scripts import build_table, define_macros

FROM_THE_STORE = ("staging/stg_mlperf_results", "staging/stg_mlperf_runs", "staging/distinct_runs")
WITH_SPELLINGS = (
    "staging/run_workloads",
    "staging/stg_telemetry",
    "staging/run_telemetry",
    "staging/stg_inhouse_runs",
    "staging/stg_results",
    "staging/stg_runs",
    "features/result_workloads",
    "features/result_accelerators",
    "features/run_samples",
    "features/scored_runs",
    "features/scores",
    "features/refilings",
    "marts/results",
    "marts/runs",
    "marts/inhouse_runs",
    "marts/inhouse_files",
    "marts/quarantine",
    "marts/rounds",
    "marts/workloads",
    "marts/accelerators",
    "marts/unknown_names",
    "marts/prices",
    "features/measured_results",
    "features/comparable_results",
    "features/result_costs",
    "features/scaling_points",
    "features/observations",
    "features/forecast_results",
    "features/forecast_cells",
    "features/backtest_results",
    "features/stack_pairs",
    "features/logged_gpus",
    "marts/power_sweeps",
    "marts/parallel_layouts",
    "marts/warnings",
    "marts/model_inputs",
)
_MODEL_INPUTS = (
    "measured_results",
    "comparable_results",
    "result_costs",
    "scaling_points",
    "forecast_cells",
    "backtest_results",
    "stack_pairs",
    "logged_gpus",
)
_STATED_SPELLINGS = """
    select spelling, stated_memory_gb, null from stg_mlperf_results where spelling is not null
    union select accelerator, memory_gb, tdp_w from distinct_runs where accelerator is not null
"""
_SPELLINGS = pyarrow.schema(
    {
        **dict.fromkeys(["spelling", "accelerator"], pyarrow.string()),
        "variants": NAMES.arrow,
        **dict.fromkeys(["stated_memory_gb", "stated_tdp_w"], pyarrow.float64()),
        "variant_count": pyarrow.int64(),
        **{name: kind_of(declared).arrow for name, declared in SPECIFICATIONS.items()},
    }
)


def derive_tables(
    store: Connection, catalog: Catalog, prices: Prices, specifications: Sequence[Specification]
) -> dict[str, pd.DataFrame]:
    """The marts, validated, and the models' input."""
    build_tables(store, catalog, prices)
    marts = {str(mart.name): conform(mart, _frame(store, mart)) for mart in MARTS}
    inputs = {name: store.table(name).df() for name in _MODEL_INPUTS}
    return marts | inputs | {"observations": read_observations(store, specifications)}


def build_tables(store: Connection, catalog: Catalog, prices: Prices) -> None:
    """All are temporary: the store is unchanged."""
    # Sums of floats depend on their order, which only a single thread fixes.
    store.execute("set threads = 1")
    define_macros(store)
    _register_catalog(store, catalog)
    _register_prices(store, catalog, prices)
    for name in FROM_THE_STORE:
        build_table(store, name)
    chips = describe_spellings(catalog.accelerators, store.execute(_STATED_SPELLINGS).fetchall())
    store.register("accelerator_spellings", pyarrow.Table.from_pylist(chips, _SPELLINGS))
    for name in WITH_SPELLINGS:
        build_table(store, name)


def _frame(store: Connection, mart: DataFrameSchema) -> pd.DataFrame:
    frame: pd.DataFrame = store.table(str(mart.name)).select(*mart.columns).df()
    return frame


def _register_catalog(store: Connection, catalog: Catalog) -> None:
    for schema, entries in (
        (ACCELERATOR_ENTRIES, catalog.accelerators),
        (WORKLOAD_ENTRIES, catalog.workloads),
        (CORRECTION_ENTRIES, catalog.corrections),
    ):
        rows = to_arrow(schema, entries).append_column("priority", [entries.priority.tolist()])
        store.register(str(schema.name), rows)


def _register_prices(store: Connection, catalog: Catalog, prices: Prices) -> None:
    spellings = ((row["accelerator"], None, None) for row in prices.rows)
    chips = describe_spellings(catalog.accelerators, spellings)
    rows = [
        row | chip | {"is_known": chip["variant_count"] > 0}
        for row, chip in zip(prices.rows, chips, strict=True)
    ]
    declared = arrow_schema(PRICES.remove_columns(["price_per_accelerator_hour"]))
    fields = [*declared, ("is_known", pyarrow.bool_())]
    store.register("stated_prices", pyarrow.Table.from_pylist(rows, pyarrow.schema(fields)))
    rejected = pyarrow.schema({"path": "string", "line": "int64", "reason": "string"})
    rejections = [asdict(rejection) for rejection in prices.rejections]
    store.register("price_rejections", pyarrow.Table.from_pylist(rejections, rejected))
