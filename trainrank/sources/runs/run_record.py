"""RunRecord: one run as a log, a run folder or a tracker states it, before it is validated."""

from dataclasses import dataclass, field

from trainrank.rows import Values


@dataclass(frozen=True)
class RunRecord:
    """A run's cells by their headings, and where they are from. It can be kept as JSON."""

    path: str
    format: str
    cells: dict[str, str | None]
    line: int | None = None
    # Whether a heading that is a field's own name is that field, as with a reader of ours.
    names_fields: bool = False
    # The fields that environment files nearby state.
    environments: list[dict[str, str]] = field(default_factory=list)
    # The hosts that its record or its log describes, as rows of stated_hosts.
    hosts: list[Values] = field(default_factory=list)
