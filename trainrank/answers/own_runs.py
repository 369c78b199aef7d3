"""Reads a team's runs on some hardware for `compare`, with all that is known of their hosts."""

import json
from dataclasses import dataclass
from functools import cache

from trainrank.answers.reader import Reader
from trainrank.answers.sides import TimedRun
from trainrank.models.diagnosis.gaps import Result, by_hardware
from trainrank.models.diagnosis.run_settings import FIELDS, OwnRun, labels
from trainrank.rows import grouped
from trainrank.text import as_text


@dataclass(frozen=True)
class RunHost:
    run_id: str
    host_settings: str
    is_recorded: bool


@dataclass(frozen=True)
class Fault:
    """A warning of `diagnose` on the host of a run."""

    host: str
    check: str
    found: str
    command: str | None
    severity: int
    settings: list[str]


@dataclass(frozen=True)
class OwnRuns:
    runs: list[OwnRun]
    # The names among their settings that only label a run.
    labels: set[str]
    slow_faults: list[Fault]
    fast_faults: list[Fault]


def read_own_runs(
    data: Reader, slow: list[Result], fast: list[Result], like: list[Result]
) -> OwnRuns:
    """The two sides' runs, and the team's others on the same hardware."""
    sides = {(r.run_id or r.result_id): side for side, rs in ((1, slow), (-1, fast)) for r in rs}
    shared, own = by_hardware(slow), (r for r in like + slow + fast if r.source == "inhouse")
    results = {result.result_id: result for result in own if result.hardware in shared}
    stated = {name: _fields(result) for name, result in results.items()}
    hosts = grouped(data.rows(RunHost, "hosts_of_results", ids=[*results]), lambda h: h.run_id)
    parse, runs, columns = cache(json.loads), [], set[str]()
    for run in data.rows(TimedRun, "timed_runs", ids=list(results)):
        if run.status == "success" and run.job_minutes:
            described, other = hosts.get(run.run_id, []), json.loads(run.other or "{}")
            of_hosts = _together([parse(host.host_settings) for host in described])
            columns |= other.keys()
            runs.append(
                OwnRun(
                    run.run_id,
                    results[run.result_id].hardware,
                    sides.get(run.run_id) or sides.get(run.result_id, 0),
                    run.job_minutes,
                    of_hosts | other | stated[run.result_id],
                    any(host.is_recorded for host in described),
                )
            )
    slow_faults, fast_faults = (
        data.rows(Fault, "faults_of_runs", ids=[r.run_id for r in runs if r.side == side])
        for side in (1, -1)
    )
    return OwnRuns(runs, labels(runs, columns - {*FIELDS}), slow_faults, fast_faults)


def _fields(result: Result) -> dict[str, str]:
    values = {name: as_text(result.settings.get(name)) for name in (*FIELDS, "provider", "system")}
    return {name: value for name, value in values.items() if value}


def _together(hosts: list[dict[str, str]]) -> dict[str, str]:
    """Each setting with all the values that a run's hosts have for it."""
    pairs = sorted({pair for settings in hosts for pair in settings.items()})
    by_name = grouped(pairs, lambda pair: pair[0])
    return {name: " and ".join(value for _, value in own) for name, own in by_name.items()}
