"""Reads an offered round, wherever it lies."""

from dataclasses import asdict
from pathlib import Path

import pyarrow.parquet

from trainrank.errors import SourceError
from trainrank.schemas.mlperf import ROUND_TABLES
from trainrank.sources.mlperf.bundle import BUNDLE, Offer, RoundVersion, bundle_revisions
from trainrank.sources.mlperf.git import checkout
from trainrank.sources.mlperf.round_data import RoundData, from_rows
from trainrank.sources.mlperf.round_folder import RoundFolder
from trainrank.sources.mlperf.round_reader import read_rows
from trainrank.urls import without_credentials


def read_round(offer: Offer, timeout_s: float, scratch: Path | None) -> RoundData:
    """`scratch` takes a git round's files while they are read; None for the system's folder."""
    if offer.origin == "bundle":
        return _read_bundle(offer)
    if offer.origin == "folder":
        return read_folder(offer)
    with checkout(offer.location, timeout_s, scratch) as (tree, commit):
        return from_rows(_version(offer, f"git:{commit}"), read_rows(RoundFolder(tree)))


def read_folder(offer: Offer) -> RoundData:
    try:
        folder = RoundFolder(Path(offer.location))
    except OSError as error:
        raise SourceError(f"{offer.location} cannot be read: {error.strerror}") from error
    rows = read_rows(folder)
    return from_rows(_version(offer, f"sha256:{folder.content_hash()}"), rows)


def _read_bundle(offer: Offer) -> RoundData:
    tables = {
        str(schema.name): pyarrow.parquet.read_table(
            BUNDLE / f"{schema.name}.parquet", filters=[("round", "=", offer.round)]
        ).to_pandas()
        for schema in ROUND_TABLES
    }
    return RoundData(_version(offer, bundle_revisions()[offer.round]), tables)


def _version(offer: Offer, revision: str) -> RoundVersion:
    fields = asdict(offer) | {"location": without_credentials(offer.location)}
    return RoundVersion(**fields, revision=revision)
