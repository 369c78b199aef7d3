"""What becomes of stored runs when their file is written over, and when the store is lost."""

import os
import shutil
import subprocess
import sys
from subprocess import PIPE

import duckdb
import pytest

from tests.commands import add_unseen, answer, ask
from tests.inhouse import FAULTS, write
from tests.telemetry import query_gpu_log
from trainrank.errors import UserError
from trainrank.warehouse.store import open_store

HEADER = "run_id,started_at,model,gpu,minutes\n"


def export(days, minutes=60):
    return HEADER + "".join(f"r{d},2026-01-{d:02} 10:00,w,1xT4,{minutes + d / 100}\n" for d in days)


def changes(derived):
    return derived["inhouse_changes"][["change", "run_count"]].to_numpy().tolist()


@pytest.mark.parametrize(
    ("later", "count", "expected"),
    [
        (export([21, 22]), 22, [["kept", 20]]),
        (export(range(2, 21)), 20, [["kept", 1]]),
        (export(range(1, 6)), 20, [["kept", 15]]),
        (export(range(1, 23)), 22, []),
        (export([*range(1, 9), *range(10, 21)]), 19, [["replaced", 1]]),
        (export(range(1, 21), minutes=70), 20, [["replaced", 20]]),
        (export(range(1, 21)).replace("\nr", "\nrenamed"), 20, [["replaced", 20]]),
    ],
    ids=["others", "rolling", "cut", "grown", "one deleted", "corrected", "renamed"],
)
def test_a_file_that_is_written_over(home, tables, later, count, expected):
    write(home.inbox / "nightly.csv", export(range(1, 21)))
    tables()
    write(home.inbox / "nightly.csv", later)
    derived = tables()
    assert (len(derived["inhouse_runs"]), changes(derived)) == (count, expected)


def test_the_copy_of_replaced_runs_reads_as_they_did(home, tables, caplog):
    write(home.inbox / "a.csv", export([1]))
    (before,) = tables()["inhouse_runs"].to_dict("records")
    write(home.inbox / "a.csv", export([1], minutes=5))
    (kept_as,) = tables()["inhouse_changes"].kept_as
    assert kept_as in caplog.text
    (copy,) = answer("check", home.root / kept_as)
    assert [copy[name] for name in ("run_id", "result_id", "minutes")] == [
        before[name] for name in ("run_id", "result_id", "minutes")
    ]


def test_other_options_replace_all_runs_and_finishing_replaces_none(home, tables):
    write(home.inbox / "a.csv", "gpu,t\n" + "".join(f"{n}xT4,{n}\n" for n in range(1, 6)))
    write(home.inbox / "b.csv", HEADER[:-1] + ",status\nr,2026-01-01 10:00,v,1xT4,1,running\n")
    for workload, unit in (("w", "seconds"), ("x", "hours")):
        options = f'[set]\nworkload = "{workload}"\n[map]\n{unit} = "t"\n'
        write(home.inbox / "a.csv.options.toml", options)
        derived = tables()
        write(home.inbox / "b.csv", HEADER + "r,2026-01-01 10:00,v,1xT4,9\n")
    assert (len(derived["inhouse_runs"]), changes(derived)) == (6, [["replaced", 5]])


def test_a_log_that_is_written_over_is_kept_and_one_that_grows_is_not(home, tables):
    for seconds in (30, 60):
        write(home.inbox / "gpus.csv", log := query_gpu_log([0.06], seconds=seconds))
        assert changes(tables()) == []
    write(home.inbox / "gpus.csv", log.replace("\n202", "\n203"))
    assert tables()["gpu_health"].run_id.nunique() == 2


@pytest.mark.parametrize("is_one_night", [False, True])
def test_of_two_versions_the_later_wins_however_often_they_are_read(home, tables, is_one_night):
    for name in ("export-9.csv", "export-10.csv"):
        shutil.copy(FAULTS / "pipeline" / name, home.inbox)
        _ = is_one_night or tables()
    for _ in range(2):
        derived = tables()
        assert list(derived["runs"].minutes) == [55]
        assert "export-10.csv came later than inbox/export-9.csv" in derived["warnings"].warning[0]
        (home.inbox / "export-9.csv").touch()


def test_the_last_row_of_a_growing_file_waits(home, tables):
    text = (FAULTS / "pipeline/grow_half_written.csv").read_text()
    for written, count in ((text[: text.rindex("\n") + 1], 20), (text, 20), (text + "2", 20)):
        write(home.inbox / "grow.csv", written)
        assert len((derived := tables())["runs"]) == count
    assert derived["quarantine"].line.tolist() == [22]
    write(home.inbox / "grow.csv", text + "21.5\n")
    assert (tables()["runs"].minutes.max(), changes(tables())) == (1221.5, [])


def test_a_stored_last_row_does_not_wait_when_an_editor_drops_the_line_break(home, tables):
    write(home.inbox / "a.csv", export([1, 2]))
    tables()
    write(home.inbox / "a.csv", export([1, 2]).replace("60.01", "60.0123").rstrip())
    assert sorted(tables()["runs"].minutes) == [60.0123, 60.02]


def test_two_price_lists_of_one_name_are_both_kept(home, tables):
    add_unseen(FAULTS / "cloud_a/vms.csv", set="provider=a")
    add_unseen(FAULTS / "cloud_b/vms.csv")
    prices = tables()["prices"].query("accelerator == 'H100'")
    assert dict(zip(prices.provider, prices.price_per_instance_hour, strict=True)) == {
        "a": 24,
        "cloud_b": 80,
    }
    ask("withdraw", FAULTS / "cloud_b/vms.csv")
    assert set(tables()["prices"].provider) == {"a"}


def test_a_price_list_that_is_edited_leaves_a_copy_each_time(home, tmp_path):
    for price in (1, 2, 3):
        add_unseen(write(tmp_path / "cloud.csv", f"gpu,price\nT4,{price}\n"))
    assert sorted(copy.read_text()[-2] for copy in home.replaced.iterdir()) == ["1", "2"]


def overwrite_the_middle(store):
    with store.open("r+b") as file:
        for offset in range(20_000, store.stat().st_size, 2**18):
            file.seek(offset)
            file.write(b"damage")


def recreate(store):
    store.unlink()
    duckdb.connect(store).close()


@pytest.mark.parametrize(
    "lose",
    [
        os.unlink,
        lambda store: os.truncate(store, 0),
        lambda store: os.truncate(store, store.stat().st_size // 2),
        lambda store: os.truncate(store, store.stat().st_size - 300_000),
        overwrite_the_middle,
        recreate,
    ],
    ids=["deleted", "emptied", "halved", "clipped", "overwritten", "recreated"],
)
def test_a_lost_store_is_restored(home, caplog, lose):
    with home.exclusive(print):
        with open_store(home) as store:
            store.execute("create table mine as select hash(range) as n from range(100000)")
        lose(home.store)
        with open_store(home) as store:
            assert store.sql("select count(distinct n) from mine").fetchall() == [(100_000,)]
    assert "restored it from" in caplog.text


def test_an_unchanged_store_is_not_copied_again_and_one_in_use_is_not_replaced(home):
    def backed_up():
        with home.exclusive(print), open_store(home):
            pass
        return home.store_backup.stat().st_ino

    assert backed_up() == backed_up()
    holder = f"import duckdb; c = duckdb.connect({str(home.store)!r}); print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", holder], stdin=PIPE, stdout=PIPE) as other:
        other.stdout.readline()
        with pytest.raises(UserError, match="Only the pipeline should use it"):
            backed_up()
        other.communicate(b"\n")
    assert not list(home.root.glob("damaged-*"))
