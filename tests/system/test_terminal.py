"""What a newcomer sees first: the help, `trainrank` alone, and each answer on one screen."""

import re
import shlex

import pytest

from tests.commands import ask, screen_of
from tests.inhouse import write
from trainrank.cli.command_line import app
from trainrank.cli.jobs import JOBS, command_of

EXAMPLES = [example for own in JOBS.values() for example in own]
# These need no file of the user's, and change nothing.
ANSWERING = (
    "plan predict model rank scaling clusters cost upgrade explain size power layouts status"
)
QUESTIONS = [
    *(example for example in EXAMPLES if command_of(example) in ANSWERING.split()),
    *("rank", "model", "size", "compare", "size llama2-70b --load 200", "explain resnet"),
    "plan llama2_70b_lora --deadline 15min --accelerator H100,H200,B200",
    "predict llama2_70b_lora --accelerator H200,B200 --count 8,16,32,64,128,256,512",
]
PRIVATE_WORDS = r"\b(Of|Acc-min|Acc-h|Best Three|2× buys|for want of|by balance|goes most with)\b"


def test_the_help_has_every_command_under_a_job_and_with_an_example():
    shown = ask("--help").stdout
    assert sorted(map(command_of, EXAMPLES)) == sorted(app.commands)
    assert max(map(len, shown.splitlines())) <= 100
    for title, examples in JOBS.items():
        section = shown.partition(f"{title}:\n")[2].partition("\n\n")[0]
        assert re.findall(r"\$ trainrank (.*)", section) == list(examples)
    assert f"Example: trainrank {EXAMPLES[0]}" in ask(command_of(EXAMPLES[0]), "--help").stdout


def test_alone_it_says_how_to_fill_an_empty_home(home):
    assert "Nothing is published" in (shown := screen_of())
    assert ": trainrank run" in shown


def test_alone_it_says_what_the_home_holds(bundled):
    assert "MLPerf Training results 2,120" in (shown := screen_of())
    assert "Other published runs 3,840" in shown
    assert "Your prices none" in shown


@pytest.mark.parametrize("question", QUESTIONS)
def test_an_answer_fits_a_screen_in_whole_words(bundled, question):
    assert not re.search(PRIVATE_WORDS, screen_of(*shlex.split(question)))


@pytest.mark.parametrize("question", ["model 8B", "size", "rank", "scaling resnet", "compare"])
def test_a_next_step_can_be_pasted(bundled, question):
    printed = ask(*question.split()).stdout.replace("\\\n", " ")
    steps = re.findall(r"^To .*?:\s+trainrank (.*)", printed, re.M)
    assert steps
    assert [ask(*shlex.split(step)).exit_code for step in steps] == [0] * len(steps)


def test_a_next_step_stays_in_the_home_that_was_named(first_run, monkeypatch):
    # The option before the command sets this for the process.
    monkeypatch.setenv("TRAINRANK_HOME", "elsewhere")
    home = str(first_run[0].root)
    for words in (["model", "8B", "--home", home], ["--home", home, "model", "8B"]):
        assert f"trainrank --home {shlex.quote(home)}" in " ".join(
            ask(*words).stdout.replace("\\\n", "").split()
        )


def test_power_always_has_the_columns_of_a_sweep(bundled):
    def header(*words):
        return set(ask("power", *words, "--format", "csv").stdout.partition("\n")[0].split(","))

    assert "sweep_id" in (of_sweep := header("demo_1b"))
    # One has measured energy in place of a sweep, and the other has neither.
    assert header("resnet") > of_sweep == header("flux1")


def test_the_second_try_at_a_file_has_every_option_that_it_needs(home, tmp_path):
    file = write(tmp_path / "runs.csv", "network,time_per_epoch\nresnet50,3500\n")
    printed = ask("check", file).stdout.replace("\\\n", " ")
    (step,) = re.findall(r"^To try again.*?:\s+trainrank (.*)", printed, re.M)
    assert ask(*shlex.split(step)).stdout.startswith("Read 1 run.")


def test_ctrl_c_is_told_from_a_failure_by_its_exit_status(home, monkeypatch):
    def interrupted(_):
        raise KeyboardInterrupt

    monkeypatch.setattr("trainrank.answers.status.status", interrupted)
    assert ask("status").exit_code == 130
