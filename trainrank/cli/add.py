"""trainrank add."""

from pathlib import Path

from trainrank.cli.check import entries_of, show_filings
from trainrank.cli.output import Format, tell
from trainrank.cli.prices import file_prices
from trainrank.errors import UserError
from trainrank.home import Home
from trainrank.parsing.options import Options
from trainrank.sources.prices.price_files import Prices
from trainrank.sources.runs.entry_reader import EntryContents
from trainrank.sources.runs.filing import Filing, is_in_inbox, prepare_filing
from trainrank.sources.runs.inbox import file_entry, save_replaced


def add_files(home: Home, paths: list[Path], given: Options, output: Format) -> int:
    """Returns the exit status. A file that gives no run and no price is not filed."""
    filings, messages = [], []
    for entry in entries_of(paths):
        if home.root.is_relative_to(entry.path.resolve()):
            raise UserError(f"{entry.path} holds trainrank's home; name the files within it.")
        # One at a time, because filing one may take the name that the next would have had.
        filings.append(filing := prepare_filing(home, entry, given))
        if filing.is_empty:
            kind = "price" if isinstance(filing.found, Prices) else "run"
            messages.append(f"{entry.name} gives no {kind}, and is not filed.")
        elif isinstance(filing.found, Prices):
            messages.append(file_prices(home, filing, filing.found))
        else:
            messages += _file_runs(home, filing, filing.found)
    status = show_filings(home, filings, output)
    for message in messages:
        tell(message)
    if not all(filing.is_empty for filing in filings):
        tell("The next run publishes what is filed: trainrank run")
    return status


def _file_runs(home: Home, filing: Filing, reading: EntryContents) -> list[str]:
    entry, target = filing.entry, filing.target
    home.create()
    copy = save_replaced(home, entry, target)
    # What is in the inbox already is never replaced by a part of itself.
    needed = dict.fromkeys(entry.companions) if is_in_inbox(home, entry) else reading.needed
    file_entry(entry, needed, filing.options.as_toml(), target)
    replaced = [f"That replaces its runs; the version before is now {copy}."] if copy else []
    return [f"Filed as {target}.", *replaced]
