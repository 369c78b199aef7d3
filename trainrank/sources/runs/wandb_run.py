"""WandbRun: a run of Weights & Biases as its server or its .wandb file tells it, and its record."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from math import isfinite
from typing import Any

from trainrank.parsing.dates import parse_date
from trainrank.parsing.headings import recognise
from trainrank.parsing.privacy import people_in, scrub_document
from trainrank.parsing.sheet import Record, flatten, number_in
from trainrank.sources.runs import tracked
from trainrank.sources.runs.tracked import GpuUse, Point, TrackedRun
from trainrank.sources.runs.wandb import machine_of, needed_metadata, with_whole_runtime

# The server puts "system." before the names that the client gives.
_GPU_METRIC = re.compile(r"(?:system\.)?gpu\.(\d{1,3})\.(powerWatts|gpu)")
# What define_metric(summary=...) leaves in place of a last value.
_AGGREGATES = {"min", "max", "mean", "best", "first", "last"}


@dataclass(frozen=True)
class WandbRun:
    """A run with its three documents, whose keys are its script's and its client's own."""

    run_id: str
    project: str | None
    state: str
    exit_code: str | None
    # As in wandb-metadata.json.
    metadata: dict[str, Any]
    config: dict[str, Any]
    summary: dict[str, Any]

    def scrubbed(self, *people: str | None) -> "WandbRun":
        """The run with only what is read of it, and without these or other people's names."""
        names = [*filter(None, people), *people_in(self.metadata), *people_in(self.config)]
        metadata = needed_metadata(self.metadata)
        metadata["host"] = self.metadata.get("host")
        if "slurm" in metadata:
            metadata["slurm"]["job_id"] = self.metadata["slurm"].get("job_id")
        config = {key: value for key, value in self.config.items() if "wandb" not in key}
        parts = {"metadata": metadata, "config": config, "summary": _metrics(self.summary)}
        return replace(self, **scrub_document(parts, names))


class GpuMeans:
    """Running means of the power and utilisation in a run's system metrics."""

    def __init__(self) -> None:
        self._sums: dict[tuple[str, str], float] = defaultdict(float)
        self._counts: dict[tuple[str, str], int] = defaultdict(int)

    def add(self, samples: Iterable[tuple[str, object]]) -> None:
        for name, value in samples:
            found = _GPU_METRIC.fullmatch(name)
            if found and (number := number_in(value)) is not None and isfinite(number):
                self._sums[found[1], found[2]] += number
                self._counts[found[1], found[2]] += 1

    def gpus(self) -> list[GpuUse]:
        means = {key: total / self._counts[key] for key, total in self._sums.items()}
        powers = ((gpu, mean) for (gpu, name), mean in means.items() if name == "powerWatts")
        return [GpuUse(power, means.get((gpu, "gpu"))) for gpu, power in sorted(powers)]


def record_of(
    run: WandbRun,
    values_of: Callable[[str], Iterable[float]],
    gpus: Sequence[GpuUse],
    mapped: Collection[str],
) -> tuple[Record, list[str]]:
    """A scrubbed run's cells, under the headings that its folder gives, and notes on them."""
    machine, notes = machine_of(run.metadata)
    job_id = run.metadata.get("slurm", {}).get("job_id")
    own = {"slurm_job_id": job_id, "exit_code": run.exit_code}
    tracked_run = TrackedRun(
        run.run_id,
        run.project,
        run.state,
        time_in(run.metadata.get("startedAt")),
        # The time is among the metrics, where the Trainer's own time outranks it, as in a folder.
        None,
        {name: value for name, value in own.items() if value} | machine | {"config": run.config},
        run.summary,
        "summary.",
        lambda names: {
            name: [Point(step, None, value) for step, value in enumerate(values_of(name))]
            for name in names
        },
        gpus,
    )
    cells = tracked.record_of(tracked_run, mapped)
    if _is_on_one_node(cells) and run.metadata.get("host"):
        cells = flatten({"hosts": run.metadata["host"]}) | cells
    return cells, notes


def time_in(text: object) -> datetime | None:
    return (parsed := parse_date(str(text))) and parsed.value(None)


def _metrics(summary: dict[str, Any]) -> Record:
    """The summary's values by their flat names, without images, histograms and tables."""
    metrics: Record = {}
    for name, value in with_whole_runtime(summary).items():
        if name == "_wandb" or (isinstance(value, dict) and "_type" in value):
            continue
        if isinstance(value, dict) and value.keys() <= _AGGREGATES:
            # Under its own name too, so that a speed's history is asked for.
            metrics |= flatten({name: value.get("last")})
        metrics |= flatten({name: value})
    return metrics


def _is_on_one_node(cells: Mapping[str, str | None]) -> bool:
    """W&B names only the host that logs, which must not stand for a larger job."""
    most = {"node_count": 1, "accelerator_count": number_in(cells.get("gpus_per_node")) or 1}
    counts = ((h.field.name, number_in(cell)) for n, cell in cells.items() if (h := recognise(n)))
    return all((count or 0) <= most[field] for field, count in counts if field in most)
