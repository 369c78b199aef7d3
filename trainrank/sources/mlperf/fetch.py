"""Reads one round into a batch of rows, from git, a folder or the bundle."""

from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow.parquet

from trainrank.errors import SourceError
from trainrank.parsing.folder import Rejection
from trainrank.rounds import INFERENCE, TRAINING, repository_name, suite_of
from trainrank.schemas.inference import MLPERF_INFERENCE
from trainrank.schemas.mlperf import ROUND_TABLES
from trainrank.sources.batch import Batch
from trainrank.sources.declaration import Item
from trainrank.sources.mlperf import bundle
from trainrank.sources.mlperf.git import checkout
from trainrank.sources.mlperf.inference.reader import read_results
from trainrank.sources.mlperf.round_folder import RoundFolder
from trainrank.sources.mlperf.round_reader import read_rows
from trainrank.validation import to_frame

TABLES = {TRAINING: ROUND_TABLES, INFERENCE: (MLPERF_INFERENCE,)}


def read_round(item: Item) -> Batch:
    """Reads a round. From git, its `detail` is the checkout's time limit and scratch folder."""
    if item.origin == "bundle":
        return _read_bundle(item.name)
    if item.origin == "folder":
        return read_folder(item.name, Path(item.location))
    timeout_s, scratch = item.detail
    with checkout(item.location, timeout_s, scratch, suite_of(item.name)) as (tree, commit):
        return replace(read_folder(item.name, tree), revision=f"git:{commit}")


def read_folder(name: str, path: Path) -> Batch:
    suite, prefix = suite_of(name), f"{repository_name(name)}/"
    try:
        folder = RoundFolder(path, suite)
    except OSError as error:
        raise SourceError(f"{path} cannot be read: {error.strerror}") from error
    rows = read_rows(folder) if suite == TRAINING else {"mlperf_inference": read_results(folder)}
    tables = {}
    for table in (str(schema.name) for schema in TABLES[suite]):
        files = [f"{prefix}{row.get('file', row['path'])}" for row in rows[table]]
        frame = pd.DataFrame(rows[table], dtype=object)
        tables[table] = frame.assign(round=name, file=pd.Series(files, dtype=object))
    rejections = [replace(one, path=prefix + one.path) for one in folder.rejections]
    return Batch(f"sha256:{folder.content_hash()}", tables, rejections)


def _read_bundle(name: str) -> Batch:
    suite = suite_of(name)

    def read(table: object) -> pyarrow.Table:
        file = bundle.bundle_folder(bundle.BUNDLE, suite) / f"{table}.parquet"
        return pyarrow.parquet.read_table(file, filters=[("round", "=", name)])

    tables = {str(schema.name): to_frame(read(schema.name)) for schema in TABLES[suite]}
    rejected = read("mlperf_rejections").drop_columns("round").to_pylist()
    return Batch(bundle.bundle_revisions()[name], tables, [Rejection(**row) for row in rejected])
