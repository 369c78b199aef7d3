"""trainrank check: how files read, through the same code and SQL as a run."""

from collections import defaultdict
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from trainrank.catalog.entries import load_catalog
from trainrank.cli.output import Format, paragraph, tell, write_data, write_records, write_table
from trainrank.cli.prices import show_prices
from trainrank.cli.telemetry import show_log, write_gpus
from trainrank.errors import UserError
from trainrank.home import Home
from trainrank.parsing.entry import OPTIONS_SUFFIX, Entry
from trainrank.parsing.folder import Rejection
from trainrank.parsing.options import Options
from trainrank.schemas.marts import INHOUSE_RUNS
from trainrank.schemas.prices import PRICES
from trainrank.sources.hosts.environment import is_environment_file, read_environment_files
from trainrank.sources.prices.price_files import Prices
from trainrank.sources.runs.entry_reader import EntryContents, RunTable
from trainrank.sources.runs.filing import Filing, prepare_filing
from trainrank.sources.runs.inbox import companions_of
from trainrank.sources.runs.storage import replace_entry
from trainrank.text import counted
from trainrank.warehouse.connections import Connection, rows_of
from trainrank.warehouse.features import build_tables
from trainrank.warehouse.store import scratch_store

_MOST_LISTED = 20
_UNIT_NAMES = {"w": "W", "kw": "kW", "j": "J", "kj": "kJ", "mj": "MJ", "wh": "Wh", "kwh": "kWh"}
_UNIT_NAMES |= {"mhz": "MHz", "ghz": "GHz", "gb": "GB", "gib": "GiB", "mb": "MB", "mib": "MiB"}
_WORKLOADS = """
    select workload, measure, count(*) as result_count, sum(run_count) as run_count,
        array_to_string(list_sort(list(distinct accelerator))[:4], ', ') as accelerators
    from results inner join workloads using (workload)
    group by all order by workload
"""
_WARNINGS = """
    select min(workload) as workload, count(*) - 1 as others, warning
    from warnings group by warning order by all limit $most
"""


def check_files(home: Home, paths: list[Path], options: Options, output: Format) -> int:
    """Returns the exit status."""
    if options == Options() and all(map(is_environment_file, paths)):
        _show_environments(paths, output)
        return 0
    filings = [prepare_filing(home, entry, options) for entry in entries_of(paths)]
    return show_filings(home, filings, output)


def show_filings(home: Home, filings: list[Filing], output: Format) -> int:
    """Returns the exit status: 2 if some file gives no run and no price.

    CSV and JSON hold rows of one kind: the runs if there are any, else the prices.
    """
    checked = [filing.found for filing in filings if isinstance(filing.found, EntryContents)]
    priced = [filing.found for filing in filings if isinstance(filing.found, Prices)]
    price_rows = [row for prices in priced for row in show_prices(home, prices, output)]
    has_runs = any(reading.row_count for reading in checked)
    if priced and output != Format.TABLE:
        if has_runs:
            tell("The prices are not listed among the runs; check their files alone for that.")
        else:
            write_records(output, list(PRICES.columns), price_rows)
    _show_readings(home, checked, output)
    return 2 if any(filing.is_empty for filing in filings) else 0


def entries_of(paths: list[Path]) -> list[Entry]:
    """Environment files among the paths go with each of the others."""
    for path in paths:
        if not path.exists():
            raise UserError(f"There is no file or folder {path}.")
    environments = [path for path in paths if is_environment_file(path)]
    others = [p for p in paths if p not in environments and not p.name.endswith(OPTIONS_SUFFIX)]
    if not others:
        others, environments = environments[:1] or paths, environments[1:]
    # "." and ".." are no names.
    named = dict.fromkeys(p.resolve() if p.name in ("", "..") else p.absolute() for p in others)
    return [Entry(path, environments or companions_of(path)) for path in named]


