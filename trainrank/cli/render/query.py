"""Prints the rows of a user's query."""

from decimal import Decimal

from trainrank.answers.query import QueryResult
from trainrank.cli.render.output import write_table


def draw_query(answer: QueryResult) -> None:
    rows = list(answer.cells)
    numeric = [
        name
        for position, name in enumerate(answer.columns)
        if any(isinstance(row[position], int | float | Decimal) for row in rows)
    ]
    cells = (
        [f"{v:.7g}" if isinstance(v, float) and abs(v) < 1e7 else v for v in row] for row in rows
    )
    write_table(answer.columns, cells, numeric=numeric)
