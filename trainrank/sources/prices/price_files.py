"""Reads a team's price files into hourly prices per instance."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from trainrank.errors import BadFileError, UserError
from trainrank.home import Home
from trainrank.parsing.column_matching import match_columns, tidy
from trainrank.parsing.column_values import Column, parse_columns
from trainrank.parsing.currencies import ANY_SYMBOL, CURRENCY, SYMBOLS
from trainrank.parsing.derived_fields import complete
from trainrank.parsing.entry import Entry
from trainrank.parsing.fields import PRICE_COLUMNS, SPEEDS
from trainrank.parsing.folder import Rejection, describe_fault
from trainrank.parsing.headings import heading_test
from trainrank.parsing.options import Options, stored_options
from trainrank.parsing.sheet import Sheet
from trainrank.parsing.tables import read_tables
from trainrank.schemas.prices import STATED_PRICES
from trainrank.sources.batch import Batch
from trainrank.sources.runs.inbox import price_files
from trainrank.text import storable
from trainrank.validation import screen, typed_rows

_HOURLY = r"(?i)(?<![a-z])(?:h|hrs?|hours?|hourly)$|^(?:per )?(?:gpu|instance|node)$"
# Far above any rent of one accelerator for an hour, and below what one costs to buy.
_MOST_PER_HOUR = 200
_LIKE_DOLLARS = ("USD", "EUR", "GBP", "CHF", "CAD", "AUD")
_PURCHASE = (
    "looks like the price to buy; if it is per hour, add --map price_per_instance_hour=COLUMN"
)
_NO_PRICE = (
    "has no column of prices per hour; add --map price_per_accelerator_hour=COLUMN"
    " or --map price_per_instance_hour=COLUMN"
)


@dataclass(frozen=True)
class StatedPrice:
    """An hourly price as a team's file states it: a row of stated_prices."""

    file: str
    line: int | None
    provider: str
    instance: str | None
    accelerator: str
    accelerators_per_instance: int
    price_per_instance_hour: float
    currency: str | None


@dataclass
class Prices:
    """What was read from one price file or from all."""

    rows: list[StatedPrice] = field(default_factory=list)
    rejections: list[Rejection] = field(default_factory=list)
    is_price_table: bool = False
    # The heading that the prices came from, and what they were taken to be.
    read_as: list[str] = field(default_factory=list)

    def as_batch(self, revision: str = "") -> Batch:
        rows = pd.DataFrame(list(map(vars, self.rows)), dtype=object)
        return Batch(revision, {"stated_prices": rows}, self.rejections)


def load_prices(home: Home) -> Prices:
    prices = Prices()
    for path in price_files(home):
        found = read_prices(Entry(path), path.relative_to(home.root).as_posix())
        prices.rows += found.rows
        prices.rejections += found.rejections
    return _in_one_currency(prices)


def read_prices(entry: Entry, name: str, options: Options | None = None) -> Prices:
    prices, name = Prices(), storable(name)
    try:
        options = options or stored_options(entry)
        contents = read_tables(entry.path, heading_test(options.columns.values()))
        prices.rejections += [Rejection(name, line, reason) for line, reason in contents.rejected]
        if not contents.sheets:
            raise BadFileError("has no table with rows in it")
        for sheet in contents.sheets:
            _read_sheet(tidy(sheet), options, name, prices)
    except (BadFileError, UserError, OSError) as error:
        reason = error.strerror if isinstance(error, OSError) else str(error).rstrip(".")
        prices.rejections.append(Rejection(name, getattr(error, "line", None), str(reason)))
    # No price file may stop the nightly run.
    except Exception as error:
        prices.rejections.append(Rejection(name, None, storable(describe_fault(error))))
    return _in_one_currency(prices)


def _read_sheet(sheet: Sheet, options: Options, name: str, prices: Prices) -> None:
    matches = match_columns(sheet, options, with_prices=True)
    stated = [kind for kind in PRICE_COLUMNS if kind in matches]
    names_price = bool(stated) or any("price" in heading.lower() for heading in sheet.header)
    was_price_table = prices.is_price_table
    prices.is_price_table |= names_price and matches.keys().isdisjoint(SPEEDS)
    if not stated:
        raise BadFileError(_NO_PRICE)
    prices.read_as += [f'"{matches[kind].source}" is the {PRICE_COLUMNS[kind]}.' for kind in stated]
    used = {place for match in matches.values() for place in match.places}
    if unused := [heading for place, heading in enumerate(sheet.header) if place not in used]:
        prices.read_as.append(f"Not used: {', '.join(unused[:20])}.")
    columns = parse_columns(sheet, matches, options)
    for column in columns.values():
        if column.doubt and column.match.field.name in {*stated, "accelerator", "provider"}:
            raise BadFileError(column.doubt)
    rows = pd.DataFrame({kind: column.values for kind, column in columns.items()})
    complete(rows, [])
    not_hourly = _apply_billing(rows, columns)
    stated_rows = _stated_prices(rows, columns, Path(name).stem.lower()).assign(file=name)
    stated_rows["line"] = pd.array(sheet.lines, dtype="Int64")
    needed = [columns[kind] for kind in (*stated, "accelerator_count") if kind in columns]
    faults = {row: fault for column in needed for row, fault in column.faults.items()} | not_hourly
    if bought := _purchases(stated_rows, columns, options):
        faults |= dict.fromkeys(bought, _PURCHASE)
        # With other columns beside them, such prices more likely adorn a table of speeds.
        prices.is_price_table &= was_price_table or not unused or len(bought) < len(rows)
    valid, problems = screen(STATED_PRICES, stated_rows.drop(index=list(faults)))
    reasons = [*faults.items(), *((problem.row, problem.reason) for problem in problems)]
    prices.rejections += [Rejection(name, sheet.lines[int(str(row))], why) for row, why in reasons]
    prices.rows += typed_rows(StatedPrice, valid)


