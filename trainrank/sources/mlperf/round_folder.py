"""Lists the data files in an MLPerf round's folder."""

import os
from pathlib import Path

from trainrank.errors import BadFileError
from trainrank.parsing.folder import MAX_DEPTH, Folder

DATA_FOLDERS = ("results", "systems")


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