def _show_readings(home: Home, checked: list[EntryContents], output: Format) -> None:
    with scratch_store() as store:
        for number, reading in enumerate(checked):
            _store(store, reading, number)
            if output == Format.TABLE:
                for part in reading.parts[:_MOST_LISTED]:
                    _show_part(part)
                for file, log in list(reading.logs.items())[:_MOST_LISTED]:
                    show_log(file, log)
            _tell_problems(reading, every=output != Format.TABLE)
        if not any(reading.run_count for reading in checked):
            if output != Format.TABLE:
                write_gpus([log for reading in checked for log in reading.logs.values()], output)
            return
        build_tables(store, load_catalog(home.catalog), Prices())
        if output == Format.TABLE:
            _show_workloads(store)
        else:
            _write_runs(store, output)
        for row in rows_of(store, _WARNINGS, {"most": _MOST_LISTED}):
            others = f" and {row['others']:,} more" if row["others"] else ""
            tell(f"{row['workload']}{others}: {row['warning']}")
        for row in rows_of(store, "from unknown_names where kind = 'accelerator' order by all"):
            tell(f'The accelerator "{row["name"]}" is not in the catalog; ranked as named.')


def _store(store: Connection, reading: EntryContents, number: int) -> None:
    # Files from two folders may have one name, and neither is an edit of the other.
    replace_entry(store, replace(reading, entry=f"{number}"), datetime.now(UTC))


def _show_environments(paths: list[Path], output: Format) -> None:
    environments = read_environment_files(paths)
    names = list(dict.fromkeys(name for fields in environments for name in fields))
    if output == Format.TABLE:
        write_table(["Field", "Value"], (pair for e in environments for pair in e.items()))
    else:
        write_data(output, names, ([fields.get(name) for name in names] for fields in environments))
    tell(f"This describes a machine. Give it with its runs: trainrank add runs.csv {paths[0]}")


def _show_part(part: RunTable) -> None:
    paragraph(f"{part.title}: {part.format}, {counted(part.run_count, 'run')}")
    account = part.account
    if account.fields:
        print()
        rows = [(name, source, _unit_name(unit)) for name, source, unit in account.fields]
        write_table(["Field", "From", "Unit"], rows)
    print()
    for label, names in (("Kept as other", account.other), ("Not stored", account.private)):
        if names and part.run_count:
            more = f" and {len(names) - _MOST_LISTED:,} more" if len(names) > _MOST_LISTED else ""
            paragraph(f"{label}: {', '.join(names[:_MOST_LISTED])}{more}")
            print()


def _unit_name(unit: str | None) -> str:
    if unit in ("spers", "tpers"):
        return "samples/s" if unit == "spers" else "tokens/s"
    name = _UNIT_NAMES.get(unit or "", "tokens" if unit == "t" else unit or "")
    return name if name == "percent" else name.replace("per", "/")


def _tell_problems(reading: EntryContents, *, every: bool) -> None:
    for note in reading.notes:
        tell(note)
    problems = sorted(reading.rejections, key=lambda problem: (problem.path, problem.line or 0))
    if not every:
        problems = _without_echoes(problems)
    for problem in problems if every else problems[: 5 * _MOST_LISTED]:
        tell(str(problem))
    if not every and len(problems) > 5 * _MOST_LISTED:
        tell(f"That is {5 * _MOST_LISTED} of {len(problems):,} problems; --format csv lists all.")


def _without_echoes(problems: list[Rejection]) -> list[Rejection]:
    """What is wrong with many files alike is said once."""
    alike = defaultdict(list)
    for problem in problems:
        alike[problem if problem.line else problem.reason].append(problem)
    return [
        replace(first, path=f"{first.path} and {len(others):,} more") if others else first
        for first, *others in alike.values()
    ]


def _show_workloads(store: Connection) -> None:
    rows = [list(row.values()) for row in rows_of(store, _WORKLOADS)]
    columns = ["Workload", "Compared by", "Results", "Runs", "Accelerators"]
    write_table(columns, rows[:_MOST_LISTED], numeric=["Results", "Runs"])
    if len(rows) > _MOST_LISTED:
        print(f"and {counted(len(rows) - _MOST_LISTED, 'more workload')}")
    for row in rows_of(
        store,
        "select status, count(*) as n from inhouse_runs where status != 'success'"
        " group by all order by all",
    ):
        print(f"Kept as {row['status']}: {counted(row['n'], 'run')}.")


def _write_runs(store: Connection, output: Format) -> None:
    names = list(INHOUSE_RUNS.columns)
    cursor = store.execute(
        f"select {', '.join(names)} from (select * replace (file[7:] as file) from inhouse_runs)"
        " order by file, line, run_id"
    )
    write_data(output, names, iter(cursor.fetchone, None))
