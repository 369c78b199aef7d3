"""Reading, validating and storing one round."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.task_runners import TaskRunner, ThreadPoolTaskRunner

from trainrank.errors import UserError
from trainrank.home import Home
from trainrank.sources.mlperf.bundle import Offer
from trainrank.tasks.discover import RETRY_DELAYS_S, is_worth_retrying
from trainrank.tasks.progress import say, warn
from trainrank.text import counted
from trainrank.warehouse.store import open_store, replace_round

if TYPE_CHECKING:
    from trainrank.sources.mlperf.round_data import RoundData


@contextmanager
def readers(dask_address: str) -> Iterator[TaskRunner[Any]]:
    """Where rounds are read: on a Dask cluster, or one at a time beside the writer."""
    if not dask_address:
        with ThreadPoolTaskRunner[Any](max_workers=1) as local:
            yield local
        return
    try:
        from prefect_dask.task_runners import DaskTaskRunner
    except ImportError as error:
        raise UserError('dask_address is set, but trainrank lacks its "dask" extra.') from error
    with DaskTaskRunner(address=dask_address) as cluster:
        try:
            _ = cluster.client
        except OSError as error:
            raise UserError(f"No Dask scheduler answers at dask_address {dask_address}.") from error
        yield cluster


@task(
    name="read round",
    task_run_name="read round {offer.round} ({offer.origin})",
    cache_policy=NO_CACHE,
    retries=len(RETRY_DELAYS_S),
    retry_delay_seconds=RETRY_DELAYS_S,
    retry_condition_fn=is_worth_retrying,
)
def read_round(offer: Offer, timeout_s: float, scratch: Path | None) -> "RoundData":
    from trainrank.sources.mlperf import fetch as reading

    return reading.read_round(offer, timeout_s, scratch)


@task(
    name="validate round", task_run_name="validate round {raw.version.round}", cache_policy=NO_CACHE
)
def validate_round(raw: "RoundData") -> "RoundData":
    from trainrank.sources.mlperf.round_data import validate

    return validate(raw)


@task(name="store round", task_run_name="store round {data.version.round}", cache_policy=NO_CACHE)
def store_round(home: Home, data: "RoundData") -> None:
    with open_store(home) as store:
        replace_round(store, data.version, data.as_arrow(), datetime.now(UTC))
    results, runs = len(data.tables["mlperf_results"]), len(data.tables["mlperf_runs"])
    report = say if results else warn
    report(
        f"Read round {data.version.round} ({data.version.origin}):"
        f" {counted(results, 'result')}, {counted(runs, 'run')}."
    )
