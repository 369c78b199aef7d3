"""Finds out which rounds a source has, without reading any."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from trainrank.errors import SourceError
from trainrank.rounds import REPOSITORY_PREFIX, is_readable_round, repository_name, round_number
from trainrank.sources.mlperf.bundle import Offer, stamp_of
from trainrank.sources.mlperf.git import find_tip, is_repository
from trainrank.sources.mlperf.round_folder import RoundFolder
from trainrank.urls import is_url, without_credentials

# Where the search at a URL starts. Later rounds are found without being listed here.
RELEASED = (
    "0.7",
    "1.0",
    "1.1",
    "2.0",
    "2.1",
    "3.0",
    "3.1",
    "4.0",
    "4.1",
    "5.0",
    "5.1",
    "6.0",
    "6.1",
)

# What a source says about a round: its offer, None if it is absent, or why that is unknown.
Answer = Offer | SourceError | None
Probe = Callable[[list[str]], dict[str, Answer]]


@dataclass
class Survey:
    offers: list[Offer] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def look_for(source: str, name: str, timeout_s: float) -> Offer | None:
    location = _location(source, name)
    try:
        if not is_url(source) and not is_repository(Path(location)):
            return Offer(
                name, "folder", location, stamp_of(RoundFolder(Path(location)).listing_hash())
            )
    except OSError as error:
        raise SourceError(f"{location} cannot be read: {error.strerror}") from error
    tip = find_tip(location, timeout_s)
    return Offer(name, "git", location, stamp_of(tip.commit)) if tip else None


def rounds_in_folder(source: Path) -> list[str]:
    folders = (path.name for path in source.glob(f"{REPOSITORY_PREFIX}*") if path.is_dir())
    names = {folder.removeprefix(REPOSITORY_PREFIX).removesuffix(".git") for folder in folders}
    return sorted(filter(is_readable_round, names), key=round_number)


def survey_source(
    source: str,
    probe: Probe,
    *,
    held: Mapping[str, Offer],
    bundled: Collection[str],
    again: Collection[str],
) -> Survey:
    """The source's rounds that should be in the store, and what stood in the way."""
    shown = without_credentials(source)
    if is_url(source):
        fetched = {name for name, stored in held.items() if stored.origin == "git"}
        not_downloaded = set(bundled) - fetched - set(again)
        answers = _search(probe, {*RELEASED, *held, *again}, not_downloaded)
    elif Path(source).is_dir():
        not_downloaded, answers = set(), probe(rounds_in_folder(Path(source)))
    else:
        return Survey(problems=[f"The source {shown} is unreachable: there is no such folder."])
    found = [answer for answer in answers.values() if isinstance(answer, Offer)]
    errors = {name: answer for name, answer in answers.items() if isinstance(answer, SourceError)}
    gone = [
        name
        for name, stored in held.items()
        if answers.get(name) is None
        and stored.location == without_credentials(_location(source, name))
    ]
    offers = [offer for offer in found if offer.round not in not_downloaded]
    return Survey(
        sorted(offers, key=lambda o: round_number(o.round)),
        _problems(shown, bool(found), errors, gone),
    )


def _search(probe: Probe, known: set[str], not_downloaded: set[str]) -> dict[str, Answer]:
    """A URL cannot be listed, so ask for each known round and for what could follow it."""
    # One bundled round is asked for all the same, to tell a wrong address from no news.
    skipped = not_downloaded - {max(not_downloaded, key=round_number, default="")}
    answers: dict[str, Answer] = {}
    while names := (known | _successors(known)) - skipped - answers.keys():
        answers |= probe(sorted(names, key=round_number))
        known |= {name for name, answer in answers.items() if isinstance(answer, Offer)}
    return answers


def _successors(names: Iterable[str]) -> set[str]:
    """Two steps of each kind, because numbers have been skipped and a mirror may lack a round."""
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
