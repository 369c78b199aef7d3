"""Reads a part of what a connection has kept into validated runs, jobs or telemetry."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
import pyarrow

from trainrank.errors import UserError
from trainrank.files import hash_json
from trainrank.parsing.folder import Folder, Rejection
from trainrank.parsing.headings import heading_test
from trainrank.parsing.options import Options
from trainrank.parsing.sheet import MAX_COLUMNS, number_in
from trainrank.rows import grouped
from trainrank.sources.batch import Batch
from trainrank.sources.connected.defaults import has_column, options_for
from trainrank.sources.connected.parts import Part
from trainrank.sources.connected.query import Pulled
from trainrank.sources.declaration import Item
from trainrank.sources.runs.collector import RunCollector
from trainrank.sources.runs.contents import EntryContents
from trainrank.sources.runs.pending_runs import validate_together
from trainrank.sources.runs.run_record import RunRecord
from trainrank.validation import to_frame

_SAMPLED_POWER = "sampled_power_w"


@dataclass(frozen=True)
class PartRead:
    """A part's rows for the store, and how its runs were read."""

    batch: Batch
    contents: EntryContents


def read_part(item: Item) -> PartRead:
    part: Part = item.detail
    pulled, contents = part.pulled(), EntryContents(item.name, item.stamp)
    for one in pulled:
        contents.rejections += [replace(r, path=part.file_of(r.path)) for r in one.rejections]
        contents.notes += one.notes
    tables = dict.fromkeys(
        ("pulled_runs", "pulled_jobs", "pulled_gpus", "pulled_hosts"), pd.DataFrame()
    )
    if part.kind == "slurm":
        tables["pulled_jobs"] = _rows(part, pulled, "started_at", "ended_at")
    elif part.kind == "prometheus":
        tables["pulled_gpus"] = _rows(part, pulled, "started_at")
    else:
        tables["pulled_runs"] = _runs(part, pulled, contents)
        tables["pulled_hosts"] = _hosts(part, pulled)
    return PartRead(Batch(item.stamp, tables, contents.rejections), contents)


def _rows(part: Part, pulled: list[Pulled], *moments: str) -> pd.DataFrame:
    rows = pd.DataFrame([row for one in pulled for row in one.rows])
    parsed = {n: pd.to_datetime(rows[n], format="ISO8601") for n in moments if n in rows}
    return rows.assign(**parsed, file=part.file_of(""), connection=part.kept.name)


def _hosts(part: Part, pulled: list[Pulled]) -> pd.DataFrame:
    return pd.DataFrame(
        host | {"file": part.file_of(host["file"]), "run_files": [part.file_of(run["path"])]}
        for one in pulled
        for run in one.rows
        for host in run.get("hosts", ())
    )


def _runs(part: Part, pulled: list[Pulled], contents: EntryContents) -> pd.DataFrame:
    def reject(path: str, reason: str, line: int | None = None) -> None:
        contents.rejections.append(Rejection(path, line, reason))

    try:
        options = Options(dict(part.values), dict(part.columns), may_lack_hardware=True)
    except UserError as error:
        reject(part.file_of(""), str(error).rstrip("."))
        return pd.DataFrame()
    stated = (RunRecord(**row) for one in pulled for row in one.rows)
    records = [replace(record, path=part.file_of(record.path)) for record in stated]
    sampled = {r.path: number_in(r.cells.pop(_SAMPLED_POWER, None)) for r in records}
    for typed in options.columns.values():
        if not any(has_column(record.cells, typed) for record in records):
            contents.notes.append(f'None of these runs has the column "{typed}" that --map names.')
    collector, faults = RunCollector(contents, options, reject), Folder(Path())
    started = []
    for own, alike in _sheets(records, options):
        with faults.guarding(alike[0].path):
            started.append(replace(collector, options=own).start_records(alike))
    validate_together(sheet.pending for sheet in started)
    tables = []
    for sheet in started:
        with faults.guarding(sheet.paths[0]):
            if collector.finish(sheet):
                runs = contents.runs.pop()
                tables.append(
                    runs.append_column("format", pyarrow.repeat(sheet.part.format, len(runs)))
                )
    contents.rejections += faults.rejections
    if not tables:
        return pd.DataFrame()
    every = to_frame(pyarrow.concat_tables(tables, promote_options="permissive"))
    return every.assign(connection=part.kept.name, **{_SAMPLED_POWER: every.file.map(sampled)})


def _sheets(
    records: list[RunRecord], options: Options
) -> Iterator[tuple[Options, list[RunRecord]]]:
    """Groups the records that name the same fields, and gives the options for each group."""
    is_known = heading_test(options.columns.values())

    def shape(record: RunRecord) -> str:
        known = sorted(name for name, cell in record.cells.items() if cell and is_known(name))
        own = options_for(record.cells, options)
        return hash_json([record.format, known, record.environments, own.values, own.columns])

    for alike in grouped(records, shape).values():
        own = options_for(alike[0].cells, options)
        yield from ((own, sheet) for sheet in _narrow_enough(alike))


def _narrow_enough(records: list[RunRecord]) -> Iterator[list[RunRecord]]:
    """Splits records whose other headings would together pass the limit of a sheet."""
    sheet, headings = list[RunRecord](), set[str]()
    for record in records:
        headings |= record.cells.keys()
        if sheet and len(headings) > MAX_COLUMNS // 2:
            yield sheet
            sheet, headings = [], set(record.cells)
        sheet.append(record)
    yield sheet
