"""Publications on disk: finding the latest, and putting a finished draft in its place."""

import json
import re
import shutil
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from trainrank.database import Connection, connect
from trainrank.files import flush, write_json
from trainrank.home import Home

if TYPE_CHECKING:
    import pyarrow

# Answers read an earlier format through sql/migrations/publication/.
FORMAT = 4
DATABASE = "trainrank.duckdb"
MANIFEST = "manifest.json"
REPORT = "report.html"
_ID = re.compile(r"\d{8}T\d{6}Z-[0-9a-f]{8}")


@dataclass(frozen=True)
class Publication:
    """A folder with the tables as Arrow files and in DuckDB, their manifest, and the report."""

    folder: Path

    @cached_property
    def manifest(self) -> dict[str, Any]:
        manifest: dict[str, Any] = json.loads((self.folder / MANIFEST).read_text(encoding="utf-8"))
        return manifest

    def row_count(self, table: str) -> int:
        return int(self.manifest["files"][f"{table}.arrow"]["rows"])

    def amended(self, **entries: object) -> "Publication":
        """A draft with these entries written into its manifest."""
        file = self.folder / MANIFEST
        write_json(file, (self.manifest if file.exists() else {}) | entries)
        return Publication(self.folder)

    def connect(self) -> Connection:
        # Read-only alone would still let COPY ... TO write over any file.
        return connect(self.folder / DATABASE, read_only=True, enable_external_access=False)

    def read_arrow(self, table: str) -> "pyarrow.Table":
        import pyarrow.ipc

        with pyarrow.ipc.open_file(self.folder / f"{table}.arrow") as file:
            return file.read_all()


def latest_publication(home: Home) -> Publication | None:
    # Resolved once, so that every later read is of the same publication.
    folder = home.latest.resolve()
    is_whole = (folder / MANIFEST).is_file() and (folder / DATABASE).is_file()
    return Publication(folder) if is_whole else None


def new_draft(home: Home, created_at: datetime, fingerprint: str) -> Publication:
    folder = home.scratch / f"{created_at:%Y%m%dT%H%M%SZ}-{fingerprint[:8]}"
    folder.mkdir()
    return Publication(folder)


def promote(home: Home, draft: Publication) -> Publication:
    """Move the draft among the publications, then point `latest` at it in one step."""
    for path in (*draft.folder.iterdir(), draft.folder):
        flush(path)
    folder = draft.folder.rename(home.published / draft.folder.name)
    flush(home.published)
    link = home.scratch / home.latest.name
    # Relative, so that the home can be moved or mounted elsewhere.
    link.symlink_to(folder.relative_to(home.root), target_is_directory=True)
    link.replace(home.latest)
    flush(home.root)
    return Publication(folder)


def prune(home: Home, keep: int) -> None:
    """Delete all but `latest` and the newest others. Folders that a person named are left."""
    others = [
        folder
        for folder in sorted(home.published.iterdir(), reverse=True)
        if _ID.fullmatch(folder.name) and folder.resolve() != home.latest.resolve()
    ]
    for folder in others[keep - 1 :]:
        # Moved out first, so that no half-deleted publication can stay behind.
        shutil.rmtree(folder.rename(home.scratch / folder.name))
