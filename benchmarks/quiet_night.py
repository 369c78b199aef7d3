"""A night without change beside an empty Prefect flow, on each kind of server.

python -m benchmarks.quiet_night

The home holds the bundle and two rounds from a git server on loopback, which is asked each night.
"""

import os
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.measure import EMPTY_FLOW, TRAINRANK, embedded_server, measure, report
from tests.processes import background, wait_until
from tests.remotes import GitServer, commit, serving
from tests.rounds import small_round
from trainrank.server.process import free_port

REPEATS = 7


def compare(name, variables, most):
    # In turns, so that a slow spell of the machine falls on both.
    pairs = [
        (measure([*TRAINRANK, "run"], **variables), measure(EMPTY_FLOW, **variables))
        for _ in range(REPEATS)
    ]
    if not all("Nothing has changed" in night.output for night, _ in pairs):
        sys.exit("A night that should have been quiet published.")
    night, empty = (median(cost.wall_s for cost in costs) for costs in zip(*pairs, strict=True))
    figure = f"{night:.2f} s against {empty:.2f} s, {night / empty:.2f}×"
    report(name, figure, f"{most}×", night / empty <= most)


def main(scratch):
    for name in ("6.0", "6.1"):
        commit(small_round(scratch / "source", name))
    with serving(GitServer(scratch / "source")) as git_server:
        variables = embedded_server(scratch / "home") | {
            "TRAINRANK_MLPERF_SOURCE": git_server.url,
            "TRAINRANK_CRON": "0 0 29 2 *",
        }
        measure([*TRAINRANK, "run"], **variables)
        compare("Embedded server", variables, 1.3)
        port, log = free_port(), scratch / "serve.log"
        with background(
            [*TRAINRANK, "serve", "--port", str(port)], log, env=os.environ | variables
        ) as server:
            wait_until(lambda: "Prefect UI" in log.read_text(), "the server")
            served = variables | {"PREFECT_API_URL": f"http://127.0.0.1:{port}/api"}
            compare("Running server", served, 1.15)
            server.terminate()
            server.wait()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
