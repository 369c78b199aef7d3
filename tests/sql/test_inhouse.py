"""From in-house runs to results."""

import shutil

import pytest

from tests.inhouse import write
from tests.modelled import SPECIFICATIONS
from tests.rounds import Round, node_power_log, run_log, small_round
from trainrank.models.planning.requirements import has_bridge
from trainrank.models.ranking.model import cluster_and_rank
from trainrank.models.regression.fitting import fit_regressions
from trainrank.validation import records


@pytest.fixture
def derive(home, tables):
    def from_table(text):
        write(home.inbox / "runs.csv", text)
        return tables()

    return from_table


def rows(frame, *names):
    chosen = frame[list(names)].sort_values(list(names)).astype(object)
    return [tuple(row) for row in chosen.where(chosen.notna(), None).to_numpy()]


def test_repeats_make_one_result_and_failures_are_kept(derive):
    made = derive(
        "run,model,gpu,gpus,minutes,power,micro_batch\n"
        "a,w,H100 SXM 80GB,8,10,500,1\na,W,NVIDIA H100 80GB HBM3,8,11,500,1\n"
        "b,w,H100 SXM 80GB,8,OOM,,2\n"
    )
    assert rows(made["results"], "minutes", "run_count", "energy_kj", "energy_scope") == [
        (10.5, 2, 8 * 500 * 10.5 * 60 / 1000, "accelerators")
    ]
    failed = made["runs"].set_index("run_id").loc[["b"]]
    assert rows(failed, "status", "failure", "result_id") == [("failed", "out_of_memory", None)]


def test_a_vague_chip_keeps_shared_specifications_and_a_column_overrides(derive):
    made = derive(
        "model,gpu,gpus,minutes,link_gb_s,memory_gb\nw,h100_80gb,8,1,,\nw,Tesla V100,8,2,50,\n"
        "w,A100 PCIe,8,3,,40\nw,Acme Z,8,4,,\n"
    )
    results = made["results"]
    assert rows(results, "minutes", "accelerator", "memory_gb", "tdp_w") == [
        (1, "H100-80GB", 80, None),
        (2, "V100", None, None),
        (3, "A100-PCIe-40GB", 40, 250),
        (4, "Acme Z", None, None),
    ]
    assert rows(results[results.minutes == 2], "link_gb_s", "tensor_cores") == [(50, 640)]
    assert list(made["unknown_names"].name) == ["Acme Z"]


def test_different_work_is_told_apart_and_throughput_ranks(derive):
    made = derive(
        "model,gpu,gpus,seq_len,tokens/s,minutes\nw,T4,1,2048,100,1\nw,T4,2,2048,190,50\n"
        "w,T4,4,,300,9\nw,T4,1,8192,60,1\n"
    )
    assert rows(made["workloads"], "workload", "measure", "result_count") == [
        ("w", "tokens_per_second", 3),
        ("w_seq8192", "tokens_per_second", 1),
    ]
    ranked = cluster_and_rank(made, 5, 0.9)["ranked_configurations"].query("workload == 'w'")
    assert ranked.groupby("objective").accelerator_count.agg(list).to_dict() == {
        "balanced": [2, 1, 4],
        "efficiency": [1, 2, 4],
        "time": [4, 2, 1],
    }


@pytest.mark.parametrize(
    ("table", "warning"),
    [
        ("lr,minutes,seed\nw,T4,1,1,10,0\nw,T4,1,2,20,0", "They differ in lr;"),
        ("epochs,minutes\nw,T4,1,1,10\nw,T4,2,3,20", "differ in length"),
        ("tokens/s,minutes\nw,T4,1,5,\nw,T4,2,,20", "which 1 of its results lack"),
        ("minutes\nresnet,T4,1,5", "--set is_benchmark=true"),
        ("minutes\nllama2_70b_lora,T4,1,5", "fewer than 9 runs"),
    ],
)
def test_warnings(derive, table, warning):
    (given,) = derive(f"model,gpu,gpus,{table}\n")["warnings"].warning
    assert warning in given


