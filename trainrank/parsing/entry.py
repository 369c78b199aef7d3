"""Lists an inbox entry: a team's file or folder, with its options and environment files."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from trainrank.errors import BadFileError
from trainrank.files import hash_json
from trainrank.parsing.folder import MAX_DEPTH, Folder
from trainrank.text import storable

MAX_FILES = 500_000
OPTIONS_SUFFIX = ".options.toml"
# Hidden files, Office's locks, editors' backups and downloads under way.
_TRANSIENT = re.compile(r"\..*|~\$.*|.*(?:~|\.tmp|\.part|\.crdownload|\.swp)|Thumbs\.db", re.S)


def is_transient(name: str) -> bool:
    return bool(_TRANSIENT.fullmatch(name))


def options_file(path: Path) -> Path:
    return path.with_name(path.name + OPTIONS_SUFFIX)


class Entry(Folder):
    """An entry's files, by paths that start with its name. Links to other folders are refused."""

    def __init__(self, path: Path, companions: Sequence[Path] = ()) -> None:
        super().__init__(path.parent)
        self.path = path
        self.name = storable(path.name)
        self.options_file = options_file(path)
        self.companions = {f"{path.name}.env-{n}": file for n, file in enumerate(companions, 1)}
        for name in (path.name, *self.companions):
            with self.rejecting(name):
                self._add(name, depth=0)

    def locate(self, path: str) -> Path:
        return self.companions.get(path) or super().locate(path)

    def stamp(self) -> str:
        """A hash that changes with any file or the options, and needs no file to be read."""
        options = self.options_file.stat().st_ctime_ns if self.options_file.exists() else None
        return hash_json([self.listing_hash(), options])

    def _add(self, name: str, depth: int) -> None:
        path = self.locate(name)
        if path.is_file():
            self.files[name] = path.stat()
        elif not path.is_dir():
            raise BadFileError("not a regular file, or a link to nothing")
        elif depth > MAX_DEPTH:
            raise BadFileError(f"nested deeper than the limit of {MAX_DEPTH} folders")
        elif depth and path.is_symlink():
            # Like W&B's latest-run, a link within the entry leads to what is read anyway.
            if not path.resolve().is_relative_to(self.path.resolve()):
                raise BadFileError("a link to another folder; not followed")
        else:
            self._add_children(name, sorted(os.listdir(path)), depth)  # noqa: PTH208

    def _add_children(self, name: str, children: list[str], depth: int) -> None:
        if len(self.files) + len(children) > MAX_FILES:
            raise BadFileError(f"takes the folder past the limit of {MAX_FILES:,} files")
        for child in children:
            if not is_transient(child):
                with self.rejecting(f"{name}/{child}"):
                    self._add(f"{name}/{child}", depth + 1)
