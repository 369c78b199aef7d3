"""A full run and a run after one added file, each beside an empty flow; and the commands.

python -m benchmarks.pipeline
"""

import random
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.measure import EMPTY_FLOW, TRAINRANK, embedded_server, measure, report
from benchmarks.workloads import runs_of, write_runs

RUN = [*TRAINRANK, "run", "--offline"]
REPEATS = 3
COMMANDS = [
    *("rank resnet", "clusters resnet", "scaling resnet", "explain", "compare"),
    *("compare 4.0-56517e488b", "predict resnet --accelerator H100 --count 64"),
    *("plan llama2_70b_lora --deadline 1h", "power", "layouts", "status", "query select+1"),
    "size llama2-70b --load 200",
    "report --no-open",
]
MODEL_PLANS = [
    "plan --model llama-3.1-8b --tokens 2T --deadline 30d",
    "plan --model llama-3.1-70b --task lora --tokens 1B --deadline 2d",
    "plan --model 30B-A3B --tokens 2T --deadline 30d",
    "size --model llama-3.1-70b --load 200",
]


def beside_empty_flow(name, most, prepare, variables):
    """Both on a Prefect database that exists already, whose creation would flatter the ratio."""
    pairs = []
    for turn in range(REPEATS):
        prepare(turn)
        pairs.append((measure(RUN, **variables), measure(EMPTY_FLOW, **variables)))
    if not all("Published" in run.output for run, _ in pairs):
        sys.exit(f"{name} published nothing.")
    run, empty = (median(cost.wall_s for cost in costs) for costs in zip(*pairs, strict=True))
    figure = f"{run:.1f} s against {empty:.1f} s, {run / empty:.2f}×"
    report(name, figure, f"{most}×", run <= most * empty)


def forget(home):
    """Leaves nothing but Prefect's database, or the store would come back from its backup."""
    for path in home.iterdir():
        if path.is_symlink() or path.is_file():
            path.unlink()
        elif path.name != "prefect":
            shutil.rmtree(path)


def add_file(home, turn):
    write_runs(home / f"inbox/job{turn}.csv", list(runs_of(f"job{turn}", random.Random(turn))))


def commands(variables):
    for command in (*COMMANDS, *MODEL_PLANS):
        # In turns, so that a slow spell of the machine falls on both.
        both = [sys.executable, "-c", "import duckdb"], [*TRAINRANK, *command.split()]
        turns = [[measure(one, **variables).wall_s for one in both] for _ in range(7)]
        bare, took = map(min, zip(*turns, strict=True))
        figure = f"{took:.2f} s against {bare:.2f} s, {took / bare:.1f}×"
        most = 8 if command in MODEL_PLANS else 3
        report(command, figure, f"{most}×", took <= most * bare)


def main(home):
    variables = embedded_server(home)
    measure(EMPTY_FLOW, **variables)
    beside_empty_flow("A full run", 2.5, lambda _: forget(home), variables)
    commands(variables)
    beside_empty_flow("A run after one added file", 1.6, partial(add_file, home), variables)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
