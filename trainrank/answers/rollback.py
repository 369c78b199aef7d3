"""Holds `latest` at an earlier publication, and lets it move again."""

from trainrank.answers.open_home import OpenHome
from trainrank.errors import UserError, near_matches
from trainrank.home import Home
from trainrank.progress import say
from trainrank.warehouse.publications import (
    Publication,
    kept_publications,
    latest_publication,
    point_latest_at,
)


def rollback(opened: OpenHome, id: str | None = None, *, release: bool = False) -> list[str]:
    """Holds `latest` at the publication `id`, or else the one before it. Returns what was done.

    With `release`, `latest` becomes the newest publication, and follows the runs again.
    """
    home = opened.home
    if release and id:
        raise UserError("Name a publication, or give --release, but not both.")
    if not kept_publications(home):
        raise UserError(f"Nothing is published in {home.root} yet. Start with: trainrank run")
    with home.exclusive(say):
        if release:
            return [_release(home)]
        chosen = _named(home, id) if id else _before_latest(home)
        if damage := chosen.damage(by_hash=True):
            raise UserError(f"{damage} Name another.")
        home.hold.touch()
        point_latest_at(home, chosen)
    return [
        f"latest is now {chosen.folder.name}. Runs go on publishing, but it stays there until:"
        " trainrank rollback --release"
    ]


def _release(home: Home) -> str:
    if not home.hold.exists():
        return "latest is not held."
    newest = kept_publications(home)[0]
    point_latest_at(home, newest)
    home.hold.unlink()
    return f"latest is now {newest.folder.name}, the newest, and follows the runs again."


def _named(home: Home, typed: str) -> Publication:
    """A publication by its folder's name or path, or by a start that fits only one."""
    name = typed.rstrip("/").rpartition("/")[2]
    folders = {folder.name: folder for folder in home.published.iterdir() if folder.is_dir()}
    found = [name] if name in folders else [n for n in folders if name and n.startswith(name)]
    if len(found) != 1:
        raise UserError(f'No one publication is "{typed}". {near_matches(name, found or folders)}')
    return Publication(folders[found[0]])


def _before_latest(home: Home) -> Publication:
    latest = latest_publication(home)
    earlier = (
        p for p in kept_publications(home) if not latest or p.folder.name < latest.folder.name
    )
    if (found := next(earlier, None)) is None:
        raise UserError("No publication is kept from before the present one.")
    return found
