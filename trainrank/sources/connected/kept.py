"""The file in the home that keeps all that one connection has pulled.

The store is filled from it, so nothing is lost if the store and the source are both gone. It is
SQLite, because a pull adds to it from another process, and may be stopped at any moment.
"""

import json
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from trainrank.errors import SourceRefusedError
from trainrank.files import hash_json
from trainrank.home import Home
from trainrank.parsing.folder import Rejection
from trainrank.sources.connected.query import Pulled
from trainrank.text import storable

_SUFFIX = ".sqlite"
_COMMIT_EVERY_S = 1
# `place` numbers the entries that have a body, which stay in their part for good.
_TABLES = """
    create table if not exists facts (name text primary key, value text);
    create table if not exists pulled (
        key text primary key, stamp text, ended_at text, place integer, digest text, body text
    );
    create index if not exists by_place on pulled (place, digest);
"""
_KEEP = """
    insert into pulled values (
        :key, :stamp, :ended_at,
        iif(:body is null, null, (select coalesce(max(place) + 1, 0) from pulled)), :digest, :body
    )
    on conflict (key) do update set
        stamp = :stamp, ended_at = :ended_at, digest = :digest, body = :body,
        place = coalesce(place, excluded.place)
"""


@dataclass(frozen=True)
class PullState:
    """What a connection was last pulled with, when, and how far. A new one has no `kind`."""

    kind: str | None = None
    # Identifies its source, as `address_key` does.
    address: str | None = None
    set: dict[str, str] = field(default_factory=dict)
    map: dict[str, str] = field(default_factory=dict)
    # The start of the last pull that was finished, and the latest end of a run or job by then.
    pulled_at: datetime | None = None
    reached: datetime | None = None


@dataclass(frozen=True)
class Kept:
    """One connection's file: all that was pulled from it, and the state of its pulls."""

    path: Path

    @classmethod
    def of(cls, home: Home, name: str) -> "Kept":
        return cls(home.connected / f"{name}{_SUFFIX}")

    @classmethod
    def all_in(cls, home: Home) -> list["Kept"]:
        return list(map(cls, sorted(home.connected.glob(f"*{_SUFFIX}"))))

    @property
    def name(self) -> str:
        return self.path.stem

    def state(self) -> PullState:
        facts = {name: json.loads(value) for name, value in self._select("select * from facts")}
        return TypeAdapter(PullState).validate_python(facts)

    def note(self, **facts: object) -> None:
        """Saves these fields of its state."""
        with self._open() as database:
            pairs = ((name, json.dumps(value, default=str)) for name, value in facts.items())
            database.executemany("insert or replace into facts values (?, ?)", pairs)

    def stamps(self) -> dict[str, str]:
        return dict(self._select("select key, stamp from pulled"))

    def forget_stamps(self) -> None:
        with self._open() as database:
            database.execute("update pulled set stamp = ''")

    def last_end(self) -> datetime | None:
        ((text,),) = self._select("select max(ended_at) from pulled")
        return datetime.fromisoformat(text) if text else None

    def add(self, entries: Iterable[Pulled], redact: Callable[[str], str] = str) -> int:
        """Keeps each entry as it comes, also if a later one fails. Counts those that have rows."""
        count, committed_at = 0, time.monotonic()
        with self._open() as database:
            try:
                for entry in entries:
                    database.execute(_KEEP, _as_row(entry, redact))
                    count += bool(entry.rows)
                    if time.monotonic() - committed_at > _COMMIT_EVERY_S:
                        database.commit()
                        committed_at = time.monotonic()
            finally:
                database.commit()
        return count

    def parts(self, size: int) -> dict[int, str]:
        """A hash of each part's contents, by its number."""
        digests: dict[int, list[str]] = {}
        query = "select place, digest from pulled where place is not null order by place"
        for place, digest in self._select(query):
            digests.setdefault(place // size, []).append(digest)
        return {number: hash_json(some) for number, some in digests.items()}

    def part(self, number: int, size: int) -> list[Pulled]:
        query = (
            "select key, stamp, body from pulled"
            " where place >= ? and place < ? and body is not null order by place"
        )
        rows = self._select(query, number * size, (number + 1) * size)
        return [_as_pulled(key, stamp, json.loads(body)) for key, stamp, body in rows]

    def _select(self, query: str, *values: object) -> list[Any]:
        if not self.path.exists():
            return []
        with self._open() as database:
            return database.execute(query, values).fetchall()

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, timeout=60)) as database, database:
                database.executescript(_TABLES)
                yield database
        except sqlite3.Error as error:
            raise SourceRefusedError(f"{self.path} cannot be used: {error}") from error


def _as_row(entry: Pulled, redact: Callable[[str], str]) -> dict[str, object]:
    rejections = list(map(asdict, entry.rejections))
    parts = {"rows": entry.rows, "rejections": rejections, "notes": entry.notes}
    body = redact(json.dumps(parts, default=str)) if any(parts.values()) else None
    return {
        "key": storable(entry.key),
        "stamp": entry.stamp,
        "ended_at": entry.ended_at and entry.ended_at.isoformat(),
        "digest": hash_json(body)[:16],
        "body": body,
    }


def _as_pulled(key: str, stamp: str, body: dict[str, Any]) -> Pulled:
    rejections = [Rejection(**one) for one in body["rejections"]]
    return Pulled(key, stamp, body["rows"], rejections=rejections, notes=body["notes"])
