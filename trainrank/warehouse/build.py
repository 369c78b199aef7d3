"""Builds the derived tables from the store, in the order that the steps' inputs imply."""

import ctypes
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property, partial
from graphlib import TopologicalSorter
from pathlib import Path
from threading import Lock, RLock

import pandas as pd
import pyarrow
from pandera.pandas import DataFrameSchema

from trainrank.catalog.entries import Catalog
from trainrank.catalog.model_lookup import describe_catalog, describe_models
from trainrank.catalog.specifications import describe_spellings
from trainrank.database import Connection
from trainrank.models.declaration import Model
from trainrank.rows import Values
from trainrank.schemas.marts import MODEL_INPUTS, WARNINGS
from trainrank.schemas.published import SQL_TABLES
from trainrank.settings import ModelSettings
from trainrank.sources.declaration import Source
from trainrank.sql import read_sql
from trainrank.text import storable
from trainrank.validation import conform_slices, conform_to_arrow, sort_columns, to_frame
from trainrank.warehouse.ingest import create_tables
from trainrank.warehouse.isolation import Fitter, run_isolating
from trainrank.warehouse.publications import Publication
from trainrank.warehouse.refits import Fitted, digests_of, refit
from trainrank.warehouse.sql_files import LAYERS, sql_files
from trainrank.warehouse.store import database_for_tables

# Tables of accelerator names, and the tables in which the catalog has looked them up.
_LOOKUPS = {"stated_spellings": "accelerator_spellings", "priced_spellings": "price_spellings"}
# A large table is validated and written in slices of this many rows, one row group of DuckDB.
_SLICE_ROWS = 122_880

Names = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Step:
    """Makes some tables from others. `kind` is source, catalog, model, or a layer of SQL."""

    kind: str
    name: str
    inputs: Names
    outputs: Names
    run: Callable[[], object]

    @property
    def title(self) -> str:
        return f"{self.kind}: {self.name}"


def published_schemas(sources: list[Source], models: list[Model]) -> dict[str, DataFrameSchema]:
    own = (schema for source in sources for schema in source.published_tables())
    fitted = (schema for model in models for schema in model.outputs)
    return {str(schema.name): schema for schema in (*SQL_TABLES, *own, *fitted, MODEL_INPUTS)}


