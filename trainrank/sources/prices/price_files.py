"""Reads one price file, or all of a home's, into hourly prices and prices to buy."""

from collections.abc import Iterable
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from typing import TypeVar

import pandas as pd
from pandera.pandas import DataFrameSchema

from trainrank.errors import BadFileError, UserError
from trainrank.exchange_rates import ExchangeRates, parse_rates
from trainrank.home import Home
from trainrank.parsing.column_matching import match_columns, tidy
from trainrank.parsing.column_values import Column, parse_columns
from trainrank.parsing.derived_fields import complete
from trainrank.parsing.entry import Entry
from trainrank.parsing.fields import PRICE_COLUMNS, SPEEDS
from trainrank.parsing.folder import Rejection, describe_fault
from trainrank.parsing.headings import heading_test
from trainrank.parsing.options import Options, stored_options
from trainrank.parsing.price_headings import price_field
from trainrank.parsing.sheet import Sheet
from trainrank.parsing.tables import read_tables
from trainrank.schemas.prices import STATED_PRICES, STATED_PURCHASES
from trainrank.settings import load_settings
from trainrank.sources.prices import skypilot
from trainrank.sources.prices.currency import in_one_currency, main_currency, rate_advice
from trainrank.sources.prices.lists import PriceList, named_provider, price_lists
from trainrank.sources.prices.purchases import purchase_prices
from trainrank.sources.prices.rentals import LOOKS_BOUGHT, hourly_prices, looking_bought
from trainrank.sources.prices.stated import Prices, StatedPrice, StatedPurchase
from trainrank.text import storable
from trainrank.validation import screen, typed_rows

Row = TypeVar("Row", StatedPrice, StatedPurchase)
_PRICES = {**PRICE_COLUMNS, "purchase_price": "price to buy its row's accelerators, or one"}
_NO_PRICE = (
    "has no column of prices; add --map price_per_accelerator_hour=COLUMN,"
    " --map price_per_instance_hour=COLUMN or --map purchase_price=COLUMN"
)


def load_prices(lists: Iterable[PriceList], rates: ExchangeRates) -> Prices:
    prices = Prices()
    for one in lists:
        found = read_list(one)
        prices.rows += found.rows
        prices.purchases += found.purchases
        prices.rejections += found.rejections
    return in_one_currency(prices, rates)


def require_same_currency(home: Home, name: str, prices: Prices, replaced: Path) -> None:
    """Refuses new prices that could not be compared with the home's others."""
    settings = load_settings(home)
    others = (one for one in price_lists(home, settings) if one.path != replaced)
    filed = main_currency(load_prices(others, parse_rates(settings.exchange_rates)).every)
    new = main_currency(prices.every)
    if new and filed and new != filed:
        advice = rate_advice(new, filed)
        raise UserError(f"{name} is in {new}, and the filed prices in {filed}; {advice}.")


def read_list(one: PriceList) -> Prices:
    """A list's prices, each in the currency that it states."""
    options = Options(one.connection.set, one.connection.map) if one.connection else None
    name, day = one.name, one.pulled_at
    found = read_prices(Entry(one.path), one.file, options, name)
    rows = [
        replace(row, connection=name, pulled_at=day, priced_at=row.priced_at or day)
        for row in found.rows
    ]
    return replace(found, rows=rows)


def read_prices(
    entry: Entry, name: str, options: Options | None = None, provider: str | None = None
) -> Prices:
    """A file's prices, in its own currencies. `provider` is for the rows that name none."""
    prices, name = Prices(), storable(name)
    try:
        options = options or stored_options(entry)
        is_heading = heading_test(options.columns.values())
        contents = read_tables(entry.path, lambda cell: is_heading(cell) or bool(price_field(cell)))
        prices.rejections += [Rejection(name, line, reason) for line, reason in contents.rejected]
        if not contents.sheets:
            raise BadFileError("has no table with rows in it")
        for sheet in contents.sheets:
            # With --map, the user has said how to read it.
            if skypilot.is_skypilot(sheet) and not options.columns:
                sheet = _from_skypilot(sheet, options, name, prices)
            if sheet.lines:
                named = provider or named_provider(Path(name))
                _read_sheet(tidy(sheet), options, name, named, prices)
    except (BadFileError, UserError, OSError) as error:
        reason = error.strerror if isinstance(error, OSError) else str(error).rstrip(".")
        prices.rejections.append(Rejection(name, getattr(error, "line", None), str(reason)))
    # No price file may stop the nightly run.
    except Exception as error:
        prices.rejections.append(Rejection(name, None, storable(describe_fault(error))))
    return _newest(prices)


def _from_skypilot(sheet: Sheet, options: Options, name: str, prices: Prices) -> Sheet:
    prices.is_price_table = True
    plain, remarks = skypilot.plain_prices(sheet, options)
    prices.rejections += [Rejection(name, line, reason) for line, reason in remarks.rejected]
    prices.read_as += remarks.notes
    return plain


