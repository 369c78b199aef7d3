"""Listens to a Prefect server's events, which the tests' server does not store."""

import json
from contextlib import contextmanager
from datetime import UTC, datetime

from websockets.sync.client import connect

_TIMEOUT_S = 120


@contextmanager
def listening(api, *names):
    """Gives a function that waits for the next event with one of these names."""
    address = f"{api.replace('http', 'ws', 1)}/events/out"
    with connect(address, subprotocols=["prefect"], proxy=None) as socket:
        socket.send(json.dumps({"type": "auth", "token": None}))
        assert json.loads(socket.recv(_TIMEOUT_S))["type"] == "auth_success"
        from_now = {"since": datetime.now(UTC).isoformat(), "until": "2999-01-01T00:00:00Z"}
        wanted = {"event": {"name": names}, "occurred": from_now}
        socket.send(json.dumps({"type": "filter", "filter": wanted, "backfill": False}))
        yield lambda: json.loads(socket.recv(_TIMEOUT_S))["event"]
