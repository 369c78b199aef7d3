"""What the store keeps as files come, change and go."""

import shutil

import pytest

from tests.commands import add_unseen, answer, ask
from tests.inhouse import collect_env, wandb_folder, write
from trainrank.answers.api import Data
from trainrank.errors import UserError

HEADER = "model,gpu,gpus,minutes\n"
THREE = HEADER + "w,T4,1,100\nw,T4,2,55\nw,T4,4,30\n"


@pytest.fixture
def held(tables):
    def minutes_and_reasons():
        derived = tables()
        return sorted(derived["runs"].minutes), " ".join(derived["quarantine"].reason)

    return minutes_and_reasons


def add(*paths, values=()):
    return ask("add", *paths, *(f"--set={value}" for value in values)).exit_code


def withdraw(name):
    Data.locate(None).withdraw(name)


def test_copies_add_nothing_and_an_edit_replaces(home, held):
    write(home.inbox / "a.csv", THREE + "w,T4,4,30\n")
    write(home.inbox / "copy.tsv", THREE.replace(",", "\t"))
    write(home.inbox / "~$a.xlsx", "a lock file")
    assert held() == ([30, 30, 55, 100], "")
    (home.inbox / "copy.tsv").write_text(HEADER + "w,T4,2,55\n")
    write(home.inbox / "a.csv", HEADER + "w,T4,1,99\nw,T4,4,30\n")
    assert held() == ([30, 55, 99], "")


def test_a_later_export_completes_a_run(home, held):
    header = "run_id,start_time,status," + HEADER
    write(home.inbox / "z-monday.csv", header + "r,2025-01-01 09:30,RUNNING,w,T4,1,5\n")
    write(home.inbox / "a-tuesday.csv", header + "r,2025-01-01 09:30,FINISHED,w,T4,1,60\n")
    assert held() == ([60], "")
    for name, minutes in (("b", 1), ("c", 2)):
        write(home.inbox / name, header + f"baseline,2025-01-01,ok,w,T4,1,{minutes}\n")
    assert held() == ([1, 2, 60], "")


def test_a_damaged_file_keeps_its_last_good_rows(home, held):
    damages = ["", HEADER, THREE[:-2], THREE[:38], b"\0" * 9, "a,b\n1,2\n"]
    files = {home.inbox / f"{number}.csv": damaged for number, damaged in enumerate(damages)}

    def of_its_own(file, text):
        """Or the files would be copies of each other."""
        return text.replace("w,", f"{file.stem},") if isinstance(text, str) else text

    for file in files:
        write(file, of_its_own(file, THREE))
    held()
    for file, damaged in files.items():
        write(file, of_its_own(file, damaged))
    minutes, reasons = held()
    assert (minutes, reasons.count("keeps its 3 earlier runs")) == (sorted([30, 55, 100] * 6), 6)
    for file in files:
        write(file, of_its_own(file, HEADER + "w,T4,1,7\n"))
    assert held() == ([7] * 6, "")


def test_only_withdrawing_takes_runs_away(home, held):
    write(home.inbox / "a.csv", THREE)
    write(home.inbox / "junk", b"\0")
    held()
    shutil.rmtree(home.inbox)
    assert held() == ([30, 55, 100], "")
    write(home.inbox / "a.csv", HEADER + "w,T4,8,20\n")
    assert held() == ([20, 30, 55, 100], "")
    with pytest.raises(UserError, match=r"Did you mean a\.csv"):
        withdraw("a.cvs")
    withdraw("inbox/a.csv")
    assert held() == ([30, 55, 100], "")
    assert [path.read_text() for path in home.withdrawn.glob("*/*")] == [HEADER + "w,T4,8,20\n"]


def test_add_tells_an_edit_from_a_namesake_and_remembers_options(home, tmp_path, tables):
    first = write(tmp_path / "a/runs.csv", "model,minutes\nw,1\n")
    assert add(first) == 2
    assert list(home.inbox.iterdir()) == []
    assert add(first, write(tmp_path / "env", collect_env()), values=["provider=p"]) == 0
    assert add(write(first, "model,minutes\nw,2\n"), values=["cooling=air"]) == 0
    assert (home.withdrawn / "replaced/runs.csv").read_text().endswith("w,1\n")
    assert add(write(tmp_path / "b/runs.csv", HEADER + "w,T4,1,3\n")) == 0
    runs = tables()["inhouse_runs"].sort_values("minutes").fillna({"provider": ""})
    assert runs[["file", "minutes", "accelerator_count", "provider"]].to_numpy().tolist() == [
        ["inbox/runs.csv", 2, 4, "p"],
        ["inbox/runs-2.csv", 3, 1, ""],
    ]
    withdraw(tmp_path / "b/runs.csv")
    assert list(tables()["runs"].minutes) == [2]


def test_a_tracker_folder_is_filed_without_people(home, tmp_path, tables):
    folder = wandb_folder(tmp_path / "run-20250102_030405-abc")
    (checked,) = answer("add", folder)
    (stored,) = tables()["inhouse_runs"].to_dict("records")
    assert [stored[name] for name in ("result_id", "other")] == [
        checked[name] for name in ("result_id", "other")
    ]
    assert not [f for f in home.root.rglob("*") if f.is_file() and b"someone" in f.read_bytes()]


def test_bad_options_beside_a_file_keep_its_rows(home, held):
    write(home.inbox / "a.csv", THREE)
    held()
    write(home.inbox / "a.csv.options.toml", "[set]\nprovidr = 'x'\n")
    minutes, reasons = held()
    assert (minutes, "Did you mean provider" in reasons) == ([30, 55, 100], True)


def test_check_reads_as_add_does_and_prints_one_kind_of_row(home, tmp_path):
    runs = write(tmp_path / "runs.csv", "model,batch,t\nw,64,0.5\n")
    prices = [
        write(tmp_path / f"{name}.csv", f"{heading},gpu,price\n{name}cloud,T4,1\n")
        for name, heading in (("a", "Vendor"), ("b", "Cluster"))
    ]
    add_unseen(runs, set="accelerator=1xT4", map="seconds=t")
    (run,) = answer("check", runs, "--map", "step_seconds=t")
    assert (run["accelerator"], run["minutes"], run["samples_per_second"]) == (
        "T4",
        None,
        pytest.approx(128),
    )
    assert len(answer("check", runs, *prices)) == 1
    assert [row["provider"] for row in answer("add", *prices)] == ["acloud", "bcloud"]
    withdraw("a.csv")
    assert [path.name for path in home.prices.glob("*.csv")] == ["b.csv"]
