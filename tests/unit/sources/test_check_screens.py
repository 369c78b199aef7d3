"""What `check`, `add` and `connect` show: the reading, the problems, and a step that works."""

import shlex

import pytest

from tests import hosts as made
from tests.commands import ask, details_of, screen_of
from tests.inhouse import write
from tests.telemetry import query_gpu_log

TITAN = "2025-03-04 00:44:44,441 - root - INFO - step: 19  loss:  3.4  memory: 68.57GiB(86.69%)"
TITAN += "  tps: 6,785  mfu: 39.73%\n"


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def last_command(*arguments):
    """The words of the last step that a command suggests, as a shell would read them."""
    return shlex.split(ask(*arguments).stdout.rpartition("trainrank ")[2].partition("\n")[0])


def test_check_shows_the_reading_and_its_step_adds_the_same(tmp_path):
    write(tmp_path / "my runs.csv", "model,t,note\nw,600,a\nw,660,b\n")
    words = ("my runs.csv", "--set", "accelerator=8xH100", "--map", "seconds=t")
    shown = screen_of("check", *words)
    assert "w 8 × H100 2 10.0–11.0 minutes" in shown
    assert 'the time of a run from "t" (in s)' in shown
    assert "(unused, but stored) note" in details_of("check", *words)
    assert last_command("check", *words) == ["add", *words]
    added = screen_of("add", *words)
    assert "Added 1 file, for the next run" in added
    assert "trainrank run" in added
    write(tmp_path / "my runs.csv", "model,t\nw,500\n")
    assert "in place of 1 earlier version" in screen_of("add", *words)


def test_problems_come_first_and_those_without_room_are_counted(tmp_path):
    bad = "".join(f"w,8xH100,x{number}\n" for number in range(30))
    write(tmp_path / "r.csv", f"model,gpu,tokens/s\nw,8xH100,1000\nv,8xH100,1e15\n{bad}")
    shown = screen_of("check", "r.csv")
    assert "with 30 problems and 1 implausible run" in shown
    assert 'line 4: tokens_per_second is "x0"' in shown
    assert "repeat this command with --set confirmed=true" in shown
    assert "more warnings" in shown
    assert '"x29"' in details_of("check", "r.csv")


def test_a_rate_of_one_gpu_asks_for_their_count_and_not_for_a_speed(tmp_path):
    write(tmp_path / "titan.log", TITAN)
    shown = screen_of("add", "titan.log")
    assert ("Nothing was added" in shown, "measure of speed" in shown) == (True, False)
    again = last_command("add", "titan.log")
    assert "8 × H100 1 54,280 tokens/s" in screen_of(*again)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (query_gpu_log([0.06] * 8, seconds=20), "Read 8 logged GPUs. GPU Mean (°C)"),
        ("provider,gpu,price per gpu hour\nacme,H100,$2.50\n", "2.50 USD"),
        (made.smi_query(brake="Active"), "trainrank diagnose file.txt"),
    ],
    ids=["telemetry", "prices", "host"],
)
def test_other_kinds_of_file_fit_a_screen(tmp_path, text, words):
    write(tmp_path / "file.txt", text)
    assert words in screen_of("check", "file.txt")


def test_many_files_do_not_fill_the_screen(tmp_path):
    names = [f"run-{number}.csv" for number in range(40)]
    for name in names:
        write(tmp_path / name, f"model,gpu,minutes\n{name[:-4]},8xH100,10\n")
    assert "trainrank add FILES" in screen_of("check", *names)


@pytest.mark.slow
def test_connect_shows_the_trial_and_then_lists_it(tmp_path):
    assert "Nothing is connected" in screen_of("connect")
    write(tmp_path / "logs/titan.log", TITAN)
    assert "--set accelerator=8xH100" in screen_of("connect", "folder", "logs")
    shown = screen_of("connect", "folder", "logs", "--set", "accelerator=4xH100")
    assert "Connected as logs" in shown
    assert "4 × H100 1 27,140 tokens/s" in shown
    assert "Every run pulls from 1 source" in screen_of("connect")
    assert ask("connect", "logs", "--remove").exit_code == 0
