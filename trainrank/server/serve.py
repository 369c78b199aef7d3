"""Runs the Prefect server, its UI and the two deployments for `trainrank serve`."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from trainrank.errors import UserError
from trainrank.home import Home
from trainrank.server.environment import configure_prefect
from trainrank.server.process import HOST, Process, Tell, free_port, start_server
from trainrank.settings import load_settings


def serve_until_stopped(home: Home, port: int | None, tell: Tell) -> int:
    """Serves until it is stopped, and returns the exit status: 1 if the server ended by itself."""
    # Prefect's runner winds down in good order on SIGTERM alone, so Ctrl-C becomes that signal.
    signal.signal(signal.SIGINT, lambda *_: _terminate())
    # Until the runner takes it over.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return _serve(home, port, tell)
    except KeyboardInterrupt:
        return 0


def _serve(home: Home, port: int | None, tell: Tell) -> int:
    settings = load_settings(home)
    port = port or settings.port
    address = f"http://{HOST}:{port}"
    home.create()
    configure_prefect(home, address)
    os.environ.update(
        # Relative, so that the UI also works through a tunnel on another port.
        PREFECT_SERVER_UI_API_URL="/api",
        # By default Prefect unpacks its UI among the installed packages, which may be read-only.
        PREFECT_SERVER_UI_STATIC_DIRECTORY=str(home.prefect / "ui"),
    )
    from prefect import serve

    from trainrank.flows.deployments import deployments

    offered = deployments(settings)
    with _only_server(home):
        with home.exclusive(tell):
            free_port(port)
            tell("Starting the Prefect server.")
            server = start_server(home, port, embedded=False)
            home.serve_address.write_text(address, encoding="utf-8")
        # Before the address is printed, so that whoever opens it finds them.
        for deployment in offered:
            deployment.apply()
        threading.Thread(target=_stop_with, args=[server], daemon=True).start()
        print(f"Prefect UI: {address}", flush=True)
        tell(f'nightly runs at "{settings.cron}" ({settings.timezone}). Ctrl-C stops.')
        serve(*offered, limit=1, pause_on_shutdown=False, print_starting_message=False)
    if server.returncode:
        tell(f"The Prefect server ended with status {server.returncode}.")
    return 1 if server.returncode else 0


@contextmanager
def _only_server(home: Home) -> Iterator[None]:
    lock = FileLock(home.serve_lock)
    try:
        # Not at once: `status` holds the lock for an instant when it asks.
        lock.acquire(timeout=1)
    except Timeout as error:
        where = home.served_at() or "an address still to come"
        raise UserError(f"{home.root} is already served, at {where}.") from error
    try:
        home.serve_address.unlink(missing_ok=True)
        yield
    finally:
        home.serve_address.unlink(missing_ok=True)
        lock.release()


def _stop_with(server: Process) -> None:
    """Ends this process if its server fails, for a supervisor to restart: nothing would run."""
    if server.wait() != 0:
        _terminate()


def _terminate() -> None:
    os.kill(os.getpid(), signal.SIGTERM)
