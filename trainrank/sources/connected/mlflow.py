"""Pulls the runs that have ended from an MLflow server or a local store, with MLflow's client."""

import os
import re
import sqlite3
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict
from datetime import datetime
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any
from urllib.parse import unquote

from mlflow import MlflowClient
from mlflow.entities import Run
from mlflow.exceptions import MlflowException

from trainrank.clock import from_epoch, to_epoch
from trainrank.errors import SourceError, SourceRefusedError, near_matches
from trainrank.files import hash_json
from trainrank.sources.connected.mlflow_history import history
from trainrank.sources.connected.query import Pulled, Query
from trainrank.sources.runs.run_record import RunRecord
from trainrank.sources.runs.tracked import GpuUse, Point, TrackedRun, read_step_by_step, record_of
from trainrank.urls import is_url

FORMAT = "MLflow"
# A server takes up to 50,000 runs a page, but then holds them all at once. A store of plain files
# reads all its runs for every page, so there the largest is best.
_PAGE, _PAGE_OF_FILES = 1000, 50_000
_EXPERIMENTS_AT_ONCE = 100
_POWER = re.compile(r"system/(.*gpu_\d+)_power_usage_watts")
_REFUSALS = ("UNAUTHENTICATED", "PERMISSION_DENIED", "CUSTOMER_UNAUTHORIZED")


def pull(query: Query) -> Iterator[Pulled]:
    where, _, wanted = query.where.partition("#") if is_url(query.where) else (query.where, "", "")
    # The client would try a dead server for minutes. It obeys Retry-After in any case.
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR", "1")
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", str(round(query.timeout_s)))
    try:
        with _tracking_uri(where) as uri:
            yield from _runs(MlflowClient(uri), query, unquote(wanted))
    except MlflowException as error:
        raise _fault(error) from None


def _runs(client: MlflowClient, query: Query, wanted: str) -> Iterator[Pulled]:
    experiments = _experiments(client, wanted)
    # A run that is still going has no end, and is found once it has one.
    ended = f"attributes.end_time >= {_milliseconds(query.since) if query.since else 0}"
    ended += f" and attributes.end_time < {_milliseconds(query.until)}" if query.until else ""
    ids, parents = list(experiments), set()
    page = _PAGE_OF_FILES if client.tracking_uri.startswith("file:") else _PAGE
    for start in range(0, len(ids), _EXPERIMENTS_AT_ONCE):
        some = ids[start : start + _EXPERIMENTS_AT_ONCE]
        for run in _paged(partial(client.search_runs, some, ended, max_results=page)):
            info, data = run.info, run.data
            stamp = hash_json([info.status, info.end_time, data.params, data.tags, data.metrics])
            # The latest start is listed first, so children come before their parent.
            parents.add(data.tags.get("mlflow.parentRunId"))
            is_only_a_group = info.run_id in parents and all(map(_is_system, data.metrics))
            is_new = info.status != "RUNNING" and query.stamps.get(info.run_id) != stamp
            if is_new and not is_only_a_group:
                tracked = _tracked(client, run, experiments[info.experiment_id])
                cells = record_of(tracked, query.mapped)
                record = RunRecord(info.run_id, FORMAT, cells, names_fields=True)
                yield Pulled(info.run_id, stamp, [asdict(record)], _moment(info.end_time))


def _is_system(metric: str) -> bool:
    return metric.startswith("system/")


def _experiments(client: MlflowClient, wanted: str) -> dict[str, str]:
    """The name of each experiment by its id; of one, if the address ends in #NAME or its page."""
    names = {one.experiment_id: one.name for one in _paged(client.search_experiments)}
    if page := re.match(r"/(?:experiments/(\d+))?", wanted):
        wanted = page[1] or ""
    chosen = {key: name for key, name in names.items() if wanted in ("", key, name)}
    if wanted and not chosen:
        hint = near_matches(wanted, names.values())
        raise SourceRefusedError(f'it has no experiment "{wanted}". {hint}')
    return chosen


def _paged(search: Callable[..., Any]) -> Iterator[Any]:
    yield from (page := search())
    while page.token:
        yield from (page := search(page_token=page.token))


