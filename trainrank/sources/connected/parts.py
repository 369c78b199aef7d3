"""Lists what the connections have kept, in parts that go into the store one at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from trainrank.errors import SourceError
from trainrank.files import hash_json
from trainrank.home import Home
from trainrank.sources.connected.kept import Kept
from trainrank.sources.connected.kinds import KINDS
from trainrank.sources.connected.query import Pulled
from trainrank.sources.declaration import Item, Listing, Search


@dataclass(frozen=True)
class Part:
    """Some of a connection's runs, jobs or GPUs, and the --set and --map to read them with."""

    kept: Kept
    number: int
    kind: str
    values: Mapping[str, str]
    columns: Mapping[str, str]

    def pulled(self) -> list[Pulled]:
        return self.kept.part(self.number, KINDS[self.kind].part_size)

    def file_of(self, path: str) -> str:
        """The name by which tables and messages know a run, a log or a dump of the connection."""
        return f"connected/{self.kept.name}/{path}".rstrip("/")


def items_of(kept: Kept, kinds: Sequence[str]) -> list[Item]:
    """An item for each part of the file, if its connection is of one of these kinds."""
    state = kept.state()
    if state.kind is None or state.kind not in kinds:
        return []
    return [
        Item(
            f"{kept.name}/{number + 1}",
            hash_json([digest, state.set, state.map]),
            detail=Part(kept, number, state.kind, state.set, state.map),
        )
        for number, digest in kept.parts(KINDS[state.kind].part_size).items()
    ]


def kept_items(home: Home, kinds: Sequence[str]) -> tuple[list[Item], dict[str, SourceError]]:
    """The items of all connections of these kinds, and what is wrong with any damaged file."""
    items, faults = [], {}
    for kept in Kept.all_in(home):
        try:
            items += items_of(kept, kinds)
        except SourceError as error:
            faults[kept.name] = error
    return items, faults


def listing_of(search: Search, kinds: Sequence[str], problems: list[str]) -> Listing:
    """The store follows the kept files, but holds on to what it has of a damaged one."""
    items, faults = kept_items(search.request.home, kinds)
    gone = search.stored.keys() - {item.name for item in items}
    withdrawn = [name for name in sorted(gone) if name.partition("/")[0] not in faults]
    # The pull of a connection has named its fault already.
    unnamed = faults.keys() - search.request.settings.connections.keys()
    damage = [f"{faults[name]}." for name in sorted(unnamed) if "folder" in kinds]
    return Listing(items, withdrawn=withdrawn, problems=[*problems, *damage])
