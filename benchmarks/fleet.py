"""A fleet's logs and telemetry, read in one process and on a local Dask cluster of two workers.

python -m benchmarks.fleet [NODES [MEGABYTES_PER_FILE]]
"""

import os
import random
import sys
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

import duckdb

from benchmarks.logs import BATCH, CHATTER, START, STEP
from benchmarks.measure import embedded_server
from benchmarks.telemetry import SAMPLES

OPTIONS = '[set]\naccelerator = "H100-SXM5-80GB"\nworkload = "fleet"\n'
BYTES_PER_SAMPLE = 80
STORED = {
    "stated_runs": "* exclude (first_seen_at)",
    "telemetry_gpus": "*",
    "inhouse_rejections": "*",
}


def write_log(file, size, node):
    pick, now, step = random.Random(node), 1_735_689_600.0, 0
    with file.open("w") as output:
        written = output.write(START)
        while written < size:
            seconds, step = (2 + node / 100) * pick.lognormvariate(0, 0.05), step + 1
            now += seconds
            moment = datetime.fromtimestamp(now, UTC)
            line = STEP.format(moment, step, step * BATCH, seconds * 1000, 2 + 1 / step)
            written += output.write(line + CHATTER * 4)


def write_telemetry(file, size, node):
    count = size // BYTES_PER_SAMPLE
    # Each node has a stretch of its own, and so other readings.
    query = SAMPLES.replace("range($count)", f"range({node * count}, {(node + 1) * count})")
    duckdb.sql(query).write_csv(str(file), quotechar="")


def write_fleet(inbox, nodes, size):
    """Half of the nodes are entries of their own, and the other half share one folder."""
    for node in range(nodes):
        entry = f"node{node}" if node % 2 else "fleet"
        folder = inbox / entry / ("" if node % 2 else f"node{node}")
        folder.mkdir(parents=True)
        (inbox / f"{entry}.options.toml").write_text(OPTIONS)
        write_log(folder / "train.log", size, node)
        write_telemetry(folder / "gpus.csv", size, node)


def read_inbox(root, inbox, dask_address):
    """The seconds of wall time and of this process's CPU that it took, and what was stored."""
    from prefect import flow
    from prefect.utilities.annotations import quote

    from trainrank.home import Home
    from trainrank.settings import Settings
    from trainrank.sources.declaration import Request
    from trainrank.sources.runs.source import INHOUSE
    from trainrank.tasks.sources import read_source
    from trainrank.warehouse.store import open_store

    home = Home(root)
    root.mkdir()
    home.inbox.symlink_to(inbox)

    @flow(persist_result=False)
    def reading():
        request = Request(home, Settings(dask_address=dask_address))
        with home.exclusive(print), open_store(home) as store:
            wall_s, cpu_s = time.perf_counter(), time.process_time()
            read_source(quote(INHOUSE), quote(request), quote(store))
            wall_s, cpu_s = time.perf_counter() - wall_s, time.process_time() - cpu_s
            queries = (f"select {kept} from {table} order by all" for table, kept in STORED.items())
            return wall_s, cpu_s, [store.execute(query).fetchall() for query in queries]

    return reading()


def main(scratch, nodes=32, megabytes=32):
    os.environ.update(embedded_server(scratch), PREFECT_LOGGING_LEVEL="ERROR")
    from distributed import SubprocessCluster

    write_fleet(scratch / "fleet", nodes, megabytes * 10**6)
    write_fleet(scratch / "small", 2, 10**7)
    on_loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    # Its scheduler too is a process apart, whose CPU is not counted.
    with SubprocessCluster(n_workers=2, threads_per_worker=1, **on_loopback) as cluster:
        cluster.wait_for_workers(2)
        addresses = {"In one process": "", "On two workers": cluster.scheduler_address}
        costs = {}
        for name, address in addresses.items():
            # First a small fleet, so that neither side is timed while it imports.
            read_inbox(scratch / f"{name}, first", scratch / "small", address)
            costs[name] = read_inbox(scratch / name, scratch / "fleet", address)
    (serial_s, serial_cpu_s, expected), (_, _, stored) = costs.values()
    runs, gpus, rejections = map(len, stored)
    if stored != expected or (runs, gpus, rejections) != (nodes, 8 * nodes, 0):
        sys.exit(f"The stores differ, or lack rows: {runs} runs, {gpus} GPUs, {rejections} faults.")
    print(f"{nodes} nodes, each with {megabytes} MB of log and as much of telemetry")
    for name, (wall_s, cpu_s, _) in costs.items():
        print(
            f"{name}: {wall_s:.1f} s ({wall_s / serial_s:.2f}×), and {cpu_s:.1f} s of CPU"
            f" ({cpu_s / serial_cpu_s:.2f}×) in the flow's process"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), *map(int, sys.argv[1:]))
