"""Rounds that can be read, and which of them the store lacks."""

import json
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from trainrank.files import hash_files, hash_json
from trainrank.version import code_hash

BUNDLE = Path(__file__).parents[2] / "bundle"


@dataclass(frozen=True)
class Offer:
    """A round that can be read. Its stamp changes whenever reading it would give other rows."""

    round: str
    origin: str
    location: str
    stamp: str


@dataclass(frozen=True)
class RoundVersion(Offer):
    """A round that was read, with the commit or hash of what it was read from."""

    revision: str


def stamp_of(state: object) -> str:
    return hash_json([state, code_hash()])


def bundle_revisions() -> dict[str, str]:
    revisions: dict[str, str] = json.loads((BUNDLE / "rounds.json").read_text())["revisions"]
    return revisions


def bundle_offers() -> list[Offer]:
    stamp = stamp_of(hash_files(BUNDLE, BUNDLE.glob("*.parquet")))
    return [Offer(name, "bundle", "bundle", stamp) for name in bundle_revisions()]


def due(offers: Iterable[Offer], held: Mapping[str, Offer], again: Collection[str]) -> list[Offer]:
    """The offers to read: new, changed or asked for again."""
    return [offer for offer in offers if _is_due(offer, held.get(offer.round), again)]


def _is_due(offer: Offer, stored: Offer | None, again: Collection[str]) -> bool:
    if stored is None:
        return True
    if offer.origin == "bundle" and stored.origin != "bundle":
        return False
    return offer.stamp != stored.stamp or offer.round in again
