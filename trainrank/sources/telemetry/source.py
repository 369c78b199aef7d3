"""Declares the source of the telemetry that is pulled for each run's hosts and hours.

It is read after the sources of runs, since sources go by the names of their packages.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from trainrank.database import Connection, rows_of
from trainrank.sources.connected.parts import listing_of
from trainrank.sources.connected.pulls import pull_each
from trainrank.sources.connected.query import Window
from trainrank.sources.connected.source import read_batch
from trainrank.sources.declaration import Listing, Search, Source
from trainrank.sql import read_sql

if TYPE_CHECKING:
    from pandera.pandas import DataFrameSchema

_KINDS = ("prometheus",)
# The build's own steps from the stored runs to their hosts and hours.
_STEPS = (
    "runs/latest_runs",
    *("connected/run_sightings", "connected/same_runs", "connected/merged_runs"),
    *("connected/slurm_jobs", "connected/scheduled_runs"),
)


def _find(search: Search) -> Listing:
    is_connected = search.request.settings.connections_of(*_KINDS)
    windows = _windows(search.store) if is_connected else []
    return listing_of(search, _KINDS, pull_each(search, _KINDS, windows))


def _windows(store: Connection) -> list[Window]:
    # A cursor has temporary tables of its own, which go with it.
    with store.cursor() as cursor:
        cursor.execute(read_sql("macros") + read_sql("id_fields"))
        for step in _STEPS:
            name = step.rpartition("/")[2]
            cursor.execute(f"create temp table {name} as {read_sql(f'staging/{step}')}")
        return rows_of(cursor, Window, read_sql("queries/run_windows"))


def _tables() -> "Sequence[DataFrameSchema]":
    from trainrank.schemas.connected import PULLED_GPUS

    return [PULLED_GPUS]


PULLED_TELEMETRY = Source(
    "pulled_telemetry", _find, read_batch, stored_tables=_tables, noun="connection"
)
