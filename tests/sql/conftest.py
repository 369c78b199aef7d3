"""Empty tables with the real columns. They are made once, and each test's rows are rolled back."""

import pytest

# Each fixture imports what it needs, so that the process that only hands out tests loads nothing.
pytest.register_assert_rewrite("tests.sql.harness")


@pytest.fixture(scope="session")
def empty_build(tmp_path_factory):
    from tests.sql.empty_tables import build_on_empty_store

    build = build_on_empty_store(tmp_path_factory.mktemp("catalog"))
    with build.store:
        yield build


@pytest.fixture(scope="session")
def empty_tables(empty_build):
    from tests.sql.empty_tables import copy_columns

    with copy_columns(empty_build) as connection:
        yield connection


def _rolled_back(connection, schema):
    from tests.sql.harness import Tables

    connection.execute(f"use {schema}; begin")
    yield Tables(connection)
    connection.rollback()


@pytest.fixture
def built(empty_tables):
    """What staging, features and marts read."""
    yield from _rolled_back(empty_tables, "built")


@pytest.fixture
def published(empty_tables):
    """What audits and queries read."""
    yield from _rolled_back(empty_tables, "published")


@pytest.fixture(scope="module")
def read_once(tmp_path_factory):
    """Gives the tables of a home that `write(home, source)` fills, for several tests to share."""
    from tests.homes import empty_home
    from tests.modelled import Derived
    from trainrank.warehouse.store import scratch_store

    def read(write):
        folder = tmp_path_factory.mktemp("read")
        with pytest.MonkeyPatch.context() as patch:
            write(home := empty_home(folder, patch), folder / "source")
            return Derived(home, store)

    with scratch_store() as store:
        yield read
