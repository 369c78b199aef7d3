"""Gives each question a connection to the publication, and reads its queries into dataclasses."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

import duckdb

from trainrank.answers.answer import Answer
from trainrank.answers.open_home import OpenHome
from trainrank.answers.options import require_text
from trainrank.database import Connection, records_of, rows_of
from trainrank.errors import UserError
from trainrank.rows import Row
from trainrank.sql import SQL, read_sql
from trainrank.version import code_hash
from trainrank.warehouse.publications import FORMAT, Publication

Options = ParamSpec("Options")
Reply = TypeVar("Reply", bound=Answer)


@dataclass(frozen=True)
class Tables:
    """Reads typed rows from tables."""

    connection: Connection

    def rows(self, kind: type[Row], query: str, /, **parameters: object) -> list[Row]:
        """The rows of a file in sql/queries/."""
        return rows_of(self.connection, kind, read_sql(f"queries/{query}"), **parameters)

    def column(self, query: str, /, **parameters: object) -> list[str]:
        """The first column of a query in sql/queries/, as text."""
        rows = records_of(self.connection, read_sql(f"queries/{query}"), **parameters)
        return [str(next(iter(row.values()))) for row in rows]

    def first(self, count: int, kind: type[Row], table: str) -> list[Row]:
        return rows_of(self.connection, kind, f"from {table} limit {count}")

    def constants(self, table: str) -> dict[str, float]:
        """The fitted constants of a formula, by name."""
        return dict(self.connection.execute(f"select constant, value from {table}").fetchall())

    def define_view(self, query: str) -> None:
        """Defines a query in sql/queries/ as a view, so that others can read it by its name."""
        self.connection.execute(f"create temp view {query} as {read_sql(f'queries/{query}')}")

    def table(self, kind: type[Row], table: str, /, **wanted: object) -> list[Row]:
        """A published table's rows that have these values, or one of a list of values."""
        tests = (f"{n} {'in' if isinstance(v, list) else '='} ${n}" for n, v in wanted.items())
        query = f"from {table} where {' and '.join(tests) or 'true'}"
        return rows_of(self.connection, kind, query, **wanted)


@dataclass(frozen=True)
class Reader(Tables):
    """A publication's tables, and the warnings that the question at hand has gathered."""

    publication: Publication
    warnings: list[str] = field(default_factory=list)
    # The warnings that a model failed on the workload that is asked about.
    failures: list[str] = field(default_factory=list)

    @property
    def notices(self) -> list[str]:
        return [" ".join(self.publication.manifest["notices"])]

    def setting(self, name: str) -> float:
        return float(self.publication.manifest["settings"][name])


@contextmanager
def reading(publication: Publication) -> Iterator[Reader]:
    """Opens a publication for one question. Left open, it would lock other programs out."""
    with publication.connect() as connection:
        try:
            # Building these filters takes longer than most questions' joins do without them.
            connection.execute("set disabled_optimizers = 'join_filter_pushdown'")
            connection.execute(read_sql("macros"))
            for number in range(publication.manifest.get("format", 1) + 1, FORMAT + 1):
                (file,) = (SQL / "migrations/publication").glob(f"{number:03}_*.sql")
                connection.execute(file.read_text(encoding="utf-8"))
            yield Reader(connection, publication)
        except (duckdb.CatalogException, duckdb.BinderException, KeyError) as error:
            if publication.manifest["versions"]["code_sha256"] == code_hash():
                raise
            raise UserError(
                "Another version of trainrank published this. Renew it: trainrank run"
            ) from error
        except duckdb.Error:
            publication.raise_if_damaged()
            raise


def question(
    answer: Callable[Concatenate[Reader, Options], Reply],
) -> Callable[Concatenate[OpenHome | Reader, Options], Reply]:
    """Wraps a function of a Reader to take an open home, and to add the Reader's warnings.

    Given a Reader in place of the home, the question shares its connection, but not its warnings.
    """

    @wraps(answer)
    def ask(
        opened: OpenHome | Reader, /, *arguments: Options.args, **options: Options.kwargs
    ) -> Reply:
        require_text(*arguments, *options.values())
        with (
            nullcontext(replace(opened, warnings=[], failures=[]))
            if isinstance(opened, Reader)
            else reading(opened.publication)
        ) as data:
            try:
                reply = answer(data, *arguments, **options)
            except UserError as error:
                # That may well be why there is no answer.
                raise UserError("\n".join([str(error), *data.failures])) from error
        return replace(
            reply, warnings=[*dict.fromkeys([*data.failures, *data.warnings, *reply.warnings])]
        )

    return ask
