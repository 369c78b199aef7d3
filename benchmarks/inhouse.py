"""A million in-house runs, stored and then run as a whole, and a file past the limit.

python -m benchmarks.inhouse [CHECKOUT]

The whole run is held against the same run by an earlier version, given a checkout of that, and
else against a run on a hundred thousand.
"""

import random
import sys
import tempfile
from pathlib import Path

import duckdb

from benchmarks.measure import TRAINRANK, embedded_server, measure, report

# Timed after the imports, which would flatter the ratio.
STORE = """
import logging, sys, time
from pathlib import Path
import trainrank.sources.runs.entry_reader
from trainrank.home import Home
from trainrank.progress import PROGRESS
from trainrank.settings import load_settings
from trainrank.sources.declaration import Request
from trainrank.sources.runs.source import INHOUSE
from trainrank.warehouse.ingest import sync_source
from trainrank.warehouse.store import open_store

PROGRESS.addHandler(logging.StreamHandler())
home = Home(Path(sys.argv[1]))
request, started = Request(home, load_settings(home)), time.perf_counter()
with home.exclusive(print), open_store(home) as store:
    sync_source(store, INHOUSE, request)
    (count,) = store.execute(sys.argv[2]).fetchone()
print(count, time.perf_counter() - started)
"""
HEADER = "run_id,started_at,model,gpu,num_gpus,batch_size,Time (h),tokens/s,loss,status,lr,note\n"
CHIPS = ["H100 SXM", "H200 SXM", "B200", "A100 80GB", "L40S", "T4", "MI300X", "Gaudi2"]
MANY, FEW = 1_000_000, 100_000


def write_runs(file, count):
    """Every name, time and measurement differs, which is the costly case."""
    pick = random.Random(0)
    with file.open("w") as output:
        output.write(HEADER)
        for n in range(count):
            gpu, hours = pick.choice(CHIPS), pick.uniform(1, 50)
            output.write(
                f"run-{n:08},{1_700_000_000 + 30 * n},model{n % 20},{gpu},{2 ** (n % 7)},"
                f"{2 ** (n % 3 + 6)},{hours:.6f},{1e6 / hours:.4f},{pick.uniform(1, 4):.6f},"
                f"finished,{pick.random():.6f},trial {n}\n"
            )


def home_with_runs(home, count):
    (home / "inbox").mkdir(parents=True)
    write_runs(home / "inbox/runs.csv", count)
    return home


def store(home, count, expected):
    return store_inbox(home_with_runs(home, count), "select count(*) from stated_runs", expected)


def store_inbox(home, query, expected):
    """Seconds and gigabytes, if the query then gives what is expected."""
    cost = measure([sys.executable, "-c", STORE, home, query])
    stored, seconds = cost.output.split()[-2:]
    if int(stored) != expected:
        sys.exit(cost.output)
    return float(seconds), cost.peak_gb


def run_whole(home, count, checkout=None):
    """The cost of a first run on a new home, by this version or by that of the checkout."""
    variables = embedded_server(home_with_runs(home, count))
    variables |= {"PYTHONPATH": str(checkout)} if checkout else {}
    cost = measure([*TRAINRANK, "run", "--offline"], checkout, **variables)
    with duckdb.connect(home / "latest/trainrank.duckdb", read_only=True) as published:
        if published.table("inhouse_runs").shape[0] != count:
            sys.exit(cost.output)
    return cost


def report_storing(scratch):
    small_s, _ = store(scratch / "small", FEW, FEW)
    large_s, peak_gb = store(scratch / "large", MANY, MANY)
    ratio = large_s / small_s
    figure = f"{large_s:.1f} s against {small_s:.1f} s for {FEW:,}, {ratio:.1f}×"
    report("Storing a million runs", figure, "12×", ratio <= 12)
    report("Its memory", f"{peak_gb:.2f} GB at the peak", "2 GB", peak_gb < 2)
    refused_s, _ = store(scratch / "past", 2_100_000, 0)
    figure = f"{refused_s:.1f} s, {refused_s / small_s:.2f}× the time of {FEW:,}"
    report("Refusing 2.1 million", figure, "1×", refused_s <= small_s)


def report_whole_run(scratch, checkout):
    whole = run_whole(scratch / "whole", MANY)
    count, name, most = (MANY, "the earlier version", 0.5) if checkout else (FEW, f"{FEW:,}", 10)
    yardstick = run_whole(scratch / "yardstick", count, checkout)
    ratio = whole.wall_s / yardstick.wall_s
    figure = f"{whole.wall_s:.0f} s against {yardstick.wall_s:.0f} s for {name}, {ratio:.2f}×"
    report("A whole run on a million", figure, f"{most}×", ratio <= most)
    figure = f"{whole.peak_gb:.2f} GB at the peak, against {yardstick.peak_gb:.2f} GB"
    report("Its memory", figure, "2.5 GB", whole.peak_gb <= 2.5)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        report_storing(Path(temporary))
        report_whole_run(Path(temporary), Path(sys.argv[1]).resolve() if sys.argv[1:] else None)
