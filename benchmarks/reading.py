"""Reading round 5.0 beside the official scorer, and the memory that all rounds take.

python -m benchmarks.reading FOLDER_OF_ROUNDS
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


def compare_with_scorer(source, scratch):
    # The scorer writes into the folder that it reads, and into the one that it runs in.
    copy = shutil.copytree(source / "training_results_v5.0", scratch / "training_results_v5.0")
    reads = [measure([sys.executable, "-c", READ, scratch]) for _ in range(5)]
    summarizer = [sys.executable, "-m", "mlperf_logging.result_summarizer"]
    scorer = measure([*summarizer, f"{copy}/{{*}}", "training", "5.0.0"], cwd=scratch)
    whole = median(read.cpu_s for read in reads)
    work = median(float(read.output.split()[1]) for read in reads)
    print(f"Round 5.0, {reads[0].output.split()[0]} results; the scorer: {scorer.cpu_s:.1f} CPU s")
    for name, cpu_s in (("Whole process", whole), ("After imports", work)):
        ratio = scorer.cpu_s / cpu_s
        report(name, f"{cpu_s:.2f} CPU s, {ratio:.0f}× less", "50×", ratio >= 50)


def load_everything(source, scratch):
    command = [*TRAINRANK, "run", "--home", scratch / "home"]
    run = measure(command, TRAINRANK_MLPERF_SOURCE=str(source), TRAINRANK_BUNDLED="false")
    figure = f"{run.peak_gb:.2f} GB at the peak, {run.wall_s:.0f} s"
    report("A first run on all rounds", figure, "1.5 GB", run.peak_gb < 1.5)


if __name__ == "__main__":
    if len(sys.argv) != 2 or not Path(sys.argv[1], "training_results_v5.0").is_dir():
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as temporary:
        compare_with_scorer(Path(sys.argv[1]), Path(temporary))
        load_everything(Path(sys.argv[1]).resolve(), Path(temporary))
