"""A publication in brief: its leaders, its main findings and its quality, for a run's artifacts."""

from dataclasses import dataclass

from trainrank.answers.changes import Changes, changes_of
from trainrank.answers.open_home import OpenHome
from trainrank.answers.quality import Rejected, UnknownName
from trainrank.answers.reader import Reader, reading
from trainrank.answers.regressions import Term
from trainrank.answers.slowdowns import Slowdown, read_current
from trainrank.models.intervals import Z_95
from trainrank.text import configuration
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
        return " ".join(filter(None, [self.submitter or self.provider, self.system])) or self.path


@dataclass(frozen=True)
class PlacedResult(Origin):
    """A ranked result. For a first place, `rivals` counts all results and `tied` its equals."""

    objective: str
    score: float
    relative_error: float | None
    currency: str | None
    priced_by: str | None
    minutes: float | None
    job_minutes: float
    job_accelerator_minutes: float | None
    run_count: int
    availability: str | None
    cluster: str | None
    is_pareto: bool
    rivals: int = 0
    tied: int = 0

    @property
    def margin(self) -> float | None:
        """Half the 95% interval of its time, as a fraction."""
        return None if self.relative_error is None else Z_95 * self.relative_error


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
        terms=data.rows(Term, "main_terms"),
        checks=[Check(**check) for check in manifest["checks"]],
        quarantine=data.first(100, Rejected, "quarantine"),
        quarantine_count=data.publication.row_count("quarantine"),
        unknown_names=data.table(UnknownName, "unknown_names"),
        changes=changes_of(data.publication),
        lineage=[BuildStep(**step) for step in manifest["lineage"]],
        notices=data.notices,
        slowdowns=read_current(data),
    )


def suggested_workloads(opened: OpenHome) -> tuple[list[str], list[str]]:
    """The public workload to show first, if there is one, and the team's most measured."""
    with reading(opened.publication) as data:
        return data.column("headline_workload"), data.column("own_workloads")
