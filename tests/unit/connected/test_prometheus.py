"""Pulling telemetry from a real Prometheus."""

import time
from datetime import UTC, datetime

import pytest

from tests.servers import gpu_series, needs_prometheus, prometheus_server
from trainrank.sources.connected.prometheus import pull
from trainrank.sources.connected.query import Query, Window

pytestmark = needs_prometheus

HOUR = 3600
START = int(time.time()) - 5 * 24 * HOUR


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    samples = [
        *gpu_series("long", 0, START, 12 * HOUR, 300, every_s=240),
        *gpu_series("half.example.com", 0, START, HOUR, 500),
        *gpu_series("half.example.com", 1, START, HOUR, 60),
        *gpu_series("shared", 0, START, HOUR, 500, hpc_job=7),
        *gpu_series("shared", 1, START, HOUR, 400, hpc_job=8),
        *gpu_series("idle", 0, START, HOUR, 60),
        *gpu_series("", 0, START, HOUR, 200, instance="192.0.2.1:9400"),
        *gpu_series("", 0, START, HOUR, 250, instance="192.0.2.2:9400"),
    ]
    with prometheus_server(tmp_path_factory.mktemp("prometheus"), samples) as url:
        yield url


def window(hosts, count=1, hours=1, job_id=None):
    start, end = (
        datetime.fromtimestamp(START + h * HOUR, UTC).replace(tzinfo=None) for h in (0, hours)
    )
    return Window("key", hosts, start, end, count, job_id)


@pytest.mark.parametrize(
    ("asked", "energy_kj"),
    [
        (window("long", hours=12), [300 * 12 * 3.6]),
        (window("half", count=2), [1800, 216]),
        (window("half"), [1800]),
        (window("shared", job_id="8"), [1440]),
        (window("192.0.2.2"), [900]),
    ],
)
def test_a_run_gets_the_energy_of_the_gpus_that_it_used(server, asked, energy_kj):
    (found,) = pull(Query(server, windows=[asked]))
    assert [gpu["energy_kj"] for gpu in found.rows] == pytest.approx(energy_kj, rel=1e-3)
    assert {gpu["driver_version"] for gpu in found.rows} == {"550.54.15"}
    assert not found.rejections


@pytest.mark.parametrize(
    ("asked", "reason"),
    [
        (window("shared"), "2 GPUs were busy, and its run's 1 cannot be told apart"),
        (window("idle"), "were idle"),
        (window("long,gone", count=2), "has 1 of its run's 2 GPUs"),
        (window('x"} or {'), "is not a list of hosts"),
    ],
)
def test_what_keeps_a_run_from_its_energy_is_named(server, asked, reason):
    (found,) = pull(Query(server, windows=[asked]))
    assert reason in found.rejections[0].reason


def test_hours_are_asked_for_once_and_series_that_are_gone_replace_nothing(server):
    (nothing,) = pull(Query(server, windows=[window("gone")]))
    assert (nothing.rows, nothing.key != "key") == ([], True)
    for stamps in ({"key": "done"}, {nothing.key: nothing.stamp}):
        assert list(pull(Query(server, windows=[window("long")], stamps=stamps))) == []
