"""10,000 runs pulled from a real MLflow server and stored, beside 1,000.

python -m benchmarks.trackers
"""

import random
import sqlite3
import tempfile
import time
import uuid
from contextlib import closing
from pathlib import Path

from benchmarks.measure import report
from tests.pulls import connected
from tests.servers import mlflow_server
from trainrank.home import Home
from trainrank.settings import load_settings
from trainrank.sources.connected.source import CONNECTED
from trainrank.sources.declaration import Request
from trainrank.warehouse.ingest import sync_source
from trainrank.warehouse.store import open_store

STEPS = 20
FIRST_START_MS = 1_750_000_000_000


def fill(database, count):
    """Writes the runs into the server's tables, since logging them would take an hour."""
    chance = random.Random(0)
    with closing(sqlite3.connect(database)) as store, store:
        for number in range(count):
            run, start = uuid.UUID(int=chance.getrandbits(128)).hex, FIRST_START_MS + number * 10**6
            store.execute(
                "insert into runs (run_uuid, name, source_type, user_id, status, start_time,"
                " end_time, lifecycle_stage, artifact_uri, experiment_id)"
                " values (?, 'run', 'LOCAL', '', 'FINISHED', ?, ?, 'active', '', 0)",
                (run, start, start + chance.randrange(60_000, 900_000)),
            )
            params = {"model": f"m{number % 20}", "gpu": "H100", "world_size": 8 << number % 4}
            params |= {f"option_{n}": chance.random() for n in range(20)}
            pairs = [(name, str(value), run) for name, value in params.items()]
            store.executemany("insert into params (key, value, run_uuid) values (?, ?, ?)", pairs)
            for name, usual in (("tokens_per_second", 50_000), ("loss", 2)):
                points = [
                    (name, usual * chance.gauss(1, 0.01), start, n, run) for n in range(STEPS)
                ]
                columns = (
                    "(key, value, timestamp, step, run_uuid, is_nan) values (?, ?, ?, ?, ?, 0)"
                )
                store.executemany(f"insert into metrics {columns}", points)
                store.execute(f"insert into latest_metrics {columns}", points[-1])


def night(home, count):
    started = time.perf_counter()
    with home.exclusive(print), open_store(home) as store:
        state = sync_source(store, CONNECTED, Request(home, load_settings(home)))
        assert not state.problems, state.problems
        assert store.execute("select count(*) from pulled_runs").fetchone() == (count,)
    return time.perf_counter() - started


def pull(folder, count):
    """The seconds of the first night, and of a second without news."""
    home = Home(folder / "home")
    home.create()
    with mlflow_server(folder / "mlflow") as url:
        fill(folder / "mlflow/mlflow.db", count)
        connected(home, "tracker", "mlflow", url)
        return night(home, count), night(home, count)


def main(scratch):
    # Or the smaller pull would pay for the imports of both.
    import trainrank.sources.connected.reading  # noqa: F401

    (small_s, _), (large_s, quiet_s) = (pull(scratch / str(n), n) for n in (1000, 10_000))
    figure = f"{large_s:.1f} s against {small_s:.1f} s for 1,000, {large_s / small_s:.1f}×"
    report("10,000 tracker runs", figure, "12×", large_s <= 12 * small_s)
    print(f"A night without news: {quiet_s:.1f} s, {quiet_s / large_s:.0%} of the first")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
