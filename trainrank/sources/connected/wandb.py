"""Pulls the ended runs of a Weights & Biases project, through its own client."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from trainrank.decoding import decode
from trainrank.errors import BadFileError, SourceError, SourceRefusedError, SourceTimeoutError
from trainrank.files import MAX_DOCUMENT_BYTES, hash_json
from trainrank.parsing.folder import Rejection
from trainrank.parsing.json_records import parse_document
from trainrank.parsing.sheet import Record, flatten, number_in
from trainrank.sources.connected.query import Pulled, Query
from trainrank.sources.runs.run_record import RunRecord
from trainrank.sources.runs.wandb_run import GpuMeans, WandbRun, record_of, time_in
from trainrank.urls import is_url
from trainrank.usage_reports import switch_off_usage_reports

FORMAT = "Weights & Biases"
_ENDED = ("finished", "failed", "crashed", "killed", "preempted")
# The hosted service shows its pages at these, and has its API at the client's default address.
_HOSTED = ("wandb.ai", "www.wandb.ai", "app.wandb.ai", "forge.coreweave.com")
_PAGE_SIZE = 200
# The server picks this many points of a metric at random.
_SAMPLES = 1000
_MOST_FAULTS = 3
_LOG_IN = "set WANDB_API_KEY, or run: wandb login"


class Project(NamedTuple):
    """A project as ENTITY/PROJECT, and the scheme and host of its URL if it was given as one."""

    path: str
    site: str | None


def project_at(where: str) -> Project:
    site, parts = None, where.strip("/").split("/")
    if is_url(where):
        url = urlsplit(where)
        site = f"{url.scheme}://{url.netloc.rpartition('@')[2]}"
        path = url.path.removeprefix("/wandb") if url.hostname == _HOSTED[-1] else url.path
        parts = unquote(path).strip("/").split("/")[:2]
    if len(parts) != 2 or not all(parts):
        raise SourceRefusedError("name the project as ENTITY/PROJECT, or by its URL")
    return Project("/".join(parts), site)


def pull(query: Query) -> Iterator[Pulled]:
    """Each ended run that is new or has changed, the last to end first."""
    project = project_at(query.where)
    faults: list[SourceError] = []
    with _causes(), _client(project, query.timeout_s) as api:
        for listed in api.runs(project.path, _filters(query), "-heartbeat_at", _PAGE_SIZE):
            facts = [listed.state, listed.heartbeat_at, listed.history_line_count, *query.mapped]
            stamp = hash_json(facts)[:16]
            if listed.state not in _ENDED or query.stamps.get(listed.id) == stamp:
                continue
            try:
                with _causes():
                    pulled = _pulled(api, project, listed, stamp, query)
            except SourceError as fault:
                # One run that the server cannot give must not hide all older ones.
                faults.append(fault)
                if len(faults) == _MOST_FAULTS:
                    break
            else:
                yield pulled
    if faults:
        raise faults[0]


def _filters(query: Query) -> dict[str, Any]:
    """A run's last heartbeat is its end, or for an offline run the time at which it was synced."""
    bounds = {"$gte": query.since, "$lt": query.until}
    each = [{"heartbeatAt": {sign: f"{time:%FT%TZ}"}} for sign, time in bounds.items() if time]
    return {"$and": each} if each else {}


@contextmanager
def _client(project: Project, timeout_s: float) -> Iterator[Any]:
    """The client's Api. It sets variables for good, as a pull has a process to itself."""
    switch_off_usage_reports()
    # The service process of a training job would have that job's usage reports.
    os.environ.pop("WANDB_SERVICE", None)
    seconds = max(round(timeout_s), 1)
    # A download knows nothing of the Api's time limit, and would be tried again for many minutes.
    os.environ.update(WANDB_FILE_PUSHER_TIMEOUT=str(seconds), WANDB_X_FILE_TRANSFER_RETRY_MAX="2")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        # Silence also keeps it from asking for a key.
        os.environ.update(WANDB_SILENT="true", WANDB_DIR=folder, WANDB_CACHE_DIR=folder)
        import wandb

        if site := project.site:
            is_hosted = urlsplit(site).hostname in _HOSTED
            os.environ["WANDB_BASE_URL"] = wandb.Settings().base_url if is_hosted else site
        try:
            yield wandb.Api({"entity": project.path.split("/")[0]}, seconds)
        finally:
            wandb.teardown()


