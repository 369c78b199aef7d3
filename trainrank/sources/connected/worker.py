"""Makes one pull in a process of its own.

Only a process can be stopped at a time limit whatever its client is waiting for. It also keeps a
client's credentials, and all that the client prints, away from the run and its log.
"""

import base64
import math
import os
import pickle
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from urllib.parse import unquote, urlsplit

from trainrank.errors import SourceError, SourceRefusedError, SourceTimeoutError, missing_extra
from trainrank.sources.connected.kept import Kept
from trainrank.sources.connected.kinds import KINDS
from trainrank.sources.connected.query import Pulled, Query
from trainrank.urls import is_url, without_credentials
from trainrank.usage_reports import switch_off_usage_reports

_LONGEST_CAUSE = 300
# A shorter password could be any word or number of a run.
_SHORTEST_REDACTED = 8


@dataclass(frozen=True)
class Job:
    """A pull for the other process to make: what to ask of which kind, and where to keep it."""

    kind: str
    query: Query
    kept: Kept
    limit_s: float


def pull_apart(job: Job, credentials: Mapping[str, str]) -> int:
    """Makes the pull, and counts its runs, logs or jobs. What came before a fault is kept."""
    with tempfile.TemporaryDirectory(prefix="trainrank-pull-") as folder:
        outcome = Path(folder, "outcome")
        try:
            done = subprocess.run(
                [sys.executable, "-P", "-m", __name__, str(outcome)],
                input=pickle.dumps((job, list(credentials.values()))),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                # Whatever a client leaves behind goes with the folder.
                cwd=folder,
                env={**os.environ, **credentials, "TMPDIR": folder},
                timeout=job.limit_s,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise SourceTimeoutError(f"it took over the limit of {job.limit_s:g} s") from None
        if not outcome.exists():
            raise SourceError(f"its client ended with status {done.returncode}")
        result: int | SourceError = pickle.loads(outcome.read_bytes())
    if isinstance(result, SourceError):
        raise result
    return result


def pull_here(job: Job, secrets: list[str]) -> int | SourceError:
    """Makes the pull in this process. A fault comes back as an error without any credential."""
    kind = KINDS[job.kind]
    known = [*secrets, *(os.environ.get(name, "") for name in kind.credentials)]
    hidden = [text for text in [*known, *_in_address(job.query.where)] if text]
    try:
        pulled = import_module(f"{__package__}.{job.kind}").pull(job.query)
        pulled = _first(pulled, kind.trial_size) if job.query.is_trial else pulled
        long_ones = [text for text in hidden if len(text) >= _SHORTEST_REDACTED]
        return job.kept.add(pulled, partial(_redacted, hidden=long_ones))
    except SourceError as error:
        fault, cause = type(error), str(error)
    # No client may stop the nightly run, whatever it raises.
    except Exception as error:
        fault, cause = SourceError, f"{type(error).__name__}: {error}"
        if isinstance(error, ModuleNotFoundError) and kind.extra:
            fault, cause = SourceRefusedError, missing_extra(kind.extra)
    cause = " ".join(_redacted(without_credentials(cause), hidden).split())
    return fault(cause[:_LONGEST_CAUSE].rstrip("."))


def _first(pulled: Iterator[Pulled], count: int) -> Iterator[Pulled]:
    for one in pulled:
        yield one
        count -= bool(one.rows)
        if not count:
            return


def _in_address(where: str) -> list[str]:
    """The credentials that a URL holds, also as a server that quotes a request would show them."""
    if not is_url(where):
        return []
    url = urlsplit(where)
    login = unquote(url.netloc.rpartition("@")[0])
    password = login.partition(":")[2] or login
    return [base64.b64encode(login.encode()).decode(), password, url.query]


def _redacted(text: str, hidden: list[str]) -> str:
    for secret in hidden:
        text = text.replace(secret, "[secret]")
    return text


def _main() -> None:
    switch_off_usage_reports()
    job, secrets = pickle.load(sys.stdin.buffer)
    # For when the run is killed, and cannot stop this process.
    signal.alarm(math.ceil(job.limit_s) + 5)
    Path(sys.argv[1]).write_bytes(pickle.dumps(pull_here(job, secrets)))


if __name__ == "__main__":
    _main()
