"""Lists the data files in an MLPerf round's folder."""

import os
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path

from trainrank.errors import BadFileError
from trainrank.parsing.folder import MAX_DEPTH, Folder
from trainrank.rounds import INFERENCE, TRAINING, Suite

RUN_FOLDER = "performance/run_1"
SUMMARY_LOG, POWER_LOG, DETAIL_LOG = "mlperf_log_summary.txt", "spl.txt", "mlperf_log_detail.txt"
_RUNS = f"*/*/results/*/*/*/{RUN_FOLDER}"
# Where each suite keeps its data, as in a .gitignore: a closing slash takes a whole folder.
DATA_PATTERNS = {
    TRAINING: ("*/results/", "*/systems/"),
    INFERENCE: (
        *("*[Ss]ummary*.[jJ][sS][oO][nN]", "*[Ss]ummary*.[cC][sS][vV]"),
        *("*/*/systems/*.json", "*/*/model_mapping.json"),
        *(f"{_RUNS}/{name}" for name in (SUMMARY_LOG, POWER_LOG, DETAIL_LOG)),
    ),
}
# Each pattern as its parts between the slashes.
Patterns = tuple[tuple[str, ...], ...]


class RoundFolder(Folder):
    """A round's data files. No link is followed out of it."""

    def __init__(self, root: Path, suite: Suite) -> None:
        super().__init__(root.resolve())
        self._list(str(self._root), (), data_patterns(suite), behind_link=False)

    def _list(
        self, folder: str, parts: tuple[str, ...], patterns: Patterns, *, behind_link: bool
    ) -> None:
        with os.scandir(folder) as scan:
            entries = sorted(scan, key=lambda entry: entry.name)
        for entry in entries:
            if (rest := remaining(patterns, entry.name)) and not entry.name.startswith("."):
                child = (*parts, entry.name)
                with self.rejecting("/".join(child)):
                    self._add(entry, child, rest, behind_link=behind_link)

    def _add(
        self,
        entry: os.DirEntry[str],
        parts: tuple[str, ...],
        rest: Patterns,
        *,
        behind_link: bool,
    ) -> None:
        is_link = entry.is_symlink()
        if is_link and not Path(os.path.realpath(entry)).is_relative_to(self._root):
            raise BadFileError("a link that leads out of the round; not followed")
        if entry.is_dir():
            # Links behind links can loop, or multiply a small repository without end.
            if len(parts) > MAX_DEPTH or (is_link and behind_link):
                raise BadFileError(f"nested deeper than {MAX_DEPTH} folders or one link")
            self._list(entry.path, parts, rest, behind_link=behind_link or is_link)
        elif () in rest:
            if not entry.is_file():
                raise BadFileError("not a regular file, or a link to nothing")
            self.files["/".join(parts)] = entry.stat()


def data_patterns(suite: Suite) -> Patterns:
    return tuple(tuple(pattern.split("/")) for pattern in DATA_PATTERNS[suite])


# The same few names come up in every result's folder.
@lru_cache(maxsize=1024)
def remaining(patterns: Patterns, name: str) -> Patterns:
    """What is left of the patterns that a file or folder of this name fits; () for a whole fit."""
    return tuple(p[1:] for p in patterns if not p or not p[0] or fnmatchcase(name, p[0]))
