"""Finds a home's price lists: the team's own files, and the last copy of each connected one."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path, PurePath
from typing import TYPE_CHECKING

from trainrank.files import read_toml
from trainrank.home import Home
from trainrank.parsing.entry import OPTIONS_SUFFIX, is_transient

if TYPE_CHECKING:
    from trainrank.connections import Connection
    from trainrank.settings import Settings

# SkyPilot gives every cloud's list this name, and names the cloud only by its folder.
SKYPILOT_FILE = "vms.csv"


@dataclass(frozen=True)
class PriceList:
    """A file of prices, and what is known of it besides its contents."""

    path: Path
    # Its name in tables and messages.
    file: str
    # The name of its connection, which is also its provider wherever the list names none.
    name: str | None = None
    connection: "Connection | None" = None
    pulled_at: datetime | None = None


def price_files(home: Home) -> list[Path]:
    """The team's own: those in prices/, and prices.csv or the like in the home itself."""
    folders = home.prices.glob(f"*/{SKYPILOT_FILE}")
    paths = [*home.prices.glob("*"), *folders, *home.root.glob("prices.*")]
    named = (p for p in paths if not (is_transient(p.name) or p.name.endswith(OPTIONS_SUFFIX)))
    return sorted(path for path in named if path.is_file())


def named_provider(path: PurePath) -> str:
    """The provider that a file's name stands for."""
    is_by_folder = path.name.lower() == SKYPILOT_FILE and path.parent.name not in ("", "prices")
    return (path.parent.name if is_by_folder else path.stem).lower()


def price_lists(home: Home, settings: "Settings") -> list[PriceList]:
    own = [PriceList(path, path.relative_to(home.root).as_posix()) for path in price_files(home)]
    connected = (connected_list(home, *one) for one in settings.connections_of("prices").items())
    return [*own, *(one for one in connected if one.path.is_file())]


def connected_list(home: Home, name: str, connection: "Connection") -> PriceList:
    """Where a connection's last list is kept, whether or not one was ever pulled."""
    path = home.connected_prices / f"{name}.csv"
    note = pull_note(path)
    pulled_at = read_toml(note).get("pulled_at") if note.is_file() else None
    return PriceList(path, path.relative_to(home.root).as_posix(), name, connection, pulled_at)


def pull_note(path: Path) -> Path:
    """The file that says on which day a connected list was pulled."""
    return path.with_suffix(".toml")
