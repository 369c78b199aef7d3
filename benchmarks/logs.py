"""A training log of a gigabyte through `trainrank check`, beside a bare scan of its lines.

python -m benchmarks.logs
"""

import json
import random
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.measure import TRAINRANK, measure, report

STEP_S, BATCH, LENGTH = 2.0, 512, 4096
START = f"""\
using world size: 64, data-parallel size: 16, context-parallel size: 1
  bf16 ............................................ True
  global_batch_size ............................... {BATCH}
  seq_length ...................................... {LENGTH}
  tensor_model_parallel_size ...................... 4
[before the start of training step] datetime: 2025-01-01 00:00:00
"""
STEP = (
    " [{:%Y-%m-%d %H:%M:%S}] iteration {:8d}/ 9000000 | consumed samples: {:12d} |"
    " elapsed time per iteration (ms): {:.4f} | throughput per GPU (TFLOP/s/GPU): 412.3 |"
    " learning rate: 1.500000E-04 | global batch size:   512 | lm loss: {:.6E} | loss scale: 1.0 |"
    " grad norm: 0.412 | number of skipped iterations:   0 | number of nan iterations:   0 |\n"
)
CHATTER = "node07:4121:4188 [3] NCCL INFO AllReduce: opCount 1f sendbuff 0x7f3a00 count 4194304\n"
SCAN = "import sys; print(sum(b'iteration' in line for line in open(sys.argv[1], 'rb')))"


def write_log(file, size, chatter):
    """Nearly every step time differs, which is the costly case for the median."""
    pick, now, step = random.Random(0), 1_735_689_600.0, 0
    with file.open("wb") as output:
        output.write(START.encode())
        while output.tell() < size:
            seconds, step = STEP_S * pick.lognormvariate(0, 0.05), step + 1
            now += seconds
            moment = datetime.fromtimestamp(now, UTC)
            line = STEP.format(moment, step, step * BATCH, seconds * 1000, 2 + 1 / step)
            output.write((line + CHATTER * chatter).encode())
    return step


def check(scratch, size, chatter):
    """What `check` costs on such a log, if it finds the planted speed; and the log's steps."""
    file = scratch / "train.log"
    steps = write_log(file, size, chatter)
    options = ["--set", "accelerator=H100-SXM5-80GB", "--set", "workload=w", "--format", "json"]
    cost = measure([*TRAINRANK, "check", file, *options], TRAINRANK_HOME=str(scratch / "home"))
    (run,), _ = json.JSONDecoder().raw_decode(cost.output[cost.output.index("[") :])
    if abs(run["step_time_s"] / STEP_S - 1) > 0.01 or run["timed_steps"] != steps - 2:
        sys.exit(cost.output)
    return cost, steps


def main(scratch):
    small, _ = check(scratch, 10**6, chatter=0)
    print(f"A log of 1 MB: {small.peak_gb * 1000:.0f} MB at the peak, {small.cpu_s:.1f} s of CPU")
    for name, chatter in (("only steps", 0), ("100 other lines a step", 100)):
        cost, steps = check(scratch, 10**9, chatter)
        scan = measure([sys.executable, "-c", SCAN, scratch / "train.log"])
        figure = (
            f"{cost.peak_gb * 1000:.0f} MB at the peak; {steps:,} steps in {cost.cpu_s:.1f} s of"
            f" CPU, {cost.cpu_s / scan.cpu_s:.1f}× the {scan.cpu_s:.1f} s of a bare scan"
        )
        report(f"1 GB, {name}", figure, "300 MB", cost.peak_gb < 0.3)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
