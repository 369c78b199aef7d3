"""Every name that users' programs can rely on. `make promises` adds new ones to released.txt."""

import csv
import inspect
import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from collections import defaultdict
from pathlib import Path

import pyarrow.ipc
import pytest

from tests.commands import answer, ask
from tests.releases.record import QUESTIONS, words_of
from trainrank.answers.api import Data
from trainrank.cli.command_line import app
from trainrank.files import hash_file
from trainrank.home import Home
from trainrank.parsing.fields import FIELDS, IN_UNIT
from trainrank.settings import Settings
from trainrank.sql import SQL

RELEASED = Path(__file__).with_name("released.txt")
RELEASED_HOME = Path(__file__).with_name("home-f0c9cca.tar.gz")
# A run on the released home then keeps its rounds, and looks for no others.
NO_SOURCE = {"TRAINRANK_MLPERF_SOURCE": "http://127.0.0.1:1", "TRAINRANK_BUNDLED": "false"}
# Their keys are names of files.
_LISTS_OF_FILES = ("files", "catalog", "prices")
# The release gave this plan times on the measured accelerator that no result had reached.
_CORRECTED_PLAN, _CORRECTED_ACCELERATOR = "plan llama31_405b --deadline 2d", "H100-SXM5-80GB"
# The release billed no time for failures, restarts and checkpoints, which these now depend on.
_WITH_LOST_TIME = ("cost_low", "cost_high", "worst_excess", "doubling_cost_ratio", "rank")
# The release left these unknown: the first three for language-model benchmarks, the last for TPUs.
_FILLED_SINCE = ("tokens_per_second", "mfu", "sequence_length", "link_domain")


def unpack_released_home(folder):
    with tarfile.open(RELEASED_HOME) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(folder)
    return Home(folder)


def assert_answers_as_released(home, question, but_for=()):
    """Returns the rows that the command prints now."""
    rows = json.loads((home.root / "answers.json").read_text())[question]
    unchanging = rows[0].keys() - {"age_hours", "last_run_at", *but_for}
    now = answer(*words_of(question, home.root), "--home", home.root)
    released = [{name: row[name] for name in unchanging} for row in rows]
    assert_holds(_uncorrected(now, question), _uncorrected(released, question), question)
    return now


def _uncorrected(rows, question):
    """The rows without what has been corrected since the release, which also moved their ranks."""
    if not question.startswith("plan"):
        return rows
    left_out = _CORRECTED_ACCELERATOR if question == _CORRECTED_PLAN else None
    kept = [row for row in rows if row["accelerator"] != left_out]
    kept.sort(key=lambda row: (row["accelerator"], row["accelerator_count"]))
    return [row | dict.fromkeys(_WITH_LOST_TIME) | {"cost": _cost_of_training(row)} for row in kept]


def _cost_of_training(row):
    return row["cost"] * row["minutes"] / row.get("wall_minutes", row["minutes"])


def assert_holds(now, released, where):
    """Equal but for added fields, and for the last digits, which differ between processors."""
    if isinstance(released, dict):
        for name, value in released.items():
            if value is not None or name not in _FILLED_SINCE:
                assert_holds(now[name], value, f"{where}: {name}")
    elif isinstance(released, list):
        assert len(now) == len(released), where
        for new, old in zip(now, released, strict=True):
            assert_holds(new, old, where)
    elif isinstance(released, float):
        assert now == pytest.approx(released, rel=1e-6, abs=1e-8), where
    else:
        assert now == released, where


def released_names():
    lines = (line.partition(": ") for line in RELEASED.read_text().splitlines())
    return defaultdict(set, {subject: set(names.split()) for subject, _, names in lines})


def current_names(home):
    """By subject, from the code and from a home that this code has published."""
    tables = {f.stem: pyarrow.ipc.open_file(f).read_all() for f in home.latest.glob("*.arrow")}
    commands = app.commands
    names = {
        "settings": list(Settings.model_fields),
        "fields": [*FIELDS, *IN_UNIT],
        "migrations": [f"{f.stem}@{hash_file(f)[:12]}" for f in (SQL / "migrations").glob("*.sql")],
        "manifest": key_paths(json.loads((home.latest / "manifest.json").read_text())),
    }
    for name, command in commands.items():
        names[f"command {name}"] = [o for p in command.params for o in p.opts if o[:2] == "--"]
    for name, method in vars(Data).items():
        if inspect.isfunction(method):
            parameters = list(inspect.signature(method).parameters)[1:]
            names[f"python {name}"] = parameters
    for name, table in tables.items():
        names[f"table {name}"] = [f"{f.name}:{f.type}".replace(" ", "") for f in table.schema]
    for question in QUESTIONS:
        words = [*words_of(question, home.root), "--home", home.root]
        header = next(csv.reader(io.StringIO(ask(*words, "--format", "csv").stdout)))
        names[f"json {question}"] = key_paths(answer(*words))
        # Some programs read a CSV file's columns by position.
        names[f"csv {question}"] = [f"{place:02}={name}" for place, name in enumerate(header)]
    return names


def key_paths(value, prefix=""):
    """The keys of a JSON value at any depth, joined by dots."""
    if isinstance(value, list):
        return {path for item in value for path in key_paths(item, prefix)}
    if not isinstance(value, dict):
        return set()
    if prefix.rstrip(".").rpartition(".")[2] in _LISTS_OF_FILES:
        return key_paths(list(value.values()), f"{prefix}*.")
    inner = (path for key, item in value.items() for path in key_paths(item, f"{prefix}{key}."))
    return {*(prefix + key for key in value), *inner}


def add_current_names():
    promised = released_names()
    with tempfile.TemporaryDirectory() as temporary:
        home = unpack_released_home(Path(temporary))
        run = [sys.executable, "-m", "trainrank", "run", "--offline", "--home", home.root]
        subprocess.run(run, env=os.environ | NO_SOURCE, check=True)
        for subject, names in current_names(home).items():
            promised[subject].update(names)
    RELEASED.write_text(
        "".join(f"{s}: {' '.join(sorted(promised[s]))}\n" for s in sorted(promised))
    )


if __name__ == "__main__":
    add_current_names()
