"""Declares the source of the runs and jobs that connections pull."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from trainrank.sources.connected.parts import listing_of
from trainrank.sources.connected.pulls import pull_each
from trainrank.sources.declaration import Item, Listing, Search, Source

if TYPE_CHECKING:
    from pandera.pandas import DataFrameSchema

    from trainrank.sources.batch import Batch

_KINDS = ("folder", "mlflow", "wandb", "slurm")


def _find(search: Search) -> Listing:
    return listing_of(search, _KINDS, pull_each(search, _KINDS))


def read_batch(item: Item) -> "Batch":
    from trainrank.sources.connected.reading import read_part

    return read_part(item).batch


def _tables() -> "Sequence[DataFrameSchema]":
    from trainrank.schemas.connected import PULLED_JOBS, PULLED_RUNS
    from trainrank.schemas.hosts import PULLED_HOSTS

    return [PULLED_RUNS, PULLED_JOBS, PULLED_HOSTS]


CONNECTED = Source("connected", _find, read_batch, stored_tables=_tables, noun="connection")
