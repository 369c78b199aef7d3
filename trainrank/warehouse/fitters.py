"""Fits models in processes of their own, because threads would only take turns at the interpreter.

The standard library's pool of processes, on which Prefect's is built, runs the caller's script
again in each of them, and a script that calls the flow would then start a second run.
"""

import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection, Pipe
from queue import SimpleQueue
from threading import Thread

import pandas as pd

from trainrank.garbage import collecting_rarely
from trainrank.models.declaration import Model, registered_models
from trainrank.warehouse.isolation import Fitter, Outcome, run_isolating


@contextmanager
def fitters(count: int) -> Iterator[Fitter]:
    """A function that `count` threads can call at once: one fits here, and the others in workers.

    A worker takes part once it has loaded its libraries, so that no fit waits for that.
    """
    free = SimpleQueue[Fitter]()
    free.put(run_isolating)

    def fit(
        model: Model, inputs: Sequence[pd.DataFrame], settings: Mapping[str, object]
    ) -> Outcome:
        fitter = free.get()
        try:
            return fitter(model, inputs, settings)
        finally:
            free.put(fitter)

    with ExitStack() as workers:
        for _ in range(count - 1):
            workers.enter_context(_worker(free.put))
        yield fit


@contextmanager
def _worker(when_ready: Callable[[Fitter], None]) -> Iterator[None]:
    ours, theirs = Pipe()
    with theirs:
        command = [sys.executable, "-P", "-m", __name__]
        process = subprocess.Popen(command, stdin=theirs.fileno(), stderr=subprocess.DEVNULL)

    def wait_until_ready() -> None:
        with suppress(EOFError):
            ours.recv()
            when_ready(partial(_fit_in_worker, ours))

    with ours, process:
        (waiting := Thread(target=wait_until_ready)).start()
        try:
            yield
        finally:
            process.kill()
            waiting.join()


def _fit_in_worker(
    pipe: Connection, model: Model, inputs: Sequence[pd.DataFrame], settings: Mapping[str, object]
) -> Outcome:
    """Any error ends the worker. The fit is then made here, where an error has its traceback."""
    with suppress(EOFError, OSError):
        pipe.send((model.name, inputs, settings))
        outcome: Outcome = pipe.recv()
        return outcome
    return run_isolating(model, inputs, settings)


@collecting_rarely()
def _main() -> None:
    """Ends when the pipe does, and so also when the run is killed."""
    pipe, models = Connection(sys.stdin.fileno()), {m.name: m for m in registered_models()}
    pipe.send("ready")
    while True:
        name, inputs, settings = pipe.recv()
        pipe.send(run_isolating(models[name], inputs, settings))


if __name__ == "__main__":
    _main()
