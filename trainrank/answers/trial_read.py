"""Reads files for `check` into a store in memory, through the same code and SQL as a run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import pyarrow

from trainrank.answers import trial_notes
from trainrank.answers.base_models import with_model_found
from trainrank.answers.check import (
    Checked,
    CheckedHost,
    CheckedLoadTest,
    CheckedPace,
    CheckedPrice,
    CheckedPurchase,
    CheckedTable,
    CheckedWorkload,
)
from trainrank.answers.chips import load_chips
from trainrank.answers.gpus import GpuSummary
from trainrank.answers.load_tests import known_tests, misfits
from trainrank.answers.neighbours import add_neighbours
from trainrank.answers.quality import UnknownName
from trainrank.answers.reader import Tables
from trainrank.answers.trial_hosts import check_machines, fault_notes, files_by_host
from trainrank.answers.trial_speeds import speeds_of
from trainrank.catalog.entries import load_catalog
from trainrank.database import Connection
from trainrank.errors import UserError
from trainrank.home import Home
from trainrank.parsing.entry import OPTIONS_SUFFIX, Entry
from trainrank.parsing.folder import Rejection
from trainrank.parsing.options import Options
from trainrank.rows import field_names, grouped
from trainrank.schemas.marts import INHOUSE_RUNS
from trainrank.settings import ModelSettings
from trainrank.sources.declaration import Item, registered_sources
from trainrank.sources.hosts.files import is_evidence_file
from trainrank.sources.prices.currency import main_currency
from trainrank.sources.prices.source import PRICES
from trainrank.sources.prices.stated import Prices
from trainrank.sources.runs.batching import in_batches
from trainrank.sources.runs.contents import EntryContents
from trainrank.sources.runs.filing import Filing, prepare_filings
from trainrank.sources.runs.inbox import Companions
from trainrank.sources.runs.storage import replace_entries
from trainrank.sql import read_sql
from trainrank.text import counted
from trainrank.validation import typed_rows
from trainrank.warehouse.build import Build
from trainrank.warehouse.ingest import save
from trainrank.warehouse.sql_files import tables_read_by
from trainrank.warehouse.store import scratch_store

_MOST_PRICES = 20
_QUERIES = (
    "checked_runs",
    "checked_prices",
    "checked_workloads",
    "checked_warnings",
    "checked_incomplete",
    "unused_load_tests",
)
_HELD = (
    "Ranks and models will leave out {}. Mend the source or its options; if the speed is right,"
    " repeat this command with --set confirmed=true."
)
_UNIT_NAMES = {"w": "W", "kw": "kW", "j": "J", "kj": "kJ", "mj": "MJ", "wh": "Wh", "kwh": "kWh"}
_UNIT_NAMES |= {"mhz": "MHz", "ghz": "GHz", "gb": "GB", "gib": "GiB", "mb": "MB", "mib": "MiB"}
_UNIT_NAMES |= {"spers": "samples/s", "tpers": "tokens/s", "t": "tokens", "percent": "percent"}


@dataclass(frozen=True)
class _Status:
    status: str
    run_count: int


def check_files(home: Home, paths: list[Path], options: Options) -> Checked:
    if paths and options == Options() and all(map(is_evidence_file, paths)):
        return check_machines(home, paths)
    found = with_model_found(home, options, keep=False)
    checked = check_filings(home, list(prepare_filings(home, entries_of(paths), found)))
    return replace(checked, next_steps=trial_notes.steps_after_check(checked, paths, options))


def entries_of(paths: list[Path]) -> list[Entry]:
    """One entry per path. Files that describe a machine go with each of the others."""
    if not paths:
        raise UserError("Name a file or a folder.")
    for path in (path for path in paths if not path.exists()):
        raise UserError(f"There is no file or folder {path}.")
    environments = dict.fromkeys(filter(is_evidence_file, paths))
    others = [p for p in paths if p not in environments and not p.name.endswith(OPTIONS_SUFFIX)]
    if environments and not others:
        return [Entry(first.absolute(), rest) for first, *rest in files_by_host([*environments])]
    # "." and ".." are no names.
    named = (p.resolve() if p.name in ("", "..") else p.absolute() for p in others or paths)
    companions = Companions()
    return [Entry(path, [*environments] or companions.of(path)) for path in dict.fromkeys(named)]


def check_filings(home: Home, filings: list[Filing]) -> Checked:
    entries = [filing.found for filing in filings if isinstance(filing.found, EntryContents)]
    priced = [filing.found for filing in filings if isinstance(filing.found, Prices)]
    problems = [
        p for f in filings for p in sorted(f.found.rejections, key=lambda p: (p.path, p.line or 0))
    ]
    with scratch_store() as store:
        # By number, because files from two folders may have one name.
        numbered = (replace(contents, entry=str(n)) for n, contents in enumerate(entries))
        for batch in in_batches(numbered, lambda contents: contents.row_count):
            replace_entries(store, batch, datetime.now(UTC), home.replaced)
        for number, found in enumerate(priced):
            save(store, home, PRICES, Item(f"{number:06}", ""), found.as_batch())
        checked = check_store(home, store, entries, priced, problems)
    return replace(checked, is_usable=not any(filing.is_empty for filing in filings))


def check_store(
    home: Home,
    store: Connection,
    entries: list[EntryContents],
    priced: list[Prices],
    problems: list[Rejection],
) -> Checked:
    """Builds what a run would of a scratch store, and tells what it holds."""
    build = Build(store, load_catalog(home.catalog), registered_sources(), [], ModelSettings())
    add_neighbours(build, home)
    build.make(
        "unknown_names",
        "purchases",
        "described_hosts",
        "load_tests",
        *(t for q in _QUERIES for t in tables_read_by(read_sql(f"queries/{q}"))),
    )
    data, columns = Tables(store), ", ".join(INHOUSE_RUNS.columns)
    runs = store.sql(read_sql("queries/checked_runs")).select(columns).to_arrow_table()
    prices = data.rows(CheckedPrice, "checked_prices")
    purchases = data.table(CheckedPurchase, "purchases")
    workloads = data.rows(CheckedWorkload, "checked_workloads")
    statuses, cautions = data.rows(_Status, "unsuccessful_runs"), list(_cautions(data))
    doubts = data.rows(Rejection, "checked_doubts")
    problems = [*problems, *data.rows(Rejection, "checked_incomplete")]
    tables = [table for contents in entries for table in _tables(contents)]
    gpus = [gpu for table in tables for gpu in table.gpus]
    hosts = data.table(CheckedHost, "stg_hosts")
    tests = data.table(CheckedLoadTest, "load_tests")
    others: Sequence[object] = gpus or prices or purchases or tests or hosts
    notes = [*map(_price_note, priced), *(note for contents in entries for note in contents.notes)]
    held = [_HELD.format(counted(len(doubts), "implausible run"))] * bool(doubts)
    faults, wrong = fault_notes(home, data), trial_notes.in_brief([*problems, *doubts])
    apart = ["The prices are not listed among the runs; check their files alone for that."]
    return Checked(
        summary=trial_notes.summary(
            {"run": len(runs), "logged GPU": len(gpus), "load test": len(tests)}
            | {"price": len(prices), "purchase price": len(purchases), "host": len(hosts)},
            len(problems),
            len(doubts),
        ),
        columns=field_names(others[0]) if others and not len(runs) else runs.column_names,
        cells=lambda: _values(runs) if len(runs) else ([*vars(row).values()] for row in others),
        findings=trial_notes.columns_taken(tables if len(runs) else []),
        diagnostics=[f"Kept as {row.status}: {counted(row.run_count, 'run')}." for row in statuses],
        warnings=[
            *notes,
            *map(str, [*problems, *doubts]),
            *held,
            *cautions,
            *faults,
            *apart * bool(prices and (gpus or len(runs))),
        ],
        brief_problems=[*wrong[:1], *held, *wrong[1:]],
        brief_warnings=[*faults, *notes, *cautions],
        has_host_faults=bool(faults),
        speeds=speeds_of(runs, workloads),
        hosts=hosts,
        tables=tables,
        workloads=workloads,
        paces=_paces(runs),
        prices=prices,
        brief_prices=_cheapest(prices) if len(prices) > _MOST_PRICES else prices,
        purchases=purchases,
        load_tests=tests,
    )


def _paces(runs: pyarrow.Table) -> list[CheckedPace]:
    paced = runs.select(field_names(CheckedPace)).filter(runs["step_time_s"].is_valid())
    return [CheckedPace(**row) for row in paced.to_pylist()]


def _cheapest(prices: list[CheckedPrice]) -> list[CheckedPrice]:
    alike = grouped(prices, lambda price: (price.provider, price.accelerator))
    return [
        min(
            own,
            key=lambda p: (round(p.price_per_accelerator_hour, 4), -p.accelerators_per_instance),
        )
        for _, own in sorted(alike.items())
    ]


def _values(runs: pyarrow.Table) -> Iterator[Sequence[object]]:
    for batch in runs.to_batches(2048):
        yield from zip(*batch.to_pydict().values(), strict=True)


def _tables(contents: EntryContents) -> Iterator[CheckedTable]:
    for part in contents.parts:
        use = part.usage
        heading = f"{part.title}: {part.format}, {counted(part.run_count, 'run')}"
        fields = [(name, column, _unit_name(unit or "")) for name, column, unit in use.fields]
        yield CheckedTable(
            heading, fields, *((use.other, use.private) if part.run_count else ((), ()))
        )
    for file, log in contents.logs.items():
        samples = counted(int(log.gpus.sample_count.sum()), "sample")
        gpus = typed_rows(GpuSummary, log.gpus)
        heading = f"{file}: {log.layout.format}, {samples} of {counted(len(gpus), 'GPU')}"
        fields = [(name, log.layout.header[place], "") for name, place in log.layout.places.items()]
        yield CheckedTable(heading, fields, gpus=gpus)


def _unit_name(unit: str) -> str:
    return _UNIT_NAMES.get(unit) or unit.replace("per", "/")


def _price_note(prices: Prices) -> str:
    currency = main_currency(prices.every) or "an unstated currency"
    return " ".join([f"{counted(len(prices.every), 'price')}, in {currency}.", *prices.read_as])


def _cautions(data: Tables) -> Iterator[str]:
    yield from data.column("checked_warnings")
    unknown = data.table(UnknownName, "unknown_names", kind="accelerator")
    for name in sorted(row.name for row in unknown):
        yield f'The accelerator "{name}" is not in the catalog; ranked as named.'
    unmatched = data.table(CheckedPrice, "prices", is_known=False)
    for name in sorted({price.accelerator for price in unmatched}):
        yield f'The accelerator "{name}" is not in the catalog.'
    yield from data.column("checked_vague_prices")
    yield from data.column("unused_load_tests")
    chips = load_chips(data)
    yield from dict.fromkeys(misfits(known_tests(data, chips), chips))
