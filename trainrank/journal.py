"""The record of the last run, for `status`. It lies outside the store, which a run locks."""

import json
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, field, fields, replace
from datetime import UTC, datetime

from trainrank.errors import GateError, UserError
from trainrank.files import write_json
from trainrank.home import Home, is_held

_UNRECORDED = "The run failed, and could not write down why. Is the disk full?"


@dataclass(frozen=True)
class LastRun:
    """How the last finished run ended, and whether another has begun since."""

    state: str | None = None
    finished_at: str | None = None
    message: str | None = None
    traceback: str | None = None
    source_problems: list[str] = field(default_factory=list)
    running_since: str | None = None
    flow_run_id: str | None = None
    succeeded_flow_run_id: str | None = None


def timestamp(moment: datetime) -> str:
    return f"{moment:%Y-%m-%dT%H:%M:%SZ}"


def read_journal(home: Home) -> LastRun:
    try:
        recorded = json.loads(home.last_run.read_text(encoding="utf-8"))
    except (FileNotFoundError, ValueError):
        return LastRun()
    return LastRun(**{f.name: recorded[f.name] for f in fields(LastRun) if f.name in recorded})


def last_run(home: Home) -> LastRun:
    """The last run as recorded; or as failed if it could not be, or began and holds no lock."""
    was_locked = is_held(home.run_lock)
    recorded = read_journal(home)
    with suppress(FileNotFoundError):
        failed_at = datetime.fromtimestamp(home.unrecorded_failure.stat().st_mtime, UTC)
        return LastRun("failed", timestamp(failed_at), _UNRECORDED)
    # Asked twice, because a run may begin or end between the question and the reading.
    if recorded.running_since is None or was_locked or is_held(home.run_lock):
        return recorded
    return LastRun("failed", message=f"The run that began at {recorded.running_since} was killed.")


@contextmanager
def running(
    home: Home, announce: Callable[[str], object], flow_run_id: str | None = None
) -> Iterator[LastRun]:
    """Holds the home, and records that a run is under way and its failure if it raises.

    Gives the record from before. What goes wrong once the run has recorded its end is no failure.
    """
    with ExitStack() as stack:
        try:
            stack.enter_context(home.exclusive(announce))
            before = read_journal(home)
            flow_run_id = flow_run_id or before.flow_run_id
            _write(home, replace(before, running_since=_now(), flow_run_id=flow_run_id))
        except OSError as error:
            _record_failure(home, error)
            raise
        try:
            yield before
        except BaseException as error:
            if read_journal(home).running_since:
                _record_failure(home, error)
            raise


def record_success(
    home: Home, message: str, source_problems: list[str], flow_run_id: str | None
) -> None:
    ended = LastRun("succeeded", _now(), message, source_problems=source_problems)
    _write(home, replace(ended, succeeded_flow_run_id=flow_run_id))


def _record_failure(home: Home, error: BaseException) -> None:
    try:
        _write(home, LastRun("failed", _now(), describe_failure(error), traceback.format_exc()))
    except OSError:
        # A full disk mostly has room for an empty file. If not, the earlier success must go.
        try:
            home.unrecorded_failure.touch()
        except OSError:
            with suppress(OSError):
                home.last_run.unlink()


def describe_failure(error: BaseException) -> str:
    if isinstance(error, UserError | GateError):
        return str(error)
    # DuckDB turns a signal that arrives during a query into an error of its own.
    if not isinstance(error, Exception) or str(error) == "Query interrupted":
        return "The run was stopped."
    return f"The run failed with {type(error).__name__}: {error}"


def _now() -> str:
    return timestamp(datetime.now(UTC))


def _write(home: Home, run: LastRun) -> None:
    write_json(home.last_run, asdict(run))
    home.unrecorded_failure.unlink(missing_ok=True)