def _read_sheet(sheet: Sheet, options: Options, name: str, provider: str, prices: Prices) -> None:
    matches = match_columns(sheet, options, with_prices=True)
    stated = [kind for kind in _PRICES if kind in matches]
    names_price = bool(stated) or any("price" in heading.lower() for heading in sheet.header)
    was_price_table = prices.is_price_table
    prices.is_price_table |= names_price and matches.keys().isdisjoint(SPEEDS)
    if not stated:
        raise BadFileError(_NO_PRICE)
    used = {place for match in matches.values() for place in match.places}
    unused = [heading for place, heading in enumerate(sheet.header) if place not in used]
    if not sheet.names_fields:
        prices.read_as += [f'"{matches[kind].source}" is the {_PRICES[kind]}.' for kind in stated]
        prices.read_as += [f"Not used: {', '.join(unused[:20])}."] * bool(unused)
    columns = parse_columns(sheet, matches, options)
    rows = _completed(sheet, columns, stated).assign(file=name)
    for row, fault in _faults(columns, ["priced_at"]).items():
        prices.rejections.append(Rejection(name, sheet.lines[row], f"{fault}; left unknown"))
    is_bought = _has_cell(columns, ["purchase_price"], len(rows))
    is_rented = _has_cell(columns, PRICE_COLUMNS, len(rows)) | ~is_bought
    if is_bought.any():
        faults = _faults(columns, STATED_PURCHASES.columns.keys() - {"priced_at"})
        bought = purchase_prices(rows, columns)[is_bought]
        prices.purchases += _valid(StatedPurchase, STATED_PURCHASES, bought, faults, prices)
    if is_rented.any():
        hourly, faults = hourly_prices(rows, columns, provider)
        faults = _faults(columns, [*PRICE_COLUMNS, "accelerator_count"]) | faults
        if too_high := looking_bought(hourly, columns, options):
            faults |= dict.fromkeys(too_high, LOOKS_BOUGHT)
            # With other columns beside them, such prices more likely adorn a table of speeds.
            prices.is_price_table &= was_price_table or not unused or len(too_high) < len(rows)
        hourly = hourly.assign(file=name, line=rows.line)[is_rented]
        prices.rows += _valid(StatedPrice, STATED_PRICES, hourly, faults, prices)


def _completed(sheet: Sheet, columns: dict[str, Column], prices: list[str]) -> pd.DataFrame:
    for column in columns.values():
        if column.doubt and column.match.field.name in {*prices, "accelerator", "provider"}:
            raise BadFileError(column.doubt)
    rows = pd.DataFrame({kind: column.values for kind, column in columns.items()})
    complete(rows, [])
    return rows.assign(line=pd.array(sheet.lines, dtype="Int64"))


def _has_cell(columns: dict[str, Column], fields: Iterable[str], count: int) -> "pd.Series[bool]":
    filled = {n: columns[n].match.cells.is_valid().to_pylist() for n in fields if n in columns}
    return pd.DataFrame(filled, index=range(count)).any(axis="columns")


def _faults(columns: dict[str, Column], fields: Iterable[str]) -> dict[int, str]:
    found = (columns[name].faults for name in sorted(fields) if name in columns)
    return {row: fault for faults in found for row, fault in faults.items()}


def _valid(
    kind: type[Row],
    schema: DataFrameSchema,
    rows: pd.DataFrame,
    faults: dict[int, str],
    prices: Prices,
) -> list[Row]:
    """The rows without a fault. A sum that is wrong rejects its row, as null would be cheaper."""
    faults = {row: why for row, why in faults.items() if row in rows.index}
    valid, problems = screen(schema, rows.drop(index=list(faults)), keep_index=True)
    faults |= {int(str(problem.row)): problem.reason for problem in problems}
    refused = rows.loc[list(faults)].assign(path=rows.file, reason=pd.Series(faults, dtype=object))
    prices.rejections += typed_rows(Rejection, refused) if faults else []
    return typed_rows(kind, valid.drop(index=list(faults), errors="ignore"))


def _newest(prices: Prices) -> Prices:
    """Of the rows that price one thing on several dates, keeps the last date's."""

    def priced_item(row: StatedPrice) -> tuple[object, ...]:
        where = row.provider, row.region, row.zone, row.instance, row.network
        return *where, row.accelerator, row.accelerators_per_instance, row.commitment_months

    last = {
        priced_item(row): row.priced_at
        for row in sorted((r for r in prices.rows if r.priced_at), key=attrgetter("priced_at"))
    }
    rows = []
    for row in prices.rows:
        if row.priced_at and row.priced_at != last[priced_item(row)]:
            reason = f"the price of {last[priced_item(row)]:%Y-%m-%d} replaces it"
            prices.rejections.append(Rejection(row.file, row.line, reason))
        else:
            rows.append(row)
    return replace(prices, rows=rows)
