"""Runs calls on a Dask cluster whose workers may die, and gives their outcomes in order.

Only a run that has work for the cluster imports this module.
"""

import socket
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from functools import partial
from typing import Any

from distributed import KilledWorker
from distributed.exceptions import WorkerStartTimeoutError
from prefect.context import TaskRunContext
from prefect_dask.task_runners import DaskTaskRunner, PrefectDaskFuture

from trainrank.errors import SourceError, UserError
from trainrank.tasks.retries import contact
from trainrank.urls import without_credentials
from trainrank.version import code_hash

# Enough to keep the workers busy while the writer waits for a slow one.
_TASKS_PER_THREAD = 4
# A cluster that starts its workers on demand may have to queue for them.
WAIT_FOR_WORKER_MINUTES = 10
_POLL_S = 5

# What makes one task: calls without arguments, each with the name of what it reads.
Calls = Sequence[tuple[str, Callable[[], Any]]]


def outcomes(address: str, tasks: Iterable[Calls]) -> Iterator[Any]:
    """What each call returned, or its SourceError. Tasks are submitted as outcomes are taken."""
    shown = without_credentials(address)
    with DaskTaskRunner(address=address) as runner:
        try:
            yield from _Queue(runner).outcomes(tasks)
        except WorkerStartTimeoutError as error:
            waited = f"{WAIT_FOR_WORKER_MINUTES} minutes"
            raise UserError(f"Dask at {shown} has had no worker for {waited}.") from error
        except (OSError, CancelledError) as error:
            raise UserError(f"No Dask scheduler answers at dask_address {shown}.") from error


class _Queue:
    """The tasks that were submitted, and whose outcomes have not been taken."""

    def __init__(self, runner: DaskTaskRunner) -> None:
        self._runner, self._client = runner, runner.client
        self._submitted: deque[tuple[Calls, PrefectDaskFuture[Any]]] = deque()

    def outcomes(self, tasks: Iterable[Calls]) -> Iterator[Any]:
        for calls in tasks:
            self._submitted.append((calls, self._submit(calls)))
            threads = sum(self._client.nthreads().values()) or 1
            while len(self._submitted) >= _TASKS_PER_THREAD * threads:
                yield from self._take()
        while self._submitted:
            yield from self._take()

    def _take(self) -> list[Any]:
        calls, future = self._submitted.popleft()
        try:
            return self._results(calls, future)
        except KilledWorker:
            # Dask blames every task of a worker that dies. Only a call that runs alone is proof.
            for _, other in self._submitted:
                self._wait(other)
            return [self._alone([call]) for call in calls]

    def _alone(self, call: Calls) -> Any:
        try:
            return self._results(call, self._submit(call))[0]
        except KilledWorker:
            return SourceError("every Dask worker that tried to read it died")

    def _submit(self, calls: Calls) -> PrefectDaskFuture[Any]:
        more = f" and {len(calls) - 1} more" if calls[1:] else ""
        call = partial(_on_worker, code_hash(), calls)
        context = TaskRunContext.get()
        assert context is not None
        # Prefect sends a worker the calling task's parameters, and the open store is one of them.
        with context.model_copy(update={"parameters": {}}):
            return self._runner.submit(
                contact, {"title": f"read {calls[0][0]}{more}", "call": call}
            )

    def _results(self, calls: Calls, future: PrefectDaskFuture[Any]) -> list[Any]:
        self._wait(future)
        try:
            return list(future.result())
        except SourceError as error:
            return [error] * len(calls)

    def _wait(self, future: PrefectDaskFuture[Any]) -> None:
        """Dask itself would wait for ever if no worker were left."""
        future.wait(_POLL_S)
        while not future.wrapped_future.done():
            self._client.wait_for_workers(1, timeout=60 * WAIT_FOR_WORKER_MINUTES)
            future.wait(_POLL_S)


def _on_worker(expected_code: str, calls: Calls) -> list[Any]:
    if code_hash() != expected_code:
        raise UserError(
            f"The Dask worker on {socket.gethostname()} runs another version of trainrank."
            " Install this one there, and restart it."
        )
    return [call() for _, call in calls]
