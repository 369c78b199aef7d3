"""Folders of input files: lists them, reads them, and notes the ones that cannot be used."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from trainrank.files import hash_json

DATA_FOLDERS = ("results", "systems")
MAX_DEPTH = 12
READER_FAULT = "not read, through a fault of trainrank's"


class BadFileError(Exception):
    """A file that cannot be used; the message is the reason that quarantine shows."""

    def __init__(self, reason: str, line: int | None = None) -> None:
        super().__init__(reason)
        self.line = line


def describe_fault(error: Exception) -> str:
    return f"{READER_FAULT}: {type(error).__name__}: {error}"[:300]


@dataclass(frozen=True)
class Rejection:
    path: str
    line: int | None
    reason: str

    def __str__(self) -> str:
        line = f", line {self.line}" if self.line else ""
        return f"{self.path}{line}: {self.reason}{'' if self.reason.endswith('?') else '.'}"


class Folder:
    """Paths are relative to the root, with forward slashes."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._content = hashlib.sha256()
        self.files: dict[str, os.stat_result] = {}
        self.rejections: list[Rejection] = []

    def locate(self, path: str) -> Path:
        return self._root / path

    def listing_hash(self) -> str:
        """Changes whenever a file does, at the cost of no reading."""
        stats = [(path, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for path, s in self.files.items()]
        return hash_json([stats, [rejection.path for rejection in self.rejections]])

    def content_hash(self) -> str:
        """Hash of the names and bytes of all files read so far."""
        return self._content.hexdigest()

    def read(self, path: str, max_bytes: int) -> bytes:
        if self.files[path].st_size > max_bytes:
            raise BadFileError(f"larger than the limit of {max_bytes // 2**20} MB")
        data = self.locate(path).read_bytes()
        self._content.update(os.fsencode(f"{path}\0{len(data)}\0"))
        self._content.update(data)
        return data

    def reject(self, path: str, reason: str, line: int | None = None) -> None:
        self.rejections.append(Rejection(path, line, reason))

    @contextmanager
    def rejecting(self, path: str) -> Iterator[None]:
        """Skip the rest of the block, and record why, if the file turns out bad."""
        try:
            yield
        except BadFileError as error:
            self.reject(path, str(error), error.line)
        except OSError as error:
            self.reject(path, f"cannot be read: {error.strerror}")


class RoundFolder(Folder):
    """A round's data files. No link is followed out of it."""

    def __init__(self, root: Path) -> None:
        super().__init__(root.resolve())
        self._list((), behind_link=False)

    def _list(self, parts: tuple[str, ...], *, behind_link: bool) -> None:
        with os.scandir(self._root.joinpath(*parts)) as scan:
            entries = sorted(scan, key=lambda entry: entry.name)
        for entry in entries:
            outside_data = len(parts) == 1 and entry.name not in DATA_FOLDERS
            if not outside_data and not entry.name.startswith("."):
                child = (*parts, entry.name)
                with self.rejecting("/".join(child)):
                    self._add(entry, child, behind_link=behind_link)

    def _add(self, entry: os.DirEntry[str], parts: tuple[str, ...], *, behind_link: bool) -> None:
        is_link = entry.is_symlink()
        if is_link and not Path(os.path.realpath(entry)).is_relative_to(self._root):
            raise BadFileError("a link that leads out of the round; not followed")
        if entry.is_dir():
            # Links behind links can loop, or multiply a small repository without end.
            if len(parts) > MAX_DEPTH or (is_link and behind_link):
                raise BadFileError(f"nested deeper than {MAX_DEPTH} folders or one link")
            self._list(parts, behind_link=behind_link or is_link)
        elif len(parts) > 2:
            if not entry.is_file():
                raise BadFileError("not a regular file, or a link to nothing")
            self.files["/".join(parts)] = entry.stat()
