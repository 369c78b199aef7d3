"""Starts a Prefect server as a child process.

Prefect can start its embedded server by itself, but then Ctrl-C ends the server before the run,
which hangs as it tries to report, and any other signal leaves the server running for good.
"""

import atexit
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from trainrank.errors import UserError
from trainrank.home import Home
from trainrank.settings import SERVER_START_LIMIT_S

HOST = "127.0.0.1"
STOP_LIMIT_S = 20
# By default each change of a task's state is a transaction, which is most of the server's work.
BATCHING = {
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "500",
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
}

# Prints a message for the operator.
Tell = Callable[[str], object]
Process = subprocess.Popen[bytes]


def free_port(wanted: int = 0) -> int:
    """The wanted port if it is free, or any free one for 0."""
    try:
        with socket.create_server((HOST, wanted)) as listener:
            return int(listener.getsockname()[1])
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise UserError(
            f"Port {wanted} is not free ({reason}); set another with --port."
        ) from error


def start_server(
    home: Home, port: int, *, embedded: bool, meanwhile: Callable[[], object] = lambda: None
) -> Process:
    """Starts a server that stops when this process exits, and returns once it answers.

    `meanwhile` runs while it starts. The caller holds the home's lock.
    """
    mode = "embedded" if embedded else "full"
    with _undoing_killed_first_start(home):
        server = subprocess.Popen(
            [sys.executable, "-P", "-m", "trainrank.server.main", str(port), mode],
            env={**BATCHING, **os.environ, "PREFECT_SERVER_UI_ENABLED": str(not embedded)},
            stdin=subprocess.PIPE,
            # Out of Ctrl-C's reach, so that an interrupted run can still report how it ended.
            start_new_session=True,
        )
        # At exit and no sooner, because that is when Prefect sends its last logs.
        atexit.register(_stop, server)
        meanwhile()
        _wait_until_up(server, port)
    return server


@contextmanager
def _undoing_killed_first_start(home: Home) -> Iterator[None]:
    """Deletes a database whose creation was cut short: it has no history, and may never open."""
    unfinished = home.prefect / "first-start"
    if unfinished.exists():
        for file in home.prefect.glob("prefect.db*"):
            file.unlink()
    if not (home.prefect / "prefect.db").exists():
        home.prefect.mkdir(exist_ok=True)
        unfinished.touch()
        # It would tell the new database that Prefect's own blocks are already in it.
        (home.prefect / "memo_store.toml").unlink(missing_ok=True)
    yield
    unfinished.unlink(missing_ok=True)


def _wait_until_up(server: Process, port: int) -> None:
    """Waits for the server's port, which opens only once its database is ready."""
    deadline = time.monotonic() + SERVER_START_LIMIT_S
    while server.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex((HOST, port)) == 0:
                return
        time.sleep(0.02)
    raise UserError("The Prefect server did not start; its own messages are above.")


def _stop(server: Process) -> None:
    try:
        server.communicate(timeout=STOP_LIMIT_S)
    except subprocess.TimeoutExpired:
        server.kill()
