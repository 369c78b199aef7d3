"""Pulls dcgm-exporter's series for each run's hosts and hours, through Prometheus's HTTP API.

A client library would only wrap these three requests, and the causes of faults would still be ours.
"""

import json
import math
import os
import re
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, TypedDict

import httpx

from trainrank.agreement import sole_value
from trainrank.clock import to_epoch, utc_now
from trainrank.errors import BadFileError, SourceError, SourceRefusedError, SourceTimeoutError
from trainrank.host import UNUSED_IDLE_SHARE
from trainrank.parsing.folder import Rejection
from trainrank.parsing.hosts import expand_hosts
from trainrank.rows import Values
from trainrank.sources.connected.query import Pulled, Query, Window
from trainrank.text import counted

_POWER = "POWER_USAGE|BOARD_POWER_WATTS"
_OTHERS = (
    "(GPU|MEMORY)_TEMP(_CELSIUS)?|GPU_UTIL(_RATIO)?|SM_CLOCK(_HERTZ)?|ENFORCED_POWER_LIMIT"
    "|BOARD_POWER_LIMIT_ENFORCED_WATTS|CLOCKS?_(THROTTLE|EVENT)_REASONS"
)
_HOST_LABELS = ("Hostname", "hostname", "kubernetes_node", "node", "instance")
# Up to this length every sample is fetched. A longer run is sampled evenly, well within
# Prometheus's cap of 11,000 points a series.
_WHOLE_UP_TO_S, _POINTS = 3 * 3600, 2000
# Series can arrive late, as through remote write. After this long, none is waited for.
_SETTLED_AFTER = timedelta(days=2)
_TRIAL = timedelta(minutes=10)
_LONGEST_PAUSE_S = 60


class _Series(TypedDict):
    """One series of an answer: its labels, and its pairs of a time and a value."""

    metric: dict[str, str]
    values: list[tuple[float, str]]


@dataclass(frozen=True)
class _Gpu:
    """A GPU's row of pulled_gpus, with what tells whether the run used it."""

    row: Values
    is_busy: bool
    # The jobs that the exporter saw on it, where it is set up to tell.
    jobs: set[str]


def pull(query: Query) -> Iterator[Pulled]:
    token, now = os.environ.get("PROMETHEUS_TOKEN"), utc_now()
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    address = httpx.URL(query.where)
    with httpx.Client(
        base_url=address.copy_with(query=None),
        params=address.params,
        headers=headers,
        timeout=query.timeout_s,
        follow_redirects=True,
    ) as client:
        # Also shows a server to be down on a night without new runs.
        hosts = _hosts_by_label(client)
        if query.is_trial:
            yield _trial(client, hosts, now)
        for window in query.windows:
            is_asked = (query.since or datetime.min) <= window.ended_at < (query.until or now)  # noqa: DTZ901
            is_done = "done" in map(query.stamps.get, (window.key, f"none {window.key}"))
            if is_asked and not is_done:
                found = _telemetry(client, hosts, window)
                # A backfill past the server's retention must not erase what was pulled in time.
                if found.rows or found.rejections:
                    yield found
                elif now - window.ended_at > _SETTLED_AFTER:
                    yield Pulled(f"none {window.key}", "done", [])


def _hosts_by_label(client: httpx.Client) -> dict[str, list[str]]:
    """The hosts whose GPUs' power the server has, under each label that may name a host."""
    power = {"match[]": f'{{__name__=~"DCGM_FI_DEV_({_POWER})"}}'}
    return {label: _ask(client, f"label/{label}/values", power) or [] for label in _HOST_LABELS}


def _trial(client: httpx.Client, hosts: dict[str, list[str]], now: datetime) -> Pulled:
    """The last minutes of one host, and a note on how many there are."""
    names = next(filter(None, hosts.values()), None)
    if not names:
        raise SourceRefusedError(
            "it has no series of dcgm-exporter, such as DCGM_FI_DEV_POWER_USAGE"
        )
    gpus = _gpus(client, hosts, names[0], Window("trial", names[0], now - _TRIAL, now))
    note = f"It has the GPUs of {counted(len(names), 'host')}, such as {names[0]}."
    return Pulled("trial", "", [gpu.row for gpu in gpus], notes=[note])


def _telemetry(client: httpx.Client, hosts: dict[str, list[str]], window: Window) -> Pulled:
    place = f"{window.hosts[:100]} at {window.started_at:%Y-%m-%d %H:%M}"
    try:
        names = _hosts_of(window)
        gpus = [gpu for name in names for gpu in _gpus(client, hosts, name, window)]
        own = [gpu.row for gpu in _of_the_run(gpus, window)] if gpus else []
    except BadFileError as error:
        return Pulled(window.key, "done", [], rejections=[Rejection(place, None, str(error))])
    if own and len(own) < (window.accelerator_count or 0):
        reason = f"has {len(own):,} of its run's {window.accelerator_count:,} GPUs, so no energy"
        return Pulled(window.key, "done", own, rejections=[Rejection(place, None, reason)])
    return Pulled(window.key, "done", own)


