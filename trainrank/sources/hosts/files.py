"""Tells which of a team's files describe a machine, and not runs."""

from pathlib import Path

from trainrank.decoding import preview
from trainrank.sources.hosts.environment import HEAD_BYTES, environment_kind
from trainrank.sources.hosts.evidence import DEBUG_LINES, kinds_in
from trainrank.sources.logs.console import is_table_of_runs
from trainrank.sources.logs.files import is_training_log

_TABLE_SUFFIXES = {".csv", ".tsv", ".json", ".jsonl", ".xlsx", ".parquet", ".prom"}


def evidence_kind(path: Path, head: str) -> str | None:
    """What a file among a team's runs says of a machine, by its start."""
    if kind := environment_kind(head):
        return kind
    if path.suffix.lower() in _TABLE_SUFFIXES:
        return None
    kind = next((kind for kind in kinds_in(head) if kind != DEBUG_LINES), None)
    return None if kind and is_table_of_runs(head) else kind


def is_evidence_file(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        kind = evidence_kind(path, preview(file.read(HEAD_BYTES)))
    return kind is not None and not is_training_log(path)