class Build:
    """One run's derived tables. They are temporary, and go when the store is closed.

    Its steps may run in several threads. They take turns at the store, and models fit side by side.
    `scratch` is an empty folder, without which even a large store's tables are kept in memory.
    """

    def __init__(
        self,
        store: Connection,
        catalog: Catalog,
        sources: list[Source],
        models: list[Model],
        settings: ModelSettings,
        previous: Publication | None = None,
        scratch: Path | None = None,
        fitter: Fitter = run_isolating,
    ) -> None:
        self.store, self.catalog, self.settings = store, catalog, settings
        self.schemas = published_schemas(sources, models)
        self._previous, self._fitter = previous, fitter
        self._store_lock, self._large_fit_lock = RLock(), Lock()
        self._fitted: dict[str, pyarrow.Table] = {}
        self._made: set[Step] = set()
        self._digests: list[Values] = []
        # Rows of `warnings`, about the workloads that a model failed on.
        self.failures: list[Values] = []
        self._database = database_for_tables(store, scratch)
        self._steps = [*map(self._source_step, sources), *self._other_steps(models)]
        # Sums of floats depend on their order, which only a single thread fixes.
        store.execute(f"set threads = 1; {read_sql('macros')} {read_sql('id_fields')}")

    def steps(self) -> dict[Step, list[Step]]:
        """Each step with those that make its inputs, in an order in which they can run."""
        return self._graph

    @cached_property
    def _graph(self) -> dict[Step, list[Step]]:
        graph = {
            step: [other for other in self._steps if not {*step.inputs}.isdisjoint(other.outputs)]
            for step in self._steps
        }
        return {step: graph[step] for step in TopologicalSorter(graph).static_order()}

    def lineage(self) -> list[Values]:
        """Each step with the tables that it reads and makes, and the sources behind those."""
        behind: dict[Step, set[str]] = {}
        for step, upstream in self.steps().items():
            own = {step.name} if step.kind == "source" else set()
            behind[step] = own.union(*(behind[other] for other in upstream))
        return [
            {"step": s.title, "reads": s.inputs, "makes": s.outputs, "sources": sorted(sources)}
            for s, sources in behind.items()
        ]

    def make(self, *tables: str) -> None:
        """Runs the steps that these tables need and that have not run yet, without Prefect."""
        for step in self._steps:
            if step not in self._made and not {*tables}.isdisjoint(step.outputs):
                self._made.add(step)
                self.make(*step.inputs)
                step.run()

    def drop_tables_after(self, step: Step) -> None:
        """Frees the unpublished tables that this SQL file is the last to read, if no model does."""
        order = list(self.steps())
        later = order[order.index(step) + 1 :] + [s for s in order if s.kind == "model"]
        needed = {*self.schemas, *(name for other in later for name in other.inputs)}
        with self._store_lock:
            for maker in self.steps()[step]:
                if maker.kind in LAYERS and maker.name not in needed:
                    self.store.execute(f"drop table {self._database}.{maker.name}")

    def frame(self, name: str) -> pd.DataFrame:
        """A table that has been built; a published one as its schema has it, and validated."""
        with self._store_lock:
            if name in self.schemas:
                return to_frame(pyarrow.concat_tables(self.slices(name)))
            table = self.store.table(name)
            # In slices, as on the way each text is a Python string, which takes far more room.
            starts = range(0, len(table) or 1, _SLICE_ROWS)
            parts: list[pd.DataFrame] = [table.limit(_SLICE_ROWS, start).df() for start in starts]
            return pd.concat(parts, ignore_index=True).infer_objects() if parts[1:] else parts[0]

    def slices(self, name: str) -> Iterator[pyarrow.Table]:
        """A published table, validated and in order. The store is busy until the last slice."""
        schema = self.schemas[name]
        if name == MODEL_INPUTS.name:
            yield conform_to_arrow(schema, self._digests)
        elif name in self._fitted:
            yield self._fitted[name]
        else:
            rows = self.store.table(name).select(_quoted(schema.columns))
            if name == WARNINGS.name and self.failures:
                failures = self.store.from_arrow(conform_to_arrow(schema, self.failures))
                rows = rows.union(failures)
            ordered = rows.order(_quoted(sort_columns(schema)))
            yield from conform_slices(schema, ordered.to_arrow_reader(_SLICE_ROWS))

    def _source_step(self, source: Source) -> Step:
        """The source has been read by now. This only shows SQL its tables."""

        def show() -> None:
            create_tables(self.store, source)
            items = f"from source_items where source = '{source.name}'"
            self.store.execute(f"create temp view {source.name}_items as {items}")

        usual = (f"{source.name}_items", "source_rejections")
        tables = (str(schema.name) for schema in source.stored_tables())
        outputs = source.storage.tables if source.storage else (*tables, *usual)
        return self._step("source", source.name, (), outputs, show)

    def _step(
        self, kind: str, name: str, inputs: Names, outputs: Names, run: Callable[[], object]
    ) -> Step:
        """A step that needs the store all the while."""

        def run_alone() -> None:
            with self._store_lock:
                run()

        return Step(kind, name, inputs, outputs, run_alone)

    def _other_steps(self, models: list[Model]) -> Iterator[Step]:
        of_catalog = partial(self._step, "catalog")
        yield of_catalog("entries", (), tuple(self.catalog.tables), self._show_catalog)
        for names, table in _LOOKUPS.items():
            inputs = (names, "catalog_accelerators")
            yield of_catalog(table, inputs, (table,), partial(self._look_up, names, table))
        yield of_catalog("architectures", (), ("architectures",), self._show_architectures)
        found = "model_spellings"
        yield of_catalog(found, ("stated_models",), (found,), self._find_models)
        for name, file in sql_files(*LAYERS).items():
            build = partial(file.build, self.store, self._database)
            yield self._step(file.layer, name, file.inputs, (name,), build)
        for model in models:
            outputs = tuple(str(schema.name) for schema in model.outputs)
            yield Step("model", model.name, model.inputs, outputs, partial(self._fit, model))

    def _show_catalog(self) -> None:
        for name, rows in self.catalog.tables.items():
            self.store.register(name, rows)

    def _show_architectures(self) -> None:
        self.store.register("architectures", describe_catalog())

    def _find_models(self) -> None:
        spellings = self.store.table("stated_models").fetchall()
        self.store.register("model_spellings", describe_models(self.catalog.folder, spellings))

    def _look_up(self, names: str, table: str) -> None:
        spellings = self.store.table(names).fetchall()
        self.store.register(table, describe_spellings(self.catalog.accelerators, spellings))

    def _fit(self, model: Model) -> None:
        settings = {name: self.settings.for_models()[name] for name in model.settings}
        with self._store_lock:
            digests = digests_of(model, self.store, settings)
            is_large = any(len(self.store.table(name)) > _SLICE_ROWS for name in model.inputs)
        with self._room_for_large_fit() if is_large else nullcontext():
            # A large input is not copied to another process.
            fitter = run_isolating if is_large else self._fitter
            fitted = refit(model, digests, self.frame, settings, self._previous, fitter)
        with self._store_lock:
            self._keep(model, fitted)

    @contextmanager
    def _room_for_large_fit(self) -> Iterator[None]:
        """A fit to a million runs takes a gigabyte, so such fits take turns and give it back."""
        with self._large_fit_lock:
            yield
            # glibc would keep the freed memory for this thread alone.
            if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
                trim(0)

    def _keep(self, model: Model, fitted: Fitted) -> None:
        self._fitted |= fitted.tables
        for name, rows in fitted.tables.items():
            self.store.register(name, rows)
        for workload, error in fitted.failures.items():
            warning = (
                f"The {model.name} model failed on it, and has no rows for it: {storable(error)}"
            )
            self.failures.append({"workload": workload, "warning": warning, "kind": "model_failed"})
        parts = fitted.digests.items()
        self._digests += [{"model": model.name, "part": p, "digest": d} for p, d in parts]


def _quoted(columns: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in columns)
