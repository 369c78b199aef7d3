"""What each of 2,000 small files costs: in the inbox, in one folder, and through check and add.

python -m benchmarks.small_files

Times are CPU times in this process, without imports. The yardstick is the same code with batches
of one file.
"""

import csv
import json
import random
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from unittest.mock import patch

from benchmarks.measure import report
from trainrank.answers.adding import add_files
from trainrank.answers.trial_read import check_files
from trainrank.garbage import collecting_rarely
from trainrank.home import Home
from trainrank.parsing.options import Options
from trainrank.settings import load_settings
from trainrank.sources.declaration import Request
from trainrank.sources.runs import batching
from trainrank.sources.runs.source import INHOUSE
from trainrank.warehouse.ingest import sync_source
from trainrank.warehouse.store import open_store

FILES, HEADERS, TARGET_MS = 2000, 36, 10
CHIPS = ["H100 SXM", "A100 80GB", "T4", "L40S", "MI300X"]
# The headings under which teams keep one thing, and how to make up its value in run number n.
ALWAYS = [
    (["run_id", "name", "job"], lambda pick, n: f"run-{n:06}"),
    (["model", "workload", "model_name"], lambda pick, n: f"model{n % 20}"),
    (["gpu", "GPU type", "accelerator"], lambda pick, n: pick.choice(CHIPS)),
    (["num_gpus", "world_size", "# GPUs"], lambda pick, n: 2 ** pick.randrange(7)),
    (["Time (h)", "minutes", "train_runtime"], lambda pick, n: round(pick.uniform(20, 500), 4)),
    (["started_at", "date"], lambda pick, n: time.strftime("%F %T", time.gmtime(1.7e9 + 900 * n))),
]
SOMETIMES = [
    (["tokens/s", "samples_per_second"], lambda pick, n: round(pick.uniform(1e3, 1e5), 2)),
    (["batch_size", "gbs"], lambda pick, n: 2 ** pick.randrange(6, 10)),
    (["loss", "eval_loss"], lambda pick, n: round(pick.uniform(1, 4), 5)),
    (["status", "state"], lambda pick, n: pick.choices(["finished", "failed"], [9, 1])[0]),
    (["precision", "dtype"], lambda pick, n: pick.choice(["bf16", "fp16", "fp8", None])),
    (["mfu", "MFU (%)"], lambda pick, n: round(pick.uniform(20, 55), 1)),
    (["seq_len"], lambda pick, n: pick.choice([2048, 4096, 8192])),
    (["driver"], lambda pick, n: pick.choice(["550.54.15", "570.86.10"])),
    (["lr", "learning_rate"], lambda pick, n: round(pick.random() / 100, 7)),
    (["note", "comment"], lambda pick, n: pick.choice([f"trial {n}", None])),
]


def columns_of(header):
    """The columns of a header, by its number. One of them is its own."""
    pick = random.Random(header)
    chosen = ALWAYS + [column for column in SOMETIMES if pick.random() < 0.7]
    own = {f"option_{header}": lambda pick, n: pick.randrange(100)}
    return {pick.choice(headings): make for headings, make in chosen} | own


def write_files(folder, count, headers):
    """CSV and JSON files of one to three runs, and W&B folders. Returns the number of runs."""
    folder.mkdir(parents=True)
    pick, made = random.Random(0), 0
    for number in range(count):
        header = number % headers
        write = _write_folder if header % 9 == 8 else _write_csv if header % 2 else _write_json
        size = 1 if write is _write_folder else pick.choice([1, 1, 2, 3])
        columns = columns_of(header).items()
        runs = [{name: make(pick, made + n) for name, make in columns} for n in range(size)]
        write(folder / f"job-{number}", runs)
        made += size
    return made


def _write_csv(path, runs):
    with path.with_suffix(".csv").open("w", newline="") as file:
        csv.writer(file).writerows([runs[0], *(run.values() for run in runs)])


def _write_json(path, runs):
    path.with_suffix(".json").write_text(json.dumps(runs if runs[1:] else runs[0], indent=1))


def _write_folder(path, runs):
    path.mkdir()
    (path / "wandb-metadata.json").write_text(json.dumps({"os": "Linux-6.8.0-45-generic"}))
    (path / "wandb-summary.json").write_text(json.dumps(runs[0]))


def each_ms(job, count):
    started = time.process_time()
    job()
    return (time.process_time() - started) / count * 1000


def require(found, expected):
    if found != expected:
        sys.exit(f"Read {found} runs of {expected}.")


def nights(count, headers=HEADERS, below="", *, again=()):
    """Milliseconds a file on the first night, and on each later one, which reads anew or not."""

    def night(reread):
        with home.exclusive(print), open_store(home) as store:
            sync_source(store, INHOUSE, Request(home, load_settings(home), reread_inbox=reread))
            require(store.execute("select count(*) from stated_runs").fetchone()[0], run_count)

    with tempfile.TemporaryDirectory() as scratch:
        home = Home(Path(scratch))
        run_count = write_files(home.inbox / below, count, headers)
        return [each_ms(partial(night, reread), count) for reread in (False, *again)]


def given_to(command, count, *, one_name=False):
    """Milliseconds a file, the command's preview of the runs included."""
    with tempfile.TemporaryDirectory() as scratch:
        home, jobs = Home(Path(scratch, "home")), Path(scratch, "jobs")
        run_count = write_files(jobs, count, HEADERS)
        paths = sorted(jobs.iterdir())
        paths = list(map(_as_results, paths)) if one_name else paths
        return each_ms(lambda: require(len(command(home, paths, Options()).rows), run_count), count)


def _as_results(path):
    """Moves a file to a folder of its own, under the name that all the others have too."""
    (folder := path.with_name(f"{path.name}.d")).mkdir()
    return path.rename(folder / f"results{path.suffix}")


def main():
    given_to(check_files, HEADERS)  # Loads what is imported late.
    with patch.object(batching, "MOST_ITEMS", 1):
        [alone] = nights(4 * HEADERS)
    print(f"One by one: {alone:.1f} ms each")
    first, quiet, reread = nights(FILES, again=(False, True))
    added, namesakes = given_to(add_files, FILES), given_to(add_files, FILES, one_name=True)
    for name, ms in {
        "Each an entry of the inbox": first,
        "Read again, as after an upgrade": reread,
        "In one folder": nights(FILES, below="jobs")[0],
        "Each with its own header": nights(FILES, headers=FILES)[0],
        "Given to check": given_to(check_files, FILES),
        "Given to add": added,
        "Given to add under one name": namesakes,
    }.items():
        figure = f"{ms:.1f} ms each, {alone / ms:.0f}× less than one by one"
        report(name, figure, f"{TARGET_MS} ms", ms <= TARGET_MS)
    few = FILES // 4
    for name, ms, few_ms in [
        ("A night without change", quiet, nights(few, again=(False,))[1]),
        ("add", added, given_to(add_files, few)),
        ("add under one name", namesakes, given_to(add_files, few, one_name=True)),
    ]:
        ratio = 4 * ms / few_ms
        figure = f"{ms * FILES / 1000:.2f} s for {FILES:,} files, {ratio:.1f}× the time of {few}"
        report(name, figure, "4.8×", ratio <= 4.8)


if __name__ == "__main__":
    # As every command does.
    with collecting_rarely():
        main()
