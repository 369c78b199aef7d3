"""Saves the purchase that `cost` was asked about as a price file in the home."""

import csv
import io
import re

from trainrank.answers.cost_options import CostOption
from trainrank.files import write_whole
from trainrank.home import Home
from trainrank.models.cost.ownership import Ownership
from trainrank.text import spreadsheet_text

_FIELDS = {"purchase": "purchase_price", "utilization": "planned_utilization"}


def save_purchase(home: Home, buy: CostOption, owned: Ownership) -> str:
    """Writes one file for each accelerator, in place of an earlier one. Returns what was done."""
    cells = {"accelerator": spreadsheet_text(buy.accelerator), "currency": buy.currency}
    cells |= {_FIELDS.get(name, name): value for name, value in vars(owned).items()}
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([cells, cells.values()])
    name = re.sub(r"\W+", "-", buy.accelerator.lower())
    file = home.prices / f"owned-{name}.csv"
    verb = "Replaced" if file.exists() else "Saved as"
    home.prices.mkdir(exist_ok=True)
    write_whole(file, text.getvalue().encode())
    return f"{verb} {file}. After the next run, rank, plan and size count it: trainrank run"
