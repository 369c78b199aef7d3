"""What the process that tests/warm.py forks from imports and prepares."""

import gc
import os
import pkgutil
from importlib import import_module
from pathlib import Path

import pytest

import trainrank
from tests.steps import hurried_pipeline
from trainrank.catalog.entries import load_catalog
from trainrank.catalog.model_lookup import describe_catalog
from trainrank.report import charts, vega
from trainrank.version import code_hash
from trainrank.warehouse import sql_files

# `trainrank run` sets this before it imports Prefect.
os.environ["PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL"] = "CRITICAL"
_NOT_IN_A_FORK = ("__main__", "server.main", ".mlflow", ".mlflow_history")
for module in pkgutil.walk_packages(trainrank.__path__, "trainrank."):
    if not module.name.endswith(_NOT_IN_A_FORK):
        import_module(module.name)

# What each process works out once, from the code alone.
charts.specifications()
vega.vega_script(None)
code_hash()
load_catalog(Path("no-catalog"))
describe_catalog()
for file in sql_files.sql_files(*sql_files.LAYERS, "audits").values():
    sql_files.tables_read_by(file.query)
# A fork must inherit no open database.
sql_files._parser().close()
sql_files._parser.cache_clear()

hurried_pipeline(pytest.MonkeyPatch())
gc.freeze()
