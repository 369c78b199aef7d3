"""Publications without the pipeline and its gate, for commands that run in this process."""

import json
import re
from contextlib import contextmanager
from dataclasses import dataclass

import pyarrow
import pytest

from tests.homes import empty_home
from tests.modelled import Derived
from tests.steps import leave_out_comments
from trainrank.database import Connection, connect, execute_on
from trainrank.settings import load_settings
from trainrank.warehouse.export import write_arrow_files, write_database
from trainrank.warehouse.manifest import describe_inputs
from trainrank.warehouse.publications import Publication
from trainrank.warehouse.store import scratch_store

_FIRST = {
    "created_at": "2025-04-01T00:00:00Z",
    "changes": {"since": None, "counts": {"added": 0}, "new_leaders": []},
    "notices": ["A notice."],
}


@contextmanager
def shared_publication(folder, fill, **settings):
    """For tests that only ask: the home that `fill(home, source)` fills, published on demand."""
    with pytest.MonkeyPatch.context() as patch, scratch_store() as store:
        fill(home := empty_home(folder, patch), folder / "source")
        for name, value in settings.items():
            patch.setenv(f"TRAINRANK_{name.upper()}", value)
        with published_on_demand(home, Derived(home, store)):
            yield home


@contextmanager
def published_whole(home, derived):
    """With every model fitted, and the files that a run writes."""
    folder, build = _new_latest(home), derived.whole()
    with pytest.MonkeyPatch.context() as patch:
        leave_out_comments(patch)
        files = write_arrow_files(folder, build) | write_database(folder, build.schemas.values())
    _write_manifest(home, derived, files)
    # DuckDB takes longer to open a file than to answer.
    with Publication(folder).connect():
        yield


@contextmanager
def published_on_demand(home, derived):
    """With each table built when a query first names it: a question needs few of the models."""
    folder = _new_latest(home)
    _write_manifest(home, derived, files={})
    missing = set(derived.build.schemas)

    def provide(text):
        for name in sorted(missing.intersection(re.findall(r"\w+", text))):
            derived.build.make(name)
            rows = pyarrow.concat_tables(derived.build.slices(name))
            execute_on(database, f"create table {name} as from incoming", rows)
            missing.remove(name)

    def connect_to(publication, otherwise=Publication.connect):
        if publication.folder != folder.resolve():
            return otherwise(publication)
        return _Watched(database.cursor(), provide)

    with connect(":memory:", threads=1) as database, pytest.MonkeyPatch.context() as patch:
        patch.setattr(Publication, "connect", connect_to)
        yield


@dataclass(frozen=True)
class _Watched:
    """A connection that shows each query or name of a table to `before`, and then takes it."""

    connection: Connection
    before: object

    def __getattr__(self, method):
        def call(*arguments, **options):
            if method in ("execute", "sql", "table"):
                self.before(arguments[0])
            return getattr(self.connection, method)(*arguments, **options)

        return call

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.connection.close()


def _new_latest(home):
    folder = home.published / str(len(list(home.published.iterdir())))
    folder.mkdir()
    home.latest.unlink(missing_ok=True)
    home.latest.symlink_to(folder)
    return folder


def _write_manifest(home, derived, files):
    manifest = describe_inputs(home, load_settings(home), derived.states) | _FIRST
    manifest |= {"id": home.latest.resolve().name, "files": files}
    (home.latest / "manifest.json").write_text(json.dumps(manifest))