def _hosts_of(window: Window) -> list[str]:
    try:
        return expand_hosts(window.hosts)
    except ValueError as error:
        raise BadFileError(f"a run's hosts {error}") from error


def _of_the_run(gpus: list[_Gpu], window: Window) -> list[_Gpu]:
    """The GPUs that a run used: those of its job, all of its hosts', or all that were not idle."""
    labelled = [gpu for gpu in gpus if window.job_id in gpu.jobs]
    busy = [gpu for gpu in gpus if gpu.is_busy]
    count = window.accelerator_count or len(gpus)
    if not busy:
        raise BadFileError("its GPUs were idle then; are the run's hosts right, and its times UTC?")
    for some in (labelled, gpus, busy):
        if len(some) == count:
            return some
    if len(gpus) < count:
        return gpus
    raise BadFileError(
        f"{len(busy):,} GPUs were busy, and its run's {count:,} cannot be told apart"
    )


def _gpus(
    client: httpx.Client, hosts: dict[str, list[str]], host: str, window: Window
) -> list[_Gpu]:
    """Each GPU of one host. Asking host by host keeps each answer small."""
    for label, known in hosts.items():
        if names := [name for name in known if _short(name) == _short(host)]:
            choices = json.dumps("|".join(map(re.escape, names)))
            selector = f'{{__name__=~"DCGM_FI_DEV_({_POWER}|{_OTHERS})",{label}=~{choices}}}'
            if series := _series(client, selector, window):
                return _summarised(series, host, window)
    return []


def _short(host: str) -> str:
    """A host's name without its port and domain. An address keeps all its numbers."""
    name = re.sub(r":\d+$", "", host).lower()
    return name if re.fullmatch(r"[\d.]+", name) else name.partition(".")[0]


def _series(client: httpx.Client, selector: str, window: Window) -> list[_Series]:
    start, end = to_epoch(window.started_at), to_epoch(window.ended_at)
    if end - start <= _WHOLE_UP_TO_S:
        # From a millisecond before, as Prometheus 3 leaves out a sample at the very start.
        span = f"{selector}[{math.ceil((end - start) * 1000) + 1}ms]"
        return list(_ask(client, "query", {"query": span, "time": end})["result"])
    evenly = {"query": selector, "start": start, "end": end, "step": (end - start) / _POINTS}
    return list(_ask(client, "query_range", evenly)["result"])


def _summarised(series: list[_Series], host: str, window: Window) -> list[_Gpu]:
    """Reads the series as a saved reply would be read."""
    from trainrank.parsing.options import Options
    from trainrank.sources.telemetry.summary import read_telemetry
    from trainrank.validation import records

    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump({"status": "success", "data": {"resultType": "matrix", "result": series}}, file)
        file.flush()
        log = read_telemetry(Path(file.name), host, Options({"host": host, "run_id": window.key}))
    if not log:
        return []
    labels = [one["metric"] for one in series]
    driver = sole_value(one.get("DCGM_FI_DRIVER_VERSION") for one in labels)
    shared = {"window_key": window.key, "driver_version": driver}
    are_busy = log.gpus.idle_share.fillna(0) < UNUSED_IDLE_SHARE
    return [
        _Gpu(row | shared, bool(is_busy), _jobs_on(row["gpu"], labels))
        for row, is_busy in zip(records(log.gpus), are_busy, strict=True)
    ]


def _jobs_on(gpu: object, labels: list[dict[str, str]]) -> set[str]:
    return {one["hpc_job"] for one in labels if one.get("gpu") == str(gpu) and "hpc_job" in one}


def _ask(client: httpx.Client, path: str, parameters: dict[str, Any]) -> Any:
    """The data of an answer. No error of httpx's is quoted, because they hold the whole URL."""
    try:
        reply = client.get(f"api/v1/{path}", params=client.params.merge(parameters))
    except httpx.TimeoutException:
        raise SourceTimeoutError("the server did not answer in time") from None
    except httpx.HTTPError:
        raise SourceError("no server answers there") from None
    if reply.status_code in (401, 403):
        raise SourceRefusedError("the server refused access; check PROMETHEUS_TOKEN or the URL")
    if (pause := reply.headers.get("Retry-After", "")).isdigit() and not reply.is_success:
        # The pull is then tried again, and goes on where it stopped.
        time.sleep(min(int(pause), _LONGEST_PAUSE_S))
    if "json" not in reply.headers.get("Content-Type", ""):
        raise SourceError(f"the server answered {reply.status_code}, and not as Prometheus does")
    if not reply.is_success:
        raise SourceError(f"the server answered {reply.status_code}: {reply.json().get('error')}")
    return reply.json()["data"]
