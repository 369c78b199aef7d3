"""The inbox: what lies in it, and putting entries in and taking them out."""

import filecmp
import os
import re
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from trainrank.files import hash_json
from trainrank.home import Home
from trainrank.parsing.entry import OPTIONS_SUFFIX, Entry, is_transient, options_file

_COMPANION = re.compile(r"(.+)\.env(?:[-.][^/]*)?")
_WITHDRAWALS = ".withdrawals"


def inbox_entries(home: Home) -> list[Entry]:
    names = sorted(path.name for path in home.inbox.iterdir() if not is_transient(path.name))
    present = set(names)
    companions = {name: found for name, found in _by_owner(names).items() if name in present}
    beside = {name for found in companions.values() for name in found}
    return [
        Entry(home.inbox / name, [home.inbox / other for other in companions.get(name, [])])
        for name in names
        if name not in beside and not name.endswith(OPTIONS_SUFFIX)
    ]


def _by_owner(names: Iterable[str]) -> dict[str, list[str]]:
    """The names of environment files, by the name that each stands beside."""
    companions = defaultdict(list)
    for name in names:
        if match := _COMPANION.fullmatch(name):
            companions[match[1]].append(name)
    return companions


class Companions:
    """Finds the environment files beside a path: NAME.env, NAME.env-2 and so on.

    It lists each folder once, or asking for all of a folder's files would take quadratic time.
    """

    def __init__(self) -> None:
        self._by_folder: dict[Path, dict[str, list[str]]] = {}

    def of(self, path: Path) -> list[Path]:
        names = self._in(path.parent).get(path.name, [])
        return list(filter(os.path.lexists, map(path.with_name, sorted(set(names)))))

    def expect(self, folder: Path, names: Iterable[str]) -> None:
        """Takes the names of files that may be written after the folder was listed."""
        for owner, found in _by_owner(names).items():
            self._in(folder).setdefault(owner, []).extend(found)

    def _in(self, folder: Path) -> dict[str, list[str]]:
        if folder not in self._by_folder:
            paths = folder.iterdir() if folder.is_dir() else ()
            self._by_folder[folder] = _by_owner(path.name for path in paths)
        return self._by_folder[folder]


def companions_of(path: Path) -> list[Path]:
    return Companions().of(path)


def namesakes(path: Path, start: int = 1) -> Iterator[Path]:
    """The path, and then NAME-2, NAME-3 and so on beside it."""
    return (path if n == 1 else path.with_stem(f"{path.stem}-{n}") for n in count(start))


def origin_of(path: Path) -> str:
    """Identifies where a file came from, by a hash because the path may name a person."""
    return hash_json(str(path.resolve()))[:16]


def save_replaced(home: Home, entry: Entry, target: Path) -> Path | None:
    """Backs up the file that an entry replaces: a new export may not be meant as an edit."""
    if not (target.is_file() and entry.path.is_file()) or filecmp.cmp(target, entry.path, False):
        return None
    home.replaced.mkdir(parents=True, exist_ok=True)
    copy = next(path for path in namesakes(home.replaced / target.name) if not path.exists())
    return Path(shutil.copy(target, copy))


def file_entry(
    entry: Entry, needed: dict[str, str | None], options: str, target: Path, beside: list[Path]
) -> None:
    """Copies an entry into the inbox, each file in one step so that a run never reads half.

    `beside` are the environment files beside the target, which the entry's own replace.
    """
    with tempfile.TemporaryDirectory(prefix=".adding-", dir=target.parent) as scratch:
        draft = Path(scratch)
        options_file(draft / target.name).write_text(options, encoding="utf-8")
        for path, text in needed.items():
            copy = draft / (target.name + path.removeprefix(entry.path.name))
            copy.parent.mkdir(parents=True, exist_ok=True)
            if text is None:
                shutil.copyfile(entry.locate(path), copy)
            else:
                copy.write_text(text, encoding="utf-8")
        for stale in beside if entry.companions else []:
            stale.unlink()
        # The entry itself comes last, when its options are in place.
        for path_in_draft in sorted(draft.iterdir(), key=lambda p: p.name == target.name):
            final = target.with_name(path_in_draft.name)
            if final.is_dir() or (final.exists() and path_in_draft.is_dir()):
                final.rename(draft / ".replaced")
            path_in_draft.replace(final)


def withdraw(home: Home, name: str) -> Path | None:
    """Moves the entry's files aside, and leaves word for the next run. Returns their new folder."""
    aside = set_aside(home, home.inbox / name)
    (home.inbox / _WITHDRAWALS).mkdir(exist_ok=True)
    (home.inbox / _WITHDRAWALS / name).touch()
    return aside


def set_aside(home: Home, path: Path) -> Path | None:
    aside = home.withdrawn / f"{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}"
    for file in (path, options_file(path), *companions_of(path)):
        if file.exists() or file.is_symlink():
            aside.mkdir(parents=True, exist_ok=True)
            shutil.move(file, aside / file.name)
    return aside if aside.exists() else None


def withdrawals(home: Home) -> list[Path]:
    """The markers of entries whose runs are to go: an empty file each, under the entry's name."""
    return sorted((home.inbox / _WITHDRAWALS).glob("*"))
