"""Reading rounds, beside the official scorer and a bare scan; and the memory that all take.

python -m benchmarks.reading FOLDER_OF_ROUNDS

The folder has training_results_v5.0, or inference_results_vX.Y with their logs, or both.
"""

import shutil
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.measure import TRAINRANK, measure, report

# A process of its own, as the scorer is, so that both sides pay for their start and imports.
READ = """
import sys, time
from trainrank.schemas.mlperf import ROUND_TABLES
from trainrank.sources.mlperf.discovery import look_for
from trainrank.sources.mlperf.fetch import read_round

started = time.process_time()
data = read_round(look_for(sys.argv[1], 5, None, "5.0")).validated(ROUND_TABLES)
print(len(data.tables["mlperf_results"]), time.process_time() - started)
"""
READ_INFERENCE = """
import sys, time
from pathlib import Path
from trainrank.garbage import collecting_rarely
from trainrank.parsing.folder import Folder
from trainrank.schemas.inference import MLPERF_INFERENCE
from trainrank.sources.declaration import Item
from trainrank.sources.mlperf.fetch import read_folder, read_round

# pandera imports its checks when it first validates.
read_round(Item("inference-5.0", "", "bundle")).validated([MLPERF_INFERENCE])
files, read = [], Folder.read
Folder.read = lambda folder, path, limit: files.append(path) or read(folder, path, limit)
with collecting_rarely():
    started = time.process_time()
    data = read_folder(sys.argv[2], Path(sys.argv[1])).validated([MLPERF_INFERENCE])
    between = time.process_time()
    for path in files:
        with open(f"{sys.argv[1]}/{path}", "rb") as file:
            sum(b"Result" in line for line in file)
    scan_s = time.process_time() - between
print(len(data.tables["mlperf_inference"]), len(files), between - started, scan_s)
"""


def compare_with_scan(folder):
    """The scan is told the files that the reader had to find, and opens no other."""
    name = f"inference-{folder.name.rpartition('_v')[2]}"
    command = [sys.executable, "-c", READ_INFERENCE, folder, name]
    trials = [map(float, measure(command).output.split()) for _ in range(5)]
    results, files, read_s, scan_s = map(median, zip(*trials, strict=True))
    figure = (
        f"{results:,.0f} results from {files:,.0f} files in {read_s:.3f} CPU s after imports,"
        f" {read_s / scan_s:.1f}× the {scan_s:.3f} s of a bare scan"
    )
    report(f"Round {name}", figure, "3×", read_s <= 3 * scan_s)


def compare_with_scorer(source, scratch):
    # The scorer writes into the folder that it reads, and into the one that it runs in.
    copy = shutil.copytree(source / "training_results_v5.0", scratch / "training_results_v5.0")
    reads = [measure([sys.executable, "-c", READ, scratch]) for _ in range(5)]
    summarizer = [sys.executable, "-m", "mlperf_logging.result_summarizer"]
    scorer = measure([*summarizer, f"{copy}/{{*}}", "training", "5.0.0"], cwd=scratch)
    whole = median(read.cpu_s for read in reads)
    work = median(float(read.output.split()[1]) for read in reads)
    print(f"Round 5.0, {reads[0].output.split()[0]} results; the scorer: {scorer.cpu_s:.1f} CPU s")
    for name, cpu_s, target in (("Whole process", whole, 50), ("After imports", work, 140)):
        ratio = scorer.cpu_s / cpu_s
        report(name, f"{cpu_s:.2f} CPU s, {ratio:.0f}× less", f"{target}×", ratio >= target)


def load_everything(source, scratch):
    command = [*TRAINRANK, "run", "--home", scratch / "home"]
    run = measure(command, TRAINRANK_MLPERF_SOURCE=str(source), TRAINRANK_BUNDLED="false")
    figure = f"{run.peak_gb:.2f} GB at the peak, {run.wall_s:.0f} s"
    report("A first run on all rounds", figure, "1.5 GB", run.peak_gb < 1.5)


if __name__ == "__main__":
    if len(sys.argv) != 2 or not any(Path(sys.argv[1]).glob("*_results_v*/")):
        sys.exit(__doc__)
    rounds = Path(sys.argv[1]).resolve()
    for one in sorted(rounds.glob("inference_results_v*/")):
        compare_with_scan(one)
    if (rounds / "training_results_v5.0").is_dir():
        with tempfile.TemporaryDirectory() as temporary:
            compare_with_scorer(rounds, Path(temporary))
            load_everything(rounds, Path(temporary))
