"""What the report is made of. All text in these is plain; the template escapes it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from urllib.parse import quote

from trainrank.rows import Row

WORKLOAD = "workload"
MOST_VIEWS = 60
_REPOSITORY = "https://github.com/mlcommons/training_results_v{}/tree/HEAD/{}"


@dataclass(frozen=True)
class Link:
    text: str
    url: str | None


@dataclass(frozen=True)
class Table:
    """Columns named in `text` are aligned left. One without any cell is left out."""

    rows: Sequence[Mapping[str, str | Link]]
    text: Sequence[str] = ()

    @property
    def columns(self) -> list[str]:
        return [name for name in self.rows[0] if any(row[name] for row in self.rows)]


@dataclass(frozen=True)
class Chart:
    """`name` is a function of charts.py, and `sentence` says what the chart shows."""

    name: str
    sentence: str
    rows: list[Row]
    # For the time axes: what one job is.
    job: str = ""


@dataclass(frozen=True)
class Command:
    text: str


Block = str | Table | Chart | Command


@dataclass(frozen=True)
class Section:
    """`views` are by workload, or by the choices of the section's own picker."""

    id: str
    title: str
    views: dict[str, list[Block]] = field(default_factory=dict)
    picker: str = WORKLOAD
    always: list[Block] = field(default_factory=list)


def source_url(result: Row) -> str | None:
    """Of its logs at MLCommons; an in-house result has none."""
    if not result["round"]:
        return None
    return _REPOSITORY.format(quote(result["round"]), quote(result["path"]))


def origin(result: Row) -> str:
    if result["round"]:
        return f"{result['submitter']} {result['system']}"
    return " ".join(filter(None, [result["provider"], result["system"]])) or str(result["path"])
