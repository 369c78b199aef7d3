"""What holds for the whole test run. The fixtures are in fixtures.py."""

import gc
import os
import tempfile

import pytest
from hypothesis import settings

from trainrank.garbage import RARE_THRESHOLD
from trainrank.server.process import free_port

# As the product's own processes do. With these libraries loaded, each collection takes long.
gc.set_threshold(RARE_THRESHOLD)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

# Prefect reads its environment when it is imported, which is before any fixture runs.
_PREFECT_HOME = tempfile.TemporaryDirectory(prefix="trainrank-tests-")
for _name in [name for name in os.environ if name.startswith(("PREFECT_", "TRAINRANK_"))]:
    del os.environ[_name]
os.environ.update(
    PREFECT_HOME=_PREFECT_HOME.name,
    PREFECT_API_URL=f"http://127.0.0.1:{free_port()}/api",
    # So that no test can reach the default source by accident.
    TRAINRANK_MLPERF_SOURCE=f"{_PREFECT_HOME.name}/no-source",
    TRAINRANK_PRICE_CATALOG=f"{_PREFECT_HOME.name}/no-catalog",
)


def pytest_configure(config):
    config.addinivalue_line(
        "markers",
        "slow: takes seconds by its nature, as a simulation, a search for a counterexample,"
        " a fit to the bundle or a real server does. `make quick` leaves it out.",
    )
    # The process that only hands out tests need not wait for the libraries.
    if not config.getoption("numprocesses", None) or hasattr(config, "workerinput"):
        config.pluginmanager.import_plugin("tests.fixtures")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests run in one process, as do all that need the first run, which takes long."""

    def group(item):
        return "first_run" if "first_run" in item.fixturenames else item.path.name

    def place(item):
        """The longest groups go first and the shortest last, so that the processes end together."""
        folder = item.path.parent.name
        return group(item) != "first_run", folder != "system", folder == "sql"

    for item in items:
        item.add_marker(pytest.mark.xdist_group(group(item)))
    items.sort(key=place)
