"""Parses a sheet's columns into fields of runs, and records which column became which field.

All that depends on more than one row of a file is decided here: what a heading means, the decimal
mark, the order of dates, units. What is left treats each row by itself, in `pending_runs`.
"""

import json
from dataclasses import dataclass, field

import pyarrow
import pyarrow.compute as pc

from trainrank.host import Environment
from trainrank.parsing.column_matching import match_columns, tidy
from trainrank.parsing.column_values import Column, parse_columns
from trainrank.parsing.options import Options
from trainrank.parsing.privacy import scrub_sheet
from trainrank.parsing.sheet import EXACT, Sheet
from trainrank.schemas.catalog import HOST_LINK
from trainrank.schemas.inhouse import OWN_MODEL, SCHEDULED
from trainrank.sources.runs import failures
from trainrank.sources.runs.advice import WHOLE_RUN, WITHOUT_HARDWARE, Requirements

_quoted = json.JSONEncoder(ensure_ascii=False).encode
_ADDED = (*OWN_MODEL, *HOST_LINK, *SCHEDULED)
# Their columns stay among the others too, since the ids of released runs are hashed from those.
_ALSO_OTHER = {"error_message", *_ADDED}
_NOTHING, _START, _END, _NULL = (pyarrow.scalar(t, "large_string") for t in ("", "{", "}", None))


@dataclass
class ColumnUse:
    """What became of a sheet's columns. `fields` has each field, its source and its unit."""

    fields: list[tuple[str, str, str | None]] = field(default_factory=list)
    other: list[str] = field(default_factory=list)
    private: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class ParsedSheet:
    """A sheet's typed values, before they are completed and validated."""

    columns: dict[str, Column]
    # By field, why a column could not be read.
    doubts: dict[str, str]
    unused: Sheet
    without_loss: list[int]
    is_nan_unclear: bool
    environments: list[Environment]
    usage: ColumnUse
    needs: Requirements

    @property
    def row_count(self) -> int:
        return len(self.unused.lines)

    def as_table(self) -> pyarrow.Table:
        values = {name: column.array for name, column in self.columns.items()}
        words = failures.failure_words(self.columns, self.row_count)
        return pyarrow.table(values | {"failure": words, "other": _other_columns(self.unused)})


def parse_sheet(
    sheet: Sheet, options: Options, environments: list[Environment], usage: ColumnUse
) -> ParsedSheet:
    """Parses a sheet of runs. `usage` is filled on the way, to be shown even if this raises."""
    sheet, usage.private = scrub_sheet(sheet)
    # Before `tidy`, to which NaN is an empty cell.
    without_loss, is_unclear = failures.rows_without_finite_loss(sheet, options)
    sheet = tidy(sheet)
    usage.other = sheet.header
    columns = parse_columns(sheet, match_columns(sheet, options), options)
    doubts = {name: column.doubt for name, column in columns.items() if column.doubt}
    columns = {name: column for name, column in columns.items() if not column.doubt}
    used = {p for name, c in columns.items() if name not in _ALSO_OTHER for p in c.match.places}
    usage.fields = [(name, c.match.source, c.unit) for name, c in columns.items()]
    unused = _without(sheet, used)
    named = {sheet.header[p] for n in _ADDED if n in columns for p in columns[n].match.places}
    usage.other = [heading for heading in unused.header if heading not in named]
    needs = WITHOUT_HARDWARE if options.may_lack_hardware else WHOLE_RUN
    return ParsedSheet(
        columns, doubts, unused, without_loss, is_unclear, environments, usage, needs
    )


def _without(sheet: Sheet, places: set[int]) -> Sheet:
    kept = [place for place in range(len(sheet.header)) if place not in places]
    return Sheet([sheet.header[p] for p in kept], [sheet.columns[p] for p in kept], sheet.lines)


def _other_columns(sheet: Sheet) -> pyarrow.Array:
    """Each row's cells as a JSON object; null for a row without any."""
    members = []
    for name, cells in zip(sheet.header, sheet.columns, strict=True):
        encoded = cells.combine_chunks().dictionary_encode()
        texts = (text.removeprefix(EXACT) for text in encoded.dictionary.to_pylist())
        key = _quoted(name)
        pairs = [f"{key}:{_quoted(text)}," for text in texts]
        members.append(pyarrow.array(pairs, "large_string").take(encoded.indices))
    if not members:
        return pyarrow.nulls(len(sheet.lines), "large_string")
    joined = pc.binary_join_element_wise(*members, _NOTHING, null_handling="replace")
    joined = pc.if_else(pc.equal(joined, _NOTHING), _NULL, pc.utf8_rtrim(joined, ","))
    return pc.binary_join_element_wise(_START, joined, _END, _NOTHING)
