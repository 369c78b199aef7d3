"""Telemetry files in `check` and `add`."""

from trainrank.cli.health import gpu_cells
from trainrank.cli.output import Format, paragraph, write_filled, write_records, write_table
from trainrank.schemas.telemetry import GPU_HEALTH
from trainrank.sources.telemetry.summary import Telemetry
from trainrank.text import counted
from trainrank.validation import records

_MOST_GPUS = 16


def show_log(file: str, log: Telemetry) -> None:
    samples = counted(int(log.gpus.sample_count.sum()), "sample")
    paragraph(f"{file}: {log.layout.format}, {samples} of {counted(len(log.gpus), 'GPU')}")
    print()
    write_table(
        ["Field", "From"], ((n, log.layout.header[p]) for n, p in log.layout.places.items())
    )
    print()
    unjudged = dict.fromkeys(GPU_HEALTH.columns)
    cells = [gpu_cells(unjudged | gpu) for gpu in records(log.gpus[:_MOST_GPUS])]
    write_filled(cells, text={"GPU"}, clip=["GPU"])
    print()


def write_gpus(logs: list[Telemetry], output: Format) -> None:
    if gpus := [gpu for log in logs for gpu in records(log.gpus)]:
        write_records(output, [name for name in gpus[0] if name in GPU_HEALTH.columns], gpus)
