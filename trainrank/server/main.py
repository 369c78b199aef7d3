"""A Prefect server on loopback that ends when its standard input does.

So it stops when told to, and also when its parent is killed, which would otherwise orphan it.
"""

import os
import sys
import threading
import time

import uvicorn

from trainrank.garbage import collecting_rarely
from trainrank.server.process import HOST, STOP_LIMIT_S


def _stop_at_end_of_input(server: uvicorn.Server) -> None:
    os.read(sys.stdin.fileno(), 1)
    server.should_exit = True
    # Prefect's services can hang if they are stopped just after their start.
    time.sleep(STOP_LIMIT_S)
    os._exit(1)


@collecting_rarely()
def main(port: str, mode: str) -> None:
    from prefect.server.api.server import create_app

    app = create_app(final=True, ephemeral=mode == "embedded")
    config = uvicorn.Config(app, HOST, int(port), log_level="error", timeout_graceful_shutdown=5)
    server = uvicorn.Server(config)
    threading.Thread(target=_stop_at_end_of_input, args=[server], daemon=True).start()
    server.run()


if __name__ == "__main__":
    main(*sys.argv[1:])
