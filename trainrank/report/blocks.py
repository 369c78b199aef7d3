"""The report's building blocks: sections, tables and charts. The template escapes their text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from urllib.parse import quote

from trainrank.answers.overview import Origin

WORKLOAD = "workload"
_REPOSITORY = "https://github.com/mlcommons/training_results_v{}/tree/HEAD/{}"


@dataclass(frozen=True)
class Link:
    text: str
    url: str | None


@dataclass(frozen=True)
class Table:
    """A table of the report. Columns in `text` are aligned left, and empty ones are left out."""

    rows: Sequence[Mapping[str, str | Link]]
    text: Sequence[str] = ()

    @property
    def columns(self) -> list[str]:
        return [name for name in self.rows[0] if any(row[name] for row in self.rows)]


@dataclass(frozen=True)
class Chart:
    """A chart of the report. `name` is a function of charts.py; `sentence` says what it shows."""

    name: str
    sentence: str
    rows: Sequence[Mapping[str, object]]
    # For the time axes: what one job is.
    job: str = ""


@dataclass(frozen=True)
class Command:
    text: str


Block = str | Table | Chart | Command


@dataclass(frozen=True)
class Section:
    """A section of the report, with a view for each workload or each choice of its own picker."""

    id: str
    title: str
    views: dict[str, list[Block]] = field(default_factory=dict)
    picker: str = WORKLOAD
    always: list[Block] = field(default_factory=list)


def source_url(result: Origin) -> str | None:
    """The address of a result's logs at MLCommons; an in-house result has none."""
    if not result.is_public:
        return None
    return _REPOSITORY.format(quote(str(result.round)), quote(result.path))
