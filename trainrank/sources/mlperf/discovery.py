"""Finds out which rounds a source has, without reading any."""

from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path

from trainrank.errors import SourceError
from trainrank.rounds import REPOSITORY_PREFIX, is_readable_round, repository_name, round_number
from trainrank.sources.declaration import Item, Listing, StoredItem
from trainrank.sources.mlperf.git import find_tip, is_repository
from trainrank.sources.mlperf.round_folder import RoundFolder
from trainrank.urls import is_url, without_credentials

# Where the search at a URL starts. Later rounds are found without being listed here.
RELEASED = ("0.7", *(f"{major}.{minor}" for major in range(1, 7) for minor in (0, 1)))

# What a source says about a round: where it is, None if it is absent, or why that is unknown.
Lookup = Item | SourceError | None
Probe = Callable[[list[str]], dict[str, Lookup]]


def look_for(source: str, timeout_s: float, scratch: Path | None, name: str) -> Item | None:
    """Looks for one round at a source; None if it is absent.

    `scratch` takes a git round's files while they are read; None for the system's folder.
    """
    location = _location(source, name)
    try:
        if not is_url(source) and not is_repository(Path(location)):
            return Item(name, RoundFolder(Path(location)).listing_hash(), "folder", location)
    except OSError as error:
        raise SourceError(f"{location} cannot be read: {error.strerror}") from error
    tip = find_tip(location, timeout_s)
    return Item(name, tip.commit, "git", location, (timeout_s, scratch)) if tip else None


def rounds_in_folder(source: Path) -> list[str]:
    folders = (path.name for path in source.glob(f"{REPOSITORY_PREFIX}*") if path.is_dir())
    names = {folder.removeprefix(REPOSITORY_PREFIX).removesuffix(".git") for folder in folders}
    return sorted(filter(is_readable_round, names), key=round_number)


def list_rounds(
    source: str,
    probe: Probe,
    *,
    stored: Mapping[str, StoredItem],
    bundled: Collection[str],
    again: Collection[str],
) -> Listing:
    """The source's rounds that should be in the store, and what stood in the way."""
    shown = without_credentials(source)
    if is_url(source):
        fetched = {name for name, item in stored.items() if item.origin == "git"}
        not_downloaded = set(bundled) - fetched - set(again)
        answers = _search(probe, {*RELEASED, *stored, *again}, not_downloaded)
    elif Path(source).is_dir():
        not_downloaded, answers = set(), probe(rounds_in_folder(Path(source)))
    else:
        return Listing(
            [], problems=[f"The source {shown} is unreachable: there is no such folder."]
        )
    found = [answer for answer in answers.values() if isinstance(answer, Item)]
    errors = {name: answer for name, answer in answers.items() if isinstance(answer, SourceError)}
    gone = [
        name
        for name, item in stored.items()
        if answers.get(name) is None
        and item.location == without_credentials(_location(source, name))
    ]
    wanted = [item for item in found if item.name not in not_downloaded]
    wanted.sort(key=lambda item: round_number(item.name))
    return Listing(wanted, problems=_problems(shown, bool(found), errors, gone))


def _search(probe: Probe, known: set[str], not_downloaded: set[str]) -> dict[str, Lookup]:
    """Probes each known round and those that could follow it, since a URL cannot be listed."""
    # One bundled round is asked for all the same, to tell a wrong address from no news.
    skipped = not_downloaded - {max(not_downloaded, key=round_number, default="")}
    answers: dict[str, Lookup] = {}
    while names := (known | _successors(known)) - skipped - answers.keys():
        answers |= probe(sorted(names, key=round_number))
        known |= {name for name, answer in answers.items() if isinstance(answer, Item)}
    return answers


def _successors(names: Iterable[str]) -> set[str]:
    """The next round numbers, two of each kind, as some were skipped and a mirror may lack one."""
    successors = set()
    for name in names:
        if round_number(name) >= round_number(RELEASED[-1]):
            major, minor = map(int, name.split("."))
            successors |= {
                f"{major}.{minor + 1}",
                f"{major}.{minor + 2}",
                f"{major + 1}.0",
                f"{major + 1}.1",
            }
    return set(filter(is_readable_round, successors))


def _problems(
    source: str, found_any: bool, errors: dict[str, SourceError], gone: list[str]
) -> list[str]:
    if not found_any and (errors or is_url(source)):
        reason = next(iter(errors.values()), "it shows no round, or refuses access")
        return [f"The source {source} is unreachable: {reason}."]
    if not found_any:
        return [f"The source {source} holds no {REPOSITORY_PREFIX}X.Y."]
    return [
        *(f"Round {name} is unreachable at {source}: {error}." for name, error in errors.items()),
        *(f"Round {name} is no longer at {source}; the stored copy is kept." for name in gone),
    ]


def _location(source: str, name: str) -> str:
    location = f"{source.rstrip('/')}/{repository_name(name)}"
    is_only_bare = (
        not is_url(source) and not Path(location).is_dir() and Path(f"{location}.git").is_dir()
    )
    return f"{location}.git" if is_only_bare else location
