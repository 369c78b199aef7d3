"""trainrank withdraw."""

from collections.abc import Collection
from pathlib import Path

from trainrank.cli.output import tell
from trainrank.errors import UserError, near_matches
from trainrank.files import read_toml
from trainrank.home import Home
from trainrank.parsing.entry import options_file
from trainrank.sources.runs.inbox import (
    inbox_entries,
    origin_of,
    price_files,
    set_aside,
    withdraw,
)
from trainrank.warehouse.publications import latest_publication


def withdraw_entries(home: Home, typed: list[str]) -> None:
    known, prices = _known_entries(home), {path.name: path for path in price_files(home)}
    priced = [name for name in typed if Path(name).name in prices.keys() - known.keys()]
    names = [_find(home, name, known, prices) for name in typed if name not in priced]
    for name in names:
        aside = withdraw(home, known[name])
        moved = f" Its files are now in {aside}." if aside else ""
        tell(f"The next run withdraws the runs of {name}.{moved}")
    for name in priced:
        aside = set_aside(home, prices[Path(name).name])
        tell(f"The next run drops the prices of {name}. The file is now in {aside}.")


def _known_entries(home: Home) -> dict[str, str]:
    """Each one's name on disk, by its name as shown."""
    publication = latest_publication(home)
    held = publication.manifest["inputs"].get("inhouse", []) if publication else []
    present = inbox_entries(home) if home.inbox.is_dir() else []
    return {row["entry"]: row["entry"] for row in held} | {e.name: e.path.name for e in present}


def _find(home: Home, typed: str, known: dict[str, str], others: Collection[str]) -> str:
    """By its name in the inbox, or by the path from which it was added."""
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
