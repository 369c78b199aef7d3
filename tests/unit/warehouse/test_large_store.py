"""A large store's tables are built in a file and read in slices, and are the same for it."""

import pandas as pd

from trainrank.catalog.entries import load_catalog
from trainrank.home import Home
from trainrank.settings import load_settings
from trainrank.sources.declaration import Request, registered_sources
from trainrank.sources.runs.source import INHOUSE
from trainrank.warehouse.build import Build
from trainrank.warehouse.ingest import sync_source
from trainrank.warehouse.store import open_store

TABLES = ("history_runs", "inhouse_runs", "results")
# Only the last run names a provider, so that a column of text is empty in all slices but one.
RUNS = "run_id,started_at,model,gpu,num_gpus,minutes,provider\n" + "".join(
    f"r{n},2025-01-0{n} 10:00,w,T4,{n},{60 / n},{'aws' * (n == 5)}\n" for n in range(1, 6)
)


def built(home):
    """The tables, and the database that they were built in."""
    request = Request(home, load_settings(home))
    with home.exclusive(print), open_store(home) as store:
        sync_source(store, INHOUSE, request)
        declared = load_catalog(home.catalog), registered_sources(), []
        build = Build(store, *declared, request.settings, scratch=home.scratch)
        build.make(*TABLES)
        build.drop_tables_after(next(s for s in build.steps() if s.name == "stg_inhouse_runs"))
        places = "select database_name from duckdb_tables() where table_name = 'results'"
        return [build.frame(name) for name in TABLES], store.execute(places).fetchall()


def test_tables_in_a_file_equal_those_in_memory(tmp_path, monkeypatch):
    home = Home(tmp_path / "a team's home")
    home.create()
    (home.inbox / "runs.csv").write_text(RUNS)
    in_memory, places = built(home)
    assert places == [("temp",)]
    monkeypatch.setattr("trainrank.warehouse.store.MOST_ROWS_IN_MEMORY", 4)
    monkeypatch.setattr("trainrank.warehouse.build._SLICE_ROWS", 2)
    in_file, places = built(home)
    assert places == [("build",)]
    for small, large in zip(in_memory, in_file, strict=True):
        assert len(small) == 5
        pd.testing.assert_frame_equal(small, large)
    assert not list(home.root.rglob("build.duckdb*"))
