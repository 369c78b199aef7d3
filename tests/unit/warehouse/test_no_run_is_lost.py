"""Whatever is done to a home, in any order, a run leaves only by withdrawal or with a copy."""

import json
import os
import pkgutil
import shutil
import tempfile
from contextlib import suppress
from itertools import count
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from tests.inhouse import write
from trainrank.home import Home
from trainrank.settings import Settings
from trainrank.sources.declaration import Request
from trainrank.sources.runs import inbox
from trainrank.sources.runs.source import INHOUSE
from trainrank.warehouse.ingest import sync_source
from trainrank.warehouse.store import open_store

NAMES = st.sampled_from(["a.csv", "b.csv"])
# A run stops dead as soon as one of these has returned. tests/system/ kills real processes.
KILLS = st.sampled_from(
    [
        "trainrank.sources.runs.storage.remove_entry",
        "trainrank.sources.runs.versions._write_copy",
        "trainrank.sources.runs.storage._insert_sources",
        "trainrank.sources.runs.storage.replace_entries",
        "trainrank.warehouse.store_backup.flush",
        "trainrank.warehouse.store.back_up",
    ]
)


class Killed(BaseException):
    pass


class Homes(RuleBasedStateMachine):
    """A version of a run is its name and its minutes, which no other version has."""

    def __init__(self):
        super().__init__()
        self.home = Home(Path(tempfile.mkdtemp(prefix="trainrank-tests-")))
        self.home.create()
        self.numbers, self.files = count(1), {}
        # The versions that a finished run has held, with their entries; and what was withdrawn.
        self.seen, self.withdrawn = {}, set()

    def teardown(self):
        try:
            self.run()
        finally:
            shutil.rmtree(self.home.root)

    def save(self, name, runs):
        self.files[name] = runs
        rows = "".join(f"{run},w,1xT4,{minutes}\n" for run, minutes in runs)
        write(self.home.inbox / name, "run_id,model,gpu,minutes\n" + rows)

    def new_runs(self, size):
        return [(f"r{(number := next(self.numbers))}", number) for _ in range(size)]

    @initialize()
    def start(self):
        self.save("a.csv", self.new_runs(4))
        self.run()

    @rule(name=NAMES, size=st.integers(1, 4))
    def add(self, name, size):
        self.save(name, self.files.get(name, []) + self.new_runs(size))

    @rule(name=NAMES, size=st.integers(1, 4))
    def overwrite(self, name, size):
        self.save(name, self.new_runs(size))

    @rule(name=NAMES, dropped=st.integers(0, 3))
    def edit(self, name, dropped):
        if runs := self.files.get(name, [])[dropped:]:
            self.save(name, [(runs[0][0], next(self.numbers)), *runs[1:]])

    @rule(name=NAMES)
    def remove(self, name):
        self.files.pop(name, None)
        (self.home.inbox / name).unlink(missing_ok=True)

    @rule(name=NAMES)
    def withdraw(self, name):
        inbox.withdraw(self.home, name)
        self.files.pop(name, None)
        self.withdrawn |= {version for version, entry in self.seen.items() if entry == name}

    @rule(share=st.sampled_from([None, 0, 0.5]))
    def lose_the_store(self, share):
        with suppress(FileNotFoundError):
            if share is None:
                self.home.store.unlink()
            else:
                os.truncate(self.home.store, int(self.home.store.stat().st_size * share))

    @rule(target_name=KILLS)
    def run_and_be_killed(self, target_name):
        original = pkgutil.resolve_name(target_name)

        def fatal(*arguments):
            original(*arguments)
            raise Killed

        with patch(target_name, fatal), suppress(Killed):
            self.read_the_inbox()

    @rule()
    def run(self):
        held = self.read_the_inbox()
        lines = (line for f in self.home.replaced.glob("*") for line in f.read_text().splitlines())
        copied = {(row["run_id"], row["minutes"]) for row in map(json.loads, lines)}
        assert self.seen.keys() - held.keys() - self.withdrawn <= copied
        assert {run for runs in self.files.values() for run in runs} <= held.keys()
        # A killed run may have moved one to an entry of its own before its file was withdrawn.
        assert all("@" in held[version] for version in self.withdrawn & held.keys())
        self.seen, self.withdrawn = held, set()

    def read_the_inbox(self):
        with self.home.exclusive(print):
            with open_store(self.home) as store:
                state = sync_source(store, INHOUSE, Request(self.home, Settings()))
                rows = store.execute("select run_id, minutes, entry from stated_runs").fetchall()
            state.clear_markers()
        assert len(rows) == len({row[:2] for row in rows})
        return {(run, minutes): entry for run, minutes, entry in rows}


TestHomes = pytest.mark.slow(Homes.TestCase)
TestHomes.settings = settings(
    max_examples=int(os.environ.get("HOMES", "6")), stateful_step_count=20
)
