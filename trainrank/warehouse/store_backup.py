"""Keeps a second copy of the store, and puts it in place of a store that is lost or damaged."""

import shutil
from pathlib import Path

import duckdb

from trainrank.database import connect
from trainrank.files import flush, hash_file
from trainrank.home import Home
from trainrank.progress import warn


def back_up(home: Home) -> None:
    """Copies the store, which must be closed, if it has changed."""
    if not _is_backed_up(home):
        home.store_backup.parent.mkdir(exist_ok=True)
        _copy(home, home.store, home.store_backup)


def restore_if_lost(home: Home) -> None:
    """A damaged store is set aside. Without a backup, the run starts a new one."""
    has_backup = home.store_backup.is_file()
    damage = _damage(home.store, read_all=not _is_backed_up(home))
    if damage is None or not (has_backup or home.store.exists()):
        return
    # Its log of recent changes belongs to that very file.
    for file in (home.store, _log_of(home.store)):
        if file.exists():
            file.replace(file.with_name(f"damaged-{file.name}"))
    if has_backup and _damage(home.store_backup) is None:
        _copy(home, home.store_backup, home.store)
        warn(f"The store {damage}; restored it from {home.store_backup}.")
    else:
        warn(f"The store {damage}, and has no whole backup; reading everything anew.")


def _is_backed_up(home: Home) -> bool:
    if not (home.store.is_file() and home.store_backup.is_file()) or _log_of(home.store).exists():
        return False
    return hash_file(home.store) == hash_file(home.store_backup)


def _log_of(store: Path) -> Path:
    return store.with_name(f"{store.name}.wal")


def _damage(store: Path, *, read_all: bool = True) -> str | None:
    """What is wrong with a store. DuckDB checks a block only as it reads it."""
    if not store.exists():
        return "was missing"
    try:
        with connect(store, read_only=True) as database:
            tables = database.execute("select table_name from duckdb_tables()").fetchall()
            for (name,) in tables if read_all else ():
                database.execute(f'select max(hash(whole)) from "{name}" as whole')
    except (duckdb.OutOfMemoryException, duckdb.InterruptException):
        raise
    except duckdb.Error as error:
        # Another program has it open, or this one lacks the right: opening it will say so.
        is_sound = any(cause in str(error) for cause in ("set lock", "Permission denied"))
        return None if is_sound else "was damaged"
    return None if ("migrations",) in tables else "was empty"


def _copy(home: Home, file: Path, target: Path) -> None:
    """Copies so that the target is replaced in one step."""
    draft = Path(shutil.copyfile(file, home.scratch / "copy.duckdb"))
    flush(draft)
    draft.replace(target)
    flush(target.parent)
