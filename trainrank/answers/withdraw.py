"""Takes files that were added out of the home, so that the next run drops their rows."""

from collections.abc import Collection, Iterable
from pathlib import Path

from trainrank.answers.check import File, paths_of
from trainrank.answers.open_home import OpenHome
from trainrank.errors import UserError, near_matches
from trainrank.files import read_toml
from trainrank.home import Home
from trainrank.parsing.entry import options_file
from trainrank.sources.runs import inbox
from trainrank.sources.runs.inbox import (
    inbox_entries,
    origin_of,
    price_files,
    set_aside,
)
from trainrank.warehouse.publications import latest_publication


def withdraw(opened: OpenHome, names: File | Iterable[File]) -> list[str]:
    """Has the next run drop the runs or prices of these files. Returns what was done."""
    home, typed, done = opened.home, list(map(str, paths_of([names]))), []
    known, prices = _known_entries(home), {path.name: path for path in price_files(home)}
    priced = [name for name in typed if Path(name).name in prices.keys() - known.keys()]
    for name in [_find(home, name, known, prices) for name in typed if name not in priced]:
        aside = inbox.withdraw(home, known[name])
        moved = f" Its files are now in {aside}." if aside else ""
        done.append(f"The next run withdraws the runs of {name}.{moved}")
    for name in priced:
        aside = set_aside(home, prices[Path(name).name])
        done.append(f"The next run drops the prices of {name}. The file is now in {aside}.")
    return done


def _known_entries(home: Home) -> dict[str, str]:
    """Each entry's name on disk, by its name as shown."""
    publication = latest_publication(home)
    stored = publication.manifest["inputs"].get("inhouse", []) if publication else []
    present = inbox_entries(home) if home.inbox.is_dir() else []
    return {row["entry"]: row["entry"] for row in stored} | {e.name: e.path.name for e in present}


def _find(home: Home, typed: str, known: dict[str, str], others: Collection[str]) -> str:
    """Finds an entry by its name in the inbox, or by the path from which it was added."""
    name = Path(typed).name
    if Path(typed).parent.name not in ("", home.inbox.name):
        files = {shown: options_file(home.inbox / on_disk) for shown, on_disk in known.items()}
        origins = {read_toml(f).get("origin"): shown for shown, f in files.items() if f.exists()}
        name = origins.get(origin_of(Path(typed)), typed)
    if not known and not others:
        raise UserError("There are no in-house files to withdraw.")
    if name not in known:
        hint = near_matches(Path(name).name, [*known, *others])
        raise UserError(f'There is no in-house file "{typed}". {hint}')
    return name
