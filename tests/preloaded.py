"""What the process that tests/warm.py forks from imports and prepares."""

import gc
import os
import pkgutil
from importlib import import_module

import pytest

import trainrank
from tests.steps import hurried_pipeline

# `trainrank run` sets this before it imports Prefect.
os.environ["PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL"] = "CRITICAL"
for module in pkgutil.walk_packages(trainrank.__path__, "trainrank."):
    if not module.name.endswith(("__main__", "server.main")):
        import_module(module.name)
# These are imported only once a run needs them.
for name in ("fastapi", "pandera.backends.pandas.builtin_checks"):
    import_module(name)
import_module("trainrank.report.charts").specifications()
import_module("trainrank.report.vega").vega_script(None)
hurried_pipeline(pytest.MonkeyPatch())
gc.freeze()