def test_only_declared_runs_join_a_benchmark(derive, source):
    small_round(source)
    made = derive(
        "model,gpu,gpus,minutes,tokens/s,is_benchmark\nLlama3.1-405B,T4,1,60,,yes\n"
        "llama31_405b,T4,2,1,,\nllama31_405b,T4,4,,5,yes\n"
    )
    ranked = cluster_and_rank(made, 5, 0.9)["ranked_configurations"]
    public = ranked.query("workload == 'llama31_405b' and objective == 'time'")
    assert list(public.is_verified) == [True, True, False, True, True]
    assert rows(made["workloads"], "workload", "inhouse_count") == [
        ("llama31_405b", 1),
        ("llama31_405b_inhouse", 2),
    ]


def test_own_logs_score_as_the_same_logs_do_in_a_round(home, source, tables):
    made = Round(source, "5.1")
    folder = made.add("box", [9, 10, 14, 30])
    made.write("Acme/results/box/llama31_405b/scaling.json", '{"scaling_factor": 1.1}')
    write(folder / "result_3.txt", "it crashed before its first event")
    for number in range(3):
        write(folder / f"power/result_{number}/node_0.txt", node_power_log(5000))
    shutil.copytree(made.path / "Acme", home.inbox / "ours")
    results = tables()["results"].set_index("source")
    measures = ["minutes", "samples_per_second", "energy_kj", "final_loss", "accelerator_count"]
    assert results.minutes["inhouse"] == pytest.approx(12 * 1.1)
    assert list(results.loc["inhouse", measures]) == pytest.approx(
        list(results.loc["mlperf", measures])
    )
    assert results.refiled_of.isna().all()


def test_loose_logs_take_their_hardware_from_options(home, tables):
    for number, minutes in enumerate([10, 20]):
        write(home.inbox / f"logs/{number}.log", run_log(minutes, benchmark="bert"))
    write(home.inbox / "logs.options.toml", "[set]\naccelerator = '8xT4'\n")
    assert rows(tables()["results"], "workload", "minutes", "accelerator_count") == [
        ("bert", 15, 8)
    ]


def test_own_workloads_get_regressions_of_their_own(derive):
    chips = ["T4", "A10", "A30", "L4", "L40S", "MI300X"]
    table = "".join(f"w,{chip},{n},{n * (9 + i)}\n" for i, chip in enumerate(chips) for n in (1, 2))
    observations = derive(f"model,gpu,gpus,samples/s\n{table}")["observations"]
    models = fit_regressions(observations, SPECIFICATIONS[:1])["regression_summaries"]
    assert rows(models[models.observations > 0], "source", "workload", "observations") == [
        ("inhouse", "pooled", 12),
        ("inhouse", "w", 12),
    ]


def test_a_nodes_power_and_a_near_namesake_are_warned_of(derive):
    made = derive(
        "model,gpu,tokens/s,power_cap,power\nl-8,8xT4,1,70,500\nl_8,8xT4,1,70,75\nl8,8xT4,1,,\n"
    )
    assert rows(made["warnings"], "workload", "kind") == [
        ("l-8", "excess_power"),
        ("l-8", "similar_name"),
        ("l_8", "similar_name"),
    ]


def test_sql_and_python_agree_on_which_links_are_bridges(derive):
    made = derive("model,gpu,minutes\nw,2xH100 PCIe,1\nw,2xH200 NVL,1\nw,2xB200,1\nw,2xT4,1\n")
    chips = {chip["accelerator"]: chip for chip in records(made["accelerators"])}
    results = made["comparable_results"]
    assert [has_bridge(chips[name]) for name in results.accelerator] == list(results.link_is_bridge)
    assert results.link_is_bridge.sum() == 2
