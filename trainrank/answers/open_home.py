"""Finds a home folder and its latest publication, which every question is asked of."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from trainrank.errors import UserError
from trainrank.home import Home
from trainrank.warehouse.publications import REPORT, Publication, latest_publication


@dataclass(frozen=True)
class OpenHome:
    """A home folder, and the publication that was its latest when it was opened."""

    home: Home
    latest: Publication | None

    @classmethod
    def locate(cls, folder: str | os.PathLike[str] | None) -> Self:
        home = Home.locate(None if folder is None else Path(folder))
        return cls(home, latest_publication(home))

    @classmethod
    def open(cls, folder: str | os.PathLike[str] | None) -> Self:
        """Locates the home, and refuses a folder in which no run was ever made."""
        opened = cls.locate(folder)
        if not (opened.home.last_run.exists() or opened.home.unrecorded_failure.exists()):
            _ = opened.publication
        return opened

    @property
    def publication(self) -> Publication:
        if self.latest is None:
            raise UserError(
                f"Nothing is published in {self.home.root} yet. Start with: trainrank run"
            )
        if not self.latest.folder.is_dir():
            raise UserError(f"Newer runs have deleted {self.latest.folder}. Open the home again.")
        return self.latest

    @property
    def report(self) -> Path:
        """The publication's report, as an HTML file."""
        if not (file := self.publication.folder / REPORT).is_file():
            raise UserError(f"{file.parent.name} has no report. Publish anew: trainrank run")
        return file
