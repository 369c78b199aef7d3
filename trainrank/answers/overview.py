"""A publication in brief: its leaders, its main findings and its quality, for a run's artifacts."""

from dataclasses import dataclass, replace
from math import exp

from trainrank.answers.changes import Changes, changes_of
from trainrank.answers.explain_notes import main_terms
from trainrank.answers.open_home import OpenHome
from trainrank.answers.quality import Rejected, UnknownName
from trainrank.answers.reader import Reader, reading
from trainrank.answers.regressions import Regression, Term
from trainrank.answers.slowdowns import Slowdown, read_current
from trainrank.answers.workloads import Workload
from trainrank.models.intervals import Z_95
from trainrank.rows import grouped
from trainrank.submitters import proper_name
from trainrank.text import configuration, joined
from trainrank.warehouse.publications import Publication


@dataclass(frozen=True)
class Origin:
    """A result's configuration, whose it is, and where its logs are."""

    workload: str
    accelerator: str | None
    accelerator_count: int
    source: str
    round: str | None
    path: str
    submitter: str | None
    system: str | None
    provider: str | None

    @property
    def configuration(self) -> str:
        return configuration(self.accelerator_count, self.accelerator)

    @property
    def is_public(self) -> bool:
        return self.source == "mlperf"

    @property
    def owner(self) -> str:
        """The submitter by its proper name, or for a team's own run the provider and system."""
        if self.is_public:
            return proper_name(self.submitter)
        return joined(self.submitter or self.provider, self.system) or self.path


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What a result states of how it was run."""

    power_cap_w: float | None
    clock_mhz: float | None
    precision: str | None
    tensor_parallel: int | None
    pipeline_parallel: int | None
    context_parallel: int | None
    expert_parallel: int | None
    sharding: str | None
    activation_checkpointing: bool | None
    global_batch_size: int | None
    micro_batch_size: int | None
    optimizer: str | None
    variant: str | None

    @property
    def settings(self) -> str:
        """As in "300 W cap, bf16, tensor parallel 4, batch 512"."""
        degrees = {"tensor": self.tensor_parallel, "pipeline": self.pipeline_parallel}
        degrees |= {"context": self.context_parallel, "expert": self.expert_parallel}
        return joined(
            self.power_cap_w and f"{self.power_cap_w:g} W cap",
            self.clock_mhz and f"{self.clock_mhz:g} MHz clock",
            self.precision,
            *(f"{name} parallel {n}" for name, n in degrees.items() if n and n > 1),
            self.sharding not in (None, "none") and f"{self.sharding} sharding",
            self.activation_checkpointing and "activation checkpointing",
            self.global_batch_size and f"batch {self.global_batch_size:,}",
            self.micro_batch_size and f"micro-batch {self.micro_batch_size}",
            self.optimizer,
            self.variant,
        )


@dataclass(frozen=True)
class PlacedResult(Origin, Settings):
    """A ranked result. `rivals` counts all that are ranked, and `tied` a first place's equals."""

    result_id: str
    objective: str
    rank: int
    score: float
    relative_error: float | None
    currency: str | None
    priced_by: str | None
    minutes: float | None
    job_minutes: float
    job_accelerator_minutes: float | None
    run_count: int
    availability: str | None
    is_pareto: bool
    rivals: int = 0
    tied: int = 0
    time_rank: int = 0

    @property
    def minutes_interval(self) -> tuple[float, float] | None:
        """The 95% interval of its time, if its noise is known."""
        if self.relative_error is None:
            return None
        factor = exp(Z_95 * self.relative_error)
        return self.job_minutes / factor, self.job_minutes * factor


@dataclass(frozen=True)
class Check:
    """An expectation of the gate, with its outcome."""

    name: str
    expectation: str
    outcome: str
    detail: str


@dataclass(frozen=True)
class BuildStep:
    """A step of the pipeline: the tables that it reads and makes, and the sources behind them."""

    step: str
    reads: list[str]
    makes: list[str]
    sources: list[str]


@dataclass(frozen=True)
class Overview:
    """A publication's leaders, main regression terms, checks, changes, lineage and slowdowns."""

    leaders: list[PlacedResult]
    workloads: dict[str, Workload]
    terms: list[Term]
    checks: list[Check]
    quarantine: list[Rejected]
    quarantine_count: int
    unknown_names: list[UnknownName]
    changes: Changes
    lineage: list[BuildStep]
    notices: list[str]
    slowdowns: list[Slowdown]


def overview(publication: Publication) -> Overview:
    with reading(publication) as data:
        return read_overview(data)


def read_overview(data: Reader) -> Overview:
    """Reads the overview, with the supported terms and those of pooled throughput regressions."""
    manifest = data.publication.manifest
    return Overview(
        leaders=data.rows(PlacedResult, "leaders"),
        workloads={row.workload: row for row in data.rows(Workload, "workloads")},
        terms=[
            t for models in regressions_by_outcome(data, "main_terms") for t in main_terms(models)
        ],
        checks=[Check(**check) for check in manifest["checks"]],
        quarantine=data.first(100, Rejected, "quarantine"),
        quarantine_count=data.publication.row_count("quarantine"),
        unknown_names=data.table(UnknownName, "unknown_names"),
        changes=changes_of(data.publication),
        lineage=[BuildStep(**step) for step in manifest["lineage"]],
        notices=data.notices,
        slowdowns=read_current(data),
    )


def regressions_by_outcome(data: Reader, query: str) -> list[list[Regression]]:
    """The regressions of each outcome and scope, from a query of terms with their summaries."""
    terms = grouped(data.rows(Term, query), lambda term: term.model_id)
    models = {row.model_id: row for row in data.rows(Regression, query)}
    filled = (replace(model, terms=terms[name]) for name, model in models.items())
    return list(grouped(filled, lambda m: (m.source, m.workload, m.is_pooled, m.outcome)).values())


def suggested_workloads(opened: OpenHome) -> tuple[list[str], list[str]]:
    """The public workload to show first, if there is one, and the team's most measured."""
    with reading(opened.publication) as data:
        return data.column("headline_workload"), data.column("own_workloads")
