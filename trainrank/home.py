"""The home folder: where everything lies, and the lock that lets one run in at a time."""

import fcntl
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from trainrank.errors import UserError
from trainrank.text import storable

HOME_VARIABLE = "TRAINRANK_HOME"


@dataclass(frozen=True)
class Home:
    """The paths within a home folder, which holds the inputs, the store and the publications."""

    root: Path

    @classmethod
    def locate(cls, option: Path | None = None) -> "Home":
        chosen = option or Path(os.environ.get(HOME_VARIABLE) or "trainrank-data")
        try:
            root = chosen.expanduser().resolve()
        except (RuntimeError, ValueError) as error:
            raise UserError(
                f"{storable(str(chosen))} cannot be the home folder: {error}"
            ) from error
        if storable(str(root)) != str(root):
            raise UserError(f"{storable(str(root))} cannot be the home folder: it is not UTF-8.")
        if "?" in str(root):
            raise UserError(f'{root} cannot be the home folder: databases take "?" for options.')
        return cls(root)

    @property
    def settings_file(self) -> Path:
        return self.root / "trainrank.toml"

    @property
    def catalog(self) -> Path:
        return self.root / "catalog"

    def model_configs(self) -> list[Path]:
        """The copies of the config.json files that runs name as their base_model."""
        return list(self.catalog.glob("models/*/*/config.json"))

    @property
    def inbox(self) -> Path:
        return self.root / "inbox"

    @property
    def prices(self) -> Path:
        return self.root / "prices"

    @property
    def connected(self) -> Path:
        """The folder with all that connections have pulled."""
        return self.root / "connected"

    @property
    def connected_prices(self) -> Path:
        """The folder with the last list that each connection pulled."""
        return self.connected / "prices"

    @property
    def price_history(self) -> Path:
        return self.root / "price_history"

    @property
    def withdrawn(self) -> Path:
        """The folder for files that were taken out of the inbox on purpose."""
        return self.root / "withdrawn"

    @property
    def replaced(self) -> Path:
        """The folder for copies of the files and runs that a newer version replaced."""
        return self.withdrawn / "replaced"

    @property
    def withdrawn_rounds(self) -> Path:
        """The folder with an empty file for each round that is left out until it is backfilled."""
        return self.withdrawn / "rounds"

    @property
    def store_backup(self) -> Path:
        return self.root / "backup" / "store.duckdb"

    @property
    def hold(self) -> Path:
        """An empty file that keeps runs from moving `latest`."""
        return self.root / "latest.held"

    @property
    def unrecorded_failure(self) -> Path:
        """An empty file that tells of a failed run for whose record the disk had no room."""
        return self.root / "last_run.failed"

    @property
    def store(self) -> Path:
        return self.root / "store.duckdb"

    @property
    def published(self) -> Path:
        return self.root / "published"

    @property
    def latest(self) -> Path:
        return self.root / "latest"

    @property
    def last_run(self) -> Path:
        return self.root / "last_run.json"

    @property
    def announced_slowdowns(self) -> Path:
        """The record of the events sent. A publication may be held back, deleted or damaged."""
        return self.root / "announced_slowdowns.json"

    @property
    def prefect(self) -> Path:
        return self.root / "prefect"

    @property
    def scratch(self) -> Path:
        """The folder for a run's unfinished work, on the same disk so that it can be renamed."""
        return self.root / ".scratch"

    @property
    def run_lock(self) -> Path:
        return self.root / ".run.lock"

    @property
    def serve_lock(self) -> Path:
        return self.root / ".serve.lock"

    @property
    def serve_address(self) -> Path:
        return self.root / ".serve.address"

    def served_at(self) -> str | None:
        """The address of `trainrank serve` for this home, while it is up."""
        try:
            return self.serve_address.read_text() if is_held(self.serve_lock) else None
        except FileNotFoundError:
            return None

    def create(self) -> None:
        try:
            for folder in (self.inbox, self.published):
                folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UserError(f"{self.root} cannot be the home folder: {error.strerror}.") from error

    @contextmanager
    def exclusive(self, announce: Callable[[str], object]) -> Iterator[None]:
        """Wait for any other run, then hold the home; one thread may enter more than once."""
        from filelock import FileLock, Timeout

        self.create()
        # The operating system frees this lock when its process dies, however it dies.
        lock = FileLock(self.run_lock, is_singleton=True)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            announce(f"Another run is using {self.root}; waiting for it to finish.")
            lock.acquire()
        try:
            shutil.rmtree(self.scratch, ignore_errors=True)
            self.scratch.mkdir()
            yield
        finally:
            shutil.rmtree(self.scratch, ignore_errors=True)
            lock.release()


def is_held(lock: Path) -> bool:
    """Whether a live process holds the lock. Asking needs no right to write."""
    try:
        with lock.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
    return False
