"""Price files in `check` and `add`."""

import shutil

from trainrank.catalog.entries import load_catalog
from trainrank.cli.output import Format, tell, write_table
from trainrank.errors import UserError
from trainrank.home import Home
from trainrank.parsing.entry import options_file
from trainrank.rows import Row
from trainrank.schemas.prices import PRICES
from trainrank.sources.prices.price_files import Prices, load_prices, main_currency
from trainrank.sources.runs.filing import Filing
from trainrank.text import counted, figure
from trainrank.warehouse.connections import rows_of
from trainrank.warehouse.features import build_tables
from trainrank.warehouse.store import scratch_store


def show_prices(home: Home, prices: Prices, output: Format) -> list[Row]:
    """Returns their rows, which it prints only as a table."""
    with scratch_store() as store:
        build_tables(store, load_catalog(home.catalog), prices)
        rows = rows_of(store, f"select {', '.join(PRICES.columns)} from prices order by line")
        unknown = rows_of(
            store, "select distinct accelerator from stated_prices where not is_known"
        )
    if rows and output == Format.TABLE:
        numbers = ["Count", "Per instance-hour", "Per accelerator-hour"]
        cells = [
            (
                *(row[name] for name in ("provider", "accelerator", "accelerators_per_instance")),
                *(figure(row[f"price_per_{unit}_hour"]) for unit in ("instance", "accelerator")),
            )
            for row in rows
        ]
        write_table(["Provider", "Accelerator", *numbers], cells, numeric=numbers)
    currency = main_currency(prices.rows) or "an unstated currency"
    tell(" ".join([f"{counted(len(rows), 'price')}, in {currency}.", *prices.read_as]))
    for problem in prices.rejections:
        tell(str(problem))
    for row in unknown:
        tell(f'The accelerator "{row["accelerator"]}" is not in the catalog.')
    return rows


def file_prices(home: Home, filing: Filing, prices: Prices) -> str:
    """Returns what it did."""
    entry, target = filing.entry, filing.target
    others = [row for row in load_prices(home).rows if home.root / row["file"] != target]
    new, filed = main_currency(prices.rows), main_currency(others)
    if new and filed and new != filed:
        raise UserError(f"{entry.name} is in {new}, and the filed prices in {filed}; convert it.")
    home.create()
    home.prices.mkdir(exist_ok=True)
    verb = "Replaced" if target.exists() else "Filed as"
    options_file(target).write_text(filing.options.as_toml(), encoding="utf-8")
    if not (target.exists() and target.samefile(entry.path)):
        draft = shutil.copyfile(entry.path, target.with_name(f".{target.name}"))
        draft.replace(target)
    return f"{verb} {target}."
