"""Publications on disk: finding the latest, and putting a finished draft in its place."""

import json
import re
import shutil
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from trainrank.database import Connection, connect
from trainrank.errors import DamageError, UserError
from trainrank.files import flush, hash_file, write_json
from trainrank.home import Home

if TYPE_CHECKING:
    import pyarrow

# Answers read an earlier format through sql/migrations/publication/.
FORMAT = 8
DATABASE = "trainrank.duckdb"
MANIFEST = "manifest.json"
REPORT = "report.html"
_IN_EVERY_MANIFEST = {"fingerprint", "files", "inputs", "versions"}
_ID = re.compile(r"\d{8}T\d{6}Z-[0-9a-f]{8}")


@dataclass(frozen=True)
class Publication:
    """A folder with the tables as Arrow files and in DuckDB, their manifest, and the report."""

    folder: Path

    @cached_property
    def manifest(self) -> dict[str, Any]:
        try:
            manifest = json.loads((self.folder / MANIFEST).read_bytes())
        except (FileNotFoundError, ValueError) as error:
            raise self.damaged(f"{MANIFEST} cannot be read") from error
        if not (isinstance(manifest, dict) and manifest.keys() >= _IN_EVERY_MANIFEST):
            raise self.damaged(f"{MANIFEST} is incomplete")
        return manifest

    def damaged(self, cause: str) -> DamageError:
        return DamageError(f"The publication {self.folder.name} is damaged: {cause}.")

    def damage(self, *, by_hash: bool = False, among: str = "") -> str | None:
        """A sentence on what is wrong with its files, or those with the suffix `among`, if any."""
        try:
            files = self.manifest["files"].items()
            for name, listed in ((n, listed) for n, listed in files if n.endswith(among)):
                if not (file := self.folder / name).is_file():
                    raise self.damaged(f"{name} is missing")
                if by_hash and hash_file(file) != listed["sha256"]:
                    raise self.damaged(f"{name} has changed")
        except DamageError as error:
            return error.cause
        return None

    def row_count(self, table: str) -> int:
        return int(self.manifest["files"][f"{table}.arrow"]["rows"])

    def amended(self, **entries: object) -> "Publication":
        """A draft with these entries written into its manifest."""
        file = self.folder / MANIFEST
        write_json(file, (self.manifest if file.exists() else {}) | entries)
        return Publication(self.folder)

    def connect(self) -> Connection:
        # Read-only alone would still let COPY ... TO write over any file.
        try:
            return connect(self.folder / DATABASE, read_only=True, enable_external_access=False)
        except duckdb.Error as error:
            self.raise_if_damaged()
            raise UserError(f"{self.folder / DATABASE} cannot be opened: {error}") from error

    def raise_if_damaged(self) -> None:
        """For when DuckDB has failed, and damage to its file may be why."""
        if cause := self.damage(by_hash=True, among=DATABASE):
            raise DamageError(cause)

    def read_arrow(self, table: str) -> "pyarrow.Table":
        import pyarrow.ipc

        # Mapped, so that only the columns that are used take memory.
        with pyarrow.memory_map(str(self.folder / f"{table}.arrow")) as file:
            return pyarrow.ipc.open_file(file).read_all()


def latest_publication(home: Home) -> Publication | None:
    # Resolved once, so that every later read is of the same publication.
    folder = home.latest.resolve()
    return Publication(folder) if folder.is_dir() else None


def kept_publications(home: Home) -> list[Publication]:
    """The publications that runs made, the newest first. Folders that a person named are not."""
    folders = sorted(home.published.glob("*"), reverse=True)
    return [Publication(folder.resolve()) for folder in folders if _ID.fullmatch(folder.name)]


def previous_publication(home: Home) -> tuple[Publication | None, str | None]:
    """The last publication with whole tables, to set a new one against; and any damage found."""
    latest, kept = latest_publication(home), kept_publications(home)
    # Unless `latest` is held back, any newer one is from a run that was killed as it published.
    if latest and not home.hold.exists():
        kept = [latest, *(other for other in kept if other.folder.name < latest.folder.name)]
    damage = None if latest or not kept else f"{home.latest} leads to no publication."
    for publication in kept:
        damage = damage or publication.damage(by_hash=True)
        if not damage or not publication.damage(by_hash=True, among=".arrow"):
            return publication, damage
    return None, damage


def note_on_hold(home: Home) -> str:
    """A sentence to follow a run's outcome, if `latest` is held."""
    if not (home.hold.exists() and (held := latest_publication(home))):
        return ""
    state = ", which is damaged and cannot be rebuilt," if held.damage(by_hash=True) else ""
    return f" latest is held at {held.folder.name}{state} until: trainrank rollback --release"


def new_draft(home: Home, created_at: datetime, fingerprint: str) -> Publication:
    folder = home.scratch / f"{created_at:%Y%m%dT%H%M%SZ}-{fingerprint[:8]}"
    folder.mkdir()
    return Publication(folder)


def promote(home: Home, draft: Publication) -> Publication:
    """Moves the draft among the publications, and makes it `latest` unless that is held."""
    for path in (*draft.folder.iterdir(), draft.folder):
        flush(path)
    publication = Publication(draft.folder.rename(home.published / draft.folder.name))
    flush(home.published)
    if not (home.hold.exists() and latest_publication(home)):
        point_latest_at(home, publication)
    return publication


def point_latest_at(home: Home, publication: Publication) -> None:
    """Switches the link in one step."""
    link = home.scratch / home.latest.name
    # Relative, so that the home can be moved or mounted elsewhere.
    link.symlink_to(Path(home.published.name, publication.folder.name), target_is_directory=True)
    # A copy of the home that followed the link has a folder in its place.
    if home.latest.is_dir() and not home.latest.is_symlink():
        home.latest.rename(home.scratch / "copied-latest")
    link.replace(home.latest)
    flush(home.root)


def prune(home: Home, keep: int) -> None:
    """Deletes all but `latest` and the newest others; while it is held, one of those at least."""
    others = [p.folder for p in kept_publications(home) if p.folder != home.latest.resolve()]
    for folder in others[max(keep - 1, home.hold.exists()) :]:
        # Moved out first, so that no half-deleted publication can stay behind.
        shutil.rmtree(folder.rename(home.scratch / folder.name))
