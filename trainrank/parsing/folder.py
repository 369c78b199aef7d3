"""Folders of input files: lists them, reads them, and notes the ones that cannot be used."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from trainrank.errors import BadFileError
from trainrank.files import hash_json

P = ParamSpec("P")
T = TypeVar("T")

MAX_DEPTH = 12
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
READER_FAULT = "not read, through a fault of trainrank's"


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
    """Input files and their rejections, by paths relative to the root, with forward slashes."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._content = hashlib.sha256()
        self.files: dict[str, os.stat_result] = {}
        self.rejections: list[Rejection] = []
        # What `scan` has found, here or on a Dask worker, by the call that found it.
        self.scans: dict[str, Any] = {}

    def locate(self, path: str) -> Path:
        return self._root / path

    def listing_hash(self) -> str:
        """A hash that changes whenever a file does, and needs no file to be read."""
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
        if data.startswith(_LFS_POINTER):
            raise BadFileError(
                "a Git LFS pointer, not the file itself; use a plain folder that holds the files"
            )
        return data

    def scan(
        self,
        function: Callable[Concatenate[Path, P], T],
        path: str,
        *arguments: P.args,
        **keywords: P.kwargs,
    ) -> T:
        """Calls a function that goes through a file of any size, unless that has been done.

        What it returns is kept, so it must be small. What it raises is not.
        """
        call = repr((function.__module__, function.__name__, path, arguments, keywords))
        if call not in self.scans:
            self.scans[call] = function(self.locate(path), *arguments, **keywords)
        found: T = self.scans[call]
        return found

    def count_as_read(self, digest: str) -> None:
        """Adds to the hash of the contents what stands for a file that was too large to `read`."""
        self._content.update(os.fsencode(digest))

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

    @contextmanager
    def guarding(self, path: str) -> Iterator[None]:
        """As `rejecting`, and also for a fault of the reader: no file may stop the nightly run."""
        try:
            with self.rejecting(path):
                yield
        except Exception as error:
            self.reject(path, describe_fault(error))
