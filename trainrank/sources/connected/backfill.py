"""Parses the request to pull a connection's past again."""

from datetime import date, datetime, time, timedelta

from trainrank.errors import UserError, near_matches
from trainrank.settings import Settings
from trainrank.sources.declaration import Backfill


def parse_backfill(settings: Settings, connection: str, since: str, until: str) -> Backfill | None:
    """Both days are included, and are those of UTC. Without a connection there is no backfill."""
    name, first, last = connection.strip(), _day("since", since), _day("until", until)
    if not name:
        if first or last:
            raise UserError("Name the connection to pull for those days.")
        return None
    if name not in settings.connections:
        known = settings.connections
        hint = near_matches(name, known) if known else "There is none."
        raise UserError(f'There is no connection "{name}". {hint}')
    if first and last and last < first:
        raise UserError(f"until is {last:%Y-%m-%d}, which is before since.")
    return Backfill(name, first, last and last + timedelta(days=1))


def _day(option: str, typed: str) -> datetime | None:
    if not typed.strip():
        return None
    try:
        day = date.fromisoformat(typed.strip())
    except ValueError:
        raise UserError(f'{option} is "{typed}"; expected a date such as 2026-01-31.') from None
    # Clients count from 1970, and a day is added to the last.
    return datetime.combine(min(max(day, date(1970, 1, 2)), date(9000, 1, 1)), time())
