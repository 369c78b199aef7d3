"""From a round's logs to its results: the readers, the catalog and the SQL files together.

The tests share one build. Each has its own rounds, which the function above it writes.
"""

import json
from statistics import fmean, stdev

import pytest

from tests.rounds import START_MS, Round, event, node_power_log, run_log


@pytest.fixture(scope="module")
def derived(read_once):
    def write(_, source):
        for rounds in (metered, incomplete, renamed, counted, refiled, unusual):
            rounds(source)

    return read_once(write)


def of_rounds(table, *names):
    return table[table["round"].isin(names)]


TIMES = [9, 10, 11, 15, 40]


def metered(source):
    made = Round(source, "3.0")
    folder = made.add("a", TIMES, "resnet", number_of_nodes="2")
    (folder / "scaling.json").write_text(json.dumps({"scaling_factor": 1.1}))
    for run in range(5):
        made.write(folder / f"power/result_{run}/node_0.txt", node_power_log(1000 * (run + 1)))


def test_score_spread_cost_and_throughput(derived):
    (result,) = of_rounds(derived["results"], "3.0").itertuples()
    assert result.minutes == pytest.approx(12 * 1.1)
    assert result.minutes_sd == pytest.approx(stdev(TIMES) * 1.1)
    assert result.accelerator_minutes == pytest.approx(12 * 1.1 * 16)
    assert result.samples_per_second == pytest.approx(3072 / (12 * 60))
    assert result.energy_kj == pytest.approx(fmean([2 * 10, 3 * 11, 4 * 15]) * 60 * 1.1)
    runs = derived["runs"][derived["runs"].result_id == result.result_id]
    assert runs.is_scored.tolist() == [False, True, True, True, False]
    assert runs.minutes.tolist() == TIMES


def incomplete(source):
    made = Round(source, "2.1")
    made.add("one_missing", [1, 2, 3, 4], "resnet")
    made.add("two_missing", [1, 2, 3], "resnet")
    made.add("unet", list(range(1, 41)), "unet3d")
    made.write("Acme/results/unet/unet3d/result_0.txt", run_log(1, status="aborted"))


def test_too_few_runs_leave_no_score(derived):
    results = of_rounds(derived["results"], "2.1")
    assert results.set_index("system").minutes.to_dict() == {"one_missing": 3, "unet": 21.5}
    assert of_rounds(derived["quarantine"], "2.1").reason.tolist() == [
        "no score: 3 of 3 logs succeeded; resnet needs 4"
    ]


FILED = {
    ("1.1", "ssd"): "ssd",
    ("2.0", "ssd"): "retinanet",
    ("5.0", "retinanet"): "retinanet",
    ("10.0", "ssd"): "retinanet",
    ("0.7", "bert"): "bert_v0.7",
    ("1.0", "bert"): "bert",
    ("4.0", "gnn"): "rgat",
}


def renamed(source):
    for name, benchmark in FILED:
        Round(source, name).add("a", list(range(1, 11)), benchmark)


def test_workloads_follow_the_round(derived):
    results = of_rounds(derived["results"], *(name for name, _ in FILED))
    assert results.set_index(["round", "benchmark"]).workload.to_dict() == FILED


COUNTERS = {
    "a": ("resnet", {"epoch_num": 35}, 35 * 1_281_167),
    "b": ("bert", {"epoch_num": 2_700_000}, 2_700_000),
    "c": ("bert", {"epoch_num": 1}, 3_000_000),
    "d": ("unet3d", {"epoch_num": 2000}, 336_000),
    "e": ("unet3d", {"epoch_num": 336_000}, 336_000),
    "f": ("dlrm", {"epoch_num": 1.5}, 4_195_197_692 / 2),
    "g": ("dlrm", {"epoch_num": 15}, None),
    "h": ("gpt3", {"epoch_num": 2048 * 500}, 500),
    "i": ("stable_diffusion", {"step_num": 100, "epoch_num": 4}, 800),
    "j": ("minigo", {"epoch_num": 40}, None),
    "k": ("resnet", {"epoch_num": 35, "samples_count": 77}, 77),
}


def counted(source):
    made = Round(source, "3.1")
    for system, (benchmark, counters, _) in COUNTERS.items():
        log = (
            event("global_batch_size", value=8)
            + event("run_start")
            + event("eval_accuracy", **counters)
            + event("train_samples", value=3_000_000)
            + event("run_stop", START_MS + 9, status="success")
        )
        runs = 40 if benchmark == "unet3d" else 10
        for file in made.add(system, [1] * runs, benchmark).iterdir():
            file.write_text(log)


def test_samples_follow_each_workloads_counter(derived):
    samples = of_rounds(derived["results"], "3.1").set_index("system").samples_to_target
    assert samples.to_dict() == {system: case[2] for system, case in COUNTERS.items()}


def refiled(source):
    Round(source, "6.1").add("again", 10, start_ms=START_MS)
    first = Round(source, "6.0")
    first.add("a_plain", 10, start_ms=START_MS)
    first.add("equally_fast", 10)
    folder = first.add("measured", 10, start_ms=START_MS)
    first.write(folder / "power/result_1/node_0.txt", node_power_log(1000))


def test_logs_filed_again_count_once(derived):
    results = of_rounds(derived["results"], "6.0", "6.1").set_index("system")
    original = results.result_id["measured"]
    assert results.refiled_of.dropna().to_dict() == {"again": original, "a_plain": original}
    compared = of_rounds(derived["comparable_results"], "6.0", "6.1")
    assert sorted(compared.system) == ["equally_fast", "measured"]


def unusual(source):
    Round(source, "5.1").add("a", 10, division="Open")
    Round(source, "4.1").add("a", 10, accelerators_per_node="0", accelerator_model_name="N/A")


def test_open_results_are_kept_but_not_compared(derived):
    counts = [len(of_rounds(derived[name], "5.1")) for name in ("results", "comparable_results")]
    assert counts == [1, 0]


def test_processors_alone_have_no_accelerator_minutes(derived):
    results = of_rounds(derived["results"], "4.1")
    assert results.accelerator_count.tolist() == [0]
    assert results[["accelerator", "accelerator_minutes"]].isna().all(axis=None)


def test_ids_never_change(derived):
    assert "5.1-dc3fd44d0c/result_0.txt" in set(derived["runs"].run_id)
