import shutil
from dataclasses import replace

import duckdb
import pytest

from tests.rounds import small_round
from trainrank.errors import UserError
from trainrank.schemas.columns import arrow_schema
from trainrank.schemas.mlperf import ROUND_TABLES
from trainrank.sources.mlperf.discovery import look_for
from trainrank.sources.mlperf.source import MLPERF
from trainrank.warehouse import store as store_module
from trainrank.warehouse.ingest import create_tables, replace_item, stored_items
from trainrank.warehouse.store import open_store


@pytest.fixture
def data(home, source):
    small_round(source)
    item = look_for(str(source), 5, None, "5.1")
    with home.exclusive(print):
        yield item, MLPERF.read(item).validated(ROUND_TABLES)


def load(home, data, **replaced):
    item, batch = data
    with open_store(home) as store:
        replace_item(store, MLPERF, item, replace(batch, tables=batch.tables | replaced))


def contents(home):
    with open_store(home) as store:
        items = [replace(item, read_at="") for item in stored_items(store, MLPERF)]
        names = [*(schema.name for schema in ROUND_TABLES), "source_rejections"]
        return items, [store.table(name).fetchall() for name in names]


def test_the_migrations_lead_to_the_declared_tables(home, data):
    with open_store(home) as store:
        create_tables(store, MLPERF)
        for schema in ROUND_TABLES:
            stored = store.table(schema.name).to_arrow_table().schema
            assert {f.name: f.type for f in stored} == {
                f.name: f.type for f in arrow_schema(schema)
            }


def test_loading_twice_is_loading_once(home, data):
    load(home, data)
    once = contents(home)
    load(home, data)
    assert contents(home) == once
    assert [len(rows) for rows in once[1]] == [4, 0, 4, 12, 0]


def test_a_load_that_fails_halfway_changes_nothing(home, data):
    load(home, data)
    before = contents(home)
    runs = data[1].tables["mlperf_runs"]
    with pytest.raises(ValueError, match="status"):
        load(home, data, mlperf_runs=runs.assign(status=None))
    assert contents(home) == before


def test_a_later_migration_runs_once_or_not_at_all(home, data, tmp_path, monkeypatch):
    load(home, data)
    before = contents(home)
    later = shutil.copytree(store_module.SQL, tmp_path / "sql") / "migrations/999_later.sql"
    with monkeypatch.context() as upgraded:
        upgraded.setattr(store_module, "SQL", tmp_path / "sql")
        later.write_text(
            "delete from mlperf_runs; create table later (a int); select no_such_column;"
        )
        with pytest.raises(duckdb.BinderException):
            contents(home)
        later.write_text("create table later (a int);")
        assert contents(home) == contents(home) == before
    with pytest.raises(UserError, match="newer trainrank"):
        contents(home)
