"""Runs a model on only the parts of its input that changed, and copies the rest from `latest`."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

import pandas as pd
import pyarrow

from trainrank.database import Connection
from trainrank.files import hash_file, hash_json
from trainrank.models.declaration import Model
from trainrank.progress import routine
from trainrank.schemas.columns import arrow_schema, to_arrow
from trainrank.text import counted
from trainrank.validation import as_table, to_frame
from trainrank.version import code_hash
from trainrank.warehouse.isolation import Fitter, Tables, run_isolating
from trainrank.warehouse.manifest import library_versions
from trainrank.warehouse.publications import Publication

# The one part of a model that has no `refit_by`.
_WHOLE = "all"


@dataclass(frozen=True)
class Fitted:
    """A model's tables, and by part the digest of all that they were made from."""

    tables: dict[str, pyarrow.Table]
    digests: dict[str, str]
    # The error for each workload that the model failed on.
    failures: dict[str, str] = field(default_factory=dict)


def refit(
    model: Model,
    digests: dict[str, str],
    frame_of: Callable[[str], pd.DataFrame],
    settings: Mapping[str, object],
    previous: Publication | None,
    fit: Fitter = run_isolating,
) -> Fitted:
    earlier, part = _earlier(model, previous) if previous else None, model.refit_by
    same = {name for name, _ in digests.items() & earlier.digests.items()} if earlier else set()
    if earlier and same and earlier.digests == digests:
        return earlier
    if not (earlier and same and part):
        tables, failures = fit(model, [*map(frame_of, model.inputs)], settings)
        if any(map(len, tables.values())):
            routine(f"Fitted the {model.name} model.")
        return _fitted(model, tables, digests, failures)
    changed = (digests.keys() | earlier.digests.keys()) - same
    inputs = [_of_parts(frame_of(name), part, changed) for name in model.inputs]
    tables, failures = fit(model, inputs, settings)
    for schema in model.outputs:
        old, new = to_frame(earlier.tables[str(schema.name)]), tables[str(schema.name)]
        rows = pd.concat([_of_parts(old, part, same), _of_parts(new, part, changed)])
        tables[str(schema.name)] = as_table(schema, rows)
    refitted = f"{len(digests) - len(same):,} of {counted(len(digests), part)}"
    routine(f"Fitted the {model.name} model for {refitted}.")
    return _fitted(model, tables, digests, failures)


def _fitted(
    model: Model, tables: Tables, digests: dict[str, str], failures: dict[str, str]
) -> Fitted:
    """A part that a failure may have touched gets no digest, so that the next run fits it anew."""
    is_whole = not failures or model.refit_by == "workload"
    whole = {name: digest for name, digest in digests.items() if is_whole and name not in failures}
    rows = {str(s.name): to_arrow(s, tables[str(s.name)]) for s in model.outputs}
    return Fitted(rows, whole, failures)


def _part_column(part: str, columns: Collection[str]) -> str | None:
    return next((name for name in (part, f"from_{part}") if name in columns), None)


def _of_parts(rows: pd.DataFrame, part: str, names: set[str]) -> pd.DataFrame:
    column = _part_column(part, list(rows.columns))
    return rows[rows[column].isin(names)] if column else rows


def digests_of(model: Model, store: Connection, settings: object) -> dict[str, str]:
    """For each part of the model, a hash of the rows, settings and code that it depends on."""
    shared: list[object] = [model.version or code_hash(), library_versions(), settings]
    by_part: dict[str, list[object]] = defaultdict(list) if model.refit_by else {_WHOLE: []}
    for table in model.inputs:
        digest = f"count(*) || ':' || sum(hash({table})) from {table}"
        if model.refit_by and (column := _part_column(model.refit_by, store.table(table).columns)):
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
    tables = {name: previous.read_arrow(name) for name in names}
    own = [row for row in tables.pop("model_inputs").to_pylist() if row["model"] == model.name]
    # A model with a version of its own may have been given other columns since.
    for schema in model.outputs:
        if not tables[str(schema.name)].schema.equals(arrow_schema(schema), check_metadata=True):
            return None
    return Fitted(tables, {row["part"]: row["digest"] for row in own})
