"""Records and pasted output, on their way into runs and hosts."""

import shutil

import pytest

from tests import hosts as made
from tests.commands import add_unseen, ask
from tests.inhouse import read, write
from tests.telemetry import query_gpu_log
from tests.training_logs import megatron
from trainrank.sources.runs.inbox import withdraw
from trainrank.validation import records

CPU_HOST = {"nvidia-smi-q.txt": "", "linux.txt": made.linux().replace("/dev/nvidia0:present", "")}
RANKS = {"WORLD_SIZE": "16", "LOCAL_WORLD_SIZE": "8"}


def gpu_log(*utilizations):
    rows = (
        f"2026/01/01 00:00:{second:02}.000, {gpu}, 50, 300 W, {utilization} %\n"
        for second in range(0, 60, 5)
        for gpu, utilization in enumerate(utilizations)
    )
    return "timestamp, index, temperature.gpu, power.draw [W], utilization.gpu [%]\n" + "".join(
        rows
    )


def test_the_nodes_of_a_launch_make_one_run_and_a_relaunch_another(tmp_path):
    for start, status in ((made.START, 1), (made.START + 40, 0)):
        made.write_record(tmp_path / "job", 30, "n1", start=start, variables=RANKS)
        made.write_record(tmp_path / "job", 33, "n2", start=start + 2, exit_status=status)
    runs, problems = read(tmp_path / "job")
    names = ("run_id", "status", "hosts", "node_count", "accelerator_count", "minutes")
    assert [tuple(run[name] for name in names) for run in runs] == [
        ("job", "failed", "n1,n2", 2, 16, 0.55),
        ("job#2", "success", "n1,n2", 2, 16, 0.55),
    ]
    assert problems == []


@pytest.mark.parametrize(
    ("summary", "count"),
    [
        ({}, 8),
        ({"variables": {"CUDA_VISIBLE_DEVICES": "2,3"}}, 2),
        ({"variables": {"CUDA_VISIBLE_DEVICES": ""}}, 0),
        ({"command": ["torchrun", "--nproc_per_node", "4", "--nnodes=3", "train.py"]}, 12),
        ({"variables": {"SLURM_STEP_NUM_TASKS": "2", "SLURM_STEP_NUM_NODES": "2"}}, 16),
        ({"variables": {"SLURM_STEP_NUM_TASKS": "6", "SLURM_STEP_NUM_NODES": "2"}}, 6),
        ({"files": CPU_HOST}, 0),
        ({"files": {"linux.txt": CPU_HOST["linux.txt"]}}, 8),
        ({"files": {"gpus.csv": gpu_log(0, 0)}}, 0),
        ({"files": {"gpus.csv": gpu_log(99, 0)}}, 1),
        ({"set": ["accelerator_count=3"]}, 3),
    ],
)
def test_the_count_of_accelerators(tmp_path, summary, count):
    made.write_record(tmp_path / "job", 60, **summary)
    assert [run["accelerator_count"] for run in read(tmp_path / "job")[0]] == [count]


def test_a_gpu_that_no_tool_names_is_asked_for_and_makes_no_cpu_run(tmp_path):
    made.write_record(tmp_path / "job", 60, files=CPU_HOST | {"linux.txt": made.linux()})
    runs, (problem,) = read(tmp_path / "job")
    assert (runs, "add --set accelerator=" in problem) == ([], True)


def test_amd_gpus_are_named(tmp_path):
    listed = '{"gpu_data": [' + '{"asic": {"market_name": "AMD Instinct MI300X"}},' * 2 + "{}]}"
    made.write_record(tmp_path / "job", 60, files={"nvidia-smi-q.txt": "", "amd-smi.json": listed})
    ((run,), _) = read(tmp_path / "job")
    assert (run["accelerator"], run["accelerator_count"]) == ("AMD Instinct MI300X", 2)


