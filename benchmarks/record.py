"""What `trainrank record` costs a real PyTorch job that keeps every core busy.

python -m benchmarks.record PYTHON_WITH_TORCH [PAIRS]
"""

import sys
import tempfile
from math import expm1, log
from pathlib import Path
from statistics import fmean, median, stdev

from scipy import stats

from benchmarks.measure import TRAINRANK, measure, report

JOB = Path(__file__).parents[1] / "examples/small_torch_job.py"
STEPS = "250"


def paired(job, recorder, count):
    """The job's cost alone and recorded. The order alternates, since machines drift."""
    pairs = []
    for turn in range(count):
        commands = [job, [*recorder, *job]]
        costs = [measure(command) for command in (commands[::-1] if turn % 2 else commands)]
        pairs.append(costs[::-1] if turn % 2 else costs)
    return pairs


def main(python, count="8"):
    with tempfile.TemporaryDirectory() as scratch:
        recorder = [*TRAINRANK, "record", "--to", scratch, "--"]
        job = [python, str(JOB), "--steps", STEPS]
        measure(job)
        pairs = paired(job, recorder, int(count))
        seconds = median(alone.wall_s for alone, _ in pairs)
        # A job that only waits shows the recorder's own cost, without the noise of a real one.
        idle = paired(["sleep", f"{seconds:.0f}"], recorder, 3)
    wall_s = median(recorded.wall_s - alone.wall_s for alone, recorded in idle)
    cpu_s = median(recorded.cpu_s - alone.cpu_s for alone, recorded in idle)
    own = f"{wall_s:.3f} s of waiting and {cpu_s:.3f} s of CPU"
    report(
        f"The recorder's own cost in {seconds:.0f} s",
        f"{own}, at most {max(wall_s, cpu_s) / seconds:.2%}",
        "1%",
        max(wall_s, cpu_s) < 0.01 * seconds,
    )
    logs = [log(recorded.wall_s / alone.wall_s) for alone, recorded in pairs]
    mean, margin = fmean(logs), stats.t.ppf(0.975, len(logs) - 1) * stdev(logs) / len(logs) ** 0.5
    within = f"95% interval {expm1(mean - margin):+.1%} to {expm1(mean + margin):+.1%}"
    figure = f"{expm1(mean):+.1%} ({within}; {len(logs)} pairs)"
    report("The PyTorch job, recorded against alone", figure, "1%", expm1(mean) < 0.01)


if __name__ == "__main__":
    main(*sys.argv[1:])
