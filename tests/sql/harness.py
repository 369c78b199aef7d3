"""Runs one SQL file alone, on tables that a test gives as text.

    given stg_runs status=success           <- a table, and values that all its rows have
        run_id  minutes                     <- other columns are null, and other tables empty
        a       10
        b       -                           <- null
    expect queries/layouts $workload=w      <- a file, and its parameters
        layout_id  rank                     <- only these columns are compared
        'a b'      1/3                      <- to four digits, if they are floats

A heading without a table is one row. Order counts if the file ends in `order by`.
"""

import re
import shlex
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from textwrap import dedent

from trainrank.database import Connection, records_of
from trainrank.sql import read_sql
from trainrank.warehouse.sql_files import LAYERS, sql_files

NULL = "-"
# These read a publication, whose tables have only the columns of their schemas.
READERS = ("audits", "queries")


@cache
def files():
    """Every file that is one query, by a name such as "staging/stg_runs"."""
    return {
        f"{layer}/{name}": file
        for layer in (*LAYERS, *READERS)
        for name, file in sql_files(layer).items()
    }


@dataclass(frozen=True)
class Block:
    verb: str
    name: str
    parameters: dict
    columns: list[str]
    rows: list[list[str]]


def blocks(text):
    for block in re.split(r"\n(?=\S)", dedent(text).strip()):
        (verb, name, *pairs), *table = filter(None, map(shlex.split, block.splitlines()))
        values = dict(pair.split("=", 1) for pair in pairs)
        parameters = {key[1:]: _parameter(values.pop(key)) for key in [*values] if key[0] == "$"}
        columns, *rows = table or [[], []]
        assert all(len(row) == len(columns) for row in rows), f"{name} has a ragged row"
        rows = [[*row, *values.values()] for row in rows]
        yield Block(verb, name, parameters, [*columns, *values], rows)


@dataclass(frozen=True)
class Tables:
    """Empty tables, to fill and to run files on."""

    connection: Connection

    def check(self, text):
        for block in blocks(text):
            {"given": self._give, "expect": self._expect}[block.verb](block)

    def insert(self, table, query):
        """For more rows than a test can spell out."""
        self.connection.execute(f"insert into {table} by name {query}")

    def rows(self, file, /, **parameters):
        return records_of(self.connection, _query(file), **parameters)

    def column(self, name, file, /, **parameters):
        return [row[name] for row in self.rows(file, **parameters)]

    def build(self, file):
        """Makes the file's table, for the next file to read."""
        self.connection.execute(f"create or replace table {files()[file].name} as {_query(file)}")

    def _give(self, block):
        names = ", ".join(f'"{name}"' for name in block.columns)
        rows = ", ".join(f"({', '.join(map(_literal, row))})" for row in block.rows)
        self.connection.execute(f"insert into {block.name} ({names}) values {rows}")

    def _expect(self, block):
        assert block.columns, f"nothing is expected of {block.name}"
        found = self.rows(block.name, **block.parameters)
        floats = {n for row in found for n in block.columns if isinstance(row[n], float)}
        actual = [[_text(row[name]) for name in block.columns] for row in found]
        expected = [
            [
                _text(float(Fraction(cell))) if name in floats and cell != NULL else cell
                for name, cell in zip(block.columns, row, strict=True)
            ]
            for row in block.rows
        ]
        if not re.search(r"^order by", _query(block.name), re.MULTILINE):
            actual, expected = sorted(actual), sorted(expected)
        assert actual == expected, f"{block.name}: {' '.join(block.columns)}"


def _query(name):
    """A file's text. A name without a folder is a table or view that the test has made."""
    return files()[name].query if "/" in name else f"from {name}"


def _parameter(text):
    if text.startswith("["):
        return text.strip("[]").split(",")
    return None if text == NULL else text


def _literal(cell):
    return "null" if cell == NULL else "'" + cell.replace("'", "''") + "'"


def _text(value):
    match value:
        case None:
            return NULL
        case bool():
            return str(value).lower()
        case float():
            return f"{round(value, 9) + 0:.4g}"
        case list():
            return f"[{','.join(map(_text, value))}]"
    return str(value)


def load_macros(connection):
    connection.execute(read_sql("macros") + read_sql("id_fields"))
