"""Has a released trainrank write a home from made-up files, and packs it with its answers.

python -m tests.releases.record PROGRAM ARCHIVE, where PROGRAM is that release's `trainrank`.
"""

import json
import os
import shlex
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.inhouse import collect_env, wandb_folder, write
from tests.remotes import GitServer, commit, serving
from tests.rounds import Round, node_power_log
from tests.telemetry import query_gpu_log

EXAMPLES = Path(__file__).parents[2] / "examples"
# One for each shape of row that a command prints.
QUESTIONS = (
    "rank",
    "rank llama31_405b --all",
    "rank demo_7b --by cost",
    "clusters llama31_405b",
    "scaling llama31_405b --from 16",
    "explain demo_7b",
    "predict llama31_405b --accelerator B200 --count 32",
    "predict demo_7b --accelerator H200 --count 16 --tokens 1B",
    "plan llama31_405b --deadline 2d",
    "plan demo_7b --tokens 10B --deadline 1d --parameters 7B",
    "compare",
    "compare slow",
    "compare north south",
    "power demo_1b --budget 50kW",
    "power llama31_405b",
    "layouts",
    "health --power 500W",
    "query 'select workload, result_count from workloads'",
    "status",
    "check HOME/inbox/made_up_runs.csv",
    "check HOME/inbox/gpus.csv",
    "check HOME/prices/made_up_prices.csv",
    "check HOME/inbox/sites.csv.env-1",
)
# Every setting of a run has a value here, so that each one's part in the ids is recorded.
EVERY_SETTING = {
    **{"workload": "full", "accelerator": "H100 SXM5 80GB", "accelerator_count": 16},
    **{"node_count": 2, "system": "rack", "minutes": 30, "global_batch_size": 64},
    **{"micro_batch_size": 2, "tensor_parallel": 2, "pipeline_parallel": 2, "context_parallel": 2},
    **{"expert_parallel": 1, "precision": "bf16", "provider": "lab", "hypervisor": "KVM"},
    **{"dataset": "c4", "sequence_length": 2048, "epochs": 1, "steps": 100, "optimizer": "adam"},
    **{"gradient_accumulation": 4, "activation_checkpointing": "yes", "data_parallel": 2},
    **{"sharding": "zero1", "power_cap_w": 600, "clock_mhz": 1700, "variant": "v", "tdp_w": 700},
    **{"vendor": "NVIDIA", "architecture": "Hopper", "memory_gb": 80, "tensor_cores": 528},
    **{"memory_bandwidth_gb_s": 3000, "fp16_tflops": 900, "bf16_tflops": 900, "link_gb_s": 900},
    **{"fp8_tflops": 1800, "fp4_tflops": 3600, "host_processor": "EPYC", "cooling": "air"},
    **{"host_processors_per_node": 2, "host_processor_cores": 64, "host_memory_gb": 1024},
    **{"network_fabric": "infiniband", "network_gbit_s": 400, "stated_power_w": 650},
    **{"framework": "pytorch", "framework_version": "2.10", "container_version": "25.01"},
    **{"cuda_version": "12.8", "cuda_driver_version": "570.1", "driver_version": "570.2"},
    **{"cudnn_version": "9.1", "nccl_version": "2.21", "rocm_version": "6.0", "mfu": 0.4},
    **{"kernel_version": "6.8", "operating_system": "Ubuntu 24.04", "scaling_factor": 1},
    **{"samples_per_second": 3.5, "tokens_per_second": 7168, "average_power_w": 550},
    **{"final_loss": 2.5, "energy_kj": 16000, "started_at": "2026-01-02", "remark": "é"},
}


def words_of(question, home):
    return [word.replace("HOME", str(home)) for word in shlex.split(question)]


def write_rounds(source):
    old, new = Round(source, "5.0"), Round(source, "5.1")
    for nodes in (1, 2, 4, 16):
        old.add(f"h{nodes}", 800 / nodes**0.9, number_of_nodes=str(nodes))
    folder = new.add("tuned", 300, number_of_nodes="2")
    for run in range(3):
        new.write(folder / f"power/result_{run}/node_0.txt", node_power_log(9000))
    new.add("peer", 305, number_of_nodes="2")
    new.add("slow", 600, number_of_nodes="2", framework="JAX 0.4")
    new.add("novel", 90, accelerator_model_name="Acme Zeta")
    commit(old)
    commit(new)


def write_own_files(folder):
    """Each is the arguments of one `add`."""
    sites = "model,gpus,cloud,nccl,tokens/s\n" + "".join(
        f"pair,4,{site},{nccl},{speed + wobble}\n"
        for site, nccl, speed in (("north", "2.18", 1000), ("south", "2.21", 1200))
        for wobble in (0, 3, 7)
    )
    full = "\n".join(",".join(map(str, row)) for row in (EVERY_SETTING, EVERY_SETTING.values()))
    gpus = write(folder / "gpus.csv", query_gpu_log([0.06, 0.06, 0.12], seconds=300))
    return [
        *([example] for example in sorted(EXAMPLES.glob("*.csv"))),
        [write(folder / "sites.csv", sites), write(folder / "host.txt", collect_env())],
        [gpus, "--set", "run_id=a1"],
        [wandb_folder(folder / "run-20250102_030405-abc")],
        [write(folder / "removed.csv", f"{full}\nfull,T4,many\n")],
    ]


def write_home(program, scratch):
    home = scratch / "home"

    def call(*words):
        command = [program, *words, "--home", home]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    write_rounds(scratch / "source")
    for arguments in write_own_files(scratch / "own"):
        call("add", *arguments)
    with serving(GitServer(scratch / "source")) as server:
        os.environ.update(TRAINRANK_MLPERF_SOURCE=server.url, TRAINRANK_BUNDLED="false")
        call("run")
        # From here on, the store alone holds its run.
        (home / "inbox/removed.csv").unlink()
        write(home / "inbox/late.csv", "model,gpu,tokens/s\ndemo_7b,8xB200,200000\n")
        call("run")
    answers = {q: json.loads(call(*words_of(q, home), "--format", "json")) for q in QUESTIONS}
    write(home / "answers.json", json.dumps(answers))
    return home


def pack(home, archive):
    """Without Prefect's history, the older publication, and the report's megabyte of Vega."""
    (older,) = set(home.glob("published/*")) - {(home / "latest").resolve()}

    def kept(member):
        is_left_out = Path(member.name).name in ("prefect", "report.html", older.name)
        return None if is_left_out else member

    with tarfile.open(archive, "w:gz") as file:
        file.add(home, ".", filter=kept)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        pack(write_home(sys.argv[1], Path(temporary)), sys.argv[2])
