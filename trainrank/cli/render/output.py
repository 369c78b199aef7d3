"""Prints answers to standard output as CSV or JSON, and messages to standard error."""

import csv
import json
import sys
from enum import StrEnum
from typing import Any

from trainrank.answers.answer import Answer, as_json
from trainrank.text import printable, spreadsheet_text


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def tell(message: str) -> None:
    # So that both streams keep their order in one file.
    sys.stdout.flush()
    for line in message.split("\n"):
        print(printable(line), file=sys.stderr, flush=True)


def write_data(answer: Answer, output: Format) -> None:
    """Prints the rows as CSV or JSON, one by one, so that a large answer needs little memory."""
    if output == Format.CSV:
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(map(_csv_cell, answer.columns))
        writer.writerows(map(_csv_cell, row) for row in answer.values())
        return
    separator = "\n"
    sys.stdout.write("[")
    for row in answer.values():
        sys.stdout.write(
            separator + json.dumps(as_json(dict(zip(answer.columns, row, strict=True))))
        )
        separator = ",\n"
    sys.stdout.write("\n]\n")


def _csv_cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        return json.dumps(as_json(value))
    if isinstance(value, str):
        return spreadsheet_text(printable(value) if sys.stdout.isatty() else value)
    return value
