"""One bad file never stops its round, and is always named."""

import os
import shutil

import pytest

from tests.rounds import START_MS, Round, node_power_log, run_log, small_round
from trainrank.sources.mlperf import round_reader as reader

BAD = "Acme/results/n1/llama31_405b"


def reasons(derived):
    return {row.file.partition("/")[2]: row.reason for row in derived["quarantine"].itertuples()}


def test_a_bad_document_costs_only_its_result(source, tables):
    made = small_round(source)
    faults = {
        "Acme/systems/n1.json": ("{", "not valid JSON"),
        "Acme/systems/n2.json": ("{}", "is missing"),
        "Acme/results/n3/llama31_405b/scaling.json": ("1.05", "not a JSON object"),
    }
    for path, (content, _) in faults.items():
        made.write(path, content)
    derived = tables()
    assert list(derived["results"].system) == ["n4"]
    assert reasons(derived).keys() == {*faults, *(f"Acme/results/n{n}/llama31_405b" for n in "123")}
    for path, (_, reason) in faults.items():
        assert reason in reasons(derived)[path]


def test_a_bad_value_is_quoted(source, tables):
    made = small_round(source)
    for system, nodes in {"word": "eight", "negative": "-1", "huge": "1e999"}.items():
        made.add(system, 100, number_of_nodes=nodes)
    made.add("unnamed", 100, accelerator_model_name="")
    made.write(f"{BAD}/scaling.json", '{"scaling_factor": 0}')
    expected = {
        "Acme/systems/word.json": 'node_count is "eight"; expected a whole number',
        "Acme/systems/negative.json": "node_count is -1; expected 1 to 1,000,000",
        "Acme/systems/huge.json": 'node_count is "1e999"; expected a whole number',
        "Acme/systems/unnamed.json": (
            "the system has accelerators, but accelerator_model_name is missing"
        ),
        BAD: "scaling_factor is 0.0; expected 0.1 to 10",
    }
    assert expected.items() <= reasons(tables()).items()


def test_a_bad_optional_value_costs_only_itself(source, tables):
    Round(source, "5.1").add("n1", 100, host_processor_core_count="many", number_of_nodes="1.0")
    derived = tables()
    assert derived["results"].host_processor_cores.isna().tolist() == [True]
    assert reasons(derived)["Acme/systems/n1.json"].endswith("left unknown")


def test_a_bad_log_counts_as_the_slowest_run(source, tables):
    made, logs = (
        Round(source, "5.1"),
        [b"", b"\0\xff" * 999, run_log(-5), run_log(1, start_ms=10**30)],
    )
    for number, content in enumerate(logs):
        made.write(made.add(f"n{number}", [10, 20, 30]) / "result_0.txt", content)
    derived = tables()
    assert derived["results"].minutes.tolist() == [30] * 4
    assert reasons(derived).keys() == {
        f"Acme/results/n{n}/llama31_405b/result_0.txt" for n in "0123"
    }


def test_a_garbled_event_is_named_with_its_line(source, tables):
    small_round(source).write(f"{BAD}/result_0.txt", run_log(1)[:-9])
    assert tables()["quarantine"].line.tolist() == [7]


def test_a_log_past_the_limit_is_refused(source, tables):
    os.truncate(small_round(source).path / BAD / "result_0.txt", reader.MAX_LOG_BYTES + 1)
    assert "larger than the limit" in reasons(tables())[f"{BAD}/result_0.txt"]


def test_energy_adds_nodes_and_is_unknown_if_one_is_unreadable(source, tables):
    made = small_round(source)
    for system in ("n1", "n2"):
        for run in range(3):
            power = f"Acme/results/{system}/llama31_405b/power/result_{run}"
            made.write(f"{power}/node_0.txt", node_power_log(1000, efficiency=0.5))
            made.write(f"{power}/node_1.txt", node_power_log(1500) if system == "n1" else "")
    energy = tables()["results"].set_index("system").energy_kj
    assert energy.dropna().to_dict() == {"n1": pytest.approx(2 * 120 * 60)}


def test_links_are_followed_within_the_round_only(source, tables, tmp_path):
    made = small_round(source)
    systems = made.path / "Acme/systems"
    shutil.move(systems / "n1.json", tmp_path / "outside.json")
    (systems / "n1.json").symlink_to(tmp_path / "outside.json")
    (systems / "n2.json").unlink()
    (systems / "n2.json").symlink_to("n3.json")
    (made.path / "Acme/results/n4/llama31_405b/scaling.json").symlink_to(tmp_path / "outside.json")
    (made.path / "Acme/results/n3/loop").symlink_to("loop")
    os.mkfifo(made.path / "Acme/results/n3/pipe")
    derived = tables()
    assert derived["results"].set_index("system").node_count.to_dict() == {"n2": 3, "n3": 3}
    assert "leads out of the round" in reasons(derived)["Acme/systems/n1.json"]
    assert {"Acme/results/n3/loop", "Acme/results/n3/pipe"} <= reasons(derived).keys()


def test_a_misplaced_folder_takes_its_benchmark_from_the_logs(source, tables):
    folder = Round(source, "5.1").add("n1", 100, "gpt3", start_ms=START_MS)
    for log in list(folder.iterdir()):
        log.rename(folder.parent / log.name)
    assert tables()["results"][["path", "workload"]].values.tolist() == [
        ["Acme/results/n1", "gpt3"]
    ]


def test_a_folder_without_logs_is_named(source, tables):
    small_round(source).write("Acme/results/n1/gpt3/result_0.txt.gz", b"")
    assert reasons(tables()) == {"Acme/results/n1/gpt3": "the folder has no result_*.txt logs"}


def test_text_that_is_not_unicode_is_spelt_out(source, tables):
    Round(source, "5.1").add("n1", 100, system_name="half \ud83d")
    assert tables()["results"].system_name.tolist() == ["half \\ud83d"]


@pytest.mark.parametrize(
    "path",
    [
        f"{BAD}/result_0.txt",
        f"{BAD}/scaling.json",
        f"{BAD}/power/result_0/node_0.txt",
        "Acme/systems/n1.json",
    ],
)
def test_a_git_lfs_pointer_is_named_as_one(source, tables, path):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 4200000\n"
    small_round(source).write(path, pointer)
    derived = tables()
    assert reasons(derived)[path].startswith("a Git LFS pointer")
    assert {"n2", "n3", "n4"} <= set(derived["results"].system)
