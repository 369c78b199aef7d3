"""A whole run with 200 in-house workloads beside one with 20.

python -m benchmarks.workloads
"""

import csv
import random
import shutil
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.measure import EMPTY_FLOW, TRAINRANK, embedded_server, measure, report

FEW, MANY, RUNS_EACH = 20, 200, 50
# Roughly how fast each is, against an A100.
SPEEDS = {"T4": 0.2, "L40S": 0.9, "A100 80GB": 1, "H100 SXM": 2.4, "H200": 2.8, "B200": 5}
PRECISIONS = {"fp32": 0.5, "fp16": 0.95, "bf16": 1}


def runs_of(workload, pick):
    """A sweep of a dozen configurations, and then the last of them every night.

    Each workload has its own chips, counts, settings, scaling and noise. One in five slows down.
    """
    speeds = {
        name: SPEEDS[name] * pick.lognormvariate(0, 0.2) for name in pick.sample([*SPEEDS], 3)
    }
    counts, precisions = pick.sample([1, 2, 4, 8, 16, 32, 64], 4), pick.sample([*PRECISIONS], 2)
    sweep = [(gpu, n, pick.choice(precisions)) for gpu in speeds for n in counts]
    base, scaling = pick.uniform(50, 5000), pick.uniform(0.75, 0.98)
    noise = pick.uniform(0.01, 0.04)
    batch, samples = pick.choice([8, 16, 32, 64]), 10 ** pick.uniform(6, 8)
    first_day = datetime(2025, 1, 1, tzinfo=UTC) + timedelta(days=pick.uniform(0, 200))
    later = pick.choice([1, 1, 1, 1, 0.85])
    for n, (gpu, count, precision) in enumerate((3 * sweep + RUNS_EACH * sweep[-1:])[:RUNS_EACH]):
        speed = base * speeds[gpu] * PRECISIONS[precision] * count**scaling
        speed *= pick.lognormvariate(0, noise) * (later if n >= RUNS_EACH - 5 else 1)
        yield {
            "run_id": f"{workload}-{n}",
            "started_at": f"{first_day + timedelta(days=n):%Y-%m-%d %H:%M}",
            "workload": workload,
            "accelerator": gpu,
            "accelerator_count": count,
            "precision": precision,
            "global_batch_size": batch * count,
            "minutes": f"{samples / speed / 60:.6g}",
            "samples_per_second": f"{speed:.6g}",
            "final_loss": f"{pick.gauss(2, 0.05):.4f}",
        }


def write_workloads(file, count):
    pick = random.Random(0)
    write_runs(file, [run for n in range(count) for run in runs_of(f"job{n:03}", pick)])


def write_runs(file, runs):
    with file.open("w", newline="") as output:
        writer = csv.DictWriter(output, list(runs[0]))
        writer.writeheader()
        writer.writerows(runs)


def whole_run(home, count, prefect):
    """CPU seconds, on a copy of a Prefect database whose creation would flatter the ratio."""
    (home / "inbox").mkdir(parents=True)
    shutil.copytree(prefect, home / "prefect")
    write_workloads(home / "inbox/runs.csv", count)
    variables = embedded_server(home)
    cost = measure([*TRAINRANK, "run", "--offline"], **variables)
    query = "select count(distinct workload) from ranked_configurations where source = 'inhouse'"
    ranked = measure([*TRAINRANK, "query", query, "--format", "csv"], **variables).output
    if ranked.split()[-1] != str(count):
        sys.exit(cost.output + ranked)
    return cost.cpu_s


def main(scratch):
    measure(EMPTY_FLOW, **embedded_server(scratch))
    few_s, many_s = (whole_run(scratch / str(n), n, scratch / "prefect") for n in (FEW, MANY))
    figure = f"{many_s:.0f} s of CPU against {few_s:.0f} s for {FEW}, {many_s / few_s:.1f}×"
    report(f"{MANY} workloads", figure, "2×", many_s <= 2 * few_s)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
