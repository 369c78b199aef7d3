"""Reads an entry into validated runs, and keeps an account of how."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import pandas as pd

from trainrank.errors import UserError
from trainrank.files import hash_file, hash_json
from trainrank.parsing.entry import Entry
from trainrank.parsing.fields import Environment
from trainrank.parsing.folder import BadFileError, Rejection, describe_fault
from trainrank.parsing.headings import heading_test
from trainrank.parsing.options import Options, stored_options
from trainrank.parsing.sheet import Record, Sheet, sheet_of_records
from trainrank.parsing.tables import read_tables
from trainrank.sources.runs import tracker_folders as trackers
from trainrank.sources.runs.inventory import Survey, survey_entry
from trainrank.sources.runs.mlperf_logs import LOG, log_record, share_settings, side_files
from trainrank.sources.runs.sheet_runs import ColumnUse, read_runs
from trainrank.sources.telemetry.summary import Telemetry, read_telemetry
from trainrank.text import counted, storable


@dataclass
class FileState:
    """A file or run folder, and the signs by which to tell that it is half written."""

    format: str
    size_bytes: int = 0
    ends_cleanly: bool = True
    has_lost_part: bool = False


@dataclass
class RunTable:
    """Runs that were read in one way: a table, or run folders of one shape."""

    title: str
    format: str
    account: ColumnUse
    run_count: int = 0


@dataclass
class EntryContents:
    entry: str
    stamp: str
    revision: str = ""
    frames: list[pd.DataFrame] = field(default_factory=list)
    logs: dict[str, Telemetry] = field(default_factory=dict)
    rejections: list[Rejection] = field(default_factory=list)
    sources: dict[str, FileState] = field(default_factory=dict)
    parts: list[RunTable] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # What to file in the inbox: a file as it is (None), or this text in its place.
    needed: dict[str, str | None] = field(default_factory=dict)

    @property
    def run_count(self) -> int:
        return sum(map(len, self.frames))

    @property
    def gpu_count(self) -> int:
        return sum(len(log.gpus) for log in self.logs.values())

    @property
    def row_count(self) -> int:
        return self.run_count + self.gpu_count


def read_entry(entry: Entry, options: Options | None = None) -> EntryContents:
    """Without options, those beside the entry apply. Nothing in a file makes this raise."""
    reading = EntryContents(entry.name, entry.stamp())
    try:
        options = options or stored_options(entry)
    except UserError as error:
        entry.reject(entry.name, str(error).replace(f"{entry.path.parent}/", "").rstrip("."))
    else:
        _Reader(entry, options, survey_entry(entry), reading).read()
    reading.rejections = [
        Rejection(storable(r.path), r.line, storable(r.reason)) for r in entry.rejections
    ]
    return reading


@dataclass
class _Reader:
    entry: Entry
    options: Options
    survey: Survey
    reading: EntryContents
    hashes: dict[str, str] = field(default_factory=dict)

    def read(self) -> None:
        entry, survey = self.entry, self.survey
        for path in survey.tables:
            with self._guarding(path):
                self._table(path)
        self._records()
        self.reading.needed |= dict.fromkeys(survey.environment_files)
        if not (survey.tables or survey.logs or survey.run_folders):
            self._without_runs()
        if survey.unread:
            count, example = counted(len(survey.unread), "file"), storable(survey.unread[0])
            self.reading.notes.append(f"Not opened: {count} of other kinds, such as {example}.")
        settings = [self.options.values, self.options.columns]
        self.reading.revision = hash_json([self.hashes, entry.content_hash(), settings])

    @contextmanager
    def _guarding(self, path: str) -> Iterator[None]:
        try:
            with self.entry.rejecting(path):
                yield
        # No file that somebody drops into the inbox may stop the nightly run.
        except Exception as error:
            self.entry.reject(path, describe_fault(error))

    def _table(self, path: str) -> None:
        file = self.entry.locate(path)
        self.reading.needed[path] = None
        if log := read_telemetry(file, storable(path), self.options):
            self._telemetry(path, log)
            return
        contents = read_tables(file, heading_test(self.options.columns.values()))
        self.hashes[path] = hash_file(file)
        self.reading.notes += [f"{storable(path)}: {note}" for note in contents.notes]
        before = len(self.entry.rejections)
        for line, reason in contents.rejected:
            self.entry.reject(path, reason, line)
        if not contents.sheets:
            raise BadFileError("has no table with rows in it")
        source = FileState(contents.format, self.entry.files[path].st_size, contents.ends_cleanly)
        last_line = max(line or 0 for sheet in contents.sheets for line in sheet.lines)
        while contents.sheets:
            sheet = trackers.expand_wandb_export(contents.sheets.pop(0))
            was_read = self._sheet(
                sheet, contents.format, [path], self.survey.environments_for(path)
            )
            source.has_lost_part |= not was_read
        if not source.ends_cleanly:
            lines = (rejection.line or 0 for rejection in self.entry.rejections[before:])
            source.has_lost_part |= max(lines, default=0) >= last_line
        self.reading.sources[storable(path)] = source

    def _telemetry(self, path: str, log: Telemetry) -> None:
        name = storable(path)
        self.hashes[path], self.reading.logs[name] = log.sha256, log
        self.reading.sources[name] = FileState(log.layout.format, self.entry.files[path].st_size)
        self.reading.notes += [f"{name}: {note}" for note in log.notes]
        for line, reason in log.problems:
            self.entry.reject(path, reason, line)

    def _records(self) -> None:
        """Runs of one shape are read as one sheet, which spares each the cost of validation."""
        alike: dict[str, dict[str, Record]] = defaultdict(dict)
        kinds = self.survey.run_folders | dict.fromkeys(self.survey.logs, LOG)
        for path, kind in kinds.items():
            with self._guarding(path):
                record = self._log(path) if kind == LOG else self._run_folder(path, kind)
                shape = [] if kind == LOG else sorted(record)
                alike[hash_json([kind, shape, self.survey.environments_for(path)])][path] = record
        for records in alike.values():
            first = next(iter(records))
            with self._guarding(first):
                if kinds[first] == LOG:
                    share_settings(records)
                sheet = sheet_of_records((None, record) for record in records.values())
                sheet.names_fields = kinds[first] == LOG
                self._sheet(sheet, kinds[first], list(records), self.survey.environments_for(first))

    def _log(self, path: str) -> Record:
        power_logs = self.survey.power_logs.get(path.rpartition(".")[0], {})
        self.reading.needed |= dict.fromkeys([path, *power_logs, *side_files(self.entry, path)])
        record = log_record(self.entry, path, power_logs)
        size, has_stop = self.entry.files[path].st_size, record.get("minutes") is not None
        self.reading.sources[storable(path)] = FileState(LOG, size, ends_cleanly=has_stop)
        return record

    def _run_folder(self, path: str, kind: str) -> Record:
        documents = trackers.read_documents(self.entry, path, kind)
        self.reading.needed |= {file: trackers.document_text(d) for file, d in documents.items()}
        self.reading.sources[storable(path)] = FileState(kind)
        return trackers.record_of(path, kind, documents)

    def _without_runs(self) -> None:
        """An environment by itself describes a run only if --set gives the rest."""
        name, kinds = self.entry.path.name, self.survey.environment_files
        if not kinds:
            if not self.entry.rejections:
                self.entry.reject(name, "has no table, log or run folder in it")
            return
        first = next(iter(kinds))
        self.reading.sources[self.entry.name] = FileState(kinds[first])
        sheet = Sheet([], [], [None])
        if not self._sheet(sheet, kinds[first], [name], self.survey.environments_for(first)):
            self.entry.rejections[-1] = Rejection(
                name,
                None,
                "describes a machine, not a run. Give it with its runs, as in"
                f" trainrank add runs.csv {name}, or put both in one folder",
            )

    def _sheet(self, sheet: Sheet, kind: str, paths: list[str], around: list[Environment]) -> bool:
        """`paths` has the file of each row, or one for all. Returns whether it could be read."""
        others = f" and {len(paths) - 1:,} more" if len(paths) > 1 else ""
        title = ", ".join(filter(None, [storable(paths[0]) + others, sheet.title]))
        part = RunTable(title, kind, ColumnUse())
        self.reading.parts.append(part)
        where = f"{sheet.title}: " if sheet.title else ""
        try:
            found = read_runs(sheet, self.options, around, part.account)
        except BadFileError as error:
            for path in paths:
                self.entry.reject(path, f"{where}{error}", error.line)
            return False
        for row, reason in found.problems:
            line = None if row is None else sheet.lines[row]
            self.entry.reject(paths[(row or 0) % len(paths)], where + reason, line)
        files = pd.array([storable(path) for path in paths], dtype="string")
        rows = found.runs.index.to_numpy()
        lines = pd.array(sheet.lines, dtype="Int64").take(rows)
        self.reading.frames.append(
            found.runs.assign(file=files.take(rows % len(files)), line=lines)
        )
        part.run_count = len(rows)
        return True