def _tracked(client: MlflowClient, run: Run, experiment: str) -> TrackedRun:
    info, data = run.info, run.data
    last_steps = {metric.key: metric.step for metric in data.to_proto().metrics}
    # A sample tells a median or a mean, but a framework's stalls need every step.
    whole = read_step_by_step(data.metrics)

    def histories(names: Sequence[str]) -> dict[str, list[Point]]:
        return {n: history(client, info.run_id, n, last_steps[n], n not in whole) for n in names}

    def mean(name: str) -> float | None:
        points = histories([name])[name] if name in data.metrics else []
        return fmean(point.value for point in points) if points else None

    sampled = (found for name in data.metrics if (found := _POWER.fullmatch(name)))
    gpus = [
        GpuUse(power_w, mean(f"system/{found[1]}_utilization_percentage"))
        for found in sampled
        if (power_w := mean(found[0]))
    ]
    return TrackedRun(
        info.run_id,
        None if experiment == "Default" else experiment,
        info.status,
        _moment(info.start_time) if info.start_time else None,
        (info.end_time - info.start_time) / 1000 if info.start_time else None,
        {"params": data.params, "tags": data.tags},
        {name: value for name, value in data.metrics.items() if not _is_system(name)},
        "metrics.",
        histories,
        gpus,
    )


@contextmanager
def _tracking_uri(where: str) -> Iterator[str]:
    """The client writes to a local store that it opens, and migrates it. So it gets a stand-in."""
    if where.startswith(("http://", "https://", "databricks")):
        yield where
        return
    path = Path(unquote(re.sub(r"^(?:sqlite:///|file://)", "", where)))
    if is_url(str(path)) or (is_url(where) and not where.startswith(("sqlite:", "file:"))):
        raise SourceRefusedError("its client may write to such a database; give its server's URL")
    # A project's folder holds the store under its usual name.
    path = next((path / name for name in ("mlflow.db", "mlruns") if (path / name).exists()), path)
    with tempfile.TemporaryDirectory() as folder:
        yield _copy_of(path, Path(folder)) if path.is_file() else _links_to(path, Path(folder))


def _copy_of(database: Path, folder: Path) -> str:
    from mlflow.store.db import utils

    copy = folder / "mlflow.db"
    with (
        closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True)) as original,
        closing(sqlite3.connect(copy)) as target,
    ):
        try:
            original.execute("select 1 from runs, experiments limit 1")
        except sqlite3.Error as error:
            raise SourceRefusedError(f"{database} is no MLflow store: {error}") from None
        original.backup(target)
        # Without statistics, SQLite scans the values of all runs for each history.
        target.execute("analyze")
    # As `mlflow db upgrade` does, for a store that an older version wrote.
    utils._upgrade_db(utils.create_sqlalchemy_engine(f"sqlite:///{copy}"))  # type: ignore[no-untyped-call]
    return f"sqlite:///{copy}"


def _links_to(mlruns: Path, folder: Path) -> str:
    experiments = [described.parent for described in mlruns.glob("*/meta.yaml")]
    if not experiments:
        raise SourceRefusedError(f"there is no MLflow store at {mlruns}")
    for experiment in experiments:
        (folder / experiment.name).symlink_to(experiment)
    os.environ["MLFLOW_ALLOW_FILE_STORE"] = "true"
    return folder.as_uri()


def _fault(error: MlflowException) -> SourceError:
    # A proxy in front of the server has its own words.
    if error.error_code in _REFUSALS or re.search(r"(?i)unauthori[sz]ed|forbidden", error.message):
        return SourceRefusedError(
            "the server refused access; check MLFLOW_TRACKING_TOKEN, or MLFLOW_TRACKING_USERNAME"
            " and MLFLOW_TRACKING_PASSWORD"
        )
    for sign, cause in (
        (r"too many (\d+) error|error code (\d+) != 200", "the server answered {}"),
        (r"timed out", "the server did not answer in time"),
        (r"NewConnectionError|NameResolutionError", "no server answers there"),
        (r"not in a valid JSON format", "what answers there is no MLflow server"),
    ):
        if found := re.search(sign, error.message):
            return SourceError(cause.format(*filter(None, found.groups())))
    return SourceError(error.message)


def _milliseconds(moment: datetime) -> int:
    return round(to_epoch(moment) * 1000)


def _moment(milliseconds: int) -> datetime:
    return from_epoch(milliseconds / 1000)