def _pulled(api: Any, project: Project, listed: Any, stamp: str, query: Query) -> Pulled:
    # Fetched apart from the list, which would hold every run's config until its last page.
    run = api.run(f"{project.path}/{listed.id}")
    api.flush()
    ended_at = time_in(listed.heartbeat_at)
    try:
        cells, notes = _record(run, query)
    except BadFileError as error:
        return Pulled(run.id, stamp, [], ended_at, [Rejection(run.id, None, str(error))])
    row = asdict(RunRecord(path=run.id, format=FORMAT, cells=cells, names_fields=True))
    return Pulled(run.id, stamp, [row], ended_at, notes=[f"{run.id}: {note}" for note in notes])


def _record(run: Any, query: Query) -> tuple[Record, list[str]]:
    metadata = {"startedAt": run.created_at} | _metadata(run)
    found = WandbRun(
        run.id, run.project, run.state, None, metadata, run.config, run.summary_metrics
    )
    user = getattr(getattr(run, "user", None), "username", None)
    means = GpuMeans()
    for sample in run.history(samples=_SAMPLES, stream="system", pandas=False):
        means.add(sample.items())
    scrubbed = found.scrubbed(user, run.entity)
    return record_of(scrubbed, partial(_values, run), means.gpus(), query.mapped)


def _metadata(run: Any) -> dict[str, Any]:
    """The client's `run.metadata` would hide a failed request, and the run would lack its GPUs."""
    # Newer clients repeat it in the config, once for each process that has written to the run.
    match run.rawconfig.get("_wandb"):
        case {"e": dict(writers)} if len(writers) == 1:
            return dict(*writers.values())
    for file in run.files(["wandb-metadata.json"]):
        # A file that was never uploaded is listed too, as empty.
        if 0 < file.size <= MAX_DOCUMENT_BYTES and isinstance(found := _download(file), dict):
            return found
    return {}


def _download(file: Any) -> Any:
    try:
        with tempfile.TemporaryDirectory() as folder, file.download(folder) as text:
            return parse_document(decode(text.buffer.read()))
    except Exception as error:
        # A file that is gone from the bucket will not come back.
        if _status(error) == 404:
            return None
        raise


def _values(run: Any, metric: str) -> list[float]:
    # One metric at a time, since the server gives only the steps that have all that are asked for.
    rows = run.history(samples=_SAMPLES, keys=[metric], pandas=False)
    values = (number_in(flatten(row).get(metric)) for row in rows)
    return [value for value in values if value is not None]


@contextmanager
def _causes() -> Iterator[None]:
    """Turns the client's errors, which are of many classes, into causes for people."""
    try:
        yield
    except (SourceError, ModuleNotFoundError):
        raise
    except Exception as error:
        raise _fault(error) from None


def _fault(error: BaseException) -> SourceError:
    """Never in the client's own words, which may quote a key or a signed address."""
    status, text = _status(error), str(error)
    if status in (401, 403):
        return SourceRefusedError(f"the server refused access; {_LOG_IN}")
    if status:
        return SourceError(f"the server answered with status {status}")
    if "did not respond in time" in text:
        return SourceTimeoutError("the server is down or slow, or is limiting requests")
    if "Could not find project" in text:
        return SourceRefusedError("there is no such project, or the key has no access to it")
    if re.search("API.KEY|credentials", text, re.I):
        return SourceRefusedError(f"it has no valid key for the server; {_LOG_IN}")
    return SourceError(f"its client failed with {type(error).__name__}")


def _status(error: BaseException) -> int | None:
    """The HTTP status behind an error. After its own retries, the client gives it only in words."""
    if error.__cause__:
        return _status(error.__cause__)
    said = re.search(r"HTTP (\d{3})", str(error))
    stated = getattr(getattr(error, "response", None), "http_status", None)
    return stated or (int(said[1]) if said else None)
