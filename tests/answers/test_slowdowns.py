"""From files of runs to what `status` and an event say of their slowdowns."""

import json
import shutil
from dataclasses import replace
from datetime import timedelta

import pytest

import trainrank
from tests.commands import answer, ask, details_of, screen_of
from tests.histories import nightly_csv
from tests.homes import empty_home
from tests.inhouse import write
from tests.modelled import Derived
from tests.publications import published_whole
from trainrank.home import Home
from trainrank.warehouse.store import scratch_store

# The first two are the figures of real runs; the first of them used TCP between its nodes.
MODELLED = """\
run_id,workload,base_model,gpu,gpus,tensor_parallel,precision,batch_size,sequence_length,tokens/s
tcp,llama_a,llama-3.1-8b,A100,8,4,bf16,32,1024,4063
sound,llama_b,llama-3.1-8b,B200,8,1,fp8,128,8192,242280
tcp_again,llama_a,llama-3.1-8b,A100,8,4,bf16,32,1024,4063
slow_too,llama_a,llama-3.1-8b,A100,8,4,bf16,64,1024,4100
slow_still,llama_a,llama-3.1-8b,A100,8,4,bf16,128,1024,4200
no_layout,llama_a,llama-3.1-8b,A100,8,3,bf16,32,1024,4000
"""
TABLES = ("slowdowns", "results", "inhouse_runs", "quarantine", "warnings", "host_findings")
TABLES += ("rounds", "inference_rounds", "unknown_names")


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """A home whose publication has just what `status` reads."""
    with pytest.MonkeyPatch.context() as patch, scratch_store() as store:
        home = empty_home(tmp_path_factory.mktemp("slowdowns"), patch)
        write(home.inbox / "nightly.csv", nightly_csv())
        write(home.inbox / "llama.csv", MODELLED)
        derived = Derived(home, store)
        derived.build.make(*TABLES)
        derived.build.schemas = {name: derived.build.schemas[name] for name in TABLES}
        with published_whole(home, derived):
            yield home.root


def test_status_names_the_date_and_both_drivers_and_stays_brief(root):
    text = screen_of("status", "--home", root)
    assert "nightly on 8 × L40S is 8% slower since 2025-03-19" in text
    assert "6 runs against 18), associated with driver_version 550.54.15 → 560.35.03." in text
    assert (text.count("below the forecast"), "shows 4 slowdowns" in text) == (2, True)
    assert "1 more slowdown;" in details_of("status", "--home", root)


def test_a_failure_and_a_hold_do_not_push_slowdowns_off_the_screen(root, tmp_path):
    home = Home(shutil.copytree(root, tmp_path / "home", symlinks=True))
    home.hold.touch()
    message = "\n".join(f"Check {number} of the data failed." for number in range(30))
    home.last_run.write_text(json.dumps({"state": "failed", "message": message}))
    text = screen_of("status", "--home", home.root)
    for words in ("The last run failed", "Check 0", "held by a rollback", "8% slower since"):
        assert words in text
    assert "To let runs replace it again: trainrank --home" in text
    assert "rollback --release" in text
    assert "Check 29" in details_of("status", "--home", home.root)
    assert ask("status", "--home", home.root).exit_code == 1


def test_each_slow_result_has_one_row_and_no_run_vouches_for_another(root):
    (state,) = answer("status", "--home", root)
    short = {r["first_slow_run_id"]: r for r in state["slowdowns"] if r["kind"] == "below_forecast"}
    assert short.keys() == {"tcp", "slow_too", "slow_still"}
    assert (short["tcp"]["runs_after"], short["tcp"]["measured"]) == (2, 4063)
    assert 0.6 < short["tcp"]["speed_loss_low"] < short["tcp"]["speed_loss"]
    assert trainrank.open(root).status().rows[0]["slowdowns"] == state["slowdowns"]


def test_a_slowdown_is_announced_once_unless_a_later_one_takes_its_id(root):
    # Here, so that only the process that runs this test loads Prefect.
    from trainrank.tasks.events import is_new

    slower, short, *_ = trainrank.open(root).status().records[0].slowdowns
    announced = {row.slowdown_id: str(row.found_at) for row in (slower, short)}

    def moved(days):
        return replace(slower, last_normal_at=slower.last_normal_at + timedelta(days))

    assert [is_new(row, {}) for row in (slower, short)] == [True, True]
    assert not any(is_new(row, announced) for row in (short, slower, moved(-5), moved(2)))
    assert is_new(moved(10), announced)
