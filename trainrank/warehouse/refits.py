"""Runs a model on only the parts of its input that changed, and copies the rest from `latest`."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

import pandas as pd

from trainrank.database import Connection
from trainrank.files import hash_file, hash_json
from trainrank.models.declaration import Model
from trainrank.progress import routine
from trainrank.text import counted
from trainrank.validation import as_table
from trainrank.version import code_hash
from trainrank.warehouse.isolation import Tables, run_isolating
from trainrank.warehouse.manifest import library_versions
from trainrank.warehouse.publications import Publication


@dataclass(frozen=True)
class Fitted:
    """A model's tables, and by part the digest of all that they were made from."""

    tables: Tables
    digests: dict[str, str]
    # The error for each workload that the model failed on.
    failures: dict[str, str] = field(default_factory=dict)


def refit(
    model: Model,
    store: Connection,
    frame_of: Callable[[str], pd.DataFrame],
    model_settings: Mapping[str, object],
    previous: Publication | None,
) -> Fitted:
    settings, part = {name: model_settings[name] for name in model.settings}, model.refit_by
    digests = _digests(model, store, part, settings) if part else {}
    earlier = _earlier(model, previous) if part and previous else None
    same = {name for name, _ in digests.items() & earlier.digests.items()} if earlier else set()
    if not (part and earlier and same):
        tables, failures = run_isolating(model, [*map(frame_of, model.inputs)], settings)
        if any(map(len, tables.values())):
            routine(f"Fitted the {model.name} model.")
        return _fitted(tables, digests, failures, part)
    changed = (digests.keys() | earlier.digests.keys()) - same
    if not changed:
        return earlier
    inputs = [_of_parts(frame_of(name), part, changed) for name in model.inputs]
    (fitted, failures), tables = run_isolating(model, inputs, settings), {}
    for schema in model.outputs:
        old, new = (found[str(schema.name)] for found in (earlier.tables, fitted))
        rows = pd.concat([_of_parts(old, part, same), _of_parts(new, part, changed)])
        tables[str(schema.name)] = as_table(schema, rows)
    refitted = f"{len(digests) - len(same):,} of {counted(len(digests), part)}"
    routine(f"Fitted the {model.name} model for {refitted}.")
    return _fitted(tables, digests, failures, part)


def _fitted(
    tables: Tables, digests: dict[str, str], failures: dict[str, str], part: str | None
) -> Fitted:
    """A part that a failure may have touched gets no digest, so that the next run fits it anew."""
    is_whole = not failures or part == "workload"
    whole = {name: digest for name, digest in digests.items() if is_whole and name not in failures}
    return Fitted(tables, whole, failures)


def _part_column(part: str, columns: Collection[str]) -> str | None:
    return next((name for name in (part, f"from_{part}") if name in columns), None)


def _of_parts(rows: pd.DataFrame, part: str, names: set[str]) -> pd.DataFrame:
    column = _part_column(part, list(rows.columns))
    return rows[rows[column].isin(names)] if column else rows


def _digests(model: Model, store: Connection, part: str, settings: object) -> dict[str, str]:
    shared: list[object] = [model.version or code_hash(), library_versions(), settings]
    by_part = defaultdict(list)
    for table in model.inputs:
        digest = f"count(*) || ':' || sum(hash({table})) from {table}"
        if column := _part_column(part, store.table(table).columns):
            for name, rows in store.execute(f"select {column}, {digest} group by all").fetchall():
                by_part[name].append([table, rows])
        else:
            shared.append(store.execute(f"select {digest}").fetchall())
    return {name: hash_json([shared, rows]) for name, rows in by_part.items()}


def _earlier(model: Model, previous: Publication) -> Fitted | None:
    """The model's output in that publication, unless one of its files is missing or damaged."""
    names = ["model_inputs", *(str(schema.name) for schema in model.outputs)]
    for file in (previous.folder / f"{name}.arrow" for name in names):
        listed = previous.manifest["files"].get(file.name)
        if not (listed and file.is_file() and hash_file(file) == listed["sha256"]):
            return None
    tables = {name: previous.read_arrow(name).to_pandas() for name in names}
    parts = tables.pop("model_inputs")
    own = parts[parts.model == model.name]
    return Fitted(tables, dict(zip(own.part, own.digest, strict=True)))
