"""Copies checked files into the home's inbox or prices folder, for `add`."""

import shutil
from pathlib import Path

from trainrank.answers import trial_notes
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
from trainrank.text import counted


def add_files(home: Home, paths: list[Path], given: Options) -> Checked:
    """Checks files and copies them into the home, except any that gives no run and no price."""
    options, entries = with_model_found(home, given, keep=True), entries_of(paths)
    for entry in entries:
        if home.root.is_relative_to(entry.path.resolve()):
            raise UserError(f"{entry.path} holds trainrank's home; name the files within it.")
    filings, done, copies = [], [], []
    for filing in prepare_filings(home, entries, options):
        filings.append(filing)
        if filing.is_empty:
            kind = "price" if isinstance(filing.found, Prices) else "run"
            done.append(f"{filing.entry.name} gives no {kind}, and is not added.")
            continue
        done.append(f"Filed as {filing.target}.")
        if copy := _file(home, filing):
            copies.append(copy)
            done.append(f"The version before is now {copy}.")
    checked, unused = check_filings(home, filings), sum(filing.is_empty for filing in filings)
    steps = [trial_notes.PUBLISH] * (unused < len(filings))
    if unused:
        steps.append(trial_notes.checking_again(checked, paths, given))
    else:
        steps += trial_notes.diagnosing(checked, paths)
    outcome = _outcome(len(filings) - unused, len(copies), unused)
    return checked.concluded(outcome, *steps, filed=done)


def _outcome(added: int, replaced: int, unused: int) -> str:
    if not added:
        return "Nothing was added."
    instead = f" in place of {counted(replaced, 'earlier version')}" * bool(replaced)
    but = f"; {unused:,} more gave nothing" * bool(unused)
    return f"Added {counted(added, 'file')}{instead}, for the next run to publish{but}."


def _file(home: Home, filing: Filing) -> Path | None:
    """Copies it into the home. Returns where the version that it replaces is kept, if any."""
    if isinstance(filing.found, Prices):
        return _file_prices(home, filing, filing.found)
    return _file_runs(home, filing, filing.found)


def _file_runs(home: Home, filing: Filing, contents: EntryContents) -> Path | None:
    entry, target = filing.entry, filing.target
    home.create()
    copy = save_replaced(home, entry, target)
    # What is in the inbox already is never replaced by a part of itself.
    needed = dict.fromkeys(entry.companions) if lies_in(home.inbox, entry) else contents.needed
    file_entry(entry, needed, filing.options.as_toml(), target, filing.beside_target)
    return copy


def _file_prices(home: Home, filing: Filing, prices: Prices) -> Path | None:
    entry, target = filing.entry, filing.target
    require_same_currency(home, entry.name, prices, target)
    home.create()
    home.prices.mkdir(exist_ok=True)
    copy = save_replaced(home, entry, target)
    options_file(target).write_text(filing.options.as_toml(), encoding="utf-8")
    if not (target.exists() and target.samefile(entry.path)):
        draft = shutil.copyfile(entry.path, target.with_name(f".{target.name}"))
        draft.replace(target)
    return copy
