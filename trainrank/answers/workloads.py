"""Lists the workloads, and finds the one that a user names."""

from dataclasses import dataclass

from trainrank.answers.answer import TypedAnswer, next_step
from trainrank.answers.quality import WorkloadWarning
from trainrank.answers.reader import Reader
from trainrank.catalog.models import listed_architectures
from trainrank.errors import UserError, near_matches
from trainrank.text import counted, first_few, listed

_SHOWS = {
    "rank": "its best hardware",
    "clusters": "its groups of similar results",
    "scaling": "how it scales",
}


@dataclass(frozen=True)
class Workload:
    """A set of results that may be compared. Their times are for one job of `job_size`."""

    workload: str
    title: str | None
    is_benchmark: bool
    measure: str
    first_round: str | None
    last_round: str | None
    result_count: int
    inhouse_count: int
    job_size: float | None

    @property
    def unit(self) -> str:
        """The unit of the workload's measure: tokens, samples or minutes."""
        return self.measure.removesuffix("_per_second")

    @property
    def job(self) -> str | None:
        """The job in words, as in "billion tokens"; None if it is to train to a target."""
        sizes = {1e9: "billion", 1e6: "million"}
        return f"{sizes[self.job_size]} {self.unit}" if self.job_size else None

    @property
    def per_job(self) -> str:
        """What a time, cost or energy is for: "per billion tokens", "to train" or "per run"."""
        return f"per {self.job}" if self.job else "to train" if self.is_benchmark else "per run"

    def speed(self, job_minutes: float) -> float:
        """The value of its measure at which the job takes that long."""
        return self.job_size / 60 / job_minutes if self.job_size else job_minutes


@dataclass(frozen=True, kw_only=True, repr=False)
class Workloads(TypedAnswer[Workload]):
    """The answer of `rank`, `clusters` and `scaling` when no workload is named.

    `total` counts the workloads before `top`.
    """

    total: int


def list_workloads(data: Reader, command: str, top: int | None = None) -> Workloads:
    workloads = data.rows(Workload, "workloads")
    if not workloads:
        raise UserError("There is no workload yet: this publication has only telemetry.")
    public = [row.workload for row in workloads if row.is_benchmark]
    own = [row.workload for row in workloads if not row.is_benchmark]
    kinds = [counted(len(public), "MLPerf benchmark")] * bool(public)
    kinds += [f"{counted(len(own), 'workload')} of your own"] * bool(own)
    results = counted(sum(row.result_count for row in workloads), "result")
    headline = [name for name in data.column("headline_workload") if name in public]
    examples = {"a benchmark": headline or public, "one of yours": own}
    return Workloads(
        summary=f"This home has {results}, of {listed(kinds)}. Name one to see {_SHOWS[command]}.",
        records=workloads[:top],
        findings=[f"Yours follow the benchmarks: {first_few(own, 3)}."] if own and public else [],
        next_steps=[
            next_step(f"To try {kind}", command, names[0])
            for kind, names in examples.items()
            if names
        ],
        total=len(workloads),
    )


def find_workload(data: Reader, typed: str) -> Workload:
    by_name = {row.workload: row for row in data.rows(Workload, "workloads")}
    alike = (row for name, row in by_name.items() if _key(name) == _key(typed))
    found = by_name.get(typed) or next(alike, None)
    if found is None:
        held = data.table(WorkloadWarning, "warnings", workload=typed, kind="implausible_runs")
        hint = held[0].warning if held else near_matches(typed, by_name)
        if typed.lower() in listed_architectures():
            hint = f"It is a model: predict and plan take it as --model {typed}."
        raise UserError(f'There is no workload "{typed}". {hint}')
    failed = data.table(WorkloadWarning, "warnings", workload=found.workload, kind="model_failed")
    data.failures.extend(row.warning for row in failed)
    return found


def workload_warnings(data: Reader, workload: str, *, without: str = "") -> list[str]:
    """The workload's warnings, but for those of vague names and of the kind `without`."""
    found = data.table(WorkloadWarning, "warnings", workload=workload)
    return [row.warning for row in found if row.kind not in ("vague_accelerator", without)]


def _key(name: str) -> str:
    return name.lower().replace("-", "_")
