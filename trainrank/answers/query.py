"""Runs a user's own SQL on the published tables, read-only."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain, islice

import duckdb

from trainrank.answers.answer import Answer
from trainrank.answers.open_home import OpenHome
from trainrank.answers.options import require_text, whole
from trainrank.database import Connection
from trainrank.errors import UserError
from trainrank.text import counted


@dataclass(frozen=True, kw_only=True, repr=False)
class QueryResult(Answer):
    """The answer of `query`: the rows of a user's SQL."""

    cells: Iterable[Sequence[object]]

    def values(self) -> Iterable[Sequence[object]]:
        return self.cells


def query(opened: OpenHome, sql: str, *, top: int | None = None) -> QueryResult:
    """Runs DuckDB SQL, and keeps all its rows or the first `top`. Try "show tables"."""
    top = whole("top", top)
    with streamed(opened, sql) as result:
        cells = list(islice(result.cells, top and top + 1))
    summary = f"The query gives {counted(len(cells), 'row')}."
    if top and len(cells) > top:
        summary = f"These are the query's first {top:,} rows; --format csv or json prints all."
    return replace(result, summary=summary, cells=cells[:top])


@contextmanager
def streamed(opened: OpenHome, sql: str) -> Iterator[QueryResult]:
    """Runs a query whose rows can be read once, within the block, and so need little memory."""
    require_text(sql)
    with opened.publication.connect() as database:
        try:
            if not database.extract_statements(sql):
                raise UserError('The query is empty. Try: trainrank query "show tables"')
            columns = _distinct([column[0] for column in database.execute(sql).description])
            batches = iter(lambda: _next_rows(database), [])
            yield QueryResult(summary="", columns=columns, cells=chain.from_iterable(batches))
        except duckdb.Error as error:
            opened.publication.raise_if_damaged()
            raise UserError(str(error)) from error


def _next_rows(database: Connection) -> list[tuple[object, ...]]:
    try:
        return database.fetchmany(2048)
    except (ArithmeticError, ValueError, TypeError, LookupError) as error:
        raise UserError(f"A value cannot be shown ({error}); cast it to varchar.") from error


def _distinct(names: list[str]) -> list[str]:
    """Makes column names unique: a join can repeat one, and JSON would keep only the last."""
    distinct: list[str] = []
    for name in names:
        while name in distinct:
            name += "_"
        distinct.append(name)
    return distinct