def _purchases(rows: pd.DataFrame, columns: dict[str, Column], options: Options) -> list[int]:
    """The rows whose price names no period, and is too high to be for an hour."""
    match = columns["price_per_hour"].match if "price_per_hour" in columns else None
    if match is None or "billing" in columns or "price_per_hour" in options.columns:
        return []
    typed = pd.Series([f"{cell} {match.source}" for cell in match.cells.to_pylist()])
    is_hourly = typed.str.contains(r"(?i)hour|(?<![a-z])hr?(?![a-z])")
    is_high = rows.price_per_instance_hour / rows.accelerators_per_instance > _MOST_PER_HOUR
    is_in_dollars = rows.currency.fillna("USD").isin(_LIKE_DOLLARS)
    return rows.index[is_high.fillna(False) & is_in_dollars & ~is_hourly].tolist()


def _apply_billing(rows: pd.DataFrame, columns: dict[str, Column]) -> dict[int, str]:
    """Applies a "per GPU" in a cell or a column of units. Returns the rows that are not hourly."""
    billing = rows.get("billing", pd.Series("", rows.index, dtype="string")).fillna("")
    if "price_per_hour" in columns:
        typed = pd.Series(columns["price_per_hour"].match.cells.to_pylist(), dtype="string")
        is_each = (billing + typed.fillna("")).str.contains("gpu|accelerator|chip", case=False)
        each = rows.price_per_hour.where(is_each)
        rows["price_per_accelerator_hour"] = rows.get("price_per_accelerator_hour", each).fillna(
            each
        )
    is_hourly = (billing == "") | billing.str.contains(_HOURLY)
    return {
        int(row): f'the price is "{billing[row]}"; expected one per hour'
        for row in rows.index[~is_hourly]
    }


def _stated_prices(rows: pd.DataFrame, columns: dict[str, Column], provider: str) -> pd.DataFrame:
    """The rows as prices per instance. A plain price is for its row's accelerator count, or one."""
    numbers = rows.reindex(columns=["accelerator_count", *PRICE_COLUMNS]).astype("Float64")
    texts = rows.reindex(columns=["provider", "system", "accelerator", "currency", "term"]).astype(
        "string"
    )
    count = numbers.accelerator_count
    # Without a count, the price of an instance says nothing about an accelerator.
    count = count.mask(count.isna() & numbers.price_per_instance_hour.isna(), 1)
    price = numbers.price_per_instance_hour.fillna(numbers.price_per_accelerator_hour * count)
    currency = texts.currency.map(_currency, na_action="ignore").astype("string")
    for kind in PRICE_COLUMNS:
        if match := columns[kind].match if kind in columns else None:
            beside = [f"{cell} {match.source}" for cell in match.cells.to_pylist()]
            currency = currency.fillna(pd.Series([*map(_named_currency, beside)], dtype="string"))
    # A spot or reserved price is another offer than the list price, and must show as one.
    term = texts.term.str.lower().mask(
        texts.term.str.fullmatch("on.?demand|list|hourly|pay.as.you.go", case=False).fillna(False)
    )
    return texts.assign(
        provider=texts.provider.fillna(provider) + (" " + term).fillna(""),
        instance=texts.system,
        accelerators_per_instance=count,
        price_per_instance_hour=price.fillna(numbers.price_per_hour),
        currency=currency,
    )


def _currency(text: str) -> str:
    return SYMBOLS[text][0] if text in SYMBOLS else text.upper()


def _named_currency(text: str) -> str | None:
    found = re.search(rf"(?<![a-z])(?:{CURRENCY})(?![a-z])|{ANY_SYMBOL}", text, re.I)
    return _currency(found[0]) if found else None


def main_currency(rows: list[StatedPrice]) -> str | None:
    counts = Counter(row.currency for row in rows if row.currency)
    return counts.most_common(1)[0][0] if counts else None


def _in_one_currency(prices: Prices) -> Prices:
    """Keeps the prices in the commonest currency, since there is no exchange rate here."""
    main = main_currency(prices.rows)
    rows, rejections = [], prices.rejections.copy()
    for row in prices.rows:
        if row.currency in (None, main):
            rows.append(row)
        else:
            reason = f"the price is in {row.currency}, and the others in {main}; convert it"
            rejections.append(Rejection(row.file, row.line, reason))
    return replace(prices, rows=rows, rejections=rejections)
