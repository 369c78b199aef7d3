"""From a team's files to its results: the readers, the catalog and the SQL files together."""

import shutil

import pytest

from tests.inhouse import write
from tests.modelled import SPECIFICATIONS
from tests.rounds import Round, node_power_log, run_log, small_round
from trainrank.models.regression.fitting import fit_regressions
from trainrank.models.regression.observations import with_terms

# Most tests share one inbox, in which each has a file and workloads of its own.
INBOX = {
    "repeats": "run,model,gpu,gpus,minutes,power,micro_batch\n"
    "a,w,H100 SXM 80GB,8,10,500,1\na,W,NVIDIA H100 80GB HBM3,8,11,500,1\n"
    "b,w,H100 SXM 80GB,8,OOM,,2\n",
    "vague": "model,gpu,gpus,minutes,link_gb_s,memory_gb\nv,h100_80gb,8,1,,\nv,Tesla V100,8,2,50,\n"
    "v,A100 PCIe,8,3,,40\nv,Acme Z,8,4,,\n",
    "lengths": "model,gpu,gpus,seq_len,tokens/s,minutes\nt,T4,1,2048,100,1\nt,T4,2,2048,190,50\n"
    "t,T4,4,,300,9\nt,T4,1,8192,60,1\n",
    "rates": "model,gpu,gpus,lr,minutes,seed\nrates,T4,1,1,10,0\nrates,T4,1,2,20,0\n",
    "epochs": "model,gpu,gpus,epochs,minutes\nlonger,T4,1,1,10\nlonger,T4,2,3,20\n",
    "mixed": "model,gpu,gpus,tokens/s,minutes\nmixed,T4,1,5,\nmixed,T4,2,,20\n",
    "benchmarks": "model,gpu,gpus,minutes\nresnet,T4,1,5\nllama2_70b_lora,T4,1,5\n",
    "power": "model,gpu,tokens/s,power_cap,power\n"
    "l-8,8xT4,1,50,100\nl_8,8xT4,1,70,75\nl8,8xT4,1,,\n",
    "links": "model,gpu,minutes\nk,2xH100 PCIe,1\nk,2xH200 NVL,1\nk,2xB200,1\nk,2xT4,1\n",
}


@pytest.fixture(scope="module")
def made(read_once):
    def fill_inbox(home, _):
        for name, table in INBOX.items():
            write(home.inbox / f"{name}.csv", table)
        for number, minutes in enumerate([10, 20]):
            write(home.inbox / f"logs/{number}.log", run_log(minutes, benchmark="bert"))
        write(home.inbox / "logs.options.toml", "[set]\naccelerator = '8xT4'\n")

    return read_once(fill_inbox)


@pytest.fixture
def derive(home, tables):
    def from_table(text):
        write(home.inbox / "runs.csv", text)
        return tables()

    return from_table


def rows(frame, *names):
    chosen = frame[list(names)].sort_values(list(names)).astype(object)
    return [tuple(row) for row in chosen.where(chosen.notna(), None).to_numpy()]


def of(table, *workloads):
    return table[table.workload.isin(workloads)]


def test_repeats_make_one_result_and_failures_are_kept(made):
    assert rows(of(made["results"], "w"), "minutes", "run_count", "energy_kj", "energy_scope") == [
        (10.5, 2, 8 * 500 * 10.5 * 60 / 1000, "accelerators")
    ]
    failed = made["runs"].set_index("run_id").loc[["b"]]
    assert rows(failed, "status", "failure", "result_id") == [("failed", "out_of_memory", None)]


def test_a_vague_accelerator_keeps_shared_specifications_and_a_column_overrides(made):
    results = of(made["results"], "v")
    assert rows(results, "minutes", "accelerator", "memory_gb", "tdp_w") == [
        (1, "H100-80GB", 80, None),
        (2, "V100", None, None),
        (3, "A100-PCIe-40GB", 40, 250),
        (4, "Acme Z", None, None),
    ]
    assert rows(results[results.minutes == 2], "link_gb_s", "tensor_cores") == [(50, 640)]
    assert list(made["unknown_names"].name) == ["Acme Z"]


def test_different_work_is_told_apart_and_throughput_ranks(made):
    assert rows(of(made["workloads"], "t", "t_seq8192"), "workload", "measure", "result_count") == [
        ("t", "tokens_per_second", 3),
        ("t_seq8192", "tokens_per_second", 1),
    ]
    ranked = of(made["ranked_configurations"], "t")
    assert ranked.groupby("objective").accelerator_count.agg(list).to_dict() == {
        "balanced": [2, 1, 4],
        "efficiency": [1, 2, 4],
        "time": [4, 2, 1],
    }


@pytest.mark.parametrize(
    ("workload", "warning"),
    [
        ("rates", "They differ in lr;"),
        ("longer", "differ in length"),
        ("mixed", "which 1 of its results lack"),
        ("resnet_inhouse", "--set is_benchmark=true"),
        ("llama2_70b_lora", "fewer than 9 runs"),
    ],
)
def test_warnings(made, workload, warning):
    (given,) = of(made["warnings"], workload).warning
    assert warning in given


def test_a_nodes_power_and_a_near_namesake_are_warned_of(made):
    assert rows(of(made["warnings"], "l-8", "l_8", "l8"), "workload", "kind") == [
        ("l-8", "excess_power"),
        ("l-8", "similar_name"),
        ("l_8", "similar_name"),
    ]


def test_a_result_has_a_bridge_if_its_accelerator_has(made):
    is_bridge = made["accelerators"].set_index("accelerator").link_is_bridge
    results = of(made["comparable_results"], "k")
    assert list(is_bridge[results.accelerator]) == list(results.link_is_bridge)
    assert results.link_is_bridge.sum() == 2


def test_loose_logs_take_their_hardware_from_options(made):
    assert rows(of(made["results"], "bert"), "minutes", "accelerator_count") == [(15, 8)]


def test_only_declared_runs_join_a_benchmark(derive, source):
    small_round(source)
    made = derive(
        "model,gpu,gpus,minutes,tokens/s,is_benchmark\nLlama3.1-405B,T4,16,60,,yes\n"
        "llama31_405b,T4,2,1,,\nllama31_405b,T4,4,,5,yes\n"
    )
    ranked = made["ranked_configurations"]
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


def test_own_workloads_get_regressions_of_their_own(derive):
    names = ["T4", "A10", "A30", "L4", "L40S", "MI300X"]
    table = "".join(f"w,{name},{n},{n * (9 + i)}\n" for i, name in enumerate(names) for n in (1, 2))
    made = derive(f"model,gpu,gpus,samples/s\n{table}")
    observations = with_terms(made["observations"], made["comparable_results"], SPECIFICATIONS)
    models = fit_regressions(observations, SPECIFICATIONS[:1])["regression_summaries"]
    assert rows(models[models.observations > 0], "source", "workload", "observations") == [
        ("inhouse", "pooled", 12),
        ("inhouse", "w", 12),
    ]
