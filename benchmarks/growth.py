"""A whole run on the bundle, beside one with about four times the chips, workloads and results.

python -m benchmarks.growth

What is added is made up, and none of it is a copy: three later rounds with chips and benchmarks of
their own, and for each of twenty teams its runs, a telemetry log and a provider's price list.
"""

import random
import shutil
import sys
import tempfile
from pathlib import Path

import tomlkit

from benchmarks.measure import EMPTY_FLOW, TRAINRANK, embedded_server, measure, report
from benchmarks.workloads import runs_of, write_runs
from tests.inhouse import write
from tests.rounds import Round
from tests.telemetry import query_gpu_log

ROUNDS = ("6.0", "6.1", "7.0")
CHIPS, BENCHMARKS, SYSTEMS_A_ROUND, TEAMS = 200, 60, 420, 20
SIZES = "select count(*), count(distinct accelerator), count(distinct workload) from results"


def chip(number, pick):
    tflops = round(pick.uniform(200, 4000))
    return {
        "name": f"Made-up Q{number + 100}",
        "vendor": f"Vendor {number % 7}",
        "memory_gb": pick.choice([48, 80, 96, 144, 192, 288]),
        "memory_bandwidth_gb_s": round(tflops * pick.uniform(2, 4)),
        **dict.fromkeys(["fp16_tflops", "bf16_tflops"], tflops),
        "link_gb_s": pick.choice([400, 900, 1800]),
        "tdp_w": round(300 + tflops * pick.uniform(0.15, 0.3)),
        "source": "made up",
    }


def write_rounds(source, chips, pick):
    """Each system runs five benchmarks, each of which has its own size and scales its own way."""
    benchmarks = {
        f"task{n}": (10 ** pick.uniform(5, 7), pick.uniform(0.7, 0.95)) for n in range(BENCHMARKS)
    }
    for age, name in enumerate(ROUNDS):
        made = Round(source, name)
        for system in range(SYSTEMS_A_ROUND):
            own, nodes = pick.choice(chips), 2 ** pick.randrange(7)
            fields = {
                "accelerator_model_name": own["name"],
                "accelerator_memory_capacity": f"{own['memory_gb']} GB",
                "number_of_nodes": str(nodes),
            }
            for benchmark in pick.sample([*benchmarks], 5):
                work, scaling = benchmarks[benchmark]
                minutes = work / own["bf16_tflops"] / (8 * nodes) ** scaling / 1.1**age
                runs = [minutes * pick.lognormvariate(0, 0.08) for _ in range(3)]
                made.add(f"system{system}", runs, benchmark, **fields)


def write_team(home, number, chips, pick):
    runs = [run for job in range(2) for run in runs_of(f"team{number}-job{job}", pick)]
    write_runs(write(home / f"inbox/team{number}.csv", ""), runs)
    # In °C for each watt.
    rises = [pick.uniform(0.06, 0.08) for _ in range(8)]
    write(home / f"inbox/team{number}-gpus.csv", query_gpu_log(rises))
    rents = [
        f"cloud{number},{own['name']},8,${own['bf16_tflops'] * pick.uniform(0.02, 0.03):.2f}\n"
        for own in pick.sample(chips, 15)
    ]
    write(home / f"prices/cloud{number}.csv", "Provider,GPU,GPUs,Price per hour\n" + "".join(rents))


def grow(home, source):
    pick = random.Random(0)
    chips = [chip(number, pick) for number in range(CHIPS)]
    write(home / "catalog/accelerators.toml", tomlkit.dumps({"accelerator": chips}))
    write_rounds(source, chips, pick)
    for number in range(TEAMS):
        write_team(home, number, chips, pick)


def first_run(home, source, prefect):
    """Its cost, and its counts of results, chips and workloads."""
    shutil.copytree(prefect, home / "prefect")
    variables = embedded_server(home) | {"TRAINRANK_MLPERF_SOURCE": str(source)}
    cost = measure([*TRAINRANK, "run", "--offline"], **variables)
    if "A model failed" in cost.output:
        sys.exit(cost.output)
    sizes = measure([*TRAINRANK, "query", SIZES, "--format", "csv"], **variables).output
    return cost, [int(count) for count in sizes.splitlines()[1].split(",")]


def main(scratch):
    measure(EMPTY_FLOW, **embedded_server(scratch))
    (source := scratch / "source").mkdir()
    small, before = first_run(scratch / "small", source, scratch / "prefect")
    grow(scratch / "large", source)
    large, after = first_run(scratch / "large", source, scratch / "prefect")
    print(f"Results, chips and workloads: {after} against {before}")
    ratio, growth = large.wall_s / small.wall_s, after[0] / before[0]
    figure = f"{large.wall_s:.0f} s against {small.wall_s:.0f} s, {ratio:.1f}×"
    report("A run on all that", figure, f"{growth:.1f}×, as the results", ratio <= growth)
    report("Its memory", f"{large.peak_gb:.2f} GB at the peak", "2.5 GB", large.peak_gb < 2.5)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