def test_a_frameworks_output_gives_the_speed_that_its_log_would(tmp_path):
    log = megatron()
    made.write_record(tmp_path / "job", 600, files={"output.log": log}, exit_status=-15)
    ((recorded,), _) = read(tmp_path / "job")
    ((logged,), _) = read(write(tmp_path / "job.log", log), ["accelerator=H100"])
    same = ("workload", "tokens_per_second", "step_time_s", "accelerator_count", "status")
    assert [recorded[name] for name in same] == [logged[name] for name in same]


def test_a_killed_or_damaged_record_costs_only_itself(tmp_path):
    made.write_record(tmp_path / "all/killed", None, exit_status=None)
    write(made.write_record(tmp_path / "all/cut", 5) / "trainrank-record.json", '{"format": 1, "ho')
    runs, (problem,) = read(tmp_path / "all")
    assert [(run["run_id"], run["status"]) for run in runs] == [("killed", "unfinished")]
    assert "trainrank-record.json: damaged" in problem


def test_a_record_brings_its_telemetry_and_outlives_its_files(home, tables, tmp_path):
    gpus = query_gpu_log([0.06] * 7 + [0.12], seconds=300)
    made.write_record(tmp_path / "night", 300, files={"gpus.csv": gpus})
    add_unseen(tmp_path / "night")
    tables()
    shutil.rmtree(home.inbox / "night")
    derived = tables()
    (run,), (host,) = records(derived["inhouse_runs"]), records(derived["hosts"])
    assert (run["run_id"], run["energy_kj"] > 0, host["host"]) == ("night", True, "node01")
    assert records(derived["run_hosts"]) == [{"run_id": "night", "host_id": host["host_id"]}]
    assert set(derived["gpu_health"].host) == {"node01"}
    assert host["gpu_slowdown"] == "heat"
    withdraw(home, "night")
    assert tables()["hosts"].empty


def test_hosts_are_filed_alone_or_with_the_runs_on_their_accelerator(home, tables, tmp_path):
    drivers = enumerate(["550.1", "550.1", "535.2"])
    fleet = [write(tmp_path / f"n{n}.txt", made.smi_query(driver=d)) for n, d in drivers]
    assert ask("add", *fleet).exit_code == 0
    runs = write(tmp_path / "runs.csv", "run,model,gpu,tokens/s\nh,w,8xH100,9\na,w,8xA100,5\n")
    add_unseen(runs, fleet[0], write(tmp_path / "pci.txt", made.lspci(switch="+")))
    derived = tables()
    faults = derived["host_findings"].query("status == 'warn'")
    assert sorted(faults.check) == ["acs", "odd_node"]
    assert list(faults.query("check == 'odd_node'").host) == ["n2.txt"]
    assert list(derived["run_hosts"].run_id) == ["h"]
    add_unseen(runs, write(tmp_path / "pci.txt", made.lspci()))
    assert list(tables()["hosts"].acs.dropna()) == ["off"]


def test_a_table_that_quotes_a_kernel_option_stays_a_table(tmp_path):
    table = "model  gpu     kernel_options  tokens/s\nw      8xH100  iommu=pt        900\n"
    assert [run["tokens_per_second"] for run in read(write(tmp_path / "t.txt", table))[0]] == [900]


def test_a_connected_folder_brings_records_with_their_hosts(home, night, tmp_path):
    made.cloud_record(tmp_path / "records/slow", made.SLOW_CLOUD, 60, "beta")
    ask("connect", "folder", tmp_path / "records")
    derived = night()
    assert (list(derived["run_hosts"].run_id), list(derived["hosts"].acs)) == (
        ["slow"],
        ["redirects"],
    )


def test_only_a_cpu_run_may_count_no_accelerator(tmp_path):
    table = write(tmp_path / "t.csv", "model,gpu,gpus,minutes\nw,cpu,0,3\nw,H100,0,4\n")
    runs, (problem,) = read(table)
    assert ([run["minutes"] for run in runs], "unless the accelerator is CPU" in problem) == (
        [3],
        True,
    )
