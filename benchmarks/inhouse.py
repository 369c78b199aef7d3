"""A million in-house runs beside a hundred thousand, and a file past the limit.

python -m benchmarks.inhouse
"""

import random
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import measure, report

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


def write_runs(file, count):
    """Every name, time and measurement differs, which is the costly case."""
    pick = random.Random(0)
    with file.open("w") as output:
        output.write(HEADER)
        for n in range(count):
            gpu, hours = pick.choice(["H100 SXM", "A100 80GB", "T4"]), pick.uniform(1, 50)
            output.write(
                f"run-{n:08},{1_700_000_000 + 30 * n},model{n % 20},{gpu},{2 ** (n % 7)},"
                f"{2 ** (n % 3 + 6)},{hours:.6f},{1e6 / hours:.4f},{pick.uniform(1, 4):.6f},"
                f"finished,{pick.random():.6f},trial {n}\n"
            )


def store(home, count, expected):
    (home / "inbox").mkdir(parents=True)
    write_runs(home / "inbox/runs.csv", count)
    return store_inbox(home, "select count(*) from stated_runs", expected)


def store_inbox(home, query, expected):
    """Seconds and gigabytes, if the query then gives what is expected."""
    cost = measure([sys.executable, "-c", STORE, home, query])
    stored, seconds = cost.output.split()[-2:]
    if int(stored) != expected:
        sys.exit(cost.output)
    return float(seconds), cost.peak_gb


def main(scratch):
    small_s, _ = store(scratch / "small", 100_000, 100_000)
    large_s, peak_gb = store(scratch / "large", 1_000_000, 1_000_000)
    ratio = large_s / small_s
    figure = f"{large_s:.1f} s against {small_s:.1f} s for 100,000, {ratio:.1f}×"
    report("A million runs", figure, "12×", ratio <= 12)
    report("Their memory", f"{peak_gb:.2f} GB at the peak", "2 GB", peak_gb < 2)
    refused_s, _ = store(scratch / "past", 2_100_000, 0)
    figure = f"{refused_s:.1f} s, {refused_s / small_s:.2f}× the time of 100,000"
    report("Refusing 2.1 million", figure, "1×", refused_s <= small_s)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
