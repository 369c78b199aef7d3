"""What every question returns: a sentence, rows and notes."""

import shlex
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, is_dataclass
from decimal import Decimal
from functools import cached_property
from math import isfinite
from typing import TYPE_CHECKING, Any, Generic

from trainrank.rows import Row, field_names
from trainrank.text import counted

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow

_NOTEBOOK_ROWS = 20
_MOST_MAIN_NOTES = 3


@dataclass(frozen=True)
class NextStep:
    """A command to try after an answer. `purpose` is as in "To see where more stop paying"."""

    purpose: str
    command: str


def next_step(purpose: str, *words: object) -> NextStep:
    """The step of running trainrank with these words, which are quoted for a shell."""
    return NextStep(purpose, shlex.join(["trainrank", *map(str, words)]))


@dataclass(frozen=True, kw_only=True, repr=False)
class Answer(ABC):
    """The base of all answers: a summary, rows, notes, and what to try next."""

    summary: str
    columns: Sequence[str]
    # How sure the answer is; then its main assumptions, and what else the rows show.
    findings: Sequence[str] = ()
    # Methods, checks and lesser assumptions, which the terminal keeps for --details.
    diagnostics: Sequence[str] = ()
    # What was guessed or left out. A command prints these beside CSV and JSON too.
    warnings: Sequence[str] = ()
    # Reasons not to act on it yet. They follow the summary, and stand beside CSV and JSON too.
    doubts: Sequence[str] = ()
    # What must be said wherever MLPerf's results are shown.
    notices: Sequence[str] = ()
    next_steps: Sequence[NextStep] = ()

    @abstractmethod
    def values(self) -> Iterable[Sequence[object]]:
        """Each row's values, in the order of `columns`."""

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """The rows as `--format json` prints them."""
        return [as_json(dict(zip(self.columns, row, strict=True))) for row in self.values()]

    @property
    def notes(self) -> list[str]:
        return [*self.doubts, *self.findings, *self.warnings, *self.diagnostics, *self.notices]

    @property
    def main_notes(self) -> list[str]:
        """The few notes that stand beside the summary where there is no room for all."""
        # However many doubts there are, one note says how sure the answer is.
        first = [*self.doubts[: _MOST_MAIN_NOTES - 1], *self.findings[:1]]
        ordered = [*first, *self.doubts, *self.warnings, *self.findings]
        return list(dict.fromkeys(ordered))[:_MOST_MAIN_NOTES]

    def to_arrow(self) -> "pyarrow.Table":
        import pyarrow

        return pyarrow.table({name: [row[name] for row in self.rows] for name in self.columns})

    def to_pandas(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.rows, columns=list(self.columns))

    def __repr__(self) -> str:
        return f"<{type(self).__name__}, {counted(len(self.rows), 'row')}: {self.summary}>"

    def _repr_html_(self) -> str:
        from html import escape

        filled = self.to_pandas().dropna(axis="columns", how="all")
        table = filled.to_html(index=False, na_rep="", max_rows=_NOTEBOOK_ROWS)
        # Without these classes, a notebook would typeset the text between two dollar signs.
        opening = '<div class="tex2jax_ignore mathjax_ignore">'
        notes = "".join(f"<p><small>{escape(note)}</small></p>" for note in self.notes)
        return f"{opening}<p>{escape(self.summary)}</p>{table}{notes}</div>"


@dataclass(frozen=True, kw_only=True, repr=False)
class TypedAnswer(Answer, Generic[Row]):
    """An answer whose rows are also `records`: dataclasses, for editors and type checkers."""

    records: Sequence[Row]
    columns: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.records and not self.columns:
            object.__setattr__(self, "columns", field_names(self.records[0]))

    def values(self) -> Iterable[Sequence[object]]:
        return ([getattr(record, name) for name in self.columns] for record in self.records)


def as_json(value: Any) -> Any:
    """The value in JSON's types, which have no NaN and no date."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float | Decimal):
        return float(value) if isfinite(value) else None
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    if is_dataclass(value):
        value = {name: getattr(value, name) for name in field_names(value)}
    if isinstance(value, dict):
        return {str(key): as_json(item) for key, item in value.items()}
    return str(value)
