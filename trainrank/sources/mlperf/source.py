"""Declares the source of MLPerf Training rounds."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from trainrank.errors import UserError
from trainrank.home import Home
from trainrank.progress import say, warn
from trainrank.rounds import round_number
from trainrank.sources.declaration import Item, Listing, Request, Search, Source, StoredItem
from trainrank.sources.mlperf.bundle import bundled_rounds
from trainrank.sources.mlperf.discovery import list_rounds, look_for
from trainrank.urls import is_remote, without_credentials

if TYPE_CHECKING:
    from pandera.pandas import DataFrameSchema

    from trainrank.sources.batch import Batch


def find_rounds(search: Search) -> Listing:
    """The source's rounds. The bundle stands in for those that were never read from a source."""
    request, stored = search.request, search.stored
    bundled = bundled_rounds() if request.settings.bundled else []
    listing = _at_source(search, [item.name for item in bundled])
    for name in sorted(set(request.rounds) - {item.name for item in listing.items}):
        warn(f"Round {name} was not read from the source.")
    from_bundle = {name for name, item in stored.items() if item.origin == "bundle"}
    return replace(
        listing,
        fallbacks=[item for item in bundled if item.name in from_bundle or item.name not in stored],
        again=request.rounds,
        withdrawn=() if bundled else from_bundle,
    )


def require_rounds(request: Request, stored: list[StoredItem], *, is_store_empty: bool) -> None:
    source = without_credentials(request.settings.mlperf_source)
    for name in sorted(set(request.rounds) - {item.name for item in stored}):
        raise UserError(f"Round {name} was not read from {source}, and is not bundled.")
    if is_store_empty:
        raise UserError(f"No round was read from {source}, and the bundled figures are left out.")


def _at_source(search: Search, bundled: list[str]) -> Listing:
    request, settings = search.request, search.request.settings
    if request.offline and is_remote(settings.mlperf_source):
        say("Offline: not looking for new rounds.")
        return Listing([])
    say(f"Looking for rounds at {without_credentials(settings.mlperf_source)}.")
    # Dask workers need not see the home folder.
    scratch = None if settings.dask_address else request.home.scratch
    look = partial(look_for, settings.mlperf_source, settings.source_timeout_s, scratch)
    return list_rounds(
        settings.mlperf_source,
        lambda names: dict(zip(names, search.try_each(look, names), strict=True)),
        stored=search.stored,
        bundled=bundled,
        again=request.rounds,
    )


def _read(item: Item) -> "Batch":
    from trainrank.sources.mlperf.fetch import read_round

    return read_round(item)


def _tables() -> "Sequence[DataFrameSchema]":
    from trainrank.schemas.mlperf import ROUND_TABLES

    return ROUND_TABLES


def _describe(_: Home, stored: list[StoredItem]) -> dict[str, object]:
    return {
        "rounds": [
            {"suite": "training", "round": item.name, "origin": item.origin}
            | {"location": item.location, "revision": item.revision, "read_at": item.read_at}
            for item in sorted(stored, key=lambda item: round_number(item.name))
        ]
    }


MLPERF = Source(
    "mlperf",
    find_rounds,
    _read,
    stored_tables=_tables,
    noun="round",
    item_column="round",
    is_remote=True,
    describe=_describe,
)
