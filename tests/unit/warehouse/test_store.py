import shutil
from datetime import UTC, datetime

import duckdb
import pytest

from tests.rounds import small_round
from trainrank.errors import UserError
from trainrank.schemas.columns import arrow_schema
from trainrank.schemas.mlperf import ROUND_TABLES
from trainrank.sources.mlperf.discovery import look_for
from trainrank.sources.mlperf.fetch import read_folder
from trainrank.sources.mlperf.round_data import validate
from trainrank.warehouse import store as store_module
from trainrank.warehouse.store import held_rounds, open_store, replace_round

NOW = datetime(2026, 1, 2, tzinfo=UTC)


@pytest.fixture
def data(home, source):
    small_round(source)
    with home.exclusive(print):
        yield validate(read_folder(look_for(str(source), "5.1", 5)))


def load(home, data, **replaced):
    with open_store(home) as store:
        replace_round(store, data.version, data.as_arrow() | replaced, NOW)


def contents(home):
    with open_store(home) as store:
        return held_rounds(store), [store.table(t.name).fetchall() for t in ROUND_TABLES]


def test_the_migrations_lead_to_the_declared_tables(home, data):
    with open_store(home) as store:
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
    assert [len(rows) for rows in once[1]] == [4, 4, 12, 0]


def test_a_load_that_fails_halfway_changes_nothing(home, data):
    load(home, data)
    before = contents(home)
    with pytest.raises(duckdb.ConstraintException):
        load(home, data, mlperf_runs=data.as_arrow()["mlperf_runs"].drop_columns("status"))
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
