"""Copies checked files into the home's inbox or prices folder, for `add`."""

import shutil
from pathlib import Path

from trainrank.answers.base_models import with_model_found
from trainrank.answers.check import Checked
from trainrank.answers.trial_read import check_filings, entries_of
from trainrank.errors import UserError
from trainrank.home import Home
from trainrank.parsing.entry import options_file
from trainrank.parsing.options import Options
from trainrank.sources.prices.price_files import require_same_currency
from trainrank.sources.prices.stated import Prices
from trainrank.sources.runs.contents import EntryContents
from trainrank.sources.runs.filing import Filing, prepare_filings
from trainrank.sources.runs.inbox import file_entry, save_replaced
from trainrank.sources.runs.places import lies_in


def add_files(home: Home, paths: list[Path], given: Options) -> Checked:
    """Checks files and copies them into the home, except any that gives no run and no price."""
    filings, done, given = [], [], with_model_found(home, given, keep=True)
    entries = entries_of(paths)
    for entry in entries:
        if home.root.is_relative_to(entry.path.resolve()):
            raise UserError(f"{entry.path} holds trainrank's home; name the files within it.")
    for filing in prepare_filings(home, entries, given):
        filings.append(filing)
        if filing.is_empty:
            kind = "price" if isinstance(filing.found, Prices) else "run"
            done.append(f"{filing.entry.name} gives no {kind}, and is not filed.")
        elif isinstance(filing.found, Prices):
            done.append(_file_prices(home, filing, filing.found))
        else:
            done += _file_runs(home, filing, filing.found)
    if not all(filing.is_empty for filing in filings):
        done.append("The next run publishes what is filed: trainrank run")
    return check_filings(home, filings).followed_by(done)


def _file_runs(home: Home, filing: Filing, contents: EntryContents) -> list[str]:
    entry, target = filing.entry, filing.target
    home.create()
    copy = save_replaced(home, entry, target)
    # What is in the inbox already is never replaced by a part of itself.
    needed = dict.fromkeys(entry.companions) if lies_in(home.inbox, entry) else contents.needed
    file_entry(entry, needed, filing.options.as_toml(), target, filing.beside_target)
    replaced = [f"The version before is now {copy}."] if copy else []
    return [f"Filed as {target}.", *replaced]


def _file_prices(home: Home, filing: Filing, prices: Prices) -> str:
    entry, target = filing.entry, filing.target
    require_same_currency(home, entry.name, prices, target)
    home.create()
    home.prices.mkdir(exist_ok=True)
    copy = save_replaced(home, entry, target)
    options_file(target).write_text(filing.options.as_toml(), encoding="utf-8")
    if not (target.exists() and target.samefile(entry.path)):
        draft = shutil.copyfile(entry.path, target.with_name(f".{target.name}"))
        draft.replace(target)
    return (
        f"Replaced {target}; the version before is now {copy}." if copy else f"Filed as {target}."
    )
