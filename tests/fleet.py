"""Writes a small fleet's inbox, whose logs and telemetry are large enough for Dask's workers."""

from tests.hosts import write_record
from tests.inhouse import write
from tests.telemetry import query_gpu_log
from tests.training_logs import megatron_start, megatron_steps

_OPTIONS = '[set]\naccelerator = "H100"\nworkload = "gpt"\n'


def training_log(step_s):
    return megatron_start() + megatron_steps([30, *(step_s + n / 1e4 for n in range(200))])


def telemetry(seed):
    return query_gpu_log([0.05, 0.06], seconds=300, seed=seed)


def write_fleet(inbox):
    """A folder of nodes, a record of two, loose files with faults, and small tables."""
    for node in range(3):
        write(inbox / f"fleet/node{node}/train.log", training_log(2 + node))
        write(inbox / f"fleet/node{node}/gpus.csv", telemetry(node))
    write(inbox / "fleet.options.toml", _OPTIONS)
    for node in (3, 4):
        files = {"output.log": training_log(5), "gpus.csv": telemetry(node)}
        write_record(inbox / "recorded", 1000, f"node{node}", files)
    write(inbox / "bad-line.csv", telemetry(5) + "2026/01/06 00:00:00.000, 0, hot\n" + "x\n")
    write(inbox / "unnamed.log", training_log(6))
    write(inbox / "no-table.bin", bytes(range(256)) * 200)
    # With their days, or the time of their arrival would stand in, and no two homes be alike.
    for day in (1, 2, 3):
        row = f"bert,A100,8,{day + 9},2025-01-0{day}"
        write(inbox / f"runs-{day}.csv", f"workload,gpu,gpus,minutes,started_at\n{row}\n")
