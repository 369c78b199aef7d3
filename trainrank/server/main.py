"""A Prefect server on loopback that ends when its standard input does.

So it stops when told to, and also when its parent is killed, which would otherwise orphan it.
"""

import asyncio
import gc
import logging
import os
import sys
import threading
import time

import uvicorn

from trainrank.garbage import collecting_rarely
from trainrank.server.process import HOST, STOP_LIMIT_S

BATCH_WRITERS = (
    "prefect.server.services.task_run_recorder",
    "prefect.server.events.services.event_persister",
)


def _stop_at_end_of_input(server: uvicorn.Server) -> None:
    os.read(sys.stdin.fileno(), 1)
    server.should_exit = True
    # Prefect's services can hang if they are stopped just after their start.
    time.sleep(STOP_LIMIT_S)
    os._exit(1)


def hide_cancellations_at_exit(server: uvicorn.Server) -> None:
    """Keeps the tasks that a stopping server cancels out of its log.

    Prefect logs a write that the stop interrupts as an error, and then repeats the write.
    """

    def is_news(record: logging.LogRecord) -> bool:
        error = record.exc_info[1] if record.exc_info else None
        return not (server.should_exit and isinstance(error, asyncio.CancelledError))

    # On the loggers, as Prefect replaces its handlers after the start.
    for name in BATCH_WRITERS:
        logging.getLogger(name).addFilter(is_news)


@collecting_rarely()
def main(port: str, mode: str) -> None:
    from prefect.server.api.server import create_app

    app = create_app(final=True, ephemeral=mode == "embedded")
    config = uvicorn.Config(app, HOST, int(port), log_level="error", timeout_graceful_shutdown=5)
    server = uvicorn.Server(config)
    hide_cancellations_at_exit(server)
    threading.Thread(target=_stop_at_end_of_input, args=[server], daemon=True).start()
    server.run()
    # The parent waits for this exit, which collecting the libraries' objects would delay.
    gc.freeze()


if __name__ == "__main__":
    main(*sys.argv[1:])
