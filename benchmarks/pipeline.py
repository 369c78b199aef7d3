"""A full run beside an empty flow, one added file, ten times the results, and the commands.

python -m benchmarks.pipeline
"""

import shutil
import sys
import tempfile
from pathlib import Path
from statistics import median

import duckdb

from benchmarks.measure import EMPTY_FLOW, TRAINRANK, embedded_server, measure, report
from tests.processes import PROJECT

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
# Nine more submitters for each, a little slower or faster, and on other counts of nodes.
COPIES = """
    insert into mlperf_systems
    select s.* replace (
        submitter || n as submitter, n || path as path, node_count + n % 3 as node_count
    )
    from mlperf_systems as s, range(1, 10) as copies (n);
    insert into mlperf_results
    select r.* replace (submitter || n as submitter, n || path as path)
    from mlperf_results as r, range(1, 10) as copies (n);
    insert into mlperf_runs
    select r.* replace (
        n || path as path,
        start_ms + n as start_ms,
        start_ms + n + (stop_ms - start_ms) * (0.9 + hash(n, parse_dirpath(path)) % 200 / 1000)
            as stop_ms
    )
    from mlperf_runs as r, range(1, 10) as copies (n);
"""


def forget(home, *names):
    (home / "latest").unlink(missing_ok=True)
    shutil.rmtree(home / "published", ignore_errors=True)
    for name in names:
        (home / name).unlink(missing_ok=True)


def full_run(home, variables):
    """Both on a Prefect database that exists already, whose creation would flatter the ratio."""
    pairs = []
    for _ in range(REPEATS):
        forget(home, "store.duckdb")
        pairs.append((measure(RUN, **variables).wall_s, measure(EMPTY_FLOW, **variables).wall_s))
    full, empty = map(median, zip(*pairs, strict=True))
    figure = f"{full:.1f} s against {empty:.1f} s, {full / empty:.1f}×"
    report("A full run", figure, "4×", full <= 4 * empty)
    return full


def commands(variables):
    def fastest(command):
        return min(measure(command, **variables).wall_s for _ in range(7))

    for command in (*COMMANDS, *MODEL_PLANS):
        bare = fastest([sys.executable, "-c", "import duckdb"])
        took = fastest([*TRAINRANK, *command.split()])
        figure = f"{took:.2f} s against {bare:.2f} s, {took / bare:.1f}×"
        most = 8 if command in MODEL_PLANS else 5
        report(command, figure, f"{most}×", took <= most * bare)


def one_file(full_s, variables):
    measure([*TRAINRANK, "add", PROJECT / "examples/made_up_sweep.csv"], **variables)
    cost = measure([*RUN, "--details"], **variables)
    # The prediction model has two parts, mlperf and inhouse, and only the first is costly.
    refits = ("ranking model for 1 of ", "prediction model for 1 of 2 ")
    is_partial = all(refit in cost.output for refit in refits)
    figure = f"{cost.wall_s:.1f} s, {cost.wall_s / full_s:.2f}× a full run"
    report("One added file", figure, "its workload alone is refitted", is_partial)


def ten_times(home, variables):
    forget(home)
    once = measure(RUN, **variables)
    with duckdb.connect(home / "store.duckdb") as store:
        store.execute(COPIES)
    forget(home)
    many = measure(RUN, **variables)
    if "Scored 21," not in many.output:
        sys.exit(many.output)
    figure = f"{many.wall_s:.0f} s against {once.wall_s:.0f} s, {many.wall_s / once.wall_s:.1f}×"
    report("Ten times the results", figure, "12×", many.wall_s <= 12 * once.wall_s)
    report("Their memory", f"{many.peak_gb:.2f} GB at the peak", "4 GB", many.peak_gb < 4)


def main(home):
    variables = embedded_server(home)
    measure(RUN, **variables)
    full_s = full_run(home, variables)
    commands(variables)
    one_file(full_s, variables)
    ten_times(home, variables)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
