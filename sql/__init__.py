"""The SQL files: migrations, one query per derived table, and the queries that answers ask."""

from functools import cache
from pathlib import Path

SQL = Path(__file__).parent


@cache
def read_sql(name: str) -> str:
    """The text of a file, such as "queries/ranking"."""
    return (SQL / f"{name}.sql").read_text(encoding="utf-8")
