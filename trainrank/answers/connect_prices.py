"""Tries a price list for `connect`, and saves its connection."""

from pathlib import Path, PurePath
from urllib.parse import unquote, urlsplit

from trainrank.answers import trial_notes
from trainrank.answers.check import Checked, File
from trainrank.answers.trial_read import check_filings
from trainrank.connections import Connection, absolute_path, name_from, save_connection
from trainrank.errors import SourceError, UserError
from trainrank.exchange_rates import parse_rates
from trainrank.home import Home
from trainrank.parsing.entry import Entry
from trainrank.parsing.options import Options
from trainrank.settings import load_settings
from trainrank.sources.prices.currency import in_one_currency
from trainrank.sources.prices.lists import SKYPILOT_FILE, named_provider
from trainrank.sources.prices.price_files import require_same_currency
from trainrank.sources.prices.pulls import Pull, download, is_cloud, keep, read_pulled
from trainrank.sources.runs.filing import Filing
from trainrank.urls import is_url, shown_address


def connect_prices(home: Home, typed: File, options: Options) -> Checked:
    settings, where = load_settings(home), _located(typed)
    connection = Connection(kind="prices", where=where, set=options.values, map=options.columns)
    name = _name_of(where, options)
    earlier = settings.connections.get(name, connection)
    if (earlier.kind, earlier.shown) != (connection.kind, connection.shown):
        raise UserError(
            f"{name} is connected to {earlier.shown}. Give this one another name with"
            f" --set provider=NAME, or first: trainrank connect {earlier.kind} {name} --remove"
        )
    pull = Pull(name, connection, home, settings)
    try:
        content = download(pull)
    except SourceError as error:
        raise UserError(f"{shown_address(pull.address)} gives no list: {error}.") from None
    prices = in_one_currency(read_pulled(pull, content), parse_rates(settings.exchange_rates))
    if prices.every:
        require_same_currency(home, name, prices, pull.kept.path)
        home.create()
        keep(pull, content)
        save_connection(home.settings_file, name, connection)
    checked = check_filings(home, [Filing(Entry(pull.kept.path), pull.kept.path, options, prices)])
    if prices.every:
        return checked.concluded(
            f"Connected as {name}: every run will pull it.", trial_notes.PUBLISH
        )
    again = trial_notes.connecting_again(checked, ["prices", connection.shown], options)
    return checked.concluded(f"{connection.shown} gives no price, and is not connected.", again)


def _located(typed: File) -> str:
    """A cloud's name, a URL, or the absolute path of a file."""
    if isinstance(typed, str) and is_cloud(typed):
        return typed.lower()
    where = str(typed)
    if is_url(where) and not where.startswith("file://"):
        return where
    path = Path(absolute_path(where))
    if path.is_dir() and (clouds := sorted(path.glob(f"*/{SKYPILOT_FILE}"))):
        raise UserError(f"{where} holds a folder for each cloud; name one, as {clouds[0].parent}.")
    return str(path / SKYPILOT_FILE if path.is_dir() else path)


def _name_of(where: str, options: Options) -> str:
    """The connection's name, which is also its provider's wherever the list names none."""
    try:
        path = PurePath(unquote(urlsplit(where).path) if is_url(where) else where)
    except ValueError:
        raise UserError(f"{shown_address(where)} is no valid URL.") from None
    name = options.values.get("provider") or named_provider(path)
    return name_from(name) or "prices"
