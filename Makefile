PYTHON ?= python3
# For a second Python, as in: make quick PYTHON=python3.13 VENV=.venv/3.13
VENV := .venv
# Options for `trainrank run`, as in: make run ARGS=--offline
ARGS ?=

BIN := $(VENV)/bin
UV := $(shell command -v uv || echo $(BIN)/uv)
INSTALL := $(UV) pip install --quiet --compile-bytecode --python $(BIN)/python -c constraints.txt
# Python's container images forbid bytecode, and each process of a test would then compile anew.
PYTEST := OMP_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= $(BIN)/pytest \
	--numprocesses auto --maxprocesses 4 --dist loadgroup --no-loadscope-reorder

TORCH := .venv/torch

.PHONY: run test quick lint torch bundle docs promises constraints benchmarks

run: $(VENV)/.run
	@$(BIN)/trainrank run $(ARGS)

test: $(VENV)/.dev
	$(PYTEST)

quick: $(VENV)/.dev
	$(PYTEST) --ignore tests/system -m "not slow"

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/sqlfluff lint sql
	$(BIN)/lint-imports

# PyTorch is no dependency, so it has an environment of its own. Tests of real jobs skip without it.
torch: $(TORCH)/.done

# make bundle SOURCE=folder/of/rounds
bundle: $(VENV)/.run
	$(BIN)/python -m trainrank.sources.mlperf.build_bundle "$(SOURCE)"

# Writes the generated reference pages, and then the output of every example in the manual.
docs: $(VENV)/.dev
	$(BIN)/python -m tests.manual.generated
	REWRITE_MANUAL=1 OMP_NUM_THREADS=1 $(BIN)/pytest --quiet tests/system/test_manual.py

promises: $(VENV)/.dev
	$(BIN)/python -m tests.releases.names

# make benchmarks SOURCE=folder/of/rounds
benchmarks: $(VENV)/.dev torch
	@$(INSTALL) mlperf-logging
	$(BIN)/python -m benchmarks.reading "$(SOURCE)"
	$(BIN)/python -m benchmarks.quiet_night
	$(BIN)/python -m benchmarks.pipeline
	$(BIN)/python -m benchmarks.inhouse
	$(BIN)/python -m benchmarks.growth
	$(BIN)/python -m benchmarks.workloads
	$(BIN)/python -m benchmarks.telemetry
	$(BIN)/python -m benchmarks.trackers
	$(BIN)/python -m benchmarks.logs
	$(BIN)/python -m benchmarks.fleet
	$(BIN)/python -m benchmarks.small_files
	$(BIN)/python -m benchmarks.record $(TORCH)/bin/python

constraints: $(VENV)/.dev
	$(UV) pip compile --quiet --universal --python-version 3.11 --all-extras --no-header \
		--no-annotate pyproject.toml -o constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Needs Python 3.11 or later: make PYTHON=python3.11")'
	@if command -v uv >/dev/null; then uv venv --quiet --python $(PYTHON) $(VENV); \
	else $(PYTHON) -m venv $(VENV) || { rm -rf $(VENV); exit 1; }; fi

$(BIN)/uv: | $(BIN)/python
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt uv

$(VENV)/.run: pyproject.toml constraints.txt | $(BIN)/python $(UV)
	@echo "Installing trainrank into $(VENV)." >&2
	@$(INSTALL) -e .
	@touch $@

$(TORCH)/.done: | $(BIN)/python
	$(PYTHON) -m venv $(TORCH)
	$(TORCH)/bin/pip install --quiet --disable-pip-version-check --no-compile torch==2.13.0
	@touch $@

$(VENV)/.dev: $(VENV)/.run
	@echo "Installing the development tools into $(VENV)." >&2
	@$(INSTALL) -e '.[dask,mlflow,wandb,dev]'
	@touch $@
