"""Pulls a connected price list from a cloud's name, a URL or a path, and keeps its last copy."""

import re
import tempfile
import time
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from trainrank.clock import utc_now
from trainrank.connections import Connection
from trainrank.errors import SourceError, SourceTimeoutError
from trainrank.files import write_whole
from trainrank.home import Home
from trainrank.settings import Settings
from trainrank.sources.prices.lists import SKYPILOT_FILE, PriceList, connected_list, pull_note
from trainrank.text import counted
from trainrank.urls import is_url

if TYPE_CHECKING:
    from trainrank.sources.prices.stated import Prices

# AWS's list, the longest, has 3 MB.
MAX_LIST_BYTES = 64 * 2**20
_LONGEST_PULL_S = 120
_TOO_LARGE = f"it is larger than the limit of {MAX_LIST_BYTES // 2**20} MB"


@dataclass(frozen=True)
class Pull:
    """A connection to pull. It prints as its name, because its address may hold a password."""

    name: str
    connection: Connection
    home: Home
    settings: Settings

    def __repr__(self) -> str:
        return self.name

    @property
    def kept(self) -> PriceList:
        return connected_list(self.home, self.name, self.connection)

    @property
    def address(self) -> str:
        where = self.connection.where
        if is_cloud(where):
            where = f"{self.settings.price_catalog.rstrip('/')}/{where}/{SKYPILOT_FILE}"
        return where if is_url(where) else str(self.home.root / Path(where).expanduser())


def is_cloud(where: str) -> bool:
    """Whether this is a cloud's name, as lambda, and no address or path."""
    return bool(re.fullmatch(r"[\w-]+", where))


def today() -> datetime:
    return utc_now().replace(hour=0, minute=0, second=0, microsecond=0)


def refresh(pull: Pull) -> None:
    """Replaces the last copy by today's list, unless that has no price in it."""
    content, kept = download(pull), pull.kept
    if not (kept.path.is_file() and kept.path.read_bytes() == content):
        found = read_pulled(pull, content)
        if not found.every:
            cause = f" ({found.rejections[0].reason})" if found.rejections else ""
            raise SourceError(f"it has no price in it{cause}")
    keep(pull, content)


def read_pulled(pull: Pull, content: bytes) -> "Prices":
    # Here, so that a night with an unchanged list loads no pandas.
    from trainrank.sources.prices.price_files import read_list

    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder) / pull.kept.path.name
        draft.write_bytes(content)
        return read_list(replace(pull.kept, path=draft, pulled_at=today()))


def keep(pull: Pull, content: bytes) -> None:
    path = pull.kept.path
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, content)
    write_whole(pull_note(path), f"pulled_at = {today().isoformat()}\n".encode())


def describe_failure(pull: Pull, error: SourceError) -> str:
    pulled_at, failure = pull.kept.pulled_at, f"The prices of {pull.name} were not pulled: {error}."
    if not pulled_at:
        return f"{failure} There is no earlier list."
    age = counted((today() - pulled_at).days, "day")
    return f"{failure} Keeping the list of {pulled_at:%Y-%m-%d}, which is {age} old."


def download(pull: Pull) -> bytes:
    if is_url(address := pull.address):
        return _get(address, pull.settings.source_timeout_s)
    try:
        with Path(address).open("rb") as file:
            content = file.read(MAX_LIST_BYTES + 1)
    except OSError as error:
        raise SourceError(f"{address}: {error.strerror}") from error
    if len(content) > MAX_LIST_BYTES:
        raise SourceError(_TOO_LARGE)
    return content


def _get(url: str, timeout_s: float) -> bytes:
    """The body at a URL. No error is chained or quoted, because httpx's hold the whole URL."""
    import httpx

    content, end = bytearray(), time.monotonic() + _LONGEST_PULL_S
    try:
        with httpx.stream("GET", url, timeout=timeout_s, follow_redirects=True) as reply:
            if not reply.is_success:
                raise SourceError(f"the server answered {reply.status_code} {reply.reason_phrase}")
            for part in reply.iter_bytes():
                content += part
                if len(content) > MAX_LIST_BYTES:
                    raise SourceError(_TOO_LARGE)
                if time.monotonic() > end:
                    raise SourceTimeoutError(f"it took over {_LONGEST_PULL_S} s")
    except httpx.TimeoutException:
        raise SourceTimeoutError(f"no answer within {timeout_s:g} s") from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise SourceError(f"the request failed with {type(error).__name__}") from None
    return bytes(content)
