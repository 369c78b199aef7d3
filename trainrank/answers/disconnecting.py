"""Removes a connection from the settings, for `connect --remove`."""

from trainrank.connections import absolute_path, remove_connection
from trainrank.errors import UserError, near_matches
from trainrank.home import Home
from trainrank.settings import load_settings
from trainrank.sources.connected.kept import Kept
from trainrank.sources.prices.lists import SKYPILOT_FILE
from trainrank.urls import shown_address


def disconnect(home: Home, typed: str, kind: str | None) -> str:
    """Removes the connection of that name or address, and says what becomes of what it gave."""
    every = load_settings(home).connections
    connections = {name: one for name, one in every.items() if kind in (None, one.kind)}
    path = absolute_path(typed)
    addresses = (typed, typed.lower(), path, f"{path}/{SKYPILOT_FILE}")
    by_address = (
        name for name, one in connections.items() if {one.where, one.shown} & {*addresses}
    )
    by_name = (name for name in connections if name.lower() == typed.lower())
    if (name := next(by_name, None) or next(by_address, None)) is None:
        hint = near_matches(typed, connections) if connections else "There is none."
        raise UserError(f'There is no connection "{shown_address(typed)}". {hint}')
    remove_connection(home.settings_file, name)
    if connections[name].kind == "prices":
        return f"The next run drops the prices of {name}. "
    if Kept.of(home, name).path.exists():
        return f"{name} is removed. What it gave stays until you run trainrank withdraw {name}. "
    return f"{name} is removed. "
